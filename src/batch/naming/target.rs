//! Where a job's files go.

use std::path::{Component, Path, PathBuf};

use super::Names;
use crate::Result;
use crate::batch::sources::Source;
use crate::decode::has_photo_extension;
use crate::error::InFile;
use crate::files::{folder_of, is_dash, normalised};
use crate::render::Format;

pub(in crate::batch) enum Target {
    StandardOutput,
    File(PathBuf),
    /// It mirrors the tree below `root`.
    Folder {
        folder: PathBuf,
        root: PathBuf,
    },
    /// In each input's own folder.
    Beside,
}

pub(in crate::batch) fn looks_like_a_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

impl Target {
    /// Its root is the deepest folder that holds all of the named paths.
    pub fn folder(folder: &Path, named: &[PathBuf]) -> Result<Self> {
        if folder.exists() && !folder.is_dir() {
            return Err(error!(InvalidOption, "the output must be a folder").in_file(folder));
        }
        let mut folders = named
            .iter()
            .filter(|path| !is_dash(path))
            .map(|path| normalised(if path.is_dir() { path } else { folder_of(path) }));
        let mut root = folders.next().unwrap_or_default();
        for other in folders {
            let shared = root.ancestors().find(|ancestor| other.starts_with(ancestor));
            root = shared.map(Path::to_owned).unwrap_or_default();
        }
        Ok(Self::Folder { folder: folder.to_owned(), root })
    }

    pub fn is_one_image(output: &Path) -> bool {
        !looks_like_a_folder(output)
            && (is_dash(output)
                || has_photo_extension(output)
                || Format::from_path(output).is_some())
    }

    pub fn for_images(output: &Path, named: &[PathBuf]) -> Result<Self> {
        if Self::is_one_image(output) {
            return Self::one_image(output, named).in_file(output);
        }
        let real = output.canonicalize().ok();
        let is_same = |path: &PathBuf| path.is_dir() && path.canonicalize().ok() == real;
        if real.is_some() && named.iter().any(is_same) {
            let error = error!(
                InvalidOption,
                "the output folder is an input; give another, or one inside it"
            );
            return Err(error.in_file(output));
        }
        Self::folder(output, named)
    }

    fn one_image(output: &Path, named: &[PathBuf]) -> Result<Self> {
        let is_single = matches!(named, [only] if !only.is_dir());
        if is_dash(output) {
            ensure!(
                is_single,
                InvalidOption,
                "standard output takes one image; give a folder for more"
            );
            return Ok(Self::StandardOutput);
        }
        ensure!(
            Format::from_path(output).is_some(),
            InvalidOption,
            "the formats that can be written are png, jpg, webp, tif, gif, bmp and npy"
        );
        ensure!(is_single, InvalidOption, "an output file takes one image; give a folder for more");
        Ok(Self::File(output.to_owned()))
    }

    /// `from_place` is given the path that the input itself would have here.
    pub fn names(&self, source: &Source, from_place: impl FnOnce(PathBuf) -> Names) -> Names {
        match self {
            Self::StandardOutput => Names::Single("-".into()),
            Self::File(path) => Names::Single(path.clone()),
            Self::Beside => from_place(source.path.clone()),
            Self::Folder { folder, root } => {
                let input = &source.path;
                let input = if is_dash(input) { "stdin".into() } else { normalised(input) };
                let below = input.strip_prefix(root).unwrap_or(&input).components();
                let below = below.filter(|part| matches!(part, Component::Normal(_)));
                from_place(folder.join(below.collect::<PathBuf>()))
            }
        }
    }

    /// Takes the root of an earlier run, which wrote this output for this input, unless some input
    /// of this run lies outside it. A run on fewer inputs then writes where the first one did.
    pub fn follow(&mut self, input: &Path, earlier_output: &Path) -> bool {
        let Self::Folder { folder, root } = self else { return false };
        let output = normalised(folder_of(earlier_output));
        let Ok(below) = output.strip_prefix(normalised(folder)) else { return false };
        let input = normalised(folder_of(input));
        let earlier = input.ancestors().nth(below.components().count());
        match earlier.filter(|earlier| input.ends_with(below) && root.starts_with(earlier)) {
            Some(earlier) => *root = earlier.to_owned(),
            None => return false,
        }
        true
    }
}
