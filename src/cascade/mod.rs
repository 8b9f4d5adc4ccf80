//! The cascade of Zhang, Zhang, Li and Qiao (2016): pyramid, propose, refine, output.
//!
//! A model's [`Scheme`] chooses between the authors' rules and those of the second model.

mod candidate;
mod centred;
mod classic;
mod pyramid;
mod suppress;
#[cfg(test)]
mod tests;
mod timings;
mod turns;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

pub use suppress::{Overlap, suppress};

pub(crate) use candidate::Found;
pub(crate) use pyramid::{FaceSizes, Pyramid};
pub(crate) use timings::Timings;
pub(crate) use turns::merge_turns;

use self::centred::CentredStages;
use self::classic::ClassicStages;
use crate::backend::{Level, Networks};
use crate::geometry::Size;
use crate::imaging::View;
use crate::model::{Scheme, Stage, logit};
use crate::{Model, Result};

pub(crate) struct Cascade {
    networks: Box<dyn Networks>,
    model: Model,
    floors: Floors,
    prepared: AtomicBool,
}

/// Each stage's threshold, as a logit.
#[derive(Clone, Copy)]
struct Floors {
    propose: f32,
    refine: f32,
    output: f32,
}

/// One scheme's three stages, on one image.
trait Stages {
    /// A box that the next stage should look at.
    type Candidate;

    /// What P scans at this scale.
    fn level(&self, scale: f64) -> Level;
    fn propose(&self, pyramid: &Pyramid) -> Result<Vec<Self::Candidate>>;
    fn refine(&self, proposals: &[Self::Candidate]) -> Result<Vec<Self::Candidate>>;
    fn output(&self, refined: &[Self::Candidate]) -> Result<Vec<Found>>;
}

impl Cascade {
    pub fn new(networks: Box<dyn Networks>, model: Model, thresholds: [f32; 3]) -> Self {
        let [propose, refine, output] = thresholds.map(logit);
        let floors = Floors { propose, refine, output };
        Self { networks, model, floors, prepared: AtomicBool::new(false) }
    }

    pub fn prepare(&self) {
        self.prepared.store(true, Ordering::Relaxed);
        self.networks.prepare();
    }

    /// Leaves [`prepare`](Self::prepare) to a spare thread of the current pool, the first time.
    pub fn prepare_in_background(self: &Arc<Self>) {
        if !self.prepared.swap(true, Ordering::Relaxed) {
            let cascade = self.clone();
            rayon::spawn(move || cascade.prepare());
        }
    }

    /// The faces in the view's own coordinates, best first.
    pub fn run(
        &self,
        image: &View,
        pyramid: &Pyramid,
        timings: &mut Timings,
    ) -> Result<Vec<Found>> {
        let networks = &*self.networks;
        let floors = self.floors;
        match self.model.scheme() {
            Scheme::Classic => {
                self.run_stages(&ClassicStages { networks, image, floors }, pyramid, timings)
            }
            Scheme::Centred(rules) => {
                let pnet = self.model.network(Stage::Propose);
                let window = pnet.input_side;
                let stride = pnet.stride();
                let stages = CentredStages { networks, image, floors, rules, window, stride };
                self.run_stages(&stages, pyramid, timings)
            }
        }
    }

    fn run_stages(
        &self,
        stages: &impl Stages,
        pyramid: &Pyramid,
        timings: &mut Timings,
    ) -> Result<Vec<Found>> {
        let proposals = timings.propose.time(|| stages.propose(pyramid))?;
        let refined = timings.refine.time(|| stages.refine(&proposals))?;
        let faces = timings.output.time(|| stages.output(&refined))?;

        for &scale in &pyramid.scales {
            let size = stages.level(scale).size;
            timings.pyramid_pixels += size.area();
            timings.multiply_adds[0] += self.model.network(Stage::Propose).multiply_adds(size);
        }
        timings.refine_crops += proposals.len();
        timings.output_crops += refined.len();
        for (stage, crops) in [(Stage::Refine, proposals.len()), (Stage::Output, refined.len())] {
            let network = self.model.network(stage);
            let each = network.multiply_adds(Size::square(network.input_side));
            timings.multiply_adds[stage as usize] += each * crops as u64;
        }
        Ok(faces)
    }
}

/// What `search` finds at every scale, in their order.
fn at_every_scale<T: Send>(
    pyramid: &Pyramid,
    search: impl Fn(f64) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    // A bridge hands out the largest levels first, so the threads finish together.
    let numbered = pyramid.scales.iter().enumerate().par_bridge();
    let by_level: BTreeMap<usize, Vec<T>> =
        numbered.map(|(index, &scale)| Ok((index, search(scale)?))).collect::<Result<_>>()?;
    Ok(by_level.into_values().flatten().collect())
}
