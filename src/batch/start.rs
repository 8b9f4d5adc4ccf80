//! From a job's description to a run: checks it, lists the inputs, opens the outputs, and leaves
//! out what an earlier run finished.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arrivals::Arrivals;
use super::config::Config;
use super::outputs::{Files, Guard, Results, Standing, Survey, adopt_ledger};
use super::pipeline::Pipeline;
use super::run::{Event, Plan};
use super::sources::{self, Exclusions, Library, List, Source, Sources};
use super::work::Spelling;
use super::{Existing, Run, Summary, sinks};
use crate::Result;
use crate::error::InFile;
use crate::report::{Extras, FacesFile, Findings, Format, Record, Style};

pub(super) fn start(config: Config, stream: Box<dyn Write + Send>) -> Result<Run> {
    let sink = sinks::for_task(&config)?;
    config.check()?;
    let exclusions = Exclusions::new(&config.sources.excluded)?;
    let faces = config.frames.faces.as_ref().map(|path| read_faces(path, &config)).transpose()?;
    let mut notices = Vec::new();
    let open = |path: &PathBuf| List::open(path, config.records.uses_nul);
    let mut list = config.sources.list.as_ref().map(open).transpose()?;
    let may_begin = list.as_ref().is_some_and(List::is_a_stream) && Arrivals::are_allowed(&config);
    // Its first path tells an empty list, or one in the wrong format, while nothing is written.
    let listed = list.iter_mut().flatten().take(if may_begin { 1 } else { usize::MAX });
    let named = named_paths(&config, listed.collect::<Result<_>>()?, faces.as_ref(), &mut notices);
    let rest = list.filter(|_| may_begin);
    let target = sink.target(&config, &named)?;
    let found = config.find_sources(&named, &exclusions);

    let read = found.all.iter().map(|source| &source.path);
    let guard = Arc::new(Guard::new(read.chain(&config.sources.list).chain(&config.frames.faces)));
    let mut settings = config.settings();
    sink.describe(&mut settings);
    let style = style(&config, &found);
    let results = Results::open(
        &config,
        style,
        &config.with_record_settings(settings.clone()),
        &guard,
        stream,
    )?;
    let spelling = spelling(&config, results.base());
    let mut pipeline = Pipeline { config, sink, target, faces, spelling, is_remembered: false };
    let mut files = Files::open(&pipeline, settings, guard)?;
    pipeline.is_remembered = files.manifest.is_saved() || results.base().is_some();
    if files.manifest.is_saved() {
        follow_the_earlier_layout(&mut pipeline, &mut files, &found.all);
        adopt_ledger(&mut files, &found.all, &pipeline)?;
    }

    let Sources { all: sources, skipped, skipped_videos } = found;
    let mut plan = Plan {
        pipeline,
        sources,
        arrivals: None,
        files,
        results,
        summary: Summary { skipped, skipped_videos, ..Summary::default() },
        events: notices.into_iter().map(Event::Notice).collect(),
    };
    match plan.pipeline.config.existing {
        Existing::Resume => drop_finished(&mut plan, None)?,
        Existing::Update => update(&mut plan, Library::new(&named, &exclusions))?,
        Existing::Refuse | Existing::Overwrite => {}
    }
    plan.arrivals = rest.map(|list| Arrivals::of(list, exclusions, &plan.pipeline.config));
    Ok(Run::new(plan))
}

fn read_faces(path: &Path, config: &Config) -> Result<FacesFile> {
    let base = config.records.relative_to.clone().unwrap_or_default();
    FacesFile::parse(path, &sources::read(path)?, &base).in_file(path)
}

fn named_paths(
    config: &Config,
    listed: Vec<PathBuf>,
    faces: Option<&FacesFile>,
    notices: &mut Vec<String>,
) -> Vec<PathBuf> {
    let mut named = config.sources.paths.clone();
    if let Some(list) = config.sources.list.as_ref().filter(|_| listed.is_empty()) {
        notices.push(format!("{}: this list of paths is empty", list.display()));
    }
    named.extend(listed);
    if let (Some(path), Some(faces)) = (&config.frames.faces, faces) {
        if faces.photos.is_empty() {
            notices.push(format!("{}: this file of faces is empty", path.display()));
        }
        if config.sources.paths.is_empty() && config.sources.list.is_none() {
            named.clone_from(&faces.photos);
        }
    }
    named
}

