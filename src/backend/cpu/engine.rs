//! The native engine. All layers advance together, a few rows at a time, so what passes between
//! them stays in the core's cache.

use std::sync::OnceLock;

use super::kernels::{Band, Heads, Ring};
use super::step::{Pace, Step};
use super::workspace::{Progress, Workspace, grow, view_of};
use crate::Result;
use crate::array::ArrayView;
use crate::network::Network;
use crate::simd::{Isa, Lanes};

const HEADS: Pace = Pace { made: 1, read: 1, advance: 1, padding: 0 };

/// A network's input, `[height, 3, width]`, which is made only as its rows are needed.
pub(crate) trait Source {
    fn shape(&self) -> [usize; 3];

    /// Rows are asked for once each, from the top. Their channels start `stride` apart.
    fn write_row(&mut self, y: usize, row: &mut [Lanes], stride: usize);
}

impl Source for ArrayView<'_, Lanes> {
    fn shape(&self) -> [usize; 3] {
        ArrayView::shape(self).try_into().expect("tensors have three axes")
    }

    fn write_row(&mut self, y: usize, row: &mut [Lanes], stride: usize) {
        let [_, channels, width] = Source::shape(self);
        let values = self.as_slice().expect("tensors are contiguous");
        let lines = values.chunks_exact(width).skip(y * channels);
        for (line, target) in lines.zip(row.chunks_exact_mut(stride)) {
            target[..width].copy_from_slice(line);
        }
    }
}

/// The inputs that an engine is tuned for. It gives the right result for any.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Inputs {
    /// Squares of the network's own size.
    Crops,
    /// Larger ones, which give a grid of outputs.
    Tiles,
}

pub(crate) struct Engine {
    isa: Isa,
    network: Network,
    inputs: Inputs,
    /// Packed at first use, so that a short run can do it beside other work.
    steps: OnceLock<Vec<Step>>,
    heads: Heads,
}

impl Engine {
    pub fn new(network: &Network, inputs: Inputs, isa: Isa) -> Self {
        let heads = Heads::pack(&network.heads);
        Self { isa, network: network.clone(), inputs, steps: OnceLock::new(), heads }
    }

    /// Does ahead of time what the first run would otherwise do.
    pub fn prepare(&self) {
        self.steps();
    }

    /// Maps the input to `[rows, columns, outputs]`: the face's logit, then the other heads.
    /// Where no lane's logit reaches `floor`, only the logit is set.
    pub fn run<'w>(
        &self,
        input: &mut dyn Source,
        floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>> {
        self.run_observed(input, floor, workspace, |_| {})
    }

    fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| {
            let mut steps = Vec::new();
            let mut side = self.network.input_side;
            for layer in &self.network.layers {
                let known_side = (self.inputs == Inputs::Crops).then(|| layer.convolved(side));
                steps.extend(Step::plan(layer, known_side, self.isa));
                side = layer.output_side(side);
            }
            steps
        })
    }

    /// Each kernel's name and direct multiply-adds, for an input of this shape.
    pub fn kernels(&self, shape: [usize; 3]) -> Vec<(&'static str, usize)> {
        let mut kernels = Vec::new();
        let mut from = Ring::whole(shape);
        for step in self.steps() {
            let to = step.output(from, HEADS);
            kernels.push((step.name(), step.multiply_adds(from, to)));
            from = to;
        }
        kernels.push(("heads", from.height * from.channels * from.width));
        kernels
    }

    /// Runs the network, telling `observe` a kernel's place in [`Self::kernels`] as each call ends,
    /// and `None` after reading the input.
    pub fn run_observed<'w>(
        &self,
        input: &mut dyn Source,
        floor: f32,
        workspace: &'w mut Workspace,
        mut observe: impl FnMut(Option<usize>),
    ) -> Result<ArrayView<'w, Lanes>> {
        let Progress { ring, start, .. } = self.lay_out(input.shape(), workspace);
        let shape = [ring.height, ring.width, self.heads.outputs()];
        grow(&mut workspace.output, shape.iter().product());
        for y in 0..ring.height {
            self.produce(self.steps().len(), y + 1, input, workspace, &mut observe);
            let features = ring.row(&workspace.rings[start..], y);
            let len = shape[1] * shape[2];
            let output = &mut workspace.output[y * len..][..len];
            self.heads.run(self.isa, features, ring.stride, output, floor);
            observe(Some(self.steps().len()));
        }
        view_of(&workspace.output, shape)
    }

    /// Gives the input and each step a ring, and returns the last one.
    fn lay_out(&self, shape: [usize; 3], workspace: &mut Workspace) -> Progress {
        let steps = self.steps();
        let Pace { read, padding, .. } = steps[0].pace();
        let whole = Ring::whole(shape);
        let ring = Ring { capacity: read, padding, stride: whole.width + 2 * padding, ..whole };
        let mut last = Progress { ring, start: 0, calls: 0 };
        workspace.progress.clear();
        workspace.progress.push(last);
        for (step, reader) in steps.iter().zip(steps[1..].iter().map(Step::pace).chain([HEADS])) {
            let start = last.start + last.ring.len();
            last = Progress { ring: step.output(last.ring, reader), start, calls: 0 };
            workspace.progress.push(last);
        }
        grow(&mut workspace.rings, last.start + last.ring.len());
        for Progress { ring, start, .. } in &workspace.progress {
            ring.zero_spare_row(&mut workspace.rings[*start..]);
        }
        last
    }

    /// Brings a ring up to `rows` rows, and those before it only as far as that needs.
    fn produce(
        &self,
        index: usize,
        rows: usize,
        source: &mut dyn Source,
        workspace: &mut Workspace,
        observe: &mut impl FnMut(Option<usize>),
    ) {
        let Progress { ring: to, start, calls } = workspace.progress[index];
        let Some(previous) = index.checked_sub(1) else {
            for y in calls..rows.min(to.height) {
                source.write_row(y, to.row_mut(&mut workspace.rings, y), to.stride);
                to.zero_sides(&mut workspace.rings, y..y + 1);
                workspace.progress[index].calls += 1;
            }
            return observe(None);
        };
        let step = &self.steps()[previous];
        let Progress { ring: from, start: input_start, .. } = workspace.progress[previous];
        let pace = step.pace();
        for call in calls..rows.min(to.height).div_ceil(pace.made) {
            self.produce(previous, pace.rows_needed(call), source, workspace, observe);
            let (input, output) = workspace.rings[input_start..].split_at_mut(start - input_start);
            let top = call * pace.made;
            step.run(self.isa, Band { input, from, output, to, top }, &mut workspace.scratch);
            to.zero_sides(output, top..top + pace.made);
            workspace.progress[index].calls += 1;
            observe(Some(previous));
        }
    }
}
