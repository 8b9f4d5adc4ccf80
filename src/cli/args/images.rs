//! The arguments of the commands that write images.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use mtcnn::FaceSize;
use mtcnn::batch::{Job, Keep};
use mtcnn::render::{
    Align, AnonymizeOptions, EncodeOptions, Fit, Format, Mask, Method, parse_colour,
};

use super::batch::BatchArgs;
use super::detection::DetectionArgs;
use super::one_of;

#[derive(Args)]
pub struct ImageArgs {
    /// A folder, which mirrors the inputs; or for one input a file, or - for standard output
    #[arg(short, long, value_name = "PATH")]
    pub output: PathBuf,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub writing: WritingArgs,
    #[command(flatten)]
    pub detection: DetectionArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct WritingArgs {
    /// The quality of JPEG, WebP and video, from 1 to 100 [default: near the input's; for a crop 95]
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub quality: Option<u8>,
    /// For video: h264, hevc, vp9, av1, prores, ffv1 or one of ffmpeg's encoders [default: the input's]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub codec: Option<String>,
    /// Mark images with this many dots per inch
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub dpi: Option<u16>,
    /// Carry a photo's EXIF, GPS, IPTC and XMP over, but never a thumbnail, preview or face region
    #[arg(long, hide_short_help = true)]
    pub keep_metadata: bool,
}

impl WritingArgs {
    pub fn apply(&self, mut job: Job) -> Job {
        let mut encoding = EncodeOptions::default();
        encoding.quality = self.quality;
        if let Some(name) = &self.codec {
            job = job.codec(name);
        }
        if let Some(dpi) = self.dpi {
            job = job.dpi(dpi);
        }
        job.encoding(encoding).keep_metadata(self.keep_metadata)
    }
}

#[derive(Args)]
pub struct DrawArgs {
    /// Label each face with its place in the record, or its track
    #[arg(long)]
    pub number: bool,
    #[command(flatten)]
    pub images: ImageArgs,
}

#[derive(Clone, Copy)]
pub struct CropSize {
    pub sides: [u32; 2],
    pub is_only_a_shape: bool,
}

#[derive(Args)]
pub struct CropArgs {
    /// The crop's side, WxH, or a shape like 35:45 at the photo's own resolution [default: 160, for a clip 1:1]
    #[arg(long, value_parser = size)]
    pub size: Option<CropSize>,
    /// Added to the box, half on each side: pixels, or a share such as 30% [default: 0, for a clip 100%]
    #[arg(long, allow_negative_numbers = true)]
    pub margin: Option<FaceSize>,
    /// Level the eyes, or fit all five keypoints to ArcFace's template
    #[arg(long, default_value_t, value_parser = one_of::<Align>(Align::NAMES))]
    pub align: Align,
    /// Stretch the box to the crop's shape, as FaceNet does
    #[arg(long, hide_short_help = true)]
    pub stretch: bool,
    /// The crops' format [default: png, or the output file's]
    #[arg(long = "as", value_name = "FORMAT", value_parser = crop_format())]
    pub format: Option<Format>,
    /// With --as npy, write pre-whitened float32 instead of uint8
    #[arg(long, hide_short_help = true)]
    pub whiten: bool,
    /// From chin to crown, as a share of the crop's height such as 70%
    #[arg(long, value_name = "SHARE", value_parser = share, allow_negative_numbers = true)]
    pub head: Option<f32>,
    /// From the crop's top to the eyes, as a share of its height such as 45%
    #[arg(long, value_name = "SHARE", value_parser = share, allow_negative_numbers = true, hide_short_help = true)]
    pub eye_line: Option<f32>,
    /// Where the crop passes the photo's edge
    #[arg(long, default_value_t, value_parser = one_of::<Fit>(Fit::NAMES), hide_short_help = true)]
    pub fit: Fit,
    /// What lies outside the photo, such as white or #e8f0ff [default: black, or transparent]
    #[arg(long, value_name = "COLOUR", value_parser = parse_colour, hide_short_help = true)]
    pub fill: Option<[u8; 4]>,
    /// The crops' names, such as {stem}.jpg. An n in braces is the face's number
    #[arg(long, value_name = "PATTERN", hide_short_help = true)]
    pub name: Option<String>,
    #[command(flatten)]
    pub images: ImageArgs,
}

#[derive(Args)]
pub struct AnonymizeArgs {
    #[command(flatten)]
    pub mask: MaskArgs,
    /// Spare a face: largest, the one at X,Y, and in a video X,Y@TIME or track:N. Repeatable
    #[arg(long, value_name = "FACE")]
    pub keep: Vec<Keep>,
    /// Hide this face and nobody else, named as for --keep. Repeatable
    #[arg(long, value_name = "FACE")]
    pub only: Vec<Keep>,
    /// Also save the records in this file, to review them or to render again with --faces
    #[arg(long, value_name = "FILE", value_parser = records_file())]
    pub records: Option<PathBuf>,
    /// Search photos one way up only, which is faster and misses faces that are upside down
    #[arg(long, conflicts_with = "any_rotation", hide_short_help = true)]
    pub upright: bool,
    #[command(flatten)]
    pub images: ImageArgs,
}

#[derive(Args)]
pub struct MaskArgs {
    /// What replaces a face
    #[arg(long, value_name = "METHOD", default_value_t, value_parser = one_of::<Method>(Method::NAMES))]
    with: Method,
    /// The mask: the ellipse through the box's corners, or the box
    #[arg(long, default_value_t, value_parser = one_of::<Mask>(Mask::NAMES), hide_short_help = true)]
    shape: Mask,
    /// Grow each box's width and height first, by a share such as 0.25 or 25%
    #[arg(long, value_name = "SHARE", default_value_t = AnonymizeOptions::default().grow, value_parser = share, allow_negative_numbers = true, hide_short_help = true)]
    grow: f32,
    /// How hard to blur, or how coarse the mosaic is. Under 1, a face may be recognised
    #[arg(long, value_name = "X", default_value_t = AnonymizeOptions::default().strength, allow_negative_numbers = true, hide_short_help = true)]
    strength: f32,
}

impl MaskArgs {
    pub fn options(&self) -> AnonymizeOptions {
        let mut options = AnonymizeOptions::default();
        options.method = self.with;
        options.mask = self.shape;
        options.grow = self.grow;
        options.strength = self.strength;
        options
    }
}

fn records_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let is_file = path != Path::new("-");
        is_file.then_some(path).ok_or("give a file; into a pipe, records are printed anyway")
    })
}

fn crop_format() -> impl TypedValueParser<Value = Format> {
    let extensions = [Format::Png, Format::Jpeg, Format::Npy].map(Format::extension);
    PossibleValuesParser::new(extensions)
        .try_map(|extension| Format::from_path(format!("crop.{extension}")).ok_or("unknown format"))
}

fn size(text: &str) -> Result<CropSize, &'static str> {
    let (width, height) = text.split_once(['x', 'X', ':']).unwrap_or((text, text));
    let side = |side: &str| {
        side.parse().map_err(|_| "expected a size like 160 or 96x112, or a shape like 35:45")
    };
    Ok(CropSize { sides: [side(width)?, side(height)?], is_only_a_shape: text.contains(':') })
}

fn share(text: &str) -> Result<f32, std::num::ParseFloatError> {
    match text.strip_suffix('%') {
        Some(percent) => Ok(percent.parse::<f32>()? / 100.0),
        None => text.parse(),
    }
}
