//! How a model's networks search an image, and what their outputs mean.

use super::Stage;
use crate::BoundingBox;
use crate::geometry::Rect;

/// Above this the pyramid has hundreds of levels that differ in nothing.
pub(crate) const LARGEST_SCALE_FACTOR: f64 = 0.99;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scheme {
    /// The authors': fixed sizes, and boxes moved by their corners. Caffe files, and format 1.
    Classic,
    /// Boxes as a centre and a size, seen with context, and judged by all stages. Format 2.
    Centred(Centred),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Centred {
    pub sweep: Sweep,
    pub refine: Framing,
    pub output: Framing,
    /// After each stage, the most IoU that a box may have with a better one.
    pub most_ious: [f32; 3],
    /// What each stage's threshold is compared with.
    pub scorings: [Scoring; 3],
    /// The confidence is the last score, plus this weight times the face's context prior.
    pub context_prior: f32,
    pub flip_augmentation: FlipAugmentation,
}

/// The pyramid that P was made for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sweep {
    /// The default smallest face, in the image's pixels.
    pub min_face: f64,
    /// The default step between levels.
    pub scale_factor: f64,
    /// In a level's pixels: the smallest face that P is relied on for.
    pub smallest_in_level: f64,
    /// And the largest.
    pub largest_in_level: f64,
}

/// A crop's side is `context` times the face's longer side, plus `margin` pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Framing {
    pub context: f64,
    pub margin: f64,
}

impl Framing {
    pub fn around(self, face: BoundingBox) -> Rect {
        let center = face.center();
        let side = self.context * f64::from(face.longer_side()) + self.margin;
        Rect::square(center.x.into(), center.y.into(), side)
    }
}

/// Which faces O sees again, mirrored.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FlipAugmentation {
    /// Those whose logit is within this of zero.
    pub doubt: f32,
    /// And for their keypoints, surer faces from this size.
    pub size: f32,
}

/// The logit of a candidate's being a face, as a weighted sum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scoring {
    /// For the logits of P, R and O. Those of later stages are zero.
    pub stages: [f32; 3],
    /// For the logarithm of the face's longer side.
    pub size: f32,
    /// O's weight gains this for each unit of that logarithm above the least. The larger a face,
    /// the more O can see, so a large hand that it doubts must not pass by its size.
    pub output_by_size: f32,
    pub bias: f32,
}

impl Scoring {
    /// Beyond these, a face's size says no more about whether it is real.
    const SMALLEST: f32 = 8.0;
    const LARGEST: f32 = 128.0;

    pub fn of(&self, logits: [f32; 3], side: f32) -> f32 {
        let weighted = logits.iter().zip(self.stages).map(|(logit, weight)| logit * weight);
        let log_side = side.clamp(Self::SMALLEST, Self::LARGEST).ln();
        let output_gain = self.output_by_size * (log_side - Self::SMALLEST.ln());
        weighted.sum::<f32>()
            + output_gain * logits[Stage::Output as usize]
            + self.size * log_side
            + self.bias
    }

    /// What P must say for a face of up to this size to score `floor`.
    pub fn lowest_first_logit(&self, floor: f32, largest: f32) -> f32 {
        let most_from_size = self.of([0.0; 3], 0.0).max(self.of([0.0; 3], largest));
        (floor - most_from_size) / self.stages[0]
    }
}

impl Scheme {
    /// Whether a confidence is the chance of a real face.
    pub fn is_calibrated(&self) -> bool {
        matches!(self, Self::Centred(_))
    }

    pub fn sweep(&self) -> Sweep {
        match self {
            Self::Classic => Sweep {
                min_face: 20.0,
                scale_factor: 0.709,
                smallest_in_level: 12.0,
                largest_in_level: 12.0,
            },
            Self::Centred(centred) => centred.sweep,
        }
    }

    /// How much finer than a network's input the pixels that it is resampled from must be.
    /// At 1, a level of half the size is the image's own mipmap.
    pub fn oversampling(&self) -> f64 {
        match self {
            Self::Classic => 2.0,
            Self::Centred(_) => 1.0,
        }
    }
}

pub(crate) fn logit(probability: f32) -> f32 {
    (probability / (1.0 - probability)).ln()
}

/// In the same order, but never so high that its probability rounds to 1.
pub(crate) fn short_of_certain(logit: f32) -> f32 {
    const SURE: f32 = 11.0;
    if logit > SURE { SURE + (logit - SURE).min(100.0).ln_1p() } else { logit }
}

pub(crate) fn probability(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_surest_faces_keep_their_order_below_a_confidence_of_one() {
        let confidences = [3.0, 11.0, 18.0, 30.0, 1e9].map(short_of_certain).map(probability);
        assert_eq!(confidences[0], probability(3.0));
        assert!(confidences.is_sorted_by(|lower, higher| lower < higher), "{confidences:?}");
        assert!(confidences[4] < 1.0);
    }
}
