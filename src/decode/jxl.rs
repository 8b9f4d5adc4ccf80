//! JPEG XL, through `jxl-oxide`.

use image::metadata::Orientation;
use jxl_oxide::{
    AllocTracker, EnumColourEncoding, InitializeResult, JxlImage, JxlImageBuilder, JxlThreadPool,
    RenderingIntent,
};

use super::sniff::unsupported;
use super::{Header, Input, Stored, corrupt, partial_warning, read_whole, with_slack};
use crate::decode::depth::undo_premultiplying;
use crate::photo::Quality;
use crate::{Photo, Result};

/// Floats for every channel, several times over.
const MOST_BYTES_PER_PIXEL: u64 = 128;
const FIRST_READ: u64 = 1 << 12;
const MOST_HEADER_BYTES: u64 = 1 << 25;
const SRGB_PRIMARIES_AND_CURVE: [u8; 2] = [1, 13];

fn builder(pixels: u64) -> JxlImageBuilder {
    let most_bytes = with_slack(pixels).saturating_mul(MOST_BYTES_PER_PIXEL);
    let tracker = AllocTracker::with_limit(most_bytes.try_into().unwrap_or(usize::MAX));
    JxlImage::builder().pool(JxlThreadPool::rayon_global()).alloc_tracker(tracker)
}

/// Reads no more than the headers need.
fn start(input: &mut dyn Input) -> Result<JxlImage> {
    let mut len = FIRST_READ;
    loop {
        let mut head = Vec::new();
        input.rewind()?;
        std::io::Read::read_to_end(&mut std::io::Read::take(&mut *input, len), &mut head)?;
        let mut image = builder(0).build_uninit();
        image.feed_bytes(&head).map_err(corrupt)?;
        if let InitializeResult::Initialized(image) = image.try_init().map_err(corrupt)? {
            return Ok(image);
        }
        if (head.len() as u64) < len || len >= MOST_HEADER_BYTES {
            return Err(corrupt("its header does not end"));
        }
        len *= 4;
    }
}

pub(super) fn header(input: &mut dyn Input) -> Result<Header> {
    let image = start(input)?;
    if image.pixel_format().has_black() {
        return Err(unsupported("CMYK JPEG XL"));
    }
    let header = Header::new((image.width(), image.height()), None);
    Ok(Header { has_alpha: image.pixel_format().has_alpha(), ..header })
}

pub(super) fn is_animated(input: &mut dyn Input) -> bool {
    start(input).is_ok_and(|image| image.image_header().metadata.animation.is_some())
}

pub(super) fn parsed(file: &[u8]) -> Option<JxlImage> {
    let header = header(&mut std::io::Cursor::new(file)).ok()?;
    builder(header.size.pixels()).read(file).ok()
}

pub(super) fn decode(input: &mut dyn Input, pixels: u64) -> Result<Stored> {
    let mut image = builder(pixels).read(&read_whole(input, pixels)?[..]).map_err(corrupt)?;
    if image.hdr_type().is_some() {
        image.request_color_encoding(EnumColourEncoding::srgb(RenderingIntent::Perceptual));
    }
    let is_whole = image.num_loaded_keyframes() > 0;
    let frame = if is_whole { image.render_frame(0) } else { image.render_loading_frame() };
    let frame = frame.map_err(corrupt)?;

    // The decoder turns it upright.
    let mut stream = frame.stream();
    let channels = stream.channels() as usize;
    ensure!(channels <= 4, UnsupportedFormat, "a JPEG XL of {channels} channels is not supported");
    let mut data = vec![0_u8; stream.width() as usize * stream.height() as usize * channels];
    stream.write_to_buffer(&mut data);
    let extras = &image.image_header().metadata.ec_info;
    if channels.is_multiple_of(2)
        && extras.iter().find_map(|extra| extra.alpha_associated()) == Some(true)
    {
        undo_premultiplying(&mut data, channels);
    }
    let mut photo = Photo::new(stream.width(), stream.height(), channels, data);
    let is_srgb =
        image.rendered_cicp().is_some_and(|codes| codes.starts_with(&SRGB_PRIMARIES_AND_CURVE));
    photo.profile = (!is_srgb).then(|| image.rendered_icc());
    photo.origin.orientation =
        Orientation::from_exif(frame.orientation() as u8).map_or(1, Orientation::to_exif);
    if image.image_header().metadata.xyb_encoded {
        photo.origin.quality = Quality::Lossy;
    }
    if !is_whole {
        photo.warnings.push(partial_warning("its end is missing"));
    }
    Ok((photo, Orientation::NoTransforms))
}
