//! The second back end: tract runs the model's ONNX export.

use std::sync::Arc;

use rayon::prelude::*;
use tract_onnx::prelude::{
    Framework, InferenceModelExt, IntoRunnable, Tensor, TractError, TypedRunnableModel, tvec,
};

use super::{Hit, Level, Networks, Passed, Verdict};
use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::Stage;
use crate::{Error, Model, Result};

/// A level is scanned in strips of about this many pixels, which bounds the memory.
const STRIP_PIXELS: usize = 1 << 17;
const FEWEST_STRIP_ROWS: usize = 16;
const CROPS_AT_ONCE: usize = 16;

pub(crate) struct Tract {
    model: Model,
    plans: Vec<Arc<TypedRunnableModel>>,
}

fn failed(cause: TractError) -> Error {
    error!(Internal, "tract failed: {cause:#}")
}

impl Tract {
    pub fn new(model: &Model) -> Result<Self> {
        let plan = |(stage, file): (Stage, Vec<u8>)| {
            let onnx = tract_onnx::onnx().with_ignore_output_shapes(true);
            let mut graph = onnx.model_for_read(&mut &file[..])?;
            // The cascade orders candidates by logit, which the softmax would saturate.
            let heads = &["logits", "box", "landmarks"][..stage.head_widths().len()];
            graph.select_outputs_by_name(heads)?;
            graph.into_optimized()?.into_runnable()
        };
        let plans = Stage::ALL.into_iter().zip(model.to_onnx()).map(plan);
        let plans = plans.collect::<std::result::Result<_, _>>().map_err(failed)?;
        Ok(Self { model: model.clone(), plans })
    }

    /// For inputs `[input][colour][row][column]`, each one's cells, row by row.
    pub fn run(&self, stage: Stage, inputs: &[f32], size: Size) -> Result<Vec<Verdict>> {
        let count = inputs.len() / (3 * size.area());
        let batch = Tensor::from_shape(&[count, 3, size.height, size.width], inputs);
        let heads = self.plans[stage as usize].run(tvec![batch.map_err(failed)?.into()]);
        let mut values: Vec<Vec<f32>> = Vec::new();
        for head in heads.map_err(failed)? {
            values
                .push(head.to_plain_array_view::<f32>().map_err(failed)?.iter().copied().collect());
        }

        let cells = self.model.network(stage).output_size(size).area();
        let mut verdicts = Vec::with_capacity(count * cells);
        let mut outputs = Vec::new();
        for input in 0..count {
            for cell in 0..cells {
                outputs.clear();
                for (head, &width) in values.iter().zip(stage.head_widths()) {
                    outputs.extend((0..width).map(|i| head[(input * width + i) * cells + cell]));
                }
                // The face's logit is its class's less the background's.
                outputs[1] -= outputs[0];
                verdicts.push(Verdict::new(outputs[1..].iter().copied()));
            }
        }
        Ok(verdicts)
    }
}

impl Networks for Tract {
    fn scan(&self, image: &View, level: Level, floor: f32) -> Result<Vec<Hit>> {
        let network = self.model.network(Stage::Propose);
        let stride = network.stride();
        let cells = network.output_size(level.size);
        let strip_rows = (STRIP_PIXELS / level.size.width / stride).max(FEWEST_STRIP_ROWS);
        let strips = (0..cells.height).into_par_iter().step_by(strip_rows).map(|first_row| {
            image.cancel.check()?;
            let top = first_row * stride;
            let bottom =
                level.size.height.min(top + (strip_rows - 1) * stride + network.input_side);
            let size = Size { height: bottom - top, ..level.size };
            let input = image.planes(level.part(0..size.width, top..bottom), size);
            let verdicts = self.run(Stage::Propose, &input, size)?;
            let hits = verdicts.into_iter().enumerate().map(|(index, verdict)| Hit {
                column: index % cells.width,
                row: first_row + index / cells.width,
                verdict,
            });
            Ok(hits.filter(|hit| hit.verdict.logit >= floor).collect())
        });
        Ok(strips.collect::<Result<Vec<Vec<Hit>>>>()?.concat())
    }

    fn inspect(
        &self,
        stage: Stage,
        image: &View,
        crops: &[Rect],
        floor: f32,
    ) -> Result<Vec<Passed>> {
        let size = Size::square(self.model.network(stage).input_side);
        let groups = crops.par_chunks(CROPS_AT_ONCE).map(|crops| {
            image.cancel.check()?;
            let inputs: Vec<f32> =
                crops.iter().flat_map(|&crop| image.planes(crop, size)).collect();
            self.run(stage, &inputs, size)
        });
        let verdicts = groups.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let all = verdicts.enumerate().map(|(crop, verdict)| Passed { crop, verdict });
        Ok(all.filter(|each| each.verdict.logit > floor).collect())
    }
}
