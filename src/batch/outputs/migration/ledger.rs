//! A folder's `.mtcnn-ledger.jsonl`, which knew inputs and outputs only by their lengths.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Deserialize;

use crate::Result;
use crate::batch::digest::Digest;
use crate::batch::manifest::{Basis, Entry, Output};
use crate::batch::outputs::Files;
use crate::batch::pipeline::Pipeline;
use crate::batch::settings::Settings;
use crate::batch::sources::Source;
use crate::error::InFile;
use crate::files::{self, OWN_PREFIX};
use crate::report::Name;

/// An edit leaves a file of these kinds as long as it was, so its time must tell.
const UNCOMPRESSED: [&str; 5] = ["bmp", "npy", "tif", "tiff", "txt"];
const CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Written(Written),
    Run { run: u32, settings: Settings },
}

/// One input's outputs. A later line replaces an earlier one.
#[derive(Deserialize)]
struct Written {
    /// The first output, from the folder, whether or not the input had one.
    #[serde(flatten)]
    first: Name,
    run: u32,
    /// The checksums of the input's length and of its given faces, in one.
    basis: u32,
    lengths: Vec<u64>,
    /// The number in each output's name, unless those count from 1.
    #[serde(default)]
    numbers: Vec<u64>,
}

/// Moves these inputs' lines into the manifest. Others stay, for a run that has their inputs.
pub(in crate::batch) fn adopt_ledger(
    files: &mut Files,
    sources: &[Source],
    pipeline: &Pipeline,
) -> Result<()> {
    let path = files.folder.join(format!("{OWN_PREFIX}ledger.jsonl"));
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        bytes => bytes.in_file(&path)?,
    };
    let ended = modified(&path).unwrap_or(SystemTime::UNIX_EPOCH);
    let mut runs = HashMap::new();
    let mut left: HashMap<PathBuf, Written> = HashMap::new();
    for line in bytes.split(|&byte| byte == b'\n') {
        match serde_json::from_slice(line) {
            Ok(Line::Written(written)) => drop(left.insert(written.first.to_path(), written)),
            Ok(Line::Run { run, settings }) => drop(runs.insert(run, settings)),
            // It is torn.
            Err(_) => {}
        }
    }

    for source in sources {
        let Some(names) = pipeline.names(source) else { continue };
        let Some(written) = left.remove(files.name_of(&names.path(1))) else { continue };
        let Some(settings) = runs.get(&written.run) else { continue };
        let blank = files.new_entry(source, &names);
        if files.manifest.get(blank.key).is_some() {
            continue;
        }
        let mut outputs = Vec::new();
        let mut first_written = ended;
        for (index, &length) in written.lengths.iter().enumerate() {
            let output =
                names.path(written.numbers.get(index).copied().unwrap_or(index as u64 + 1));
            first_written = first_written.min(modified(&output).unwrap_or(ended));
            outputs.push(Output::new(
                files.name_of(&output),
                contents_if_ours(&output, length, ended),
            ));
        }
        let basis = basis_if_same(source, written.basis, first_written, pipeline);
        let settings = files.manifest.add_settings(settings);
        files.manifest.put(Entry { settings, basis, outputs, ..blank })?;
    }
    // The manifest now answers for the others, so their lines can stay until all are taken over.
    if left.keys().all(|first| files.manifest.owner_of(first).is_some()) {
        files::remove_if_there(&path)?;
    }
    Ok(())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn contents_if_ours(output: &Path, length: u64, ledger_ended: SystemTime) -> Digest {
    let extension = output.extension().unwrap_or_default();
    let hides_edits = UNCOMPRESSED.iter().any(|own| extension.eq_ignore_ascii_case(own));
    let is_later = modified(output).is_none_or(|time| time > ledger_ended + CLOCK_TICK);
    let is_ours =
        output.metadata().is_ok_and(|file| file.len() == length) && !(hides_edits && is_later);
    is_ours.then(|| Digest::of_file(output).ok()).flatten().unwrap_or(Digest::UNKNOWN)
}

fn basis_if_same(
    source: &Source,
    checksum: u32,
    first_written: SystemTime,
    pipeline: &Pipeline,
) -> Option<Basis> {
    let file = source.path.metadata().ok()?;
    let faces =
        pipeline.faces.as_ref().map(|faces| faces.text_of(&source.path)).unwrap_or_default();
    let own = crc32fast::hash(&faces) ^ crc32fast::hash(&file.len().to_le_bytes());
    let is_same = own == checksum && file.modified().ok()? <= first_written;
    is_same.then(|| pipeline.basis(source, None).ok()).flatten()
}
