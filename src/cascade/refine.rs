//! Stage 2: R rejects most proposals and tightens the rest.

use super::candidate::{Corners, squared, survivors};
use super::{Cascade, Overlap};
use crate::Result;
use crate::imaging::Sampler;
use crate::nn::Stage;

const OVERLAP: f32 = 0.7;

impl Cascade {
    /// The squares for O to look at.
    pub(super) fn refine(&self, image: &Sampler, proposals: &[Corners]) -> Result<Vec<Corners>> {
        let passed = self.inspect::<4>(Stage::Refine, image, proposals)?;
        let kept = survivors(&passed, |c| (c.corners, c.logit), Overlap::Union, OVERLAP)?;
        Ok(kept.iter().filter_map(|candidate| squared(candidate.regressed(1.0))).collect())
    }
}
