//! A model as a folder of three files.

use std::io::Read;
use std::path::Path;

use prost::bytes::Bytes;

use super::part::Part;
use super::{Model, Stage, caffe, onnx_name, onnx_read};
use crate::{Result, files};

const LARGEST_FILE: u64 = 64 << 20;
const V1_IS_GONE: &str = "v1 is no longer built in, but its three files still load from a folder: \
    with release 0.1, run `mtcnn model export --model v1 -o DIR`, and then give `--model DIR`";

type Parser = fn(Stage, Bytes) -> Result<Part>;

impl Model {
    /// Loads `pnet.onnx`, `rnet.onnx` and `onet.onnx` from a folder, or else the authors'
    /// `det1.caffemodel`, `det2.caffemodel` and `det3.caffemodel`.
    ///
    /// `v2` names the built-in model, unless there is a folder of that name.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        match folder.to_str() {
            Some("v1") if !folder.is_dir() => return Err(error!(InvalidModel, "{V1_IS_GONE}")),
            Some("v2") if !folder.is_dir() => return Self::try_built_in(),
            _ => {}
        }
        let holds =
            |name: fn(Stage) -> String| Stage::ALL.iter().any(|&s| folder.join(name(s)).exists());
        let (name, parse): (fn(Stage) -> String, Parser) = if holds(onnx_name) {
            (onnx_name, onnx_read::parse)
        } else if holds(caffe_name) {
            (caffe_name, caffe::parse)
        } else {
            let found = if folder.is_dir() { "it holds neither" } else { "it is not a folder" };
            let expected = "pnet.onnx, rnet.onnx and onet.onnx, or det1, det2 and det3.caffemodel";
            return Err(error!(InvalidModel, "a model is a folder with {expected}; {found}")
                .in_file(folder));
        };
        let path = |stage| folder.join(name(stage));
        Self::assemble(path, |stage| read_file(&path(stage), stage, parse))
    }

    /// Writes [`to_onnx`](Self::to_onnx)'s files into a folder, replacing any that are there.
    #[cfg(feature = "jobs")]
    pub fn export(&self, folder: impl AsRef<Path>) -> Result<()> {
        let mut files = Stage::ALL.into_iter().zip(self.to_onnx());
        files.try_for_each(|(stage, bytes)| {
            files::write_atomically(&folder.as_ref().join(onnx_name(stage)), &bytes)
        })
    }

    /// A model of format 1.
    #[cfg(all(test, any(target_arch = "x86_64", feature = "gpu", feature = "tract")))]
    pub(crate) fn v1() -> Self {
        Self::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/v1")).unwrap()
    }
}

fn caffe_name(stage: Stage) -> String {
    format!("det{}.caffemodel", stage as usize + 1)
}

fn read_file(path: &Path, stage: Stage, parse: Parser) -> Result<Part> {
    ensure!(path.exists(), InvalidModel, "this file of the model is missing");
    let file = files::open_regular(path)?;
    let len = file.metadata()?.len();
    ensure!(len <= LARGEST_FILE, InvalidModel, "it is over {} MiB", LARGEST_FILE >> 20);
    let mut bytes = Vec::with_capacity(len as usize);
    file.take(len).read_to_end(&mut bytes)?;
    parse(stage, bytes.into())
}
