//! HEIC, through `heifer`.

use std::sync::{Mutex, PoisonError};

use heifer::heifer_hevc_dec::nal::NalUnit;
use heifer::heifer_hevc_dec::params::ParameterSets;
use heifer_isobmff::HeifFile;
use heifer_isobmff::boxes::Property;
use image::metadata::Orientation;

use super::colour::Space;
use super::heif::{self, USUAL_HEADER};
use super::{Stored, corrupt};
use crate::photo::Quality;
use crate::{Error, Photo, Result};

/// The decoder starts threads of its own. Photos in flight share one pool's worth of them.
static THREADS_IN_USE: Mutex<usize> = Mutex::new(0);

struct Threads(usize);

impl Threads {
    /// At least one, which is the caller's own.
    fn take_spare() -> Self {
        let mut in_use = THREADS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = rayon::current_num_threads().saturating_sub(*in_use).max(1);
        *in_use += spare;
        Self(spare)
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        *THREADS_IN_USE.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
    }
}

pub(super) fn decode(bytes: &[u8], most_pixels: u64) -> Result<Stored> {
    let bytes = heif::whole_boxes(bytes);
    if let Some((unturned, turn)) = without_turn(bytes) {
        // An alpha plane may have a turn of its own, which only the decoder can line up.
        let photo = decode_bytes(&unturned, most_pixels)?;
        if !photo.has_alpha() {
            return Ok((photo, turn));
        }
    }
    // The decoder has turned it already.
    Ok((decode_bytes(bytes, most_pixels)?, Orientation::NoTransforms))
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
    let file = HeifFile::parse(bytes).map_err(corrupt)?;
    let space = heif::space_of(&file).or_else(|| space_in_stream(&file));
    let threads = Threads::take_spare();
    let options = heifer::Options { max_threads: threads.0, max_pixels: most_pixels };
    let mut photo = match space.filter(|space| space.is_hdr()) {
        Some(space) => {
            let deep = heifer::decode_with_options(bytes, &options).map_err(refused)?;
            let data = space.tone_mapped(&deep.data, 4, deep.max_value());
            let heifer::Image { width, height, has_alpha, .. } = deep;
            photo_of(heifer::Image { width, height, bit_depth: 8, has_alpha, data })
        }
        None => {
            let profile = heif::profile_of(&file, space);
            Photo { profile, ..photo_of(heifer::decode_rgba8(bytes, &options).map_err(refused)?) }
        }
    };
    heif::straighten_alpha(&file, &mut photo);
    photo.origin.orientation = heif::orientation_of(&file).to_exif();
    photo.origin.quality = Quality::Lossy;
    Ok(photo)
}

/// Some encoders name the colour space only in the video stream's own header.
fn space_in_stream(file: &HeifFile) -> Option<Space> {
    let config = heif::main_items(file).find_map(|item| file.hevc_config(item).ok()?)?;
    let mut sets = ParameterSets::default();
    for unit in &config.nal_units {
        sets.add(&NalUnit::parse(unit).ok()?).ok()?;
    }
    let usability = sets.sps.iter().flatten().find_map(|set| set.vui.as_ref())?;
    Some(Space {
        primaries: usability.colour_primaries.into(),
        transfer: usability.transfer_characteristics.into(),
    })
}

fn photo_of(image: heifer::Image<u8>) -> Photo {
    if image.has_alpha {
        Photo::new(image.width, image.height, 4, image.data)
    } else {
        Photo::new(image.width, image.height, 3, image.into_rgb8())
    }
}

fn refused(cause: heifer::Error) -> Error {
    match cause {
        heifer::Error::Unsupported(what) => {
            error!(UnsupportedFormat, "this kind of HEIF is not supported: {what}")
        }
        _ => corrupt(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::orient::upright;

    /// Both tests take threads.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

    #[test]
    fn turning_a_grid_ourselves_gives_the_decoders_pixels() {
        let _turn = ONE_AT_A_TIME.lock();
        for orientation in [3, 6, 8] {
            let bytes = std::fs::read(format!("tests/grids/turned_{orientation}.heic")).unwrap();
            let (unturned, turn) = without_turn(&bytes).unwrap();
            assert_eq!(turn.to_exif(), orientation);
            let ours = upright(decode_bytes(&unturned, 1 << 20).unwrap(), turn);
            assert_eq!(ours, decode_bytes(&bytes, 1 << 20).unwrap());
        }
    }

    #[test]
    fn photos_in_flight_share_one_pools_worth_of_threads() {
        let _turn = ONE_AT_A_TIME.lock();
        rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap().install(|| {
            let in_flight = [(); 3].map(|()| Threads::take_spare());
            assert_eq!(in_flight.each_ref().map(|threads| threads.0), [8, 1, 1]);
            drop(in_flight);
            assert_eq!(Threads::take_spare().0, 8);
        });
    }
}
