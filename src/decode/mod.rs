//! Files to upright pixels: tell the format, check the size from the header, decode, and turn.

#[cfg(feature = "avif")]
mod avif;
#[cfg(any(feature = "avif", feature = "heic"))]
mod colour;
mod common;
mod depth;
mod detect;
mod dynamic_image;
mod embedded;
mod frames;
#[cfg(feature = "heic")]
mod heic;
#[cfg(any(feature = "avif", feature = "heic"))]
mod heif;
mod jpeg;
#[cfg(feature = "jxl")]
mod jxl;
mod orient;
mod orientation;
mod png;
mod progressive;
mod sniff;
mod tiff;
mod xmp;

use std::io::{BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use image::metadata::Orientation;

pub(crate) use embedded::Embedded;
pub(crate) use sniff::{
    Container, HEAD_LEN, has_photo_extension, is_plainly_not_a_photo, starts_like_a_photo,
};

use self::frames::Sequence;
use crate::error::{InFile, contain_panic};
use crate::geometry::Size;
use crate::photo::{Panorama, check_pixel_limit};
use crate::{Error, Photo, Result, files};

/// A smaller image is cheap to decode however little of it is there.
const COSTLY_PIXELS: u64 = 8 << 20;
/// Room for the metadata and previews in a file that is read whole.
const MOST_EXTRA_BYTES: u64 = 32 << 20;
/// Or pages.
const MOST_FRAMES: usize = 10_000;

trait Input: BufRead + Seek + Send {}
impl<T: BufRead + Seek + Send> Input for T {}

/// A photo as it is stored, and what turns it upright.
type Stored = (Photo, Orientation);

/// What is known of an image before it is decoded.
#[derive(Clone, Copy)]
struct Header {
    /// Before any orientation.
    size: Size,
    /// Told only for the formats whose copies are in another format.
    has_alpha: bool,
    /// The most that one byte of the file can stand for, where the format has such a bound.
    most_pixels_per_byte: Option<u64>,
}

impl Header {
    fn new((width, height): (u32, u32), most_pixels_per_byte: Option<u64>) -> Self {
        Self { size: Size::new(width, height), has_alpha: false, most_pixels_per_byte }
    }
}

/// An image whose header has been read, and is within the limit.
pub(crate) struct Encoded<'a> {
    input: Box<dyn Input + 'a>,
    container: Container,
    header: Header,
    max_pixels: u64,
    /// Looked for when first asked about.
    sequence: Option<Sequence>,
}

impl Photo {
    /// Decodes a file. Its content, not its name, tells the format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Encoded::open(path, Self::DEFAULT_MAX_PIXELS).and_then(Encoded::decode).in_file(path)
    }

    /// Decodes the contents of an image file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Encoded::from_bytes(bytes, Self::DEFAULT_MAX_PIXELS)?.decode()
    }
}

impl<'a> Encoded<'a> {
    pub fn open(path: &Path, max_pixels: u64) -> Result<Self> {
        let reader = BufReader::with_capacity(1 << 16, files::open_regular(path)?);
        contain_panic(|| Self::new(Box::new(reader), max_pixels))
    }

    pub fn from_bytes(bytes: &'a [u8], max_pixels: u64) -> Result<Self> {
        contain_panic(|| Self::new(Box::new(Cursor::new(bytes)), max_pixels))
    }

    fn new(mut input: Box<dyn Input + 'a>, max_pixels: u64) -> Result<Self> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_LEN).read_to_end(&mut head)?;
        let container = sniff::container(&head)?;
        input.rewind()?;
        let header = match container {
            Container::Jpeg => jpeg::header(&mut *input),
            Container::Png => png::header(&mut *input),
            Container::Tiff => tiff::header(&mut *input),
            #[cfg(feature = "avif")]
            Container::Avif => heif::header(&mut *input),
            #[cfg(feature = "heic")]
            Container::Heic => heif::header(&mut *input),
            #[cfg(feature = "jxl")]
            Container::Jxl => jxl::header(&mut *input),
            Container::Common(format) => common::header(&mut *input, format),
        }?;
        let size = header.size;
        ensure!(size.pixels() > 0, CorruptImage, "its header gives a size of {size}");
        check_pixel_limit(size, max_pixels)?;
        if let Some(density) = header.most_pixels_per_byte.filter(|_| size.pixels() > COSTLY_PIXELS)
        {
            let len = input.seek(SeekFrom::End(0))?;
            ensure!(
                len >= size.pixels() / density,
                CorruptImage,
                "the image is damaged or cut off: {len} bytes cannot hold the {size} pixels that it claims"
            );
        }
        Ok(Self { input, container, header, max_pixels, sequence: None })
    }

