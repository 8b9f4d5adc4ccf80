//! TIFF, with the kinds that scanners write and the `image` crate refuses: palette, YCbCr, 2 and
//! 4-bit grey, and grey with alpha.

mod deep;
mod directory;

use std::io::Cursor;

use image::ImageFormat;
use image::metadata::Orientation;
use tiff::ColorType;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::Tag;

use self::directory::{Directory, PHOTOMETRIC};
use super::sniff::unsupported;
use super::{Input, Photo, Stored, common, corrupt, read_all, salvage};
use crate::{Error, Result};

const PALETTE: u64 = 3;
const LAB: [u64; 3] = [8, 9, 10];
const PLANAR_CONFIGURATION: u64 = 284;
const SEPARATE_PLANES: u64 = 2;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;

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
    let is_interleaved = !directory.holds(PLANAR_CONFIGURATION, &[SEPARATE_PLANES]);
    let is_direct = is_interleaved && can_decode_directly(input).map_err(refused)?;
    input.rewind()?;
    match is_direct {
        true => decode_directly(input, false, most_pixels),
        false => common::decode(input, ImageFormat::Tiff, most_pixels),
    }
}

fn can_decode_directly(input: &mut dyn Input) -> tiff::TiffResult<bool> {
    let mut decoder = Decoder::new(input)?;
    let formats = decoder.find_tag_unsigned_vec::<u16>(Tag::SampleFormat)?.unwrap_or_default();
    Ok(match decoder.colortype()? {
        ColorType::YCbCr(8)
        | ColorType::CMYK(8)
        | ColorType::Gray(2 | 4 | 8 | 16)
        | ColorType::RGB(8 | 16)
        | ColorType::RGBA(8 | 16)
        | ColorType::Multiband { bit_depth: 8 | 16, num_samples: 2 } => {
            !formats.contains(&SIGNED) && !formats.contains(&FLOAT)
        }
        ColorType::RGB(32) | ColorType::RGBA(32) => {
            formats.contains(&FLOAT) && decoder.get_chunk_type() == ChunkType::Strip
        }
        _ => false,
    })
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
    let outcome = match bits {
        16 => deep::read_16_bits(&mut decoder, &mut data, stride, channels),
        32 => deep::read_floats(&mut decoder, &mut data, stride),
        _ => decoder.read_image_bytes(&mut data),
    };
    let warnings = match outcome {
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
    } else if color == ColorType::CMYK(8) {
        for index in 0..data.len() / 4 {
            let colour = rgb_from_cmyk(data.as_chunks().0[index]);
            data.as_chunks_mut().0[index] = colour;
        }
        channels = 3;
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

fn rgb_from_cmyk(inks: [u8; 4]) -> [u8; 3] {
    let [red, green, blue, light] = inks.map(|ink| u16::from(255 - ink));
    [red, green, blue].map(|colour| (colour * light / 255) as u8)
}

fn rgb_from_ycbcr(pixel: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) =
        (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue]
        .map(|shift| (luma + shift + 0.5) as u8)
}
