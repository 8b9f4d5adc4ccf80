//! The cascade of Zhang, Zhang, Li and Qiao (2016): pyramid, propose, refine, output.
//!
//! As in the authors' release, boxes here are 1-based with inclusive ends.

mod candidate;
mod crops;
mod output;
mod propose;
mod pyramid;
mod refine;
mod suppress;
mod tiling;
mod timings;
mod turns;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use suppress::{Overlap, suppress};

pub(crate) use candidate::Found;
pub(crate) use pyramid::Pyramid;
pub(crate) use timings::Timings;
pub(crate) use turns::merge_turns;

use crate::Result;
use crate::array::ArrayView;
use crate::imaging::{Sampler, SamplerScratch};
use crate::nn::{Lanes, Runner, Stage, Workspace};

pub(crate) struct Cascade {
    runners: Vec<Box<dyn Runner>>,
    /// Each stage's threshold, as a logit.
    floors: [f32; 3],
    prepared: AtomicBool,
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

impl Cascade {
    pub fn new(runners: Vec<Box<dyn Runner>>, thresholds: [f32; 3]) -> Self {
        let floors = thresholds.map(|p| (p / (1.0 - p)).ln());
        Self { runners, floors, prepared: AtomicBool::new(false) }
    }

    pub fn prepare(&self) {
        self.prepared.store(true, Ordering::Relaxed);
        self.runners.iter().for_each(|runner| runner.prepare());
    }

    /// Leaves [`prepare`](Self::prepare) to a spare thread of the current pool, the first time.
    pub fn prepare_in_background(self: &Arc<Self>) {
        if !self.prepared.swap(true, Ordering::Relaxed) {
            let cascade = self.clone();
            rayon::spawn(move || cascade.prepare());
        }
    }

    /// The faces in the sampler's own coordinates, best first.
    pub fn run(
        &self,
        image: &Sampler,
        pyramid: &Pyramid,
        timings: &mut Timings,
    ) -> Result<Vec<Found>> {
        let proposals = timings.propose.time(|| self.propose(image, pyramid))?;
        timings.refine_crops += proposals.len();
        let refined = timings.refine.time(|| self.refine(image, &proposals))?;
        timings.output_crops += refined.len();
        timings.output.time(|| self.output(image, &refined))
    }

    /// Runs one network on up to eight rectangles, each resampled to this width and height.
    fn evaluate<T>(
        &self,
        stage: Stage,
        image: &Sampler,
        rectangles: &[[f64; 4]],
        size: [usize; 2],
        read: impl FnOnce(ArrayView<Lanes>, f32) -> T,
    ) -> Result<T> {
        SCRATCH.with_borrow_mut(|Scratch { sampler, workspace }| {
            let (mut input, floor) =
                (image.aim(rectangles, size, sampler), self.floors[stage as usize]);
            Ok(read(self.runners[stage as usize].run(&mut input, floor, workspace)?, floor))
        })
    }
}
