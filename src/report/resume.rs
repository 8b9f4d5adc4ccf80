//! Result files that a later run can continue, and the settings kept beside them.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::Name;
use super::text::json_error;
use crate::error::InFile;
use crate::{Detector, Model, Result, files};

const SETTINGS_FORMAT: u64 = 1;

/// What an earlier run left in a result file.
#[derive(Default)]
pub(crate) struct Finished {
    /// Whether each record of a name is an error. A path given twice has two.
    records: HashMap<Name, Vec<bool>>,
    whole_bytes: u64,
}

#[derive(Deserialize)]
struct Line {
    file: String,
    file_hex: Option<String>,
    faces: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

impl Finished {
    /// A last line without its newline is torn, and does not count.
    pub fn parse(mut input: impl BufRead) -> Result<Self> {
        let (mut finished, mut text) = (Self::default(), Vec::new());
        for number in 1.. {
            text.clear();
            input.read_until(b'\n', &mut text)?;
            if !text.ends_with(b"\n") {
                break;
            }
            finished.whole_bytes += text.len() as u64;
            if text.trim_ascii().is_empty() {
                continue;
            }
            let line: Line =
                serde_json::from_slice(&text).map_err(|cause| json_error(number, &cause))?;
            ensure!(
                line.faces.is_some() || line.error.is_some(),
                InvalidInput,
                "line {number} is not a record"
            );
            let name = Name { file: line.file, file_hex: line.file_hex };
            finished.records.entry(name).or_default().push(line.error.is_some());
        }
        Ok(finished)
    }

    /// Uses up one of a path's records, and tells whether it was an error.
    pub fn take(&mut self, path: &Path) -> Option<bool> {
        self.records.get_mut(&Name::of(path))?.pop()
    }
}

/// What to do about an output that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Existing {
    Refuse,
    Overwrite,
    Resume,
}

/// Opens a result file for appending. `settings` are given for the format that can be resumed.
pub(crate) fn open(
    path: &Path,
    existing: Existing,
    settings: Option<Value>,
) -> Result<(File, Finished)> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
        && existing != Existing::Resume
    {
        // A pipe or a device holds nothing to lose or to resume.
        return Ok((File::options().write(true).open(path)?, Finished::default()));
    }
    let hint = if settings.is_some() { "--resume to continue it, or " } else { "" };
    ensure!(
        existing != Existing::Refuse || !path.is_file(),
        OutputExists,
        "it exists: give {hint}--overwrite to replace it"
    );
    fs::create_dir_all(files::folder_of(path))?;
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // Where a file system has no locks, the run goes on without one.
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        OutputExists,
        "another run is writing to it"
    );

    let beside = settings_path(path);
    let mut finished = Finished::default();
    if existing == Existing::Resume && file.metadata()?.len() > 0 {
        check_settings(&beside, &settings.unwrap_or_default())?;
        finished = Finished::parse(BufReader::new(&file))?;
        file.set_len(finished.whole_bytes)?;
    } else {
        // Emptied first, so that old records are never found beside new settings.
        file.set_len(0)?;
        match settings {
            Some(settings) => {
                files::write_atomically(&beside, format!("{settings:#}\n").as_bytes())?
            }
            None if beside.exists() => fs::remove_file(&beside).in_file(&beside)?,
            None => {}
        }
    }
    file.seek(SeekFrom::End(0))?;
    Ok((file, finished))
}

fn settings_path(results: &Path) -> PathBuf {
    results.with_added_extension("settings.json")
}

/// The earlier built-in model that a result file was begun with, if it was.
pub(crate) fn older_model_of(results: &Path) -> Option<Model> {
    // An empty file is begun afresh. Settings that cannot be read are reported when it is opened.
    if fs::metadata(results).ok()?.len() == 0 {
        return None;
    }
    let stored: Value = serde_json::from_slice(&fs::read(settings_path(results)).ok()?).ok()?;
    let first = Model::v1();
    (stored["model"] == first.fingerprint()).then_some(first)
}

/// Everything that changes a record. Its keys and values are stored by users, so they must stay.
pub(crate) fn settings_of(detector: &Detector) -> Value {
    let options = &detector.options;
    let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    let thresholds = options.thresholds.map(|value| value.to_string());
    json!({
        "format": SETTINGS_FORMAT,
        "model": detector.model.fingerprint(),
        "backend": word(&options.backend),
        "min-face": options.min_face.to_string(),
        "max-face": options.max_face.map_or("none".into(), |size| size.to_string()),
        "thresholds": thresholds.join(","),
        "min-confidence": options.min_confidence.to_string(),
        "scale-factor": options.scale_factor.to_string(),
        "prewhiten": word(&options.prewhiten),
        "select": word(&options.select),
        "any-rotation": options.any_rotation.to_string(),
        "max-pixels": options.max_pixels.to_string(),
    })
}

fn check_settings(path: &Path, wanted: &Value) -> Result<()> {
    let unknown = |cause: &dyn std::fmt::Display| {
        error!(
            InvalidInput,
            "cannot resume, as its settings are unknown: {}: {cause}",
            path.display()
        )
    };
    let bytes = fs::read(path).map_err(|cause| unknown(&cause))?;
    let stored: Value = serde_json::from_slice(&bytes).map_err(|cause| unknown(&cause))?;
    if stored["format"] != SETTINGS_FORMAT {
        return Err(unknown(&format_args!(
            "format {} is not one that this release reads",
            stored["format"]
        )));
    }
    let differing =
        wanted.as_object().into_iter().flatten().filter(|(key, value)| stored[key] != **value);
    let changes: Vec<_> = differing
        .map(|(key, value)| format!("--{key} was {} and is now {value}", stored[key]))
        .collect();
    ensure!(
        changes.is_empty(),
        InvalidOption,
        "cannot resume with other settings: {}",
        changes.join("; ")
    );
    Ok(())
}
