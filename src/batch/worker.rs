//! One photo's work, on any thread: decode it, and find and choose its faces.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::inputs::Input;
use super::names::{Names, Pattern};
use super::outputs::Delivery;
use super::spec::Spec;
use super::target::Target;
use crate::cascade::Phase;
use crate::decode::Encoded;
use crate::error::contain_panic;
use crate::files::{Staged, is_dash, normalised};
use crate::render::Mark;
use crate::report::{FacesFile, Findings, GivenFaces};
use crate::{Detection, Error, Photo, Result, Timings};

const MORE_FRAMES: &str = "it has more frames or pages, and only the first was used";

pub(super) struct Worker {
    pub spec: Spec,
    /// `None` if the records are the only result.
    pub target: Option<Target>,
    pub pattern: Option<Pattern>,
    pub faces: Option<FacesFile>,
}

/// All that came of one input.
#[derive(Default)]
pub(super) struct Work {
    /// One for each record.
    pub findings: Vec<Findings>,
    /// Each with its number among the input's names.
    pub files: Vec<(u64, Staged)>,
    pub notices: Vec<String>,
    pub timings: Timings,
    /// Its first frame, if that was searched with others.
    searched: Option<(Photo, Detection)>,
}

/// `None` for a video, which is still to be done.
pub(super) type Outcome = Result<Option<(Work, Option<Delivery>)>>;

/// A photo or a frame, with its chosen faces.
pub(super) struct Seen<'a> {
    pub photo: Photo,
    pub marks: Vec<Mark>,
    pub findings: Findings,
    given: Option<GivenFaces<'a>>,
}

impl Work {
    pub fn note(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }
}

impl Seen<'_> {
    pub fn blame(&self, error: Error) -> Error {
        match &self.given {
            Some(given) => given.blame(error),
            None => error,
        }
    }
}

