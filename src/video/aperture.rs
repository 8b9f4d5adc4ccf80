//! The crop that a container asks for, which ffprobe reports only from 7.1 on.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::ebml::{HEADER, SEGMENT, TRACK_ENTRY, TRACKS, VIDEO};
use super::probe::Fields;
use crate::geometry::Size;

/// Matroska's names for the left, top, right and bottom margins.
const PIXEL_CROPS: [u32; 4] = [0x54CC, 0x54BB, 0x54DD, 0x54AA];
/// In bytes: what comes before the parts of an MP4's sample table, and of a video's entry in it.
const TABLE_FIELDS: u64 = 8;
const ENTRY_FIELDS: u64 = 78;

/// In pixels.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Margins {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

/// Both kinds of file are trees of named parts, each of which starts with its length.
struct Tree {
    file: BufReader<File>,
    is_matroska: bool,
}

/// The place of a part's contents in its file.
type Part = Range<u64>;

/// Those of the stream with this number, if it has any.
pub(super) fn margins(path: &Path, stream: usize, coded: Size) -> Option<Margins> {
    let file = File::open(path).ok()?;
    let whole = 0..file.metadata().ok()?.len();
    let mut tree = Tree { file: BufReader::new(file), is_matroska: false };
    tree.is_matroska = tree.number(4)? == u64::from(HEADER);
    if tree.is_matroska {
        tree.pixel_crop(whole, stream)
    } else {
        tree.clean_aperture(whole, stream, coded)
    }
}

impl Tree {
    fn pixel_crop(&mut self, whole: Part, stream: usize) -> Option<Margins> {
        let tracks = self.descend(whole, [SEGMENT, TRACKS])?;
        let track = self.find(tracks, TRACK_ENTRY, stream)?;
        let video = self.descend(track, [VIDEO])?;
        let margins = PIXEL_CROPS.map(|name| {
            let part = self.find(video.clone(), name, 0)?;
            self.number(part.end - part.start)
        });
        Some(margins.map(|margin| margin.unwrap_or(0) as f64).into())
    }

    fn clean_aperture(&mut self, whole: Part, stream: usize, coded: Size) -> Option<Margins> {
        let name = |letters: &[u8; 4]| u32::from_be_bytes(*letters);
        let movie = self.find(whole, name(b"moov"), 0)?;
        let track = self.find(movie, name(b"trak"), stream)?;
        let table = self.descend(track, [b"mdia", b"minf", b"stbl", b"stsd"].map(name))?;
        let (_, entry) = self.first_in(table.start + TABLE_FIELDS..table.end)?;
        self.find(entry.start + ENTRY_FIELDS..entry.end, name(b"clap"), 0)?;

        // Its size, and the offset of its centre from the picture's.
        let mut fraction = || Some(f64::from(self.number(4)? as i32) / self.number(4)? as f64);
        let [width, height, across, down] = [fraction()?, fraction()?, fraction()?, fraction()?];
        let (spare_width, spare_height) =
            (coded.width as f64 - width, coded.height as f64 - height);
        let (left, top) =
            ((spare_width / 2.0 + across).floor(), (spare_height / 2.0 + down).floor());
        Some([left, top, spare_width - left, spare_height - top].into())
    }

    fn descend<const DEPTH: usize>(&mut self, part: Part, names: [u32; DEPTH]) -> Option<Part> {
        names.into_iter().try_fold(part, |part, name| self.find(part, name, 0))
    }

    /// The part of this name after `skipped` others. The file is left at its contents.
    fn find(&mut self, mut within: Part, name: u32, mut skipped: usize) -> Option<Part> {
        loop {
            let (own, part) = self.first_in(within.clone())?;
            if own == name {
                let Some(fewer) = skipped.checked_sub(1) else { return Some(part) };
                skipped = fewer;
            }
            within.start = part.end;
        }
    }

    fn first_in(&mut self, within: Part) -> Option<(u32, Part)> {
        self.file.seek(SeekFrom::Start(within.start)).ok()?;
        let (name, len) = if self.is_matroska {
            let name = self.variable_number()?;
            let len = self.variable_number()?;
            (name, len - (1 << len.ilog2()))
        } else {
            let (len, name) = (self.number(4)?, self.number(4)?);
            let len = match len {
                0 => u64::MAX,
                1 => self.number(8)?.checked_sub(16)?,
                len => len.checked_sub(8)?,
            };
            (name, len)
        };
        let start = self.file.stream_position().ok().filter(|&start| start <= within.end)?;
        Some((name as u32, start..start.saturating_add(len).min(within.end)))
    }

    /// With the bit that marks its length.
    fn variable_number(&mut self) -> Option<u64> {
        let first = self.number(1).filter(|&first| first > 0)?;
        let more = u64::from((first as u8).leading_zeros());
        Some(first << (8 * more) | self.number(more)?)
    }

    fn number(&mut self, len: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact(&mut bytes[8_u64.checked_sub(len)? as usize..]).ok()?;
        Some(u64::from_be_bytes(bytes))
    }
}

impl Margins {
    pub fn leave_some_of(self, size: Size) -> bool {
        self.left.saturating_add(self.right) < size.width
            && self.top.saturating_add(self.bottom) < size.height
    }

    pub fn inside(self, size: Size) -> Size {
        Size {
            width: size.width - self.left - self.right,
            height: size.height - self.top - self.bottom,
        }
    }
}

impl From<[f64; 4]> for Margins {
    fn from(margins: [f64; 4]) -> Self {
        let [left, top, right, bottom] = margins.map(|margin| margin.round() as usize);
        Self { left, top, right, bottom }
    }
}

impl From<&Fields> for Margins {
    fn from(fields: &Fields) -> Self {
        ["crop_left", "crop_top", "crop_right", "crop_bottom"]
            .map(|side| fields.number(side))
            .into()
    }
}
