//! From named paths to the ordered list of photos and videos.

mod exclusions;
mod library;
mod list;
pub(crate) mod walk;

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(super) use exclusions::Exclusions;
pub(super) use library::{Library, Places};
pub(super) use list::List;

use self::walk::{Listing, Walk};
use super::digest::{Digest, Fingerprint};
use crate::decode::Encoded;
use crate::error::InFile;
use crate::files::is_dash;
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

/// From the header. A file that fails here costs nothing, since it will fail the same way later.
pub(super) fn pixels_in(path: &Path, max_pixels: u64) -> u64 {
    Encoded::open(path, max_pixels).map_or(0, |encoded| encoded.size().pixels())
}

/// One photo or video to do.
#[derive(Clone)]
pub(super) struct Source {
    pub path: PathBuf,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    File,
    Video,
    Bytes(Vec<u8>),
    /// It is known to fail already.
    Refused(Error),
}

impl Source {
    pub fn pixels(&self, max_pixels: u64) -> u64 {
        if matches!(self.kind, Kind::File) { pixels_in(&self.path, max_pixels) } else { 0 }
    }

    pub fn open(&self, max_pixels: u64) -> Result<Encoded<'_>> {
        match &self.kind {
            Kind::File | Kind::Video => Encoded::open(&self.path, max_pixels),
            Kind::Bytes(bytes) => Encoded::from_bytes(bytes, max_pixels),
            Kind::Refused(error) => Err(error.clone()),
        }
    }

    pub fn is_video(&self) -> bool {
        matches!(self.kind, Kind::Video)
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        match &self.kind {
            Kind::Bytes(bytes) => Ok(bytes.into()),
            _ => Ok(std::fs::read(&self.path)?.into()),
        }
    }

    /// Fails if it is missing, or cannot be reached.
    pub fn check_present(&self) -> Result<()> {
        match &self.kind {
            Kind::File | Kind::Video => Ok(self.path.metadata().map(drop)?),
            Kind::Bytes(_) => Ok(()),
            Kind::Refused(error) => Err(error.clone()),
        }
    }

    pub fn fingerprint(&self, before: Option<Fingerprint>) -> Result<Fingerprint> {
        match &self.kind {
            Kind::File | Kind::Video => Fingerprint::of_file(&self.path, before),
            Kind::Bytes(bytes) => Ok(Digest::of(bytes).into()),
            Kind::Refused(error) => Err(error.clone()),
        }
    }

    pub fn refused(error: Error) -> Self {
        Self { path: error.cause().path.clone().unwrap_or_default(), kind: Kind::Refused(error) }
    }

    pub fn refuse(&mut self, error: Error) {
        self.kind = Kind::Refused(error);
    }
}

#[derive(Default)]
pub(super) struct Sources {
    pub all: Vec<Source>,
    /// Files that were plainly not photos.
    pub skipped: usize,
    /// Those of them that are videos.
    pub skipped_videos: usize,
}

impl Sources {
    pub fn find(paths: &[PathBuf], walk: &Walk, cancel: &Cancel) -> Self {
        let mut sources = Self::default();
        for path in paths {
            if is_dash(path) {
                let kind = read(path).map_or_else(Kind::Refused, Kind::Bytes);
                sources.all.push(Source { path: path.clone(), kind });
            } else if path.is_dir() {
                sources.add(Listing::of(path, walk), walk.takes_videos);
            } else if !walk.exclusions.cover_any_part(path, Path::new("")) {
                let kind = if is_video(path, cancel) { Kind::Video } else { Kind::File };
                sources.all.push(Source { path: path.clone(), kind });
            }
        }
        sources
    }

    fn add(&mut self, listing: Listing, takes_videos: bool) {
        let first = self.all.len();
        for path in listing.photos {
            self.all.push(Source { path, kind: Kind::File });
        }
        if takes_videos {
            let videos = listing.videos.into_iter();
            self.all.extend(videos.map(|path| Source { path, kind: Kind::Video }));
        } else {
            self.skipped += listing.videos.len();
            self.skipped_videos += listing.videos.len();
        }
        self.all.extend(listing.errors.into_iter().map(Source::refused));
        self.all[first..].sort_by(|a, b| a.path.cmp(&b.path));
        self.skipped += listing.skipped;
    }
}
