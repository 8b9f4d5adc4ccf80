//! One video's work, a frame at a time.
//!
//! It is decoded twice at once: ahead for the tracker, which holds back only small grey pictures,
//! and some seconds behind for the frames that are written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::best_crops::BestCrops;
use super::inputs::Input;
use super::names::Names;
use super::outputs::{Delivery, Outputs};
use super::products::check_room;
use super::worker::{Seen, Work, Worker};
use super::{Keep, Task};
use crate::Result;
use crate::photo::check_pixel_limit;
use crate::render::{CropOptions, Mark};
use crate::report::Findings;
use crate::track::{Hindsight, Purpose, Settled};
use crate::video::{Clip, Encoding, Fidelity, Frame, Frames, Tracker, Writer};

pub(super) struct VideoWork {
    pub input: Input,
    worker: Arc<Worker>,
    clip: Arc<Clip>,
    /// `None` if the faces are given.
    tracking: Option<Tracking>,
    /// `None` if no pixels are needed.
    behind: Option<Frames>,
    names: Option<Names>,
    product: Product,
    /// What is to be spared, and whether it has been seen. Each comes to stand for one track.
    keep: Vec<(Keep, bool)>,
    pub frames_done: u64,
    pub tracks: BTreeSet<u64>,
    has_faces: bool,
    /// The latest record waits, since the last one carries any warning.
    latest: Option<Findings>,
    work: Work,
}

struct Tracking {
    ahead: Frames,
    hindsight: Hindsight,
    frames_at_once: usize,
}

enum Product {
    Records,
    Copy(Writer),
    /// With the records of those that are staged, by track.
    Crops(CropOptions, BestCrops, BTreeMap<u64, Findings>),
}

pub(super) enum Step {
    /// Perhaps with a record to write.
    Going(Option<Findings>),
    Ended,
}

impl VideoWork {
    pub fn start(worker: Arc<Worker>, input: Input, outputs: &Outputs) -> Result<Self> {
        let spec = &worker.spec;
        let cancel = &spec.detector.cancel;
        let format = spec.format;
        ensure!(
            !format.is_a_file_for_each(),
            UnsupportedFormat,
            "it is a video, and {format} is only for photos"
        );
        let clip = Arc::new(Clip::probe(&input.path, cancel)?);
        check_pixel_limit(clip.size, spec.detector.options.max_pixels)?;

        let mut work = Work::default();
        let names = worker.names(&input);
        let product = match (&spec.task, &names) {
            (Task::Crop(options), _) => {
                Product::Crops(*options, BestCrops::default(), BTreeMap::new())
            }
            (_, Some(names)) => {
                outputs.check(&names.path(1))?;
                let encoding =
                    Encoding { codec: spec.codec.clone(), quality: spec.encoding.quality };
                let writer = Writer::start(&clip, &names.path(1), &encoding, cancel)?;
                work.notices.clone_from(&writer.notices);
                Product::Copy(writer)
            }
            (_, None) => Product::Records,
        };
        if spec.keeps_metadata {
            work.note("a video's metadata is never kept");
        }
        let is_tracked = worker.faces.is_none();
        let needs_pixels = names.is_some() || !is_tracked || spec.choice.needs_pixels();
        Ok(Self {
            tracking: is_tracked.then(|| Tracking::start(&worker, &clip)).transpose()?,
            behind: needs_pixels
                .then(|| Frames::of(clip.clone(), Fidelity::Exact, cancel))
                .transpose()?,
            keep: spec.keep.iter().map(|&keep| (keep, false)).collect(),
            input,
            worker,
            clip,
            names,
            product,
            frames_done: 0,
            tracks: BTreeSet::new(),
            has_faces: false,
            latest: None,
            work,
        })
    }

    pub fn expected_frames(&self) -> Option<u64> {
        self.clip.expected_frames()
    }

    pub fn step(&mut self) -> Result<Step> {
        let settled = match &mut self.tracking {
            Some(tracking) => match tracking.next()? {
                None => return Ok(Step::Ended),
                settled => settled,
            },
            None => None,
        };
        let frame = self.behind.as_mut().and_then(Frames::next).transpose()?;
        let marks = |settled: &Settled| settled.faces.iter().map(Mark::from).collect::<Vec<_>>();
        let findings = match (&settled, frame) {
            (None, None) => return Ok(Step::Ended),
            (Some(settled), None) if self.behind.is_none() => {
                let findings =
                    self.worker.spec.choice.apply(&mut marks(settled), self.clip.size, None)?;
                Findings { frame: Some(self.frames_done), time: Some(settled.time), ..findings }
            }
            (None, Some(frame)) => self.render(frame, None)?,
            (Some(settled), Some(frame)) if settled.time == frame.time => {
                self.render(frame, Some(marks(settled)))?
            }
            // Masks on the wrong frame would hide nothing.
            _ => {
                return Err(error!(CorruptImage, "it gave other frames when it was decoded again"));
            }
        };
        self.frames_done += 1;
        self.has_faces |= !findings.faces.is_empty();
        self.tracks.extend(findings.faces.iter().filter_map(|face| face.track));
        let is_recorded = !matches!(self.product, Product::Crops(..));
        Ok(Step::Going(if is_recorded { self.latest.replace(findings) } else { None }))
    }

