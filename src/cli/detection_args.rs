//! The options that every detecting command shares.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};

use crate::detector::thread_pool;
use crate::report::resume;
use crate::{Backend, Detector, FaceSize, Model, Photo, Prewhiten, Result, Select};

/// One of some named values. It keeps clap's traits off the library's public enums.
pub(super) fn choice<T: Copy + Send + Sync>(
    named: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(named.iter().map(|&(name, _)| name)).try_map(move |chosen| {
        named
            .iter()
            .find(|(name, _)| *name == chosen)
            .map(|&(_, value)| value)
            .ok_or("unknown value")
    })
}

#[derive(Args)]
pub(super) struct ModelArg {
    /// v1, which is built in, or a folder of pnet/rnet/onet.onnx or of the authors' det1/2/3.caffemodel [default: v1]
    #[arg(long, env = "MTCNN_MODEL", value_name = "NAME|DIR", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    model: Option<PathBuf>,
}

impl ModelArg {
    /// An empty variable counts as unset.
    fn chosen(&self) -> Option<&PathBuf> {
        self.model.as_ref().filter(|folder| !folder.as_os_str().is_empty())
    }

    pub fn load(&self) -> Result<Model> {
        self.chosen().map_or_else(|| Ok(Model::built_in()), Model::load)
    }

    /// With none chosen, a result file is finished with the built-in model that began it.
    fn load_for(&self, purpose: Purpose) -> Result<Model> {
        if self.chosen().is_none()
            && let Purpose::Resuming(results) = purpose
            && let Some(model) = resume::older_model_of(results)
        {
            return Ok(model);
        }
        self.load()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Detection")]
pub(super) struct DetectionArgs {
    /// Report faces from this confidence up: lower finds more [default: the model's]
    #[arg(long, value_name = "X", allow_negative_numbers = true, conflicts_with = "thresholds")]
    threshold: Option<f32>,
    /// The smallest face to look for: pixels, or a share of the shorter side such as 5% [default: 20, for anonymize 15]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    min_face: Option<FaceSize>,
    /// The largest face to look for
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_face: Option<FaceSize>,
    /// Each stage's threshold by itself, in place of --threshold
    #[arg(long, value_name = "P,R,O", value_parser = thresholds)]
    thresholds: Option<[f32; 3]>,
    /// Drop weaker faces from the result
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    min_confidence: Option<f32>,
    /// Each pyramid level's size over the last one's, up to 0.99 [default: 0.709]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    scale_factor: Option<f64>,
    /// Normalise brightness and contrast first; auto does so only for dim or flat photos
    #[arg(long, value_name = "WHEN", default_value = "auto",
        value_parser = choice(&[("auto", Prewhiten::Auto), ("always", Prewhiten::Always), ("never", Prewhiten::Never)]))]
    prewhiten: Prewhiten,
    /// Keep every face, or one a photo
    #[arg(long, value_name = "WHICH", default_value = "all", value_parser = choice(&[
        ("all", Select::All), ("largest", Select::Largest), ("confident", Select::Confident), ("center", Select::Center)]))]
    select: Select,
    /// Also search at 90, 180 and 270 degrees
    #[arg(long)]
    any_rotation: bool,
    #[command(flatten)]
    model: ModelArg,
    /// What runs the networks; tract needs the cargo feature of that name
    #[arg(long, default_value = "native", value_parser = choice(&[("native", Backend::Native), ("tract", Backend::Tract)]))]
    backend: Backend,
    /// The number of threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<usize>,
    /// Refuse larger images from their header
    #[arg(long, value_name = "N", default_value_t = Photo::DEFAULT_MAX_PIXELS)]
    max_pixels: u64,
}

/// What a detector is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose<'a> {
    Detecting,
    /// The rest of this result file.
    Resuming(&'a Path),
    Anonymizing,
}

impl DetectionArgs {
    /// The detector is never freed: the process's end does that faster.
    pub fn detector(&self, purpose: Purpose) -> Result<&'static Detector> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let pool = thread_pool(self.threads.unwrap_or_else(cores))?;
        let model = pool.install(|| self.model.load_for(purpose))?;
        let mut builder = Detector::builder()
            .model(model)
            .for_anonymizing(purpose == Purpose::Anonymizing)
            .min_confidence(self.min_confidence.unwrap_or(0.0))
            .prewhiten(self.prewhiten)
            .select(self.select)
            .any_rotation(self.any_rotation)
            .backend(self.backend)
            .pool(pool)
            .max_pixels(self.max_pixels);
        if let Some(confidence) = self.threshold {
            builder = builder.threshold(confidence);
        }
        if let Some(thresholds) = self.thresholds {
            builder = builder.thresholds(thresholds);
        }
        if let Some(size) = self.min_face {
            builder = builder.min_face(size);
        }
        if let Some(size) = self.max_face {
            builder = builder.max_face(size);
        }
        if let Some(factor) = self.scale_factor {
            builder = builder.scale_factor(factor);
        }
        Ok(Box::leak(Box::new(builder.build()?)))
    }
}

fn thresholds(text: &str) -> std::result::Result<[f32; 3], &'static str> {
    let values: Option<Vec<f32>> = text.split(',').map(|value| value.trim().parse().ok()).collect();
    values
        .and_then(|values| values.try_into().ok())
        .ok_or("expected three numbers, like 0.6,0.7,0.7")
}
