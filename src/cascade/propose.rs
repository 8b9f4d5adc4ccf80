//! Stage 1: P slides over every level of the pyramid.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::candidate::{Candidate, Corners, squared, survivors};
use super::pyramid::WINDOW;
use super::tiling::Tiling;
use super::{Cascade, Overlap, Pyramid};
use crate::Result;
use crate::imaging::Sampler;
use crate::nn::{LANES, Stage};

const OVERLAP_WITHIN_LEVEL: f32 = 0.5;
const OVERLAP_ACROSS_LEVELS: f32 = 0.7;

struct Level {
    scale: f64,
    size: [usize; 2],
    tiling: Tiling,
}

impl Cascade {
    /// The squares for R to look at.
    pub(super) fn propose(&self, image: &Sampler, pyramid: &Pyramid) -> Result<Vec<Corners>> {
        let levels: Vec<_> = pyramid.levels(image.size()).collect();
        // A bridge hands out the largest levels first, so the threads finish together.
        let by_level = levels.into_iter().enumerate().par_bridge().map(|(index, (scale, size))| {
            Ok((index, self.search(image, &Level { scale, size, tiling: Tiling::new(size) })?))
        });
        let by_level: BTreeMap<_, _> = by_level.collect::<Result<_>>()?;
        let all: Vec<_> = by_level.into_values().flatten().collect();
        let kept =
            survivors(&all, |c| (c.corners, c.logit), Overlap::Union, OVERLAP_ACROSS_LEVELS)?;
        Ok(kept.iter().filter_map(|candidate| squared(candidate.regressed(0.0))).collect())
    }

    fn search(&self, image: &Sampler, level: &Level) -> Result<Vec<Candidate<4>>> {
        let firsts = (0..level.tiling.tiles()).into_par_iter().step_by(LANES).with_max_len(1);
        let hits: Vec<_> =
            firsts.map(|first| self.scan(image, level, first)).collect::<Result<_>>()?;
        survivors(&hits.concat(), |c| (c.corners, c.logit), Overlap::Union, OVERLAP_WITHIN_LEVEL)
    }

    /// The cells that pass, in eight tiles from `first` on.
    fn scan(&self, image: &Sampler, level: &Level, first: usize) -> Result<Vec<Candidate<4>>> {
        let (tiling, cuts) = (level.tiling, level.tiling.cuts);
        let tiles: Vec<_> =
            (first..tiling.tiles()).take(LANES).map(|tile| tiling.position(tile)).collect();
        let rectangle = |tile: &[usize; 2]| {
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(axis, far)| {
                let edge = 2 * cuts[axis].origin(tile[axis]) + far * cuts[axis].tile_pixels();
                edge as f64 * image.size()[axis] as f64 / level.size[axis] as f64
            })
        };
        let rectangles: Vec<_> = tiles.iter().map(rectangle).collect();
        let size = cuts.map(|cuts| cuts.tile_pixels());
        self.evaluate(Stage::Propose, image, &rectangles, size, |outputs, floor| {
            let (columns, mut hits) = (outputs.shape()[1], Vec::new());
            let cells = outputs.as_slice().expect("tensors are contiguous").as_chunks::<5>().0;
            for (index, cell) in cells.iter().enumerate() {
                if !cell[0].0.iter().fold(false, |any, &logit| any | (logit >= floor)) {
                    continue;
                }
                for (lane, tile) in
                    tiles.iter().enumerate().filter(|(lane, _)| cell[0].0[*lane] >= floor)
                {
                    let x = cuts[0].origin(tile[0]) + index % columns;
                    let y = cuts[1].origin(tile[1]) + index / columns;
                    if cuts[0].owned(tile[0]).contains(&x) && cuts[1].owned(tile[1]).contains(&y) {
                        let window = [2 * x + 1, 2 * y + 1, 2 * x + WINDOW, 2 * y + WINDOW];
                        let corners = window.map(|edge| (edge as f64 / level.scale) as i64 as f32);
                        hits.push(Candidate::from_lane(corners, cell, lane));
                    }
                }
            }
            hits
        })
    }
}
