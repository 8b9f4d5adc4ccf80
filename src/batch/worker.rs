//! One photo's work, on any thread: decode, find the faces, render, and stage the files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Task;
use super::inputs::Input;
use super::outputs::Delivery;
use super::target::{Names, Target};
use crate::decode::Encoded;
use crate::files::{Staged, is_dash, normalised};
use crate::render::{self, Animation, CropOptions, EncodeOptions, Format, Mark};
use crate::report::{FacesFile, Findings, GivenFaces, yolo_labels};
use crate::{Detection, Detector, Error, Photo, Remedy, Result, Timings};

const MORE_FRAMES: &str = "it has more frames or pages, and only the first was used";

pub(super) struct Worker {
    pub detector: Detector,
    pub task: Task,
    /// `None` if the records are the only result.
    pub target: Option<Target>,
    pub faces: Option<FacesFile>,
    pub all_frames: bool,
    pub crop_format: Option<Format>,
    pub encoding: EncodeOptions,
    /// Absolute.
    pub relative_to: Option<PathBuf>,
}

/// All that came of one photo.
#[derive(Default)]
pub(super) struct Work {
    /// One for each record.
    pub findings: Vec<Findings>,
    pub files: Vec<Staged>,
    pub notices: Vec<&'static str>,
    pub timings: Timings,
}

/// A photo or a frame, with its faces.
struct Seen<'a> {
    photo: Photo,
    marks: Vec<Mark>,
    findings: Findings,
    given: Option<GivenFaces<'a>>,
}

impl Seen<'_> {
    fn detected(photo: Photo, detection: Detection, work: &mut Work) -> Self {
        work.timings += detection.timings();
        let marks = detection.iter().map(Mark::from).collect();
        Self { photo, marks, findings: detection.into(), given: None }
    }

    fn blame(&self, error: Error) -> Error {
        match &self.given {
            Some(given) => given.blame(error),
            None => error,
        }
    }
}

