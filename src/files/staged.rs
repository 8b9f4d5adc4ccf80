//! Files that appear whole or not at all, even through a power cut.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{OWN_PREFIX, folder_of};
use crate::error::InFile;
use crate::{Error, Remedy, Result};

/// A complete file beside its destination, under another name. Dropping it deletes it.
pub(crate) struct Staged {
    temporary: TempPath,
    pub path: PathBuf,
}

impl Staged {
    /// Missing folders are made.
    pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<Self> {
        let write = || -> Result<Self> {
            fs::create_dir_all(folder_of(path))?;
            // Opened like any new file, so that the user's umask decides who may read it.
            let (mut file, temporary) = tempfile::Builder::new()
                .prefix(&format!("{OWN_PREFIX}partial-"))
                .make_in(folder_of(path), |path| File::create_new(path))?
                .into_parts();
            if let Ok(earlier) = fs::metadata(path)
                && earlier.is_file()
                && earlier.permissions() != file.metadata()?.permissions()
            {
                file.set_permissions(earlier.permissions())?;
            }
            fill(&mut file)?;
            // Otherwise the new name could reach the disk before the contents do.
            file.sync_data()?;
            Ok(Self { temporary, path: path.to_owned() })
        };
        write().in_file(path)
    }

    pub fn of_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::write(path, |file| Ok(file.write_all(bytes)?))
    }

    /// For another program to fill. Then call [`sync`](Self::sync).
    pub fn temporary_path(&self) -> &Path {
        &self.temporary
    }

    pub fn sync(&self) -> Result<()> {
        let file = File::options().write(true).open(&self.temporary).in_file(&self.path)?;
        file.sync_data().in_file(&self.path)
    }

    pub fn replace(self) -> Result<()> {
        self.temporary.persist(&self.path).map_err(io::Error::from).in_file(&self.path)
    }

    /// For a destination that is locked through `held`. Windows replaces no file that is open, so
    /// there the lock goes a moment early.
    pub fn replace_held(self, held: File) -> Result<()> {
        let _lock = (!cfg!(windows)).then_some(held);
        self.replace()
    }

    /// Fails if the destination exists, even if another run made it a moment ago.
    pub fn create(self) -> Result<()> {
        let Err(failure) = self.temporary.persist_noclobber(&self.path) else { return Ok(()) };
        if failure.error.kind() == ErrorKind::AlreadyExists || self.path.symlink_metadata().is_ok()
        {
            return Err(Self::exists(&self.path));
        }
        // Some file systems have no such rename.
        Self { temporary: failure.path, ..self }.replace()
    }

    pub fn exists(path: &Path) -> Error {
        error!(OutputExists, "it exists").with_remedy(Remedy::Overwrite).in_file(path)
    }
}

pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    Staged::of_bytes(path, bytes)?.replace()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_runs_that_stage_one_file_only_the_first_creates_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("result");
        let first = Staged::of_bytes(&path, b"first").unwrap();
        let second = Staged::of_bytes(&path, b"second").unwrap();
        assert!(!path.exists());
        first.create().unwrap();
        assert_eq!(second.create().unwrap_err().kind(), "output_exists");
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
