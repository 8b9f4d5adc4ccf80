//! Applies an EXIF orientation. Most phone photos have one, so it is done in parallel bands.

use image::metadata::Orientation;
use rayon::prelude::*;

use super::Photo;

/// Enough rows that a turn reads whole cache lines of the source.
const BAND_ROWS: usize = 32;

/// The result is made in two halves, and the first one's source is freed in between.
pub(super) fn upright(mut photo: Photo, orientation: Orientation) -> Photo {
    if orientation == Orientation::NoTransforms {
        return photo;
    }
    let (swaps_sides, channels) = (orientation.to_exif() >= 5, photo.order.channels());
    let (width, height) =
        if swaps_sides { (photo.height, photo.width) } else { (photo.width, photo.height) };
    let rearrange = [rearrange::<1>, rearrange::<2>, rearrange::<3>, rearrange::<4>][channels - 1];
    let (mut data, half) = (vec![0; photo.data.len()], height / 2);
    let (upper, lower) = data.split_at_mut(half as usize * width as usize * channels);
    let first_steps = steps(&photo, orientation);
    rearrange(&photo.data, upper, width as usize, first_steps);
    let skipped = if first_steps[2] > 0 { half } else { 0 };
    match swaps_sides {
        true => keep_only(&mut photo, [skipped, 0], [height - half, width]),
        false => keep_only(&mut photo, [0, skipped], [width, height - half]),
    }
    rearrange(&photo.data, lower, width as usize, steps(&photo, orientation));
    Photo { width, height, data, ..photo }
}

/// The source of the first pixel, then the steps for a column and for a row.
fn steps(photo: &Photo, orientation: Orientation) -> [isize; 3] {
    let (right, down) = (photo.width as isize - 1, photo.width as isize);
    let bottom = (photo.height as isize - 1) * down;
    match orientation {
        Orientation::NoTransforms => [0, 1, down],
        Orientation::FlipHorizontal => [right, -1, down],
        Orientation::Rotate180 => [bottom + right, -1, -down],
        Orientation::FlipVertical => [bottom, 1, -down],
        Orientation::Rotate90FlipH => [0, down, 1],
        Orientation::Rotate90 => [bottom, -down, 1],
        Orientation::Rotate270FlipH => [bottom + right, -down, -1],
        Orientation::Rotate270 => [right, down, -1],
    }
}

fn keep_only(photo: &mut Photo, [left, top]: [u32; 2], [width, height]: [u32; 2]) {
    let bytes = |pixels: u32| pixels as usize * photo.order.channels();
    let (stride, len, left) = (bytes(photo.width), bytes(width), bytes(left));
    for y in 0..height as usize {
        let start = (top as usize + y) * stride + left;
        photo.data.copy_within(start..start + len, y * len);
    }
    photo.data.truncate(height as usize * len);
    photo.data.shrink_to_fit();
    (photo.width, photo.height) = (width, height);
}

fn rearrange<const N: usize>(
    source: &[u8],
    data: &mut [u8],
    width: usize,
    [first, across, down]: [isize; 3],
) {
    let source = source.as_chunks::<N>().0;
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
