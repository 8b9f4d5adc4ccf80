//! The native engine. All layers advance together, a few rows at a time, so what passes between
//! them stays in the core's cache.

use std::sync::LazyLock;

use super::kernels::{Band, Buffer, Pace, Ring, Scratch, Step};
use super::plan::{self, COLOURS, Inputs};
use crate::geometry::Size;
use crate::network::Network;
use crate::simd::Isa;

/// Images of one size, which are made only as their rows are needed.
pub(crate) trait Source {
    fn images(&self) -> usize;
    fn size(&self) -> Size;

    /// Rows are asked for once each, from the top. Each image's pixels, as red, green and blue,
    /// start `line` floats after the last one's. Four floats of junk may follow them.
    fn write_row(&mut self, y: usize, row: &mut [f32], line: usize);
}

/// One row of a network's outputs.
pub(crate) struct Outputs<'a> {
    pub y: usize,
    row: &'a [f32],
    ring: Ring,
}

impl Outputs<'_> {
    /// For each column: the face's logit, the other heads' outputs, and perhaps some zeros.
    pub fn cells(&self, image: usize) -> impl Iterator<Item = &[f32]> {
        self.row[image * self.ring.line..].chunks_exact(self.ring.pitch).take(self.ring.size.width)
    }
}

/// What the convolutions multiply.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Precision {
    F32,
    I16,
}

/// Buffers that grow to the largest job and are then reused.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The input and every step's output, end to end.
    rings: Buffer<f32>,
    scratch: Scratch,
}

type Steps = Vec<Box<dyn Step>>;

pub(crate) struct Engine {
    isa: Isa,
    /// Packed at first use, so that a short run can do it beside other work.
    steps: LazyLock<Steps, Box<dyn FnOnce() -> Steps + Send>>,
}

impl Engine {
    pub fn new(network: &Network, inputs: Inputs, precision: Precision, isa: Isa) -> Self {
        let network = network.clone();
        let pack = move || match precision {
            Precision::F32 => plan::steps::<f32>(&network, inputs, isa),
            Precision::I16 => plan::steps::<i16>(&network, inputs, isa),
        };
        Self { isa, steps: LazyLock::new(Box::new(pack)) }
    }

    #[cfg(test)]
    pub(super) fn of_steps(steps: Steps, isa: Isa) -> Self {
        Self { isa, steps: LazyLock::new(Box::new(|| steps)) }
    }

    /// Does ahead of time what the first run would otherwise do.
    pub fn prepare(&self) {
        LazyLock::force(&self.steps);
    }

    /// `read` is given each row of outputs, from the top.
    pub fn run(
        &self,
        input: &mut dyn Source,
        workspace: &mut Workspace,
        read: impl FnMut(Outputs),
    ) {
        self.run_observed(input, workspace, read, &mut |_| {});
    }

    /// Each kernel's name and direct multiply-adds, for one image of this size.
    pub fn kernels(&self, mut size: Size) -> Vec<(&'static str, usize)> {
        let kernels = self.steps.iter().map(|step| {
            size = size.map(|side| step.side_after(side));
            (step.name(), size.area() * step.multiply_adds())
        });
        kernels.collect()
    }

    /// Tells `observe` a kernel's place in [`Self::kernels`] as each call ends, and `None` after
    /// reading the input.
    pub fn run_observed(
        &self,
        input: &mut dyn Source,
        workspace: &mut Workspace,
        mut read: impl FnMut(Outputs),
        observe: &mut dyn FnMut(Option<usize>),
    ) {
        let steps = self.steps.as_slice();
        let tensors = lay_out(steps, input.images(), input.size());
        let Tensor { ring, start, .. } = tensors[steps.len()];
        let rings = workspace.rings.take(start + ring.len());
        for tensor in &tensors {
            tensor.ring.zero_spare_row(&mut rings[tensor.start..]);
        }
        let scratch = &mut workspace.scratch;
        let mut run = Run { isa: self.isa, steps, input, tensors, rings, scratch, observe };
        for y in 0..ring.size.height {
            run.produce(steps.len(), y + 1);
            read(Outputs { y, row: &run.rings[start + ring.read_at(y)..], ring });
        }
    }
}

/// Where a ring is, and how many calls have added to it.
#[derive(Clone, Copy)]
struct Tensor {
    ring: Ring,
    start: usize,
    calls: usize,
}

/// The input, and then each step's output.
fn lay_out(steps: &[Box<dyn Step>], images: usize, size: Size) -> Vec<Tensor> {
    let ring = Ring::new(images, size, COLOURS, Pace::ROW_BY_ROW, steps[0].pace());
    let mut last = Tensor { ring, start: 0, calls: 0 };
    let mut tensors = vec![last];
    let readers = steps[1..].iter().map(|step| step.pace()).chain([Pace::ROW_BY_ROW]);
    for (step, reader) in steps.iter().zip(readers) {
        let size = last.ring.size.map(|side| step.side_after(side));
        let ring = Ring::new(images, size, step.pitch(), step.pace(), reader);
        last = Tensor { ring, start: last.start + last.ring.len(), calls: 0 };
        tensors.push(last);
    }
    tensors
}

struct Run<'a> {
    isa: Isa,
    steps: &'a [Box<dyn Step>],
    input: &'a mut dyn Source,
    tensors: Vec<Tensor>,
    rings: &'a mut [f32],
    scratch: &'a mut Scratch,
    observe: &'a mut dyn FnMut(Option<usize>),
}

impl Run<'_> {
    /// Brings a tensor up to `rows` rows, and those before it only as far as that needs.
    fn produce(&mut self, index: usize, rows: usize) {
        let Tensor { ring: to, start, calls } = self.tensors[index];
        let rows = rows.min(to.size.height);
        let Some(previous) = index.checked_sub(1) else {
            for y in calls..rows {
                self.input.write_row(y, &mut self.rings[to.write_at(y)..], to.line);
                to.zero_sides(self.rings, y..y + 1);
                self.tensors[index].calls += 1;
            }
            return (self.observe)(None);
        };
        let step = &self.steps[previous];
        let Tensor { ring: from, start: input_start, .. } = self.tensors[previous];
        let pace = step.pace();
        for call in calls..rows.div_ceil(pace.made) {
            self.produce(previous, pace.rows_needed(call));
            let (input, output) = self.rings[input_start..].split_at_mut(start - input_start);
            let top = call * pace.made;
            step.run(self.isa, Band { input, from, output, to, top }, self.scratch);
            to.zero_sides(output, top..top + pace.made);
            self.tensors[index].calls += 1;
            (self.observe)(Some(previous));
        }
    }
}
