//! The one loop of every job: photos are worked on in parallel, and delivered in order. A
//! video waits for its turn, and then has every thread.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::Summary;
use super::frames::{VideoPass, process_images};
use super::manifest::Basis;
use super::ordered::Ordered;
use super::outputs::{Files, Names, Results};
use super::pipeline::{Pipeline, Work};
use super::sources::Source;
use crate::error::contain_panic;
use crate::report::{Findings, Record};
use crate::{Detector, Error, Result};

/// Something that happened in a [`Run`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A record, which has been written already.
    Record(Record),
    /// Something that the user should hear of, though it is no failure.
    Notice(String),
    /// Another frame of a video is done.
    Frame {
        /// How many of this video's are.
        done: u64,
        /// About how many it has, if its header tells.
        expected: Option<u64>,
    },
}

/// Everything that a run starts with.
pub(super) struct Plan {
    pub pipeline: Pipeline,
    pub sources: Vec<Source>,
    pub files: Files,
    pub results: Results,
    pub summary: Summary,
    pub events: VecDeque<Event>,
}

type Queue = Box<dyn Iterator<Item = (u64, Vec<Source>)> + Send>;
/// `None` for a video, which is still to be done.
type Outcome = Result<Option<Work>>;

/// A [`Job`](super::Job) under way. Iterating does the work; [`finish`](Self::finish) does the
/// rest, and completes the output.
pub struct Run {
    pipeline: Arc<Pipeline>,
    work: Ordered<Queue, Vec<Source>, Vec<Outcome>>,
    /// The rest of the latest batch.
    ready: VecDeque<(Source, Outcome)>,
    video: Option<(Source, VideoPass)>,
    files: Files,
    results: Results,
    summary: Summary,
    events: VecDeque<Event>,
    /// What ended the run before its last input.
    failure: Option<Error>,
}

impl Run {
    pub(super) fn new(Plan { pipeline, sources, files, results, summary, events }: Plan) -> Self {
        let left = sources.len();
        let pipeline = Arc::new(pipeline);
        let detector = &pipeline.config.detector;
        let batches = in_batches(sources, detector.clone());
        let shared = pipeline.clone();
        let process = move |batch: &Vec<Source>| Ok(process_images(&shared, batch));
        Self {
            work: Ordered::new(detector.pool.clone(), batches, process).until(&detector.cancel),
            ready: VecDeque::new(),
            video: None,
            pipeline,
            files,
            results,
            summary: Summary { left, ..summary },
            events,
            failure: None,
        }
    }

    /// The counts so far.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Does what is left. It fails only if the records could not be written, or the GPU failed.
    pub fn finish(mut self) -> Result<Summary> {
        self.by_ref().for_each(drop);
        self.video = None;
        self.ready.clear();
        self.work.abandon();
        let is_complete = self.summary.left == 0 && self.failure.is_none();
        let closing = self.results.finish(is_complete).and(self.files.manifest.close());
        self.failure.or(closing.err().map(unwritten)).map_or(Ok(self.summary), Err)
    }

    /// `None` when there is nothing more to do.
    fn advance(&mut self) -> Option<()> {
        // Where files are the result, losing the records' reader stops only the records.
        let has_purpose = self.results.is_read() || self.pipeline.target.is_some();
        if self.failure.is_some() || !has_purpose {
            return None;
        }
        if let Some((source, video)) = self.video.take() {
            return self.advance_video(source, video);
        }
        if self.ready.is_empty() {
            let (sources, outcomes) = self.work.next()?;
            let outcomes = outcomes
                .unwrap_or_else(|error| sources.iter().map(|_| Err(error.clone())).collect());
            self.ready.extend(sources.into_iter().zip(outcomes));
        }
        let (source, outcome) = self.ready.pop_front()?;
        if let Some(outcome) = outcome.transpose() {
            return self.conclude(&source, outcome);
        }
        match self.open_video(&source) {
            Ok(video) => self.advance_video(source, video),
            Err(error) => self.conclude(&source, Err(error)),
        }
    }

