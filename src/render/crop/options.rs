//! The choices that frame a crop.

use crate::{FaceSize, Result};

pub(super) const LARGEST_SIDE: u32 = 8192;

/// How a crop is turned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Align {
    /// Not at all.
    #[default]
    None,
    /// About the box's centre, until the eyes are level.
    Eyes,
    /// By the least-squares similarity from the five keypoints to ArcFace's template. As in
    /// insightface, its frame is 128x128 if the crop's shorter side is a multiple of that and not
    /// of 112, and otherwise 112x112. The frame is scaled to that side and centred.
    ArcFace,
}

named!(Align { None => "none", Eyes => "eyes", ArcFace => "arcface" });

/// What happens where a crop would pass the photo's edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Fit {
    /// That part is filled.
    #[default]
    Pad,
    /// The crop moves inside the photo. If it is larger than the photo, the rest is filled.
    Shift,
    /// It is an error.
    Error,
}

named!(Fit { Pad => "pad", Shift => "shift", Error => "error" });

/// Red, green, blue and alpha, of a colour as CSS writes it, such as `white` or `#e8f0ff`.
pub fn parse_colour(text: &str) -> Result<[u8; 4]> {
    let colour = csscolorparser::parse(text)
        .map_err(|_| error!(InvalidOption, "{text:?} is not a colour, like white or #e8f0ff"))?;
    Ok(colour.to_rgba8())
}

/// How to [`crop`](super::crop). Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CropOptions {
    /// The crop's width and height: 160x160 by default.
    pub size: [u32; 2],
    /// Added to the box's width and height, half on each side: source pixels, or a share of the
    /// box's longer side. None by default.
    pub margin: FaceSize,
    /// How the crop is turned.
    pub align: Align,
    /// Stretches the box, clipped to the image, to the crop's shape, as FaceNet does. Otherwise
    /// the box is widened to that shape, and what lies outside the image is black or transparent.
    pub stretch: bool,
    /// Takes `size` as a shape alone, such as 35 by 45, and keeps the photo's own resolution.
    pub own_resolution: bool,
    /// From chin to crown, as a share of the crop's height, in place of a margin.
    pub head: Option<f32>,
    /// From the top to the eyes, as a share of the crop's height.
    pub eye_line: Option<f32>,
    /// What happens at the photo's edge.
    pub fit: Fit,
    /// What lies outside the photo, as red, green, blue and alpha, in place of black or nothing.
    pub fill: Option<[u8; 4]>,
}

impl Default for CropOptions {
    fn default() -> Self {
        Self {
            size: [160, 160],
            margin: FaceSize::Pixels(0.0),
            align: Align::None,
            stretch: false,
            own_resolution: false,
            head: None,
            eye_line: None,
            fit: Fit::Pad,
            fill: None,
        }
    }
}

impl CropOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let [width, height] = self.size;
        let margin = self.margin;
        let sides_fit = self.size.iter().all(|side| (1..=LARGEST_SIDE).contains(side));
        ensure!(
            sides_fit,
            InvalidOption,
            "a crop's sides are from 1 to {LARGEST_SIDE}, not {width}x{height}"
        );
        ensure!(
            (0.0..=1e5).contains(&self.margin_for(100.0)),
            InvalidOption,
            "a margin is from 0 to 100000, not {margin}"
        );
        let is_free =
            self.align != Align::ArcFace || !(self.stretch || self.margin_for(100.0) > 0.0);
        ensure!(
            is_free,
            InvalidOption,
            "ArcFace's template fixes the framing, so it takes no margin and no stretch"
        );
        for (share, name) in [(self.head, "the head"), (self.eye_line, "the eye line")] {
            let Some(share) = share else { continue };
            ensure!(
                (0.05..=1.0).contains(&share),
                InvalidOption,
                "{name} is from 5% to 100% of the crop's height, not {}%",
                share * 100.0
            );
            ensure!(
                self.align != Align::ArcFace && !self.stretch,
                InvalidOption,
                "{name} cannot be placed in a crop that is stretched, or fitted to ArcFace's template"
            );
        }
        let has_margin = self.margin_for(100.0) > 0.0;
        ensure!(
            self.head.is_none() || !has_margin,
            InvalidOption,
            "the head's size leaves no choice of margin"
        );
        Ok(())
    }

    /// A recogniser's crops are routinely enlarged and padded, so that is worth no warning.
    pub(crate) fn is_for_a_network(&self) -> bool {
        let is_plain = Self { margin: self.margin, align: self.align, ..Self::default() } == *self;
        self.align == Align::ArcFace || self.stretch || is_plain
    }

    pub(crate) fn margin_for(&self, longer_side: f32) -> f32 {
        match self.margin {
            FaceSize::Pixels(pixels) => pixels as f32,
            FaceSize::Percent(percent) => longer_side * percent as f32 / 100.0,
        }
    }
}
