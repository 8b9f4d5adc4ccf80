//! What a mask shows: a blur, a mosaic or black.

use super::outline::Area;
use super::{AnonymizeOptions, Method};
use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::{Photo, Pixels, Result};

/// Blurring and pixelating keep only this many colours along the mask's longer side, so their
/// strength follows the face's size.
const BLUR_CELLS: f32 = 3.0;
const MOSAIC_CELLS: f32 = 4.0;
/// In pixels. Under a finer mosaic, a tiny face looks much as it did.
const SMALLEST_CELL: f32 = 6.0;
/// The blur's grid is enlarged to this, and then to the mask, which rounds off its corners.
const SMOOTHING: usize = 2;

/// The pixels that replace an area.
pub(super) fn cover_for(photo: &Photo, area: &Area, options: &AnonymizeOptions) -> Result<Vec<u8>> {
    let method = options.method;
    let size = area.size();
    let channels = photo.order.channels();
    if method == Method::Solid {
        let mut black = vec![0; channels];
        black[channels - 1] = if photo.has_alpha() { u8::MAX } else { 0 };
        return Ok(black.repeat(size.area()));
    }
    let longer_side = size.width.max(size.height) as f32;
    let cells = match method {
        Method::Blur => BLUR_CELLS,
        _ => MOSAIC_CELLS.min(longer_side / SMALLEST_CELL),
    } / options.strength;
    let grid = size.map(|side| (side as f32 * cells / longer_side).round().max(1.0) as usize);
    let colours = resample_to_bytes(photo.pixels(), area.rect(), grid);
    if method == Method::Pixelate {
        let mut blocks = Vec::with_capacity(size.area() * channels);
        for y in 0..size.height {
            for x in 0..size.width {
                let cell = y * grid.height / size.height * grid.width + x * grid.width / size.width;
                blocks.extend(&colours[cell * channels..][..channels]);
            }
        }
        return Ok(blocks);
    }
    let enlarge = |data: &[u8], from: Size, to: Size| -> Result<Vec<u8>> {
        let source = Pixels::new(data, from.width as u32, from.height as u32, photo.order)?;
        Ok(resample_to_bytes(source, Rect::of_size(from), to))
    };
    let finer = grid.map(|side| side * SMOOTHING);
    // Widening costs the most, so it is done while there are few rows.
    let wide = Size { width: size.width, ..finer };
    let smooth = enlarge(&colours, grid, finer)?;
    enlarge(&enlarge(&smooth, finer, wide)?, wide, size)
}
