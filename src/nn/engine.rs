//! The native engine: weights packed once, and a kernel chosen for each layer.

use super::kernels::{Activation, Direct, Heads, Isa, Lanes, Pool, Winograd};
use super::network::pooled;
use super::{Layer, Network, Runner, Stage};
use crate::Result;
use crate::array::{ArrayView, ArrayViewMut, Order};

/// Buffers that grow to the largest job and are then reused.
#[derive(Default)]
pub(crate) struct Workspace {
    current: Vec<Lanes>,
    next: Vec<Lanes>,
    transformed: Vec<Lanes>,
}

impl Workspace {
    #[cfg(feature = "tract")]
    pub fn output(&mut self) -> &mut Vec<Lanes> {
        &mut self.next
    }
}

/// A tensor at the start of a buffer, holding whatever was there.
pub(crate) fn tensor_in(
    buffer: &mut Vec<Lanes>,
    shape: [usize; 3],
) -> Result<ArrayViewMut<'_, Lanes>> {
    let len = shape.iter().product();
    if buffer.len() < len {
        buffer.resize(len, Lanes::ZERO);
    }
    Ok(ArrayViewMut::from_buffer(&shape, Order::RowMajor, &mut buffer[..len])?)
}

enum Step {
    Winograd(Winograd),
    Direct(Direct),
    Pool(Pool),
}

impl Step {
    fn output_shape(&self, [height, width, channels]: [usize; 3]) -> [usize; 3] {
        match self {
            Self::Winograd(layer) => {
                [layer.output_side(height), layer.output_side(width), layer.outputs()]
            }
            Self::Direct(layer) => {
                [layer.output_side(height), layer.output_side(width), layer.outputs()]
            }
            Self::Pool(pool) => {
                [pooled(height, pool.window()), pooled(width, pool.window()), channels]
            }
        }
    }
}

pub(crate) struct Engine {
    isa: Isa,
    steps: Vec<Step>,
    heads: Heads,
}

impl Engine {
    pub fn new(network: &Network, isa: Isa) -> Self {
        let (mut steps, mut side) = (Vec::new(), network.stage.input_size());
        for layer in &network.layers {
            let known_side = (network.stage != Stage::Propose).then(|| layer.convolved(side));
            steps.extend(plan(layer, known_side));
            side = layer.output_side(side);
        }
        Self { isa, steps, heads: Heads::pack(&network.heads) }
    }

    /// Runs the network, telling `observe` each kernel's name and direct multiply-adds as it ends.
    pub fn run_observed<'w>(
        &self,
        input: ArrayView<Lanes>,
        floor: f32,
        workspace: &'w mut Workspace,
        mut observe: impl FnMut(&'static str, usize),
    ) -> Result<ArrayView<'w, Lanes>> {
        let Workspace { current, next, transformed } = workspace;
        let mut shape = [0, 1, 2].map(|axis| input.shape()[axis]);
        for (index, step) in self.steps.iter().enumerate() {
            let source = if index == 0 { input.clone() } else { view_of(current, shape)? };
            let cells = |kernel: usize| (shape[0] + 1 - kernel) * (shape[1] + 1 - kernel);
            let target_shape = step.output_shape(shape);
            let (target, pairs) = (tensor_in(next, target_shape)?, shape[2] * target_shape[2]);
            match step {
                Step::Winograd(layer) => {
                    layer.run(self.isa, source, target, transformed);
                    observe(layer.name(), cells(3) * 9 * pairs);
                }
                Step::Direct(layer) => {
                    layer.run(self.isa, source, target);
                    observe("direct", cells(layer.kernel()) * layer.kernel().pow(2) * pairs);
                }
                Step::Pool(pool) => {
                    pool.run(self.isa, source, target);
                    observe("pool", 0);
                }
            }
            shape = target_shape;
            std::mem::swap(current, next);
        }
        let output_shape = [shape[0], shape[1], self.heads.outputs()];
        self.heads.run(self.isa, view_of(current, shape)?, tensor_in(next, output_shape)?, floor);
        observe("heads", shape.iter().product());
        view_of(next, output_shape)
    }
}

impl Runner for Engine {
    fn run<'w>(
        &self,
        input: ArrayView<Lanes>,
        floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>> {
        self.run_observed(input, floor, workspace, |_, _| {})
    }
}

fn view_of(buffer: &[Lanes], shape: [usize; 3]) -> Result<ArrayView<'_, Lanes>> {
    Ok(ArrayView::from_buffer(&shape, Order::RowMajor, &buffer[..shape.iter().product()])?)
}

/// The steps for one layer. `side` is the convolution's output side, where that is fixed.
fn plan(layer: &Layer, side: Option<usize>) -> Vec<Step> {
    let unless_pooled = if layer.pool.is_some() { Activation::None } else { Activation::Prelu };
    let convolution = if layer.kernel() == 3 && side.is_none_or(|side| side > 2) {
        let products = |tile: usize| side.map(|side| side.div_ceil(tile) * (tile + 2));
        if products(3) < products(4) {
            Step::Winograd(Winograd::pack(layer, 3, unless_pooled))
        } else if layer.pool == Some(2) {
            return vec![Step::Winograd(Winograd::pack(layer, 4, Activation::PreluAndPool))];
        } else {
            Step::Winograd(Winograd::pack(layer, 4, unless_pooled))
        }
    } else {
        Step::Direct(Direct::pack(layer, side == Some(1), layer.pool.is_none()))
    };
    let pool = layer.pool.map(|window| Step::Pool(Pool::new(window, &layer.slopes)));
    [convolution].into_iter().chain(pool).collect()
}
