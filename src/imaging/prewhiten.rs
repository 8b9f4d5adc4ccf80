//! Pre-whitening, of face crops and in front of the networks.

use crate::Pixels;
use crate::array::{Array, ArrayView, Deviation, Element};
use crate::geometry::Size;

/// When to scale an image by its own mean and contrast before the networks see it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Prewhiten {
    /// Only an image of low contrast. That rescues dim photos and leaves good ones alone.
    #[default]
    Auto,
    /// Every image.
    Always,
    /// No image.
    Never,
}

named!(Prewhiten { Auto => "auto", Always => "always", Never => "never" });

/// `(x - mean) / max(std, 1 / sqrt(n))` over all n values, as FaceNet-style recognisers expect.
///
/// ```
/// let crop = mtcnn::array::Array::from(vec![10_u8, 30]);
/// assert_eq!(mtcnn::prewhiten(&crop.view()).to_vec(), [-1.0, 1.0]);
/// ```
pub fn prewhiten<T: Element>(values: &ArrayView<T>) -> Array<f32> {
    let mean = values.mean().to_f64();
    let deviation = floored(values.std(Deviation::Population).to_f64(), values.len());
    values.map(|value| ((value.to_f64() - mean) / deviation) as f32)
}

fn floored(deviation: f64, count: usize) -> f64 {
    deviation.max((count as f64).sqrt().recip())
}

/// Gives a whitened image the spread of an ordinary photo.
const SPREAD: f64 = 0.5;
/// `Auto` whitens below this standard deviation, in 8-bit steps.
const LOW_CONTRAST: f64 = 24.0;
/// `Auto` amplifies no more than it would this deviation, so that noise stays faint.
const FAINTEST: f64 = 4.0;
/// Statistics come from a grid of this many rows by this many columns, at most.
const SAMPLED_SIDE: usize = 192;

/// The map from bytes to the networks' input: `gain * byte + offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scaling {
    pub gain: f32,
    pub offset: f32,
    /// The value outside the image.
    pub black: f32,
}

impl Scaling {
    pub const FIXED: Self =
        Self { gain: 1.0 / 128.0, offset: -127.5 / 128.0, black: -127.5 / 128.0 };
    pub const NONE: Self = Self { gain: 1.0, offset: 0.0, black: 0.0 };

    pub fn choose(pixels: Pixels, mode: Prewhiten) -> Self {
        if mode == Prewhiten::Never {
            return Self::FIXED;
        }
        let (mean, deviation) = sampled_mean_and_deviation(pixels);
        let is_faint = deviation < LOW_CONTRAST;
        let deviation = match mode {
            Prewhiten::Auto if !is_faint => return Self::FIXED,
            Prewhiten::Auto => deviation.max(FAINTEST),
            _ => deviation,
        };
        let gain = SPREAD / deviation;
        let centred = (-mean * gain) as f32;
        // Centring would lift a dim photo's black to grey, and faces are harder to find in that haze.
        let offset = if is_faint { centred.min(Self::FIXED.offset) } else { centred };
        // A flat, bright image's own black would be far below anything the networks have seen.
        Self { gain: gain as f32, offset, ..Self::FIXED }
    }
}

/// In whole numbers, which is exact and quick.
fn sampled_mean_and_deviation(pixels: Pixels) -> (f64, f64) {
    let Size { width, height } = pixels.size();
    let order = pixels.order();
    let step = |side: usize| side.div_ceil(SAMPLED_SIDE).max(1);
    let colours = order.colours();
    let mut count = 0_u64;
    let mut sum = 0;
    let mut squares = 0;
    for y in (0..height).step_by(step(height)) {
        for pixel in pixels.row(y).chunks(order.channels() * step(width)) {
            for value in colours.map(|colour| u64::from(pixel[colour])) {
                count += 1;
                sum += value;
                squares += value * value;
            }
        }
    }
    let deviation = ((count * squares - sum * sum) as f64).sqrt() / count as f64;
    (sum as f64 / count as f64, floored(deviation, count as usize))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PixelOrder;

    #[test]
    fn a_dim_photo_keeps_its_black_and_a_hazy_one_is_centred() {
        let scaled = |greys: [u8; 2]| {
            let pixels = Pixels::new(&greys, 2, 1, PixelOrder::Gray).unwrap();
            let Scaling { gain, offset, .. } = Scaling::choose(pixels, Prewhiten::Auto);
            greys.map(|grey| gain * f32::from(grey) + offset)
        };
        let black = Scaling::FIXED.black;
        assert_eq!(scaled([0, 16]), [black, black + 1.0]);
        assert_eq!(scaled([152, 168]), [-0.5, 0.5]);
    }
}
