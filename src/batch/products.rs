//! The files that are made of one photo: labels, a sidecar, crops or a copy.

use std::io::{self, Read, Write};
use std::path::Path;

use super::Task;
use super::inputs::Input;
use super::names::Names;
use super::worker::{Seen, Work, Worker};
use crate::decode::Encoded;
use crate::error::InFile;
use crate::files::{Staged, is_dash, open_regular};
use crate::render::{self, Animation, Crop, CropOptions, Format, Metadata};
use crate::report::{self, Findings, RecordedFace, with_face_regions, yolo_labels};
use crate::{Error, Remedy, Result};

/// Up to this, a crop is not called enlarged.
const SAME_SCALE: f64 = 1.02;

impl Worker {
    pub fn make_files(
        &self,
        input: &Input,
        mut encoded: Encoded,
        names: &Names,
        work: &mut Work,
    ) -> Result<()> {
        let output = names.path(1);
        let is_copy = matches!(self.spec.task, Task::Draw | Task::Anonymize(_));
        let format = Format::from_path(&output).unwrap_or_else(|| Format::nearest_to(&encoded));
        if is_copy && encoded.is_lossy_webp() && format == Format::WebP {
            work.note("WebP is written without loss, so the copy is larger; JPEG would not be");
        }
        if is_copy && format.holds_frames() && encoded.has_more_frames() {
            return self.copy_frames(input, encoded, &output, format, work);
        }

        let mut seen = self.first_frame(&input.path, encoded, work)?;
        match &self.spec.task {
            _ if seen.findings.left_out => {}
            Task::Detect if self.spec.format == report::Format::Xmp => {
                seen.findings.output = self.sidecar(&seen, &output, work)?;
            }
            Task::Detect => {
                let labels = yolo_labels(&seen.findings);
                seen.findings.output = self.stage(1, &output, labels.as_bytes(), work)?;
            }
            Task::Crop(options) => self.crop_all(input, &mut seen, options, names, work)?,
            Task::Draw | Task::Anonymize(_) => {
                self.spare(&mut seen, work);
                self.paint(&mut seen)?;
                self.note_if_faceless(seen.marks.is_empty(), work);
                let bytes = render::encode_with(&seen.photo, format, &self.spec.encoding)?;
                let bytes = described(bytes, format, &self.metadata(input)?, work)?;
                seen.findings.output = self.stage(1, &output, &bytes, work)?;
            }
        }
        work.findings.push(seen.findings);
        Ok(())
    }

    fn sidecar(&self, seen: &Seen, path: &Path, work: &mut Work) -> Result<Option<String>> {
        let mut before = Vec::new();
        match open_regular(path) {
            Err(Error::NotFound(_)) => {}
            file => drop(file.in_file(path)?.read_to_end(&mut before).in_file(path)?),
        }
        let boxes = seen.marks.iter().map(|mark| mark.visible_in(&seen.photo));
        let boxes = boxes.collect::<Result<Vec<_>>>().map_err(|error| seen.blame(error))?;
        let size = seen.photo.pixels().size();
        let Some(text) =
            with_face_regions(&before, &boxes, size, seen.photo.orientation()).in_file(path)?
        else {
            return Ok(None);
        };
        // A link is written through, and stays a link.
        let is_link = path.is_symlink();
        let real = if is_link { path.canonicalize().in_file(path)? } else { path.to_owned() };
        self.stage(1, &real, text.as_bytes(), work)
    }

    fn crop_all(
        &self,
        input: &Input,
        seen: &mut Seen,
        options: &CropOptions,
        names: &Names,
        work: &mut Work,
    ) -> Result<()> {
        check_room(names, seen.marks.len())?;
        self.note_if_faceless(seen.marks.is_empty(), work);
        let metadata = self.metadata(input)?;
        for (index, mark) in seen.marks.iter().enumerate() {
            let crop =
                render::crop(&seen.photo, mark, options).map_err(|error| seen.blame(error))?;
            let number = index as u64 + 1;
            let face = &mut seen.findings.faces[index];
            self.stage_crop(&crop, number, names, &metadata, face, work)?;
        }
        Ok(())
    }

    pub fn stage_crop(
        &self,
        crop: &Crop,
        number: u64,
        names: &Names,
        metadata: &Metadata,
        face: &mut RecordedFace,
        work: &mut Work,
    ) -> Result<()> {
        let output = names.path(number);
        let format = self.spec.crop_format.or(Format::from_path(&output)).unwrap_or(Format::Png);
        let bytes = render::encode_with(&crop.photo, format, &self.spec.encoding)?;
        let bytes = described(bytes, format, metadata, work)?;
        face.output = self.stage(number, &output, &bytes, work)?;
        face.set_matrix(crop.matrix);
        if matches!(&self.spec.task, Task::Crop(options) if !options.is_for_a_network()) {
            if crop.scale() > SAME_SCALE {
                face.warnings.push(format!("the crop is enlarged {:.2} times", crop.scale()));
            }
            if crop.is_padded {
                face.warnings.push("the crop passes the photo's edge, and is padded".to_owned());
            }
        }
        Ok(())
    }

