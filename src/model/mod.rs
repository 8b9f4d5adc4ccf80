//! Weights in and out: built in, ONNX and Caffe.

mod caffe;
mod onnx_proto;
mod onnx_read;
mod onnx_write;
#[cfg(feature = "tract")]
pub(crate) mod tract;
mod wire;

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use prost::bytes::Bytes;

use crate::array::Array;
use crate::error::InFile;
use crate::nn::{Network, Stage};
use crate::{Result, files};

const BUILT_IN: [&[u8]; 3] = [
    include_bytes!("../../models/pnet.onnx"),
    include_bytes!("../../models/rnet.onnx"),
    include_bytes!("../../models/onet.onnx"),
];
/// The authors' thresholds, which also serve ONNX files that carry none.
const CLASSIC_THRESHOLDS: [f32; 3] = [0.6, 0.7, 0.7];
const LARGEST_FILE: u64 = 64 << 20;

/// The weights of the P, R and O networks, with their default thresholds. Cheap to clone.
#[derive(Clone, PartialEq)]
pub struct Model {
    networks: Arc<[Network]>,
    thresholds: [f32; 3],
}

impl Model {
    /// The weights inside this library.
    pub fn built_in() -> Self {
        Self::parse_onnx(BUILT_IN.map(Bytes::from_static))
            .expect("the built-in files are valid, as the tests show")
    }

    /// Loads `pnet.onnx`, `rnet.onnx` and `onet.onnx` from a folder, or else the authors'
    /// `det1.caffemodel`, `det2.caffemodel` and `det3.caffemodel`.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let holds =
            |name: fn(Stage) -> String| Stage::ALL.iter().any(|&s| folder.join(name(s)).exists());
        let (name, parse): (fn(Stage) -> String, Parser) = if holds(onnx_name) {
            (onnx_name, onnx_read::read)
        } else if holds(caffe_name) {
            (caffe_name, caffe::read)
        } else {
            let found = if folder.is_dir() { "it holds neither" } else { "it is not a folder" };
            let expected = "pnet.onnx, rnet.onnx and onet.onnx, or det1, det2 and det3.caffemodel";
            return Err(error!(InvalidModel, "a model is a folder with {expected}; {found}")
                .in_file(folder));
        };
        Self::assemble(|stage| {
            let path = folder.join(name(stage));
            read_file(&path, stage, parse).in_file(&path)
        })
    }

    /// Loads the contents of `pnet.onnx`, `rnet.onnx` and `onet.onnx`.
    pub fn from_onnx(files: [&[u8]; 3]) -> Result<Self> {
        Self::parse_onnx(files.map(Bytes::copy_from_slice))
    }

    /// The contents of `pnet.onnx`, `rnet.onnx` and `onet.onnx`, with the default thresholds.
    pub fn to_onnx(&self) -> [Vec<u8>; 3] {
        Stage::ALL
            .map(|stage| onnx_write::encode(self.network(stage), self.thresholds[stage as usize]))
    }

    /// Writes [`to_onnx`](Self::to_onnx)'s files into a folder, replacing any that are there.
    pub fn export(&self, folder: impl AsRef<Path>) -> Result<()> {
        let mut files = Stage::ALL.into_iter().zip(self.to_onnx());
        files.try_for_each(|(stage, bytes)| {
            files::write_atomically(&folder.as_ref().join(onnx_name(stage)), &bytes)
        })
    }

    /// The default face probabilities that P, R and O require.
    pub fn thresholds(&self) -> [f32; 3] {
        self.thresholds
    }

    pub(crate) fn network(&self, stage: Stage) -> &Network {
        &self.networks[stage as usize]
    }

    /// A checksum of the weights that is the same in any file format. Stored settings hold it.
    #[cfg(feature = "cli")]
    pub(crate) fn fingerprint(&self) -> String {
        let mut checksum = crc32fast::Hasher::new();
        for network in self.networks.iter() {
            let layers = network.layers.iter().map(|layer| {
                [layer.weights.to_vec(), layer.bias.clone(), layer.slopes.clone()].concat()
            });
            let heads = network
                .heads
                .iter()
                .map(|head| [head.weights.to_vec(), head.bias.clone()].concat());
            for values in layers.chain(heads) {
                checksum.update(&values.iter().flat_map(|v| v.to_le_bytes()).collect::<Vec<_>>());
            }
        }
        format!("{:08x}", checksum.finalize())
    }

    fn parse_onnx(files: [Bytes; 3]) -> Result<Self> {
        Self::assemble(|stage| {
            onnx_read::parse(stage, files[stage as usize].clone())
                .in_file(onnx_name(stage).as_ref())
        })
    }

    fn assemble(load: impl Fn(Stage) -> Result<(Network, Option<f32>)> + Sync) -> Result<Self> {
        let (mut networks, mut thresholds) = (Vec::new(), CLASSIC_THRESHOLDS);
        let (output, [propose, refine]) =
            both(|| load(Stage::Output), || [Stage::Propose, Stage::Refine].map(&load));
        for (loaded, threshold) in [propose, refine, output].into_iter().zip(&mut thresholds) {
            let (network, own_threshold) = loaded?;
            networks.push(network);
            *threshold = own_threshold.unwrap_or(*threshold);
        }
        Ok(Self { networks: networks.into(), thresholds })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("thresholds", &self.thresholds).finish_non_exhaustive()
    }
}

/// Reads one file into its network and, if it has one, its threshold.
type Parser = fn(Stage, &mut wire::Section) -> Result<(Network, Option<f32>)>;

/// Every parser, for fuzzing.
pub(crate) const PARSERS: [Parser; 2] = [onnx_read::read, caffe::read];

pub(crate) fn onnx_name(stage: Stage) -> String {
    format!("{}.onnx", stage.name())
}

fn caffe_name(stage: Stage) -> String {
    format!("det{}.caffemodel", stage as usize + 1)
}

fn read_file(path: &Path, stage: Stage, parse: Parser) -> Result<(Network, Option<f32>)> {
    ensure!(path.exists(), InvalidModel, "this file of the model is missing");
    let file = files::open_regular(path)?;
    let len = file.metadata()?.len();
    ensure!(len <= LARGEST_FILE, InvalidModel, "it is over {} MiB", LARGEST_FILE >> 20);
    parse(stage, &mut (&mut BufReader::new(file) as &mut dyn BufRead).take(len))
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
