//! Applies an orientation. Most phone photos have one, so it is done in parallel bands.

use std::ops::Range;

use image::metadata::Orientation;
use rayon::prelude::*;

use crate::Photo;

/// Enough rows that a turn reads whole cache lines of the source.
const BAND_ROWS: usize = 32;

/// Where in the source the result's pixels are, counted in pixels.
#[derive(Clone, Copy)]
struct Steps {
    first: isize,
    across: isize,
    down: isize,
}

/// The result is made in two halves, and the first one's source is freed in between.
pub(super) fn upright(mut photo: Photo, orientation: Orientation) -> Photo {
    if orientation == Orientation::NoTransforms {
        return photo;
    }
    let swaps_sides = orientation.to_exif() >= 5;
    let channels = photo.order.channels();
    let width = if swaps_sides { photo.height } else { photo.width } as usize;
    let height = if swaps_sides { photo.width } else { photo.height } as usize;
    let rearrange = [rearrange::<1>, rearrange::<2>, rearrange::<3>, rearrange::<4>][channels - 1];
    let mut data = vec![0; photo.data.len()];
    let half = height / 2;
    let (upper, lower) = data.split_at_mut(half * width * channels);

    let first_steps = steps(&photo, orientation);
    rearrange(&photo.data, upper, width, first_steps);
    let unread = if first_steps.down > 0 { half..height } else { 0..height - half };
    if swaps_sides {
        keep_only(&mut photo, unread, 0..width);
    } else {
        keep_only(&mut photo, 0..width, unread);
    }
    rearrange(&photo.data, lower, width, steps(&photo, orientation));
    Photo { width: width as u32, height: height as u32, data, ..photo }
}

fn steps(photo: &Photo, orientation: Orientation) -> Steps {
    let row = photo.width as isize;
    let right = row - 1;
    let bottom = (photo.height as isize - 1) * row;
    match orientation {
        Orientation::NoTransforms => Steps { first: 0, across: 1, down: row },
        Orientation::FlipHorizontal => Steps { first: right, across: -1, down: row },
        Orientation::Rotate180 => Steps { first: bottom + right, across: -1, down: -row },
        Orientation::FlipVertical => Steps { first: bottom, across: 1, down: -row },
        Orientation::Rotate90FlipH => Steps { first: 0, across: row, down: 1 },
        Orientation::Rotate90 => Steps { first: bottom, across: -row, down: 1 },
        Orientation::Rotate270FlipH => Steps { first: bottom + right, across: -row, down: -1 },
        Orientation::Rotate270 => Steps { first: right, across: row, down: -1 },
    }
}

/// Crops in place.
pub(super) fn keep_only(photo: &mut Photo, columns: Range<usize>, rows: Range<usize>) {
    let channels = photo.order.channels();
    let len = columns.len() * channels;
    for (kept, y) in rows.clone().enumerate() {
        let start = (y * photo.width as usize + columns.start) * channels;
        photo.data.copy_within(start..start + len, kept * len);
    }
    photo.data.truncate(rows.len() * len);
    photo.data.shrink_to_fit();
    photo.width = columns.len() as u32;
    photo.height = rows.len() as u32;
}

fn rearrange<const N: usize>(source: &[u8], data: &mut [u8], width: usize, steps: Steps) {
    let Steps { first, across, down } = steps;
    let source = source.as_chunks::<N>().0;
    let bands = data.as_chunks_mut::<N>().0.par_chunks_mut(BAND_ROWS * width);
    bands.enumerate().for_each(|(index, band)| {
        for left in (0..width).step_by(BAND_ROWS) {
            for (y, row) in (index * BAND_ROWS..).zip(band.chunks_exact_mut(width)) {
                for (x, pixel) in (left..).zip(&mut row[left..width.min(left + BAND_ROWS)]) {
                    *pixel = source[(first + x as isize * across + y as isize * down) as usize];
                }
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_image_crate_at_any_size() {
        let sides = [1, 2, 3, 4, 7, 33, 70];
        for (width, height) in sides.into_iter().flat_map(|width| sides.map(|h| (width, h))) {
            for (channels, code) in (1..=4).flat_map(|n| (1..=8).map(move |code| (n, code))) {
                let data = (0..(width * height) as usize * channels).map(|i| (i % 251) as u8);
                let photo = Photo::new(width, height, channels, data.collect());
                let orientation = Orientation::from_exif(code).unwrap();
                let mut expected = photo.clone().into_image();
                expected.apply_orientation(orientation);
                assert_eq!(upright(photo, orientation), expected.into(), "{orientation:?}");
            }
        }
    }
}
