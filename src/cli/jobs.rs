//! Makes a job of each command's arguments, and runs it.

use std::io::IsTerminal;
use std::path::Path;

use mtcnn::batch::{Job, Task};
use mtcnn::render::{self, CropOptions};
use mtcnn::report;

use super::args::{
    AnonymizeArgs, BatchArgs, CropArgs, DetectArgs, DetectionArgs, DrawArgs, ImageArgs,
};
use super::console::{self, Printing};
use super::terminal::complain;
use super::{Refusal, Status};

const NO_INPUT: &str = "no input: give an image, a folder, - or --files-from (see --help)";

pub(super) fn detect(args: &DetectArgs) -> Result<Status, Refusal> {
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    if args.format == Some(report::Format::Yolo) && output.is_none() {
        return Err("--format yolo writes a folder of label files: give -o DIR".into());
    }
    if let Some(path) = output.filter(|_| args.format.is_none()) {
        mention_misleading_extension(path);
    }
    let mut job = batch(Task::Detect, &args.batch, &args.detection, false)?;
    if let Some(path) = output {
        job = job.output(path);
    }
    let job = job.format(args.format.unwrap_or_default()).bom(args.bom);
    console::run(job, Printing::StandardOutput, args.detection.timings)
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

pub(super) fn crop(args: &CropArgs) -> Result<Status, Refusal> {
    let output = &args.images.output;
    let mut options = CropOptions::default_for(output);
    if let Some(size) = &args.size {
        options.size = size.sides;
        options.own_resolution = size.is_only_a_shape;
    }
    options.head = args.head;
    options.eye_line = args.eye_line;
    options.fit = args.fit;
    options.fill = args.fill;
    options.margin = args.margin.unwrap_or(options.margin);
    options.align = args.align;
    options.stretch = args.stretch;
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
    let mut job = images(&args.images, Task::Crop(options), false)?;
    if let Some(pattern) = &args.name {
        job = job.crop_name(pattern);
    }
    if let Some(format) = format {
        job = job.crop_format(format);
    }
    write_images(job, &args.images)
}

pub(super) fn draw(args: &DrawArgs) -> Result<Status, Refusal> {
    write_images(images(&args.images, Task::Draw, false)?.numbered(args.number), &args.images)
}

pub(super) fn anonymize(args: &AnonymizeArgs) -> Result<Status, Refusal> {
    let job = images(&args.images, Task::Anonymize(args.mask.options()), args.upright)?;
    let mut job = job.keep(args.keep.iter().copied()).only(args.only.iter().copied());
    if let Some(path) = &args.records {
        job = job.save_records(path);
    }
    write_images(job, &args.images)
}

fn write_images(job: Job, args: &ImageArgs) -> Result<Status, Refusal> {
    let is_piped = args.output == Path::new("-");
    if is_piped && std::io::stdout().is_terminal() {
        return Err("an image is not written to a terminal: redirect it, or give -o FILE".into());
    }
    let printing = if is_piped { Printing::StandardError } else { Printing::UnlessOnATerminal };
    console::run(job, printing, args.detection.timings)
}

fn images(args: &ImageArgs, task: Task, is_upright: bool) -> Result<Job, Refusal> {
    let job = batch(task, &args.batch, &args.detection, is_upright)?;
    Ok(args.writing.apply(job.output(&args.output)))
}

fn batch(
    task: Task,
    args: &BatchArgs,
    detection: &DetectionArgs,
    is_upright: bool,
) -> Result<Job, Refusal> {
    if !args.has_inputs() {
        return Err(NO_INPUT.into());
    }
    let mut builder = detection.builder().for_anonymizing(matches!(task, Task::Anonymize(_)));
    if is_upright {
        builder = builder.any_rotation(false);
    }
    let detector = detection.build(builder)?;
    // The end of the process frees it faster than dropping would.
    let detector = Box::leak(Box::new(detector.until(&super::interrupt::INTERRUPT)));
    let mut job = Job::new(detector, task).inputs(&args.paths).existing(args.existing());
    let inputs = &args.inputs;
    if let Some(records) = &inputs.faces {
        detection.mention_idle_search();
        job = job.faces_from(records);
    } else {
        detection.mention_idle_confidence(detector);
    }
    if let Some(list) = &inputs.files_from {
        job = job.inputs_from(list);
    }
    if let Some(folder) = &inputs.relative_to {
        job = job.relative_to(folder);
    }
    if let Some(frames) = inputs.every {
        job = job.every(frames);
    }
    job = job.nul_separated(inputs.null).exclude(&inputs.exclude);
    Ok(args.choice.apply(job.videos(inputs.videos).all_frames(inputs.frames == "all")))
}