fn style(config: &Config, sources: &Sources) -> Style {
    let records = &config.records;
    let frames = config.frames.records_each || sources.all.iter().any(Source::is_video);
    Style {
        format: if records.format.is_a_file_for_each() {
            Format::JsonLines
        } else {
            records.format
        },
        has_bom: records.bom,
        uses_nul: records.uses_nul,
        extras: Extras { frames, measures: config.choice.is_measured },
    }
}

/// `base` is where the paths in the file of records start.
fn spelling(config: &Config, base: Option<&Path>) -> Spelling {
    let here = config.records.directory();
    let elsewhere = base.filter(|base| base.canonicalize().ok() != here.canonicalize().ok());
    match (&config.records.relative_to, elsewhere) {
        (Some(_), _) => Spelling::RelativeTo(elsewhere.map_or(here, Path::to_owned)),
        (None, Some(base)) => Spelling::Rebased(base.to_owned()),
        (None, None) => Spelling::AsGiven,
    }
}

/// The manifest tells where an input's outputs went before, and so do given records.
fn follow_the_earlier_layout(pipeline: &mut Pipeline, files: &mut Files, sources: &[Source]) {
    if files.manifest.entries().next().is_none() && pipeline.faces.is_none() {
        return;
    }
    for source in sources {
        let recorded = || pipeline.faces.as_ref()?.output_of(&source.path);
        if let Some(output) = files.earlier_output(source, pipeline).or_else(recorded)
            && let Some(target) = &mut pipeline.target
            && target.follow(&source.path, &output)
        {
            return;
        }
    }
}

/// An input that cannot be reached gets no output, and loses none.
fn update(plan: &mut Plan, mut library: Library) -> Result<()> {
    let mut unreachable = Vec::new();
    plan.sources.retain(|source| {
        let failure = source.check_present().map_err(|error| (source.path.clone(), error));
        failure.map_err(|failure| unreachable.push(failure)).is_ok()
    });
    drop_finished(plan, Some(&mut library))?;
    for (path, error) in unreachable.into_iter().filter(|(path, _)| !library.was_lost(path)) {
        plan.summary.failed += 1;
        plan.events.push_back(Event::Record(Record::new(path, Err::<Findings, _>(error))));
    }
    for folder in library.empty_folders {
        let folder = folder.display();
        let notice =
            format!("{folder}: it is empty, as if not mounted, so nothing was dropped for it");
        plan.events.push_back(Event::Notice(notice));
    }
    Ok(())
}

/// An input is finished if both its files and its stored record are.
fn drop_finished(plan: &mut Plan, mut library: Option<&mut Library>) -> Result<()> {
    let Plan { pipeline, sources, files, results, summary, events, .. } = plan;
    let mut surveys: Vec<Survey> = Vec::new();
    if pipeline.target.is_some() {
        surveys.push(files.survey(sources, pipeline, library.as_deref_mut())?);
    }
    surveys.extend(results.survey(sources, pipeline, library)?);

    for (number, mut source) in std::mem::take(sources).into_iter().enumerate() {
        let mut standings = surveys.iter().map(|survey| &survey.standings[number]);
        match standings.find(|standing| !matches!(standing, Standing::Done)) {
            None => summary.done_before += 1,
            Some(Standing::FailedBefore) => summary.failed += 1,
            Some(standing) => {
                if let Standing::Blocked(error) = standing {
                    source.refuse(error.clone());
                }
                sources.push(source);
            }
        }
    }
    let mut new_defaults = BTreeSet::new();
    for survey in surveys {
        summary.removed = summary.removed.max(survey.removed);
        new_defaults.extend(survey.new_defaults);
        events.extend(survey.notices.into_iter().map(Event::Notice));
    }
    let matters = summary.done_before > 0 && (!sources.is_empty() || pipeline.sink.hides_faces());
    if let Some(output) =
        pipeline.config.output.as_ref().filter(|_| matters && !new_defaults.is_empty())
    {
        events.push_back(Event::Notice(format!(
            "{}: what is done already was done with earlier defaults ({}), and is kept; the rest \
             uses the present ones",
            output.display(),
            Vec::from_iter(new_defaults).join(", ")
        )));
    }
    Ok(())
}
