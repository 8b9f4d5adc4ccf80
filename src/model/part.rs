//! One of a model's three files, checked for its stage.

use std::path::PathBuf;

use super::metadata::Metadata;
use super::{Centred, Scheme, Stage};
use crate::Result;
use crate::error::InFile;
use crate::network::{Head, Layer, Network};

pub(super) struct Part {
    pub network: Network,
    pub metadata: Metadata,
}

impl Part {
    pub fn new(
        stage: Stage,
        layers: Vec<Layer>,
        heads: Vec<Head>,
        metadata: Metadata,
    ) -> Result<Self> {
        let is_classic = metadata.is_classic()?;
        ensure!(
            !is_classic || layers.iter().all(Layer::is_plain),
            InvalidModel,
            "a Conv node's \"strides\" or \"pads\" is not supported in model format 1"
        );
        let network = Network::new(metadata.input_side(stage)?, layers, heads)?;
        let widths: Vec<usize> = network.heads.iter().map(|head| head.bias.len()).collect();
        let expected = stage.head_widths();
        ensure!(
            widths == expected,
            InvalidModel,
            "a {} has heads of {expected:?}, not {widths:?}",
            stage.name()
        );
        match stage {
            Stage::Propose if is_classic => check_classic_pnet(&network)?,
            Stage::Propose => check_strided_pnet(&network)?,
            Stage::Refine | Stage::Output => {}
        }
        Ok(Self { network, metadata })
    }
}

/// The scheme that P's, R's and O's files describe between them.
pub(super) fn scheme_of(parts: &[Part; 3], paths: &[PathBuf; 3]) -> Result<Scheme> {
    let is_classic = parts[0].metadata.is_classic()?;
    for (part, path) in parts.iter().zip(paths) {
        if part.metadata.is_classic()? != is_classic {
            return Err(
                error!(InvalidModel, "it is of another model format than the pnet").in_file(path)
            );
        }
    }
    if is_classic {
        return Ok(Scheme::Classic);
    }
    let [pnet, rnet, onet] = parts.each_ref().map(|part| &part.metadata);
    let [pnet_path, rnet_path, onet_path] = paths;
    Ok(Scheme::Centred(Centred {
        sweep: pnet.sweep().in_file(pnet_path)?,
        refine: rnet.framing().in_file(rnet_path)?,
        output: onet.framing().in_file(onet_path)?,
        most_ious: [
            pnet.most_iou().in_file(pnet_path)?,
            rnet.most_iou().in_file(rnet_path)?,
            onet.most_iou().in_file(onet_path)?,
        ],
        scorings: [
            pnet.scoring(Stage::Propose).in_file(pnet_path)?,
            rnet.scoring(Stage::Refine).in_file(rnet_path)?,
            onet.scoring(Stage::Output).in_file(onet_path)?,
        ],
        context_prior: onet.context_prior().in_file(onet_path)?,
        flip_augmentation: onet.flip_augmentation().in_file(onet_path)?,
    }))
}

fn check_classic_pnet(network: &Network) -> Result<()> {
    let first = &network.layers[0];
    let others_pool = network.layers[1..].iter().any(|layer| layer.pool.is_some());
    ensure!(
        first.kernel() == 3 && first.pool == Some(2) && !others_pool,
        InvalidModel,
        "a pnet must start with a 3x3 layer and a 2x2 pool, and have no other pool"
    );
    Ok(())
}

/// A level is cut into tiles, so each output must depend on its own window and all of it.
fn check_strided_pnet(network: &Network) -> Result<()> {
    let mut window = 1;
    for layer in network.layers.iter().rev() {
        ensure!(
            layer.padding == 0 && layer.pool.is_none(),
            InvalidModel,
            "a pnet of format 2 has no pads and no pools"
        );
        window = (window - 1) * layer.stride + layer.kernel();
    }
    let size = network.input_side;
    ensure!(
        window == size,
        InvalidModel,
        "its size is given as {size}, but its layers see {window}"
    );
    Ok(())
}
