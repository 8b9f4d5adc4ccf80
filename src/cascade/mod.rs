//! The cascade of Zhang, Zhang, Li and Qiao (2016): pyramid, propose, refine, output.
//!
//! A model's [`Scheme`] chooses between the authors' rules and those of model format 2.

mod candidate;
mod centred;
mod classic;
mod context_prior;
mod pyramid;
mod stages;
mod suppress;
#[cfg(test)]
mod tests;
mod timings;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use suppress::{Overlap, suppress};
pub(crate) use timings::Phase;
pub use timings::Timings;

pub(crate) use candidate::Found;
pub(crate) use pyramid::{FaceSizes, Pyramid};
pub(crate) use stages::{Search, Start};
pub(crate) use turns::{Doubt, likely_turns, merge_turns};

use self::centred::CentredRules;
use self::classic::ClassicRules;
use self::stages::Stages;
use crate::backend::{Batch, InTurn, Runner};
use crate::geometry::Size;
use crate::model::{Scheme, Stage, logit};
use crate::{Model, Result};

pub(crate) struct Cascade {
    pub runner: Runner,
    model: Model,
    prepared: AtomicBool,
}

/// The most that a box may overlap a better one, from 0 to 1, in place of the model's own limits.
/// Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct Suppression {
    /// After P, within one level of the pyramid, as a share of their union.
    pub within_level: Option<f32>,
    /// After P, across the levels, as a share of their union.
    pub propose: Option<f32>,
    /// After R, as a share of their union.
    pub refine: Option<f32>,
    /// After O, as a share of the smaller box.
    pub output: Option<f32>,
}

impl Suppression {
    pub(crate) fn to_array(self) -> [Option<f32>; 4] {
        [self.within_level, self.propose, self.refine, self.output]
    }
}

/// What a candidate must pass.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// Each stage's threshold, as a logit.
    propose: f32,
    refine: f32,
    output: f32,
    suppression: Suppression,
}

impl Limits {
    pub fn new(thresholds: [f32; 3], suppression: Suppression) -> Self {
        let [propose, refine, output] = thresholds.map(logit);
        Self { propose, refine, output, suppression }
    }
}

impl Cascade {
    pub fn new(runner: Runner, model: Model) -> Self {
        Self { runner, model, prepared: AtomicBool::new(false) }
    }

    pub fn is_on_host(&self) -> bool {
        matches!(self.runner, Runner::Host(_))
    }

    pub fn prepare(&self) {
        self.prepared.store(true, Ordering::Relaxed);
        match &self.runner {
            Runner::Host(networks) => networks.prepare(),
            #[cfg(feature = "gpu")]
            Runner::Device(_) => {}
        }
    }

    /// Leaves [`prepare`](Self::prepare) to a spare thread of the current pool, the first time.
    pub fn prepare_in_background(self: &Arc<Self>) {
        if !self.prepared.swap(true, Ordering::Relaxed) {
            let cascade = self.clone();
            rayon::spawn(move || cascade.prepare());
        }
    }

    /// Each search's faces in its view's own coordinates, best first. The views are numbered from
    /// 0, with the turns of one photo together.
    pub fn run(
        &self,
        searches: &[Search],
        limits: Limits,
        timings: &mut Timings,
    ) -> Result<Vec<Vec<Found>>> {
        match &self.runner {
            Runner::Host(networks) => self.run_on(&InTurn(&**networks), searches, limits, timings),
            #[cfg(feature = "gpu")]
            Runner::Device(gpu) => {
                let by_photo = searches.chunk_by(|a, b| a.image.number == b.image.number);
                let photos: Vec<_> = by_photo.map(|turns| turns[0].image.mipmaps.full()).collect();
                let loaded = timings.prepare.measure(|| gpu.load(&photos))?;
                let found = self.run_on(&loaded, searches, limits, timings);
                timings.batches += 1;
                timings.traffic += loaded.traffic();
                found
            }
        }
    }

    fn run_on(
        &self,
        networks: &dyn Batch,
        searches: &[Search],
        limits: Limits,
        timings: &mut Timings,
    ) -> Result<Vec<Vec<Found>>> {
        let cost = &|stage: Stage, size: Option<Size>| {
            let network = self.model.network(stage);
            network.multiply_adds(size.unwrap_or(Size::square(network.input_side)))
        };
        match self.model.scheme() {
            Scheme::Classic => {
                Stages { rules: ClassicRules { limits }, networks, searches, cost }.run(timings)
            }
            Scheme::Centred(model) => {
                let pnet = self.model.network(Stage::Propose);
                let rules =
                    CentredRules { limits, model, window: pnet.input_side, stride: pnet.stride() };
                Stages { rules, networks, searches, cost }.run(timings)
            }
        }
    }
}
