//! What a JPEG's segments say that the decoder does not pass on (ITU T.81, annex B).

use std::io::{self, Read};

use crate::Result;
use crate::decode::Input;
use crate::decode::sniff::unsupported;
use crate::geometry::Size;
use crate::photo::JpegQuality;

const QUANTIZATION_TABLES: u8 = 0xDB;
const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;
const APPLICATION_1: u8 = 0xE1;
const EXIF: &[u8] = b"Exif\0\0";
const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const MOST_EXIF_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Segments {
    /// Every Exif block, end to end. A later one continues the first, or is never reached.
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
    /// Where the coded pixels start.
    pub len: u64,
    frame: Option<Frame>,
    /// In zigzag order.
    tables: [Option<[u16; 64]>; 4],
}

struct Frame {
    marker: u8,
    bits: u8,
    /// Each one's id, sampling and table.
    components: Vec<[u8; 3]>,
}

impl Segments {
    /// Reads as far as it can. The decoder reports any damage.
    pub fn read(input: &mut dyn Input) -> Result<Self> {
        let mut segments = Self::default();
        input.rewind()?;
        while let Ok(Some((marker, body))) = next_segment(input) {
            segments.add(marker, &body);
        }
        segments.len = input.stream_position()?;
        input.rewind()?;
        Ok(segments)
    }

    fn add(&mut self, marker: u8, body: &[u8]) {
        match (marker, body) {
            (APPLICATION_1, _) if body.starts_with(EXIF) => {
                let exif = self.exif.get_or_insert_default();
                if exif.len() < MOST_EXIF_BYTES {
                    exif.extend(&body[EXIF.len()..]);
                }
            }
            (APPLICATION_1, _) if body.starts_with(XMP) => {
                self.xmp = Some(body[XMP.len()..].into())
            }
            (QUANTIZATION_TABLES, _) => self.add_tables(body),
            (
                0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF,
                &[bits, _, _, _, _, _, ref rest @ ..],
            ) => {
                self.frame = Some(Frame { marker, bits, components: rest.as_chunks().0.to_vec() });
            }
            _ => {}
        }
    }

    fn add_tables(&mut self, mut body: &[u8]) {
        while let Some(&name) = body.split_off_first() {
            let width = if name < 0x10 { 1 } else { 2 };
            let Some(values) = body.split_off(..64 * width) else { return };
            let value = |index: usize| {
                let bytes = &values[index * width..][..width];
                bytes.iter().fold(0, |value, &byte| value << 8 | u16::from(byte))
            };
            self.tables[usize::from(name & 3)] = Some(std::array::from_fn(value));
        }
    }

    /// Refuses the valid kinds that the decoder would call damaged.
    pub fn check_supported(&self) -> Result<()> {
        match self.frame {
            Some(Frame { marker: 0xC9.., .. }) => Err(unsupported("arithmetic-coded JPEG")),
            Some(Frame { marker: 0xC3, .. }) => Err(unsupported("lossless JPEG")),
            Some(Frame { marker: 0xC5.., .. }) => Err(unsupported("hierarchical JPEG")),
            Some(Frame { bits: 12, .. }) => Err(unsupported("12-bit JPEG")),
            _ => Ok(()),
        }
    }

    pub fn quality(&self) -> Option<JpegQuality> {
        let (luma, chroma) = match self.frame.as_ref()?.components[..] {
            [grey] => (grey, grey),
            [luma, chroma, _] => (luma, chroma),
            _ => return None,
        };
        let table = |[_, _, index]: [u8; 3]| self.tables[usize::from(index & 3)].map(in_rows);
        let across = (luma[1] >> 4).checked_div(chroma[1] >> 4)?;
        let down = (luma[1] & 15).checked_div(chroma[1] & 15)?;
        let chroma_step = Size::new(across.into(), down.into());
        Some(JpegQuality { luma: table(luma)?, chroma: table(chroma)?, chroma_step })
    }
}

/// `None` at the coded pixels. Stray bytes between segments are common, and are passed over.
fn next_segment(input: &mut dyn Input) -> io::Result<Option<(u8, Vec<u8>)>> {
    let marker = loop {
        input.skip_until(0xFF)?;
        let mut marker = [0xFF];
        while marker == [0xFF] {
            input.read_exact(&mut marker)?;
        }
        match marker[0] {
            START_OF_SCAN | END_OF_IMAGE => return Ok(None),
            // These have no length.
            0x00 | 0x01 | 0xD0..=0xD8 => {}
            other => break other,
        }
    };
    let mut len = [0; 2];
    input.read_exact(&mut len)?;
    let mut body = vec![0; usize::from(u16::from_be_bytes(len)).saturating_sub(2)];
    Read::read_exact(input, &mut body)?;
    Ok(Some((marker, body)))
}

/// The zigzag runs along each diagonal in turn, upwards on the even ones.
fn in_rows(zigzag: [u16; 64]) -> [u16; 64] {
    let mut places: [usize; 64] = std::array::from_fn(|place| place);
    places.sort_by_key(|place| {
        let diagonal = place / 8 + place % 8;
        (diagonal, if diagonal % 2 == 0 { place % 8 } else { place / 8 })
    });
    let mut rows = [0; 64];
    for (place, value) in places.into_iter().zip(zigzag) {
        rows[place] = value;
    }
    rows
}