    /// Before any orientation.
    pub fn size(&self) -> Size {
        self.header.size
    }

    pub fn container(&self) -> Container {
        self.container
    }

    /// Whether an AVIF, HEIC or JPEG XL image has transparency.
    pub fn has_alpha(&self) -> bool {
        self.header.has_alpha
    }

    /// The first frame or page.
    pub fn decode(mut self) -> Result<Photo> {
        contain_panic(|| {
            // Before the pixels, so that the two are never in memory together.
            let panorama = self.panorama()?;
            let mut photo = upright(self.stored()?);
            photo.origin.panorama = panorama;
            Ok(photo)
        })
    }

    fn panorama(&mut self) -> Result<Option<Panorama>> {
        // A full circle is twice as wide as the sphere is high. Others need not be read twice.
        let size = self.header.size;
        if (size.width as f64) < 1.9 * size.height as f64 {
            return Ok(None);
        }
        let file = read_whole(&mut *self.input, size.pixels())?;
        Ok(Embedded::in_file(&file).xmp.and_then(|packet| xmp::panorama(&packet)))
    }

    fn stored(&mut self) -> Result<Stored> {
        self.input.rewind()?;
        let input = &mut *self.input;
        let pixels = self.header.size.pixels();
        let most_pixels = with_slack(pixels);
        match self.container {
            Container::Jpeg => jpeg::decode(input, pixels),
            Container::Png => png::decode(input),
            Container::Tiff => tiff::decode(input, most_pixels),
            #[cfg(feature = "avif")]
            Container::Avif => avif::decode(&read_whole(input, pixels)?, most_pixels),
            #[cfg(feature = "heic")]
            Container::Heic => heic::decode(&read_whole(input, pixels)?, most_pixels),
            #[cfg(feature = "jxl")]
            Container::Jxl => jxl::decode(input, pixels),
            Container::Common(format) => common::decode(input, format, most_pixels),
        }
    }
}

/// For fuzzing: a panic is left to be seen.
pub(crate) fn decode_unguarded(bytes: &[u8]) -> bool {
    const MOST_PIXELS: u64 = 1 << 18;
    let Ok(mut encoded) = Encoded::new(Box::new(Cursor::new(bytes)), MOST_PIXELS) else {
        return false;
    };
    if let Some(file) = progressive::Progressive::parse(bytes)
        && file.coefficient_bytes() as u64 <= 16 * MOST_PIXELS
    {
        file.into_baseline();
    }
    encoded.has_more_frames();
    encoded.stored().map(upright).is_ok()
}

/// Inner sizes, such as a frame's or a tile's, may not claim much more than the header did.
fn with_slack(pixels: u64) -> u64 {
    pixels.saturating_mul(2).saturating_add(1 << 22)
}

fn upright((photo, orientation): Stored) -> Photo {
    let mut photo = orient::upright(photo, orientation);
    if orientation != Orientation::NoTransforms {
        photo.origin.orientation = orientation.to_exif();
    }
    photo
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    error!(CorruptImage, "the image is damaged or cut off: {}", cause.to_string().trim())
}

fn partial_warning(cause: impl std::fmt::Display) -> String {
    let cause = cause.to_string();
    format!(
        "the image is damaged or cut off, so only the part that decoded was used: {}",
        cause.trim()
    )
}

/// The warnings for a decoder that wrote into zeroed `data`, or its error if it wrote nothing.
fn salvage<E: std::fmt::Display>(
    outcome: std::result::Result<(), E>,
    data: &[u8],
) -> Result<Vec<String>> {
    match outcome {
        Ok(()) => Ok(Vec::new()),
        Err(cause) if data.iter().any(|&byte| byte != 0) => Ok(vec![partial_warning(cause)]),
        Err(cause) => Err(corrupt(cause)),
    }
}

/// The file, as far as an image of this many pixels could reach.
fn read_whole(input: &mut dyn Input, pixels: u64) -> Result<Vec<u8>> {
    let most = pixels.saturating_mul(16).saturating_add(MOST_EXTRA_BYTES);
    let mut bytes = Vec::with_capacity(input.seek(SeekFrom::End(0))?.min(most) as usize);
    input.rewind()?;
    input.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
