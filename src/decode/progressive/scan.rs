//! One scan of a progressive JPEG, read a row at a time (ITU T.81, annex G).

use std::ops::RangeInclusive;

use super::bits::{Bits, Huffman, nibbles};
use super::{Block, Strip};

/// A component's part in a scan.
pub(super) struct Member {
    pub component: usize,
    /// Refining the DC needs none.
    pub table: Option<Huffman>,
    pub previous_dc: i32,
}

pub(super) struct Scan<'a> {
    members: Vec<Member>,
    restart_interval: usize,
    units_read: usize,
    reader: BlockReader<'a>,
}

struct BlockReader<'a> {
    bits: Bits<'a>,
    /// A bit for each coefficient that the scan covers.
    band: u64,
    /// The coefficients' lowest bit in this scan.
    bit: u8,
    is_refinement: bool,
    /// The blocks to come that have no new coefficients.
    empty_blocks: i32,
}

impl<'a> Scan<'a> {
    pub fn new(
        members: Vec<Member>,
        band: RangeInclusive<usize>,
        bit: u8,
        is_refinement: bool,
        restart_interval: usize,
        bits: Bits<'a>,
    ) -> Self {
        let band = band.fold(0, |mask, index| mask | 1 << index);
        let reader = BlockReader { bits, band, bit, is_refinement, empty_blocks: 0 };
        Self { members, restart_interval, units_read: 0, reader }
    }

    /// Adds this scan's share to one row of units.
    pub fn read_row(&mut self, row: usize, units: usize, strips: &mut [Strip]) -> Option<()> {
        // A component that is alone in its scan comes block by block, and fills no units.
        if let [Member { component, .. }] = self.members[..] {
            let strip = &mut strips[component];
            let blocks = strip.component.blocks;
            let rows = strip.component.sampling.height;
            for y in 0..rows.min(blocks.height.saturating_sub(row * rows)) {
                for x in 0..blocks.width {
                    self.start_unit()?;
                    self.reader.read(&mut self.members[0], strip.block(x, y))?;
                }
            }
            return Some(());
        }
        for unit in 0..units {
            self.start_unit()?;
            for member in &mut self.members {
                for block in strips[member.component].unit(unit) {
                    self.reader.read(member, block)?;
                }
            }
        }
        Some(())
    }

    pub fn is_used_up(&self) -> bool {
        self.reader.bits.is_used_up()
    }

    fn start_unit(&mut self) -> Option<()> {
        let read = self.units_read;
        let interval = self.restart_interval;
        if interval > 0 && read > 0 && read.is_multiple_of(interval) {
            self.reader.bits.restart(read / interval - 1)?;
            self.reader.empty_blocks = 0;
            self.members.iter_mut().for_each(|member| member.previous_dc = 0);
        }
        self.units_read += 1;
        Some(())
    }
}

impl BlockReader<'_> {
    fn read(&mut self, member: &mut Member, block: &mut Block) -> Option<()> {
        if self.band != 1 {
            return self.read_ac(member.table.as_ref()?, block);
        }
        if self.is_refinement {
            block.values[0] |= (self.bits.take(1)? << self.bit) as i16;
        } else {
            let size = self.bits.symbol(member.table.as_ref()?).filter(|&size| size < 16)?;
            member.previous_dc += self.bits.signed(size)?;
            block.values[0] = (member.previous_dc << self.bit).try_into().ok()?;
        }
        Some(())
    }

    /// A first scan reads as a refinement does, with nothing yet to refine.
    fn read_ac(&mut self, table: &Huffman, block: &mut Block) -> Option<()> {
        let mut ahead = self.band;
        while self.empty_blocks == 0 && ahead != 0 {
            let [run, size] = nibbles(self.bits.symbol(table)?);
            if size == 0 && run < 15 {
                self.empty_blocks = (1 << run) + self.bits.take(run)?;
                break;
            }
            let value = self.bits.signed(size).filter(|_| size < 2 || !self.is_refinement)?;
            let mut zeros = ahead & !block.nonzero;
            (0..run).for_each(|_| zeros &= zeros.wrapping_sub(1));
            let index = zeros.trailing_zeros();
            *block.values.get_mut(index as usize)? = (value << self.bit).try_into().ok()?;
            self.refine(block, ahead & ((1 << index) - 1))?;
            block.nonzero |= u64::from(value != 0) << index;
            ahead &= !1 << index;
        }
        self.empty_blocks = (self.empty_blocks - 1).max(0);
        self.refine(block, ahead)
    }

    /// Each coefficient among `passed` that is not zero gains one bit.
    #[inline]
    fn refine(&mut self, block: &mut Block, passed: u64) -> Option<()> {
        let mut pending = passed & block.nonzero;
        while pending != 0 {
            let value = &mut block.values[pending.trailing_zeros() as usize];
            *value = value.wrapping_add(value.signum() * (self.bits.take(1)? << self.bit) as i16);
            pending &= pending - 1;
        }
        Some(())
    }
}
