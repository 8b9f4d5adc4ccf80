//! A clip that follows one face, with its video's sound.

use std::path::Path;

use super::reframing::{self, Window};
use super::{Foreseen, Frame, Work, Writer, copy};
use crate::FaceSize;
use crate::batch::config::ImageOptions;
use crate::geometry::Size;
use crate::imaging::resample_to_bytes;
use crate::render::{Align, CropOptions};
use crate::video::Container;
use crate::video::{self, Clip};
use crate::{Photo, Result};

pub(super) struct FaceClip {
    clip: Clip,
    framing: CropOptions,
    images: ImageOptions,
    windows: Vec<Window>,
    size: Size,
    /// It starts with the first frame, as its size comes from the plan.
    writer: Option<video::Writer>,
}

impl FaceClip {
    pub fn can_frame(framing: &CropOptions) -> bool {
        let CropOptions { align, stretch, head, eye_line, .. } = *framing;
        align == Align::None && !stretch && head.is_none() && eye_line.is_none()
    }

    pub fn new(clip: &Clip, framing: CropOptions, images: &ImageOptions) -> Self {
        let size = Size::new(framing.size[0], framing.size[1]);
        Self {
            clip: clip.clone(),
            framing,
            images: images.clone(),
            windows: Vec::new(),
            size,
            writer: None,
        }
    }
}

impl Writer for FaceClip {
    fn plans_ahead(&self) -> bool {
        true
    }

    fn plan(&mut self, frames: &[Foreseen]) -> Result<()> {
        self.windows = reframing::plan(frames, &self.framing, self.clip.size());
        ensure!(!self.windows.is_empty(), InvalidInput, "no face was found for the clip to follow");
        if self.framing.own_resolution {
            let mut heights: Vec<f64> = self.windows.iter().map(|own| own.area.height()).collect();
            heights.sort_by(f64::total_cmp);
            let scale = heights[heights.len() / 2] / self.size.height as f64;
            // Most codecs need even sides.
            self.size =
                self.size.map(|side| 2 * (side as f64 * scale / 2.0).round().max(1.0) as usize);
        }
        Ok(())
    }

    fn write(&mut self, frame: Frame, work: &mut Work) -> Result<()> {
        let Frame { photo, mut findings, .. } = frame;
        let (number, time) =
            (findings.frame.unwrap_or_default(), findings.time.unwrap_or_default());
        let writer = match &mut self.writer {
            Some(writer) => writer,
            empty => {
                empty.insert(copy::start_video(&self.clip.reframed(self.size), &self.images, work)?)
            }
        };
        let latest = self.windows.partition_point(|window| window.time <= time).saturating_sub(1);
        let data = resample_to_bytes(photo.pixels(), self.windows[latest].area, self.size);
        let photo = Photo::new(self.size.width as u32, self.size.height as u32, 3, data);
        writer.write(video::Frame { number, time, photo, deep: None })?;
        findings.output = Some(work.shown(&work.path(1)));
        work.findings.push(findings);
        Ok(())
    }

    fn finish(self: Box<Self>, work: &mut Work) -> Result<()> {
        work.files.extend(self.writer.map(video::Writer::finish).transpose()?);
        Ok(())
    }
}

impl CropOptions {
    /// The command's defaults. If `output` names a video file, they frame head and shoulders in a
    /// square at the video's own resolution.
    pub fn default_for(output: &Path) -> Self {
        if Container::from_path(output).is_none()
            || output.is_dir()
            || output.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Self::default();
        }
        Self {
            size: [1, 1],
            own_resolution: true,
            margin: FaceSize::Percent(100.0),
            ..Self::default()
        }
    }
}
