//! An image as the networks see it: scaled, and perhaps turned. The turn costs no copy.

use super::{Mipmaps, Resampler, Scaling};
use crate::Cancel;
use crate::geometry::{Rect, Size, Turn};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub mipmaps: &'a Mipmaps<'a>,
    /// Which photo of its batch it shows.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU holds a batch"))]
    pub number: usize,
    pub scaling: Scaling,
    pub turn: Turn,
    /// Each rectangle stays in its place, but a network sees it from right to left.
    pub is_mirrored: bool,
    /// Samples come from the coarsest mipmap that is still this many times finer than they are.
    pub oversampling: f64,
    /// A back end looks at this before each piece of work.
    pub cancel: &'a Cancel,
}

impl<'a> View<'a> {
    /// After the turn.
    pub fn size(&self) -> Size {
        self.turn.size(self.mipmaps.full().size())
    }

    pub fn mirrored(&self) -> Self {
        Self { is_mirrored: !self.is_mirrored, ..*self }
    }

    /// Sets up a resampler to bring a rectangle of the turned image to `size`, and returns the
    /// source rows that it reads. Its own rows are those of the image before the turn.
    pub fn aim(&self, resampler: &mut Resampler, rect: Rect, size: Size) -> Vec<&'a [u8]> {
        let size = self.turn.size(size);
        let rect = self.turn.undo_rect(rect, self.mipmaps.full().size());
        let ratio = f64::min(rect.width() / size.width as f64, rect.height() / size.height as f64);
        let (source, scale) = self.mipmaps.source_for(ratio / self.oversampling);
        resampler.aim(source, rect.scaled(scale), size)
    }

    /// A rectangle as `[colour][row][column]`, for engines that take plain tensors.
    #[cfg(any(test, feature = "tract"))]
    pub fn planes(&self, rect: Rect, size: Size) -> Vec<f32> {
        let mut resampler = Resampler::default();
        let rows = self.aim(&mut resampler, rect, size);
        let unturned = self.turn.size(size);
        let pixels = resampler.all_rows(&rows, unturned, self.scaling);
        let mut planes = Vec::with_capacity(3 * size.area());
        for colour in self.mipmaps.full().order().colours() {
            for y in 0..size.height {
                for shown in 0..size.width {
                    let x = if self.is_mirrored { size.width - 1 - shown } else { shown };
                    let (column, row) = self.turn.undo(x as f64 + 0.5, y as f64 + 0.5, unturned);
                    planes.push(pixels[row as usize * unturned.width + column as usize][colour]);
                }
            }
        }
        planes
    }
}
