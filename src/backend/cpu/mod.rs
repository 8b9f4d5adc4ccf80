//! The native back end. It runs eight inputs at once, one in each lane of a vector: eight crops
//! for R and O, and eight tiles of a level for P.
//!
//! A tensor is an array of shape `[height, channels, width]` whose elements are [`Lanes`].

mod engine;
mod kernels;
mod sampler;
mod step;
#[cfg(test)]
mod tests;
mod tiling;
mod workspace;

use std::cell::RefCell;

use rayon::prelude::*;

pub(crate) use engine::{Engine, Inputs};
pub(crate) use workspace::Workspace;

use self::sampler::{SamplerScratch, Samples};
use self::tiling::{Tile, Tiling};
use super::{Hit, Level, Networks, Passed, Verdict};
use crate::array::ArrayView;
use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::Stage;
use crate::simd::{Isa, LANES, Lanes};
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

/// The engine for one of a model's networks.
pub(crate) fn engine_for(model: &Model, stage: Stage, isa: Isa) -> Engine {
    let inputs = if stage == Stage::Propose { Inputs::Tiles } else { Inputs::Crops };
    Engine::new(model.network(stage), inputs, isa)
}

impl Cpu {
    pub fn new(model: &Model, isa: Isa) -> Self {
        let engines = Stage::ALL.map(|stage| engine_for(model, stage, isa));
        Self { model: model.clone(), engines, isa }
    }

    /// Runs one network on up to eight rectangles, each resampled to `size`.
    fn evaluate<T>(
        &self,
        stage: Stage,
        image: &View,
        rectangles: &[Rect],
        size: Size,
        floor: f32,
        read: impl FnOnce(ArrayView<Lanes>) -> T,
    ) -> Result<T> {
        image.cancel.check()?;
        SCRATCH.with_borrow_mut(|Scratch { sampler, workspace }| {
            let mut input = Samples::new(*image, rectangles, size, self.isa, sampler);
            self.engines[stage as usize].run(&mut input, floor, workspace).map(read)
        })
    }
}

impl Networks for Cpu {
    fn prepare(&self) {
        self.engines.iter().for_each(Engine::prepare);
    }

    fn scan(&self, image: &View, level: Level, floor: f32) -> Result<Vec<Hit>> {
        let tiling = Tiling::new(self.model.network(Stage::Propose), level.size);
        let tiles = tiling.tiles();
        let groups = tiles.par_chunks(LANES).with_max_len(1).map(|tiles| {
            let part =
                |tile: &Tile| level.part(tile.across.pixels.clone(), tile.down.pixels.clone());
            let parts: Vec<Rect> = tiles.iter().map(part).collect();
            self.evaluate(Stage::Propose, image, &parts, tiling.tile_size(), floor, |outputs| {
                hits_in(&outputs, tiles, floor)
            })
        });
        Ok(groups.collect::<Result<Vec<_>>>()?.concat())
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
        let groups = order.par_chunks(LANES).with_max_len(1).map(|group| {
            let rectangles: Vec<Rect> = group.iter().map(|&index| crops[index]).collect();
            self.evaluate(stage, image, &rectangles, size, floor, |outputs| {
                let cell = outputs.as_slice().expect("tensors are contiguous");
                // Most are turned down, and a large crowd has hundreds of thousands.
                let passed = group.iter().enumerate().filter(|&(lane, _)| cell[0].0[lane] > floor);
                passed
                    .map(|(lane, &crop)| Passed { crop, verdict: verdict_in(cell, lane) })
                    .collect()
            })
        });
        let groups: Vec<Vec<Passed>> = groups.collect::<Result<_>>()?;
        let mut passed: Vec<Passed> = groups.into_iter().flatten().collect();
        passed.sort_unstable_by_key(|each| each.crop);
        Ok(passed)
    }
}

fn verdict_in(cell: &[Lanes], lane: usize) -> Verdict {
    Verdict::new(cell.iter().map(|output| output.0[lane]))
}

/// `outputs` is `[rows, columns, outputs]`, with a tile in each lane.
fn hits_in(outputs: &ArrayView<Lanes>, tiles: &[Tile], floor: f32) -> Vec<Hit> {
    let columns = outputs.shape()[1];
    let cells =
        outputs.as_slice().expect("tensors are contiguous").chunks_exact(outputs.shape()[2]);
    let mut hits = Vec::new();
    for (index, cell) in cells.enumerate() {
        let logits = &cell[0].0;
        // Without an early exit, this is one comparison of vectors.
        if !logits.iter().fold(false, |any, &logit| any | (logit >= floor)) {
            continue;
        }
        for (lane, Tile { across, down }) in tiles.iter().enumerate() {
            let column = across.first_cell + index % columns;
            let row = down.first_cell + index / columns;
            if logits[lane] >= floor && across.owned.contains(&column) && down.owned.contains(&row)
            {
                hits.push(Hit { column, row, verdict: verdict_in(cell, lane) });
            }
        }
    }
    hits
}