    fn render(&mut self, frame: Frame, tracked: Option<Vec<Mark>>) -> Result<Findings> {
        let worker = self.worker.clone();
        let Frame { number, time, photo, deep } = frame;
        let mut seen = match tracked {
            Some(marks) => worker.seen(photo, marks)?,
            None => worker.frame(&self.input.path, number, photo, &mut self.work)?,
        };
        seen.findings.frame = Some(number);
        seen.findings.time = Some(time);
        self.spare(&mut seen);
        match &mut self.product {
            Product::Records => {}
            Product::Copy(writer) => {
                worker.paint(&mut seen)?;
                writer.write(Frame { number, time, photo: seen.photo, deep })?;
                let shown = self.names.as_ref().map(|names| worker.shown(&names.path(1)));
                seen.findings.output = shown.map(|path| path.to_string_lossy().into_owned());
            }
            Product::Crops(options, best, _) if !seen.findings.left_out => {
                best.consider(&seen, options)?;
                self.stage_crops(time)?;
            }
            Product::Crops(..) => {}
        }
        Ok(seen.findings)
    }

    /// The largest face, or the one at a point, could be someone else's in a later frame.
    fn spare(&mut self, seen: &mut Seen) {
        for (keep, is_seen) in &mut self.keep {
            let Some(kept) = keep.apply(&mut seen.marks, &mut seen.findings) else { continue };
            *is_seen = true;
            if let Some(track) = kept.track.map(Keep::Track).filter(|track| track != keep) {
                self.work.note(format!("the face that is spared for {keep} is {track}"));
                *keep = track;
            }
        }
    }

    fn stage_crops(&mut self, time: f64) -> Result<()> {
        let (Product::Crops(_, best, staged), Some(names)) = (&mut self.product, &self.names)
        else {
            return Ok(());
        };
        for mut over in best.take_over(time) {
            self.work.files.retain(|(track, _)| *track != over.track);
            check_room(names, self.work.files.len() + 1)?;
            let metadata = self.worker.metadata(&self.input)?;
            let face = &mut over.findings.faces[0];
            self.worker.stage_crop(
                &over.crop,
                over.track,
                names,
                &metadata,
                face,
                &mut self.work,
            )?;
            staged.insert(over.track, over.findings);
        }
        Ok(())
    }

    /// After the last step. The records that are left follow the files' delivery.
    pub fn finish(mut self) -> Result<(Work, Option<Delivery>)> {
        if let Some(behind) = &mut self.behind {
            let is_over = behind.next().transpose()?.is_none();
            ensure!(is_over, CorruptImage, "it gave other frames when it was decoded again");
        }
        self.stage_crops(f64::INFINITY)?;
        let mut work = self.work;
        work.findings.extend(self.latest);
        match self.product {
            Product::Records => {}
            Product::Copy(writer) => work.files.push((1, writer.finish()?)),
            Product::Crops(_, best, staged) => {
                best.refusals().for_each(|refusal| work.note(refusal));
                work.findings.extend(staged.into_values());
                work.files.sort_by_key(|(track, _)| *track);
            }
        }
        if work.findings.is_empty() {
            work.findings.push(self.worker.spec.choice.apply(
                &mut Vec::new(),
                self.clip.size,
                None,
            )?);
        }

        let frames =
            self.tracking.as_ref().map(|tracking| &tracking.ahead).or(self.behind.as_ref());
        if let Some(last) = work.findings.last_mut() {
            last.warnings.extend(frames.and_then(Frames::warning).map(String::from));
        }
        if let Some(tracking) = &self.tracking {
            work.timings += tracking.hindsight.timings();
        }
        self.worker.note_if_faceless(!self.has_faces, &mut work);
        for (keep, _) in self.keep.iter().filter(|(_, is_seen)| !is_seen) {
            work.note(keep.unmatched());
        }
        let delivery = self.names.map(|names| self.worker.delivery(&self.input, names, &mut work));
        Ok((work, delivery))
    }
}

impl Tracking {
    fn start(worker: &Worker, clip: &Arc<Clip>) -> Result<Self> {
        let spec = &worker.spec;
        let mut tracker = Tracker::new(&spec.detector);
        if let Some(frames) = spec.every {
            tracker = tracker.every(frames);
        }
        let is_hiding = matches!(spec.task, Task::Anonymize(_));
        let purpose = if is_hiding { Purpose::Hiding } else { Purpose::Reporting };
        let ahead = Frames::of(clip.clone(), Fidelity::Quick, &spec.detector.cancel)?;
        let is_enough = |&frames: &usize| {
            spec.detector.fills_a_batch(frames, frames as u64 * clip.size.pixels())
        };
        let frames_at_once = (1..).find(is_enough).unwrap_or(1);
        Ok(Self { ahead, hindsight: Hindsight::new(tracker, purpose), frames_at_once })
    }

    fn next(&mut self) -> Result<Option<Settled>> {
        while !self.hindsight.is_full() {
            let frames: Vec<Frame> =
                self.ahead.by_ref().take(self.frames_at_once).collect::<Result<_>>()?;
            if frames.is_empty() {
                break;
            }
            let timed: Vec<_> =
                frames.iter().map(|frame| (frame.photo.pixels(), frame.time)).collect();
            self.hindsight.push_all(&timed)?;
        }
        Ok(self.hindsight.take_oldest())
    }
}
