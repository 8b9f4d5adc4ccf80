//! Three networks and how to search with them: built in, or from ONNX or Caffe files.

mod caffe;
mod folder;
mod metadata;
mod onnx_nodes;
mod onnx_proto;
mod onnx_read;
mod onnx_write;
mod part;
mod scheme;
mod stage;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use prost::bytes::Bytes;

#[cfg(test)]
pub(crate) use self::scheme::Scoring;
pub(crate) use self::scheme::{
    Centred, FlipAugmentation, Framing, LARGEST_SCALE_FACTOR, Scheme, Sweep, logit, probability,
    short_of_certain,
};
pub(crate) use self::stage::Stage;

use self::metadata::Metadata;
use self::part::Part;
use crate::Result;
use crate::array::Array;
use crate::error::InFile;
use crate::network::Network;

/// The variable leaves them out of a build, for those who cannot accept their terms.
const V2: Option<[&[u8]; 3]> = match option_env!("MTCNN_NO_WEIGHTS") {
    Some(value) if !value.is_empty() => None,
    _ => Some([
        include_bytes!("../../models/v2/pnet.onnx"),
        include_bytes!("../../models/v2/rnet.onnx"),
        include_bytes!("../../models/v2/onet.onnx"),
    ]),
};
/// The authors' thresholds, which also serve ONNX files that carry none.
const CLASSIC_THRESHOLDS: [f32; 3] = [0.6, 0.7, 0.7];
/// When the final threshold falls, P's and R's logits fall by this share of its fall, up to a limit
/// past which they would pass much of an image.
const LOOSENING: f32 = 0.5;
const MOST_LOOSENING: f32 = 1.5;

/// The weights of the P, R and O networks, with how to search with them. Cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Model {
    networks: Arc<[Network]>,
    thresholds: [f32; 3],
    scheme: Scheme,
}

