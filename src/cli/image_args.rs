//! The arguments of the commands that write images. The doc comments are the help text.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mtcnn::FaceSize;
use mtcnn::batch::Job;
use mtcnn::render::{Align, AnonymizeOptions, CropOptions, Format, Mask, Method};

use super::args::{BatchArgs, one_of};
use super::detection_args::DetectionArgs;
use super::{Refusal, Status, console};

#[derive(Args)]
pub(super) struct ImageArgs {
    /// A folder, in which the input tree is mirrored; or for one image a file, or - for standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: PathBuf,
    /// Take the faces from detect's records, perhaps edited. With no PATH, do every photo in them
    #[arg(long, value_name = "FILE")]
    pub faces: Option<PathBuf>,
    /// The quality of JPEG outputs, from 1 to 100 [default: a copy's is its input's, otherwise 95]
    #[arg(long, value_name = "N")]
    pub quality: Option<u8>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub detection: DetectionArgs,
}

impl ImageArgs {
    pub fn run(&self, job: Job) -> Result<Status, Refusal> {
        if self.output == Path::new("-") && std::io::stdout().is_terminal() {
            return Err(
                "an image is not written to a terminal: redirect it, or give -o FILE".into()
            );
        }
        console::run(job, &self.batch, Some(&self.output))
    }
}

#[derive(Args)]
pub(super) struct CropArgs {
    /// The crop's side, or WxH
    #[arg(long, default_value = &*CropOptions::default().size[0].to_string().leak(), value_parser = size)]
    pub size: [u32; 2],
    /// Added to the box, half on each side: pixels, or a share of its longer side such as 30%
    #[arg(long, default_value_t = CropOptions::default().margin, allow_negative_numbers = true)]
    pub margin: FaceSize,
    /// Level the eyes, or fit all five keypoints to ArcFace's template
    #[arg(long, default_value_t, value_parser = one_of::<Align>(Align::NAMES))]
    pub align: Align,
    /// Stretch the box to the crop's shape, as FaceNet does
    #[arg(long)]
    pub stretch: bool,
    /// The crops' format [default: png, or the output file's]
    #[arg(long = "as", value_name = "FORMAT", value_parser = crop_format())]
    pub format: Option<Format>,
    /// With --as npy, write pre-whitened float32 instead of uint8
    #[arg(long)]
    pub whiten: bool,
    #[command(flatten)]
    pub images: ImageArgs,
}

#[derive(Args)]
pub(super) struct AnonymizeArgs {
    /// What replaces a face
    #[arg(long, value_name = "METHOD", default_value_t, value_parser = one_of::<Method>(Method::NAMES))]
    pub with: Method,
    /// The mask: the ellipse through the box's corners, or the box
    #[arg(long, default_value_t, value_parser = one_of::<Mask>(Mask::NAMES))]
    pub shape: Mask,
    /// Grow each box's width and height first, by a share such as 0.25 or 25%
    #[arg(long, value_name = "SHARE", default_value_t = AnonymizeOptions::default().grow, value_parser = share, allow_negative_numbers = true)]
    pub grow: f32,
    #[command(flatten)]
    pub images: ImageArgs,
}

fn crop_format() -> impl TypedValueParser<Value = Format> {
    let extensions = [Format::Png, Format::Jpeg, Format::Npy].map(Format::extension);
    PossibleValuesParser::new(extensions)
        .try_map(|extension| Format::from_path(format!("crop.{extension}")).ok_or("unknown format"))
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    match (width.parse(), height.parse()) {
        (Ok(width), Ok(height)) => Ok([width, height]),
        _ => Err("expected a size like 160 or 96x112"),
    }
}

fn share(text: &str) -> Result<f32, std::num::ParseFloatError> {
    match text.strip_suffix('%') {
        Some(percent) => Ok(percent.parse::<f32>()? / 100.0),
        None => text.parse(),
    }
}
