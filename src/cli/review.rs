//! `mtcnn review`. The doc comments are the help text.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use mtcnn::batch::{Existing, Job, Task};
use mtcnn::review::Review;
use mtcnn::{Detector, DetectorBuilder, FaceSize, Photo};

use super::args::{MaskArgs, ModelArg, WritingArgs};
use super::interrupt::{self, INTERRUPT};
use super::terminal::{complain, print, say};
use super::{Refusal, Status};

/// By default, faces are suggested from this share of the confidence from which they are hidden.
const SUGGESTED_FROM: f32 = 0.75;

#[derive(Args)]
pub(super) struct ReviewArgs {
    /// Photos, videos and folders; or one file of records from detect or anonymize
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Where Export writes: a folder, which mirrors the inputs; or for one input a file
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Where the faces and your edits are kept [default: beside the output, as NAME.faces.jsonl]
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Let Export replace files that it did not write (never inputs)
    #[arg(long, hide_short_help = true)]
    overwrite: bool,
    /// Leave out the files and folders whose name or path matches. Repeatable
    #[arg(long, value_name = "GLOB", hide_short_help = true)]
    exclude: Vec<String>,
    /// The folder where the records' paths start
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    relative_to: Option<PathBuf>,
    #[command(flatten)]
    mask: MaskArgs,
    #[command(flatten)]
    writing: WritingArgs,
    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Detection")]
struct SearchArgs {
    /// Suggest faces from this confidence up [default: three quarters of anonymize's threshold]
    #[arg(long, value_name = "X")]
    threshold: Option<f32>,
    /// The smallest face to look for: pixels, or a share of the shorter side such as 5% [default: 9]
    #[arg(long, value_name = "N", allow_negative_numbers = true, hide_short_help = true)]
    min_face: Option<FaceSize>,
    /// Search photos one way up only, which is faster and misses faces that are upside down
    #[arg(long, hide_short_help = true)]
    upright: bool,
    #[command(flatten)]
    model: ModelArg,
    /// Refuse larger images from their header
    #[arg(long, value_name = "N", default_value_t = Photo::DEFAULT_MAX_PIXELS, hide_short_help = true)]
    max_pixels: u64,
}

impl ReviewArgs {
    pub fn run(&self) -> Result<Status, Refusal> {
        let builder = self.search.builder();
        let detector = builder.clone().build()?.until(&INTERRUPT);
        let [.., usual] = detector.thresholds();
        let weakest = self.search.threshold.unwrap_or(SUGGESTED_FROM * usual);
        let suggester = builder.threshold(weakest).build()?;
        let review = Review::of_job(self.job(&detector)?, &suggester, self.port.unwrap_or(0))?;

        interrupt::watch();
        let url = review.url();
        print(format!("{url}\n").as_bytes())?;
        let records = review.records().display();
        say(format_args!(
            "Review at that address. Each edit is saved to {records}. Ctrl-C ends it."
        ));
        if !self.no_open && std::io::stdout().is_terminal() && open::that_detached(&url).is_err() {
            complain("no browser could be started, so open the address yourself");
        }
        review.serve();
        Ok(Status::Success)
    }

    fn job(&self, detector: &Detector) -> Result<Job, Refusal> {
        let mut job = Job::new(detector, Task::Anonymize(self.mask.options()));
        job = match (&self.paths[..], &self.records) {
            ([only], None) if Review::is_records(only) => job.faces_from(only),
            (_, Some(records)) => job.inputs(&self.paths).save_records(records),
            _ if self.output.is_some() => job.inputs(&self.paths),
            _ => return Err("say where the copies are to go, with -o FOLDER".into()),
        };
        if let Some(output) = &self.output {
            job = job.output(output);
        }
        if let Some(folder) = &self.relative_to {
            job = job.relative_to(folder);
        }
        if self.overwrite {
            job = job.existing(Existing::Overwrite);
        }
        Ok(self.writing.apply(job.videos(true).exclude(&self.exclude)))
    }
}

impl SearchArgs {
    fn builder(&self) -> DetectorBuilder {
        let mut builder = Detector::builder().for_anonymizing(true).max_pixels(self.max_pixels);
        if let Some(model) = self.model.chosen() {
            builder = builder.model_from(model);
        }
        if let Some(size) = self.min_face {
            builder = builder.min_face(size);
        }
        if self.upright { builder.any_rotation(false) } else { builder }
    }
}
