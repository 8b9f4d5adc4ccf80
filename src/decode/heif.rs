//! The container that HEIC and AVIF share (ISO/IEC 23008-12).

use std::io::Read;

use heifer_isobmff::boxes::{ColorInfo, Property};
use heifer_isobmff::{BoxIter, HeifFile, ItemId};
use image::metadata::Orientation;

use super::colour::Space;
use super::{Header, Input, corrupt, read_whole};
use crate::decode::depth::undo_premultiplying;
use crate::{Photo, Result};

/// The metadata nearly always lies this close to the start.
pub(super) const USUAL_HEADER: u64 = 1 << 20;
/// Otherwise it is looked for as far as an image of this many pixels could reach.
const LATE_HEADER_PIXELS: u64 = 2 << 20;
const ALPHA_KINDS: [&str; 2] =
    ["urn:mpeg:hevc:2015:auxid:1", "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"];

pub(super) fn header(input: &mut dyn Input) -> Result<Header> {
    let mut head = Vec::new();
    input.take(USUAL_HEADER).read_to_end(&mut head)?;
    header_in(&head).or_else(|_| header_in(&read_whole(input, LATE_HEADER_PIXELS)?))
}

fn header_in(bytes: &[u8]) -> Result<Header> {
    let file = HeifFile::parse(whole_boxes(bytes)).map_err(corrupt)?;
    let size = file.image_size(file.primary_id).map_err(corrupt)?;
    let header = Header::new(size.ok_or_else(|| corrupt("it gives no size"))?, None);
    Ok(Header { has_alpha: alpha_of(&file, file.primary_id).is_some(), ..header })
}

/// Without a last box that is cut off, or whatever was appended to the file.
pub(super) fn whole_boxes(bytes: &[u8]) -> &[u8] {
    let last = BoxIter::new(bytes).map_while(|each| each.ok()).last();
    let end = last.map_or(0, |last| last.content.as_ptr_range().end.addr() - bytes.as_ptr().addr());
    &bytes[..end]
}

pub(super) fn properties<'f>(
    file: &'f HeifFile,
    item: ItemId,
) -> impl Iterator<Item = &'f Property> {
    file.item_properties(item).into_iter().flatten()
}

pub(super) fn alpha_of(file: &HeifFile, item: ItemId) -> Option<ItemId> {
    let says_alpha = |property: &Property| matches!(property, Property::AuxiliaryType(kind) if ALPHA_KINDS.contains(&kind.as_str()));
    let mut auxiliaries = file.referencing_items(item, b"auxl").into_iter();
    auxiliaries.find(|&auxiliary| properties(file, auxiliary).any(says_alpha))
}

/// Where the file says that the colours were multiplied by their alpha.
pub(super) fn straighten_alpha(file: &HeifFile, photo: &mut Photo) {
    if photo.has_alpha() && !file.referenced_items(file.primary_id, b"prem").is_empty() {
        undo_premultiplying(&mut photo.data, photo.order.channels());
    }
}

/// The main image, and if it is a grid, its first tile.
pub(super) fn main_items(file: &HeifFile) -> impl Iterator<Item = ItemId> + use<> {
    let first_tile = file.referenced_items(file.primary_id, b"dimg").first().copied();
    [file.primary_id].into_iter().chain(first_tile)
}

/// The main image's `nclx` colour, which a grid may leave to its tiles.
pub(super) fn space_of(file: &HeifFile) -> Option<Space> {
    main_items(file).flat_map(|item| properties(file, item)).find_map(|property| match *property {
        Property::Color(ColorInfo::Nclx { primaries, transfer, .. }) => {
            Some(Space { primaries, transfer })
        }
        _ => None,
    })
}

/// A wide colour space that the file names comes first, since a converter may have carried an
/// older profile along.
pub(super) fn profile_of(file: &HeifFile, space: Option<Space>) -> Option<Vec<u8>> {
    let embedded = || file.icc_profile(file.primary_id).ok().flatten().map(<[u8]>::to_vec);
    space.and_then(Space::profile).or_else(embedded)
}

/// The main image's rotations and mirrors, as one. Any Exif tag is only an echo of them.
pub(super) fn orientation_of(file: &HeifFile) -> Orientation {
    use Orientation::*;
    // Quarter turns clockwise, and then perhaps a mirror from left to right.
    let mut turns = 0;
    let mut is_mirrored = false;
    for property in properties(file, file.primary_id) {
        match *property {
            Property::Rotation(anticlockwise) if is_mirrored => turns += usize::from(anticlockwise),
            Property::Rotation(anticlockwise) => turns += 3 * usize::from(anticlockwise),
            Property::Mirror(top_to_bottom) => {
                turns += if top_to_bottom { 2 } else { 0 };
                is_mirrored = !is_mirrored;
            }
            _ => {}
        }
    }
    if is_mirrored {
        [FlipHorizontal, Rotate90FlipH, FlipVertical, Rotate270FlipH][turns % 4]
    } else {
        [NoTransforms, Rotate90, Rotate180, Rotate270][turns % 4]
    }
}
