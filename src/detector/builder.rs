use std::sync::Arc;

use rayon::ThreadPool;

use super::{Backend, Detector, FaceSize, Options, Select};
use crate::cascade::Cascade;
use crate::nn::{Engine, Isa, Network, Runner, Stage};
use crate::{Model, Prewhiten, Result};

const MOST_THREADS: usize = 1024;

/// Sets a [`Detector`]'s options. [`build`](Self::build) rejects bad ones.
///
/// ```
/// use mtcnn::{Detector, Select};
///
/// let detector = Detector::builder().min_face(40).select(Select::Largest).build()?;
/// assert_eq!(detector.detect_path("assets/astronaut.png")?.len(), 1);
/// assert!(Detector::builder().scale_factor(1.5).build().is_err());
/// # Ok::<(), mtcnn::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DetectorBuilder {
    options: Options,
    model: Option<Model>,
    threads: Option<usize>,
    pool: Option<Arc<ThreadPool>>,
}

impl Default for DetectorBuilder {
    fn default() -> Self {
        Self { options: Options::DEFAULT, model: None, threads: None, pool: None }
    }
}

impl DetectorBuilder {
    /// The smallest face to look for: 20 pixels by default. Doubling it quarters the work.
    pub fn min_face(mut self, size: impl Into<FaceSize>) -> Self {
        self.options.min_face = size.into();
        self
    }

    /// The largest face to look for. It cuts pyramid levels, and is not a filter on the result.
    pub fn max_face(mut self, size: impl Into<FaceSize>) -> Self {
        self.options.max_face = Some(size.into());
        self
    }

    /// The face probabilities that P, R and O require, in place of the model's.
    pub fn thresholds(mut self, thresholds: [f32; 3]) -> Self {
        self.options.thresholds = Some(thresholds);
        self
    }

    /// Drops weaker faces from the result.
    pub fn min_confidence(mut self, confidence: f32) -> Self {
        self.options.min_confidence = confidence;
        self
    }

    /// Each pyramid level's size over the last one's: 0.709 by default, and at most 0.99.
    pub fn scale_factor(mut self, factor: f64) -> Self {
        self.options.scale_factor = factor;
        self
    }

    /// When to pre-whiten the image.
    pub fn prewhiten(mut self, mode: Prewhiten) -> Self {
        self.options.prewhiten = mode;
        self
    }

    /// Which faces to keep.
    pub fn select(mut self, select: Select) -> Self {
        self.options.select = select;
        self
    }

    /// Also searches at 90, 180 and 270 degrees, which takes four times as long.
    pub fn any_rotation(mut self, enabled: bool) -> Self {
        self.options.any_rotation = enabled;
        self
    }

    /// Other weights than the built-in ones.
    pub fn model(mut self, model: Model) -> Self {
        self.model = Some(model);
        self
    }

    /// What runs the networks.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.options.backend = backend;
        self
    }

    /// Gives the detector threads of its own. Otherwise it uses the current rayon pool.
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Like [`threads`](Self::threads), for threads that are already running.
    #[cfg(feature = "cli")]
    pub(crate) fn pool(mut self, pool: Arc<ThreadPool>) -> Self {
        self.pool = Some(pool);
        self
    }

    /// Refuses larger images from their header. The default is 268,435,456.
    pub fn max_pixels(mut self, pixels: u64) -> Self {
        self.options.max_pixels = pixels;
        self
    }

    /// Checks the options, and starts any threads.
    pub fn build(self) -> Result<Detector> {
        self.options.check()?;
        let (model, isa) = (self.model.unwrap_or_else(Model::built_in), Isa::selected());
        let thresholds = self.options.thresholds.unwrap_or(model.thresholds());
        let runners =
            Stage::ALL.iter().map(|&stage| runner(model.network(stage), self.options.backend, isa));
        let pool = self.threads.map(thread_pool).transpose()?.or(self.pool);
        let cascade = Arc::new(Cascade::new(runners.collect::<Result<_>>()?, thresholds));
        // Packing can wait for the first photo, where it overlaps the decoding. But a `fork` in
        // the middle of it would hang the child, so only if threads of its own rule that out.
        if pool.is_none() {
            cascade.prepare();
        }
        Ok(Detector {
            cascade,
            options: Options { thresholds: Some(thresholds), ..self.options },
            pool,
            model,
            isa,
        })
    }
}

fn runner(network: &Network, backend: Backend, isa: Isa) -> Result<Box<dyn Runner>> {
    match backend {
        Backend::Native => Ok(Box::new(Engine::new(network, isa))),
        #[cfg(feature = "tract")]
        Backend::Tract => Ok(Box::new(crate::model::tract::Tract::new(network)?)),
        #[cfg(not(feature = "tract"))]
        Backend::Tract => Err(error!(
            InvalidOption,
            "this build has no tract back end: build with `--features tract`"
        )),
    }
}

pub(crate) fn thread_pool(count: usize) -> Result<Arc<ThreadPool>> {
    ensure!(
        (1..=MOST_THREADS).contains(&count),
        InvalidOption,
        "threads are from 1 to {MOST_THREADS}, not {count}"
    );
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.map(Arc::new).map_err(|cause| error!(Io, "cannot start {count} threads: {cause}"))
}