    fn open_video(&self, source: &Source) -> Result<VideoPass> {
        // A copy that would be refused is refused before the hour that it may take.
        if let Some(Names::Single(copy)) = self.pipeline.names(source) {
            self.files.check(&copy)?;
        }
        VideoPass::open(&self.pipeline, source)
    }

    fn advance_video(&mut self, source: Source, mut video: VideoPass) -> Option<()> {
        match contain_panic(|| video.step()) {
            Ok(Some(frames)) => {
                for findings in frames {
                    let record = self.record(&source, Ok(findings));
                    self.failure = self.results.write_frame(&record).err().map(unwritten);
                    self.announce(record);
                }
                let expected = video.expected_frames();
                self.events.push_back(Event::Frame { done: video.frames_done(), expected });
                self.video = Some((source, video));
                Some(())
            }
            Ok(None) => self.conclude(&source, video.finish()),
            Err(error) => self.conclude(&source, Err(error)),
        }
    }

    fn conclude(&mut self, source: &Source, outcome: Result<Work>) -> Option<()> {
        match outcome {
            Err(Error::Cancelled(_)) => return None,
            // It is no fault of the photo, and a record would keep a resumed run from doing it.
            Err(error @ Error::Device(_)) => {
                self.failure = Some(error.in_file(&source.path));
                return None;
            }
            _ => {}
        }
        self.summary.left -= 1;
        match outcome.and_then(|mut work| self.files.deliver(source, &mut work).map(|()| work)) {
            Ok(work) => self.report_success(source, work),
            Err(error) => {
                self.summary.failed += 1;
                self.report(vec![self.record(source, Err(error))], None);
            }
        }
        Some(())
    }

    fn report_success(&mut self, source: &Source, work: Work) {
        let shown = || work.findings.iter().filter(|findings| !findings.left_out);
        if source.is_video() {
            self.summary.videos += 1;
            self.summary.tracks += work.tracks.len();
        } else {
            self.summary.photos += 1;
            self.summary.faces += shown().map(|findings| findings.faces.len()).sum::<usize>();
            self.summary.left_out += usize::from(shown().next().is_none());
        }
        self.summary.left_clear += work.left_clear;
        self.summary.timings += work.timings;
        if work.findings.iter().any(|findings| !findings.warnings.is_empty()) {
            self.summary.warned += 1;
        }
        let records = work.findings.into_iter().map(|findings| self.record(source, Ok(findings)));
        let basis = work.basis.map(|basis| Basis { picture: work.picture, ..basis });
        self.report(records.collect(), basis);
        for notice in work.notices {
            self.events.push_back(Event::Notice(format!("{}: {notice}", source.path.display())));
        }
    }

    fn record(&self, source: &Source, outcome: Result<Findings>) -> Record {
        Record {
            file: self.pipeline.spelling.of(&source.path),
            ..Record::new(&source.path, outcome)
        }
    }

    fn report(&mut self, records: Vec<Record>, basis: Option<Basis>) {
        self.failure = self.results.conclude(&records, basis).err().map(unwritten);
        records.into_iter().for_each(|record| self.announce(record));
    }

    fn announce(&mut self, record: Record) {
        if !record.is_left_out() {
            self.events.push_back(Event::Record(record));
        }
    }
}

fn unwritten(error: Error) -> Error {
    error!(Io, "cannot write the results: {error}").caused_by(error)
}

/// Each with its size in pixels, which only decides how many photos run at once.
fn in_batches(sources: Vec<Source>, detector: Detector) -> Queue {
    let is_sized = sources.len() > 1;
    let mut sources = sources.into_iter();
    Box::new(std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut pixels = 0;
        for source in sources.by_ref() {
            pixels += if is_sized { source.pixels(detector.options.max_pixels) } else { 0 };
            batch.push(source);
            if detector.fills_a_batch(batch.len(), pixels) {
                break;
            }
        }
        (!batch.is_empty()).then_some((pixels, batch))
    }))
}

impl Iterator for Run {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.events.is_empty() {
            self.advance()?;
        }
        self.events.pop_front()
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("summary", &self.summary).finish_non_exhaustive()
    }
}
