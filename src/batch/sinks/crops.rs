//! A file for each face of a photo, or each track of a video.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::best_crops::BestCrops;
use super::face_clip::FaceClip;
use super::images::Encoder;
use super::{Config, Frame, Medium, Names, Settings, Sink, Source, Target, Work, Writer, copy};
use crate::batch::config::{ImageOptions, SinkOptions};
use crate::batch::naming::{Pattern, looks_like_a_folder};
use crate::batch::settings::or_none;
use crate::error::InFile;
use crate::render::{self, Crop, CropOptions, Format};
use crate::report::{Findings, RecordedFace};
use crate::{Remedy, Result};

/// Up to this, a crop is not called enlarged.
const SAME_SCALE: f64 = 1.02;

pub(super) struct Crops {
    framing: CropOptions,
    format: Option<Format>,
    pattern: Option<Pattern>,
    /// The pattern as it was typed.
    name: Option<String>,
    images: ImageOptions,
}

/// Writes one input's crops. By itself, it crops every face of a photo.
struct Cropper {
    framing: CropOptions,
    format: Option<Format>,
    encoder: Encoder,
}

struct TrackCropper {
    cropper: Cropper,
    best: BestCrops,
    /// The records of the crops that are staged, by track.
    staged: BTreeMap<u64, Findings>,
    /// What a video with no crop is recorded as.
    faceless: Findings,
}

impl Crops {
    pub fn new(framing: CropOptions, options: &SinkOptions) -> Result<Self> {
        framing.check()?;
        let format = options.crop_format;
        let name = options.crop_name.clone();
        let pattern = name.as_deref().map(|text| Pattern::parse(text, format)).transpose()?;
        Ok(Self { framing, format, pattern, name, images: options.images.clone() })
    }
}

impl Sink for Crops {
    fn target(&self, config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
        let Some(output) = &config.output else { return Ok(None) };
        if copy::is_named_like_a_video(output) && !looks_like_a_folder(output) {
            if !copy::is_for_one_video(output, named, &config.detector.cancel) {
                let error = error!(InvalidOption, "a clip of a face is made from one video");
                return Err(error).in_file(output);
            }
            let is_plain = self.pattern.is_none()
                && self.format.is_none()
                && FaceClip::can_frame(&self.framing);
            if !is_plain {
                let error =
                    error!(InvalidOption, "a clip of a face takes only a size and a margin");
                return Err(error).in_file(output);
            }
            return copy::video_file(output).map(Some);
        }
        if Target::is_one_image(output) {
            if self.pattern.is_some() {
                let error =
                    error!(InvalidOption, "crops that are named by a pattern go into a folder");
                return Err(error).in_file(output);
            }
            let [asked, named] = [self.format, Format::from_path(output)]
                .map(|format| format.map(Format::extension));
            if let Some((asked, _)) = asked.zip(named).filter(|(asked, named)| asked != named) {
                let error = error!(
                    InvalidOption,
                    "its extension is not that of the crops' format, {asked}"
                );
                return Err(error).in_file(output);
            }
        }
        Target::for_images(output, named).map(Some)
    }

    fn names(&self, place: PathBuf, _: &Source) -> Names {
        match &self.pattern {
            Some(pattern) => pattern.names(&place),
            None => Names::after(place, self.format.unwrap_or(Format::Png)),
        }
    }

    fn describe(&self, settings: &mut Settings) {
        let framing = &self.framing;
        settings.set("command", "crop");
        settings.set("size", format_args!("{}x{}", framing.size[0], framing.size[1]));
        settings.set("margin", framing.margin);
        settings.set("align", framing.align);
        settings.set("stretch", framing.stretch);
        settings.set("own-resolution", framing.own_resolution);
        settings.set("head", or_none(framing.head));
        settings.set("eye-line", or_none(framing.eye_line));
        settings.set("fit", framing.fit);
        settings.set("fill", or_none(framing.fill.map(hex::encode)));
        settings.set("name", or_none(self.name.as_ref()));
        settings.set("whiten", self.format == Some(Format::WhitenedNpy));
        self.images.describe(settings);
    }

