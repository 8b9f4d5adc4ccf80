//! Which EXIF fields are carried over.

use std::io::Cursor;

use exif::{Context, Exif, Field, In, Rational, Tag, Value};

/// Of the main directory, which in a TIFF also describes the pixels: the description, make, model,
/// software, date, artist, rating, copyright, and Windows' title, comment, author and keywords.
const MAIN_TAGS: [u16; 14] =
    [270, 271, 272, 305, 306, 315, 0x4746, 0x4749, 0x8298, 0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F];
/// A maker's note can hold previews and faces, and the others are untrue of the copy.
const LEFT_BEHIND: [Tag; 5] = [
    Tag::MakerNote,
    Tag::SubjectArea,
    Tag::SubjectLocation,
    Tag::PixelXDimension,
    Tag::PixelYDimension,
];
/// A longer run of bytes could be a picture.
const MOST_BYTES: usize = 256;
const MOST_TEXT: usize = 4000;
const INCHES: u16 = 2;
const CENTIMETRES: u32 = 3;

/// From the block that a decoder found, or else from the file itself.
pub(super) fn read(file: &[u8], block: Option<Vec<u8>>) -> Option<Exif> {
    let mut reader = exif::Reader::new();
    reader.continue_on_error(true);
    let usable = |outcome: Result<Exif, exif::Error>| {
        outcome.or_else(|error| error.distill_partial_result(drop)).ok()
    };
    usable(reader.read_from_container(&mut Cursor::new(file))).or_else(|| {
        let block = block?;
        usable(reader.read_raw(block.strip_prefix(b"Exif\0\0").unwrap_or(&block).to_vec()))
    })
}

pub(super) fn is_carried(field: &Field) -> bool {
    let is_wanted = match field.tag.context() {
        Context::Tiff => MAIN_TAGS.contains(&field.tag.number()),
        _ => !LEFT_BEHIND.contains(&field.tag),
    };
    let is_text = field.tag == Tag::UserComment || field.tag.context() == Context::Tiff;
    let is_harmless = match &field.value {
        Value::Unknown(..) => false,
        Value::Byte(bytes) | Value::Undefined(bytes, _) => {
            let is_jpeg = memchr::memmem::find(bytes, b"\xFF\xD8\xFF").is_some();
            !is_jpeg && bytes.len() <= if is_text { MOST_TEXT } else { MOST_BYTES }
        }
        _ => true,
    };
    field.ifd_num == In::PRIMARY && is_wanted && is_harmless
}

pub(super) fn dpi(exif: &Exif) -> Option<u16> {
    let Value::Rational(values) = &exif.get_field(Tag::XResolution, In::PRIMARY)?.value else {
        return None;
    };
    let unit =
        exif.get_field(Tag::ResolutionUnit, In::PRIMARY).and_then(|field| field.value.get_uint(0));
    let per_inch = values.first()?.to_f64() * if unit == Some(CENTIMETRES) { 2.54 } else { 1.0 };
    (per_inch > 1.0).then_some(per_inch.round() as u16)
}

pub(super) fn of_dpi(dpi: u16) -> [Field; 3] {
    let density = || Value::Rational(vec![Rational { num: dpi.into(), denom: 1 }]);
    [
        main_field(Tag::XResolution, density()),
        main_field(Tag::YResolution, density()),
        main_field(Tag::ResolutionUnit, Value::Short(vec![INCHES])),
    ]
}

pub(super) fn main_field(tag: Tag, value: Value) -> Field {
    Field { tag, ifd_num: In::PRIMARY, value }
}