    fn copy_frames(
        &self,
        input: &Input,
        mut encoded: Encoded,
        output: &Path,
        format: Format,
        work: &mut Work,
    ) -> Result<()> {
        let mut animation = Animation::new(format, encoded.plays());
        self.each_frame(&input.path, encoded, work, |seen, duration, work| {
            self.spare(seen, work);
            self.paint(seen)?;
            animation.push(&seen.photo, duration)
        })?;
        let mut bytes = animation.finish()?;
        if format != Format::Tiff {
            bytes = described(bytes, format, &self.metadata(input)?, work)?;
        } else if self.spec.keeps_metadata || self.spec.dpi.is_some() {
            work.note("a TIFF of several pages is written without metadata");
        }

        let is_faceless = work.findings.iter().all(|findings| findings.faces.is_empty());
        self.note_if_faceless(is_faceless, work);
        if !self.spec.all_frames && work.findings.len() > 1 {
            work.findings = vec![as_one_record(std::mem::take(&mut work.findings))];
        }
        let shown = self.stage(1, output, &bytes, work)?;
        for findings in &mut work.findings {
            findings.output.clone_from(&shown);
        }
        Ok(())
    }

    fn spare(&self, seen: &mut Seen, work: &mut Work) {
        for keep in &self.spec.keep {
            if keep.apply(&mut seen.marks, &mut seen.findings).is_none() && !seen.marks.is_empty() {
                work.note(keep.unmatched());
            }
        }
    }

    pub fn paint(&self, seen: &mut Seen) -> Result<()> {
        let outcome = match &self.spec.task {
            Task::Anonymize(options) => render::anonymize(&mut seen.photo, &seen.marks, options),
            _ if self.spec.is_numbered => render::draw_numbered(&mut seen.photo, &seen.marks),
            _ => render::draw(&mut seen.photo, &seen.marks),
        };
        outcome.map_err(|error| seen.blame(error))
    }

    pub fn note_if_faceless(&self, is_faceless: bool, work: &mut Work) {
        match self.spec.task {
            Task::Anonymize(_) if is_faceless => work.note("no face found, so nothing is hidden"),
            Task::Crop(_) if is_faceless => work.note("no face found, so nothing is cropped"),
            _ => {}
        }
    }

    pub fn metadata(&self, input: &Input) -> Result<Metadata> {
        let is_kept = self.spec.keeps_metadata && !input.is_video();
        let own = if is_kept { Metadata::of(&input.bytes()?) } else { Metadata::default() };
        Ok(match self.spec.dpi {
            Some(dpi) => own.with_dpi(dpi),
            None => own,
        })
    }

    /// Returns the path as a record shows it.
    fn stage(
        &self,
        number: u64,
        path: &Path,
        bytes: &[u8],
        work: &mut Work,
    ) -> Result<Option<String>> {
        self.spec.detector.cancel.check()?;
        if is_dash(path) {
            let mut output = io::stdout().lock();
            output.write_all(bytes)?;
            output.flush()?;
        } else {
            work.files.push((number, Staged::of_bytes(path, bytes)?));
        }
        Ok(Some(self.shown(path).to_string_lossy().into_owned()))
    }
}

pub(super) fn check_room(names: &Names, count: usize) -> Result<()> {
    if count > 1 && matches!(names, Names::Single(_)) {
        let error = error!(InvalidOption, "{count} faces do not fit in one output file");
        return Err(error.with_remedy(Remedy::SelectOne));
    }
    Ok(())
}

fn described(
    file: Vec<u8>,
    format: Format,
    metadata: &Metadata,
    work: &mut Work,
) -> Result<Vec<u8>> {
    metadata.losses_in(format).into_iter().for_each(|loss| work.note(loss));
    metadata.add_to(file, format)
}

/// The first frame's record, standing for them all.
fn as_one_record(mut frames: Vec<Findings>) -> Findings {
    let count = frames.len() as u64;
    let mut warnings: Vec<String> =
        frames.iter().flat_map(|frame| frame.warnings.clone()).collect();
    warnings.dedup();
    Findings { frame: None, time: None, frames: Some(count), warnings, ..frames.swap_remove(0) }
}
