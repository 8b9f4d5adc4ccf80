//! WebP: with loss if the photo's own file had loss, and of about that file's size.
//!
//! The encoders make only bare stills, so the container around them is here (RFC 9649).

use std::time::Duration;

use image::codecs::webp::WebPEncoder;
use image::{DynamicImage, GrayImage, RgbaImage};

use super::{Format, profile_of, write};
use crate::photo::Quality;
use crate::{Photo, Result};

/// For a photo that another codec has smoothed already, and for the frames of an animation, whose
/// own file may hold only what changes.
const SECOND_HAND_QUALITY: u8 = 85;
/// A copy's quality is sought between these.
const QUALITIES: [u8; 2] = [20, 100];
/// It is sought on bands of the photo, this high and of about so many pixels in all.
const BAND_ROWS: usize = 16;
const FEWEST_BANDS: usize = 8;
const SAMPLE_PIXELS: usize = 100_000;

const FILE_HEADER_LEN: usize = 12;
const EXTENDED_HEADER_LEN: usize = 18;
const LOSSLESS_HEADER_LEN: usize = 13;
const IS_LOSSLESS: u8 = 1;
const IS_ANIMATION: u8 = 0b10;
const HAS_ALPHA: u8 = 0b1_0000;
const HAS_PROFILE: u8 = 0b10_0000;
const REPLACES_THE_CANVAS: u8 = 0b10;

pub(super) fn still(photo: &Photo, source: &Quality, quality: Option<u8>) -> Result<Vec<u8>> {
    let quality = match (quality, source) {
        (None, &Quality::WebP { bytes_per_pixel }) => Some(quality_for(photo, bytes_per_pixel)?),
        _ => quality.or(usual_quality(source)),
    };
    let Some(quality) = quality else { return lossless(photo) };
    let picture = picture(photo, Some(quality))?;
    let flags = if picture.starts_with(b"ALPH") { HAS_ALPHA } else { 0 };
    container(photo, flags, profile_of(photo).filter(|_| photo.order.channels() > 2), &picture)
}

/// `None` is without loss.
pub(super) fn usual_quality(source: &Quality) -> Option<u8> {
    let has_loss = !matches!(source, Quality::Unknown | Quality::Compressed);
    has_loss.then_some(SECOND_HAND_QUALITY)
}

pub(super) fn animation(
    first: &Photo,
    profile: Option<&[u8]>,
    plays: u16,
    frames: impl Iterator<Item = Result<(Photo, Duration)>>,
    quality: Option<u8>,
) -> Result<Vec<u8>> {
    let mut body = chunk(b"ANIM", &[&[0; 4], &plays.to_le_bytes()]);
    for frame in frames {
        let (photo, duration) = frame?;
        let duration = three_bytes((duration.as_secs_f64() * 1e3).round() as u32);
        let picture = picture(&Photo { profile: None, ..photo }, quality)?;
        let size = size_of(first);
        body.extend(chunk(b"ANMF", &[&[0; 6], &size, &duration, &[REPLACES_THE_CANVAS], &picture]));
    }
    container(first, IS_ANIMATION | HAS_ALPHA, profile, &body)
}

/// The chunks that hold its pixels.
fn picture(photo: &Photo, quality: Option<u8>) -> Result<Vec<u8>> {
    match quality {
        Some(quality) => lossy(&rgba(photo), quality),
        None => Ok(chunks_of(&lossless(photo)?).to_vec()),
    }
}

fn chunks_of(file: &[u8]) -> &[u8] {
    let chunks = &file[FILE_HEADER_LEN..];
    &chunks[if chunks.starts_with(b"VP8X") { EXTENDED_HEADER_LEN } else { 0 }..]
}

fn lossless(photo: &Photo) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    write(WebPEncoder::new_lossless(&mut file), photo)
        .map_err(|cause| Format::WebP.failure(cause))?;
    Ok(file)
}

/// The chunks for its alpha, if it has any, and for its colours.
fn lossy(image: &RgbaImage, quality: u8) -> Result<Vec<u8>> {
    let options = oxideav_webp::EncodeOptions::default().with_quality(quality.into());
    let colours = DynamicImage::from(image.clone()).into_rgb8();
    let file = oxideav_webp::encode_rgb8(image.width(), image.height(), &colours, &options)
        .map_err(|cause| Format::WebP.failure(cause))?;
    let is_opaque = image.pixels().all(|pixel| pixel[3] == u8::MAX);
    let alpha = if is_opaque { Vec::new() } else { alpha_chunk(image)? };
    Ok([&alpha, chunks_of(&file)].concat())
}

/// A lossless grey picture without its header. oxideav's own way takes many seconds a megapixel.
fn alpha_chunk(image: &RgbaImage) -> Result<Vec<u8>> {
    let alpha = GrayImage::from_fn(image.width(), image.height(), |x, y| [image[(x, y)][3]].into());
    let file = lossless(&DynamicImage::from(alpha).into())?;
    Ok(chunk(b"ALPH", &[&[IS_LOSSLESS], &chunks_of(&file)[LOSSLESS_HEADER_LEN..]]))
}

fn rgba(photo: &Photo) -> RgbaImage {
    photo.clone().into_image().into_rgba8()
}

/// The lowest that takes as many bytes. A WebP does not say at which it was written.
fn quality_for(photo: &Photo, bytes_per_pixel: f32) -> Result<u8> {
    let size = photo.pixels().size();
    let whole = rgba(photo);
    let bands = whole.chunks(4 * size.width * BAND_ROWS);
    let step = size.area().div_ceil(SAMPLE_PIXELS).min(bands.len().div_ceil(FEWEST_BANDS));
    let rows = bands.skip(step / 2).step_by(step).collect::<Vec<_>>().concat();
    let height = rows.len() / (4 * size.width);
    let sample = RgbaImage::from_raw(photo.width, height as u32, rows).expect("its rows are whole");
    let wanted = bytes_per_pixel * (size.width * height) as f32;
    let [mut low, mut high] = QUALITIES;
    while high - low > 3 {
        let middle = low.midpoint(high);
        if (lossy(&sample, middle)?.len() as f32) < wanted { low = middle } else { high = middle }
    }
    Ok(high)
}

fn container(canvas: &Photo, flags: u8, profile: Option<&[u8]>, body: &[u8]) -> Result<Vec<u8>> {
    ensure!(body.len() < u32::MAX as usize / 2, TooLarge, "it would be over 2 GiB as WebP");
    let flags = flags | if profile.is_some() { HAS_PROFILE } else { 0 };
    let header = (flags != 0).then(|| chunk(b"VP8X", &[&[flags, 0, 0, 0], &size_of(canvas)]));
    let profile = profile.map(|profile| chunk(b"ICCP", &[profile]));
    Ok(chunk(b"RIFF", &[b"WEBP", &header.unwrap_or_default(), &profile.unwrap_or_default(), body]))
}

fn size_of(photo: &Photo) -> Vec<u8> {
    [three_bytes(photo.width - 1), three_bytes(photo.height - 1)].concat()
}

fn three_bytes(value: u32) -> [u8; 3] {
    let [bytes @ .., _] = value.min(0xFF_FFFF).to_le_bytes();
    bytes
}

fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let padding = &[0][..body.len() % 2];
    [name, &(body.len() as u32).to_le_bytes(), &body[..], padding].concat()
}
