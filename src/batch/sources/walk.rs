//! Finds the photos in a folder.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::exclusions::Exclusions;
use crate::decode::{HEAD_LEN, is_plainly_not_a_photo};
use crate::video::looks_like_video;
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
    /// Only a job tells these from the other files that are not photos.
    pub(super) videos: Vec<PathBuf>,
}

/// What a walk takes, and what it stays out of.
pub(in crate::batch) struct Walk<'a> {
    /// A canonical path.
    pub output: Option<&'a Path>,
    pub exclusions: &'a Exclusions,
    pub takes_videos: bool,
}

/// Walks a folder recursively, following links. A path that is not a folder is listed as it is.
pub fn find_photos(path: impl AsRef<Path>) -> Listing {
    let walk = Walk { output: None, exclusions: &Exclusions::default(), takes_videos: false };
    let listing = Listing::of(path.as_ref(), &walk);
    Listing { skipped: listing.skipped + listing.videos.len(), videos: Vec::new(), ..listing }
}

/// Whether [`find_photos`] would list a file of this name, for files that are not on a disk.
/// `head` is its first 512 bytes or more, or `None` if they could not be read.
pub fn is_listed(name: impl AsRef<Path>, head: Option<&[u8]>) -> bool {
    let head = || head.map(|head| head[..head.len().min(HEAD_LEN as usize)].to_vec());
    !is_ours(name.as_ref()) && !is_plainly_not_a_photo(name.as_ref(), head)
}

pub(in crate::batch) fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(files::OWN_PREFIX.as_bytes())
}

/// Following each link once keeps a tangle of links from multiplying the walk.
fn should_enter(
    entry: &DirEntry,
    excluded: Option<&Path>,
    followed: &mut HashSet<PathBuf>,
) -> bool {
    if entry.depth() == 0 || !entry.file_type().is_dir() {
        return true;
    }
    if excluded.is_some() && entry.path().canonicalize().ok().as_deref() == excluded {
        return false;
    }
    if !entry.path_is_symlink() {
        return true;
    }
    match files::folder_of(entry.path()).canonicalize() {
        Ok(parent) => followed.insert(parent.join(entry.file_name())),
        Err(_) => true,
    }
}

impl Listing {
    pub(super) fn of(root: &Path, walk: &Walk) -> Self {
        let mut listing = Self::default();
        if !root.is_dir() {
            listing.photos.push(root.to_owned());
            return listing;
        }
        let mut followed = HashSet::new();
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| {
            let is_excluded = entry.depth() > 0 && walk.exclusions.cover(entry.path(), root);
            !is_excluded && should_enter(entry, walk.output, &mut followed)
        });
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || is_ours(entry.path()) => {}
                Ok(entry) if is_plainly_not_a_photo(entry.path(), || head_of(&entry)) => {
                    if head_of(&entry).is_some_and(|head| looks_like_video(entry.path(), &head)) {
                        listing.videos.push(entry.into_path());
                    } else {
                        listing.skipped += 1;
                    }
                }
                Ok(entry) => listing.photos.push(entry.into_path()),
                Err(failure)
                    if failure.path().is_some_and(|path| walk.exclusions.cover(path, root)) => {}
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
fn head_of(entry: &DirEntry) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    if entry.file_type().is_file() {
        files::open_regular(entry.path()).ok()?.take(HEAD_LEN).read_to_end(&mut head).ok()?;
    }
    Some(head)
}
