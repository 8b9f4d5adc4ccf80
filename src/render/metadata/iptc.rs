//! IPTC's data sets, and the Photoshop resource that wraps them.

use exif::{Context, In, Tag, Value};
use img_parts::jpeg::{Jpeg, markers};

pub(super) const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";
pub(super) const PNG_KEYWORD: &str = "Raw profile type iptc";
pub(super) const TIFF_TAG: Tag = Tag(Context::Tiff, 33723);
const RESOURCE: &[u8] = b"8BIM\x04\x04";
const DATA_SET: u8 = 0x1C;
/// In the application record: a rasterised caption, and from 200 a preview.
const PICTURES: [u8; 4] = [125, 200, 201, 202];

/// The data sets of a JPEG, a PNG or a TIFF.
pub(super) fn read(file: &[u8]) -> Option<Vec<u8>> {
    let block = in_jpeg(file).or_else(|| in_png(file)).or_else(|| in_tiff(file))?;
    if block.first() == Some(&DATA_SET) {
        Some(block)
    } else {
        unwrapped(&block).map(<[u8]>::to_vec)
    }
}

fn in_jpeg(file: &[u8]) -> Option<Vec<u8>> {
    let jpeg = Jpeg::from_bytes(file.to_vec().into()).ok()?;
    let segments = jpeg.segments_by_marker(markers::APP13);
    let parts = segments.filter_map(|segment| segment.contents().strip_prefix(PHOTOSHOP));
    Some(parts.collect::<Vec<_>>().concat())
}

/// ImageMagick's form: a line with a name, one with a length, and then hexadecimal.
fn in_png(file: &[u8]) -> Option<Vec<u8>> {
    let reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().ok()?;
    let info = reader.info();
    let plain = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == PNG_KEYWORD);
    let packed = info.compressed_latin1_text.iter().find(|chunk| chunk.keyword == PNG_KEYWORD);
    let text = plain.map(|chunk| chunk.text.clone()).or_else(|| packed?.get_text().ok())?;
    hex::decode(text.trim_start().lines().skip(2).map(str::trim).collect::<String>()).ok()
}

fn in_tiff(file: &[u8]) -> Option<Vec<u8>> {
    let exif = exif::Reader::new().read_raw(file.to_vec()).ok()?;
    let in_file_order = if exif.little_endian() { u32::to_le_bytes } else { u32::to_be_bytes };
    match &exif.get_field(TIFF_TAG, In::PRIMARY)?.value {
        Value::Byte(bytes) | Value::Undefined(bytes, _) => Some(bytes.clone()),
        Value::Long(words) => Some(words.iter().copied().flat_map(in_file_order).collect()),
        _ => None,
    }
}

/// Each resource is a signature, a number, a name and its data, the last two padded to even lengths.
fn unwrapped(mut resources: &[u8]) -> Option<&[u8]> {
    loop {
        let name_len = usize::from(*resources.get(RESOURCE.len())?);
        let rest = resources.get(RESOURCE.len() + (1 + name_len).next_multiple_of(2)..)?;
        let (len, rest) = rest.split_first_chunk()?;
        let len = u32::from_be_bytes(*len) as usize;
        if resources.starts_with(RESOURCE) {
            return rest.get(..len);
        }
        resources = rest.get(len.checked_next_multiple_of(2)?..)?;
    }
}

pub(super) fn wrapped(sets: &[u8]) -> Vec<u8> {
    let padding = &[0][..sets.len() % 2];
    [RESOURCE, &[0, 0], &(sets.len() as u32).to_be_bytes(), sets, padding].concat()
}

/// The envelope's and the application's data sets, up to any that is too long to be text.
pub(super) fn without_previews(mut sets: &[u8]) -> Option<Vec<u8>> {
    let mut kept = Vec::new();
    while let &[DATA_SET, record, number, high @ ..0x80, low, ..] = sets {
        let len = 5 + usize::from(u16::from_be_bytes([high, low]));
        let Some((set, rest)) = sets.split_at_checked(len) else { break };
        if record == 1 || record == 2 && !PICTURES.contains(&number) {
            kept.extend(set);
        }
        sets = rest;
    }
    (!kept.is_empty()).then_some(kept)
}
