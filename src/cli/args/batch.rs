//! The arguments of `detect`, and those that it shares with every job.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use mtcnn::batch::Existing;
use mtcnn::report::Format;

use super::choice::ChoiceArgs;
use super::detection::DetectionArgs;
use super::one_of;

#[derive(Args)]
pub struct BatchArgs {
    /// Images, videos, folders (walked recursively), or - for an image on standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Continue an interrupted run, skipping what it finished
    #[arg(long, requires = "output", conflicts_with = "overwrite")]
    resume: bool,
    /// Do only new and changed inputs, and drop the outputs of deleted ones
    #[arg(long, requires = "output", conflicts_with_all = ["resume", "overwrite"], hide_short_help = true)]
    update: bool,
    /// Replace existing outputs (never inputs)
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub inputs: InputArgs,
    #[command(flatten)]
    pub choice: ChoiceArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
pub struct InputArgs {
    /// Also read paths from a file, one a line; - is standard input
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    pub files_from: Option<PathBuf>,
    /// Paths end with NUL, in --files-from and --format paths
    #[arg(short = '0', long, hide_short_help = true)]
    pub null: bool,
    /// Leave out the files and folders whose name or path matches. Repeatable
    #[arg(long, value_name = "GLOB", hide_short_help = true)]
    pub exclude: Vec<String>,
    /// Take the faces from records, perhaps edited. With no PATH, do every photo in them
    #[arg(long, value_name = "FILE")]
    pub faces: Option<PathBuf>,
    /// Give a record to the first frame of an animation or page of a TIFF, or to each one
    #[arg(long, value_name = "WHICH", default_value = "first", value_parser = ["first", "all"], hide_short_help = true)]
    pub frames: String,
    /// Also take the videos in folders
    #[arg(long, hide_short_help = true)]
    pub videos: bool,
    /// Detect in every Nth frame of a video, and only track between [default: as often as needed]
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub every: Option<NonZero<u32>>,
    /// Make the paths in records relative to this folder
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    pub relative_to: Option<PathBuf>,
}

impl BatchArgs {
    pub fn has_inputs(&self) -> bool {
        !self.paths.is_empty() || self.inputs.files_from.is_some() || self.inputs.faces.is_some()
    }

    pub fn existing(&self) -> Existing {
        match self {
            Self { resume: true, .. } => Existing::Resume,
            Self { update: true, .. } => Existing::Update,
            Self { overwrite: true, .. } => Existing::Overwrite,
            _ => Existing::Refuse,
        }
    }
}

#[derive(Args)]
pub struct DetectArgs {
    /// Write to a file (for yolo or xmp, a folder) instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// The format of the results [default: jsonl]
    #[arg(long, value_parser = one_of::<Format>(Format::NAMES))]
    pub format: Option<Format>,
    /// Start CSV with a byte-order mark, for Excel
    #[arg(long, hide_short_help = true)]
    pub bom: bool,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub detection: DetectionArgs,
}
