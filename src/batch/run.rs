//! The one loop of every job: photos are worked on in parallel, and delivered in order. A
//! video waits for its turn, and then has every thread.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::Summary;
use super::arrivals::Arrivals;
use super::frames::{VideoPass, process_images};
use super::manifest::Basis;
use super::naming::Names;
use super::ordered::{GLANCE, Ordered};
use super::outputs::{Files, Results};
use super::pipeline::Pipeline;
use super::sources::Source;
use super::work::Work;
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
    pub arrivals: Option<Arrivals>,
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
    /// `None` once every input is known.
    arrivals: Option<Arrivals>,
    queue: Sender<Source>,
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
    pub(super) fn new(plan: Plan) -> Self {
        let Plan { pipeline, sources, arrivals, files, results, summary, events } = plan;
        let (queue, queued) = channel();
        let pipeline = Arc::new(pipeline);
        let detector = &pipeline.config.detector;
        let batches = in_batches(queued, sources.len() > 1 || arrivals.is_some(), detector.clone());
        let shared = pipeline.clone();
        let process = move |batch: &Vec<Source>| Ok(process_images(&shared, batch));
        let mut run = Self {
            arrivals,
            queue,
            work: Ordered::new(detector.pool.clone(), batches, process).until(&detector.cancel),
            ready: VecDeque::new(),
            video: None,
            pipeline,
            files,
            results,
            summary,
            events,
            failure: None,
        };
        run.enqueue(sources);
        run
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
        let is_complete =
            self.summary.left == 0 && self.arrivals.is_none() && self.failure.is_none();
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
            self.take_arrivals(Duration::ZERO);
            let Some((sources, outcomes)) = self.work.next() else {
                let is_cancelled = self.pipeline.config.detector.cancel.is_cancelled();
                return (self.arrivals.is_some() && !is_cancelled)
                    .then(|| self.take_arrivals(GLANCE));
            };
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

    fn take_arrivals(&mut self, wait: Duration) {
        let taken = self.arrivals.as_ref().and_then(|list| list.take(wait, &self.pipeline.config));
        let Some(sources) = taken else {
            self.arrivals = None;
            return;
        };
        self.summary.skipped += sources.skipped;
        self.summary.skipped_videos += sources.skipped_videos;
        self.enqueue(sources.all);
    }

    fn enqueue(&mut self, sources: Vec<Source>) {
        self.summary.left += sources.len();
        for source in sources {
            self.queue.send(source).expect("`work` holds the other end");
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
fn in_batches(sources: Receiver<Source>, is_sized: bool, detector: Detector) -> Queue {
    Box::new(std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut pixels = 0;
        for source in sources.try_iter() {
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
