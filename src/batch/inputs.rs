//! From named paths to the ordered list of photos.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::walk::{Listing, Walk};
use crate::decode::Encoded;
use crate::error::InFile;
use crate::files::is_dash;
use crate::report::{nul_separated_paths, path_list};
use crate::video::is_video;
use crate::{Cancel, Error, Result};

/// A whole file, a pipe or standard input.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    if !is_dash(path) {
        return std::fs::read(path).in_file(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).in_file(path)?;
    Ok(bytes)
}

pub(super) fn read_list(list: &Path, uses_nul: bool) -> Result<Vec<PathBuf>> {
    // In a list, a dash is only a file's name.
    let literal = |path: PathBuf| if is_dash(&path) { Path::new(".").join(path) } else { path };
    let split = if uses_nul { nul_separated_paths } else { path_list };
    Ok(split(&read(list)?).in_file(list)?.into_iter().map(literal).collect())
}

/// From the header. A file that fails here costs nothing, since it will fail the same way later.
pub(super) fn pixels_in(path: &Path, max_pixels: u64) -> u64 {
    Encoded::open(path, max_pixels).map_or(0, |encoded| encoded.size().pixels())
}

/// One photo or video to do.
#[derive(Clone)]
pub(super) struct Input {
    pub path: PathBuf,
    source: Source,
}

#[derive(Clone)]
enum Source {
    File,
    Video,
    Bytes(Vec<u8>),
    /// It is known to fail already.
    Refused(Error),
}

impl Input {
    pub fn pixels(&self, max_pixels: u64) -> u64 {
        if matches!(self.source, Source::File) { pixels_in(&self.path, max_pixels) } else { 0 }
    }

    pub fn open(&self, max_pixels: u64) -> Result<Encoded<'_>> {
        match &self.source {
            Source::File | Source::Video => Encoded::open(&self.path, max_pixels),
            Source::Bytes(bytes) => Encoded::from_bytes(bytes, max_pixels),
            Source::Refused(error) => Err(error.clone()),
        }
    }

    pub fn is_video(&self) -> bool {
        matches!(self.source, Source::Video)
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.source {
            Source::Bytes(bytes) => Ok(bytes.into()),
            _ => Ok(std::fs::read(&self.path)?.into()),
        }
    }

    pub fn metadata(&self) -> Result<std::fs::Metadata> {
        match &self.source {
            Source::File | Source::Video => Ok(self.path.metadata()?),
            Source::Bytes(_) => {
                Err(error!(InvalidInput, "standard input has no time to update it by"))
            }
            Source::Refused(error) => Err(error.clone()),
        }
    }

    pub fn refuse(&mut self, error: Error) {
        self.source = Source::Refused(error);
    }

    pub fn len(&self) -> Option<u64> {
        match &self.source {
            Source::File | Source::Video => self.path.metadata().ok().map(|file| file.len()),
            Source::Bytes(bytes) => Some(bytes.len() as u64),
            Source::Refused(_) => None,
        }
    }

    pub fn has_same_bytes_as(&self, other: &Path) -> bool {
        if other.metadata().ok().map(|file| file.len()) != self.len() {
            return false;
        }
        std::fs::read(other).is_ok_and(|theirs| self.bytes().is_ok_and(|ours| *ours == theirs))
    }
}

#[derive(Default)]
pub(super) struct Inputs {
    pub photos: Vec<Input>,
    /// Files that were plainly not photos.
    pub skipped: usize,
}

impl Inputs {
    /// Everything is listed before anything is written.
    pub fn find(paths: &[PathBuf], walk: &Walk, cancel: &Cancel) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            if is_dash(path) {
                let source = read(path).map_or_else(Source::Refused, Source::Bytes);
                inputs.photos.push(Input { path: path.clone(), source });
            } else if path.is_dir() {
                inputs.add(Listing::of(path, walk));
            } else if !walk.exclusions.cover_any_part(path, Path::new("")) {
                let source = if is_video(path, cancel) { Source::Video } else { Source::File };
                inputs.photos.push(Input { path: path.clone(), source });
            }
        }
        inputs
    }

    fn add(&mut self, listing: Listing) {
        let first = self.photos.len();
        for path in listing.photos {
            self.photos.push(Input { path, source: Source::File });
        }
        for path in listing.videos {
            self.photos.push(Input { path, source: Source::Video });
        }
        for error in listing.errors {
            let path = error.cause().path.clone().unwrap_or_default();
            self.photos.push(Input { path, source: Source::Refused(error) });
        }
        self.photos[first..].sort_by(|a, b| a.path.cmp(&b.path));
        self.skipped += listing.skipped;
    }
}
