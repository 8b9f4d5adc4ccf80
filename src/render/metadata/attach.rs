//! Where each format keeps metadata.

use std::error::Error;
use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Field, In, Tag, Value};
use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use img_parts::png::{Png, PngChunk};
use img_parts::riff::{RiffChunk, RiffContent};
use img_parts::webp::{CHUNK_EXIF, CHUNK_VP8X, CHUNK_XMP, WebP};
use img_parts::{Bytes, ImageEXIF};

use super::exif_fields::{main_field, of_dpi};
use super::{Format, Metadata, iptc};

type Attempt<T> = Result<T, Box<dyn Error>>;

const JPEG_XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
/// Then no compression, language or translation.
const PNG_XMP: &[u8] = b"XML:com.adobe.xmp\0\0\0\0\0";
const TIFF_XMP: Tag = Tag(Context::Tiff, 700);
const WEBP_HAS_XMP: u8 = 0b100;
const WEBP_HAS_EXIF: u8 = 0b1000;
const BMP_DENSITY: usize = 38;
const INCHES_PER_METRE: f64 = 39.3701;

pub(super) fn attach(metadata: &Metadata, file: Vec<u8>, format: Format) -> Attempt<Vec<u8>> {
    match format {
        Format::Jpeg => to_jpeg(metadata, file),
        Format::Png => to_png(metadata, file),
        Format::WebP => to_webp(metadata, file),
        Format::Tiff => to_tiff(metadata, &file),
        Format::Bmp => Ok(to_bmp(metadata, file)),
        Format::Gif | Format::Npy | Format::WhitenedNpy => Ok(file),
    }
}

/// Of a JPEG or a PNG that gives it outside its EXIF.
pub(super) fn dpi_of(file: &[u8]) -> Option<u16> {
    let per_inch = match *file {
        [
            0xFF,
            0xD8,
            0xFF,
            0xE0,
            _,
            _,
            b'J',
            b'F',
            b'I',
            b'F',
            0,
            _,
            _,
            unit @ 1..=2,
            high,
            low,
            ..,
        ] => f64::from(u16::from_be_bytes([high, low])) * if unit == 1 { 1.0 } else { 2.54 },
        _ => {
            let density =
                png::Decoder::new(Cursor::new(file)).read_info().ok()?.info().pixel_dims?;
            (density.unit == png::Unit::Meter)
                .then_some(f64::from(density.xppu) / INCHES_PER_METRE)?
        }
    };
    (per_inch > 1.0).then_some(per_inch.round() as u16)
}

pub(super) fn fits_jpeg(len: usize) -> bool {
    len + JPEG_XMP.len() + 2 <= usize::from(u16::MAX)
}

fn per_metre(dpi: u16) -> u32 {
    (f64::from(dpi) * INCHES_PER_METRE).round() as u32
}

fn fields_of(metadata: &Metadata) -> Vec<Field> {
    metadata.fields.iter().cloned().chain(metadata.dpi.into_iter().flat_map(of_dpi)).collect()
}

fn exif_block(metadata: &Metadata) -> Attempt<Vec<u8>> {
    let fields = fields_of(metadata);
    let mut writer = Writer::new();
    fields.iter().for_each(|field| writer.push_field(field));
    let mut block = Cursor::new(Vec::new());
    writer.write(&mut block, false)?;
    Ok(block.into_inner())
}

fn to_jpeg(metadata: &Metadata, file: Vec<u8>) -> Attempt<Vec<u8>> {
    let mut added: Vec<(u8, Vec<u8>)> = Vec::new();
    if let Some(dpi) = metadata.dpi {
        // Version 1.2, in inches, and with no thumbnail.
        let density = dpi.to_be_bytes();
        added.push((
            markers::APP0,
            [&b"JFIF\0\x01\x02\x01"[..], &density, &density, &[0, 0]].concat(),
        ));
    }
    if !metadata.fields.is_empty() {
        added.push((markers::APP1, [&b"Exif\0\0"[..], &exif_block(metadata)?].concat()));
    }
    if let Some(xmp) = metadata.xmp.as_ref().filter(|xmp| fits_jpeg(xmp.len())) {
        added.push((markers::APP1, [JPEG_XMP, xmp.as_bytes()].concat()));
    }
    if let Some(sets) = &metadata.iptc {
        added.push((markers::APP13, [iptc::PHOTOSHOP, &iptc::wrapped(sets)].concat()));
    }
    if added.iter().any(|(_, contents)| contents.len() + 2 > usize::from(u16::MAX)) {
        return Err("its metadata is over 64 KiB".into());
    }
    let mut jpeg = Jpeg::from_bytes(file.into())?;
    let segments = added
        .into_iter()
        .map(|(marker, contents)| JpegSegment::new_with_contents(marker, contents.into()));
    // The first segment is the encoder's own JFIF header.
    let start = usize::from(metadata.dpi.is_none());
    jpeg.segments_mut().splice(start..1, segments);
    Ok(jpeg.encoder().bytes().into())
}

