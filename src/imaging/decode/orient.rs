//! Applies an EXIF orientation. Most phone photos have one, so it is done in parallel bands.

use image::metadata::Orientation;
use rayon::prelude::*;

use super::Photo;

/// Enough rows that a turn reads whole cache lines of the source.
const BAND_ROWS: usize = 32;

pub(super) fn upright(photo: Photo, orientation: Orientation) -> Photo {
    let (right, down) = (photo.width as isize - 1, photo.width as isize);
    let bottom = (photo.height as isize - 1) * down;
    // The source of the first pixel, then the steps for a column and for a row.
    let steps = match orientation {
        Orientation::NoTransforms => return photo,
        Orientation::FlipHorizontal => [right, -1, down],
        Orientation::Rotate180 => [bottom + right, -1, -down],
        Orientation::FlipVertical => [bottom, 1, -down],
        Orientation::Rotate90FlipH => [0, down, 1],
        Orientation::Rotate90 => [bottom, -down, 1],
        Orientation::Rotate270FlipH => [bottom + right, -down, -1],
        Orientation::Rotate270 => [right, down, -1],
    };
    let swaps_sides = orientation.to_exif() >= 5;
    let (width, height) =
        if swaps_sides { (photo.height, photo.width) } else { (photo.width, photo.height) };
    let rearrange = [rearranged::<1>, rearranged::<2>, rearranged::<3>, rearranged::<4>];
    let data = rearrange[photo.order.channels() - 1](&photo.data, width as usize, steps);
    Photo { width, height, data, ..photo }
}

fn rearranged<const N: usize>(
    source: &[u8],
    width: usize,
    [first, across, down]: [isize; 3],
) -> Vec<u8> {
    let (mut data, source) = (vec![0; source.len()], source.as_chunks::<N>().0);
    data.as_chunks_mut::<N>().0.par_chunks_mut(BAND_ROWS * width).enumerate().for_each(
        |(index, band)| {
            for left in (0..width).step_by(BAND_ROWS) {
                for (y, row) in (index * BAND_ROWS..).zip(band.chunks_exact_mut(width)) {
                    for (x, pixel) in (left..).zip(&mut row[left..width.min(left + BAND_ROWS)]) {
                        *pixel = source[(first + x as isize * across + y as isize * down) as usize];
                    }
                }
            }
        },
    );
    data
}
