//! Cuts a pyramid level into equal tiles, each of which is one run of P. No level is ever held
//! whole. A cell is one position of P's window.

use std::ops::Range;

use crate::geometry::Size;
use crate::network::Network;

/// Larger tiles overlap less, but wide ones outgrow the core's cache and tall ones leave other
/// threads without work.
const MOST_CELLS: Size = Size { width: 132, height: 132 };

/// One tile, along one axis.
pub(super) struct Span {
    pub pixels: Range<usize>,
    pub first_cell: usize,
    /// The level's cells that this tile, and no other, reports.
    pub owned: Range<usize>,
}

pub(super) struct Tile {
    pub across: Span,
    pub down: Span,
}

/// The tiles along one axis of a level.
#[derive(Debug, Clone, Copy)]
struct Cuts {
    window: usize,
    stride: usize,
    count: usize,
    level_cells: usize,
    tile_cells: usize,
    /// 1 if the last window hangs a pixel over the level's edge, as a pool's may. Every tile's
    /// last window then hangs over too, which makes that cell right only in the last tile.
    overhang: usize,
}

impl Cuts {
    fn new(window: usize, stride: usize, side: usize, most_cells: usize) -> Self {
        let level_cells = (side - window).div_ceil(stride) + 1;
        let overhang = (level_cells - 1) * stride + window - side;
        let owned = (level_cells - overhang).div_ceil(level_cells.div_ceil(most_cells));
        let count = (level_cells - overhang).div_ceil(owned);
        Self { window, stride, count, level_cells, tile_cells: owned + overhang, overhang }
    }

    fn tile_pixels(&self) -> usize {
        self.stride * (self.tile_cells - 1) + self.window - self.overhang
    }

    /// The last tile is moved back to end at the edge.
    fn span(&self, tile: usize) -> Span {
        let step = self.tile_cells - self.overhang;
        let end = if tile + 1 == self.count { self.level_cells } else { (tile + 1) * step };
        let first_cell = (tile * step).min(self.level_cells - self.tile_cells);
        let first_pixel = first_cell * self.stride;
        Span {
            pixels: first_pixel..first_pixel + self.tile_pixels(),
            first_cell,
            owned: tile * step..end,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tiling {
    across: Cuts,
    down: Cuts,
}

impl Tiling {
    /// It depends on the size alone, so results never vary with the threads.
    pub fn new(network: &Network, level: Size) -> Self {
        let cuts =
            |side, most_cells| Cuts::new(network.input_side, network.stride(), side, most_cells);
        Self {
            across: cuts(level.width, MOST_CELLS.width),
            down: cuts(level.height, MOST_CELLS.height),
        }
    }

    /// Row by row.
    pub fn tiles(&self) -> Vec<Tile> {
        let row_of_tiles = |row: usize| {
            let tile =
                move |column| Tile { across: self.across.span(column), down: self.down.span(row) };
            (0..self.across.count).map(tile)
        };
        (0..self.down.count).flat_map(row_of_tiles).collect()
    }

    pub fn tile_size(&self) -> Size {
        Size { width: self.across.tile_pixels(), height: self.down.tile_pixels() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_cuts(window: usize, stride: usize, side: usize, cells: usize) {
        for most_cells in [2, 3, 7, 20, 55, MOST_CELLS.width] {
            let cuts = Cuts::new(window, stride, side, most_cells);
            let spans: Vec<Span> = (0..cuts.count).map(|tile| cuts.span(tile)).collect();
            assert!(spans.iter().flat_map(|span| span.owned.clone()).eq(0..cells));
            let (last, others) = spans.split_last().unwrap();
            assert_eq!(last.pixels.end, side);
            for span in others {
                assert!(stride * (span.owned.end - 1) + window <= span.pixels.end);
            }
        }
    }

    #[test]
    fn tiles_report_every_cell_once_and_end_at_the_edge() {
        for side in 12..400 {
            check_cuts(12, 2, side, (side - 2).div_ceil(2) - 4);
        }
        for cells in 1..200 {
            check_cuts(31, 4, 27 + 4 * cells, cells);
        }
    }
}
