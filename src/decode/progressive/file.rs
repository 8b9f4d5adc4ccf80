//! The segments of a progressive JPEG (ITU T.81, annex B).

use super::Component;
use super::bits::{Bits, Huffman, nibbles};
use super::scan::{Member, Scan};
use crate::geometry::Size;

pub(super) const HUFFMAN_TABLES: u8 = 0xC4;
pub(super) const END_OF_IMAGE: u8 = 0xD9;
pub(super) const START_OF_SCAN: u8 = 0xDA;
const SEQUENTIAL_FRAME: u8 = 0xC0;
const PROGRESSIVE_FRAME: u8 = 0xC2;
const QUANTIZATION_TABLES: u8 = 0xDB;
const RESTART_INTERVAL: u8 = 0xDD;
const COMMENT: u8 = 0xFE;

const MOST_SCANS: usize = 100;
const MOST_BLOCKS_IN_A_UNIT: usize = 10;

/// A progressive JPEG whose scans give every bit of every coefficient.
#[derive(Default)]
pub(in crate::decode) struct Progressive<'a> {
    /// The segments that a baseline file shares with it.
    pub(super) header: Vec<u8>,
    pub(super) components: Vec<Component>,
    pub(super) units: Size,
    pub(super) scans: Vec<Scan<'a>>,
    /// DC, then AC.
    tables: [[Option<Huffman>; 4]; 2],
    restart_interval: usize,
    /// For each component and coefficient, the lowest bit that the scans so far give.
    lowest_bits: Vec<[Option<u8>; 64]>,
}

impl<'a> Progressive<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (start, mut rest) = bytes.split_at_checked(2)?;
        let mut file = Self { header: start.to_vec(), ..Self::default() };
        loop {
            let fill = rest.iter().position(|&byte| byte != 0xFF).filter(|&fill| fill > 0)?;
            let marker = rest[fill];
            rest = &rest[fill + 1..];
            if marker == END_OF_IMAGE {
                let is_whole = file.lowest_bits.as_flattened().iter().all(|&bit| bit == Some(0));
                return (is_whole && !file.scans.is_empty()).then_some(file);
            }
            let len = u16::from_be_bytes(*rest.first_chunk()?);
            let body = rest.split_off(..len.into())?.get(2..)?;
            match marker {
                PROGRESSIVE_FRAME if file.components.is_empty() => file.read_frame(body)?,
                HUFFMAN_TABLES => file.read_tables(body)?,
                RESTART_INTERVAL => {
                    file.restart_interval = u16::from_be_bytes(body.try_into().ok()?).into()
                }
                START_OF_SCAN => file.read_scan(body, rest.split_off(..coded_len(rest)?)?)?,
                QUANTIZATION_TABLES | 0xE0..=0xEF if file.scans.is_empty() => {
                    write_segment(&mut file.header, marker, body)
                }
                COMMENT => {}
                _ => return None,
            }
        }
    }

    fn read_frame(&mut self, body: &[u8]) -> Option<()> {
        let &[8, h1, h0, w1, w0, count @ 2..=4, ref entries @ ..] = body else { return None };
        let size =
            Size::new(u16::from_be_bytes([w1, w0]).into(), u16::from_be_bytes([h1, h0]).into());
        let (entries, []) = entries.as_chunks::<3>() else { return None };
        let sampling_of = |&[_, factors, _]: &[u8; 3]| {
            let [across, down] = nibbles(factors);
            Size::new(across.into(), down.into())
        };
        let samplings: Vec<Size> = entries.iter().map(sampling_of).collect();
        let is_sound = entries.len() == usize::from(count)
            && samplings.iter().all(|sampling| sampling.area() > 0)
            && samplings.iter().map(|sampling| sampling.area()).sum::<usize>()
                <= MOST_BLOCKS_IN_A_UNIT;
        if !is_sound {
            return None;
        }
        let unit_width = 8 * samplings.iter().map(|sampling| sampling.width).max()?;
        let unit_height = 8 * samplings.iter().map(|sampling| sampling.height).max()?;
        let blocks = |sampling: Size| Size {
            width: (size.width * sampling.width).div_ceil(unit_width),
            height: (size.height * sampling.height).div_ceil(unit_height),
        };
        for (&[id, ..], sampling) in entries.iter().zip(samplings) {
            self.components.push(Component { id, sampling, blocks: blocks(sampling) });
        }
        self.units = blocks(Size::square(1));
        self.lowest_bits = vec![[None; 64]; entries.len()];
        write_segment(&mut self.header, SEQUENTIAL_FRAME, body);
        Some(())
    }

    fn read_tables(&mut self, mut body: &[u8]) -> Option<()> {
        while let Some(&name) = body.split_off_first() {
            let [class, id] = nibbles(name).map(usize::from);
            let counts = body.split_off(..16)?;
            let symbols = body.split_off(..counts.iter().map(|&count| usize::from(count)).sum())?;
            *self.tables.get_mut(class)?.get_mut(id)? = Some(Huffman::new(counts, symbols)?);
        }
        Some(())
    }

    fn read_scan(&mut self, body: &[u8], coded: &'a [u8]) -> Option<()> {
        let &[count, ref entries @ .., first, last @ ..64, bits] = body else { return None };
        let (entries, []) = entries.as_chunks::<2>() else { return None };
        let [previous_bit, bit] = nibbles(bits);
        let band = usize::from(first)..=usize::from(last);
        let is_refinement = previous_bit > 0;
        let is_sound = entries.len() == usize::from(count)
            && matches!((first, last, count), (0, 0, 1..) | (1.., _, 1))
            && (first <= last && bit < 14 && (!is_refinement || previous_bit == bit + 1))
            && self.scans.len() < MOST_SCANS;
        if !is_sound {
            return None;
        }
        let mut members = Vec::new();
        for &[id, tables] in entries {
            let component = self.components.iter().position(|component| component.id == id)?;
            for lowest in &mut self.lowest_bits[component][band.clone()] {
                if *lowest != is_refinement.then_some(previous_bit) {
                    return None;
                }
                *lowest = Some(bit);
            }
            let class = usize::from(first > 0);
            let table = self.tables[class].get(usize::from(nibbles(tables)[class]))?.clone();
            members.push(Member { component, table, previous_dc: 0 });
        }
        let bits = Bits::new(coded);
        let interval = self.restart_interval;
        self.scans.push(Scan::new(members, band, bit, is_refinement, interval, bits));
        Some(())
    }
}

/// Up to the next marker that is not a restart.
fn coded_len(bytes: &[u8]) -> Option<usize> {
    bytes.windows(2).position(|pair| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xD0..=0xD7))
}

pub(super) fn write_segment(output: &mut Vec<u8>, marker: u8, body: &[u8]) {
    output.extend([0xFF, marker]);
    output.extend((body.len() as u16 + 2).to_be_bytes());
    output.extend(body);
}
