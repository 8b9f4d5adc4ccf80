//! From a job's description to a run: checks it, lists the photos, and leaves out those that an
//! earlier run finished.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::exclusions::Exclusions;
use super::finished::{Named, Outcome};
use super::guard::Guard;
use super::inputs::{self, Input, Inputs};
use super::journal::{journal_of, stored_settings};
use super::ledger::{History, Ledger};
use super::outputs::{Outputs, Standing};
use super::results::Results;
use super::run::{Event, Plan};
use super::settings::Settings;
use super::spec::Spec;
use super::target::Target;
use super::update::Update;
use super::walk::Walk;
use super::worker::Worker;
use super::{Existing, Run, Summary, Task};
use crate::error::InFile;
use crate::report::{Extras, FacesFile, Findings, Format, Record, Style};
use crate::{Remedy, Result};

pub(super) fn start(mut job: Spec, stream: Box<dyn Write + Send>) -> Result<Run> {
    job.check()?;
    let pattern = job.pattern()?;
    let exclusions = Exclusions::new(&job.excluded)?;
    keep_to_the_first_model(&mut job)?;
    let faces = job.faces.as_ref().map(|path| read_faces(path, &job)).transpose()?;
    let mut notices = Vec::new();
    let named = named_paths(&job, faces.as_ref(), &mut notices)?;
    let target = Target::of(&job, &named)?;

    let inputs = find_inputs(&job, &named, &exclusions);
    let photos = inputs.photos.iter().map(|input| &input.path);
    let guard = Guard::new(photos.chain(&job.list).chain(&job.faces));
    let style = style(&job, &inputs);
    let results = match job.results_file() {
        Some(path) => Results::open(path, style, &job, &guard).in_file(path)?,
        None => Results::stream(style, stream)?,
    };
    let outputs = match &target {
        // A sidecar is only ever added to.
        _ if job.format == Format::Xmp => Outputs::new(Existing::Overwrite, guard, None),
        Some(Target::Folder(mirror)) => {
            Outputs::new(job.existing, guard, Some(Ledger::new(&mirror.folder, Settings::of(&job))))
        }
        _ => Outputs::new(job.existing, guard, None),
    };
    let mut plan = Plan {
        worker: Worker { spec: job.clone(), target, pattern, faces },
        outputs,
        summary: Summary { skipped: inputs.skipped, ..Summary::default() },
        inputs: inputs.photos,
        results,
        events: notices.into_iter().map(Event::Notice).collect(),
    };
    match (job.existing, job.results_file()) {
        (Existing::Resume, Some(path)) => drop_recorded(&mut plan).in_file(path)?,
        (Existing::Resume, None) => drop_written(&mut plan, &job)?,
        (Existing::Update, Some(path)) => {
            drop_unchanged(&mut plan, &named, &exclusions).in_file(path)?
        }
        _ => {}
    }
    Ok(Run::new(plan))
}

/// Unless a model was chosen, a file is finished with the built-in one that began it.
fn keep_to_the_first_model(job: &mut Spec) -> Result<()> {
    if job.existing.continues()
        && let Some(results) = job.results_file()
        && let Some(stored) = stored_settings(&journal_of(results, job))
        && let Some(checksum) = stored.get("model")
        && let Some(earlier) = job.detector.with_earlier_model(checksum)?
    {
        job.detector = earlier.unselective();
    }
    Ok(())
}

