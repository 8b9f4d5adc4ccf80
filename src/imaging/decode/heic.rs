use std::io::Read;

use heifer::heifer_isobmff::HeifFile;
use heifer::heifer_isobmff::boxes::Property;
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
    if let Some((unturned, turn)) = without_turn(&bytes) {
        // An alpha plane may have a turn of its own, which only the decoder can line up.
        let photo = decode_bytes(&unturned, most_pixels)?;
        if !photo.has_alpha() {
            return Ok((photo, turn));
        }
    }
    // The decoder has applied the container's rotation, of which the EXIF tag is only an echo.
    Ok((decode_bytes(&bytes, most_pixels)?, Orientation::NoTransforms))
}

/// A phone's tiled photo with its final rotation taken out. The decoder would turn it on one
/// thread, holding two copies with alpha.
fn without_turn(bytes: &[u8]) -> Option<(Vec<u8>, Orientation)> {
    const ROTATION_BOX: &[u8] = b"\0\0\0\x09irot";
    let turn = match final_turn(bytes)? {
        1 => Orientation::Rotate270,
        2 => Orientation::Rotate180,
        3 => Orientation::Rotate90,
        _ => return None,
    };
    let mut unturned = bytes.to_vec();
    let boxes = bytes.windows(ROTATION_BOX.len() + 1).take(USUAL_HEADER as usize).enumerate();
    for (at, _) in boxes.filter(|(_, window)| window.starts_with(ROTATION_BOX)) {
        unturned[at + ROTATION_BOX.len()] = 0;
    }
    (final_turn(&unturned)? == 0).then_some((unturned, turn))
}

/// The quarter turns anticlockwise of a grid of unturned tiles, if nothing else follows them.
fn final_turn(bytes: &[u8]) -> Option<u8> {
    use Property::{CleanAperture, Mirror, Rotation};
    let file = HeifFile::parse(bytes).ok()?;
    let edits = |item| {
        let is_edit = |each: &&_| matches!(each, CleanAperture { .. } | Mirror(_) | Rotation(_));
        file.item_properties(item).map(|all| all.filter(is_edit).collect::<Vec<_>>()).ok()
    };
    let tiles = file.referenced_items(file.primary_id, b"dimg");
    let is_unturned = |&tile: &_| {
        edits(tile).is_some_and(|all| !all.iter().any(|edit| matches!(edit, Rotation(1..))))
    };
    let is_grid =
        file.primary_item().ok()?.item_type.0 == *b"grid" && tiles.iter().all(is_unturned);
    match edits(file.primary_id).filter(|_| is_grid)?[..] {
        [&Rotation(turns)] | [CleanAperture { .. }, &Rotation(turns)] => Some(turns),
        _ => None,
    }
}

fn decode_bytes(bytes: &[u8], most_pixels: u64) -> Result<Photo> {
    let options =
        heifer::Options { max_threads: rayon::current_num_threads(), max_pixels: most_pixels };
    let image = heifer::decode_rgba8(bytes, &options).map_err(|cause| match cause {
        heifer::Error::Unsupported(what) => {
            error!(UnsupportedFormat, "this kind of HEIF is not supported: {what}")
        }
        _ => corrupt(cause),
    })?;
    let (width, height) = (image.width, image.height);
    let photo = match image.has_alpha {
        true => Photo::new(width, height, 4, image.data),
        false => Photo::new(width, height, 3, image.into_rgb8()),
    };
    let profile = heifer::read_metadata(bytes).ok().and_then(|metadata| metadata.icc_profile);
    Ok(Photo { profile, ..photo })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imaging::decode::orient::upright;

    #[test]
    fn turning_a_grid_ourselves_gives_the_decoders_pixels() {
        for orientation in [3, 6, 8] {
            let bytes = std::fs::read(format!("tests/grids/turned_{orientation}.heic")).unwrap();
            let (unturned, turn) = without_turn(&bytes).unwrap();
            assert_eq!(turn.to_exif(), orientation);
            let ours = upright(decode_bytes(&unturned, 1 << 20).unwrap(), turn);
            assert_eq!(ours, decode_bytes(&bytes, 1 << 20).unwrap());
        }
    }
}
