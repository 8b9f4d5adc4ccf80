//! The inner loops of the resampler. A vector holds a pair of four-channel pixels.

#![allow(unsafe_code, reason = "a kernel's loads, whose bounds are checked outside the loop")]
#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers")]

use std::ops::Range;

use crate::simd::{LANES, Lanes, Simd};

/// The horizontal half of a resampling, and room for the row that it reads.
#[derive(Default)]
pub(super) struct RowFilter {
    taps: usize,
    channels: usize,
    /// For each pair of output pixels, where in `blended` their first taps are.
    starts: Vec<[usize; 2]>,
    /// `[pair][tap]`: the first pixel's weight four times, then the second's.
    weights: Vec<Lanes>,
    /// The pairs that are source pixels as they are, as in a level that is a mipmap.
    copied: Range<usize>,
    blended: Vec<f32>,
}

impl RowFilter {
    /// Output `i` is the sum of `weights[i * taps + t]` times source pixel `firsts[i] + t`.
    /// Source rows are `span` pixels long, and taps past that must weigh nothing.
    pub fn set(
        &mut self,
        firsts: &[usize],
        weights: &[f32],
        taps: usize,
        channels: usize,
        span: usize,
    ) {
        self.taps = taps;
        self.channels = channels;
        self.starts.clear();
        self.weights.clear();
        let mut furthest = span;
        for a in (0..firsts.len()).step_by(2) {
            let b = (a + 1).min(firsts.len() - 1);
            furthest = furthest.max(firsts[a].max(firsts[b]) + taps);
            self.starts.push([firsts[a] * channels, firsts[b] * channels]);
            let pairs = weights[a * taps..][..taps].iter().zip(&weights[b * taps..]);
            self.weights.extend(pairs.map(|(&a, &b)| [a, a, a, a, b, b, b, b]));
        }
        self.copied = if taps == 1 { self.copied_pairs() } else { 0..0 };
        self.blended.clear();
        self.blended.resize(furthest * channels + 4, 0.0);
    }

    /// The first run of pairs that take one whole pixel after another.
    fn copied_pairs(&self) -> Range<usize> {
        let is_whole = |pair: &usize| self.weights[*pair] == [1.0; LANES];
        let Some(first) = (0..self.starts.len()).find(is_whole) else { return 0..0 };
        let is_next = |pair: &usize| {
            let start = self.starts[first][0] + 2 * (pair - first) * self.channels;
            is_whole(pair) && self.starts[*pair] == [start, start + self.channels]
        };
        first..first + (first..self.starts.len()).take_while(is_next).count()
    }

    /// The vertical half: `base` plus the rows times their weights times `gain`.
    #[inline(always)]
    pub fn blend<S: Simd>(&mut self, s: S, rows: &[&[u8]], weights: &[f32], gain: f32, base: f32) {
        let Some(len) = rows.first().map(|row| row.len()) else { return self.blended.fill(base) };
        if len >= 4 * LANES {
            blend_in_blocks::<S, 4>(s, rows, weights, gain, base, &mut self.blended[..len]);
        } else if len >= LANES {
            blend_in_blocks::<S, 1>(s, rows, weights, gain, base, &mut self.blended[..len]);
        } else {
            for i in 0..len {
                self.blended[i] = base;
                for (row, weight) in rows.iter().zip(weights) {
                    self.blended[i] += f32::from(row[i]) * weight * gain;
                }
            }
        }
    }

    /// The horizontal half: `base` plus the filtered row, as pixels of `PITCH` channels.
    #[inline(always)]
    pub fn filter<S: Simd, const PITCH: usize>(&self, s: S, base: f32, output: &mut [f32]) {
        let all = 0..self.starts.len();
        // Constant lengths unroll the common cases.
        match self.taps {
            1 if self.channels == PITCH && !self.copied.is_empty() => {
                let Range { start, end } = self.copied;
                self.filter_with::<S, PITCH>(s, 0..start, 1, base, output);
                let targets = &mut output[2 * PITCH * start..2 * PITCH * end];
                for (target, value) in
                    targets.iter_mut().zip(&self.blended[self.starts[start][0]..])
                {
                    *target = base + value;
                }
                self.filter_with::<S, PITCH>(s, end..all.end, 1, base, output);
            }
            1 => self.filter_with::<S, PITCH>(s, all, 1, base, output),
            2 => self.filter_with::<S, PITCH>(s, all, 2, base, output),
            3 => self.filter_with::<S, PITCH>(s, all, 3, base, output),
            4 => self.filter_with::<S, PITCH>(s, all, 4, base, output),
            taps => self.filter_with::<S, PITCH>(s, all, taps, base, output),
        }
    }

    #[inline(always)]
    fn filter_with<S: Simd, const PITCH: usize>(
        &self,
        s: S,
        pairs: Range<usize>,
        taps: usize,
        base: f32,
        output: &mut [f32],
    ) {
        assert!(2 * PITCH * self.starts.len() + 4 - PITCH <= output.len());
        let row = self.blended.as_ptr();
        let channels = self.channels;
        let weights = self.weights.as_slice();
        for (pair, &[a, b]) in pairs.clone().zip(&self.starts[pairs]) {
            let mut sum = s.splat(base);
            for tap in 0..taps {
                // SAFETY: `set` stored `taps` weights for each pair, and made the row four floats
                // longer than the furthest tap.
                let (a, b, weight) = unsafe {
                    (
                        &*row.add(a + tap * channels).cast(),
                        &*row.add(b + tap * channels).cast(),
                        weights.get_unchecked(pair * taps + tap),
                    )
                };
                sum = s.mul_add(s.load_halves(a, b), s.load(weight), sum);
            }
            for (half, pixel) in s.to_array(sum).as_chunks::<4>().0.iter().enumerate() {
                let at = (2 * pair + half) * PITCH;
                // SAFETY: as asserted, there is room. The next pixel overwrites any spare channel.
                unsafe { output.get_unchecked_mut(at..at + 4) }.copy_from_slice(pixel);
            }
        }
    }
}

#[inline(always)]
fn blend_in_blocks<S: Simd, const N: usize>(
    s: S,
    rows: &[&[u8]],
    weights: &[f32],
    gain: f32,
    base: f32,
    output: &mut [f32],
) {
    let block = N * LANES;
    for index in 0..output.len().div_ceil(block) {
        // The last block overlaps the one before, so there is no scalar tail.
        let start = (index * block).min(output.len() - block);
        let mut sums = [s.splat(base); N];
        for (row, weight) in rows.iter().zip(weights) {
            let bytes = row[start..start + block].as_chunks().0;
            let weight = s.splat(weight * gain);
            for i in 0..N {
                sums[i] = s.mul_add(s.widen(&bytes[i]), weight, sums[i]);
            }
        }
        let targets = output[start..start + block].as_chunks_mut().0;
        for i in 0..N {
            s.store(sums[i], &mut targets[i]);
        }
    }
}
