//! `FILE.settings.json`: what a file of records was begun with, and where its paths start.

use std::fs;
use std::path::{Path, PathBuf};

use super::record_lines::{RecordLines, key_of};
use crate::Result;
use crate::batch::digest::Digest;
use crate::batch::manifest::Manifest;
use crate::batch::settings::Settings;
use crate::files::{self, folder_of, normalised};
use crate::report::without_bom;

/// The folder that relative paths start from: in full, and from the file's own.
const DIRECTORY: &str = "directory";
const DIRECTORY_FROM_HERE: &str = "directory-from-here";
/// So many records show where their photos are now.
const SAMPLE: usize = 100;

pub(in crate::batch) fn settings_of(lines: &Path) -> PathBuf {
    lines.with_added_extension("settings.json")
}

/// The settings that a file of JSON Lines was begun with.
pub(super) fn stored_settings(lines: &Path) -> Result<Settings> {
    let path = settings_of(lines);
    let unknown = |cause: &dyn std::fmt::Display| {
        let path = path.display();
        error!(InvalidInput, "cannot resume, as its settings are unknown: {path}: {cause}")
    };
    let bytes = fs::read(&path).map_err(|cause| unknown(&cause))?;
    serde_json::from_slice(without_bom(&bytes)).map_err(|cause| unknown(&cause))
}

pub(super) fn write_settings(lines: &Path, mut settings: Settings, base: &Path) -> Result<()> {
    settings.set(DIRECTORY, base.display());
    if let Some(way) = pathdiff::diff_paths(base, normalised(folder_of(lines))) {
        settings.set(DIRECTORY_FROM_HERE, way.display());
    }
    files::write_atomically(&settings_of(lines), settings.to_text().as_bytes())
}

/// Where the records' relative paths start now. Since they were written, the file may have been
/// moved with its photos, or either without the other. This run's own paths start `here`.
pub(super) fn base_of(
    lines: &RecordLines,
    stored: &Settings,
    manifest: &Manifest,
    here: PathBuf,
) -> Result<PathBuf> {
    let way = stored.get(DIRECTORY_FROM_HERE);
    let with_the_file = way.map(|way| normalised(&folder_of(&lines.path).join(way)));
    let first = stored.get(DIRECTORY).map(PathBuf::from);
    let mut names = lines.names()?;
    names.retain(|name| name.is_relative());
    let sample = || names.iter().step_by(names.len().div_ceil(SAMPLE).max(1));

    let has_photos = |base: &&PathBuf| sample().any(|name| base.join(name).exists());
    if let Some(base) = with_the_file.iter().chain(&first).find(has_photos) {
        return Ok(base.clone());
    }
    // Another memory card has photos of the same names, and they are not these.
    let is_here = |name: &PathBuf| match manifest.get(key_of(name)).and_then(|entry| entry.basis) {
        Some(basis) => Digest::of_file(&here.join(name)).is_ok_and(|own| own == basis.file.digest),
        None => here.join(name).exists(),
    };
    let is_moved = with_the_file.as_ref() == Some(&here) || sample().any(is_here);
    Ok(first.filter(|_| !is_moved).unwrap_or(here))
}
