//! Where a review's records are kept. They tell where the faces are, so never among the copies.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::batch::Halves;
use crate::error::InFile;
use crate::files::{Staged, folder_of, normalised, with_slashes};

const EXTENSION: &str = "faces.jsonl";

pub(in crate::review) struct Location {
    pub records: PathBuf,
    /// Where their relative paths start.
    pub base: PathBuf,
    is_base_here: bool,
}

impl Location {
    pub(super) fn of(job: &Halves) -> Result<Self> {
        let chosen = job.given_records().or(job.saved_records());
        let records = chosen.map_or_else(|| by_default(job), |path| Ok(path.to_owned()))?;
        // A default file is found again from any folder, so its paths cannot start from this one.
        let usual = if chosen.is_some() { Path::new(".") } else { folder_of(&records) };
        let base = normalised(job.relative_to().unwrap_or(usual));
        Ok(Self { is_base_here: base == normalised(Path::new(".")), records, base })
    }

    /// Fails if the output, or a folder in it, has the records.
    pub(super) fn check_apart_from(&self, folder: &Path) -> Result<()> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| normalised(path));
        let is_inside = normalised(&self.records).starts_with(normalised(folder))
            || real(&self.records).starts_with(real(folder));
        let error = error!(
            InvalidOption,
            "these records tell where the faces are, so they must be kept outside the copies' folder"
        );
        if is_inside { Err(error).in_file(&self.records) } else { Ok(()) }
    }

    /// As the records have it. Another command finds it from this folder.
    pub(super) fn spelling_of(&self, path: &Path) -> PathBuf {
        with_slashes(&if self.is_base_here { path.to_owned() } else { normalised(path) })
    }
}

/// Beside a folder of copies. One copy may be going into such a folder, so its records stay with
/// its input, unless that is on a card or a share that cannot be written to.
fn by_default(job: &Halves) -> Result<PathBuf> {
    let Some(output) = job.output() else {
        return Err(error!(InvalidOption, "a review needs an output, or a file of records"));
    };
    let beside = |path: &Path| {
        let named = if path.file_name().is_some() { path.into() } else { normalised(path) };
        named.components().as_path().with_added_extension(EXTENSION)
    };
    if job.writes_a_folder(job.named())? {
        return Ok(beside(output));
    }
    let with_input = beside(&job.named()[0]);
    let is_writable = || Staged::of_bytes(&with_input, b"").is_ok();
    Ok(if is_writable() { with_input } else { beside(output) })
}
