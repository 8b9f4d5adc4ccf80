//! Tells an input that was deleted from one that is only out of reach.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Exclusions;
use crate::files::{folder_of, normalised};

/// One spelling for each place in a folder. The file's own name is left alone, since a link
/// beside its photo has outputs of its own.
#[derive(Default)]
pub(in crate::batch) struct Places(HashMap<PathBuf, PathBuf>);

impl Places {
    pub fn of(&mut self, file: &Path) -> PathBuf {
        self.of_folder(folder_of(file)).join(file.file_name().unwrap_or_default())
    }

    /// Links are followed as far as the path exists.
    pub fn of_folder(&mut self, folder: &Path) -> &Path {
        self.0.entry(folder.to_owned()).or_insert_with(|| {
            folder.canonicalize().unwrap_or_else(|_| {
                let whole = normalised(folder);
                let real = |known: &Path| {
                    Some(known.canonicalize().ok()?.join(whole.strip_prefix(known).ok()?))
                };
                whole.ancestors().find_map(real).unwrap_or_else(|| whole.clone())
            })
        })
    }
}

/// The folders that a job looks through.
pub(in crate::batch) struct Library<'a> {
    /// Each in full, and as it was named.
    roots: HashMap<PathBuf, &'a Path>,
    exclusions: &'a Exclusions,
    has_contents: HashMap<PathBuf, bool>,
    lost: HashSet<PathBuf>,
    /// Those that hold nothing where there were inputs, as a drive's folder does until it is mounted.
    pub empty_folders: BTreeSet<PathBuf>,
}

impl<'a> Library<'a> {
    pub fn new(named: &'a [PathBuf], exclusions: &'a Exclusions) -> Self {
        let mut roots = HashMap::new();
        for folder in named.iter().filter(|path| path.is_dir()) {
            roots.insert(normalised(folder), folder.as_path());
            roots.extend(folder.canonicalize().ok().map(|real| (real, folder.as_path())));
        }
        Self {
            roots,
            exclusions,
            has_contents: HashMap::new(),
            lost: HashSet::new(),
            empty_folders: BTreeSet::new(),
        }
    }

    /// Whether an input that was not listed is deleted or excluded.
    pub fn has_lost(&mut self, input: &Path) -> bool {
        let input = normalised(input);
        let is_lost = self.is_lost(&input);
        self.lost.extend(is_lost.then_some(input));
        is_lost
    }

    /// Whether [`has_lost`](Self::has_lost) has said so of this input.
    pub fn was_lost(&self, input: &Path) -> bool {
        self.lost.contains(&Places::default().of(input))
    }

    fn is_lost(&mut self, input: &Path) -> bool {
        let root = input.ancestors().find_map(|folder| Some((folder, *self.roots.get(folder)?)));
        if !is_missing(input) {
            return root.is_some_and(|(whole, named)| {
                let below = input.strip_prefix(whole).unwrap_or(input);
                self.exclusions.cover_any_part(&named.join(below), named)
            });
        }
        let Some(nearest) = input.ancestors().find(|folder| !is_missing(folder)) else {
            return false;
        };
        // Outside the named folders, a whole folder that is missing may be a drive.
        if root.is_none() && Some(nearest) != input.parent() {
            return false;
        }
        let is_mounted =
            *self.has_contents.entry(nearest.to_owned()).or_insert_with(|| has_contents(nearest));
        if !is_mounted {
            self.empty_folders.insert(nearest.to_owned());
        }
        is_mounted
    }
}

fn is_missing(path: &Path) -> bool {
    let is_absence = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    path.symlink_metadata().is_err_and(|cause| is_absence(cause.kind()))
}

/// File managers leave hidden files in a mount point, and a tree of mount points has only folders.
fn has_contents(folder: &Path) -> bool {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(is_shown).flatten();
    entries.any(|entry| entry.depth() > 0 && !entry.file_type().is_dir())
}
