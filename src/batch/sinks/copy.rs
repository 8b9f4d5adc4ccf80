//! A painted copy of a photo, an animation or a video, which drawing and hiding share.

use std::path::{Path, PathBuf};

use super::images::Encoder;
use super::{Config, Frame, Medium, Names, Source, Target, Work, Writer};
use crate::batch::config::ImageOptions;
use crate::batch::naming::looks_like_a_folder;
use crate::error::InFile;
use crate::render::{Animation, Format, Mark};
use crate::video::{self, Clip, Container, Encoding, has_video_extension, is_video};
use crate::{Cancel, Photo, Point, Result};

type Paint = dyn Fn(&mut Photo, &[Mark]) -> Result<()> + Send;

struct CopyWriter {
    paint: Box<Paint>,
    encoder: Encoder,
    file: File,
}

enum File {
    Still(Format),
    Animation(Format, Animation),
    Video(video::Writer),
}

pub(super) fn target(config: &Config, named: &[PathBuf]) -> Result<Option<Target>> {
    let Some(output) = &config.output else { return Ok(None) };
    let is_a_file = Target::is_one_image(output) || is_named_like_a_video(output);
    if is_a_file && is_for_one_video(output, named, &config.detector.cancel) {
        return video_file(output).map(Some);
    }
    Target::for_images(output, named).map(Some)
}

pub(super) fn is_for_one_video(output: &Path, named: &[PathBuf], cancel: &Cancel) -> bool {
    matches!(named, [only] if !looks_like_a_folder(output) && is_video(only, cancel))
}

pub(super) fn is_named_like_a_video(output: &Path) -> bool {
    has_video_extension(output) || Container::from_path(output).is_some()
}

pub(super) fn video_file(output: &Path) -> Result<Target> {
    if Container::from_path(output).is_none() {
        let kinds = Container::EXTENSIONS;
        let error = error!(
            InvalidOption,
            "a video's copy goes into a folder, or a file of one of these kinds: {kinds}"
        );
        return Err(error).in_file(output);
    }
    Ok(Target::File(output.to_owned()))
}

/// A copy keeps its input's whole name, so `a.jpg` and `a.png` never meet.
pub(super) fn names(place: PathBuf, source: &Source) -> Names {
    let added = if source.is_video() {
        Container::from_path(&place).is_none().then_some("mp4")
    } else {
        format_to_add(source).map(Format::extension)
    };
    Names::Single(added.map_or_else(|| place.clone(), |added| place.with_added_extension(added)))
}

/// The format of a copy that cannot be of the one that its input's name says.
fn format_to_add(source: &Source) -> Option<Format> {
    let extension = source.path.extension().unwrap_or_default().to_ascii_lowercase();
    let open = || source.open(u64::MAX).ok();
    match extension.to_str().unwrap_or_default() {
        "png" | "jpg" | "jpeg" | "webp" | "tif" | "tiff" | "bmp" => None,
        "gif" if open().is_some_and(|mut file| file.has_more_frames()) => None,
        "avif" | "jxl" if open().is_some_and(|file| file.has_alpha()) => Some(Format::Png),
        "avif" | "jxl" | "heic" | "heif" | "hif" | "mpo" | "jfif" | "jpe" => Some(Format::Jpeg),
        _ => Some(Format::Png),
    }
}

pub(super) fn open(
    source: &Source,
    medium: Medium,
    options: &ImageOptions,
    work: &mut Work,
    paint: impl Fn(&mut Photo, &[Mark]) -> Result<()> + Send + 'static,
) -> Result<Box<dyn Writer>> {
    let path = work.path(1);
    let file = match medium {
        Medium::Image(image) => {
            let format = Format::from_path(&path).unwrap_or_else(|| Format::nearest_to(image));
            if format.holds_frames() && image.has_more_frames() {
                File::Animation(format, Animation::new(format, image.plays()))
            } else {
                File::Still(format)
            }
        }
        Medium::Video(clip) => File::Video(start_video(clip, options, work)?),
    };
    let encoder = options.encoder(source, work)?;
    Ok(Box::new(CopyWriter { paint: Box::new(paint), encoder, file }))
}

pub(super) fn start_video(
    clip: &Clip,
    options: &ImageOptions,
    work: &mut Work,
) -> Result<video::Writer> {
    let encoding = Encoding { codec: options.codec.clone(), quality: options.encoding.quality };
    let writer = video::Writer::start(clip, &work.path(1), &encoding, &work.cancel)?;
    writer.notices.iter().for_each(|notice| work.note(notice));
    Ok(writer)
}

impl Writer for CopyWriter {
    fn takes_stored_frames(&self) -> bool {
        true
    }

    fn takes_every_frame(&self) -> bool {
        !matches!(self.file, File::Still(_))
    }

    fn write(&mut self, mut frame: Frame, work: &mut Work) -> Result<()> {
        // A frame cannot be left out of its file.
        if frame.findings.left_out && !self.takes_every_frame() {
            work.findings.push(frame.findings);
            return Ok(());
        }
        if let Some(stored) = frame.stored.photo.take() {
            let across = stored.width() as f32 / frame.photo.width() as f32;
            let down = stored.height() as f32 / frame.photo.height() as f32;
            let squeezed = |Point { x, y }| Point { x: x * across, y: y * down };
            frame.marks.iter_mut().for_each(|mark| *mark = mark.moved(squeezed));
            frame.photo = stored;
        }
        (self.paint)(&mut frame.photo, &frame.marks).map_err(|error| frame.blame(error))?;
        let Frame { photo, duration, stored, mut findings, .. } = frame;
        let path = work.path(1);
        match &mut self.file {
            File::Still(format) => {
                self.encoder.metadata.add_projection_of(&photo);
                let bytes = self.encoder.encode(&photo, *format, work)?;
                work.stage(&path, &bytes)?;
            }
            File::Animation(_, animation) => animation.push(&photo, duration)?,
            File::Video(writer) => {
                let number = findings.frame.unwrap_or_default();
                let time = findings.time.unwrap_or_default();
                writer.write(video::Frame { number, time, photo, deep: stored.deep })?;
            }
        }
        findings.output = Some(work.shown(&path));
        work.findings.push(findings);
        Ok(())
    }

    fn finish(self: Box<Self>, work: &mut Work) -> Result<()> {
        match self.file {
            File::Still(_) => {}
            File::Video(writer) => work.files.push(writer.finish()?),
            File::Animation(format, animation) => {
                let mut bytes = animation.finish(&self.encoder.options)?;
                if format != Format::Tiff {
                    bytes = self.encoder.with_metadata(bytes, format, work)?;
                } else if !self.encoder.metadata.is_empty() {
                    work.note("a TIFF of several pages is written without metadata");
                }
                work.stage(&work.path(1), &bytes)?;
            }
        }
        Ok(())
    }
}
