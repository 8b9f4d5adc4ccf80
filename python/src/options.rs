//! Python's `Options`, as a builder's settings.

use mtcnn::{DetectorBuilder, Suppression};
use pyo3::prelude::*;

use crate::convert::{chosen, raised};

/// `None` leaves the library's default.
#[derive(FromPyObject)]
pub struct Options {
    min_face_size: Option<String>,
    max_face_size: Option<String>,
    threshold: Option<f32>,
    threshold_pnet: Option<f32>,
    threshold_rnet: Option<f32>,
    threshold_onet: Option<f32>,
    nms_pnet1: Option<f32>,
    nms_pnet2: Option<f32>,
    nms_rnet: Option<f32>,
    nms_onet: Option<f32>,
    fit_to_image: bool,
    min_confidence: Option<f32>,
    scale_factor: Option<f64>,
    prewhiten: Option<String>,
    select: Option<String>,
    any_rotation: Option<bool>,
    max_pixels: Option<u64>,
    pub threads: Option<usize>,
    backend: Option<String>,
}

impl Options {
    pub fn apply_to(&self, mut builder: DetectorBuilder) -> PyResult<DetectorBuilder> {
        let size = |text: &str| text.parse::<mtcnn::FaceSize>().map_err(raised);
        if let Some(text) = &self.min_face_size {
            builder = builder.min_face(size(text)?);
        }
        if let Some(text) = &self.max_face_size {
            builder = builder.max_face(size(text)?);
        }
        if let Some(confidence) = self.threshold {
            builder = builder.threshold(confidence);
        }
        if let Some(confidence) = self.min_confidence {
            builder = builder.min_confidence(confidence);
        }
        if let Some(factor) = self.scale_factor {
            builder = builder.scale_factor(factor);
        }
        if let Some(name) = &self.prewhiten {
            builder = builder.prewhiten(chosen("prewhiten", name)?);
        }
        if let Some(name) = &self.select {
            builder = builder.select(chosen("select", name)?);
        }
        if let Some(pixels) = self.max_pixels {
            builder = builder.max_pixels(pixels);
        }
        if let Some(enabled) = self.any_rotation {
            builder = builder.any_rotation(enabled);
        }
        let given = [self.threshold_pnet, self.threshold_rnet, self.threshold_onet];
        if given.iter().any(Option::is_some) {
            let defaults = builder.clone().build().map_err(raised)?.thresholds();
            builder = builder
                .thresholds(std::array::from_fn(|stage| given[stage].unwrap_or(defaults[stage])));
        }
        if let Some(name) = &self.backend {
            builder = builder.backend(chosen("backend", name)?);
        }
        let mut suppression = Suppression::default();
        suppression.within_level = self.nms_pnet1;
        suppression.propose = self.nms_pnet2;
        suppression.refine = self.nms_rnet;
        suppression.output = self.nms_onet;
        Ok(builder.suppression(suppression).clip_boxes(self.fit_to_image))
    }
}
