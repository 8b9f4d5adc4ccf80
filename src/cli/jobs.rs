//! Each command's arguments as a job.

use std::path::Path;

use mtcnn::batch::{Job, Task};
use mtcnn::render::{self, AnonymizeOptions, CropOptions, EncodeOptions};
use mtcnn::{Detector, report};

use super::Refusal;
use super::args::{BatchArgs, DetectArgs};
use super::console::complain;
use super::image_args::{AnonymizeArgs, CropArgs, ImageArgs};

const NO_INPUT: &str = "no input: give an image, a folder, - or --files-from (see --help)";

pub(super) fn detect(args: &DetectArgs) -> Result<Job, Refusal> {
    if !args.batch.has_inputs() {
        return Err(NO_INPUT.into());
    }
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    if args.format == Some(report::Format::Yolo) && output.is_none() {
        return Err("--format yolo writes a folder of label files: give -o DIR".into());
    }
    if let Some(path) = output.filter(|_| args.format.is_none()) {
        mention_misleading_extension(path);
    }
    let detector = args.detection.builder().timed(args.batch.timings).build()?;
    args.detection.mention_idle_confidence(&detector);
    let mut job = batch(&detector, Task::Detect, &args.batch);
    if let Some(path) = output {
        job = job.output(path);
    }
    Ok(job.format(args.format.unwrap_or_default()).bom(args.bom))
}

fn mention_misleading_extension(output: &Path) {
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["csv", "json"].contains(&&*extension) {
        let path = output.display();
        complain(format_args!(
            "{path} will hold JSON Lines; give --format {extension} for that format"
        ));
    }
}

pub(super) fn crop(args: &CropArgs) -> Result<Job, Refusal> {
    let mut options = CropOptions::default();
    options.size = args.size;
    options.margin = args.margin;
    options.align = args.align;
    options.stretch = args.stretch;
    let output = &args.images.output;
    let of_file = render::Format::from_path(output).filter(|_| !output.is_dir());
    if args.format.zip(of_file).is_some_and(|(asked, named)| asked != named) {
        return Err(Refusal(format!(
            "{}: its extension is not the format given with --as",
            output.display()
        )));
    }
    let format = match args.format.or(of_file) {
        Some(render::Format::Npy) if args.whiten => Some(render::Format::WhitenedNpy),
        _ if args.whiten => return Err("--whiten needs --as npy".into()),
        _ => args.format,
    };
    let job = images(&args.images, Task::Crop(options))?;
    Ok(match format {
        Some(format) => job.crop_format(format),
        None => job,
    })
}

pub(super) fn draw(args: &ImageArgs) -> Result<Job, Refusal> {
    images(args, Task::Draw)
}

pub(super) fn anonymize(args: &AnonymizeArgs) -> Result<Job, Refusal> {
    let mut options = AnonymizeOptions::default();
    options.method = args.with;
    options.mask = args.shape;
    options.grow = args.grow;
    images(&args.images, Task::Anonymize(options))
}

fn images(args: &ImageArgs, task: Task) -> Result<Job, Refusal> {
    if !args.batch.has_inputs() && args.faces.is_none() {
        return Err(NO_INPUT.into());
    }
    let builder = args.detection.builder().for_anonymizing(matches!(task, Task::Anonymize(_)));
    let detector = builder.timed(args.batch.timings).build()?;
    let mut encoding = EncodeOptions::default();
    encoding.quality = args.quality;
    let job = batch(&detector, task, &args.batch).output(&args.output).encoding(encoding);
    match &args.faces {
        Some(records) => {
            args.detection.mention_idle_search();
            Ok(job.faces_from(records))
        }
        None => {
            args.detection.mention_idle_confidence(&detector);
            Ok(job)
        }
    }
}

fn batch(detector: &Detector, task: Task, args: &BatchArgs) -> Job {
    // The end of the process frees it faster than dropping would.
    let detector = Box::leak(Box::new(detector.until(&super::interrupt::INTERRUPT)));
    let mut job = Job::new(detector, task).inputs(&args.paths).existing(args.existing());
    if let Some(list) = &args.files_from {
        job = job.inputs_from(list);
    }
    if let Some(folder) = &args.relative_to {
        job = job.relative_to(folder);
    }
    job.all_frames(args.frames == "all")
}
