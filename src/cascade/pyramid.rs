//! The scales at which P looks at an image.

use crate::Result;

/// The side of P's window.
pub(super) const WINDOW: usize = 12;

pub(crate) struct Pyramid {
    scales: Vec<f64>,
}

impl Pyramid {
    /// Covers faces from `smallest` to `largest` pixels, unless that takes over `most_pixels`.
    pub fn new(
        size: [usize; 2],
        [smallest, largest]: [f64; 2],
        factor: f64,
        most_pixels: u64,
    ) -> Result<Self> {
        let (window, shorter) = (WINDOW as f64, size[0].min(size[1]) as f64);
        let (mut scales, mut scale, mut pixels) = (Vec::new(), window / smallest, 0.0);
        while shorter * scale >= window && smallest <= largest {
            scales.push(scale);
            pixels += size[0] as f64 * size[1] as f64 * scale * scale;
            if window / scale >= largest {
                break;
            }
            scale *= factor;
        }
        ensure!(
            pixels <= most_pixels as f64,
            TooLarge,
            "finding faces from {smallest} pixels in a {}x{} image takes a pyramid of {pixels:.0} pixels, over \
             the limit of {most_pixels}: raise --min-face, lower --scale-factor or raise --max-pixels",
            size[0],
            size[1]
        );
        Ok(Self { scales })
    }

    /// Each level's scale, and its width and height for an image of this size.
    pub fn levels(&self, size: [usize; 2]) -> impl Iterator<Item = (f64, [usize; 2])> {
        self.scales
            .iter()
            .map(move |&scale| (scale, size.map(|side| (side as f64 * scale).ceil() as usize)))
    }
}
