//! Where a job's files and records go, and what earlier runs left there.

mod files;
mod files_survey;
mod guard;
mod migration;
mod record_file;
mod record_lines;
mod record_settings;
mod record_survey;
mod results;

use std::collections::BTreeSet;

pub(super) use files::Files;
pub(super) use guard::Guard;
pub(super) use migration::adopt_ledger;
pub(super) use record_file::lines_of;
pub(super) use record_settings::settings_of;
pub(super) use results::Results;

pub(crate) use record_lines::is_record_file;

use crate::Error;

/// What a job that continues finds for one input.
pub(super) enum Standing {
    ToDo,
    Done,
    /// Its record is an error.
    FailedBefore,
    /// It is not done, and doing it would lose something.
    Blocked(Error),
}

/// What a job that continues finds, before it does anything.
#[derive(Default)]
pub(super) struct Survey {
    /// One for each input.
    pub standings: Vec<Standing>,
    /// How many inputs are gone, and have lost their outputs.
    pub removed: usize,
    /// The settings that nobody chose, and that had other values when some inputs were done.
    pub new_defaults: BTreeSet<String>,
    pub notices: Vec<String>,
}
