//! Several frames or pages as one file.

use std::time::Duration;

use image::codecs::png::PngEncoder;

use super::{DEFLATE_LEVEL, EncodeOptions, Format, profile_of, webp, write};
use crate::decode::Encoded;
use crate::geometry::Size;
use crate::photo::Quality;
use crate::{Photo, Result};

/// From 1, the best colours, to 30, the fastest.
const GIF_SPEED: i32 = 10;

pub(crate) struct Animation {
    format: Format,
    /// Zero is for ever.
    plays: u32,
    frames: Vec<Frame>,
    /// That of a frame whose own file was compressed, if any was.
    source: Quality,
}

struct Frame {
    /// Held as a PNG, since all of them as pixels might not fit in memory.
    packed: Vec<u8>,
    size: Size,
    duration: Duration,
}

impl Frame {
    fn photo(&self) -> Result<Photo> {
        Encoded::from_bytes(&self.packed, u64::MAX)?.decode()
    }

    fn rgba(&self) -> Result<Vec<u8>> {
        Ok(self.photo()?.into_image().into_rgba8().into_raw())
    }
}

impl Animation {
    /// For a format that [holds frames](Format::holds_frames).
    pub fn new(format: Format, plays: u32) -> Self {
        Self { format, plays, frames: Vec::new(), source: Quality::Unknown }
    }

    /// A page, which has no duration, is shown for a second.
    pub fn push(&mut self, photo: &Photo, duration: Option<Duration>) -> Result<()> {
        let size = photo.pixels().size();
        if self.format != Format::Tiff
            && self.frames.first().is_some_and(|first| first.size != size)
        {
            return Err(self.format.failure("its pages differ in size, which only TIFF allows"));
        }
        let mut packed = Vec::new();
        write(PngEncoder::new(&mut packed), photo).map_err(|cause| self.format.failure(cause))?;
        self.frames.push(Frame {
            packed,
            size,
            duration: duration.unwrap_or(Duration::from_secs(1)),
        });
        if matches!(self.source, Quality::Unknown) {
            self.source = photo.origin.quality.clone();
        }
        Ok(())
    }

    pub fn finish(self, options: &EncodeOptions) -> Result<Vec<u8>> {
        let first = self.frames.first().ok_or_else(|| self.format.failure("it has no frames"))?;
        match self.format {
            Format::Tiff => super::tiff::encode(
                self.frames.iter().map(Frame::photo),
                !matches!(self.source, Quality::Unknown),
            ),
            Format::Gif => self.gif(first.size),
            Format::WebP => {
                let first = first.photo()?;
                let frames = self.frames.iter().map(|frame| Ok((frame.photo()?, frame.duration)));
                let quality = options.quality.or(webp::usual_quality(&self.source));
                webp::animation(
                    &first,
                    rgb_profile(&first),
                    saturated(self.plays.into()),
                    frames,
                    quality,
                )
            }
            _ => self.png(&first.photo()?),
        }
    }

    fn gif(&self, size: Size) -> Result<Vec<u8>> {
        let failure = |cause| Format::Gif.failure(cause);
        let width = Format::Gif.short_side(size.width as u32)?;
        let height = Format::Gif.short_side(size.height as u32)?;
        let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[]).map_err(failure)?;
        match self.plays {
            0 => encoder.set_repeat(gif::Repeat::Infinite),
            1 => Ok(()),
            plays => encoder.set_repeat(gif::Repeat::Finite(saturated(u128::from(plays - 1)))),
        }
        .map_err(failure)?;
        for frame in &self.frames {
            let mut indexed =
                gif::Frame::from_rgba_speed(width, height, &mut frame.rgba()?, GIF_SPEED);
            indexed.delay = saturated((frame.duration.as_millis() + 5) / 10);
            // Every frame is whole, so none may show through the next.
            indexed.dispose = gif::DisposalMethod::Background;
            encoder.write_frame(&indexed).map_err(failure)?;
        }
        encoder.into_inner().map_err(failure)
    }

    fn png(&self, first: &Photo) -> Result<Vec<u8>> {
        let failure = |cause| Format::Png.failure(cause);
        let mut info = png::Info::with_size(first.width, first.height);
        info.color_type = png::ColorType::Rgba;
        info.icc_profile = rgb_profile(first).map(Into::into);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::with_info(&mut file, info).map_err(failure)?;
        encoder.set_deflate_compression(png::DeflateCompression::Level(DEFLATE_LEVEL));
        encoder.set_animated(self.frames.len() as u32, self.plays).map_err(failure)?;
        let mut writer = encoder.write_header().map_err(failure)?;
        for frame in &self.frames {
            // The finest unit in which the duration fits 16 bits.
            let ticks =
                |per_second: u16| (frame.duration.as_secs_f64() * f64::from(per_second)).round();
            let unit = [30_000, 1000, 100]
                .into_iter()
                .find(|&unit| ticks(unit) <= u16::MAX.into())
                .unwrap_or(1);
            writer.set_frame_delay(ticks(unit) as u16, unit).map_err(failure)?;
            writer.write_image_data(&frame.rgba()?).map_err(failure)?;
        }
        writer.finish().map_err(failure)?;
        Ok(file)
    }
}

pub(super) fn still_gif(photo: &Photo) -> Result<Vec<u8>> {
    let mut animation = Animation::new(Format::Gif, 1);
    animation.push(photo, Some(Duration::ZERO))?;
    animation.finish(&EncodeOptions::default())
}

fn rgb_profile(photo: &Photo) -> Option<&[u8]> {
    profile_of(photo).filter(|_| photo.order.channels() > 2)
}

fn saturated(value: u128) -> u16 {
    value.try_into().unwrap_or(u16::MAX)
}
