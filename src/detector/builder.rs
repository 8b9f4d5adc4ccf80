//! From choices and a model's defaults to a detector.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::ThreadPool;

use super::{Backend, Detector, FaceSize, Options, Preset, Select};
use crate::backend::Runner;
use crate::backend::cpu::{Cpu, Precision};
use crate::cascade::Cascade;
use crate::simd::Isa;
use crate::{Cancel, Model, Photo, Prewhiten, Result, Suppression};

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
    min_face: Option<FaceSize>,
    max_face: Option<FaceSize>,
    thresholds: Option<Thresholds>,
    min_confidence: f32,
    scale_factor: Option<f64>,
    prewhiten: Prewhiten,
    select: Select,
    any_rotation: Option<bool>,
    for_anonymizing: bool,
    suppression: Suppression,
    leaves_boxes_whole: bool,
    backend: Backend,
    adapter: String,
    max_pixels: Option<u64>,
    is_timed: bool,
    model: ModelChoice,
    threads: Option<usize>,
}

/// Each holds its own loader, so that a program which only gives a model does not link the weights.
#[derive(Debug, Clone)]
enum ModelChoice {
    BuiltIn(fn() -> Result<Model>),
    Loaded(Model),
    Named(PathBuf, fn(&Path) -> Result<Model>),
}

#[derive(Debug, Clone, Copy)]
enum Thresholds {
    Final(f32),
    EachStage([f32; 3]),
}

impl Default for DetectorBuilder {
    fn default() -> Self {
        Self::starting_from(ModelChoice::BuiltIn(Model::try_built_in))
    }
}

impl DetectorBuilder {
    /// Starts from the defaults, with weights of your own. A program that makes its detectors this
    /// way, from [`Model::from_onnx`], is linked without the built-in ones.
    pub fn with_model(model: Model) -> Self {
        Self::starting_from(ModelChoice::Loaded(model))
    }

    fn starting_from(model: ModelChoice) -> Self {
        Self {
            min_face: None,
            max_face: None,
            thresholds: None,
            min_confidence: 0.0,
            scale_factor: None,
            prewhiten: Prewhiten::default(),
            select: Select::default(),
            any_rotation: None,
            for_anonymizing: false,
            suppression: Suppression::default(),
            leaves_boxes_whole: false,
            backend: Backend::default(),
            adapter: String::new(),
            max_pixels: None,
            is_timed: false,
            model,
            threads: None,
        }
    }

    /// The smallest face to look for: by default the model's, which for v2 is 12 pixels.
    /// Doubling it quarters the work.
    pub fn min_face(mut self, size: impl Into<FaceSize>) -> Self {
        self.min_face = Some(size.into());
        self
    }

    /// The largest face to look for. It narrows the search, and is not a filter on the result.
    pub fn max_face(mut self, size: impl Into<FaceSize>) -> Self {
        self.max_face = Some(size.into());
        self
    }

    /// The confidence from which faces are reported, in place of the model's: the one setting for
    /// finding more or fewer. The earlier stages are loosened to suit.
    pub fn threshold(mut self, confidence: f32) -> Self {
        self.thresholds = Some(Thresholds::Final(confidence));
        self
    }

    /// The face probabilities that P and R require, and the final confidence, each by itself.
    /// Of this and [`threshold`](Self::threshold), the last one set holds.
    pub fn thresholds(mut self, thresholds: [f32; 3]) -> Self {
        self.thresholds = Some(Thresholds::EachStage(thresholds));
        self
    }

    /// Drops weaker faces from the result.
    pub fn min_confidence(mut self, confidence: f32) -> Self {
        self.min_confidence = confidence;
        self
    }

    /// Each pyramid level's size over the last one's, at most 0.99: by default the model's, which
    /// for v2 is 0.5.
    pub fn scale_factor(mut self, factor: f64) -> Self {
        self.scale_factor = Some(factor);
        self
    }

    /// How much boxes may overlap after each stage, in place of the model's limits.
    pub fn suppression(mut self, limits: Suppression) -> Self {
        self.suppression = limits;
        self
    }

    /// Whether boxes end at the image's edge, as they do by default.
    pub fn clip_boxes(mut self, enabled: bool) -> Self {
        self.leaves_boxes_whole = !enabled;
        self
    }

    /// When to pre-whiten the image.
    pub fn prewhiten(mut self, mode: Prewhiten) -> Self {
        self.prewhiten = mode;
        self
    }

    /// Which faces to keep.
    pub fn select(mut self, select: Select) -> Self {
        self.select = select;
        self
    }

    /// Also searches at 90, 180 and 270 degrees, which takes four times as long. By default it
    /// does so only [for anonymizing](Self::for_anonymizing), and is then faster: it looks for the
    /// smallest faces at another turn only if the photo seems to lie that way.
    pub fn any_rotation(mut self, enabled: bool) -> Self {
        self.any_rotation = Some(enabled);
        self
    }

    /// Makes the defaults lean towards finding more faces: smaller, less sure, and at any turn. When
    /// hiding them, a missed one costs more than a false one. It changes nothing that was set explicitly.
    pub fn for_anonymizing(mut self, enabled: bool) -> Self {
        self.for_anonymizing = enabled;
        self
    }

