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
pub use timings::Timings;

pub(crate) use candidate::Found;
pub(crate) use pyramid::{FaceSizes, Pyramid};
pub(crate) use turns::merge_turns;

use self::centred::CentredStages;
use self::classic::ClassicStages;
use self::timings::Phase;
use crate::backend::{Level, Networks};
use crate::geometry::Size;
use crate::imaging::View;
use crate::model::{Scheme, Stage, logit};
use crate::{BoundingBox, Model, Result};

pub(crate) struct Cascade {
    networks: Box<dyn Networks>,
    model: Model,
    prepared: AtomicBool,
}

/// Where R's candidates come from.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// P searches these levels.
    Pyramid(&'a Pyramid),
    /// They are known already, as from a video's last frame.
    Boxes(&'a [BoundingBox]),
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
    /// A face that was found some other way, as R would be given it.
    fn candidate(&self, face: BoundingBox) -> Option<Self::Candidate>;
}

impl Cascade {
    pub fn new(networks: Box<dyn Networks>, model: Model) -> Self {
        Self { networks, model, prepared: AtomicBool::new(false) }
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
        start: Start,
        thresholds: [f32; 3],
        timings: &mut Timings,
    ) -> Result<Vec<Found>> {
        let networks = &*self.networks;
        let [propose, refine, output] = thresholds.map(logit);
        let floors = Floors { propose, refine, output };
        match self.model.scheme() {
            Scheme::Classic => {
                self.run_stages(&ClassicStages { networks, image, floors }, start, timings)
            }
            Scheme::Centred(rules) => {
                let pnet = self.model.network(Stage::Propose);
                let window = pnet.input_side;
                let stride = pnet.stride();
                let stages = CentredStages { networks, image, floors, rules, window, stride };
                self.run_stages(&stages, start, timings)
            }
        }
    }

    fn run_stages(
        &self,
        stages: &impl Stages,
        start: Start,
        timings: &mut Timings,
    ) -> Result<Vec<Found>> {
        let proposals = match start {
            Start::Pyramid(pyramid) => {
                self.count_levels(stages, pyramid, &mut timings.propose);
                timings.propose.measure(|| stages.propose(pyramid))?
            }
            Start::Boxes(boxes) => {
                boxes.iter().filter_map(|&face| stages.candidate(face)).collect()
            }
        };
        let refined = timings.refine.measure(|| stages.refine(&proposals))?;
        let faces = timings.output.measure(|| stages.output(&refined))?;
        self.count_crops(Stage::Refine, proposals.len(), &mut timings.refine);
        self.count_crops(Stage::Output, refined.len(), &mut timings.output);
        Ok(faces)
    }

    fn count_levels(&self, stages: &impl Stages, pyramid: &Pyramid, phase: &mut Phase) {
        for &scale in &pyramid.scales {
            let size = stages.level(scale).size;
            phase.inputs += size.area();
            phase.multiply_adds += self.model.network(Stage::Propose).multiply_adds(size);
        }
    }

    fn count_crops(&self, stage: Stage, crops: usize, phase: &mut Phase) {
        let network = self.model.network(stage);
        phase.inputs += crops;
        phase.multiply_adds +=
            network.multiply_adds(Size::square(network.input_side)) * crops as u64;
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
