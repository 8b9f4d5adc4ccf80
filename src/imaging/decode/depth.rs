//! Deeper samples to 8 bits, in place.

use image::ColorType;

use super::Photo;

/// A photo from samples of any depth, in this machine's byte order.
pub(crate) fn narrowed(width: u32, height: u32, color: ColorType, mut data: Vec<u8>) -> Photo {
    let channels = usize::from(color.channel_count());
    match color.bytes_per_pixel() / color.channel_count() {
        2 => from_16_bits(&mut data, channels, u16::from_ne_bytes),
        4 => {
            for index in 0..data.len() / 4 {
                data[index] = (f32::from_ne_bytes(data.as_chunks().0[index]) * 255.0 + 0.5) as u8;
            }
        }
        _ => {}
    }
    Photo::new(width, height, channels, data)
}

/// Leaves the 8-bit samples in the first half of `data`.
///
/// Sensors store 10, 12 or 14 bits in 16, so white is the smallest of those that holds every colour.
pub(super) fn from_16_bits(data: &mut [u8], channels: usize, read: impl Fn([u8; 2]) -> u16) {
    let mut highest = [0; 4];
    for pixel in data.as_chunks().0.chunks_exact(channels) {
        highest.iter_mut().zip(pixel).for_each(|(highest, &sample)| *highest |= read(sample));
    }
    let colours = if channels < 3 { 1 } else { 3 };
    let brightest = highest[..colours].iter().fold(0, |all, bits| all | bits);
    let gain = |highest: u16| {
        let white = [0xFF, 0x3FF, 0xFFF, 0x3FFF].into_iter().find(|&white| highest <= white);
        255.0 / f32::from(white.unwrap_or(u16::MAX))
    };
    let mut gains = [gain(brightest); 4];
    gains[colours] = gain(highest[colours] | brightest);
    for (index, gain) in (0..data.len() / 2).zip(gains[..channels].iter().cycle()) {
        data[index] = (f32::from(read(data.as_chunks().0[index])) * gain + 0.5) as u8;
    }
}
