//! Resampling a rectangle of an image: by area when shrinking, by interpolation when enlarging.

mod filter;

use self::filter::RowFilter;
use super::Scaling;
use crate::Pixels;
use crate::geometry::{Rect, Size};
use crate::simd::{Isa, Kernel, LANES, Simd, rounded};

const CACHE_LINE: usize = 64;
const ROWS_AHEAD: usize = 4;

/// Which source pixels make each output pixel, along one axis.
#[derive(Default)]
struct Taps {
    per_output: usize,
    /// The source pixels that any output uses.
    span: std::ops::Range<usize>,
    /// Each output's first tap, from the start of the span.
    firsts: Vec<usize>,
    /// `[output][tap]`. They sum to the share of the output that lies inside the image.
    weights: Vec<f32>,
}

impl Taps {
    fn set(&mut self, start: f64, end: f64, outputs: usize, source_len: usize) {
        let step = (end - start) / outputs as f64;
        let limit = source_len as f64;
        // Interpolating is averaging over a window one source pixel wide.
        let window = step.max(1.0);
        let enlarging = step < 1.0;
        let is_copy = step == 1.0 && start == start as i64 as f64;
        let reach = if is_copy { 1 } else { ceiling(window.min(limit)) + 1 };
        self.per_output = reach.min(source_len);
        self.firsts.clear();
        self.weights.clear();
        let density = window.recip();
        let mut span_start = None;
        let mut span_end = 0;
        for output in 0..outputs {
            let mut center = start + (output as f64 + 0.5) * step;
            if enlarging && (0.0..=limit).contains(&center) {
                center = center.clamp(0.5, limit - 0.5);
            }
            let low = (center - window / 2.0).clamp(0.0, limit);
            let high = (center + window / 2.0).clamp(0.0, limit);
            let first = (low as i64 as usize).min(source_len - 1);
            let origin = *span_start.get_or_insert(first);
            // Clamping can step back by one pixel at the far edge.
            let first = first.max(origin);
            self.firsts.push(first - origin);
            span_end = span_end.max(ceiling(high)).max(first + 1);
            self.weights.extend((first..first + self.per_output).map(|pixel| {
                let edge = pixel as i64 as f64;
                ((high.min(edge + 1.0) - low.max(edge)).max(0.0) * density) as f32
            }));
        }
        self.span = span_start.unwrap_or(0)..span_end;
    }

    /// An output's first tap and weights, without trailing zeros.
    #[inline(always)]
    fn of(&self, output: usize) -> (usize, &[f32]) {
        let weights = &self.weights[output * self.per_output..][..self.per_output];
        let used = weights.iter().rposition(|&weight| weight > 0.0).map_or(0, |last| last + 1);
        (self.firsts[output], &weights[..used])
    }
}

/// For values from 0. `f64::ceil` is a library call on baseline x86-64.
fn ceiling(value: f64) -> usize {
    let whole = value as i64;
    whole as usize + usize::from((whole as f64) < value)
}

/// The filters for one rectangle. Its buffers are reused from one to the next.
#[derive(Default)]
pub(crate) struct Resampler {
    across: Taps,
    down: Taps,
    filter: RowFilter,
    prefetched: usize,
}

impl Resampler {
    /// Prepares to turn a rectangle into an image of this size.
    /// Returns the parts of the source's rows that [`row`](Self::row) reads.
    pub fn aim<'a>(&mut self, source: Pixels<'a>, rect: Rect, size: Size) -> Vec<&'a [u8]> {
        self.prefetched = 0;
        self.across.set(rect.left, rect.right, size.width, source.size().width);
        self.down.set(rect.top, rect.bottom, size.height, source.size().height);
        let Taps { per_output, span, firsts, weights } = &self.across;
        let channels = source.order().channels();
        self.filter.set(firsts, weights, *per_output, channels, span.len());
        let bytes = span.start * channels..span.end * channels;
        self.down.span.clone().map(|y| &source.row(y)[bytes.clone()]).collect()
    }

    /// One output row, as pixels of three or four channels, of which any past the source's are junk.
    /// `output` must have room for two more pixels of junk after them.
    #[inline(always)]
    pub fn row<S: Simd, const PITCH: usize>(
        &mut self,
        s: S,
        rows: &[&[u8]],
        y: usize,
        scaling: Scaling,
        output: &mut [f32],
    ) {
        let (first, weights) = self.down.of(y);
        // Short parts of many rows are a pattern that the CPU does not foresee.
        let wanted = rows.len().min(first + weights.len() + ROWS_AHEAD);
        for row in &rows[self.prefetched.min(wanted)..wanted] {
            for offset in (0..row.len() + CACHE_LINE - 1).step_by(CACHE_LINE) {
                s.prefetch(row.as_ptr().wrapping_add(offset));
            }
        }
        self.prefetched = wanted;
        // Whatever share of a pixel lies outside the image is left at `black`.
        let base = (scaling.offset - scaling.black) * weights.iter().sum::<f32>();
        self.filter.blend(s, &rows[first..first + weights.len()], weights, scaling.gain, base);
        self.filter.filter::<S, PITCH>(s, scaling.black, output);
    }

    /// Every pixel of an output of this size, row by row.
    #[cfg(any(test, feature = "tract"))]
    pub fn all_rows(&mut self, rows: &[&[u8]], size: Size, scaling: Scaling) -> Vec<[f32; 4]> {
        let mut row = vec![0.0; 4 * size.width + LANES];
        let mut pixels = Vec::with_capacity(size.area());
        for y in 0..size.height {
            self.row::<_, 4>(crate::simd::Portable, rows, y, scaling, &mut row);
            pixels.extend(&row.as_chunks().0[..size.width]);
        }
        pixels
    }
}

