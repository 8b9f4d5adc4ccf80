//! The native engine. All layers advance together, a few rows at a time, so what passes between
//! them stays in the core's cache.

use std::sync::OnceLock;

use super::kernels::{Band, Block, Heads, Isa, Lanes, Ring};
use super::step::{Pace, Scratch, Step};
use super::{Network, Runner, Stage};
use crate::Result;
use crate::array::{ArrayView, ArrayViewMut, Order};

const HEADS: Pace = Pace { made: 1, read: 1, advance: 1 };

/// Buffers that grow to the largest job and are then reused.
#[derive(Default)]
pub(crate) struct Workspace {
    /// Every step's output, end to end.
    rings: Vec<Lanes>,
    progress: Vec<Progress>,
    scratch: Scratch,
    pub output: Vec<Lanes>,
}

impl Workspace {
    /// Grows to what networks of the authors' widths need.
    pub fn warm(&mut self) {
        grow(&mut self.rings, 28_000);
        grow(&mut self.output, 4_000);
        let blocks = &mut self.scratch.blocks;
        blocks.resize(blocks.len().max(17), Block::ZERO);
    }
}

/// A step's output: where it is, and how many calls have added to it.
#[derive(Clone, Copy)]
struct Progress {
    ring: Ring,
    start: usize,
    calls: usize,
}

fn grow(buffer: &mut Vec<Lanes>, len: usize) {
    if buffer.len() < len {
        buffer.resize(len, Lanes::ZERO);
    }
}

/// A tensor at the start of a buffer, holding whatever was there.
pub(crate) fn tensor_in(
    buffer: &mut Vec<Lanes>,
    shape: [usize; 3],
) -> Result<ArrayViewMut<'_, Lanes>> {
    let len = shape.iter().product();
    grow(buffer, len);
    Ok(ArrayViewMut::from_buffer(&shape, Order::RowMajor, &mut buffer[..len])?)
}

/// The tensor that [`tensor_in`] made.
pub(crate) fn view_of(buffer: &[Lanes], shape: [usize; 3]) -> Result<ArrayView<'_, Lanes>> {
    Ok(ArrayView::from_buffer(&shape, Order::RowMajor, &buffer[..shape.iter().product()])?)
}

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

    /// Runs the network, telling `observe` a kernel's place in [`Self::kernels`] as each call ends.
    pub fn run_observed<'w>(
        &self,
        input: ArrayView<Lanes>,
        floor: f32,
        workspace: &'w mut Workspace,
        mut observe: impl FnMut(usize),
    ) -> Result<ArrayView<'w, Lanes>> {
        let whole = Ring::whole([0, 1, 2].map(|axis| input.shape()[axis]));
        let input = (input.as_slice().expect("tensors are contiguous"), whole);
        let Progress { ring, start, .. } = self.lay_out(whole, workspace);
        let shape = [ring.height, ring.width, self.heads.outputs()];
        grow(&mut workspace.output, shape.iter().product());
        for y in 0..ring.height {
            self.produce(self.steps().len() - 1, y + 1, input, workspace, &mut observe);
            let (features, len) = (ring.row(&workspace.rings[start..], y), shape[1] * shape[2]);
            let output = &mut workspace.output[y * len..][..len];
            self.heads.run(self.isa, features, ring.stride, output, floor);
            observe(self.steps().len());
        }
        view_of(&workspace.output, shape)
    }

    /// Gives each step its ring, and returns the last one.
    fn lay_out(&self, input: Ring, workspace: &mut Workspace) -> Progress {
        let readers = self.steps()[1..].iter().map(Step::pace).chain([HEADS]);
        let (mut last, mut end) = (Progress { ring: input, start: 0, calls: 0 }, 0);
        workspace.progress.clear();
        for (step, reader) in self.steps().iter().zip(readers) {
            last = Progress { ring: step.output(last.ring, reader), start: end, calls: 0 };
            end += last.ring.len();
            workspace.progress.push(last);
        }
        grow(&mut workspace.rings, end);
        last
    }

    /// Runs a step until it has made `rows` rows, and the steps before it only as far as it needs.
    fn produce(
        &self,
        index: usize,
        rows: usize,
        input: (&[Lanes], Ring),
        workspace: &mut Workspace,
        observe: &mut impl FnMut(usize),
    ) {
        let (step, Progress { ring: to, start, calls }) =
            (&self.steps()[index], workspace.progress[index]);
        let pace = step.pace();
        for call in calls..rows.min(to.height).div_ceil(pace.made) {
            if index > 0 {
                self.produce(index - 1, call * pace.advance + pace.read, input, workspace, observe);
            }
            let (earlier, output) = workspace.rings.split_at_mut(start);
            let (input, from) = match workspace.progress[..index].last() {
                Some(previous) => (&earlier[previous.start..], previous.ring),
                None => input,
            };
            let band = Band { input, from, output, to, top: call * pace.made };
            step.run(self.isa, band, &mut workspace.scratch);
            workspace.progress[index].calls += 1;
            observe(index);
        }
    }
}

impl Runner for Engine {
    fn prepare(&self) {
        self.steps();
    }

    fn run<'w>(
        &self,
        input: ArrayView<Lanes>,
        floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>> {
        self.run_observed(input, floor, workspace, |_| {})
    }
}
