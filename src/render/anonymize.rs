//! Hiding faces.

use std::f32::consts::SQRT_2;

use super::Mark;
use crate::imaging::resample_to_bytes;
use crate::{BoundingBox, Photo, Pixels, Result};

/// Blurring and pixelating keep only this many colours along the mask's longer side, so their
/// strength follows the face's size.
const BLUR_CELLS: f32 = 3.0;
const MOSAIC_CELLS: f32 = 4.0;
/// The blur's grid is enlarged to this, and then to the mask, which rounds off its corners.
const SMOOTHING: usize = 2;
/// The soft rim outside a blurred ellipse, as a share of its radius.
const FEATHER: f32 = 0.12;

/// What replaces a face.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Method {
    /// A smooth wash of its colours.
    #[default]
    Blur,
    /// A few large blocks.
    Pixelate,
    /// Opaque black, which keeps nothing at all.
    Solid,
}

/// The outline of what is replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Mask {
    /// The ellipse through the corners of the grown box, so it covers all of the box.
    #[default]
    Ellipse,
    /// The grown box.
    Box,
}

/// How to [`anonymize`]. Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct AnonymizeOptions {
    /// What replaces a face.
    pub method: Method,
    /// The outline of what is replaced.
    pub mask: Mask,
    /// The share by which a box's width and height grow first: 0.1 by default, and at most 4.
    pub grow: f32,
}

impl Default for AnonymizeOptions {
    fn default() -> Self {
        Self { method: Method::Blur, mask: Mask::Ellipse, grow: 0.1 }
    }
}

impl AnonymizeOptions {
    /// A model's default thresholds, lowered: a missed face costs more here than a false one.
    pub fn thresholds_for(model: &crate::Model) -> [f32; 3] {
        crate::detector::Preset::anonymizing(model).thresholds
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (0.0..=4.0).contains(&self.grow),
            InvalidOption,
            "growth is from 0 to 4, not {}",
            self.grow
        );
        Ok(())
    }
}

/// Hides faces in place, in the alpha channel too. Colour under fully transparent pixels is erased
/// throughout, since no one can check by eye what it shows. After an error the photo is unchanged.
///
/// A detector misses some faces: look at the result before you publish it.
pub fn anonymize(
    photo: &mut Photo,
    faces: impl IntoIterator<Item: Into<Mark>>,
    options: &AnonymizeOptions,
) -> Result<()> {
    options.check()?;
    let boxes = faces.into_iter().map(|face| face.into().visible_in(photo));
    let mut boxes = boxes.collect::<Result<Vec<_>>>()?;
    // Small faces go first, so that their finer grids never redraw part of a large face's mask.
    boxes.sort_by(|a, b| a.area().total_cmp(&b.area()));
    boxes.into_iter().try_for_each(|bbox| hide(photo, bbox, options))?;
    if photo.has_alpha() {
        let pixels = photo.data.chunks_exact_mut(photo.order.channels());
        pixels.filter(|pixel| pixel.last() == Some(&0)).for_each(|pixel| pixel.fill(0));
    }
    Ok(())
}

fn hide(photo: &mut Photo, face: BoundingBox, options: &AnonymizeOptions) -> Result<()> {
    let is_ellipse = options.mask == Mask::Ellipse;
    let reach = (1.0 + options.grow) * if is_ellipse { SQRT_2 } else { 1.0 };
    // The extra pixel takes in every pixel that the box touches at all.
    let (center, radii) =
        (face.center(), [face.width, face.height].map(|side| (side + 1.0) * reach / 2.0));
    let feather = if is_ellipse && options.method == Method::Blur { FEATHER } else { 0.0 };
    let outer = BoundingBox::around(
        center,
        2.0 * radii[0] * (1.0 + feather),
        2.0 * radii[1] * (1.0 + feather),
    );
    let [left, top, right, bottom] = Mark::from(outer).visible_in(photo)?.corners();
    let area = [left.floor(), top.floor(), right.ceil(), bottom.ceil()].map(|edge| edge as usize);
    let cover = cover_for(photo, area, options.method)?;

    let (channels, width) = (photo.order.channels(), photo.width as usize);
    for (y, cover) in (area[1]..).zip(cover.chunks_exact((area[2] - area[0]) * channels)) {
        let row = photo.data[(y * width + area[0]) * channels..].chunks_exact_mut(channels);
        for ((x, pixel), cover) in (area[0]..).zip(row).zip(cover.chunks_exact(channels)) {
            let offset =
                [(x as f32 + 0.5 - center.x) / radii[0], (y as f32 + 0.5 - center.y) / radii[1]];
            let beyond = (offset[0].powi(2) + offset[1].powi(2)).sqrt() - 1.0;
            if !is_ellipse || beyond <= 0.0 {
                pixel.copy_from_slice(cover);
            } else if beyond < feather {
                for (value, &cover) in pixel.iter_mut().zip(cover) {
                    *value = (f32::from(cover)
                        + (f32::from(*value) - f32::from(cover)) * beyond / feather
                        + 0.5) as u8;
                }
            }
        }
    }
    Ok(())
}

/// The pixels that replace an area (left, top, right, bottom).
fn cover_for(photo: &Photo, area: [usize; 4], method: Method) -> Result<Vec<u8>> {
    let (size, channels) = ([area[2] - area[0], area[3] - area[1]], photo.order.channels());
    if method == Method::Solid {
        let mut black = vec![0; channels];
        black[channels - 1] = if photo.has_alpha() { u8::MAX } else { 0 };
        return Ok(black.repeat(size[0] * size[1]));
    }
    let cells = if method == Method::Blur { BLUR_CELLS } else { MOSAIC_CELLS };
    let grid = size
        .map(|side| (side as f32 * cells / size[0].max(size[1]) as f32).round().max(1.0) as usize);
    let colours = resample_to_bytes(photo.pixels(), area.map(|edge| edge as f64), grid);
    if method == Method::Pixelate {
        let cell = |index: usize| {
            (index / size[0] * grid[1] / size[1]) * grid[0] + index % size[0] * grid[0] / size[0]
        };
        return Ok((0..size[0] * size[1])
            .flat_map(|index| &colours[cell(index) * channels..][..channels])
            .copied()
            .collect());
    }
    let enlarge = |data: &[u8], [width, height]: [usize; 2], to| -> Result<Vec<u8>> {
        let source = Pixels::new(data, width as u32, height as u32, photo.order)?;
        Ok(resample_to_bytes(source, [0.0, 0.0, width as f64, height as f64], to))
    };
    let finer = grid.map(|side| side * SMOOTHING);
    enlarge(&enlarge(&colours, grid, finer)?, finer, size)
}
