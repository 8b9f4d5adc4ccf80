//! Deeper samples to 8 bits, in place.

use image::ColorType;

use crate::Photo;

const SENSOR_WHITES: [u16; 4] = [0xFF, 0x3FF, 0xFFF, 0x3FFF];
/// A viewer shows less than 12 bits as black, so those are an instrument's counts, and no dark photo.
const DARKEST_WHITE: u16 = 0xFFF;

/// A photo from samples of any depth, in this machine's byte order.
pub(crate) fn narrowed(width: u32, height: u32, color: ColorType, mut data: Vec<u8>) -> Photo {
    let channels = usize::from(color.channel_count());
    let mut brightening = 1.0;
    match color.bytes_per_pixel() / color.channel_count() {
        2 => brightening = from_16_bits(&mut data, channels, u16::from_ne_bytes),
        4 => from_floats(&mut data),
        _ => {}
    }
    let mut photo = Photo::new(width, height, channels, data);
    photo.origin.brightening = brightening;
    photo
}

/// For 8-bit pixels whose colours were multiplied by their alpha, which is the last channel.
pub(crate) fn undo_premultiplying(data: &mut [u8], channels: usize) {
    for pixel in data.chunks_exact_mut(channels) {
        if let [colours @ .., alpha @ 1..=255] = pixel {
            let alpha = u16::from(*alpha);
            for colour in colours {
                *colour = ((u16::from(*colour) * 255 + alpha / 2) / alpha).min(255) as u8;
            }
        }
    }
}

/// Leaves the 8-bit samples in the first quarter of `data`.
pub(crate) fn from_floats(data: &mut [u8]) {
    for index in 0..data.len() / 4 {
        data[index] = (f32::from_ne_bytes(data.as_chunks().0[index]) * 255.0 + 0.5) as u8;
    }
}

/// Leaves the 8-bit samples in the first half of `data`.
///
/// Sensors store 10, 12 or 14 bits in 16, so white is the smallest of those that holds every colour.
/// Returns how many times brighter that made a photo.
pub(crate) fn from_16_bits(data: &mut [u8], channels: usize, read: impl Fn([u8; 2]) -> u16) -> f32 {
    let mut highest = [0; 4];
    for pixel in data.as_chunks().0.chunks_exact(channels) {
        highest.iter_mut().zip(pixel).for_each(|(highest, &sample)| *highest |= read(sample));
    }
    let colours = colours(channels);
    let brightest = highest[..colours].iter().fold(0, |all, bits| all | bits);
    let white = |highest: u16| {
        SENSOR_WHITES.into_iter().find(|&white| highest <= white).unwrap_or(u16::MAX)
    };
    let gain = |highest: u16| 255.0 / f32::from(white(highest));
    let mut gains = [gain(brightest); 4];
    gains[colours] = gain(highest[colours] | brightest);
    narrow(data, &gains[..channels], read);
    if white(brightest) < DARKEST_WHITE { 1.0 } else { gain(brightest) / gain(u16::MAX) }
}

/// Like [`from_16_bits`], while `next` decodes some rows at a time and returns their length, or 0.
/// Once white is certain, rows are narrowed as they come, so most of `data` is never touched.
pub(crate) fn from_16_bit_rows<E>(
    data: &mut [u8],
    channels: usize,
    read: impl Fn([u8; 2]) -> u16,
    mut next: impl FnMut(&mut [u8]) -> Result<usize, E>,
) -> (f32, Result<(), E>) {
    let mut done = 0;
    let mut end = 0;
    let colours = colours(channels);
    let outcome = loop {
        let len = match next(&mut data[end..]) {
            Ok(len @ 1..) => len,
            outcome => break outcome.map(drop),
        };
        let pixels = data[end..end + len].as_chunks().0.chunks_exact(channels);
        let mut samples = pixels.flat_map(|pixel| &pixel[..colours]);
        end += len;
        if done > 0 || samples.any(|&sample| read(sample) > SENSOR_WHITES[3]) {
            narrow(&mut data[done..end], &[255.0 / f32::from(u16::MAX)], &read);
            done += (end - done) / 2;
            end = done;
        }
    };
    let narrow_len = data.len() / 2;
    if done == 0 {
        return (from_16_bits(data, channels, read), outcome);
    }
    // After an error, what follows is stale samples of 16 bits.
    data[done..narrow_len].fill(0);
    (1.0, outcome)
}

fn colours(channels: usize) -> usize {
    if channels < 3 { 1 } else { 3 }
}

fn narrow(data: &mut [u8], gains: &[f32], read: impl Fn([u8; 2]) -> u16) {
    for (index, gain) in (0..data.len() / 2).zip(gains.iter().cycle()) {
        data[index] = (f32::from(read(data.as_chunks().0[index])) * gain + 0.5) as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn narrowing_by_rows_gives_what_narrowing_at_the_end_does() {
        let mut random = Random::new(2);
        for _ in 0..500 {
            let channels = 1 + random.below(4);
            let rows = 1 + random.below(6);
            let stride = channels * 2 * (1 + random.below(3));
            let decoded = random.below(rows + 1);
            let mut expected = Vec::new();
            for _ in 0..decoded * stride / 2 {
                let bits = [8, 10, 12, 12, 12, 14, 16][random.below(7)];
                expected.extend((random.below(1 << bits) as u16).to_be_bytes());
            }
            let mut found = vec![0; rows * stride];
            let mut source = expected.chunks(stride);
            let (gain, outcome) =
                from_16_bit_rows(&mut found, channels, u16::from_be_bytes, |target| {
                    let Some(row) = source.next() else { return Err("cut off") };
                    target[..stride].copy_from_slice(row);
                    Ok(stride)
                });
            expected.resize(rows * stride, 0);
            assert_eq!(gain, from_16_bits(&mut expected, channels, u16::from_be_bytes));
            let len = rows * stride / 2;
            assert_eq!((outcome, &found[..len]), (Err("cut off"), &expected[..len]));
        }
    }
}
