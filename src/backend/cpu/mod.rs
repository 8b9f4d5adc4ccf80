//! The native back end. A tensor's channels lie side by side, and fill the lanes of a vector.

mod engine;
mod kernels;
mod plan;
mod sampler;
#[cfg(test)]
mod tests;
mod tiling;

use std::cell::RefCell;

use rayon::prelude::*;

pub(crate) use engine::{Engine, Precision, Source, Workspace};
pub(crate) use plan::Inputs;

use self::engine::Outputs;
use self::sampler::{SamplerScratch, Samples};
use self::tiling::{Tile, Tiling};
use super::{Hit, Level, Networks, Passed, Verdict};
use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::{Scheme, Stage};
use crate::simd::Isa;
use crate::{Model, Result};

/// Crops are taken along bands of this height. In order of score, each would miss the cache.
const BAND_HEIGHT: f64 = 128.0;

pub(crate) struct Cpu {
    model: Model,
    engines: [Engine; 3],
    isa: Isa,
}

#[derive(Default)]
struct Scratch {
    sampler: SamplerScratch,
    workspace: Workspace,
}

thread_local! {
    /// Borrowed only by work that starts no other task, so rayon never re-enters it.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Precision {
    /// The classic cascade rounds its boxes to whole pixels, which magnifies any difference. It
    /// keeps to floats, and so gives what other implementations give.
    pub fn fastest(model: &Model, isa: Isa) -> Self {
        let is_classic = matches!(model.scheme(), Scheme::Classic);
        if isa.gains_from_integers() && !is_classic { Self::I16 } else { Self::F32 }
    }
}

/// The engine for one of a model's networks.
pub(crate) fn engine_for(model: &Model, stage: Stage, precision: Precision, isa: Isa) -> Engine {
    let inputs = if stage == Stage::Propose { Inputs::Tiles } else { Inputs::Crops };
    Engine::new(model.network(stage), inputs, precision, isa)
}

/// The rectangles in one run. More read the weights less often, and fewer stay in the cache.
pub(crate) fn batch_size(stage: Stage) -> usize {
    match stage {
        Stage::Propose => 1,
        Stage::Refine => 8,
        Stage::Output => 4,
    }
}

impl Cpu {
    pub fn new(model: &Model, precision: Precision, isa: Isa) -> Self {
        let engines = Stage::ALL.map(|stage| engine_for(model, stage, precision, isa));
        Self { model: model.clone(), engines, isa }
    }

    /// Runs one network on some rectangles, each resampled to `size`.
    fn evaluate(
        &self,
        stage: Stage,
        image: &View,
        rectangles: &[Rect],
        size: Size,
        read: impl FnMut(Outputs),
    ) -> Result<()> {
        image.cancel.check()?;
        SCRATCH.with_borrow_mut(|Scratch { sampler, workspace }| {
            let mut input = Samples::new(*image, rectangles, size, self.isa, sampler);
            self.engines[stage as usize].run(&mut input, workspace, read);
        });
        Ok(())
    }
}

impl Networks for Cpu {
    fn prepare(&self) {
        self.engines.iter().for_each(Engine::prepare);
    }

    fn scan(&self, image: &View, level: Level, floor: f32) -> Result<Vec<Hit>> {
        let tiling = Tiling::new(self.model.network(Stage::Propose), level.size);
        let by_tile = tiling.tiles().into_par_iter().with_max_len(1).map(|tile| {
            let part = level.part(tile.across.pixels.clone(), tile.down.pixels.clone());
            let mut hits = Vec::new();
            self.evaluate(Stage::Propose, image, &[part], tiling.tile_size(), |outputs| {
                hits.extend(hits_in(&outputs, &tile, floor));
            })?;
            Ok(hits)
        });
        Ok(by_tile.collect::<Result<Vec<_>>>()?.concat())
    }

    fn inspect(
        &self,
        stage: Stage,
        image: &View,
        crops: &[Rect],
        floor: f32,
    ) -> Result<Vec<Passed>> {
        let size = Size::square(self.model.network(stage).input_side);
        let mut order: Vec<usize> = (0..crops.len()).collect();
        order
            .sort_unstable_by_key(|&i| ((crops[i].top / BAND_HEIGHT) as i32, crops[i].left as i32));
        let batches = order.par_chunks(batch_size(stage)).with_max_len(1).map(|batch| {
            let rectangles: Vec<Rect> = batch.iter().map(|&index| crops[index]).collect();
            let mut passed = Vec::new();
            self.evaluate(stage, image, &rectangles, size, |outputs| {
                for (place, &crop) in batch.iter().enumerate() {
                    // Most are turned down, and a large crowd has hundreds of thousands.
                    let cells = outputs.cells(place).filter(|cell| cell[0] > floor);
                    passed.extend(cells.map(|cell| Passed { crop, verdict: verdict_in(cell) }));
                }
            })?;
            Ok(passed)
        });
        let mut passed = batches.collect::<Result<Vec<_>>>()?.concat();
        passed.sort_unstable_by_key(|each| each.crop);
        Ok(passed)
    }
}

fn verdict_in(cell: &[f32]) -> Verdict {
    Verdict::new(cell.iter().copied())
}

fn hits_in(outputs: &Outputs, tile: &Tile, floor: f32) -> impl Iterator<Item = Hit> {
    let row = tile.down.first_cell + outputs.y;
    let is_own =
        move |column| tile.across.owned.contains(&column) && tile.down.owned.contains(&row);
    (tile.across.first_cell..)
        .zip(outputs.cells(0))
        .filter(move |&(column, cell)| cell[0] >= floor && is_own(column))
        .map(move |(column, cell)| Hit { column, row, verdict: verdict_in(cell) })
}
