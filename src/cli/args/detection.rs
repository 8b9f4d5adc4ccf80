//! The options that every detecting command shares.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, TypedValueParser};
use mtcnn::{Backend, Detector, DetectorBuilder, FaceSize, Photo, Prewhiten, Select};

use super::one_of;
use crate::cli::terminal::complain;

#[derive(Args)]
pub struct ModelArg {
    /// A folder of pnet/rnet/onet.onnx or of the authors' det1/2/3.caffemodel [default: v2, which is built in]
    #[arg(long, env = "MTCNN_MODEL", value_name = "DIR", value_parser = OsStringValueParser::new().map(PathBuf::from), hide_short_help = true)]
    model: Option<PathBuf>,
}

impl ModelArg {
    /// An empty variable counts as unset.
    pub fn chosen(&self) -> Option<&PathBuf> {
        self.model.as_ref().filter(|folder| !folder.as_os_str().is_empty())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Detection")]
pub struct DetectionArgs {
    /// Report faces from this confidence up: lower finds more [default: 0.5, for anonymize 0.26]
    #[arg(long, value_name = "X", allow_negative_numbers = true, conflicts_with = "thresholds")]
    threshold: Option<f32>,
    /// The smallest face to look for: pixels, or a share of the shorter side such as 5% [default: 12, for anonymize 9]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    min_face: Option<FaceSize>,
    /// The largest face to look for
    #[arg(long, value_name = "N", allow_negative_numbers = true, hide_short_help = true)]
    max_face: Option<FaceSize>,
    /// Each stage's threshold by itself, in place of --threshold
    #[arg(long, value_name = "P,R,O", value_parser = thresholds, hide_short_help = true)]
    thresholds: Option<[f32; 3]>,
    /// Drop weaker faces from the result
    #[arg(long, value_name = "X", allow_negative_numbers = true, hide_short_help = true)]
    min_confidence: Option<f32>,
    /// Each pyramid level's size over the last one's, up to 0.99 [default: 0.5]
    #[arg(long, value_name = "X", allow_negative_numbers = true, hide_short_help = true)]
    scale_factor: Option<f64>,
    /// Normalise brightness and contrast first; auto does so only for dim or flat photos
    #[arg(long, value_name = "WHEN", default_value_t, value_parser = one_of::<Prewhiten>(Prewhiten::NAMES), hide_short_help = true)]
    prewhiten: Prewhiten,
    /// Keep every face, or one a photo
    #[arg(long, value_name = "WHICH", default_value_t, value_parser = one_of::<Select>(Select::NAMES))]
    select: Select,
    /// Also search at 90, 180 and 270 degrees, as anonymize does in photos by default
    #[arg(long, hide_short_help = true)]
    any_rotation: bool,
    #[command(flatten)]
    model: ModelArg,
    /// What runs the networks; tract and gpu need the cargo features of those names
    #[arg(long, default_value_t, value_parser = one_of::<Backend>(Backend::NAMES), hide_short_help = true)]
    backend: Backend,
    /// With --backend gpu: part of its name, or its number from 0 [default: the best]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    adapter: Option<String>,
    /// The number of threads [default: all cores]
    #[arg(short = 'j', long, value_name = "N", hide_short_help = true)]
    threads: Option<usize>,
    /// Refuse larger images from their header
    #[arg(long, value_name = "N", default_value_t = Photo::DEFAULT_MAX_PIXELS, hide_short_help = true)]
    max_pixels: u64,
    /// Print the time and the candidates of each stage on standard error
    #[arg(long, hide_short_help = true)]
    pub timings: bool,
}

impl DetectionArgs {
    pub fn build(&self, builder: DetectorBuilder) -> mtcnn::Result<Detector> {
        if self.adapter.is_some() && self.backend != Backend::Gpu {
            complain("--adapter has no effect without --backend gpu");
        }
        let detector = builder.build()?;
        #[cfg(feature = "gpu")]
        if let Some(device) = detector.device() {
            if self.timings {
                crate::cli::terminal::say(format_args!("adapter: {}", device.name()));
            }
            if device.is_software() {
                complain(format_args!(
                    "warning: {} is a software adapter, and far slower than --backend native",
                    device.name()
                ));
            }
        }
        Ok(detector)
    }

    pub fn builder(&self) -> DetectorBuilder {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let mut builder = Detector::builder()
            .min_confidence(self.min_confidence.unwrap_or(0.0))
            .prewhiten(self.prewhiten)
            .select(self.select)
            .backend(self.backend)
            .adapter(self.adapter.clone().unwrap_or_default())
            .threads(self.threads.unwrap_or_else(cores))
            .timed(self.timings)
            .max_pixels(self.max_pixels);
        if let Some(model) = self.model.chosen() {
            builder = builder.model_from(model);
        }
        if self.any_rotation {
            builder = builder.any_rotation(true);
        }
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
        builder
    }

    /// For a job that is given its faces.
    pub fn mention_idle_search(&self) {
        for (flag, is_given) in [
            ("--threshold", self.threshold.is_some()),
            ("--thresholds", self.thresholds.is_some()),
            ("--min-face", self.min_face.is_some()),
            ("--max-face", self.max_face.is_some()),
            ("--scale-factor", self.scale_factor.is_some()),
            ("--prewhiten", self.prewhiten != Prewhiten::default()),
            ("--backend", self.backend != Backend::default()),
            ("--any-rotation", self.any_rotation),
        ] {
            if is_given {
                complain(format_args!("{flag} has no effect on the faces given with --faces"));
            }
        }
    }

    pub fn mention_idle_confidence(&self, detector: &Detector) {
        let [.., threshold] = detector.thresholds();
        if let Some(confidence) = self.min_confidence.filter(|&confidence| confidence < threshold) {
            complain(format_args!(
                "--min-confidence {confidence} has no effect under the threshold of {threshold}; \
                 to find more faces, lower --threshold"
            ));
        }
    }
}

fn thresholds(text: &str) -> Result<[f32; 3], &'static str> {
    let values: Option<Vec<f32>> = text.split(',').map(|value| value.trim().parse().ok()).collect();
    let three = values.and_then(|values| values.try_into().ok());
    three.ok_or("expected three numbers, like 0.6,0.7,0.7")
}
