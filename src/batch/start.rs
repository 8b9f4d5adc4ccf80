//! From a job's description to a run: checks it, lists the photos, and leaves out those that an
//! earlier run finished.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::finished::{Named, Outcome};
use super::guard::Guard;
use super::inputs::{self, Inputs};
use super::ledger::{History, Ledger};
use super::outputs::{Outputs, Standing};
use super::results::{Earlier, Results, stored_settings};
use super::run::{Event, Plan};
use super::settings::Settings;
use super::target::Target;
use super::worker::Worker;
use super::{Existing, Job, Run, Summary, Task};
use crate::error::InFile;
use crate::files::{is_dash, normalised};
use crate::report::{FacesFile, Format};
use crate::{Remedy, Result};

pub(super) fn start(mut job: Job) -> Result<Run> {
    check(&job)?;
    let results_file = results_file(&job);
    if let Some(path) = &results_file {
        keep_to_the_first_model(&mut job, path)?;
    }
    let faces = job.faces.as_ref().map(|path| read_faces(path, &job)).transpose()?;
    let mut notices = Vec::new();
    let named = named_paths(&job, faces.as_ref(), &mut notices)?;
    let target = target(&job, &named)?;

    let is_detect = job.task == Task::Detect;
    let mut inputs = Inputs::find(&named, job.output.as_deref().filter(|_| !is_detect));
    if !is_detect {
        let mut seen = HashSet::new();
        inputs.photos.retain(|input| seen.insert(input.path.clone()));
    }
    let photos = inputs.photos.iter().map(|input| &input.path);
    let guard = Guard::new(photos.chain(&job.list).chain(&job.faces));

    let (results, earlier) = match &results_file {
        Some(path) => Results::open(path, &job, &guard).in_file(path)?,
        None => {
            let format = if job.format == Format::Yolo { Format::JsonLines } else { job.format };
            let stream = std::mem::replace(&mut job.stream, Box::new(std::io::sink()));
            (Results::stream(format, job.bom, stream)?, Earlier::default())
        }
    };
    let ledger = match &target {
        Some(Target::Folder(mirror)) => Some(Ledger::new(&mirror.folder, Settings::of(&job))),
        _ => None,
    };
    let mut plan = Plan {
        worker: worker(&job, target, faces),
        outputs: Outputs::new(job.existing, guard, ledger),
        summary: Summary { skipped: inputs.skipped, ..Summary::default() },
        inputs: inputs.photos,
        results,
        events: notices.into_iter().map(Event::Notice).collect(),
    };
    if job.existing == Existing::Resume {
        match results_file {
            Some(_) => drop_recorded(&mut plan, earlier),
            None => drop_written(&mut plan, &job)?,
        }
    }
    Ok(Run::new(plan))
}

fn check(job: &Job) -> Result<()> {
    match &job.task {
        Task::Crop(options) => options.check()?,
        Task::Anonymize(options) => options.check()?,
        Task::Detect | Task::Draw => {}
    }
    job.encoding.check()?;
    let readers = job.inputs.iter().chain(&job.list).chain(&job.faces);
    let dashes = readers.filter(|path| is_dash(path)).count();
    ensure!(dashes < 2, InvalidOption, "standard input (-) can be read only once");

    let is_yolo = job.format == Format::Yolo;
    let has_path = job.output.as_deref().is_some_and(|path| !is_dash(path));
    let is_detect = job.task == Task::Detect;
    let is_crop = matches!(job.task, Task::Crop(_));
    let refusals = [
        (!is_detect && job.output.is_none(), "a task that writes images needs an output"),
        (is_yolo && !(is_detect && has_path), "yolo labels come from detecting into a folder"),
        (job.existing == Existing::Resume && !has_path, "only a file or a folder can be resumed"),
        (job.bom && job.format != Format::Csv, "a byte-order mark is only for csv"),
        (job.crop_format.is_some() && !is_crop, "only cropping has a crop format"),
        (
            job.all_frames && (is_yolo || is_crop),
            "yolo labels and crops are only of the first frame",
        ),
        (job.all_frames && job.format == Format::Csv, "csv has no column for the frame"),
    ];
    match refusals.into_iter().find(|(applies, _)| *applies) {
        Some((_, reason)) => Err(error!(InvalidOption, "{reason}")),
        None => Ok(()),
    }
}

