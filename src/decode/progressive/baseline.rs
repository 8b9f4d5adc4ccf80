//! Writes coefficients as one baseline scan. Each symbol is its own Huffman code, which makes the
//! file larger than it need be, but only in memory and for a moment.

use super::file::{END_OF_IMAGE, HUFFMAN_TABLES, START_OF_SCAN, write_segment};
use super::{Block, Component};

const DC_CODE_BITS: u32 = 4;
const AC_CODE_BITS: u32 = 8;
/// The most bits in a coefficient, or a difference of them, with 8-bit samples.
const LARGEST_SIZE: u32 = 11;
const END_OF_BLOCK: u32 = 0;
const SIXTEEN_ZEROS: u32 = 0xF0;

pub(super) struct Writer {
    bytes: Vec<u8>,
    /// Bits not yet in `bytes`, at the bottom.
    buffer: u64,
    len: u32,
    previous_dc: [i32; 4],
}

impl Writer {
    pub fn start(mut bytes: Vec<u8>, components: &[Component]) -> Self {
        for (name, bits) in [(0x00, DC_CODE_BITS), (0x10, AC_CODE_BITS)] {
            // A code of all ones is not allowed.
            let mut table = vec![0; 17];
            let codes = u8::MAX >> (8 - bits);
            table[0] = name;
            table[bits as usize] = codes;
            table.extend(0..codes);
            write_segment(&mut bytes, HUFFMAN_TABLES, &table);
        }
        let mut scan = vec![components.len() as u8];
        scan.extend(components.iter().flat_map(|component| [component.id, 0]).chain([0, 63, 0]));
        write_segment(&mut bytes, START_OF_SCAN, &scan);
        Self { bytes, buffer: 0, len: 0, previous_dc: [0; 4] }
    }

    pub fn write(&mut self, component: usize, block: &Block) -> Option<()> {
        let dc = i32::from(block.values[0]);
        let difference = dc - std::mem::replace(&mut self.previous_dc[component], dc);
        self.put_value(0, DC_CODE_BITS, difference)?;
        let mut pending = block.nonzero;
        let mut previous = 0;
        while pending != 0 {
            let index = pending.trailing_zeros();
            let run = index - previous - 1;
            (0..run / 16).for_each(|_| self.put(SIXTEEN_ZEROS, AC_CODE_BITS));
            self.put_value(run % 16, AC_CODE_BITS, block.values[index as usize].into())?;
            pending &= pending - 1;
            previous = index;
        }
        if previous < 63 {
            self.put(END_OF_BLOCK, AC_CODE_BITS);
        }
        Some(())
    }

    pub fn finish(mut self) -> Vec<u8> {
        let padding = self.len.next_multiple_of(8) - self.len;
        self.put((1 << padding) - 1, padding);
        self.flush();
        self.bytes.extend([0xFF, END_OF_IMAGE]);
        self.bytes
    }

    #[inline]
    fn put_value(&mut self, run: u32, code_bits: u32, value: i32) -> Option<()> {
        let size = u32::BITS - value.unsigned_abs().leading_zeros();
        if size > LARGEST_SIZE {
            return None;
        }
        let bits = (value - i32::from(value < 0)) as u32 & ((1 << size) - 1);
        self.put((run << 4 | size) << size | bits, code_bits + size);
        Some(())
    }

    #[inline]
    fn put(&mut self, bits: u32, count: u32) {
        if self.len + count > u64::BITS {
            self.flush();
        }
        self.buffer = self.buffer << count | u64::from(bits);
        self.len += count;
    }

    fn flush(&mut self) {
        while self.len >= 8 {
            self.len -= 8;
            let byte = (self.buffer >> self.len) as u8;
            self.bytes.push(byte);
            // A zero tells this byte from a marker.
            if byte == 0xFF {
                self.bytes.push(0);
            }
        }
    }
}
