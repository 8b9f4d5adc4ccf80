//! `mtcnn review`. The doc comments are the help text.

use std::path::PathBuf;

use clap::Args;
use mtcnn::Detector;
use mtcnn::review::{Review, ReviewOptions};

use super::args::{MaskArgs, ModelArg};
use super::interrupt::{self, INTERRUPT};
use super::terminal::{complain, print, say};
use super::{Refusal, Status};

#[derive(Args)]
pub(super) struct ReviewArgs {
    /// Records from detect or anonymize. Each edit is saved to it
    #[arg(value_name = "FILE")]
    faces: PathBuf,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The folder where the records' paths start
    #[arg(long, value_name = "DIR")]
    relative_to: Option<PathBuf>,
    /// Suggest faces from this confidence up [default: three quarters of anonymize's threshold]
    #[arg(long, value_name = "X")]
    threshold: Option<f32>,
    #[command(flatten)]
    model: ModelArg,
    #[command(flatten)]
    mask: MaskArgs,
}

impl ReviewArgs {
    pub fn run(&self) -> Result<Status, Refusal> {
        let mut builder = Detector::builder().for_anonymizing(true);
        if let Some(model) = self.model.chosen() {
            builder = builder.model_from(model);
        }
        let [.., usual] = builder.clone().build()?.thresholds();
        builder = builder.threshold(self.threshold.unwrap_or(0.75 * usual));
        let mut options = ReviewOptions::default();
        options.port = self.port.unwrap_or(0);
        options.relative_to = self.relative_to.clone().unwrap_or_default();
        options.preview = self.mask.options();
        let review = Review::open(&self.faces, &builder.build()?.until(&INTERRUPT), options)?;
        if review.frames_left_out() > 0 {
            complain("the frames of videos and animations are not shown, and stay as they are");
        }
        interrupt::watch();
        print(format!("{}\n", review.url()).as_bytes())?;
        say(
            "Open that address in your browser. Each edit is saved at once. Ctrl-C ends the review.",
        );
        review.serve();
        Ok(Status::Success)
    }
}