impl Model {
    /// The files of an exported model.
    pub const FILE_NAMES: [&'static str; 3] = ["pnet.onnx", "rnet.onnx", "onet.onnx"];

    /// The default weights, which are [`v2`](Self::v2).
    pub fn built_in() -> Self {
        Self::v2()
    }

    /// The built-in model, by its name. It panics in a build without weights.
    pub fn v2() -> Self {
        Self::try_built_in().expect("it was built with its weights")
    }

    /// The default weights, unless it was built with `MTCNN_NO_WEIGHTS=1`.
    pub fn try_built_in() -> Result<Self> {
        let files =
            V2.ok_or_else(|| error!(InvalidModel, "it was built without weights: give a model"))?;
        Self::parse_onnx(files.map(Bytes::from_static))
    }

    /// Loads the contents of `pnet.onnx`, `rnet.onnx` and `onet.onnx`.
    pub fn from_onnx(files: [&[u8]; 3]) -> Result<Self> {
        Self::parse_onnx(files.map(Bytes::copy_from_slice))
    }

    /// The contents of `pnet.onnx`, `rnet.onnx` and `onet.onnx`, with the default thresholds.
    pub fn to_onnx(&self) -> [Vec<u8>; 3] {
        Stage::ALL.map(|stage| {
            let metadata = self.metadata(stage, self.thresholds[stage as usize]);
            onnx_write::encode(stage, self.network(stage), metadata)
        })
    }

    /// The default face probabilities that P and R require, and the default final confidence.
    pub fn thresholds(&self) -> [f32; 3] {
        self.thresholds
    }

    /// The thresholds for reporting faces from this confidence up. Below the default, P's and R's
    /// are lowered too, so that the weaker faces reach O.
    pub fn thresholds_at(&self, confidence: f32) -> [f32; 3] {
        let [propose, refine, output] = self.thresholds;
        if confidence < output {
            let shift = (LOOSENING * (logit(output) - logit(confidence))).min(MOST_LOOSENING);
            let loosened = |threshold| probability(logit(threshold) - shift);
            [loosened(propose), loosened(refine), confidence]
        } else {
            [propose, refine, confidence]
        }
    }

    pub(crate) fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    fn metadata(&self, stage: Stage, threshold: f32) -> Metadata {
        Metadata::describing(stage, self.network(stage).input_side, &self.scheme, threshold)
    }

    pub(crate) fn network(&self, stage: Stage) -> &Network {
        &self.networks[stage as usize]
    }

    /// A checksum of the weights that is the same in any file format. Stored settings hold it.
    #[cfg(feature = "jobs")]
    pub(crate) fn fingerprint(&self) -> String {
        let mut checksum = crc32fast::Hasher::new();
        // In pieces, since a copy of the whole costs more than its checksum.
        let mut add = |values: &[f32]| {
            for piece in values.chunks(1024) {
                let bytes: Vec<[u8; 4]> = piece.iter().map(|value| value.to_le_bytes()).collect();
                checksum.update(bytes.as_flattened());
            }
        };
        for network in self.networks.iter() {
            for layer in &network.layers {
                add(layer.flat_weights());
                add(&layer.bias);
                add(&layer.slopes);
            }
            for head in &network.heads {
                add(&head.weights.to_vec());
                add(&head.bias);
            }
        }
        // A classic model has no more to it, and its checksum is already stored.
        if self.scheme != Scheme::Classic {
            for entry in Stage::ALL.into_iter().flat_map(|stage| self.metadata(stage, 0.0).0) {
                checksum.update(format!("{}={};", entry.key, entry.value).as_bytes());
            }
        }
        format!("{:08x}", checksum.finalize())
    }

    fn parse_onnx(files: [Bytes; 3]) -> Result<Self> {
        let path = |stage| onnx_name(stage).into();
        Self::assemble(path, |stage| onnx_read::parse(stage, files[stage as usize].clone()))
    }

    /// `path` is what an error calls each stage's file.
    fn assemble(
        path: impl Fn(Stage) -> PathBuf,
        load: impl Fn(Stage) -> Result<Part> + Sync,
    ) -> Result<Self> {
        let (output, [propose, refine]) =
            both(|| load(Stage::Output), || [Stage::Propose, Stage::Refine].map(&load));
        let paths = Stage::ALL.map(path);
        let parts =
            [propose.in_file(&paths[0])?, refine.in_file(&paths[1])?, output.in_file(&paths[2])?];
        let mut thresholds = CLASSIC_THRESHOLDS;
        for ((part, path), threshold) in parts.iter().zip(&paths).zip(&mut thresholds) {
            if let Some(own) = part.metadata.threshold().in_file(path)? {
                *threshold = own;
            }
        }
        let scheme = part::scheme_of(&parts, &paths)?;
        Ok(Self { networks: parts.map(|part| part.network).into(), thresholds, scheme })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("thresholds", &self.thresholds).finish_non_exhaustive()
    }
}

/// The networks that any parser, for any stage, finds in these bytes. For fuzzing.
pub(crate) fn networks_in(bytes: &[u8]) -> Vec<Network> {
    let mut networks = Vec::new();
    for stage in Stage::ALL {
        for parse in [onnx_read::parse, caffe::parse] {
            if let Ok(part) = parse(stage, Bytes::copy_from_slice(bytes)) {
                networks.push(part.network);
            }
        }
    }
    networks
}

fn onnx_name(stage: Stage) -> String {
    Model::FILE_NAMES[stage as usize].to_owned()
}

/// In parallel if the caller is in a pool. Loading a model never starts one.
fn both<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    if rayon::current_thread_index().is_some() { rayon::join(a, b) } else { (a(), b()) }
}

fn tensor(name: &str, dims: &[i64], values: Vec<f32>) -> Result<Array<f32>> {
    let shape: Option<Vec<usize>> = dims.iter().map(|&side| side.try_into().ok()).collect();
    let count = values.len();
    let array = shape.and_then(|shape| Array::from_vec(&shape, values).ok());
    array.ok_or_else(|| error!(InvalidModel, "{name:?} has {count} values for the shape {dims:?}"))
}
