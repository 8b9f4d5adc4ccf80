//! What R and O share: running a network on crops, eight at a time.

use rayon::prelude::*;

use super::Cascade;
use super::candidate::{Candidate, Corners};
use crate::Result;
use crate::imaging::Sampler;
use crate::nn::{LANES, Stage};

impl Cascade {
    /// The squares that pass the stage's threshold.
    pub(super) fn inspect<const OUTPUTS: usize>(
        &self,
        stage: Stage,
        image: &Sampler,
        squares: &[Corners],
    ) -> Result<Vec<Candidate<OUTPUTS>>> {
        let groups = squares.par_chunks(LANES).with_max_len(4).map(|squares| {
            let crop = |&[x1, y1, x2, y2]: &Corners| [x1 - 1.0, y1 - 1.0, x2, y2].map(f64::from);
            let rectangles: Vec<_> = squares.iter().map(crop).collect();
            self.evaluate(stage, image, &rectangles, [stage.input_size(); 2], |outputs, floor| {
                let cell = outputs.as_slice().expect("tensors are contiguous");
                let passed =
                    squares.iter().enumerate().filter(|(lane, _)| cell[0].0[*lane] > floor);
                passed.map(|(lane, &square)| Candidate::from_lane(square, cell, lane)).collect()
            })
        });
        Ok(groups.collect::<Result<Vec<Vec<_>>>>()?.concat())
    }
}
