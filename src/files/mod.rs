//! Opening, naming and writing files safely.

#[cfg(feature = "jobs")]
mod staged;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

#[cfg(feature = "jobs")]
pub(crate) use staged::{Staged, write_atomically};

use crate::Result;
use crate::error::InFile;

/// Starts the name of every file of ours that is not a result: those being written, and manifests.
pub(crate) const OWN_PREFIX: &str = ".mtcnn-";

/// The path of a file of ours that belongs to another file.
pub(crate) fn hidden_beside(path: &Path, extension: &str) -> PathBuf {
    let mut name = OsString::from(OWN_PREFIX);
    name.push(path.file_name().unwrap_or_default());
    path.with_file_name(name).with_added_extension(extension)
}

/// Refuses pipes and devices, which could block or never end.
pub(crate) fn open_regular(path: &Path) -> Result<File> {
    let kind = fs::metadata(path)?.file_type();
    ensure!(!kind.is_dir(), Io, "it is a folder, not a file");
    ensure!(kind.is_file(), Io, "it is a pipe, socket or device, not a regular file");
    Ok(File::open(path)?)
}

pub(crate) fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
        outcome => outcome.in_file(path),
    }
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// With `/` between its parts on Windows too, so that what is stored reads the same everywhere.
pub(crate) fn with_slashes(path: &Path) -> PathBuf {
    // In a path that starts so, a slash is no separator.
    match path.to_str().filter(|text| cfg!(windows) && !text.starts_with(r"\\?\")) {
        Some(text) => text.replace('\\', "/").into(),
        None => path.to_owned(),
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Absolute, with `..` taken out. Links stay, so a tree of links is seen as the user sees it.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_default().components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
