//! The options that every detecting command shares.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};

use crate::detector::{Options, thread_pool};
use crate::render::AnonymizeOptions;
use crate::{Backend, Detector, FaceSize, Model, Prewhiten, Result, Select};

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
    /// A folder of pnet/rnet/onet.onnx, or of the authors' det1/2/3.caffemodel [default: built in]
    #[arg(long, env = "MTCNN_MODEL", value_name = "DIR", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    model: Option<PathBuf>,
}

impl ModelArg {
    /// An empty variable counts as unset.
    pub fn load(&self) -> Result<Model> {
        let folder = self.model.as_ref().filter(|folder| !folder.as_os_str().is_empty());
        folder.map_or_else(|| Ok(Model::built_in()), Model::load)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Detection")]
pub(super) struct DetectionArgs {
    /// The smallest face to look for: pixels, or a share of the shorter side such as 5% [default: 20]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    min_face: Option<FaceSize>,
    /// The largest face to look for
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_face: Option<FaceSize>,
    /// The face probability that each network requires [default: the model's]
    #[arg(long, value_name = "P,R,O", value_parser = thresholds)]
    thresholds: Option<[f32; 3]>,
    /// Drop weaker faces from the result
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    min_confidence: Option<f32>,
    /// Each pyramid level's size over the last one's, up to 0.99
    #[arg(long, value_name = "X", default_value_t = Options::DEFAULT.scale_factor, allow_negative_numbers = true)]
    scale_factor: f64,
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
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT.max_pixels)]
    max_pixels: u64,
}

const ANONYMIZE_MIN_FACE: u32 = 15;

impl DetectionArgs {
    /// `eager` makes the defaults lean towards finding more faces.
    /// The detector is never freed: the process's end does that faster.
    pub fn detector(&self, eager: bool) -> Result<&'static Detector> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let pool = thread_pool(self.threads.unwrap_or_else(cores))?;
        let model = pool.install(|| self.model.load())?;
        let (min_face, thresholds) = match eager {
            true => (ANONYMIZE_MIN_FACE.into(), AnonymizeOptions::thresholds_for(&model)),
            false => (Options::DEFAULT.min_face, model.thresholds()),
        };
        let builder = Detector::builder()
            .model(model)
            .min_face(self.min_face.unwrap_or(min_face))
            .thresholds(self.thresholds.unwrap_or(thresholds))
            .min_confidence(self.min_confidence.unwrap_or(0.0))
            .scale_factor(self.scale_factor)
            .prewhiten(self.prewhiten)
            .select(self.select)
            .any_rotation(self.any_rotation)
            .backend(self.backend)
            .pool(pool)
            .max_pixels(self.max_pixels);
        let builder =
            self.max_face.into_iter().fold(builder, |builder, size| builder.max_face(size));
        Ok(Box::leak(Box::new(builder.build()?)))
    }
}

fn thresholds(text: &str) -> std::result::Result<[f32; 3], &'static str> {
    let values: Option<Vec<f32>> = text.split(',').map(|value| value.trim().parse().ok()).collect();
    values
        .and_then(|values| values.try_into().ok())
        .ok_or("expected three numbers, like 0.6,0.7,0.7")
}
