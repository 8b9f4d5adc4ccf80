//! Cuts a pyramid level into equal tiles, eight of which fill the lanes of one run of P.
//! No level is ever held whole.

use std::ops::Range;

use super::pyramid::WINDOW;
use crate::nn::LANES;

/// Across and down. Larger tiles overlap less, but wide ones outgrow the core's cache and tall
/// ones leave other threads without work.
const MOST_CELLS: [usize; 2] = [56, 96];

/// The tiles along one axis of a level. A cell is one position of P's window, every 2 pixels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cuts {
    count: usize,
    level_cells: usize,
    tile_cells: usize,
    /// 1 if the level's side is odd. Its last pooling window then hangs over the edge, and so does
    /// every tile's, which makes that cell right only in the last tile.
    odd: usize,
}

impl Cuts {
    fn new(side: usize, count: usize) -> Self {
        let (level_cells, odd) = ((side - WINDOW).div_ceil(2) + 1, side % 2);
        let owned = (level_cells - odd).div_ceil(count);
        Self {
            count: (level_cells - odd).div_ceil(owned),
            level_cells,
            tile_cells: owned + odd,
            odd,
        }
    }

    pub fn tile_pixels(&self) -> usize {
        2 * (self.tile_cells - 1) + WINDOW - self.odd
    }

    /// The level's cell at a tile's start. The last tile is moved back to end at the edge.
    pub fn origin(&self, tile: usize) -> usize {
        self.owned(tile).start.min(self.level_cells - self.tile_cells)
    }

    /// The level's cells that this tile, and no other, reports.
    pub fn owned(&self, tile: usize) -> Range<usize> {
        let step = self.tile_cells - self.odd;
        tile * step..if tile + 1 == self.count { self.level_cells } else { (tile + 1) * step }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tiling {
    pub cuts: [Cuts; 2],
}

impl Tiling {
    /// The cheapest tiling. It depends on the size alone, so results never vary with the threads.
    pub fn new(size: [usize; 2]) -> Self {
        let choices = |axis: usize| {
            let side = size[axis];
            let fewest = (side / 2).div_ceil(MOST_CELLS[axis]);
            (fewest..fewest + LANES).map(move |count| Cuts::new(side, count))
        };
        let tilings = choices(0).flat_map(|x| choices(1).map(move |y| Self { cuts: [x, y] }));
        tilings.min_by_key(Self::cost).expect("there are always choices")
    }

    pub fn tiles(&self) -> usize {
        self.cuts[0].count * self.cuts[1].count
    }

    /// A tile's column and row.
    pub fn position(&self, tile: usize) -> [usize; 2] {
        [tile % self.cuts[0].count, tile / self.cuts[0].count]
    }

    /// In proportion to the time of P's three layers, which work in whole 4x4 blocks.
    fn cost(&self) -> usize {
        let blocks = |margin: usize, block: usize| -> usize {
            self.cuts.iter().map(|cuts| (cuts.tile_cells + margin).div_ceil(block)).product()
        };
        self.tiles().div_ceil(LANES) * (3 * blocks(4, 2) + 5 * blocks(2, 4) + 13 * blocks(0, 4))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_report_every_cell_once_and_end_at_the_edge() {
        for side in WINDOW..400 {
            for count in 1..12 {
                let cuts = Cuts::new(side, count);
                let cells: Vec<usize> = (0..cuts.count).flat_map(|tile| cuts.owned(tile)).collect();
                assert_eq!(cells, (0..(side - 2).div_ceil(2) - 4).collect::<Vec<_>>());
                assert_eq!(2 * cuts.origin(cuts.count - 1) + cuts.tile_pixels(), side);
                for tile in 0..cuts.count - 1 {
                    let last_window_end =
                        2 * (cuts.owned(tile).end - 1 - cuts.origin(tile)) + WINDOW;
                    assert!(last_window_end <= cuts.tile_pixels());
                }
            }
        }
    }
}
