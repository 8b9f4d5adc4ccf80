//! Which way up a file says that its image is. As in Pillow, Exif decides, and then XMP.

use image::metadata::Orientation;
use quick_xml::events::Event;

const XMP_NAME: &str = "tiff:Orientation";

pub(super) fn from_metadata(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Orientation {
    from_tag_or_xmp(exif.and_then(in_exif), xmp)
}

/// For a TIFF, whose own directory holds the tag.
pub(super) fn from_tag_or_xmp(tag: Option<u32>, xmp: Option<&[u8]>) -> Orientation {
    let code = tag.or_else(|| in_xmp(xmp?)).and_then(|code| u8::try_from(code).ok());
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

/// It may be an attribute or an element.
fn in_xmp(packet: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(packet);
    let mut reader = quick_xml::Reader::from_str(&text);
    let mut is_inside = false;
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => {
                if let Ok(Some(attribute)) = element.try_get_attribute(XMP_NAME) {
                    return attribute.value.trim().parse().ok();
                }
                is_inside = element.name().as_ref() == XMP_NAME;
            }
            Event::Text(value) if is_inside => return value.trim().parse().ok(),
            Event::Eof => return None,
            _ => is_inside = false,
        }
    }
}
