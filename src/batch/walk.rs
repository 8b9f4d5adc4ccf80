//! Finds the photos in a folder.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::imaging::decode::{HEAD_LEN, is_plainly_not_a_photo};
use crate::{Error, files};

/// What [`find_photos`] found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// Every file whose name or content says that it is a photo, readable or not, in sorted order.
    pub photos: Vec<PathBuf>,
    /// The folders and links that could not be followed.
    pub errors: Vec<Error>,
    /// How many files were plainly not photos.
    pub skipped: usize,
}

/// Walks a folder recursively, following links. A path that is not a folder is listed as it is.
pub fn find_photos(path: impl AsRef<Path>) -> Listing {
    Listing::of(path.as_ref(), None)
}

impl Listing {
    /// `excluded` is the canonical path of a folder to stay out of.
    pub(crate) fn of(root: &Path, excluded: Option<&Path>) -> Self {
        let mut listing = Self::default();
        if !root.is_dir() {
            listing.photos.push(root.to_owned());
            return listing;
        }
        let mut followed = HashSet::new();
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| {
            let folder =
                entry.file_type().is_dir().then(|| entry.path().canonicalize().ok()).flatten();
            // Following each link once keeps a tangle of links from multiplying the walk.
            let link = || {
                Some(files::folder_of(entry.path()).canonicalize().ok()?.join(entry.file_name()))
            };
            folder.filter(|_| entry.depth() > 0).is_none_or(|folder| {
                Some(&*folder) != excluded && (!entry.path_is_symlink() || followed.insert(link()))
            })
        });
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if is_plainly_not_a_photo(entry.path(), || head_of(&entry)) => {
                    listing.skipped += 1
                }
                Ok(entry) => listing.photos.push(entry.into_path()),
                Err(failure) => {
                    let path = failure.path().unwrap_or(root).to_owned();
                    let cause = failure.into_io_error().map(Error::from);
                    let cause = cause.unwrap_or_else(|| {
                        error!(Io, "it is a link that loops back to a folder above it")
                    });
                    listing.errors.push(cause.in_file(&path));
                }
            }
        }
        listing
    }
}

/// `None` if the file cannot be read, so that it gets an error record instead of being skipped.
fn head_of(entry: &walkdir::DirEntry) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    if entry.file_type().is_file() {
        files::open_regular(entry.path()).ok()?.take(HEAD_LEN).read_to_end(&mut head).ok()?;
    }
    Some(head)
}
