//! JPEG, at the quality of the photo's own file.

use std::borrow::Cow;

use jpeg_encoder::{
    ChromaSubsamplingMethod, ColorType, Encoder, QuantizationTableType, SamplingFactor,
};

use super::{Format, profile_of};
use crate::photo::Quality;
use crate::{Photo, Result};

const USUAL_QUALITY: u8 = 95;
/// For a photo that another codec has smoothed already.
const SECOND_HAND_QUALITY: u8 = 88;

pub(super) fn encode(photo: &Photo, source: &Quality, quality: Option<u8>) -> Result<Vec<u8>> {
    let width = Format::Jpeg.short_side(photo.width)?;
    let height = Format::Jpeg.short_side(photo.height)?;
    let mut file = Vec::new();
    let usual = if matches!(source, Quality::Lossy | Quality::WebP { .. }) {
        SECOND_HAND_QUALITY
    } else {
        USUAL_QUALITY
    };
    let mut encoder = Encoder::new(&mut file, quality.unwrap_or(usual));
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    encoder.set_sampling_factor(sampling(source));
    if let (Quality::Jpeg(own), None) = (source, quality) {
        // With the same tables, a block that was not touched loses almost nothing more.
        let table = |steps: [u16; 64]| {
            QuantizationTableType::Custom(Box::new(steps.map(|step| step.min(255))))
        };
        encoder.set_quantization_tables(table(own.luma), table(own.chroma));
    }
    if let Some(profile) = profile_of(photo) {
        encoder.add_icc_profile(profile).map_err(|cause| Format::Jpeg.failure(cause))?;
    }
    let colours = if photo.order.channels() < 3 { ColorType::Luma } else { ColorType::Rgb };
    encoder
        .encode(&over_white(photo), width, height, colours)
        .map_err(|cause| Format::Jpeg.failure(cause))?;
    Ok(file)
}

fn sampling(source: &Quality) -> SamplingFactor {
    match source {
        Quality::Jpeg(own) => match (own.chroma_step.width, own.chroma_step.height) {
            (2.., 2..) => SamplingFactor::F_2_2,
            (2.., _) | (_, 2..) => SamplingFactor::F_2_1,
            _ => SamplingFactor::F_1_1,
        },
        Quality::Lossy | Quality::WebP { .. } => SamplingFactor::F_2_2,
        Quality::Unknown | Quality::Compressed => SamplingFactor::F_1_1,
    }
}

fn over_white(photo: &Photo) -> Cow<'_, [u8]> {
    if !photo.has_alpha() {
        return Cow::Borrowed(&photo.data);
    }
    let colours = photo.order.channels() - 1;
    let mut data = Vec::with_capacity(photo.data.len());
    for pixel in photo.data.chunks_exact(colours + 1) {
        let alpha = u16::from(pixel[colours]);
        let darkness = |value: u8| ((u16::from(255 - value) * alpha + 127) / 255) as u8;
        data.extend(pixel[..colours].iter().map(|&value| 255 - darkness(value)));
    }
    Cow::Owned(data)
}
