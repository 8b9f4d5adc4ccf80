//! `mtcnn detect`

use std::io::{self, Write};
use std::path::Path;

use super::Status;
use super::args::{DetectArgs, ReportFormat};
use super::console::{Batch, Tally};
use super::destination::{Guard, Mirror};
use super::detection_args::Purpose;
use super::inputs::{Inputs, is_stdin, named_paths};
use crate::Result;
use crate::error::InFile;
use crate::report::Success;
use crate::report::formats::{Stream, Writer, yolo_labels};
use crate::report::resume::{self, Existing};

pub(super) fn run(args: DetectArgs) -> Result<Status> {
    let (existing, output) =
        (args.batch.existing(), args.output.as_deref().filter(|path| !is_stdin(path)));
    let is_yolo = args.format == ReportFormat::Yolo;
    ensure!(
        output.is_some() || !is_yolo,
        InvalidOption,
        "--format yolo writes a folder of label files: give -o DIR"
    );
    let can_resume = output.is_some() && (is_yolo || args.format == ReportFormat::Jsonl);
    ensure!(
        can_resume || existing != Existing::Resume,
        InvalidOption,
        "--resume continues only a jsonl file or a yolo folder"
    );
    let purpose = match output {
        Some(results) if existing == Existing::Resume && !is_yolo => Purpose::Resuming(results),
        _ => Purpose::Detecting,
    };
    let detector = args.detection.detector(purpose)?;
    let named = named_paths(&args.batch, None)?;
    let mut inputs = Inputs::find(&named, None);
    let mut tally = Tally::new(inputs.skipped);
    let guard = |inputs: &Inputs| Guard::new(existing, inputs, &args.batch.files_from);

    let mut labels = None;
    let stream: Box<dyn Write> = match output {
        Some(folder) if is_yolo => {
            let (mirror, mut guard) = (Mirror::new(&named, folder)?, guard(&inputs));
            let label_path = move |photo: &Path| mirror.place(photo).with_extension("txt");
            tally.done_before = guard.drop_finished(&mut inputs, &label_path);
            labels = Some((label_path, guard));
            Box::new(io::stdout())
        }
        Some(path) => {
            let is_input = path.exists() && guard(&inputs).is_input(path);
            ensure!(
                !is_input,
                OutputExists,
                "{}: it is an input, and those are never written over",
                path.display()
            );
            let settings = can_resume.then(|| resume::settings_of(detector));
            let (file, mut finished) = resume::open(path, existing, settings).in_file(path)?;
            inputs.photos.retain(|input| {
                let failed = finished.take(&input.path);
                tally.failed += usize::from(failed == Some(true));
                tally.done_before += usize::from(failed == Some(false));
                failed.is_none()
            });
            Box::new(file)
        }
        None => Box::new(io::stdout()),
    };
    let format = match args.format {
        ReportFormat::Jsonl | ReportFormat::Yolo => Stream::JsonLines,
        ReportFormat::Json => Stream::Json,
        ReportFormat::Csv => Stream::Csv,
        ReportFormat::Coco => Stream::Coco,
    };
    let (writer, show_timings) = (Writer::start(format, stream), args.batch.timings);
    let batch = Batch {
        detector,
        inputs: inputs.photos,
        tally,
        writer,
        show_timings,
        list_faceless: false,
    };
    Ok(batch.run(
        move |input| {
            let detection = detector.detect_encoded(input.open(detector.options.max_pixels))?;
            let timings = detection.timings;
            Ok((Success::from(detection), timings))
        },
        |input, mut success| {
            if let Some((label_path, guard)) = &mut labels {
                let path = label_path(&input.path);
                success.output = Some(path.to_string_lossy().into_owned());
                guard.write(&[(path, yolo_labels(&success).into())])?;
            }
            Ok(success)
        },
    ))
}
