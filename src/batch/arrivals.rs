//! The inputs that are still being listed while a job runs.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use super::config::Config;
use super::outputs::{lines_of, settings_of};
use super::sources::walk::is_ours;
use super::sources::{Exclusions, List, Source, Sources};
use crate::Result;
use crate::files::normalised;
use crate::report::Format;

/// So that a fast list does not keep the first records waiting.
const MOST_AT_ONCE: usize = 64;

pub(super) struct Arrivals {
    paths: Receiver<Result<PathBuf>>,
    exclusions: Exclusions,
    /// The files that the job has made since it began, which `find` may go on to list.
    own: Vec<PathBuf>,
}

impl Arrivals {
    /// Other jobs must know every input first: to lay out their files, to keep off the inputs, to
    /// compare them with an earlier run's, or to choose CSV's columns.
    pub fn are_allowed(config: &Config) -> bool {
        config.is_only_records()
            && config.records.format != Format::Csv
            && files_of(config).iter().all(|path| !path.exists())
    }

    pub fn of(list: List, exclusions: Exclusions, config: &Config) -> Self {
        let (sender, paths) = channel();
        std::thread::spawn(move || {
            for path in list {
                let is_last = path.is_err();
                if sender.send(path).is_err() || is_last {
                    break;
                }
            }
        });
        let own = files_of(config).iter().map(|path| normalised(path)).collect();
        Self { paths, exclusions, own }
    }

    /// What has come since the last call, after waiting up to this long for the first.
    /// `None` once the list has ended.
    pub fn take(&self, wait: Duration, config: &Config) -> Option<Sources> {
        let first = match self.paths.recv_timeout(wait) {
            Ok(path) => path,
            Err(RecvTimeoutError::Timeout) => return Some(Sources::default()),
            Err(RecvTimeoutError::Disconnected) => return None,
        };
        let mut named = Vec::new();
        let mut failure = None;
        for path in [first].into_iter().chain(self.paths.try_iter().take(MOST_AT_ONCE)) {
            match path {
                Ok(path) if is_ours(&path) || self.own.contains(&normalised(&path)) => {}
                Ok(path) => named.push(path),
                Err(error) => failure = Some(Source::refused(error)),
            }
        }
        let mut sources = config.find_sources(&named, &self.exclusions);
        sources.all.extend(failure);
        Some(sources)
    }
}

fn files_of(config: &Config) -> Vec<PathBuf> {
    let Some(results) = config.records_file() else { return Vec::new() };
    let lines = lines_of(results, config);
    vec![results.to_owned(), settings_of(&lines), lines]
}