fn to_png(metadata: &Metadata, file: Vec<u8>) -> Attempt<Vec<u8>> {
    let mut added = Vec::new();
    let mut add =
        |kind: &[u8; 4], contents: Vec<u8>| added.push(PngChunk::new(*kind, contents.into()));
    if let Some(dpi) = metadata.dpi {
        let density = per_metre(dpi).to_be_bytes();
        add(b"pHYs", [&density[..], &density, &[1]].concat());
    }
    if !metadata.fields.is_empty() {
        add(b"eXIf", exif_block(metadata)?);
    }
    if let Some(xmp) = &metadata.xmp {
        add(b"iTXt", [PNG_XMP, xmp.as_bytes()].concat());
    }
    if let Some(sets) = &metadata.iptc {
        let resource = iptc::wrapped(sets);
        let text = format!(
            "{}\0\niptc\n{:8}\n{}\n",
            iptc::PNG_KEYWORD,
            resource.len(),
            hex::encode(&resource)
        );
        add(b"tEXt", text.into_bytes());
    }
    let mut png = Png::from_bytes(file.into())?;
    png.chunks_mut().splice(1..1, added);
    Ok(png.encoder().bytes().into())
}

fn to_webp(metadata: &Metadata, file: Vec<u8>) -> Attempt<Vec<u8>> {
    let mut webp = WebP::from_bytes(file.into())?;
    // This gives the file its extended header, but puts a JPEG's prefix in the chunk.
    webp.set_exif(Some(Bytes::new()));
    webp.remove_chunks_by_id(CHUNK_EXIF);
    let chunk = |id, contents: Vec<u8>| RiffChunk::new(id, RiffContent::Data(contents.into()));
    let described = metadata.clone().with_dpi(metadata.dpi.unwrap_or(72));
    webp.chunks_mut().push(chunk(CHUNK_EXIF, exif_block(&described)?));
    let header = webp.chunk_by_id(CHUNK_VP8X).and_then(|header| header.content().data());
    let mut flags = header.ok_or("it has no extended header")?.to_vec();
    flags[0] |= WEBP_HAS_EXIF;
    if let Some(xmp) = &metadata.xmp {
        flags[0] |= WEBP_HAS_XMP;
        webp.chunks_mut().push(chunk(CHUNK_XMP, xmp.clone().into_bytes()));
    }
    webp.chunks_mut()[0] = chunk(CHUNK_VP8X, flags);
    Ok(webp.encoder().bytes().into())
}

/// The same strips, under a longer directory.
fn to_tiff(metadata: &Metadata, file: &[u8]) -> Attempt<Vec<u8>> {
    let plain = exif::Reader::new().read_raw(file.to_vec())?;
    if plain.fields().any(|field| field.ifd_num != In::PRIMARY) {
        return Err("metadata is not added to a TIFF of several pages".into());
    }
    let numbers = |tag| plain.get_field(tag, In::PRIMARY).and_then(|field| field.value.iter_uint());
    let (starts, lengths) =
        numbers(Tag::StripOffsets).zip(numbers(Tag::StripByteCounts)).ok_or("it has no strips")?;
    let strip = |(start, len): (u32, u32)| file.get(start as usize..)?.get(..len as usize);
    let strips: Vec<&[u8]> =
        starts.zip(lengths).map(strip).collect::<Option<_>>().ok_or("it is cut off")?;

    let mut added = fields_of(metadata);
    added.extend(
        metadata.xmp.clone().map(|xmp| main_field(TIFF_XMP, Value::Byte(xmp.into_bytes()))),
    );
    added.extend(
        metadata.iptc.clone().map(|sets| main_field(iptc::TIFF_TAG, Value::Undefined(sets, 0))),
    );
    let own = plain.fields().filter(|field| added.iter().all(|other| other.tag != field.tag));
    let mut writer = Writer::new();
    own.chain(&added).for_each(|field| writer.push_field(field));
    writer.set_strips(&strips, In::PRIMARY);
    let mut rewritten = Cursor::new(Vec::new());
    writer.write(&mut rewritten, plain.little_endian())?;
    Ok(rewritten.into_inner())
}

fn to_bmp(metadata: &Metadata, mut file: Vec<u8>) -> Vec<u8> {
    if let Some((dpi, place)) = metadata.dpi.zip(file.get_mut(BMP_DENSITY..BMP_DENSITY + 8)) {
        place.copy_from_slice(&per_metre(dpi).to_le_bytes().repeat(2));
    }
    file
}