    fn open(&self, source: &Source, medium: Medium, work: &mut Work) -> Result<Box<dyn Writer>> {
        if let (Medium::Video(clip), Some(Names::Single(path))) = (&medium, &work.names)
            && copy::is_named_like_a_video(path)
        {
            return Ok(Box::new(FaceClip::new(clip, self.framing, &self.images)));
        }
        let mut encoder = self.images.encoder(source, work)?;
        encoder.metadata.remove_projection();
        let cropper = Cropper { framing: self.framing, format: self.format, encoder };
        let Medium::Video(clip) = medium else { return Ok(Box::new(cropper)) };
        let [width, height] = [clip.size().width, clip.size().height].map(|side| side as u32);
        Ok(Box::new(TrackCropper {
            cropper,
            best: BestCrops::default(),
            staged: BTreeMap::new(),
            faceless: Findings { width, height, ..Findings::default() },
        }))
    }

    fn without_a_face(&self) -> Option<&'static str> {
        Some("nothing is cropped")
    }
}

impl Cropper {
    fn stage(
        &self,
        crop: &Crop,
        number: u64,
        face: &mut RecordedFace,
        work: &mut Work,
    ) -> Result<()> {
        let path = work.path(number);
        let format = self.format.or(Format::from_path(&path)).unwrap_or(Format::Png);
        let bytes = self.encoder.encode(&crop.photo, format, work)?;
        face.output = Some(work.stage(&path, &bytes)?);
        face.set_matrix(crop.matrix);
        if !self.framing.is_for_a_network() {
            if crop.scale() > SAME_SCALE {
                face.warnings.push(format!("the crop is enlarged {:.2} times", crop.scale()));
            }
            if crop.is_padded {
                face.warnings.push("the crop passes the photo's edge, and is padded".to_owned());
            }
        }
        Ok(())
    }
}

impl Writer for Cropper {
    fn write(&mut self, mut frame: Frame, work: &mut Work) -> Result<()> {
        if !frame.findings.left_out {
            check_room(frame.marks.len(), work)?;
            for (index, mark) in frame.marks.iter().enumerate() {
                let crop = render::crop(&frame.photo, mark, &self.framing);
                let crop = crop.map_err(|error| frame.blame(error))?;
                self.stage(&crop, index as u64 + 1, &mut frame.findings.faces[index], work)?;
            }
        }
        work.findings.push(frame.findings);
        Ok(())
    }
}

impl TrackCropper {
    /// Those of the tracks that are over by this time.
    fn stage_until(&mut self, time: f64, work: &mut Work) -> Result<()> {
        for mut over in self.best.take_over(time) {
            if self.staged.remove(&over.track).is_some() {
                let path = work.path(over.track);
                work.files.retain(|file| file.path != path);
            }
            check_room(self.staged.len() + 1, work)?;
            self.cropper.stage(&over.crop, over.track, &mut over.findings.faces[0], work)?;
            self.staged.insert(over.track, over.findings);
        }
        Ok(())
    }
}

impl Writer for TrackCropper {
    fn write(&mut self, frame: Frame, work: &mut Work) -> Result<()> {
        if !frame.findings.left_out {
            self.best.consider(&frame, &self.cropper.framing)?;
        }
        self.stage_until(frame.findings.time.unwrap_or_default(), work)
    }

    fn finish(mut self: Box<Self>, work: &mut Work) -> Result<()> {
        self.stage_until(f64::INFINITY, work)?;
        self.best.refusals().for_each(|refusal| work.note(refusal));
        work.findings.extend(self.staged.into_values());
        if work.findings.is_empty() {
            work.findings.push(self.faceless);
        }
        Ok(())
    }
}

fn check_room(count: usize, work: &Work) -> Result<()> {
    if count > 1 && matches!(work.names, Some(Names::Single(_))) {
        let error = error!(InvalidOption, "{count} faces do not fit in one output file");
        return Err(error.with_remedy(Remedy::SelectOne));
    }
    Ok(())
}
