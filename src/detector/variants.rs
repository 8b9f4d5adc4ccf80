//! A detector's own networks under other options.

use std::sync::Arc;

use super::{Detector, DetectorBuilder, FaceSize, Options, Select};
use crate::backend::Runner;
use crate::backend::cpu::{Cpu, Precision};
use crate::cascade::Cascade;
use crate::model::{logit, probability};

/// Where a face is expected, each stage's logit may be lower by this.
const BENEFIT_OF_THE_DOUBT: f32 = 1.8;

impl Detector {
    /// As if it had been built for anonymizing.
    pub(crate) fn for_hiding(&self) -> Self {
        let choices = DetectorBuilder::clone(&self.choices).for_anonymizing(true);
        Self {
            options: choices.options_for(&self.model),
            choices: Arc::new(choices),
            ..self.clone()
        }
    }

    /// For a caller that drops faces by itself.
    pub(crate) fn unselective(&self) -> Self {
        self.with(Options { select: Select::All, min_confidence: 0.0, ..self.options })
    }

    /// It is the same whether or not this detector is for anonymizing, so that every command
    /// numbers a video's tracks alike.
    pub(crate) fn for_new_tracks(&self) -> Self {
        let preset = |is_anonymizing| {
            let choices = DetectorBuilder::clone(&self.choices);
            choices.for_anonymizing(is_anonymizing).options_for(&self.model)
        };
        self.with(Options {
            thresholds: preset(true).thresholds,
            min_face: preset(false).min_face,
            any_rotation: preset(false).any_rotation,
            is_for_hiding: false,
            min_confidence: 0.0,
            clips_boxes: true,
            select: Select::All,
            ..self.options
        })
    }

    pub(crate) fn for_known_tracks(&self) -> Self {
        let options = self.for_new_tracks().options;
        let lowered = |threshold| probability(logit(threshold) - BENEFIT_OF_THE_DOUBT);
        self.with(Options { thresholds: options.thresholds.map(lowered), ..options }).on_host()
    }

    /// For faces from this many pixels.
    pub(crate) fn for_faces_from(&self, pixels: f64) -> Self {
        self.with(Options { min_face: FaceSize::Pixels(pixels), ..self.options })
    }

    /// A few crops take the host less time than sending their frame to a GPU and waiting for it.
    fn on_host(self) -> Self {
        if self.cascade.is_on_host() {
            return self;
        }
        let runner = Runner::Host(Box::new(Cpu::new(&self.model, Precision::F32, self.isa)));
        Self { cascade: Arc::new(Cascade::new(runner, self.model.clone())), ..self }
    }

    fn with(&self, options: Options) -> Self {
        Self { options, ..self.clone() }
    }
}