impl Worker {
    /// A path as records show it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        let base = self.spec.relative_to.as_ref().filter(|_| !is_dash(path));
        let relative =
            base.and_then(|base| pathdiff::diff_paths(normalised(path), normalised(base)));
        relative.unwrap_or_else(|| path.to_owned())
    }

    pub fn names(&self, input: &Input) -> Option<Names> {
        Some(self.target.as_ref()?.names(input, &self.spec, self.pattern.as_ref()))
    }

    /// Changes when a photo's outputs should, even with the same settings.
    pub fn basis(&self, input: &Input) -> u32 {
        let faces = self.faces.as_ref().map_or(0, |faces| faces.checksum_of(&input.path));
        faces ^ crc32fast::hash(&input.len().unwrap_or(0).to_le_bytes())
    }

    pub fn process_all(&self, inputs: &[Input]) -> Vec<Outcome> {
        let process = |input: &Input, searched| {
            let work = Work { searched, ..Work::default() };
            contain_panic(|| (!input.is_video()).then(|| self.process(input, work)).transpose())
        };
        match inputs {
            [only] => vec![process(only, None)],
            _ => inputs
                .par_iter()
                .zip(self.search_together(inputs))
                .map(|(input, searched)| process(input, searched))
                .collect(),
        }
    }

    /// Whatever goes wrong here is left to go wrong again, for its own photo alone.
    fn search_together(&self, inputs: &[Input]) -> Vec<Option<(Photo, Detection)>> {
        let detector = &self.spec.detector;
        let decoded = |input: &Input| {
            let mut encoded = input.open(detector.options.max_pixels).ok()?;
            let is_wanted = self.faces.is_none() && !encoded.has_more_frames();
            (is_wanted && detector.check_size(encoded.size()).is_ok())
                .then(|| detector.timed_decode(encoded).ok())?
        };
        let photos: Vec<Option<(Photo, Phase)>> = inputs.par_iter().map(decoded).collect();
        let pixels: Vec<_> = photos.iter().flatten().map(|(photo, _)| photo.pixels()).collect();
        let mut detections = detector.detect_together(&pixels).into_iter().flatten();
        let with_detection = |decoded: Option<(Photo, Phase)>| {
            let (photo, decode) = decoded?;
            let mut detection = detections.next()?;
            detection.timings.decode = decode;
            Some((photo, detection))
        };
        photos.into_iter().map(with_detection).collect()
    }

    fn process(&self, input: &Input, mut work: Work) -> Result<(Work, Option<Delivery>)> {
        let mut encoded = input.open(self.spec.detector.options.max_pixels)?;
        let names = self.names(input);
        match &names {
            Some(names) => self.make_files(input, encoded, names, &mut work)?,
            None if self.spec.all_frames && encoded.has_more_frames() => {
                self.each_frame(&input.path, encoded, &mut work, |_, _, _| Ok(()))?
            }
            None => {
                let seen = self.first_frame(&input.path, encoded, &mut work)?;
                work.findings.push(seen.findings);
            }
        }
        let delivery = names.map(|names| self.delivery(input, names, &mut work));
        Ok((work, delivery))
    }

    pub fn delivery(&self, input: &Input, names: Names, work: &mut Work) -> Delivery {
        Delivery { names, files: std::mem::take(&mut work.files), basis: self.basis(input) }
    }

    pub fn first_frame(
        &self,
        path: &Path,
        mut encoded: Encoded,
        work: &mut Work,
    ) -> Result<Seen<'_>> {
        let has_more = encoded.has_more_frames();
        let mut seen = if self.faces.is_some() {
            self.frame(path, 0, encoded.decode()?, work)?
        } else {
            let search = || self.spec.detector.decode_and_detect(encoded);
            let (photo, detection) = work.searched.take().map_or_else(search, Ok)?;
            self.detected(photo, &detection, work)?
        };
        if has_more {
            seen.findings.warnings.push(MORE_FRAMES.into());
        }
        Ok(seen)
    }

    /// Adds each frame's findings, after `visit` has seen it and how long it is shown.
    pub fn each_frame(
        &self,
        path: &Path,
        encoded: Encoded,
        work: &mut Work,
        mut visit: impl FnMut(&mut Seen, Option<Duration>, &mut Work) -> Result<()>,
    ) -> Result<()> {
        let mut time = Duration::ZERO;
        let damage = encoded.each_frame(&mut |photo, duration| {
            let number = work.findings.len() as u64;
            let mut seen = self.frame(path, number, photo, work)?;
            visit(&mut seen, duration, work)?;
            seen.findings.frame = Some(number);
            seen.findings.time = duration.map(|_| (time.as_secs_f64() * 1e6).round() / 1e6);
            time += duration.unwrap_or_default();
            work.findings.push(seen.findings);
            Ok(())
        })?;
        if let Some(last) = work.findings.last_mut() {
            last.warnings.extend(damage);
        }
        Ok(())
    }

    /// With the faces that were given for it, or else those that a search of it alone finds.
    pub fn frame(
        &self,
        path: &Path,
        number: u64,
        photo: Photo,
        work: &mut Work,
    ) -> Result<Seen<'_>> {
        if let Some(file) = &self.faces {
            if let Some(given) = file.faces_of(path, number)? {
                if given.look_normalised() {
                    work.note("a box looks normalised, from 0 to 1, but boxes are taken as pixels");
                }
                let marks = given.marks_for(&photo)?;
                let seen = self.seen(photo, marks).map_err(|error| given.blame(error))?;
                return Ok(Seen { given: Some(given), ..seen });
            }
            work.note("faces were detected in the frames that have no record");
        }
        let detection = self.spec.detector.detect_photo(&photo)?;
        self.detected(photo, &detection, work)
    }

    fn detected(&self, photo: Photo, detection: &Detection, work: &mut Work) -> Result<Seen<'_>> {
        work.timings += detection.timings();
        self.seen(photo, detection.iter().map(Mark::from).collect())
    }

    pub fn seen(&self, photo: Photo, mut marks: Vec<Mark>) -> Result<Seen<'_>> {
        let findings = self.spec.choice.apply(&mut marks, photo.pixels().size(), Some(&photo))?;
        Ok(Seen { photo, marks, findings, given: None })
    }
}
