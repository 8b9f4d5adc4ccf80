//! The native engine. All layers advance together, a few rows at a time, so what passes between
//! them stays in the core's cache.

use std::sync::OnceLock;

use super::kernels::{Band, Heads, Isa, Lanes, Ring};
use super::step::{Pace, Step};
use super::workspace::{Progress, Workspace, grow, view_of};
use super::{Network, Runner, Source, Stage};
use crate::Result;
use crate::array::ArrayView;

const HEADS: Pace = Pace { made: 1, read: 1, advance: 1 };

pub(crate) struct Engine {
    isa: Isa,
    network: Network,
    /// Packed at first use, so that a short run can do it beside other work.
    steps: OnceLock<Vec<Step>>,
    heads: Heads,
}

impl Engine {
    pub fn new(network: &Network, isa: Isa) -> Self {
        let heads = Heads::pack(&network.heads);
        Self { isa, network: network.clone(), steps: OnceLock::new(), heads }
    }

    fn steps(&self) -> &[Step] {
        self.steps.get_or_init(|| {
            let Network { stage, layers, .. } = &self.network;
            let (mut steps, mut side) = (Vec::new(), stage.input_size());
            for layer in layers {
                let known_side = (*stage != Stage::Propose).then(|| layer.convolved(side));
                steps.extend(Step::plan(layer, known_side));
                side = layer.output_side(side);
            }
            steps
        })
    }

    /// Each kernel's name and direct multiply-adds, for an input of this shape.
    pub fn kernels(&self, shape: [usize; 3]) -> Vec<(&'static str, usize)> {
        let (mut kernels, mut from) = (Vec::new(), Ring::whole(shape));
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
            let (features, len) = (ring.row(&workspace.rings[start..], y), shape[1] * shape[2]);
            let output = &mut workspace.output[y * len..][..len];
            self.heads.run(self.isa, features, ring.stride, output, floor);
            observe(Some(self.steps().len()));
        }
        view_of(&workspace.output, shape)
    }

    /// Gives the input and each step a ring, and returns the last one.
    fn lay_out(&self, shape: [usize; 3], workspace: &mut Workspace) -> Progress {
        let steps = self.steps();
        let ring = Ring { capacity: steps[0].pace().read, ..Ring::whole(shape) };
        let mut last = Progress { ring, start: 0, calls: 0 };
        workspace.progress.clear();
        workspace.progress.push(last);
        for (step, reader) in steps.iter().zip(steps[1..].iter().map(Step::pace).chain([HEADS])) {
            let start = last.start + last.ring.len();
            last = Progress { ring: step.output(last.ring, reader), start, calls: 0 };
            workspace.progress.push(last);
        }
        grow(&mut workspace.rings, last.start + last.ring.len());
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
                source.write_row(y, to.row_mut(&mut workspace.rings, y));
                workspace.progress[index].calls += 1;
            }
            return observe(None);
        };
        let (step, Progress { ring: from, start: input_start, .. }) =
            (&self.steps()[previous], workspace.progress[previous]);
        let Pace { made, read, advance } = step.pace();
        for call in calls..rows.min(to.height).div_ceil(made) {
            self.produce(previous, call * advance + read, source, workspace, observe);
            let (input, output) = workspace.rings[input_start..].split_at_mut(start - input_start);
            let band = Band { input, from, output, to, top: call * made };
            step.run(self.isa, band, &mut workspace.scratch);
            workspace.progress[index].calls += 1;
            observe(Some(previous));
        }
    }
}

impl Runner for Engine {
    fn prepare(&self) {
        self.steps();
    }

    fn run<'w>(
        &self,
        input: &mut dyn Source,
        floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>> {
        self.run_observed(input, floor, workspace, |_| {})
    }
}