impl Worker {
    /// A path as records show it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        let base = self.relative_to.as_ref().filter(|_| !is_dash(path));
        let relative = base.and_then(|base| pathdiff::diff_paths(normalised(path), base));
        relative.unwrap_or_else(|| path.to_owned())
    }

    pub fn names(&self, input: &Input) -> Option<Names> {
        Some(self.target.as_ref()?.names(input, &self.task, self.crop_format))
    }

    /// Changes when a photo's outputs should, even with the same settings.
    pub fn basis(&self, input: &Input) -> u32 {
        let faces = self.faces.as_ref().map_or(0, |faces| faces.checksum_of(&input.path));
        faces ^ crc32fast::hash(&input.len().unwrap_or(0).to_le_bytes())
    }

    pub fn process(&self, input: &Input) -> Result<(Work, Option<Delivery>)> {
        let mut work = Work::default();
        let encoded = input.open(self.detector.options.max_pixels)?;
        let Some(names) = self.names(input) else {
            self.detect(&input.path, encoded, &mut work)?;
            return Ok((work, None));
        };
        match &self.task {
            Task::Detect => self.label(&input.path, encoded, &names.path(1), &mut work)?,
            Task::Crop(options) => self.crop(&input.path, encoded, options, &names, &mut work)?,
            Task::Draw | Task::Anonymize(_) => {
                self.copy(&input.path, encoded, &names.path(1), &mut work)?
            }
        }
        let files = std::mem::take(&mut work.files);
        Ok((work, Some(Delivery { names, files, basis: self.basis(input) })))
    }

    fn detect(&self, path: &Path, mut encoded: Encoded, work: &mut Work) -> Result<()> {
        if self.all_frames && encoded.has_more_frames() {
            return self.each_frame(path, encoded, work, |_, _| Ok(()));
        }
        let seen = self.first_frame(path, encoded, work)?;
        work.findings.push(seen.findings);
        Ok(())
    }

    fn label(&self, path: &Path, encoded: Encoded, output: &Path, work: &mut Work) -> Result<()> {
        let mut findings = self.first_frame(path, encoded, work)?.findings;
        findings.output = self.stage(output, yolo_labels(&findings).as_bytes(), work)?;
        work.findings.push(findings);
        Ok(())
    }

    fn crop(
        &self,
        path: &Path,
        encoded: Encoded,
        options: &CropOptions,
        names: &Names,
        work: &mut Work,
    ) -> Result<()> {
        let mut seen = self.first_frame(path, encoded, work)?;
        let count = seen.marks.len();
        if count > 1 && matches!(names, Names::Single(_)) {
            let error = error!(InvalidOption, "{count} faces do not fit in one output file");
            return Err(error.with_remedy(Remedy::SelectOne));
        }
        if count == 0 {
            work.notices.push("no face found, so nothing is cropped");
        }
        for (index, mark) in seen.marks.iter().enumerate() {
            let crop =
                render::crop(&seen.photo, mark, options).map_err(|error| seen.blame(error))?;
            let output = names.path(index + 1);
            let format = self.crop_format.or(Format::from_path(&output)).unwrap_or(Format::Png);
            let bytes = render::encode_with(&crop.photo, format, &self.encoding)?;
            let face = &mut seen.findings.faces[index];
            face.output = self.stage(&output, &bytes, work)?;
            face.set_matrix(crop.matrix);
        }
        work.findings.push(seen.findings);
        Ok(())
    }

    /// Writes the whole image again, with its faces drawn or hidden.
    fn copy(
        &self,
        path: &Path,
        mut encoded: Encoded,
        output: &Path,
        work: &mut Work,
    ) -> Result<()> {
        let format = Format::from_path(output).unwrap_or_else(|| Format::nearest_to(&encoded));
        if encoded.is_lossy_webp() && format == Format::WebP {
            work.notices
                .push("WebP is written without loss, so the copy is larger; JPEG would not be");
        }
        let bytes = if format.holds_frames() && encoded.has_more_frames() {
            let mut animation = Animation::new(format, encoded.plays());
            self.each_frame(path, encoded, work, |seen, duration| {
                self.paint(seen)?;
                animation.push(&seen.photo, duration)
            })?;
            animation.finish()?
        } else {
            let mut seen = self.first_frame(path, encoded, work)?;
            self.paint(&mut seen)?;
            work.findings.push(seen.findings);
            render::encode_with(&seen.photo, format, &self.encoding)?
        };

        let has_faces = work.findings.iter().any(|findings| !findings.faces.is_empty());
        if !has_faces && matches!(self.task, Task::Anonymize(_)) {
            work.notices.push("no face found, so nothing is hidden");
        }
        if !self.all_frames && work.findings.len() > 1 {
            work.findings = vec![as_one_record(std::mem::take(&mut work.findings))];
        }
        let shown = self.stage(output, &bytes, work)?;
        for findings in &mut work.findings {
            findings.output.clone_from(&shown);
        }
        Ok(())
    }

    fn paint(&self, seen: &mut Seen) -> Result<()> {
        let outcome = match &self.task {
            Task::Anonymize(options) => render::anonymize(&mut seen.photo, &seen.marks, options),
            _ => render::draw(&mut seen.photo, &seen.marks),
        };
        outcome.map_err(|error| seen.blame(error))
    }

    fn first_frame(&self, path: &Path, mut encoded: Encoded, work: &mut Work) -> Result<Seen<'_>> {
        let has_more = encoded.has_more_frames();
        let mut seen = match &self.faces {
            Some(file) => {
                let given = file.faces_of(path, 0).ok_or_else(|| file.no_record())?;
                self.with_given_faces(encoded.decode()?, given, work)?
            }
            None => {
                let (photo, detection) = self.detector.decode_and_detect(encoded)?;
                Seen::detected(photo, detection, work)
            }
        };
        if has_more {
            seen.findings.warnings.push(MORE_FRAMES.into());
        }
        Ok(seen)
    }

    /// Adds each frame's findings, after `visit` has seen it and how long it is shown.
    fn each_frame(
        &self,
        path: &Path,
        encoded: Encoded,
        work: &mut Work,
        mut visit: impl FnMut(&mut Seen, Option<Duration>) -> Result<()>,
    ) -> Result<()> {
        if let Some(file) = &self.faces {
            file.faces_of(path, 0).ok_or_else(|| file.no_record())?;
        }
        let mut time = Duration::ZERO;
        let damage = encoded.each_frame(&mut |photo, duration| {
            let number = work.findings.len() as u64;
            let mut seen = match self.faces.as_ref().map(|file| file.faces_of(path, number)) {
                Some(Some(given)) => self.with_given_faces(photo, given, work)?,
                not_given => {
                    if not_given.is_some() {
                        work.notices.push("faces were detected in the frames that have no record");
                    }
                    let detection = self.detector.detect_photo(&photo)?;
                    Seen::detected(photo, detection, work)
                }
            };
            visit(&mut seen, duration)?;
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

    fn with_given_faces<'a>(
        &self,
        photo: Photo,
        given: GivenFaces<'a>,
        work: &mut Work,
    ) -> Result<Seen<'a>> {
        let options = &self.detector.options;
        let confidence = |mark: &Mark| mark.confidence.unwrap_or(1.0);
        let mut marks = given.marks_for(&photo)?;
        marks.retain(|mark| confidence(mark) >= options.min_confidence);
        marks = options
            .select
            .apply(marks, photo.pixels().size(), |mark| (mark.bbox, confidence(mark)));
        if given.look_normalised() {
            work.notices.push("a box looks normalised, from 0 to 1, but boxes are taken as pixels");
        }
        let findings = Findings {
            width: photo.width(),
            height: photo.height(),
            faces: marks.iter().map(|&mark| mark.into()).collect(),
            warnings: photo.warnings().to_vec(),
            ..Findings::default()
        };
        Ok(Seen { photo, marks, findings, given: Some(given) })
    }

    /// Returns the path as a record shows it.
    fn stage(&self, path: &Path, bytes: &[u8], work: &mut Work) -> Result<Option<String>> {
        self.detector.cancel.check()?;
        if is_dash(path) {
            let mut output = io::stdout().lock();
            output.write_all(bytes)?;
            output.flush()?;
        } else {
            work.files.push(Staged::of_bytes(path, bytes)?);
        }
        Ok(Some(self.shown(path).to_string_lossy().into_owned()))
    }
}

/// The first frame's record, standing for them all.
fn as_one_record(mut frames: Vec<Findings>) -> Findings {
    let count = frames.len() as u64;
    let mut warnings: Vec<String> =
        frames.iter().flat_map(|frame| frame.warnings.clone()).collect();
    warnings.dedup();
    Findings { frame: None, time: None, frames: Some(count), warnings, ..frames.swap_remove(0) }
}
