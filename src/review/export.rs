//! Writes the copies, through the job that `anonymize` runs, and keeps a report of it.

use std::sync::Mutex;

use serde::Serialize;

use super::project::{Input, Project, Status, locked};
use crate::batch::{Event, Fingerprint};
use crate::error::contain_panic;
use crate::files::normalised;
use crate::report::Record;
use crate::{Remedy, Result};

#[derive(Default)]
pub(super) struct Exporter {
    report: Mutex<Report>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    #[default]
    None,
    /// For the search to end, and for drawn boxes to be followed.
    Waiting,
    Writing,
    Stopping,
    Stopped,
    Done,
}

/// Of the latest export.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    stage: Stage,
    #[serde(skip)]
    overwrites: bool,
    /// The project's, when it began to write.
    edition: u64,
    /// In inputs. A video under way counts by the share of its frames.
    done: f64,
    total: usize,
    unchecked: usize,
    /// How many copies were up to date already.
    unchanged: usize,
    written: Vec<String>,
    failures: Vec<Remark>,
    warnings: Vec<Remark>,
    /// Why it could not begin, or go on.
    error: Option<String>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Remark {
    name: String,
    message: String,
    /// Whether only a file that is in the way stopped it.
    is_blocked: bool,
}

impl Exporter {
    pub fn report(&self) -> Report {
        locked(&self.report).clone()
    }

    pub fn stage(&self) -> Stage {
        locked(&self.report).stage
    }

    /// While one is under way, asking for another does nothing.
    pub fn start(&self, overwrites: bool) {
        let mut report = locked(&self.report);
        if matches!(report.stage, Stage::None | Stage::Stopped | Stage::Done) {
            *report = Report { stage: Stage::Waiting, overwrites, ..Report::default() };
        }
    }

    pub fn stop(&self) {
        let mut report = locked(&self.report);
        if matches!(report.stage, Stage::Waiting | Stage::Writing) {
            report.stage = Stage::Stopping;
        }
    }

    pub fn work(&self, project: &Project) {
        project.repeat(|| {
            if matches!(self.stage(), Stage::Waiting | Stage::Stopping) {
                let outcome = contain_panic(|| self.export(project));
                let mut report = locked(&self.report);
                report.error = outcome.err().map(|error| error.to_string());
                let is_whole = report.stage == Stage::Writing && report.error.is_none();
                report.stage = if is_whole { Stage::Done } else { Stage::Stopped };
            }
            false
        });
    }

    fn export(&self, project: &Project) -> Result<()> {
        recheck_files(project)?;
        let is_busy = |input: &Input| {
            matches!(input.status, Status::Waiting | Status::Searching(_))
                || !input.faces.unfollowed.is_empty()
        };
        while self.stage() == Stage::Waiting && !project.inputs(is_busy).is_empty() {
            project.detector().cancel.check()?;
            project.rest();
        }

        let (edition, masks) = {
            let state = project.state();
            (state.edition, state.masks)
        };
        let inputs = project.inputs(|_| true);
        let mut report = locked(&self.report);
        if report.stage != Stage::Waiting {
            return Ok(());
        }
        let (ready, failed): (Vec<_>, Vec<_>) = inputs.iter().partition(|input| input.is_ready());
        report.stage = Stage::Writing;
        report.edition = edition;
        report.total = inputs.len();
        report.unchecked = ready.iter().filter(|input| !input.is_checked()).count();
        report.failures = failed.iter().filter_map(|input| failure_of(input)).collect();
        let overwrites = report.overwrites;
        drop(report);
        if ready.is_empty() {
            return Ok(());
        }

        let location = &project.location;
        let left_out = failed.iter().map(|input| input.path.clone()).collect();
        let mut run =
            project.job.hide(&location.records, &location.base, left_out, masks, overwrites)?;
        while let Some(event) = run.next() {
            let mut report = locked(&self.report);
            let summary = run.summary();
            report.done = report.total.saturating_sub(summary.left) as f64;
            match event {
                Event::Record(record) => {
                    report.add(project, &record, summary.photos + summary.videos)
                }
                Event::Frame { done, expected: Some(all) } => {
                    report.done += (done as f64 / all as f64).min(1.0);
                }
                _ => {}
            }
            if report.stage == Stage::Stopping {
                return Ok(());
            }
        }
        let summary = run.finish()?;
        locked(&self.report).unchanged = summary.done_before;
        project.detector().cancel.check()
    }
}

/// A file that has changed since it was searched must not be hidden by its old faces. One that
/// could not be read may be there now.
fn recheck_files(project: &Project) -> Result<()> {
    let is_doubted = |input: &Input| match input.status {
        Status::Ready => {
            let before = input.note.file;
            let now = Fingerprint::of_file(&input.path, before).ok();
            now.map(|file| file.digest) != before.map(|file| file.digest)
        }
        Status::Failed(_) => true,
        _ => false,
    };
    let doubted: Vec<_> =
        project.inputs(|_| true).into_iter().filter(|own| is_doubted(own)).collect();
    let mut writer = project.writer()?;
    let mut reset: Vec<Input> =
        doubted.iter().filter_map(|input| writer.unchanged(input)).collect();
    reset.iter_mut().for_each(|input| input.reset(Status::Waiting));
    writer.commit(reset)
}

fn failure_of(input: &Input) -> Option<Remark> {
    let Status::Failed(message) = input.status.clone() else { return None };
    Some(Remark { name: input.name.clone(), message, is_blocked: false })
}

impl Report {
    /// `delivered` counts the copies so far. A video has records long before it has a copy.
    fn add(&mut self, project: &Project, record: &Record, delivered: usize) {
        let remark = |message: &String, is_blocked| {
            let input = project.input(project.key_of(&record.file));
            let name =
                input.map_or_else(|_| record.file.display().to_string(), |own| own.name.clone());
            Remark { name, message: message.clone(), is_blocked }
        };
        match &record.outcome {
            Ok(findings) => {
                self.warnings.extend(findings.warnings.iter().map(|own| remark(own, false)));
                if let Some(output) =
                    findings.output.as_ref().filter(|_| self.written.len() < delivered)
                {
                    let path = normalised(&project.location.base.join(output));
                    self.written.push(path.display().to_string());
                }
            }
            Err(failure) => {
                let is_blocked = failure.remedy == Some(Remedy::Overwrite);
                self.failures.push(remark(&failure.message, is_blocked));
            }
        }
    }
}
