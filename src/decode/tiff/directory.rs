//! A look at a TIFF's tags, before any decoder has accepted them.

use std::collections::HashSet;
use std::io::{self, SeekFrom};

use tiff::tags::Tag;

use super::relabelled::Patch;
use crate::decode::{Input, MOST_FRAMES};
use crate::geometry::Size;

const DNG_VERSION: Tag = Tag::Unknown(50706);
const SENSOR_DATA: [u64; 2] = [32803, 34892];
const MOST_ENTRIES: u64 = 1024;
const SHORT: u64 = 3;
const LONG: u64 = 4;
const LONG_8: u64 = 16;
/// The bytes of one value of each kind.
const KIND_LENGTHS: [u64; 19] = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
/// Bits of a subfile's kind.
const PREVIEW: u64 = 1;
const MASK: u64 = 4;

/// How a file writes its numbers.
#[derive(Clone, Copy)]
struct Dialect {
    is_big_endian: bool,
    /// The bytes of an offset: 4, or 8 in a BigTIFF.
    word: u64,
}

impl Dialect {
    fn read(self, input: &mut dyn Input, at: u64, len: u64) -> io::Result<u64> {
        let bytes = &mut [0; 8][..len as usize];
        input.seek(SeekFrom::Start(at))?;
        input.read_exact(bytes)?;
        Ok(self.number(bytes))
    }

    fn number(self, bytes: &[u8]) -> u64 {
        let shifted_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        if self.is_big_endian {
            bytes.iter().fold(0, shifted_in)
        } else {
            bytes.iter().rev().fold(0, shifted_in)
        }
    }

    fn bytes(self, value: u64, len: u64) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..len as usize].to_vec();
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }
}

/// One page's entries. The `tiff` crate shows none for a page that it cannot decode.
pub(in crate::decode) struct Directory {
    dialect: Dialect,
    offset: u64,
    /// `None` if the file ends before it.
    next: Option<u64>,
    entries: Vec<Entry>,
}

struct Entry {
    tag: u16,
    offset: u64,
    count: u64,
    /// Right if the entry is whole numbers that fit in its own place.
    first_value: u64,
    /// Where its values end, if they lie elsewhere.
    end: u64,
}

impl Directory {
    pub(super) fn first(input: &mut dyn Input) -> io::Result<Self> {
        let mut magic = [0; 4];
        input.rewind()?;
        input.read_exact(&mut magic)?;
        let word = if magic.contains(&43) { 8 } else { 4 };
        let dialect = Dialect { is_big_endian: magic[0] == b'M', word };
        let offset = dialect.read(input, word, word)?;
        Self::read(input, dialect, offset)
    }

    /// The first, and each later one that is neither a preview nor a mask.
    pub(super) fn pages(input: &mut dyn Input) -> io::Result<Vec<Self>> {
        let first = Self::first(input)?;
        let dialect = first.dialect;
        let mut next = first.next.unwrap_or(0);
        let mut seen = HashSet::from([0, first.offset]);
        let mut pages = vec![first];
        while pages.len() <= MOST_FRAMES && seen.len() < 4 * MOST_FRAMES && seen.insert(next) {
            let Ok(directory) = Self::read(input, dialect, next) else { break };
            next = directory.next.unwrap_or(0);
            if directory.value(Tag::NewSubfileType).unwrap_or(0) & (PREVIEW | MASK) == 0 {
                pages.push(directory);
            }
        }
        Ok(pages)
    }

    fn read(input: &mut dyn Input, dialect: Dialect, offset: u64) -> io::Result<Self> {
        let word = dialect.word as usize;
        let count_len = if word == 8 { 8 } else { 2 };
        let count = dialect.read(input, offset, count_len)?.min(MOST_ENTRIES);
        let mut entries = Vec::new();
        let mut at = offset + count_len;
        for _ in 0..count {
            let bytes = &mut [0; 20][..4 + 2 * word];
            input.read_exact(bytes)?;
            let kind = dialect.number(&bytes[2..4]);
            let count = dialect.number(&bytes[4..4 + word]);
            let len = count.saturating_mul(KIND_LENGTHS.get(kind as usize).copied().unwrap_or(0));
            let start = dialect.number(&bytes[4 + word..]);
            let value_len = match kind {
                SHORT => 2,
                LONG_8 => word,
                _ => 4,
            };
            entries.push(Entry {
                tag: dialect.number(&bytes[..2]) as u16,
                offset: at,
                count,
                end: if len > dialect.word { start.saturating_add(len) } else { 0 },
                first_value: dialect.number(&bytes[4 + word..][..value_len]),
            });
            at += bytes.len() as u64;
        }
        let next = dialect.read(input, at, dialect.word).ok();
        Ok(Self { dialect, offset, next, entries })
    }

    /// Whether the file holds all that it points to: its values, its pixels, and the next page.
    pub(super) fn is_whole(&self, input: &mut dyn Input, pixels_end: u64) -> io::Result<bool> {
        let len = input.seek(SeekFrom::End(0))?;
        let ends = self.entries.iter().map(|entry| entry.end).chain([pixels_end]);
        let has_next = |next| next == 0 || Self::read(input, self.dialect, next).is_ok();
        Ok(ends.max() <= Some(len) && self.next.is_some_and(has_next))
    }

    fn entry(&self, tag: Tag) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tag == tag.to_u16())
    }

    /// Of a tag that has exactly one.
    pub(super) fn value(&self, tag: Tag) -> Option<u64> {
        self.entry(tag).filter(|entry| entry.count == 1).map(|entry| entry.first_value)
    }

    pub(super) fn has(&self, tag: Tag) -> bool {
        self.entry(tag).is_some()
    }

    pub fn size(&self) -> Size {
        let side = |tag| self.value(tag).unwrap_or(0) as u32;
        Size::new(side(Tag::ImageWidth), side(Tag::ImageLength))
    }

    /// Most raw files are TIFFs whose first image is only a thumbnail.
    pub(super) fn is_camera_raw(&self) -> bool {
        self.has(DNG_VERSION)
            || self
                .value(Tag::PhotometricInterpretation)
                .is_some_and(|kind| SENSOR_DATA.contains(&kind))
            || (self.value(Tag::NewSubfileType) == Some(PREVIEW) && self.has(Tag::SubIfd))
    }

    /// Makes this page the file's first.
    pub(super) fn as_first(&self) -> Patch {
        Patch {
            offset: self.dialect.word,
            bytes: self.dialect.bytes(self.offset, self.dialect.word),
        }
    }

    /// Gives a tag this one value, if the page has the tag.
    pub(super) fn with(&self, tag: Tag, value: u64) -> Option<Patch> {
        let dialect = self.dialect;
        let (kind, len) = if value > u16::MAX.into() { (LONG, 4) } else { (SHORT, 2) };
        let bytes =
            [dialect.bytes(kind, 2), dialect.bytes(1, dialect.word), dialect.bytes(value, len)];
        Some(Patch { offset: self.entry(tag)?.offset + 2, bytes: bytes.concat() })
    }
}
