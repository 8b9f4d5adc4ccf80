//! The commands and their arguments. The doc comments are the help text.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use mtcnn::batch::Existing;
use mtcnn::report::Format;

use super::choice_args::ChoiceArgs;
use super::detection_args::{DetectionArgs, ModelArg};
use super::eval::EvalArgs;
use super::image_args::{AnonymizeArgs, CropArgs, DrawArgs};
use super::review::ReviewArgs;

/// Finds faces in photos and videos, with boxes, confidences and five keypoints.
#[derive(Parser)]
#[command(
    name = "mtcnn",
    version,
    after_help = "\
Examples:
  mtcnn detect photo.jpg
  mtcnn anonymize holiday/ -o public/

Exit status: 0 every input was read, 1 at least one failed, 2 bad usage, 130 interrupted."
)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Print the faces in photos and videos
    #[command(after_help = "\
Examples:
  mtcnn detect photo.jpg
  mtcnn detect photos/ -o faces.jsonl --update
  mtcnn detect clip.mp4 --format csv -o faces.csv")]
    Detect(DetectArgs),

    /// Save each face as an image or an array
    #[command(after_help = "\
Examples:
  mtcnn crop photos/ -o faces/ --margin 30%
  mtcnn crop photos/ -o faces/ --select center --align arcface --size 112")]
    Crop(CropArgs),

    /// Draw boxes, keypoints and confidences
    #[command(after_help = "Example:\n  mtcnn draw photo.jpg -o marked.jpg")]
    Draw(DrawArgs),

    /// Hide faces. A detector misses some: check the results before you publish them
    #[command(after_help = "\
Examples:
  mtcnn anonymize holiday/ -o public/
  mtcnn anonymize clip.mp4 -o public.mp4 --keep 320,140@0:05

It looks harder than detect, and names the photos with no face found. No EXIF or GPS is written.")]
    Anonymize(AnonymizeArgs),

    /// Check and correct a file of faces in your browser, before anonymizing
    #[command(after_help = "\
Example:
  mtcnn anonymize photos/ -o public/ --records faces.jsonl
  mtcnn review faces.jsonl
  mtcnn anonymize --faces faces.jsonl -o public/ --overwrite")]
    Review(ReviewArgs),

    /// Score the detector on photos that you have labelled
    #[command(
        after_help = "Example:\n  mtcnn eval photos/ --labels coco.json --threshold 0.2 --plot curve.svg"
    )]
    Eval(EvalArgs),

    /// Work with weights
    #[command(subcommand, after_help = "Example:\n  mtcnn model export -o weights/")]
    Model(ModelCommand),

    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  mtcnn completions bash > ~/.local/share/bash-completion/completions/mtcnn"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },

    /// Print the manual page
    #[command(after_help = "Example:\n  mtcnn man -o ~/.local/share/man/man1")]
    Man {
        /// Write a page for every command into this folder instead
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub(super) enum ModelCommand {
    /// Write the model as pnet.onnx, rnet.onnx and onet.onnx
    #[command(after_help = "Example:\n  mtcnn model export --model caffe/ -o onnx/")]
    Export {
        #[command(flatten)]
        model: ModelArg,
        /// The folder to write into
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Replace existing files
        #[arg(long)]
        overwrite: bool,
    },
}

#[derive(Args)]
pub(super) struct BatchArgs {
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
pub(super) struct InputArgs {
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
pub(super) struct DetectArgs {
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

/// One of a library enum's own names.
pub(super) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = mtcnn::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}
