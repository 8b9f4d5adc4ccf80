//! Opening and writing files safely.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::Result;
use crate::error::InFile;

/// Refuses pipes and devices, which could block or never end.
pub(crate) fn open_regular(path: &Path) -> Result<File> {
    let kind = fs::metadata(path)?.file_type();
    ensure!(!kind.is_dir(), Io, "it is a folder, not a file");
    ensure!(kind.is_file(), Io, "it is a pipe, socket or device, not a regular file");
    Ok(File::open(path)?)
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) const PARTIAL_PREFIX: &str = ".mtcnn-partial-";

/// The file appears whole or not at all. Missing folders are made.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        fs::create_dir_all(folder_of(path))?;
        // Opened like any new file, so that the user's umask decides who may read it.
        let mut partial = tempfile::Builder::new()
            .prefix(PARTIAL_PREFIX)
            .make_in(folder_of(path), |path| File::create_new(path))?;
        partial.as_file_mut().write_all(bytes)?;
        partial.persist(path)?;
        Ok(())
    };
    write().in_file(path)
}