    /// Other weights than the built-in ones.
    pub fn model(mut self, model: Model) -> Self {
        self.model = ModelChoice::Loaded(model);
        self
    }

    /// Like [`model`](Self::model) with [`Model::load`], but loaded on the detector's threads.
    pub fn model_from(mut self, folder: impl Into<PathBuf>) -> Self {
        self.model = ModelChoice::Named(folder.into(), |folder| Model::load(folder));
        self
    }

    /// What runs the networks.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// For [`Backend::Gpu`]: part of the adapter's name, or its number from 0. By default, the best.
    pub fn adapter(mut self, name: impl Into<String>) -> Self {
        self.adapter = name.into();
        self
    }

    /// Gives the detector threads of its own. Otherwise it uses the current rayon pool.
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Measures each stage, for [`Detection::timings`](crate::Detection::timings).
    pub fn timed(mut self, enabled: bool) -> Self {
        self.is_timed = enabled;
        self
    }

    /// Refuses larger images from their header. The default is 268,435,456.
    pub fn max_pixels(mut self, pixels: u64) -> Self {
        self.max_pixels = Some(pixels);
        self
    }

    /// Checks the options, and starts any threads.
    pub fn build(self) -> Result<Detector> {
        let pool = self.threads.map(thread_pool).transpose()?;
        let load = || match &self.model {
            ModelChoice::BuiltIn(load) => load(),
            ModelChoice::Loaded(model) => Ok(model.clone()),
            ModelChoice::Named(folder, load) => load(folder),
        };
        let model = match &pool {
            Some(pool) => pool.install(load)?,
            None => load()?,
        };
        let options = self.options_for(&model);
        options.check()?;
        let isa = Isa::selected();
        let cascade = Arc::new(Cascade::new(self.runner(&model, isa)?, model.clone()));
        // Packing can wait for the first photo, where it overlaps the decoding. But a `fork` in
        // the middle of it would hang the child, so only if threads of its own rule that out.
        if pool.is_none() {
            cascade.prepare();
        }
        Ok(Detector {
            cascade,
            model,
            options,
            pool,
            isa,
            cancel: Cancel::new(),
            choices: Arc::new(self),
        })
    }

    /// The command's names for the options that are left to defaults, which a release may change.
    pub(super) fn unchosen(&self, model: &Model) -> Vec<&'static str> {
        let options = [
            (
                "model",
                matches!(self.model, ModelChoice::BuiltIn(_))
                    || Model::try_built_in().as_ref() == Ok(model),
            ),
            ("thresholds", self.thresholds.is_none()),
            ("min-face", self.min_face.is_none()),
            ("scale-factor", self.scale_factor.is_none()),
            ("any-rotation", self.any_rotation.is_none()),
        ];
        options.into_iter().filter(|(_, is_unchosen)| *is_unchosen).map(|(name, _)| name).collect()
    }

    pub(super) fn options_for(&self, model: &Model) -> Options {
        let defaults =
            if self.for_anonymizing { Preset::anonymizing(model) } else { Preset::plain(model) };
        let thresholds = match self.thresholds {
            Some(Thresholds::Final(confidence)) => model.thresholds_at(confidence),
            Some(Thresholds::EachStage(thresholds)) => thresholds,
            None => defaults.thresholds,
        };
        Options {
            min_face: self.min_face.unwrap_or(FaceSize::Pixels(defaults.min_face)),
            max_face: self.max_face,
            thresholds,
            suppression: self.suppression,
            clips_boxes: !self.leaves_boxes_whole,
            min_confidence: self.min_confidence,
            scale_factor: self.scale_factor.unwrap_or(model.scheme().sweep().scale_factor),
            prewhiten: self.prewhiten,
            select: self.select,
            any_rotation: self.any_rotation.unwrap_or(self.for_anonymizing),
            is_for_hiding: self.for_anonymizing,
            backend: self.backend,
            max_pixels: self.max_pixels.unwrap_or(Photo::DEFAULT_MAX_PIXELS),
            is_timed: self.is_timed,
        }
    }

    fn runner(&self, model: &Model, isa: Isa) -> Result<Runner> {
        let native = |precision| Ok(Runner::Host(Box::new(Cpu::new(model, precision, isa))));
        match self.backend {
            Backend::Native => native(Precision::fastest(model, isa)),
            Backend::NativeF32 => native(Precision::F32),
            #[cfg(feature = "tract")]
            Backend::Tract => Ok(Runner::Host(Box::new(crate::backend::tract::Tract::new(model)?))),
            #[cfg(feature = "gpu")]
            Backend::Gpu => {
                Ok(Runner::Device(Box::new(crate::backend::gpu::Gpu::new(model, &self.adapter)?)))
            }
            #[allow(unreachable_patterns, reason = "it is for the features that are off")]
            name => Err(error!(
                InvalidOption,
                "this build has no {name} back end: build with `--features {name}`"
            )),
        }
    }
}

fn thread_pool(count: usize) -> Result<Arc<ThreadPool>> {
    ensure!(
        (1..=MOST_THREADS).contains(&count),
        InvalidOption,
        "threads are from 1 to {MOST_THREADS}, not {count}"
    );
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.map(Arc::new).map_err(|cause| error!(Io, "cannot start {count} threads: {cause}"))
}
