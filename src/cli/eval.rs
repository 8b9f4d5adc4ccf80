//! `mtcnn eval`. The doc comments are the help text.

use std::path::{Path, PathBuf};

use clap::Args;
use mtcnn::batch::{Event, Job, Task};
use mtcnn::eval::{Labels, read_records};
use mtcnn::report::Record;

use super::args::DetectionArgs;
use super::console;
use super::progress::Progress;
use super::terminal::{complain, print, with_hint};
use super::{Refusal, Status};

#[derive(Args)]
pub(super) struct EvalArgs {
    /// The photos, or their folders
    #[arg(value_name = "PHOTOS", required_unless_present = "results")]
    photos: Vec<PathBuf>,
    /// COCO, a folder of YOLO's files, WIDER's text file, or JSON Lines
    #[arg(long, value_name = "FILE|DIR")]
    labels: PathBuf,
    /// Score these records instead of detecting
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Draw precision against recall
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// First drop the weakest detections, until at most X a photo are false
    #[arg(long, value_name = "X", hide_short_help = true)]
    false_per_photo: Option<f64>,
    /// Replace an existing plot
    #[arg(long, hide_short_help = true)]
    overwrite: bool,
    #[command(flatten)]
    detection: DetectionArgs,
}

impl EvalArgs {
    pub fn run(&self) -> Result<Status, Refusal> {
        self.plot.as_deref().map_or(Ok(()), |path| self.check_plot(path))?;
        let given = self.results.as_ref().map(read_records).transpose()?;
        let photos = match &given {
            Some(records) if self.photos.is_empty() => {
                records.iter().map(|record| record.file.clone()).collect()
            }
            _ => self.list_photos()?,
        };
        let labels = Labels::read(&self.labels)?.for_photos(&photos)?;
        let unlabelled = photos.len() - labels.photos().len();
        if unlabelled > 0 {
            complain(format_args!(
                "{unlabelled} of the {} photos have no label, and are left out",
                photos.len()
            ));
        }

        let records = given.map_or_else(|| self.detect(labels.photos()), Ok)?;
        let mut evaluation = labels.evaluate(&records)?;
        let unread = evaluation.unread();
        if unread > 0 {
            complain(format_args!(
                "{unread} of the labelled photos have no result, so their faces count as missed"
            ));
        }
        if let Some(rate) = self.false_per_photo {
            evaluation = evaluation.at_false_rate(rate);
        }
        if let Some(path) = &self.plot {
            std::fs::write(path, evaluation.plot())
                .map_err(|cause| Refusal(format!("{}: {cause}", path.display())))?;
        }
        let report = evaluation.report();
        let text = if self.json {
            serde_json::to_string(&report).map_err(std::io::Error::from)?
        } else {
            report.to_string()
        };
        print(format!("{text}\n").as_bytes())?;
        Ok(if unread > 0 && self.results.is_none() { Status::Failure } else { Status::Success })
    }

    /// No input ends in `.svg`, so none can be written over.
    fn check_plot(&self, path: &Path) -> Result<(), Refusal> {
        let shown = path.display();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) {
            return Err(Refusal(format!("{shown}: the plot is SVG, so its name ends in .svg")));
        }
        if path.exists() && !self.overwrite {
            let hint = Some(mtcnn::Remedy::Overwrite);
            return Err(Refusal(with_hint(format!("{shown}: it exists"), hint)));
        }
        Ok(())
    }

    fn list_photos(&self) -> Result<Vec<PathBuf>, Refusal> {
        let mut photos = Vec::new();
        for path in &self.photos {
            path.metadata().map_err(|cause| Refusal(format!("{}: {cause}", path.display())))?;
            let listing = mtcnn::find_photos(path);
            listing.errors.iter().for_each(complain);
            photos.extend(listing.photos);
        }
        Ok(photos)
    }

    fn detect(&self, photos: Vec<PathBuf>) -> Result<Vec<Record>, Refusal> {
        let detector = self.detection.build(self.detection.builder())?;
        let all = photos.len();
        let mut progress = Progress::new(indicatif::ProgressBar::hidden(), all);
        let mut records = Vec::new();
        for event in Job::new(&detector, Task::Detect).inputs(photos).start()? {
            progress.suspend(|| console::tell(&event, &mut 0));
            if let Event::Record(record) = event {
                records.push(record);
                progress.show_inputs(records.len(), all);
            }
        }
        progress.clear();
        Ok(records)
    }
}
