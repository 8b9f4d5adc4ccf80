//! A look at a TIFF's tags, before any decoder has accepted it.

use std::io::SeekFrom;

use crate::imaging::decode::Input;

pub(super) const PHOTOMETRIC: u64 = 262;
const SUBFILE_KIND: u64 = 254;
const SUB_DIRECTORIES: u64 = 330;
const DNG_VERSION: u64 = 50706;
const SENSOR_DATA: [u64; 2] = [32803, 34892];

/// The first directory's entries. The `tiff` crate shows none for a file that it cannot decode.
pub(super) struct Directory {
    pub big_endian: bool,
    entries: Vec<Entry>,
}

pub(super) struct Entry {
    tag: u64,
    pub value: u64,
    pub value_at: std::ops::Range<usize>,
}

impl Directory {
    pub fn read(input: &mut dyn Input) -> std::io::Result<Self> {
        let mut magic = [0; 4];
        input.read_exact(&mut magic)?;
        let (big_endian, word) = (magic[0] == b'M', if magic.contains(&43) { 8 } else { 4 });
        let mut number = |at: u64, len: u64| {
            let mut bytes = vec![0; len as usize];
            input.seek(SeekFrom::Start(at))?;
            input.read_exact(&mut bytes)?;
            if !big_endian {
                bytes.reverse();
            }
            std::io::Result::Ok(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        };
        let (start, count_len) = (number(word, word)?, if word == 8 { 8 } else { 2 });
        let mut entries = Vec::new();
        for index in 0..number(start, count_len)?.min(1024) {
            let at = start + count_len + index * (4 + 2 * word);
            let is_short = number(at + 2, 2)? == 3;
            let (from, len) = (at + 4 + word, if is_short { 2 } else { 4 });
            let value_at = from as usize..(from + len) as usize;
            entries.push(Entry { tag: number(at, 2)?, value: number(from, len)?, value_at });
        }
        input.rewind()?;
        Ok(Self { big_endian, entries })
    }

    pub fn entry(&self, tag: u64) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.tag == tag)
    }

    pub fn holds(&self, tag: u64, values: &[u64]) -> bool {
        self.entry(tag).is_some_and(|entry| values.contains(&entry.value))
    }

    /// Most raw files are TIFFs whose first image is only a thumbnail.
    pub fn is_camera_raw(&self) -> bool {
        self.entry(DNG_VERSION).is_some()
            || self.holds(PHOTOMETRIC, &SENSOR_DATA)
            || (self.holds(SUBFILE_KIND, &[1]) && self.entry(SUB_DIRECTORIES).is_some())
    }
}
