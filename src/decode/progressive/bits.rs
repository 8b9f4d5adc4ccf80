//! Reading a scan's bits and Huffman codes.

const QUICK_BITS: u32 = 9;
const LONGEST_CODE: u32 = 16;

#[derive(Clone)]
pub(super) struct Huffman {
    /// For each value of the next few bits, a short code's length and symbol, or zeros.
    quick: [[u8; 2]; 1 << QUICK_BITS],
    /// Each longer code's first value, at the longest length, and its length and symbol.
    long: Vec<(u32, [u8; 2])>,
}

impl Huffman {
    /// `counts` has the number of codes of each length, from 1.
    pub fn new(counts: &[u8], symbols: &[u8]) -> Option<Self> {
        let mut table = Self { quick: [[0; 2]; 1 << QUICK_BITS], long: Vec::new() };
        let lengths = (1..).zip(counts).flat_map(|(len, &n)| std::iter::repeat_n(len, n.into()));
        let mut start = 0;
        for (len, &symbol) in lengths.zip(symbols) {
            let end = start + (1 << (LONGEST_CODE - len));
            if end > 1 << LONGEST_CODE {
                return None;
            }
            if len <= QUICK_BITS {
                let [from, to] =
                    [start, end].map(|at| (at >> (LONGEST_CODE - QUICK_BITS)) as usize);
                table.quick[from..to].fill([len as u8, symbol]);
            } else {
                table.long.push((start, [len as u8, symbol]));
            }
            start = end;
        }
        table.long.push((start, [0; 2]));
        Some(table)
    }
}

pub(super) struct Bits<'a> {
    rest: &'a [u8],
    /// The next bits, from the top.
    buffer: u64,
    len: u32,
}

impl<'a> Bits<'a> {
    pub fn new(coded: &'a [u8]) -> Self {
        Self { rest: coded, buffer: 0, len: 0 }
    }

    #[inline]
    fn refill(&mut self) {
        while self.len <= 56 {
            let (&[0xFF, 0, ref rest @ ..] | &[0..=0xFE, ref rest @ ..]) = self.rest else {
                return;
            };
            self.buffer |= u64::from(self.rest[0]) << (56 - self.len);
            self.rest = rest;
            self.len += 8;
        }
    }

    /// Up to 16 bits, with zeros past the end.
    #[inline]
    fn peek(&mut self, count: u32) -> u32 {
        if self.len < count {
            self.refill();
        }
        (self.buffer >> 32 >> (32 - count)) as u32
    }

    #[inline]
    pub fn take(&mut self, count: u8) -> Option<i32> {
        let value = self.peek(count.into());
        self.buffer <<= count;
        self.len = self.len.checked_sub(count.into())?;
        Some(value as i32)
    }

    /// A number of `size` bits, the lower half of whose range stands for the negatives.
    #[inline]
    pub fn signed(&mut self, size: u8) -> Option<i32> {
        let value = self.take(size)?;
        Some(if 2 * value < 1 << size { value + 1 - (1 << size) } else { value })
    }

    #[inline]
    pub fn symbol(&mut self, table: &Huffman) -> Option<u8> {
        let next = self.peek(LONGEST_CODE);
        let [len, symbol] = match table.quick[(next >> (LONGEST_CODE - QUICK_BITS)) as usize] {
            [0, _] => table.long[..table.long.partition_point(|code| code.0 <= next)].last()?.1,
            found => found,
        };
        self.take(len).filter(|_| len > 0).map(|_| symbol)
    }

    /// Steps over the padding and the restart marker of this number.
    pub fn restart(&mut self, number: usize) -> Option<()> {
        let marker = [0xFF, 0xD0 + (number % 8) as u8];
        *self = Self::new(self.rest.strip_prefix(&marker).filter(|_| self.len < 8)?);
        Some(())
    }

    pub fn is_used_up(&self) -> bool {
        self.rest.is_empty() && self.len < 8
    }
}

pub(super) fn nibbles(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15]
}
