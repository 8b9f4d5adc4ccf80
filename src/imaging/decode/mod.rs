//! Decoding: tell the format, check the size from the header, decode, and turn upright.

mod common;
mod depth;
#[cfg(feature = "heic")]
mod heic;
mod jpeg;
mod orient;
mod png;
mod progressive;
mod sniff;
mod tiff;

use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use image::metadata::Orientation;

pub(super) use depth::narrowed;
pub(crate) use sniff::{HEAD_LEN, is_plainly_not_a_photo};

use self::sniff::Format;
use super::Photo;
use crate::error::contain_panic;
use crate::{Error, Result, files};

trait Input: BufRead + Seek + Send {}
impl<T: BufRead + Seek + Send> Input for T {}

/// A photo as it is stored, and what turns it upright.
type Stored = (Photo, Orientation);

/// An image whose header has been read, and is within the limit.
pub(crate) struct Encoded<'a> {
    input: Box<dyn Input + 'a>,
    format: Format,
    size: [u32; 2],
}

impl<'a> Encoded<'a> {
    pub fn open(path: &Path, max_pixels: u64) -> Result<Self> {
        Self::new(
            Box::new(BufReader::with_capacity(1 << 16, files::open_regular(path)?)),
            max_pixels,
        )
    }

    pub fn from_bytes(bytes: &'a [u8], max_pixels: u64) -> Result<Self> {
        Self::new(Box::new(Cursor::new(bytes)), max_pixels)
    }

    fn new(mut input: Box<dyn Input + 'a>, max_pixels: u64) -> Result<Self> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_LEN).read_to_end(&mut head)?;
        let format = sniff::format(&head)?;
        input.rewind()?;
        let [width, height] = contain_panic(|| match format {
            Format::Jpeg => jpeg::size(&mut *input),
            Format::Png => png::size(&mut *input),
            Format::Tiff => tiff::size(&mut *input),
            #[cfg(feature = "heic")]
            Format::Heic => heic::size(&mut *input),
            Format::Common(format) => common::size(&mut *input, format),
        })?;
        let pixels = u64::from(width) * u64::from(height);
        ensure!(pixels > 0, CorruptImage, "its header gives a size of {width}x{height}");
        ensure!(
            pixels <= max_pixels,
            TooLarge,
            "{width}x{height} is {pixels} pixels, over the limit of {max_pixels} (see --max-pixels)"
        );
        Ok(Self { input, format, size: [width, height] })
    }

    /// The width and height, before any orientation.
    pub fn size(&self) -> [usize; 2] {
        self.size.map(|side| side as usize)
    }

    pub fn decode(mut self) -> Result<Photo> {
        self.input.rewind()?;
        let (input, [width, height]) = (&mut *self.input, self.size);
        let pixels = u64::from(width) * u64::from(height);
        // Inner sizes, such as a frame's or a tile's, may not claim much more than the header did.
        let most_pixels = pixels.saturating_mul(2).saturating_add(1 << 22);
        contain_panic(|| {
            let (photo, orientation) = match self.format {
                Format::Jpeg => jpeg::decode(input, pixels),
                Format::Png => png::decode(input),
                Format::Tiff => tiff::decode(input, most_pixels),
                #[cfg(feature = "heic")]
                Format::Heic => heic::decode(input, most_pixels),
                Format::Common(format) => common::decode(input, format, most_pixels),
            }?;
            Ok(orient::upright(photo, orientation))
        })
    }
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

fn exif_orientation(exif: Option<&[u8]>) -> Orientation {
    let exif = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
    exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms)
}

fn read_all(input: &mut dyn Input) -> Result<Vec<u8>> {
    let mut bytes =
        Vec::with_capacity(input.seek(std::io::SeekFrom::End(0))?.min(1 << 30) as usize);
    input.rewind()?;
    input.read_to_end(&mut bytes)?;
    Ok(bytes)
}
