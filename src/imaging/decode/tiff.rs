//! TIFF, with the kinds that scanners write and the `image` crate refuses: palette, YCbCr, 2 and
//! 4-bit grey, and grey with alpha.

use std::io::{Cursor, SeekFrom};

use image::ImageFormat;
use image::metadata::Orientation;
use tiff::ColorType;
use tiff::decoder::{Decoder, Limits};
use tiff::tags::Tag;

use super::depth::from_16_bits;
use super::sniff::unsupported;
use super::{Input, Photo, Stored, common, corrupt, read_all, salvage};
use crate::{Error, Result};

const SUBFILE_KIND: u64 = 254;
const PHOTOMETRIC: u64 = 262;
const SUB_DIRECTORIES: u64 = 330;
const DNG_VERSION: u64 = 50706;
const PALETTE: u64 = 3;
const LAB: [u64; 3] = [8, 9, 10];
const SENSOR_DATA: [u64; 2] = [32803, 34892];

/// The first directory's entries. The `tiff` crate shows none for a file that it cannot decode.
struct Directory {
    big_endian: bool,
    entries: Vec<Entry>,
}

struct Entry {
    tag: u64,
    value: u64,
    value_at: std::ops::Range<usize>,
}

impl Directory {
    fn read(input: &mut dyn Input) -> std::io::Result<Self> {
        let mut magic = [0; 4];
        input.read_exact(&mut magic)?;
        let (big_endian, word) = (magic[0] == b'M', if magic.contains(&43) { 8 } else { 4 });
        let mut number = |at: u64, len: u64| {
            let mut bytes = vec![0; len as usize];
            input.seek(SeekFrom::Start(at))?;
            input.read_exact(&mut bytes)?;
            if !big_endian {
                bytes.reverse();
            }
            std::io::Result::Ok(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        };
        let (start, count_len) = (number(word, word)?, if word == 8 { 8 } else { 2 });
        let mut entries = Vec::new();
        for index in 0..number(start, count_len)?.min(1024) {
            let at = start + count_len + index * (4 + 2 * word);
            let is_short = number(at + 2, 2)? == 3;
            let (from, len) = (at + 4 + word, if is_short { 2 } else { 4 });
            let value_at = from as usize..(from + len) as usize;
            entries.push(Entry { tag: number(at, 2)?, value: number(from, len)?, value_at });
        }
        input.rewind()?;
        Ok(Self { big_endian, entries })
    }

    fn entry(&self, tag: u64) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    fn holds(&self, tag: u64, values: &[u64]) -> bool {
        self.entry(tag).is_some_and(|entry| values.contains(&entry.value))
    }

    /// Most raw files are TIFFs whose first image is only a thumbnail.
    fn is_camera_raw(&self) -> bool {
        self.entry(DNG_VERSION).is_some()
            || self.holds(PHOTOMETRIC, &SENSOR_DATA)
            || (self.holds(SUBFILE_KIND, &[1]) && self.entry(SUB_DIRECTORIES).is_some())
    }
}

fn refused(cause: tiff::TiffError) -> Error {
    match cause {
        tiff::TiffError::UnsupportedError(what) => {
            error!(UnsupportedFormat, "this kind of TIFF is not supported: {what}")
        }
        _ => corrupt(cause),
    }
}

pub(super) fn size(input: &mut dyn Input) -> Result<[u32; 2]> {
    let directory = Directory::read(input).map_err(|_| corrupt("its directory is missing"))?;
    if directory.is_camera_raw() {
        return Err(unsupported("camera raw"));
    }
    if directory.holds(PHOTOMETRIC, &LAB) {
        return Err(unsupported("Lab TIFF"));
    }
    Ok(Decoder::new(input).and_then(|mut decoder| decoder.dimensions()).map_err(refused)?.into())
}

pub(super) fn decode(input: &mut dyn Input, most_pixels: u64) -> Result<Stored> {
    let directory = Directory::read(input)?;
    if let Some(entry) = directory.entry(PHOTOMETRIC).filter(|entry| entry.value == PALETTE) {
        // Relabelled as grey, the file gives up its indices.
        let mut bytes = read_all(input)?;
        let value = &mut bytes[entry.value_at.clone()];
        value[if directory.big_endian { value.len() - 1 } else { 0 }] = 1;
        return decode_directly(&mut Cursor::new(bytes), true, most_pixels);
    }
    let color =
        Decoder::new(&mut *input).and_then(|mut decoder| decoder.colortype()).map_err(refused)?;
    input.rewind()?;
    match color {
        ColorType::YCbCr(8)
        | ColorType::Gray(2 | 4 | 8 | 16)
        | ColorType::RGB(8 | 16)
        | ColorType::RGBA(8 | 16)
        | ColorType::Multiband { bit_depth: 8 | 16, num_samples: 2 }
            if is_plain(&directory) =>
        {
            decode_directly(input, false, most_pixels)
        }
        _ => common::decode(input, ImageFormat::Tiff, most_pixels),
    }
}

/// Interleaved, unsigned samples.
fn is_plain(directory: &Directory) -> bool {
    const PLANAR: u64 = 284;
    const SAMPLE_FORMAT: u64 = 339;
    !directory.holds(PLANAR, &[2]) && !directory.holds(SAMPLE_FORMAT, &[2, 3])
}

fn decode_directly(input: &mut dyn Input, is_palette: bool, most_pixels: u64) -> Result<Stored> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = most_pixels.saturating_mul(8) as usize;
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = Decoder::new(input).map_err(refused)?.with_limits(limits);
    let ((width, height), color) =
        (decoder.dimensions().map_err(refused)?, decoder.colortype().map_err(refused)?);
    let (bits, mut channels) = (usize::from(color.bit_depth()), usize::from(color.num_samples()));
    let known = !is_palette || matches!(color, ColorType::Gray(1 | 2 | 4 | 8));
    ensure!(
        known,
        UnsupportedFormat,
        "a TIFF palette with {channels} samples of {bits} bits is not supported"
    );
    let stride = (width as usize * channels * bits).div_ceil(8);
    let mut data = vec![0; stride * height as usize];
    let warnings = match decoder.read_image_bytes(&mut data) {
        Err(cause @ tiff::TiffError::UnsupportedError(_)) => return Err(refused(cause)),
        outcome => salvage(outcome, &data)?,
    };
    if is_palette {
        let map = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(refused)?;
        ensure!(map.len() == 3 << bits, CorruptImage, "its palette has the wrong length");
        // Some writers put 8-bit values in the 16-bit entries.
        let shift = if map.iter().all(|&value| value < 256) { 0 } else { 8 };
        let colour =
            |index: u8| [0, 1, 2].map(|c| (map[(c << bits) + usize::from(index)] >> shift) as u8);
        (data, channels) = (
            unpacked(&data, stride, width, bits).map(colour).collect::<Vec<_>>().into_flattened(),
            3,
        );
    } else if bits < 8 {
        data = unpacked(&data, stride, width, bits)
            .map(|level| level * (255 / ((1 << bits) - 1)))
            .collect();
    } else if bits == 16 {
        from_16_bits(&mut data, channels, u16::from_ne_bytes);
    } else if color == ColorType::YCbCr(8) {
        data.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = rgb_from_ycbcr(*pixel));
    }
    let orientation =
        decoder.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);
    let profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    let photo = Photo { profile, warnings, ..Photo::new(width, height, channels, data) };
    Ok((photo, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn unpacked(data: &[u8], stride: usize, width: u32, bits: usize) -> impl Iterator<Item = u8> {
    data.chunks(stride).flat_map(move |row| {
        (0..width as usize).map(move |x| (row[x * bits / 8] << (x * bits % 8)) >> (8 - bits))
    })
}

fn rgb_from_ycbcr(pixel: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) =
        (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|shift| (luma + shift + 0.5) as u8)
}