/// The file that the records go to, if they are the job's result.
fn results_file(job: &Job) -> Option<PathBuf> {
    let has_records_as_result = job.task == Task::Detect && job.format != Format::Yolo;
    job.output.clone().filter(|path| has_records_as_result && !is_dash(path))
}

/// Unless a model was chosen, a file is finished with the built-in one that began it.
fn keep_to_the_first_model(job: &mut Job, results: &Path) -> Result<()> {
    if job.existing == Existing::Resume
        && let Some(stored) = stored_settings(results, job.format)
        && let Some(checksum) = stored.get("model")
        && let Some(earlier) = job.detector.with_earlier_model(checksum)?
    {
        job.detector = earlier;
    }
    Ok(())
}

fn read_faces(path: &Path, job: &Job) -> Result<FacesFile> {
    let base = job.relative_to.clone().unwrap_or_default();
    FacesFile::parse(path, &inputs::read(path)?, &base).in_file(path)
}

fn named_paths(
    job: &Job,
    faces: Option<&FacesFile>,
    notices: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let mut named = job.inputs.clone();
    if let Some(list) = &job.list {
        let listed = inputs::read_list(list)?;
        if listed.is_empty() {
            notices.push(format!("{}: this list of paths is empty", list.display()));
        }
        named.extend(listed);
    }
    if let (Some(path), Some(faces)) = (&job.faces, faces) {
        if faces.photos.is_empty() {
            notices.push(format!("{}: this file of faces is empty", path.display()));
        }
        if job.inputs.is_empty() && job.list.is_none() {
            named.clone_from(&faces.photos);
        }
    }
    Ok(named)
}

fn target(job: &Job, named: &[PathBuf]) -> Result<Option<Target>> {
    let writes_files = job.task != Task::Detect || job.format == Format::Yolo;
    let output = job.output.as_ref().filter(|_| writes_files);
    output.map(|output| Target::new(output, named, job).in_file(output)).transpose()
}

fn worker(job: &Job, target: Option<Target>, faces: Option<FacesFile>) -> Worker {
    Worker {
        detector: job.detector.clone(),
        task: job.task.clone(),
        target,
        faces,
        all_frames: job.all_frames,
        crop_format: job.crop_format,
        encoding: job.encoding,
        relative_to: job.relative_to.as_deref().map(normalised),
    }
}

/// Leaves out the photos that have a record.
fn drop_recorded(plan: &mut Plan, earlier: Earlier) {
    let inputs = std::mem::take(&mut plan.inputs);
    let named: Vec<Named> = inputs
        .iter()
        .map(|input| Named { path: &input.path, name: plan.worker.shown(&input.path) })
        .collect();
    let outcomes = earlier.finished.assign(&named, &earlier.directory);
    for (input, outcome) in inputs.into_iter().zip(outcomes) {
        match outcome {
            Some(Outcome::Done) => plan.summary.done_before += 1,
            Some(Outcome::Failed) => plan.summary.failed += 1,
            None => plan.inputs.push(input),
        }
    }
}

/// Leaves out the photos whose files are there.
fn drop_written(plan: &mut Plan, job: &Job) -> Result<()> {
    let output = job.output.as_deref().unwrap_or(Path::new(""));
    let history = if output.is_dir() { History::of(output)? } else { History::default() };
    let settings = Settings::of(job);
    let mut unrecorded = 0;
    for mut input in std::mem::take(&mut plan.inputs) {
        let Some(names) = plan.worker.names(&input) else { continue };
        let basis = plan.worker.basis(&input);
        match plan.outputs.standing(&input, &names, basis, &history, &settings).in_file(output)? {
            Standing::ToDo => plan.inputs.push(input),
            Standing::Done => plan.summary.done_before += 1,
            Standing::Unrecorded => unrecorded += 1,
            Standing::Copied => {
                let error = error!(OutputExists, "it is only a copy of its input");
                input.refuse(error.with_remedy(Remedy::Overwrite).in_file(&names.path(1)));
                plan.inputs.push(input);
            }
        }
    }
    if unrecorded > 0 {
        plan.summary.done_before += unrecorded;
        let files = if unrecorded == 1 { "file" } else { "files" };
        plan.events.push_back(Event::Notice(format!(
            "{}: kept {unrecorded} existing {files}, with no record of the settings used",
            output.display()
        )));
    }
    Ok(())
}
