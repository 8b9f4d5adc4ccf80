//! From a page's own kinds of sample to grey or RGB, with straight alpha or none.

use super::samples::Layout;
use crate::Result;
use crate::geometry::Size;

/// The codes for black and white in luma, and for none and full in each chroma.
pub(super) type Reference = [f32; 6];
pub(super) const FULL_RANGE: Reference = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];

fn unpacked(data: &[u8], layout: Layout) -> impl Iterator<Item = u8> {
    let bits = layout.bits;
    data.chunks(layout.stride()).flat_map(move |row| {
        (0..layout.size.width).map(move |x| (row[x * bits / 8] << (x * bits % 8)) >> (8 - bits))
    })
}

pub(super) fn from_few_bits(data: &[u8], layout: Layout) -> Vec<u8> {
    let step = 255 / ((1 << layout.bits) - 1);
    unpacked(data, layout).map(|level| level * step).collect()
}

/// `map` has all the reds, then the greens, then the blues.
pub(super) fn from_palette(data: &[u8], layout: Layout, map: &[u16]) -> Result<Vec<u8>> {
    ensure!(map.len() == 3 << layout.bits, CorruptImage, "its palette has the wrong length");
    // Some writers put 8-bit values in the 16-bit entries.
    let shift = if map.iter().all(|&value| value < 256) { 0 } else { 8 };
    let colour = |index: u8| {
        [0, 1, 2].map(|part| (map[(part << layout.bits) + usize::from(index)] >> shift) as u8)
    };
    Ok(unpacked(data, layout).flat_map(colour).collect())
}

/// Leaves RGB in the first three quarters.
pub(super) fn from_cmyk(data: &mut [u8]) {
    for index in 0..data.len() / 4 {
        let inks: [u8; 4] = data.as_chunks().0[index];
        let [red, green, blue, light] = inks.map(|ink| u16::from(255 - ink));
        data.as_chunks_mut().0[index] =
            [red, green, blue].map(|colour| (colour * light / 255) as u8);
    }
}

pub(super) fn from_ycbcr(data: &mut [u8], reference: Reference) {
    let [black, white, no_blue, full_blue, no_red, full_red] = reference;
    for pixel in data.as_chunks_mut::<3>().0 {
        let luma = (f32::from(pixel[0]) - black) * (255.0 / (white - black));
        let blue = (f32::from(pixel[1]) - no_blue) * (127.0 / (full_blue - no_blue));
        let red = (f32::from(pixel[2]) - no_red) * (127.0 / (full_red - no_red));
        let shifts = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue];
        *pixel = shifts.map(|shift| (luma + shift + 0.5) as u8);
    }
}

/// A subsampled page is rows of units: a block of lumas, and then one of each chroma.
pub(super) fn from_units(units: &[u8], block: Size, size: Size) -> Vec<u8> {
    let unit_len = block.area() + 2;
    let units_across = size.width.div_ceil(block.width);
    let mut pixels = Vec::with_capacity(3 * size.area());
    for y in 0..size.height {
        for x in 0..size.width {
            let unit = &units[(y / block.height * units_across + x / block.width) * unit_len..]
                [..unit_len];
            pixels.push(unit[y % block.height * block.width + x % block.width]);
            pixels.extend(&unit[block.area()..]);
        }
    }
    pixels
}

/// Leaves each pixel's first `kept` samples at the start of `data`.
pub(super) fn keep_channels(data: &mut [u8], pixels: usize, channels: usize, kept: usize) {
    for index in 0..pixels {
        data.copy_within(index * channels..index * channels + kept, index * kept);
    }
}