/// A rectangle of an image at a new size, in the image's own channels, and zero outside it.
pub(crate) fn resample_to_bytes(source: Pixels, rect: Rect, size: Size) -> Vec<u8> {
    Isa::selected().run(ToBytes { source, rect, size })
}

struct ToBytes<'a> {
    source: Pixels<'a>,
    rect: Rect,
    size: Size,
}

impl Kernel for ToBytes<'_> {
    type Output = Vec<u8>;

    #[inline(always)]
    fn run<S: Simd>(self, s: S) -> Vec<u8> {
        let Size { width, height } = self.size;
        let channels = self.source.order().channels();
        let mut resampler = Resampler::default();
        let mut row = vec![0.0; 4 * width + LANES];
        let rows = resampler.aim(self.source, self.rect, self.size);
        let mut bytes = Vec::with_capacity(width * height * channels);
        for y in 0..height {
            if channels == 3 {
                resampler.row::<S, 3>(s, &rows, y, Scaling::NONE, &mut row);
                bytes.extend(row[..3 * width].iter().map(to_byte));
            } else {
                resampler.row::<S, 4>(s, &rows, y, Scaling::NONE, &mut row);
                for pixel in row.chunks(4).take(width) {
                    bytes.extend(pixel[..channels].iter().map(to_byte));
                }
            }
        }
        bytes
    }
}

/// Halves round up. A cast would do the same, but it saturates, and so does not vectorise.
#[inline(always)]
fn to_byte(value: &f32) -> u8 {
    rounded(value + 1.0 / 4096.0) as u8
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PixelOrder;
    use crate::random::Random;

    /// One axis's weight on each source pixel, from the definition.
    fn plain_weights(start: f64, end: f64, outputs: usize, output: usize, len: usize) -> Vec<f64> {
        let step = (end - start) / outputs as f64;
        let low = start + output as f64 * step;
        let mut center = start + (output as f64 + 0.5) * step;
        if (0.0..=len as f64).contains(&center) {
            center = center.clamp(0.5, len as f64 - 0.5);
        }
        let weight = |pixel: f64| {
            if step < 1.0 {
                1.0 - (pixel + 0.5 - center).abs()
            } else {
                ((low + step).min(pixel + 1.0) - low.max(pixel)) / step
            }
        };
        (0..len).map(|pixel| weight(pixel as f64).max(0.0)).collect()
    }

    #[test]
    fn matches_the_definition_inside_and_outside_the_image() {
        let mut random = Random::new(1);
        for case in 0..400 {
            let order =
                [PixelOrder::Gray, PixelOrder::GrayAlpha, PixelOrder::Rgb, PixelOrder::Rgba]
                    [case % 4];
            let width = 1 + random.below(40);
            let height = 1 + random.below(40);
            let n = order.channels();
            let data: Vec<u8> = (0..width * height * n).map(|_| random.below(256) as u8).collect();
            let source = Pixels::new(&data, width as u32, height as u32, order).unwrap();
            let [left, top] =
                [width, height].map(|side| f64::from(random.next() + 0.3) * side as f64);
            let [right, bottom] =
                [left, top].map(|low| low + 0.3 + f64::from(random.next().abs()) * 50.0);
            let size = Size { width: 1 + random.below(17), height: 1 + random.below(17) };
            // Whole pixels, one for one, take a shorter way.
            let [left, right] = match case % 3 {
                0 => [left.floor(), left.floor() + size.width as f64],
                _ => [left, right],
            };
            for isa in [Isa::Portable, Isa::fastest()] {
                let found =
                    isa.run(ToBytes { source, rect: Rect { left, top, right, bottom }, size });
                for (index, &found) in found.iter().enumerate() {
                    let across =
                        plain_weights(left, right, size.width, index / n % size.width, width);
                    let down =
                        plain_weights(top, bottom, size.height, index / n / size.width, height);
                    let term = |p: usize| {
                        f64::from(data[p * n + index % n]) * across[p % width] * down[p / width]
                    };
                    let expected: f64 = (0..width * height).map(term).sum();
                    assert!(
                        (f64::from(found) - expected).abs() < 0.51,
                        "case {case}: {found} for {expected}"
                    );
                }
            }
        }
    }
}
