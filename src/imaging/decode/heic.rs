use std::io::Read;

use heifer::heifer_isobmff::HeifFile;
use image::metadata::Orientation;

use super::{Input, Photo, Stored, corrupt, read_all};
use crate::Result;

/// The metadata nearly always lies this close to the start.
const USUAL_HEADER: u64 = 1 << 20;

pub(super) fn size(input: &mut dyn Input) -> Result<[u32; 2]> {
    let primary_size = |bytes: &[u8]| {
        let file = HeifFile::parse(bytes).map_err(corrupt)?;
        let size = file.image_size(file.primary_id).map_err(corrupt)?;
        size.map(Into::into).ok_or_else(|| corrupt("it gives no size"))
    };
    let mut head = Vec::new();
    input.take(USUAL_HEADER).read_to_end(&mut head)?;
    primary_size(&head).or_else(|_| primary_size(&read_all(input)?))
}

pub(super) fn decode(input: &mut dyn Input, most_pixels: u64) -> Result<Stored> {
    let bytes = read_all(input)?;
    let options =
        heifer::Options { max_threads: rayon::current_num_threads(), max_pixels: most_pixels };
    let image = heifer::decode_rgba8(&bytes, &options).map_err(|cause| match cause {
        heifer::Error::Unsupported(what) => {
            error!(UnsupportedFormat, "this kind of HEIF is not supported: {what}")
        }
        _ => corrupt(cause),
    })?;
    let (width, height) = (image.width, image.height);
    let mut photo = match image.has_alpha {
        true => Photo::new(width, height, 4, image.data),
        false => Photo::new(width, height, 3, image.into_rgb8()),
    };
    photo.profile = heifer::read_metadata(&bytes).ok().and_then(|metadata| metadata.icc_profile);
    // The decoder has applied the container's rotation, of which the EXIF tag is only an echo.
    Ok((photo, Orientation::NoTransforms))
}
