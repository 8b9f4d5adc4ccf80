//! Colour that is named by code points (ITU-T H.273) instead of by a profile.

use moxcms::{CicpProfile, ColorProfile, MatrixCoefficients};
use rayon::prelude::*;

const BT_709: u16 = 1;
const UNSPECIFIED: u16 = 2;
const SRGB_CURVE: u16 = 13;
const PERCEPTUAL_QUANTIZER: u16 = 16;
const HYBRID_LOG_GAMMA: u16 = 18;
/// Paper white in an HDR picture, in candelas a square metre (ITU-R BT.2408).
const REFERENCE_WHITE: f32 = 203.0;
/// Light is kept as it is up to this share of white, and squeezed into the rest above it.
const KNEE: f32 = 0.75;
const CURVE_STEPS: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Space {
    pub primaries: u16,
    pub transfer: u16,
}

impl Space {
    pub fn is_hdr(self) -> bool {
        matches!(self.transfer, PERCEPTUAL_QUANTIZER | HYBRID_LOG_GAMMA)
    }

    /// An ICC profile that says the same, unless it is what an untagged image is taken to be.
    pub fn profile(self) -> Option<Vec<u8>> {
        if matches!(self.primaries, BT_709 | UNSPECIFIED) {
            return None;
        }
        self.described()?.encode().ok()
    }

    fn described(self) -> Option<ColorProfile> {
        let is_usual = self.is_hdr() || matches!(self.transfer, UNSPECIFIED | SRGB_CURVE);
        if self.primaries == moxcms::CicpColorPrimaries::Smpte432 as u16 && is_usual {
            // This one has the name that viewers show.
            return Some(ColorProfile::new_display_p3());
        }
        let transfer = if is_usual { SRGB_CURVE } else { self.transfer };
        let profile = ColorProfile::new_from_cicp(CicpProfile {
            color_primaries: u8::try_from(self.primaries).ok()?.try_into().ok()?,
            transfer_characteristics: u8::try_from(transfer).ok()?.try_into().ok()?,
            matrix_coefficients: MatrixCoefficients::Identity,
            full_range: true,
        });
        profile.red_trc.is_some().then_some(profile)
    }

    /// HDR pixels of three or four samples from 0 to `white`, as 8-bit sRGB.
    pub fn tone_mapped(self, samples: &[u16], channels: usize, white: u16) -> Vec<u8> {
        let light: Vec<f32> =
            (0..=white).map(|level| self.light(f32::from(level) / f32::from(white))).collect();
        let curve: Vec<u8> =
            (0..=CURVE_STEPS).map(|step| srgb_level(step as f32 / CURVE_STEPS as f32)).collect();
        let srgb = ColorProfile::new_srgb();
        let matrix = self.described().as_ref().unwrap_or(&srgb).transform_matrix(&srgb).to_f32().v;

        let mut bytes = vec![0; samples.len()];
        bytes.par_chunks_mut(channels).zip(samples.par_chunks(channels)).for_each(
            |(target, pixel)| {
                let [red, green, blue] =
                    [0, 1, 2].map(|colour| light[usize::from(pixel[colour].min(white))]);
                let colours =
                    matrix.map(|row| (row[0] * red + row[1] * green + row[2] * blue).max(0.0));
                // One gain for all three keeps the hue.
                let gain = squeeze(colours[0].max(colours[1]).max(colours[2]));
                for (byte, colour) in target.iter_mut().zip(colours) {
                    *byte = curve[((colour * gain).min(1.0) * CURVE_STEPS as f32) as usize];
                }
                if channels == 4 {
                    target[3] = (u32::from(pixel[3].min(white)) * 255 / u32::from(white)) as u8;
                }
            },
        );
        bytes
    }

    /// Linear light, where paper white is 1. The constants are those of ITU-R BT.2100.
    fn light(self, signal: f32) -> f32 {
        if self.transfer == PERCEPTUAL_QUANTIZER {
            let root = signal.powf(1.0 / 78.843_75);
            let ratio = (root - 0.835_937_5).max(0.0) / (18.851_562 - 18.6875 * root);
            return 10_000.0 * ratio.powf(1.0 / 0.159_301_76) / REFERENCE_WHITE;
        }
        let scene = if signal <= 0.5 {
            signal * signal / 3.0
        } else {
            (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0
        };
        1000.0 * scene.powf(1.2) / REFERENCE_WHITE
    }
}

/// The gain that brings any light under white.
fn squeeze(light: f32) -> f32 {
    if light <= KNEE {
        return 1.0;
    }
    let excess = (light - KNEE) / (1.0 - KNEE);
    (KNEE + (1.0 - KNEE) * excess / (1.0 + excess)) / light
}

fn srgb_level(light: f32) -> u8 {
    let signal =
        if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (255.0 * signal + 0.5) as u8
}
