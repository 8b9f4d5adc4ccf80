//! The choices that a detector is built with.

use std::fmt;
use std::str::FromStr;

use crate::geometry::Size;
use crate::model::LARGEST_SCALE_FACTOR;
use crate::{BoundingBox, Error, Prewhiten, Result, Suppression};

/// The size of a face. It converts from a number of pixels, and parses from `"40"` or `"5%"`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum FaceSize {
    /// In pixels.
    Pixels(f64),
    /// In hundredths of the image's shorter side.
    Percent(f64),
}

impl FaceSize {
    pub(crate) fn pixels(self, shorter_side: usize) -> f64 {
        match self {
            Self::Pixels(pixels) => pixels,
            Self::Percent(percent) => (shorter_side as f64 * percent / 100.0).max(1.0),
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let valid = match self {
            Self::Pixels(pixels) => pixels >= 1.0 && pixels.is_finite(),
            Self::Percent(percent) => percent > 0.0 && percent <= 100.0,
        };
        ensure!(
            valid,
            InvalidOption,
            "a face size is at least 1 pixel, or a share over 0% and up to 100%, not {self}"
        );
        Ok(())
    }
}

impl From<u32> for FaceSize {
    fn from(pixels: u32) -> Self {
        Self::Pixels(pixels.into())
    }
}

impl FromStr for FaceSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let size = match text.strip_suffix('%') {
            Some(number) => number.parse().map(Self::Percent),
            None => text.parse().map(Self::Pixels),
        };
        size.map_err(|_| {
            error!(InvalidOption, "{text:?} is neither pixels, like 40, nor a share, like 5%")
        })
    }
}

impl fmt::Display for FaceSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pixels(pixels) => write!(f, "{pixels}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// Which of an image's faces to keep.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Select {
    /// Every face.
    #[default]
    All,
    /// The one with the largest box.
    Largest,
    /// The most confident one.
    Confident,
    /// The one whose area, less twice its squared distance from the image's centre, is greatest.
    Center,
}

named!(Select { All => "all", Largest => "largest", Confident => "confident", Center => "center" });

impl Select {
    pub(crate) fn apply<T>(
        self,
        faces: Vec<T>,
        image: Size,
        box_and_confidence: impl Fn(&T) -> (BoundingBox, f32),
    ) -> Vec<T> {
        if self == Self::All {
            return faces;
        }
        let merit = |face: &T| {
            let (bbox, confidence) = box_and_confidence(face);
            let across = bbox.center().x - image.width as f32 / 2.0;
            let down = bbox.center().y - image.height as f32 / 2.0;
            match self {
                Self::Largest => bbox.area(),
                Self::Center => bbox.area() - 2.0 * (across.powi(2) + down.powi(2)),
                _ => confidence,
            }
        };
        faces.into_iter().min_by(|a, b| merit(b).total_cmp(&merit(a))).into_iter().collect()
    }
}

/// What runs the networks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Backend {
    /// This crate's own kernels. They multiply 16-bit integers where that is faster, unless the
    /// model is of the classic cascade.
    #[default]
    Native,
    /// tract-onnx, which is slower. It needs the cargo feature `tract`.
    Tract,
    /// A GPU of any maker, through wgpu. It needs the cargo feature `gpu`.
    Gpu,
    /// The same kernels as `Native`, always in 32-bit floats, as the other back ends are.
    NativeF32,
}

named!(Backend { Native => "native", NativeF32 => "native-f32", Tract => "tract", Gpu => "gpu" });

impl Backend {
    /// The instruction set that the native kernels use on this CPU, such as `"avx2"`.
    pub fn native_kernel() -> &'static str {
        crate::simd::Isa::selected().name()
    }
}

/// A detector's settings, with the model's defaults filled in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Options {
    pub min_face: FaceSize,
    pub max_face: Option<FaceSize>,
    pub thresholds: [f32; 3],
    pub suppression: Suppression,
    pub clips_boxes: bool,
    pub min_confidence: f32,
    pub scale_factor: f64,
    pub prewhiten: Prewhiten,
    pub select: Select,
    pub any_rotation: bool,
    /// Whether a missed face costs more than a false one.
    pub is_for_hiding: bool,
    pub backend: Backend,
    pub max_pixels: u64,
    pub is_timed: bool,
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        use FaceSize::{Percent, Pixels};
        self.min_face.check()?;
        self.max_face.map_or(Ok(()), FaceSize::check)?;
        if let (Pixels(min), Some(Pixels(max))) | (Percent(min), Some(Percent(max))) =
            (self.min_face, self.max_face)
        {
            ensure!(
                min <= max,
                InvalidOption,
                "the smallest face, {min}, is larger than the largest, {max}"
            );
        }
        for threshold in self.thresholds {
            ensure!(
                (0.0..=1.0).contains(&threshold),
                InvalidOption,
                "a threshold is from 0 to 1, not {threshold}"
            );
        }
        for overlap in self.suppression.to_array().into_iter().flatten() {
            ensure!(
                (0.0..=1.0).contains(&overlap),
                InvalidOption,
                "an overlap is from 0 to 1, not {overlap}"
            );
        }
        let confidence = self.min_confidence;
        let factor = self.scale_factor;
        ensure!(
            (0.0..=1.0).contains(&confidence),
            InvalidOption,
            "a confidence is from 0 to 1, not {confidence}"
        );
        ensure!(
            factor > 0.0 && factor <= LARGEST_SCALE_FACTOR,
            InvalidOption,
            "the scale factor is above 0 and at most {LARGEST_SCALE_FACTOR}, not {factor}"
        );
        ensure!(self.max_pixels > 0, InvalidOption, "the pixel limit is at least 1");
        Ok(())
    }
}
