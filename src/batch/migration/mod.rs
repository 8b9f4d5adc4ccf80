//! Takes over what release 0.1 left beside its outputs: a ledger in a folder, or stamps beside a
//! file of records. Nothing else reads those, and nothing writes them.

mod ledger;
mod stamps;

pub(super) use ledger::adopt_ledger;
pub(super) use stamps::{EarlierRecords, Verdict, forget_stamps};

use super::config::Config;
use super::outputs::{lines_of, stored_settings};
use super::settings::Settings;
use crate::Result;

/// The checksum of that release's default model.
const DEFAULT_MODEL: &str = "cf9f678e";

/// For settings that do not list which of them nobody chose: whether this one has a default's value.
pub(super) fn was_default(stored: &Settings, key: &str) -> bool {
    let has_default_model = stored.get("model") == Some(DEFAULT_MODEL);
    let is_hiding = stored.get("command") == Some("anonymize");
    match (key, stored.get(key).unwrap_or_default()) {
        ("model", _) | ("thresholds", "0.6,0.7,0.57") | ("min-face", "12") => has_default_model,
        ("thresholds", "0.44826305,0.5582694,0.28") | ("min-face", "9") => {
            has_default_model && is_hiding
        }
        ("any-rotation", "false") | ("grow", "0.1") => is_hiding,
        _ => false,
    }
}

/// Unless a model was chosen, a file that was begun with the first built-in one is finished with it.
pub(super) fn keep_to_the_first_model(config: &mut Config) -> Result<()> {
    if config.existing.continues()
        && config.is_only_records()
        && let Some(lines) = config.records_file().map(|results| lines_of(results, config))
        && lines.metadata().is_ok_and(|file| file.len() > 0)
        && let Ok(stored) = stored_settings(&lines)
        && let Some(checksum) = stored.get("model")
        && let Some(earlier) = config.detector.with_earlier_model(checksum)?
    {
        config.detector = earlier.unselective();
    }
    Ok(())
}
