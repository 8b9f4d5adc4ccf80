//! Keeps outputs off the files that a job reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use file_id::{FileId, get_file_id};

use crate::Result;
use crate::files::is_dash;

/// Files are compared by identity, so links, mounts and letter case make no difference.
pub(in crate::batch) struct Guard {
    read: Vec<PathBuf>,
    /// Looked up when an output first turns out to exist.
    identities: OnceLock<HashSet<FileId>>,
}

impl Guard {
    pub fn new<'a>(read: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let real = |path: &PathBuf| if is_dash(path) { "/dev/stdin".into() } else { path.clone() };
        Self { read: read.into_iter().map(real).collect(), identities: OnceLock::new() }
    }

    pub fn is_input(&self, path: &Path) -> bool {
        // A terminal can be both input and output, and has nothing to lose.
        if !path.is_file() {
            return false;
        }
        let identities = self
            .identities
            .get_or_init(|| self.read.iter().filter_map(|path| get_file_id(path).ok()).collect());
        get_file_id(path).is_ok_and(|identity| identities.contains(&identity))
    }

    pub fn check(&self, output: &Path) -> Result<()> {
        if self.is_input(output) {
            let error = error!(OutputExists, "it is an input, and those are never written over");
            return Err(error.in_file(output));
        }
        Ok(())
    }
}
