//! Which way up a file says that its image is. As in Pillow, Exif decides, and then XMP.

use image::metadata::Orientation;

pub(super) fn from_metadata(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Orientation {
    from_tag_or_xmp(exif.and_then(in_exif), xmp)
}

/// For a TIFF, whose own directory holds the tag.
pub(super) fn from_tag_or_xmp(tag: Option<u32>, xmp: Option<&[u8]>) -> Orientation {
    let code =
        tag.or_else(|| super::xmp::orientation(xmp?)).and_then(|code| u8::try_from(code).ok());
    code.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms)
}

fn in_exif(mut block: &[u8]) -> Option<u32> {
    while let Some(rest) = block.strip_prefix(b"Exif\0\0") {
        block = rest;
    }
    // A camera's broken notes must not hide the orientation beside them.
    let outcome = exif::Reader::new().continue_on_error(true).read_raw(block.to_vec());
    let fields = outcome.or_else(|error| error.distill_partial_result(drop)).ok()?;
    fields.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)
}
