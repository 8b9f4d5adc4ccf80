//! A model's thresholds and scheme, as the `mtcnn.*` entries of its ONNX files.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::Stage;
use super::onnx_proto::Entry;
use super::scheme::{
    Centred, FlipAugmentation, Framing, LARGEST_SCALE_FACTOR, Scheme, Scoring, Sweep,
};
use crate::Result;

const PREFIX: &str = "mtcnn.";
const INPUT_SIDES: RangeInclusive<usize> = 8..=128;
const WEIGHTS: RangeInclusive<f32> = -100.0..=100.0;
const SCORE_KEYS: [&str; 3] = ["score_pnet", "score_rnet", "score_onet"];

/// One file's entries. A Caffe file has none.
#[derive(Default)]
pub(super) struct Metadata(pub Vec<Entry>);

impl Metadata {
    fn text(&self, key: &str) -> Option<&str> {
        let entry = self.0.iter().find(|entry| entry.key.strip_prefix(PREFIX) == Some(key))?;
        Some(&entry.value)
    }

    fn number<T: FromStr + PartialOrd + Display>(
        &self,
        key: &str,
        range: RangeInclusive<T>,
    ) -> Result<T> {
        let Some(text) = self.text(key) else {
            return Err(error!(InvalidModel, "it is cut off, or lacks the metadata {PREFIX}{key}"));
        };
        match text.parse() {
            Ok(value) if range.contains(&value) => Ok(value),
            _ => Err(error!(
                InvalidModel,
                "its {key} {text:?} is not a number from {} to {}",
                range.start(),
                range.end()
            )),
        }
    }

    pub fn is_classic(&self) -> Result<bool> {
        match self.text("format") {
            None | Some("1") => Ok(true),
            Some("2") => Ok(false),
            Some(other) => {
                Err(error!(InvalidModel, "model format {other:?} needs a newer release"))
            }
        }
    }

    /// Only a classic file may go without.
    pub fn threshold(&self) -> Result<Option<f32>> {
        if self.text("threshold").is_none() && self.is_classic()? {
            return Ok(None);
        }
        self.number("threshold", 0.0..=1.0).map(Some)
    }

    pub fn input_side(&self, stage: Stage) -> Result<usize> {
        if self.is_classic()? {
            Ok(stage.classic_input_side())
        } else {
            self.number("size", INPUT_SIDES)
        }
    }

    pub fn most_iou(&self) -> Result<f32> {
        self.number("overlap", 0.0..=1.0)
    }

    pub fn sweep(&self) -> Result<Sweep> {
        let smallest_in_level = self.number("smallest_in_level", 2.0..=128.0)?;
        Ok(Sweep {
            min_face: self.number("min_face", 1.0..=4096.0)?,
            scale_factor: self.number("scale_factor", 0.1..=LARGEST_SCALE_FACTOR)?,
            smallest_in_level,
            largest_in_level: self.number("largest_in_level", smallest_in_level..=256.0)?,
        })
    }

    pub fn framing(&self) -> Result<Framing> {
        Ok(Framing {
            context: self.number("context", 0.5..=8.0)?,
            margin: self.number("margin", 0.0..=256.0)?,
        })
    }

    pub fn scoring(&self, stage: Stage) -> Result<Scoring> {
        let mut stages = [0.0; 3];
        for earlier in 0..=stage as usize {
            // P's cells are picked by their logit, which must therefore count for a face.
            let range = if stage == Stage::Propose { 0.01..=*WEIGHTS.end() } else { WEIGHTS };
            stages[earlier] = self.number(SCORE_KEYS[earlier], range)?;
        }
        let output_by_size = match stage {
            Stage::Output => self.number("score_onet_by_size", WEIGHTS)?,
            Stage::Propose | Stage::Refine => 0.0,
        };
        Ok(Scoring {
            stages,
            output_by_size,
            size: self.number("score_size", WEIGHTS)?,
            bias: self.number("score_bias", WEIGHTS)?,
        })
    }

    pub fn context_prior(&self) -> Result<f32> {
        self.number("score_company", WEIGHTS)
    }

    pub fn flip_augmentation(&self) -> Result<FlipAugmentation> {
        Ok(FlipAugmentation {
            doubt: self.number("mirror_doubt", 0.0..=100.0)?,
            size: self.number("mirror_size", 0.0..=1e6)?,
        })
    }

    /// What one of a model's files holds. The threshold comes last, so a cut file lacks it.
    pub fn describing(stage: Stage, input_side: usize, scheme: &Scheme, threshold: f32) -> Self {
        let mut metadata = Self::default();
        match scheme {
            Scheme::Classic => metadata.add("format", 1),
            Scheme::Centred(centred) => {
                metadata.add("format", 2);
                metadata.add("size", input_side);
                metadata.add_centred(stage, centred);
            }
        }
        metadata.add("threshold", threshold);
        metadata
    }

    fn add_centred(&mut self, stage: Stage, centred: &Centred) {
        let Centred {
            sweep,
            refine,
            output,
            most_ious,
            scorings,
            context_prior,
            flip_augmentation,
        } = centred;
        self.add("overlap", most_ious[stage as usize]);
        match stage {
            Stage::Propose => {
                self.add("min_face", sweep.min_face);
                self.add("scale_factor", sweep.scale_factor);
                self.add("smallest_in_level", sweep.smallest_in_level);
                self.add("largest_in_level", sweep.largest_in_level);
            }
            Stage::Refine => self.add_framing(refine),
            Stage::Output => {
                self.add_framing(output);
                self.add("mirror_doubt", flip_augmentation.doubt);
                self.add("mirror_size", flip_augmentation.size);
            }
        }
        let scoring = &scorings[stage as usize];
        for (key, weight) in SCORE_KEYS[..=stage as usize].iter().zip(scoring.stages) {
            self.add(key, weight);
        }
        if stage == Stage::Output {
            self.add("score_onet_by_size", scoring.output_by_size);
            self.add("score_company", context_prior);
        }
        self.add("score_size", scoring.size);
        self.add("score_bias", scoring.bias);
    }

    fn add_framing(&mut self, framing: &Framing) {
        self.add("context", framing.context);
        self.add("margin", framing.margin);
    }

    fn add(&mut self, key: &str, value: impl Display) {
        self.0.push(Entry { key: format!("{PREFIX}{key}"), value: value.to_string() });
    }
}
