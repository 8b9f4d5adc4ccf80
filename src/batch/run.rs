//! The one loop of every job: photos are worked on in parallel, and delivered in order. A
//! video waits for its turn, and then has every thread.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use super::inputs::Input;
use super::ordered::Ordered;
use super::outputs::{Delivery, Outputs};
use super::results::Results;
use super::video::{Step, VideoWork};
use super::worker::{Outcome, Work, Worker};
use crate::error::contain_panic;
use crate::report::{Findings, Record};
use crate::{Detector, Error, Result, Timings};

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

/// What a job did. It displays as one line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The photos that this run did.
    pub photos: usize,
    /// The faces in their records.
    pub faces: usize,
    /// The videos that this run did.
    pub videos: usize,
    /// The tracks in their records.
    pub tracks: usize,
    /// The photos that had too few faces or too many, and so have no record.
    pub left_out: usize,
    /// The photos whose records an update dropped, as they are gone.
    pub removed: usize,
    /// The photos that failed, in this run or in the one that it continues.
    pub failed: usize,
    /// The photos that were done, but with a warning.
    pub warned: usize,
    /// The photos that an earlier run had done.
    pub done_before: usize,
    /// The files that were plainly not photos.
    pub skipped: usize,
    /// The photos that were never reached: the job was cancelled, or its only reader left.
    pub left: usize,
    /// The sum over the photos, if the detector is timed.
    pub timings: Timings,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let Self { faces, photos, tracks, videos, .. } = *self;
        let mut parts = Vec::new();
        if photos > 0 || videos == 0 {
            parts.push(format!(
                "{faces} face{} in {photos} photo{}",
                plural(faces),
                plural(photos)
            ));
        }
        if videos > 0 {
            parts.push(format!(
                "{tracks} track{} in {videos} video{}",
                plural(tracks),
                plural(videos)
            ));
        }
        f.write_str(&parts.join(", "))?;
        for (count, what) in [
            (self.failed, "failed"),
            (self.warned, "with warnings"),
            (self.left_out, "left out by their count"),
            (self.removed, "removed"),
            (self.done_before, "done before"),
            (self.skipped, "skipped as not images"),
            (self.left, "not done"),
        ] {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        Ok(())
    }
}

/// Everything that a run starts with.
pub(super) struct Plan {
    pub worker: Worker,
    pub inputs: Vec<Input>,
    pub outputs: Outputs,
    pub results: Results,
    pub summary: Summary,
    pub events: VecDeque<Event>,
}

type Queue = Box<dyn Iterator<Item = (u64, Vec<Input>)> + Send>;
type Done = (Work, Option<Delivery>);

/// A [`Job`](super::Job) under way. Iterating does the work; [`finish`](Self::finish) does the
/// rest, and completes the output.
pub struct Run {
    worker: Arc<Worker>,
    work: Ordered<Queue, Vec<Input>, Vec<Outcome>>,
    /// The rest of the latest batch.
    ready: VecDeque<(Input, Outcome)>,
    video: Option<VideoWork>,
    outputs: Outputs,
    /// `None` once no one reads them.
    results: Option<Results>,
    summary: Summary,
    events: VecDeque<Event>,
    failure: Option<Error>,
}

