//! 3x3 convolution of stride 2, with its bias and PReLU. Values are read in place.

use std::sync::Arc;

use super::panels::{PanelKernel, Panels, numbers_at, room, run_panel};
use super::{Band, accumulate};
use crate::network::Layer;
use crate::simd::{Channels, Convolver, Isa, Lanes};

const KERNEL: usize = 3;
const TAPS: usize = KERNEL * KERNEL;
const STRIDE: usize = 2;

/// Adjacent output channels. Spare places repeat the layer's last one.
struct Panel {
    channels: Vec<usize>,
    bias: Vec<f32>,
    slopes: Vec<f32>,
    /// `[input][row][column][place in the panel]`
    weights: Vec<f32>,
}

pub(crate) struct Strided {
    layer: Arc<Layer>,
    shape: Panels,
    panels: Vec<Panel>,
}

impl Strided {
    pub fn pack(layer: &Arc<Layer>, isa: Isa) -> Self {
        let shape = Panels::widest(layer.outputs(), isa);
        let pack = |panel| Panel::pack(layer, panel * shape.width, room(shape.per_vector));
        Self { layer: layer.clone(), shape, panels: (0..shape.count).map(pack).collect() }
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Makes one row.
    pub fn run(&self, isa: Isa, band: Band) {
        match self.shape.wide(isa) {
            Some(wide) => self.run_on(wide, band),
            None => self.run_on(isa, band),
        }
    }

    fn run_on<const N: usize>(&self, isa: impl Convolver<N>, band: Band) {
        let panels = &self.panels;
        match band.to.width {
            3.. => run_panel(isa, self.shape.width, Job::<3> { panels, band }),
            _ => run_panel(isa, self.shape.width, Job::<1> { panels, band }),
        }
    }
}

impl Panel {
    fn pack(layer: &Layer, first: usize, room: usize) -> Self {
        let channels: Vec<usize> =
            (0..room).map(|c| (first + c).min(layer.outputs() - 1)).collect();
        let len = layer.inputs() * TAPS;
        let mut weights = vec![0.0; len * room];
        for (place, channel) in channels.iter().enumerate() {
            let own = &layer.flat_weights()[channel * len..][..len];
            for (places, &weight) in weights.chunks_exact_mut(room).zip(own) {
                places[place] = weight;
            }
        }
        Self {
            bias: channels.iter().map(|&channel| layer.bias[channel]).collect(),
            slopes: channels.iter().map(|&channel| layer.slopes[channel]).collect(),
            channels,
            weights,
        }
    }
}

/// Sums `P` columns of one panel at a time.
struct Job<'a, const P: usize> {
    panels: &'a [Panel],
    band: Band<'a>,
}

impl<const N: usize, const P: usize> PanelKernel<N> for Job<'_, P> {
    #[inline(always)]
    fn run<S: Channels<N>, const C: usize>(self, s: S) {
        let Self { panels, band: Band { input, from, output, to, top } } = self;
        let mut rows = [input; KERNEL];
        for y in 0..KERNEL {
            rows[y] = from.row(input, STRIDE * top + y);
        }
        let output = to.row_mut(output, top);
        assert!(P <= to.width && STRIDE * (to.width - 1) + KERNEL <= from.stride);
        assert!(C * N <= room(N));

        for left in (0..to.width).step_by(P) {
            // The last block overlaps the one before.
            let left = left.min(to.width - P);
            for panel in panels {
                assert!(panel.weights.len() == from.channels * TAPS * room(N));
                let bias = &panel.bias.as_chunks().0[..C];
                let mut sums = [[s.splat(0.0); C]; P];
                for c in 0..C {
                    for p in 0..P {
                        sums[p][c] = s.splat_each(&bias[c]);
                    }
                }
                let mut at = STRIDE * left;
                for kernels in panel.weights.chunks_exact(TAPS * room(N)) {
                    let (upper, others) = kernels.split_at(KERNEL * room(N));
                    let (middle, lower) = others.split_at(KERNEL * room(N));
                    // SAFETY: each row has a line of `from.stride` values for each input, and as
                    // asserted, those reach past the last kernel. A loop would not be unrolled.
                    unsafe {
                        add_line(s, &mut sums, rows[0].get_unchecked(at..), from.stride, upper);
                        add_line(s, &mut sums, rows[1].get_unchecked(at..), from.stride, middle);
                        add_line(s, &mut sums, rows[2].get_unchecked(at..), from.stride, lower);
                    }
                    at += from.stride;
                }
                store(s, sums, panel, &mut output[left..], to.stride);
            }
        }
    }
}

/// # Safety
/// `line` must hold the kernels of `P` columns, and `weights` one row of a panel's kernels.
#[inline(always)]
unsafe fn add_line<S: Channels<N>, const N: usize, const P: usize, const C: usize>(
    s: S,
    sums: &mut [[S::V; C]; P],
    line: &[Lanes],
    to_next_line: usize,
    weights: &[f32],
) {
    // Lines are too far apart for the CPU to foresee the next one.
    for p in 0..=P {
        s.prefetch(line.as_ptr().wrapping_add(to_next_line + STRIDE * p));
    }
    let mut lefts = [s.splat(0.0); P];
    let mut middles = lefts;
    // SAFETY: the caller's promise.
    unsafe {
        for p in 0..P {
            lefts[p] = s.load_repeated(line.get_unchecked(STRIDE * p));
        }
        accumulate(s, sums, lefts, numbers_at(weights, 0));

        // One column's right tap is the next one's left, and is still in a register.
        let mut rights = [s.load_repeated(line.get_unchecked(STRIDE * P)); P];
        for p in 0..P {
            rights[p] = if p + 1 < P { lefts[p + 1] } else { rights[p] };
        }
        accumulate(s, sums, rights, numbers_at(weights, 2 * room(N)));

        for p in 0..P {
            middles[p] = s.load_repeated(line.get_unchecked(STRIDE * p + 1));
        }
        accumulate(s, sums, middles, numbers_at(weights, room(N)));
    }
}

#[inline(always)]
fn store<S: Channels<N>, const N: usize, const P: usize, const C: usize>(
    s: S,
    sums: [[S::V; C]; P],
    panel: &Panel,
    output: &mut [Lanes],
    stride: usize,
) {
    let channels = &panel.channels.as_chunks::<N>().0[..C];
    let slopes = &panel.slopes.as_chunks().0[..C];
    for c in 0..C {
        let slope = s.splat_each(&slopes[c]);
        let mut parts = [s.split(slope); P];
        for p in 0..P {
            parts[p] = s.split(s.prelu(sums[p][c], slope));
        }
        for n in 0..N {
            let targets = &mut output[channels[c][n] * stride..][..P];
            for p in 0..P {
                s.store_part(parts[p][n], &mut targets[p]);
            }
        }
    }
}
