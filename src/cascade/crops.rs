//! What R and O share: running a network on crops, eight at a time.

use rayon::prelude::*;

use super::Cascade;
use super::candidate::{Candidate, Corners};
use crate::Result;
use crate::imaging::Sampler;
use crate::nn::{LANES, Stage};

const BAND_HEIGHT: f32 = 128.0;

impl Cascade {
    /// The squares that pass the stage's threshold, in their order.
    pub(super) fn inspect<const OUTPUTS: usize>(
        &self,
        stage: Stage,
        image: &Sampler,
        squares: &[Corners],
    ) -> Result<Vec<Candidate<OUTPUTS>>> {
        // In a large photo, crops taken in order of score would each miss the cache.
        let mut places: Vec<_> = squares.iter().copied().enumerate().collect();
        places.sort_unstable_by_key(|(_, [x, y, ..])| ((y / BAND_HEIGHT) as i32, *x as i32));
        let groups = places.par_chunks(LANES).with_max_len(1).map(|places| {
            let crop = |&(_, [x1, y1, x2, y2]): &(usize, Corners)| {
                [x1 - 1.0, y1 - 1.0, x2, y2].map(f64::from)
            };
            let rectangles: Vec<_> = places.iter().map(crop).collect();
            self.evaluate(stage, image, &rectangles, [stage.input_size(); 2], |outputs, floor| {
                let cell = outputs.as_slice().expect("tensors are contiguous");
                let passed = places.iter().enumerate().filter(|(lane, _)| cell[0].0[*lane] > floor);
                passed
                    .map(|(lane, &(index, square))| {
                        (index, Candidate::from_lane(square, cell, lane))
                    })
                    .collect()
            })
        });
        let mut passed = groups.collect::<Result<Vec<Vec<_>>>>()?.concat();
        passed.sort_unstable_by_key(|&(index, _)| index);
        Ok(passed.into_iter().map(|(_, candidate)| candidate).collect())
    }
}