fn find_inputs(job: &Spec, named: &[PathBuf], exclusions: &Exclusions) -> Inputs {
    let is_detect = job.task == Task::Detect;
    let output =
        job.output.as_ref().filter(|_| !is_detect).and_then(|path| path.canonicalize().ok());
    let walk = Walk { output: output.as_deref(), exclusions, takes_videos: job.walks_videos };
    let mut inputs = Inputs::find(named, &walk, &job.detector.cancel);
    if !is_detect || job.format == Format::Xmp || job.existing == Existing::Update {
        let mut seen = HashSet::new();
        inputs.photos.retain(|input| seen.insert(input.path.clone()));
    }
    if job.format == Format::Paths && !job.uses_nul {
        let is_two_lines =
            |input: &&mut Input| input.path.as_os_str().as_encoded_bytes().contains(&b'\n');
        for input in inputs.photos.iter_mut().filter(is_two_lines) {
            input.refuse(error!(
                InvalidInput,
                "its name has a line break, so paths must end with NUL"
            ));
        }
    }
    inputs
}

fn style(job: &Spec, inputs: &Inputs) -> Style {
    let frames = job.all_frames || inputs.photos.iter().any(Input::is_video);
    Style {
        format: if job.format.is_a_file_for_each() { Format::JsonLines } else { job.format },
        has_bom: job.bom,
        uses_nul: job.uses_nul,
        extras: Extras { frames, measures: job.choice.is_measured },
    }
}

fn read_faces(path: &Path, job: &Spec) -> Result<FacesFile> {
    let base = job.relative_to.clone().unwrap_or_default();
    FacesFile::parse(path, &inputs::read(path)?, &base).in_file(path)
}

fn named_paths(
    job: &Spec,
    faces: Option<&FacesFile>,
    notices: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let mut named = job.inputs.clone();
    if let Some(list) = &job.list {
        let listed = inputs::read_list(list, job.uses_nul)?;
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

/// Leaves out the photos that have a record.
fn drop_recorded(plan: &mut Plan) -> Result<()> {
    let Results::Stored(stored) = &mut plan.results else { return Ok(()) };
    let finished = stored.journal.finished(false)?;
    let inputs = std::mem::take(&mut plan.inputs);
    let named: Vec<Named> = inputs
        .iter()
        .map(|input| Named { path: &input.path, name: plan.worker.shown(&input.path) })
        .collect();
    let matches = finished.assign(&named, &stored.journal.directory);
    for (input, index) in inputs.into_iter().zip(matches) {
        match index.map(|index| finished.entries[index].outcome) {
            Some(Outcome::Done) => plan.summary.done_before += 1,
            Some(Outcome::Failed) => plan.summary.failed += 1,
            None => plan.inputs.push(input),
        }
    }
    Ok(())
}

/// Leaves out the photos whose record is still true.
fn drop_unchanged(plan: &mut Plan, named: &[PathBuf], exclusions: &Exclusions) -> Result<()> {
    let Results::Stored(stored) = &mut plan.results else { return Ok(()) };
    let inputs = std::mem::take(&mut plan.inputs);
    let (update, changes) =
        Update::begin(&mut stored.journal, inputs, named, exclusions, &plan.worker)?;
    stored.update = Some(update);
    plan.inputs = changes.to_do;
    plan.summary.done_before = changes.unchanged;
    plan.summary.removed = changes.removed;
    for (path, error) in changes.unreachable {
        plan.summary.failed += 1;
        plan.events.push_back(Event::Record(Record::new(path, Err::<Findings, _>(error))));
    }
    for folder in
        named.iter().filter(|path| path.read_dir().is_ok_and(|mut all| all.next().is_none()))
    {
        let notice =
            format!("{}: it is empty, as if not mounted, so it lost no record", folder.display());
        plan.events.push_back(Event::Notice(notice));
    }
    Ok(())
}

/// Leaves out the photos whose files are there.
fn drop_written(plan: &mut Plan, job: &Spec) -> Result<()> {
    let output = job.output.as_deref().unwrap_or(Path::new(""));
    let history = if output.is_dir() { History::of(output)? } else { History::default() };
    let mut unrecorded = 0;
    for mut input in std::mem::take(&mut plan.inputs) {
        let Some(names) = plan.worker.names(&input) else { continue };
        let basis = plan.worker.basis(&input);
        match plan.outputs.standing(&input, &names, basis, &history).in_file(output)? {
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
