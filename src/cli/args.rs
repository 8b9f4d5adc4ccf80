//! The commands and their arguments. The doc comments are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::detection_args::{DetectionArgs, ModelArg, choice};
use crate::FaceSize;
use crate::render::{Align, Mask, Method};
use crate::report::resume::Existing;

/// Finds faces in photos, with boxes, confidences and five keypoints.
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
    /// Print the faces in photos
    #[command(after_help = "\
Examples:
  mtcnn detect photo.jpg
  mtcnn detect photos/ -o faces.jsonl --resume
  mtcnn detect photos/ --format coco -o faces.json")]
    Detect(DetectArgs),

    /// Save each face as an image or an array
    #[command(after_help = "\
Examples:
  mtcnn crop photos/ -o faces/ --margin 30%
  mtcnn crop photos/ -o faces/ --select center --align arcface --size 112")]
    Crop(CropArgs),

    /// Draw boxes, keypoints and confidences
    #[command(after_help = "Example:\n  mtcnn draw photo.jpg -o marked.jpg")]
    Draw(ImageArgs),

    /// Hide faces. A detector misses some: check the results before you publish them
    #[command(after_help = "\
Examples:
  mtcnn anonymize holiday/ -o public/
  mtcnn anonymize --faces edited.jsonl -o public/ --with solid

The default --threshold and --min-face are lower than detect's, to find more faces. Photos in
which none was found are listed on standard error. No EXIF, GPS, XMP or thumbnail is written.")]
    Anonymize(AnonymizeArgs),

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
    /// Images, folders (walked recursively), or - for an image on standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Also read paths from a file, one a line; - is standard input
    #[arg(long, value_name = "FILE")]
    pub files_from: Option<PathBuf>,
    /// Continue an interrupted run, skipping what it finished
    #[arg(long, requires = "output", conflicts_with = "overwrite")]
    resume: bool,
    /// Replace existing outputs (never inputs)
    #[arg(long)]
    overwrite: bool,
    /// Print the time and the candidates of each stage on standard error
    #[arg(long)]
    pub timings: bool,
}

impl BatchArgs {
    pub fn existing(&self) -> Existing {
        match (self.resume, self.overwrite) {
            (true, _) => Existing::Resume,
            (_, true) => Existing::Overwrite,
            _ => Existing::Refuse,
        }
    }
}

#[derive(Args)]
pub(super) struct DetectArgs {
    /// Write to a file (for yolo, a folder) instead of standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// The format of the results
    #[arg(long, default_value = "jsonl")]
    pub format: ReportFormat,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub detection: DetectionArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum ReportFormat {
    Jsonl,
    Json,
    Csv,
    Coco,
    Yolo,
}

#[derive(Args)]
pub(super) struct ImageArgs {
    /// A folder, in which the input tree is mirrored, or for one image a file
    #[arg(short, long, value_name = "PATH")]
    pub output: PathBuf,
    /// Take the faces from detect's JSON Lines, perhaps edited. With no PATH, do every photo in it
    #[arg(long, value_name = "FILE")]
    pub faces: Option<PathBuf>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub detection: DetectionArgs,
}

#[derive(Args)]
pub(super) struct CropArgs {
    /// The crop's side, or WxH
    #[arg(long, default_value = "160", value_parser = size)]
    pub size: [u32; 2],
    /// Added to the box, half on each side: pixels, or a share of its longer side such as 30%
    #[arg(long, default_value = "0", allow_negative_numbers = true)]
    pub margin: FaceSize,
    /// Level the eyes, or fit all five keypoints to ArcFace's template
    #[arg(long, default_value = "none",
        value_parser = choice(&[("none", Align::None), ("eyes", Align::Eyes), ("arcface", Align::ArcFace)]))]
    pub align: Align,
    /// Stretch the box to the crop's shape, as FaceNet does
    #[arg(long)]
    pub stretch: bool,
    /// The crops' format [default: png, or the output file's]
    #[arg(long = "as", value_name = "FORMAT", value_parser = choice(&[("png", "png"), ("jpg", "jpg"), ("npy", "npy")]))]
    pub extension: Option<&'static str>,
    /// With --as npy, write pre-whitened float32 instead of uint8
    #[arg(long)]
    pub whiten: bool,
    #[command(flatten)]
    pub images: ImageArgs,
}

#[derive(Args)]
pub(super) struct AnonymizeArgs {
    /// What replaces a face
    #[arg(long, value_name = "METHOD", default_value = "blur",
        value_parser = choice(&[("blur", Method::Blur), ("pixelate", Method::Pixelate), ("solid", Method::Solid)]))]
    pub with: Method,
    /// The mask: the ellipse through the box's corners, or the box
    #[arg(long, default_value = "ellipse", value_parser = choice(&[("ellipse", Mask::Ellipse), ("box", Mask::Box)]))]
    pub shape: Mask,
    /// Grow each box's width and height first, by a share such as 0.25 or 25% [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = share, allow_negative_numbers = true)]
    pub grow: Option<f32>,
    #[command(flatten)]
    pub images: ImageArgs,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    width
        .parse()
        .and_then(|width| Ok([width, height.parse()?]))
        .map_err(|_| "expected a size like 160 or 96x112")
}

fn share(text: &str) -> Result<f32, std::num::ParseFloatError> {
    text.strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| Ok(percent.parse::<f32>()? / 100.0))
}
