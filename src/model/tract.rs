//! The second back end: tract runs the network's ONNX export.

use std::sync::Arc;

use tract_onnx::prelude::*;

use crate::Result;
use crate::array::{Array, ArrayView};
use crate::nn::{LANES, Lanes, Network, Runner, Source, Workspace, tensor_in, view_of};

pub(crate) struct Tract {
    plan: Arc<TypedRunnableModel>,
}

fn failed(cause: TractError) -> crate::Error {
    error!(Internal, "tract failed: {cause:#}")
}

impl Tract {
    pub fn new(network: &Network) -> Result<Self> {
        let bytes = super::onnx_write::encode(network, 0.5);
        let build = || {
            let mut model = tract_onnx::onnx()
                .with_ignore_output_shapes(true)
                .model_for_read(&mut &bytes[..])?;
            // The cascade orders candidates by logit, which the softmax would saturate.
            let heads = &["logits", "box", "landmarks"][..network.heads.len()];
            model.select_outputs_by_name(heads)?;
            model.into_optimized()?.into_runnable()
        };
        Ok(Self { plan: build().map_err(failed)? })
    }
}

impl Runner for Tract {
    fn run<'w>(
        &self,
        source: &mut dyn Source,
        _floor: f32,
        workspace: &'w mut Workspace,
    ) -> Result<ArrayView<'w, Lanes>> {
        let mut input = Array::zeros(&source.shape())?;
        let len = input.len() / input.shape()[0];
        let rows = input.as_slice_mut().expect("it is new").chunks_exact_mut(len);
        rows.enumerate().for_each(|(y, row)| source.write_row(y, row));
        let planes = input.permute(&[1, 0, 2])?;
        let shape = [&[LANES], planes.shape()].concat();
        let planes = planes.to_vec();
        let values: Vec<f32> =
            (0..LANES).flat_map(|lane| planes.iter().map(move |v| v.0[lane])).collect();
        let batch = Tensor::from_shape(&shape, &values).map_err(failed)?;
        let heads = self.plan.run(tvec![batch.into()]).map_err(failed)?;

        let side = |axis: usize| heads[0].shape().get(axis).copied().unwrap_or(1);
        let outputs = heads.iter().map(|head| head.shape()[1]).sum::<usize>() - 1;
        let (shape, cells) = ([side(2), side(3), outputs], side(2) * side(3));
        let buffer = &mut workspace.output;
        tensor_in(buffer, shape)?.map_in_place(|_| Lanes::ZERO);
        let mut first_row = 0;
        for head in &heads {
            let (rows, values) =
                (head.shape()[1], head.to_plain_array_view::<f32>().map_err(failed)?);
            for (index, &value) in values.iter().enumerate() {
                let (lane, row, cell) =
                    (index / cells / rows, first_row + index / cells % rows, index % cells);
                // The first two rows merge into the face's logit less the background's.
                let slot = &mut buffer[cell * outputs + row.saturating_sub(1)].0[lane];
                *slot += if row == 0 { -value } else { value };
            }
            first_row += rows;
        }
        view_of(buffer, shape)
    }
}
