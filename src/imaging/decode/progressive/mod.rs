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
    sampling: [usize; 2],
    /// Its blocks across and down the image, without those that only fill a unit.
    blocks: [usize; 2],
}

/// One component's blocks in one row of units.
struct Strip {
    component: Component,
    blocks: Vec<Block>,
}

impl Strip {
    fn unit(&mut self, unit: usize) -> &mut [Block] {
        let len = self.component.sampling.iter().product::<usize>();
        &mut self.blocks[unit * len..][..len]
    }

    fn block(&mut self, x: usize, y: usize) -> &mut Block {
        let across = self.component.sampling[0];
        &mut self.unit(x / across)[y * across + x % across]
    }
}

impl Progressive<'_> {
    /// What a decoder would hold.
    pub fn coefficient_bytes(&self) -> usize {
        let blocks = self.components.iter().map(|each| each.blocks[0] * each.blocks[1]);
        blocks.sum::<usize>() * size_of::<Block>()
    }

    pub fn into_baseline(self) -> Option<Vec<u8>> {
        let Self { header, components, units, mut scans, .. } = self;
        let mut writer = Writer::start(header, &components);
        let strip = |&component: &Component| Strip {
            component,
            blocks: vec![EMPTY; units[0] * component.sampling[0] * component.sampling[1]],
        };
        let mut strips: Vec<Strip> = components.iter().map(strip).collect();
        for row in 0..units[1] {
            for scan in &mut scans {
                scan.read_row(row, units[0], &mut strips)?;
            }
            for unit in 0..units[0] {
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
