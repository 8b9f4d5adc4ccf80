//! Rewrites a progressive JPEG as a baseline one with the same coefficients, and so the same pixels.
//!
//! A decoder takes the scans one after another, so it holds the whole photo's coefficients: up to
//! twice its RGB bytes. Here all scans advance together, and only one row of blocks is held.
//! Anything irregular gives `None`, and is left to the decoder to salvage or explain.

mod baseline;
mod bits;
mod file;
mod scan;
#[cfg(test)]
mod tests;

use self::baseline::Writer;
pub(super) use self::file::Progressive;
use crate::geometry::Size;

/// 8x8 coefficients, in zigzag order.
#[derive(Clone)]
struct Block {
    values: [i16; 64],
    /// A bit for each AC coefficient that is not zero.
    nonzero: u64,
}

const EMPTY: Block = Block { values: [0; 64], nonzero: 0 };

#[derive(Clone, Copy)]
struct Component {
    id: u8,
    /// Its blocks across and down one unit, the smallest patch with whole blocks of every component.
    sampling: Size,
    /// Its blocks across and down the image, without those that only fill a unit.
    blocks: Size,
}

/// One component's blocks in one row of units.
struct Strip {
    component: Component,
    blocks: Vec<Block>,
}

impl Strip {
    fn unit(&mut self, unit: usize) -> &mut [Block] {
        let len = self.component.sampling.area();
        &mut self.blocks[unit * len..][..len]
    }

    fn block(&mut self, x: usize, y: usize) -> &mut Block {
        let across = self.component.sampling.width;
        &mut self.unit(x / across)[y * across + x % across]
    }
}

impl Progressive<'_> {
    /// What a decoder would hold.
    pub fn coefficient_bytes(&self) -> usize {
        let blocks = self.components.iter().map(|each| each.blocks.area());
        blocks.sum::<usize>() * size_of::<Block>()
    }

    pub fn into_baseline(self) -> Option<Vec<u8>> {
        let Self { header, components, units, mut scans, .. } = self;
        let mut writer = Writer::start(header, &components);
        let strip = |&component: &Component| Strip {
            component,
            blocks: vec![EMPTY; units.width * component.sampling.area()],
        };
        let mut strips: Vec<Strip> = components.iter().map(strip).collect();
        for row in 0..units.height {
            for scan in &mut scans {
                scan.read_row(row, units.width, &mut strips)?;
            }
            for unit in 0..units.width {
                for (index, strip) in strips.iter_mut().enumerate() {
                    for block in strip.unit(unit) {
                        writer.write(index, &std::mem::replace(block, EMPTY))?;
                    }
                }
            }
        }
        scans.iter().all(|scan| scan.is_used_up()).then(|| writer.finish())
    }
}