impl Run {
    pub(super) fn new(Plan { worker, inputs, outputs, results, summary, events }: Plan) -> Self {
        let left = inputs.len();
        let batches = in_batches(inputs, worker.spec.detector.clone());
        let worker = Arc::new(worker);
        let shared = worker.clone();
        let process = move |batch: &Vec<Input>| Ok(shared.process_all(batch));
        let work = Ordered::new(worker.spec.detector.pool.clone(), batches, process);
        Self {
            work: work.until(&worker.spec.detector.cancel),
            ready: VecDeque::new(),
            video: None,
            worker,
            outputs,
            results: Some(results),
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
        if let Some(results) = self.results.take() {
            let outcome = results.finish(self.summary.left == 0);
            self.note_writing(outcome);
        }
        match self.failure {
            Some(error) => Err(error),
            None => Ok(self.summary),
        }
    }

    /// `None` when there is nothing more to do.
    fn advance(&mut self) -> Option<()> {
        // Where files are the result, losing the records' reader stops only the records.
        let has_purpose = self.results.is_some() || self.worker.target.is_some();
        if self.failure.is_some() || !has_purpose {
            return None;
        }
        if let Some(video) = self.video.take() {
            return self.advance_video(video);
        }
        if self.ready.is_empty() {
            let (inputs, outcomes) = self.work.next()?;
            let outcomes = outcomes
                .unwrap_or_else(|error| inputs.iter().map(|_| Err(error.clone())).collect());
            self.ready.extend(inputs.into_iter().zip(outcomes));
        }
        let (input, outcome) = self.ready.pop_front()?;
        if let Some(outcome) = outcome.transpose() {
            return self.conclude(&input, outcome);
        }
        match VideoWork::start(self.worker.clone(), input.clone(), &self.outputs) {
            Ok(video) => self.advance_video(video),
            Err(error) => self.conclude(&input, Err(error)),
        }
    }

    fn advance_video(&mut self, mut video: VideoWork) -> Option<()> {
        let input = video.input.clone();
        match contain_panic(|| video.step()) {
            Ok(Step::Going(findings)) => {
                findings.into_iter().for_each(|findings| self.report(&input, Ok(findings)));
                let expected = video.expected_frames();
                self.events.push_back(Event::Frame { done: video.frames_done, expected });
                self.video = Some(video);
                Some(())
            }
            Ok(Step::Ended) => {
                self.summary.tracks += video.tracks.len();
                self.conclude(&input, video.finish())
            }
            Err(error) => self.conclude(&input, Err(error)),
        }
    }

    fn conclude(&mut self, input: &Input, outcome: Result<Done>) -> Option<()> {
        match outcome {
            Err(Error::Cancelled(_)) => return None,
            // It is no fault of the photo, and a record would keep a resumed run from doing it.
            Err(error @ Error::Device(_)) => {
                self.failure = Some(error.in_file(&input.path));
                return None;
            }
            _ => {}
        }
        self.summary.left -= 1;
        match outcome.and_then(|(work, delivery)| self.deliver(work, delivery)) {
            Ok(work) => self.report_success(input, work),
            Err(error) => {
                self.summary.failed += 1;
                self.report(input, Err(error));
            }
        }
        Some(())
    }

    fn deliver(&mut self, work: Work, delivery: Option<Delivery>) -> Result<Work> {
        if let Some(delivery) = delivery {
            self.outputs.deliver(delivery)?;
        }
        Ok(work)
    }

    fn report_success(&mut self, input: &Input, work: Work) {
        let shown = || work.findings.iter().filter(|findings| !findings.left_out);
        if input.is_video() {
            self.summary.videos += 1;
        } else {
            self.summary.photos += 1;
            self.summary.faces += shown().map(|findings| findings.faces.len()).sum::<usize>();
            self.summary.left_out += usize::from(shown().next().is_none());
        }
        self.summary.timings += work.timings;
        if work.findings.iter().any(|findings| !findings.warnings.is_empty()) {
            self.summary.warned += 1;
        }
        for findings in work.findings {
            self.report(input, Ok(findings));
        }
        for notice in work.notices {
            self.events.push_back(Event::Notice(format!("{}: {notice}", input.path.display())));
        }
    }

    fn report(&mut self, input: &Input, outcome: Result<Findings>) {
        let record =
            Record { file: self.worker.shown(&input.path), ..Record::new(&input.path, outcome) };
        if let Some(results) = &mut self.results {
            let outcome = results.write(&record);
            self.note_writing(outcome);
        }
        if !record.is_left_out() {
            self.events.push_back(Event::Record(record));
        }
    }

    fn note_writing(&mut self, outcome: Result<()>) {
        let Err(error) = outcome else { return };
        self.results = None;
        if !error.is_broken_pipe() {
            self.failure = Some(error!(Io, "cannot write the results: {error}"));
        }
    }
}

/// Each with its size in pixels, which only decides how many photos run at once.
fn in_batches(inputs: Vec<Input>, detector: Detector) -> Queue {
    let is_sized = inputs.len() > 1;
    let mut inputs = inputs.into_iter();
    Box::new(std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut pixels = 0;
        for input in inputs.by_ref() {
            pixels += if is_sized { input.pixels(detector.options.max_pixels) } else { 0 };
            batch.push(input);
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
