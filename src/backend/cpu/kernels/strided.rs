//! 3x3 convolution of stride 2, with its bias and PReLU. Values are read in place.

use std::array::from_fn;
use std::sync::Arc;

use super::{Band, PANEL, accumulate};
use crate::network::Layer;
use crate::simd::{Convolution, Convolver, Isa, Lanes, Places};

const KERNEL: usize = 3;
const STRIDE: usize = 2;

/// One row of a kernel, `[column][output in the panel]`.
type Taps = [[f32; PANEL]; KERNEL];

/// Adjacent output channels. Spare places repeat the last one.
struct Panel {
    channels: [usize; PANEL],
    bias: [f32; PANEL],
    slopes: [f32; PANEL],
    /// `[input][row]`
    weights: Vec<[Taps; KERNEL]>,
}

pub(crate) struct Strided {
    layer: Arc<Layer>,
    panels: Vec<Panel>,
}

impl Strided {
    pub fn pack(layer: &Arc<Layer>) -> Self {
        let firsts = (0..layer.outputs()).step_by(PANEL);
        let panels = firsts.map(|first| Panel::pack(layer, first)).collect();
        Self { layer: layer.clone(), panels }
    }

    pub fn layer(&self) -> &Layer {
        &self.layer
    }

    /// Makes one row. Each job's sums and operands about fill the registers.
    pub fn run(&self, isa: Isa, band: Band) {
        let panels = &self.panels;
        match (isa.wide(), band.to.width) {
            // Taking three panels in twos would waste a quarter of the work.
            (Some(wide), 4..) if panels.len() == 3 => {
                wide.convolve(Job::<4, 2, 3> { panels, band });
            }
            (Some(wide), 6..) => wide.convolve(Job::<6, 3, 2> { panels, band }),
            (_, 3..) => isa.convolve(Job::<3, 3, 1> { panels, band }),
            _ => isa.convolve(Job::<1, 1, 1> { panels, band }),
        }
    }
}

impl Panel {
    fn pack(layer: &Layer, first: usize) -> Self {
        let channels = from_fn(|c| (first + c).min(layer.outputs() - 1));
        let kernels = layer.flat_weights().as_chunks::<{ KERNEL * KERNEL }>().0;
        let of_input = |input: usize| {
            let kernels = channels.map(|channel| &kernels[channel * layer.inputs() + input]);
            from_fn(|y| from_fn(|x| kernels.map(|kernel| kernel[y * KERNEL + x])))
        };
        Self {
            channels,
            bias: channels.map(|channel| layer.bias[channel]),
            slopes: channels.map(|channel| layer.slopes[channel]),
            weights: (0..layer.inputs()).map(of_input).collect(),
        }
    }
}

/// Sums `COLUMNS` columns, which take `P` vectors, for `G` panels at a time.
struct Job<'a, const COLUMNS: usize, const P: usize, const G: usize> {
    panels: &'a [Panel],
    band: Band<'a>,
}

impl<const N: usize, const COLUMNS: usize, const P: usize, const G: usize> Convolution<N>
    for Job<'_, COLUMNS, P, G>
{
    #[inline(always)]
    fn run<S: Places<N>>(self, s: S) {
        const { assert!(COLUMNS == N * P) };
        let Self { panels, band: Band { input, from, output, to, top } } = self;
        let mut rows = [input; KERNEL];
        for y in 0..KERNEL {
            rows[y] = from.row(input, STRIDE * top + y);
        }
        let output = to.row_mut(output, top);
        assert!(COLUMNS <= to.width && STRIDE * (to.width - 1) + KERNEL <= from.stride);
        assert!(panels.iter().all(|panel| panel.weights.len() == from.channels));

        for left in (0..to.width).step_by(COLUMNS) {
            // The last block overlaps the one before.
            let left = left.min(to.width - COLUMNS);
            for first in (0..panels.len()).step_by(G) {
                let mut group = [&panels[first]; G];
                let mut sums = [[[s.splat(0.0); PANEL]; P]; G];
                for g in 0..G {
                    group[g] = &panels[(first + g).min(panels.len() - 1)];
                    for c in 0..PANEL {
                        for p in 0..P {
                            sums[g][p][c] = s.splat(group[g].bias[c]);
                        }
                    }
                }
                for i in 0..from.channels {
                    for y in 0..KERNEL {
                        // SAFETY: each row has `from.channels` lines of `from.stride` values. As
                        // asserted, those reach past the last kernel, and each line has weights.
                        unsafe {
                            let line = rows[y].get_unchecked(i * from.stride + STRIDE * left..);
                            let mut taps = [&[[0.0; PANEL]; KERNEL]; G];
                            for g in 0..G {
                                taps[g] = &group[g].weights.get_unchecked(i)[y];
                            }
                            Self::add_line(s, &mut sums, line, taps);
                        }
                    }
                }
                for g in 0..G {
                    Self::store(s, sums[g], group[g], &mut output[left..], to.stride);
                }
            }
        }
    }
}

impl<const COLUMNS: usize, const P: usize, const G: usize> Job<'_, COLUMNS, P, G> {
    /// Adjacent vectors hold adjacent columns, so one's last tap is the next one's first.
    #[inline(always)]
    fn column(vector: usize, place: usize) -> usize {
        vector + place * P
    }

    /// # Safety
    /// `line` must hold the kernels of `COLUMNS` columns.
    #[inline(always)]
    unsafe fn add_line<const N: usize, S: Places<N>>(
        s: S,
        sums: &mut [[[S::V; PANEL]; P]; G],
        line: &[Lanes],
        taps: [&Taps; G],
    ) {
        for x in 0..KERNEL {
            let mut values = [s.splat(0.0); P];
            for p in 0..P {
                let mut sources = [&Lanes::ZERO; N];
                for place in 0..N {
                    let at = STRIDE * Self::column(p, place) + x;
                    // SAFETY: the caller's promise.
                    sources[place] = unsafe { line.get_unchecked(at) };
                }
                values[p] = s.load_apart(sources);
            }
            for g in 0..G {
                accumulate(s, &mut sums[g], values, &taps[g][x].each_ref());
            }
        }
    }

    #[inline(always)]
    fn store<const N: usize, S: Places<N>>(
        s: S,
        sums: [[S::V; PANEL]; P],
        panel: &Panel,
        output: &mut [Lanes],
        stride: usize,
    ) {
        for c in 0..PANEL {
            let targets = &mut output[panel.channels[c] * stride..][..COLUMNS];
            for p in 0..P {
                let value = s.prelu(sums[p][c], s.splat(panel.slopes[c]));
                for place in 0..N {
                    s.store_place(value, place, &mut targets[Self::column(p, place)]);
                }
            }
        }
    }
}
