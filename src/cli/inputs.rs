//! From arguments to the ordered list of photos.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::args::BatchArgs;
use crate::batch::pixels_in;
use crate::error::InFile;
use crate::imaging::decode::Encoded;
use crate::report::text::path_list;
use crate::{Error, Listing, Result};

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A whole file, a pipe or standard input.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match is_stdin(path) {
        true => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        false => std::fs::read(path),
    }
    .in_file(path)
}

/// One record's worth of input.
pub(super) struct Input {
    pub path: PathBuf,
    source: Source,
}

enum Source {
    File,
    Bytes(Vec<u8>),
    Unreachable(Error),
}

impl Input {
    pub fn pixels(&self, max_pixels: u64) -> u64 {
        if matches!(self.source, Source::File) { pixels_in(&self.path, max_pixels) } else { 0 }
    }

    pub fn open(&self, max_pixels: u64) -> Result<Encoded<'_>> {
        match &self.source {
            Source::File => Encoded::open(&self.path, max_pixels),
            Source::Bytes(bytes) => Encoded::from_bytes(bytes, max_pixels),
            Source::Unreachable(error) => Err(error.clone()),
        }
    }
}

pub(super) struct Inputs {
    pub photos: Vec<Input>,
    pub skipped: usize,
}

/// The paths that the user named. `other_reader` is another option's file, which may also be `-`.
pub(super) fn named_paths(
    args: &BatchArgs,
    other_reader: Option<&PathBuf>,
) -> Result<Vec<PathBuf>> {
    let readers = args.paths.iter().chain(&args.files_from).chain(other_reader);
    ensure!(
        readers.filter(|path| is_stdin(path)).count() < 2,
        InvalidOption,
        "standard input (-) can be read only once"
    );
    let has_input = !args.paths.is_empty() || args.files_from.is_some() || other_reader.is_some();
    ensure!(
        has_input,
        InvalidOption,
        "no input: give an image, a folder, - or --files-from (see --help)"
    );
    let mut paths = args.paths.clone();
    if let Some(list) = &args.files_from {
        // In a list, a dash is only a file's name.
        let literal =
            |path: PathBuf| if is_stdin(&path) { Path::new(".").join(path) } else { path };
        paths.extend(path_list(&read(list)?).in_file(list)?.into_iter().map(literal));
    }
    Ok(paths)
}

impl Inputs {
    /// Everything is listed before anything is written, and `output` is never entered.
    pub fn find(paths: &[PathBuf], output: Option<&Path>) -> Self {
        let output = output.and_then(|folder| folder.canonicalize().ok());
        let mut inputs = Self { photos: Vec::new(), skipped: 0 };
        for path in paths {
            if is_stdin(path) {
                let source = read(path).map_or_else(Source::Unreachable, Source::Bytes);
                inputs.photos.push(Input { path: path.clone(), source });
                continue;
            }
            let (listing, start) = (Listing::of(path, output.as_deref()), inputs.photos.len());
            inputs.skipped += listing.skipped;
            inputs.photos.extend(
                listing.photos.into_iter().map(|path| Input { path, source: Source::File }),
            );
            inputs.photos.extend(listing.errors.into_iter().map(|error| Input {
                path: error.cause().path.clone().unwrap_or_default(),
                source: Source::Unreachable(error),
            }));
            inputs.photos[start..].sort_by(|a, b| a.path.cmp(&b.path));
        }
        inputs
    }
}
