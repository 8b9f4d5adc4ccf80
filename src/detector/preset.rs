//! The defaults that depend on the model and on the job.

use crate::Model;
use crate::model::{Scheme, logit, probability};

/// For anonymizing, a classic model's odds of a face are multiplied by these at each stage.
const CLASSIC_ODDS_FACTORS: [f32; 3] = [0.85, 0.8, 0.6];
/// A calibrated model's final logit is lowered by this. The built-in one then touches just under 4
/// in 100 of the held-aside photos that have no face.
const LOWER_LOGIT: f32 = 1.0;
const SMALLER_FACES: f64 = 0.75;

pub(crate) struct Preset {
    pub min_face: f64,
    pub thresholds: [f32; 3],
}

impl Preset {
    pub fn plain(model: &Model) -> Self {
        Self { min_face: model.scheme().sweep().min_face, thresholds: model.thresholds() }
    }

    /// A missed face costs more here than a false one.
    pub fn anonymizing(model: &Model) -> Self {
        let plain = Self::plain(model);
        let thresholds = match model.scheme() {
            Scheme::Classic => std::array::from_fn(|stage| {
                let threshold = plain.thresholds[stage];
                let face = threshold * CLASSIC_ODDS_FACTORS[stage];
                face / (face + (1.0 - threshold))
            }),
            Scheme::Centred(_) => {
                let lowered = probability(logit(plain.thresholds[2]) - LOWER_LOGIT);
                // In hundredths, so that it can be typed.
                model.thresholds_at((lowered * 100.0).floor() / 100.0)
            }
        };
        Self { min_face: (plain.min_face * SMALLER_FACES).max(1.0), thresholds }
    }
}
