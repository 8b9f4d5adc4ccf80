//! Where files go, and what may be written over.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::inputs::{Inputs, is_stdin};
use crate::report::resume::Existing;
use crate::{Result, files};

/// The path with links in its folders resolved, as far as they exist.
fn resolved(path: &Path) -> PathBuf {
    let folder = files::folder_of(path);
    match path.file_name() {
        Some(name) => folder.canonicalize().unwrap_or_else(|_| resolved(folder)).join(name),
        None => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
    }
}

/// Absolute, with `..` taken out. Links stay, so a tree of links is mirrored as the user sees it.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_default().components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}

/// Mirrors inputs into a folder, below the deepest folder that holds all of the named paths.
#[derive(Clone)]
pub(super) struct Mirror {
    root: PathBuf,
    folder: PathBuf,
}

impl Mirror {
    pub fn new(named: &[PathBuf], folder: &Path) -> Result<Self> {
        ensure!(
            folder.is_dir() || !folder.exists(),
            InvalidOption,
            "{}: the output must be a folder",
            folder.display()
        );
        let mut folders = named
            .iter()
            .filter(|path| !is_stdin(path))
            .map(|path| normalised(if path.is_dir() { path } else { files::folder_of(path) }));
        let mut root = folders.next().unwrap_or_default();
        for other in folders {
            while !other.starts_with(&root) && root.pop() {}
        }
        Ok(Self { root, folder: folder.to_owned() })
    }

    pub fn place(&self, input: &Path) -> PathBuf {
        let input = if is_stdin(input) { "stdin".into() } else { normalised(input) };
        let below = input.strip_prefix(&self.root).unwrap_or(&input).components();
        self.folder
            .join(below.filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }
}

/// Writes files, never over an input and never twice to one path.
pub(super) struct Guard {
    existing: Existing,
    inputs: HashSet<PathBuf>,
    claimed: HashSet<PathBuf>,
}

impl Guard {
    /// `also_read` are the lists and other files that the command reads.
    pub fn new<'a>(
        existing: Existing,
        inputs: &'a Inputs,
        also_read: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Self {
        let paths = inputs.photos.iter().map(|input| &input.path).chain(also_read);
        let both_ends = |path: &PathBuf| [Some(resolved(path)), path.canonicalize().ok()];
        Self {
            existing,
            inputs: paths.flat_map(both_ends).flatten().collect(),
            claimed: HashSet::new(),
        }
    }

    pub fn is_input(&self, path: &Path) -> bool {
        self.inputs.contains(&resolved(path))
            || path.canonicalize().is_ok_and(|real| self.inputs.contains(&real))
    }

    /// Drops the photos whose output a resumed run finds already made, and for no other input.
    /// Returns how many there were.
    pub fn drop_finished(
        &mut self,
        inputs: &mut Inputs,
        output_of: impl Fn(&Path) -> PathBuf,
    ) -> usize {
        let before = inputs.photos.len();
        if self.existing == Existing::Resume {
            inputs.photos.retain(|input| {
                let path = output_of(&input.path);
                !(path.is_file() && !self.is_input(&path) && self.claimed.insert(path))
            });
        }
        before - inputs.photos.len()
    }

    /// Checks all of one photo's files before it writes any. The first is written last, so that
    /// it marks the photo as finished.
    pub fn write(&mut self, outputs: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        for (path, _) in outputs {
            let refusal = if self.is_input(path) {
                "it is an input, and those are never written over"
            } else if self.claimed.contains(path) {
                "an earlier input has the same output"
            } else if self.existing == Existing::Refuse && path.symlink_metadata().is_ok() {
                "it exists: give --overwrite to replace it, or --resume to skip it"
            } else {
                continue;
            };
            return Err(error!(OutputExists, "{refusal}").in_file(path));
        }
        for (path, bytes) in outputs.iter().rev() {
            files::write_atomically(path, bytes)?;
            self.claimed.insert(path.clone());
        }
        Ok(())
    }
}
