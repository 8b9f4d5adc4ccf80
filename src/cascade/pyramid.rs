//! The scales at which P looks at an image.

use crate::geometry::Size;
use crate::model::Sweep;
use crate::{Remedy, Result};

/// The sizes of face to look for, in the image's pixels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FaceSizes {
    pub smallest: f64,
    pub largest: f64,
}

pub(crate) struct Pyramid {
    pub faces: FaceSizes,
    /// From the largest.
    pub scales: Vec<f64>,
}

impl Pyramid {
    /// Covers those faces, unless that takes over `most_pixels`.
    pub fn new(
        image: Size,
        faces: FaceSizes,
        sweep: Sweep,
        factor: f64,
        most_pixels: u64,
    ) -> Result<Self> {
        let FaceSizes { smallest, largest } = faces;
        ensure!(
            smallest <= largest,
            InvalidOption,
            "in this {image} image the smallest face, {smallest:.0} pixels, is larger than the \
             largest, {largest:.0}, so nothing would be searched"
        );
        let shorter = image.shorter_side() as f64;
        let mut scales = Vec::new();
        let mut scale = sweep.smallest_in_level / smallest;
        let mut pixels = 0.0;
        while shorter * scale >= sweep.smallest_in_level {
            scales.push(scale);
            pixels += image.width as f64 * image.height as f64 * scale * scale;
            if sweep.largest_in_level / scale >= largest {
                break;
            }
            scale *= factor;
        }
        if pixels > most_pixels as f64 {
            let error = error!(
                TooLarge,
                "finding faces from {smallest} pixels in a {image} image takes a pyramid of \
                 {pixels:.0} pixels, over the limit of {most_pixels}"
            );
            return Err(error.with_remedy(Remedy::SearchLess));
        }
        Ok(Self { faces, scales })
    }
}

/// An image's size at one scale.
pub(super) fn scaled(image: Size, scale: f64) -> Size {
    image.map(|side| (side as f64 * scale).ceil() as usize)
}
