//! The commands. The doc comments are the help text.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::args::{AnonymizeArgs, CropArgs, DetectArgs, DrawArgs, ModelArg};
use super::eval::EvalArgs;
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

    /// Check and correct what will be hidden in your browser, and then write the copies
    #[command(after_help = "\
Examples:
  mtcnn review holiday/ -o public/
  mtcnn review clip.mp4 -o public.mp4
  mtcnn review faces.jsonl

Run the same command again to go on where you left off.")]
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
