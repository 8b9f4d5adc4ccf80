//! The frames of an animation, and the pages of a TIFF.

use std::io::Read;
use std::time::Duration;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{AnimationDecoder, DynamicImage, ImageFormat, ImageResult};

use super::{
    Container, Encoded, Input, check_pixel_limit, partial_warning, sniff, tiff, upright, with_slack,
};
use crate::error::contain_panic;
use crate::{Error, Photo, Remedy, Result};

use super::MOST_FRAMES;
/// All frames together may have this many times the pixels that one image may.
const MOST_IMAGES_WORTH: u64 = 16;
const ONLY_THE_FIRST: &str = "it has more frames, and only the first of this kind of file is read";

/// Is given each frame, and how long it is shown. A page has no duration.
type Visitor<'v> = &'v mut dyn FnMut(Photo, Option<Duration>) -> Result<()>;

#[derive(Clone, Copy)]
pub(super) struct Sequence {
    frames: usize,
    /// Zero is for ever.
    plays: u32,
}

const STILL: Sequence = Sequence { frames: 1, plays: 1 };
/// Stands for an animation whose frames are not counted.
const UNCOUNTED: Sequence = Sequence { frames: 2, plays: 1 };

impl Encoded<'_> {
    pub fn has_more_frames(&mut self) -> bool {
        self.sequence().frames > 1
    }

    /// How often an animation is played. Zero is for ever.
    pub fn plays(&mut self) -> u32 {
        self.sequence().plays
    }

    fn sequence(&mut self) -> Sequence {
        let input = &mut *self.input;
        // A file that cannot be read this far is a still, and decoding it reports the damage.
        *self.sequence.get_or_insert_with(|| sequence_of(input, self.container).unwrap_or(STILL))
    }

    /// Visits every frame, upright. Returns a warning if the later ones could not be read.
    pub fn each_frame(mut self, visit: Visitor) -> Result<Option<String>> {
        let frames = self.sequence().frames;
        ensure!(frames <= MOST_FRAMES, TooLarge, "it has over {MOST_FRAMES} frames or pages");
        self.check_total(frames, self.size().pixels().saturating_mul(frames as u64))?;
        contain_panic(|| {
            if self.container == Container::Tiff {
                self.each_page(visit)
            } else {
                self.each_moment(visit)
            }
        })
    }

    fn check_total(&self, frames: usize, pixels: u64) -> Result<()> {
        let limit =
            self.max_pixels.max(Photo::DEFAULT_MAX_PIXELS).saturating_mul(MOST_IMAGES_WORTH);
        if pixels > limit {
            let error = error!(
                TooLarge,
                "its {frames} frames have {pixels} pixels, over the limit of {limit}"
            );
            return Err(error.with_remedy(Remedy::RaisePixelLimit));
        }
        Ok(())
    }

    fn each_page(&mut self, visit: Visitor) -> Result<Option<String>> {
        let pages = tiff::pages(&mut *self.input)?;
        let pixels =
            pages.iter().fold(0_u64, |total, page| total.saturating_add(page.size().pixels()));
        self.check_total(pages.len(), pixels)?;
        for (number, page) in pages.iter().enumerate() {
            check_pixel_limit(page.size(), self.max_pixels)?;
            match tiff::decode_page(&mut *self.input, page, with_slack(page.size().pixels())) {
                Err(Error::CorruptImage(cause)) if number > 0 => {
                    return Ok(Some(partial_warning(cause)));
                }
                stored => visit(upright(stored?), None)?,
            }
        }
        Ok(None)
    }

    fn each_moment(&mut self, visit: Visitor) -> Result<Option<String>> {
        // This has the profile and the orientation, which hold for every frame.
        let (first, orientation) = self.stored()?;
        self.input.rewind()?;
        let mut visited = 0;
        let mut trouble = None;
        for frame in
            moments(&mut *self.input, self.container).into_iter().flatten().take(MOST_FRAMES)
        {
            match frame {
                Ok(frame) => {
                    let duration = frame.delay().into();
                    let mut photo = Photo::from(DynamicImage::from(frame.into_buffer()));
                    photo.profile.clone_from(&first.profile);
                    photo.origin.quality = first.origin.quality.clone();
                    visit(upright((photo, orientation)), Some(duration))?;
                    visited += 1;
                }
                Err(cause) => {
                    trouble = Some(partial_warning(cause));
                    break;
                }
            }
        }
        if visited == 0 {
            visit(upright((first, orientation)), Some(Duration::ZERO))?;
            return Ok(Some(ONLY_THE_FIRST.into()));
        }
        Ok(trouble)
    }
}

fn moments(input: &mut dyn Input, container: Container) -> Option<image::Frames<'_>> {
    let frames: ImageResult<image::Frames> = match container {
        Container::Png => {
            PngDecoder::new(input).and_then(PngDecoder::apng).map(|file| file.into_frames())
        }
        Container::Common(ImageFormat::Gif) => GifDecoder::new(input).map(GifDecoder::into_frames),
        Container::Common(ImageFormat::WebP) => {
            WebPDecoder::new(input).map(WebPDecoder::into_frames)
        }
        _ => return None,
    };
    frames.ok()
}

fn sequence_of(input: &mut dyn Input, container: Container) -> Option<Sequence> {
    input.rewind().ok()?;
    match container {
        Container::Jpeg => None,
        Container::Png => {
            let mut decoder = png::Decoder::new(input);
            decoder.set_ignore_text_chunk(true);
            decoder.set_ignore_iccp_chunk(true);
            let control = decoder.read_info().ok()?.info().animation_control?;
            Some(Sequence { frames: control.num_frames as usize, plays: control.num_plays })
        }
        Container::Tiff => Some(Sequence { frames: tiff::pages(input).ok()?.len(), ..STILL }),
        Container::Common(ImageFormat::Gif) => gif_sequence(input),
        Container::Common(ImageFormat::WebP) => {
            let file = image_webp::WebPDecoder::new(input).ok()?;
            let plays = match file.loop_count() {
                image_webp::LoopCount::Forever => 0,
                image_webp::LoopCount::Times(count) => count.get().into(),
            };
            Some(Sequence { frames: file.num_frames() as usize, plays })
        }
        #[cfg(feature = "jxl")]
        Container::Jxl => super::jxl::is_animated(input).then_some(UNCOUNTED),
        _ => {
            let mut head = Vec::new();
            input.take(sniff::HEAD_LEN).read_to_end(&mut head).ok()?;
            sniff::is_image_sequence(&head).then_some(UNCOUNTED)
        }
    }
}

fn gif_sequence(input: &mut dyn Input) -> Option<Sequence> {
    let mut options = gif::DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut file = options.read_info(input).ok()?;
    let mut frames = 0;
    while frames <= MOST_FRAMES && matches!(file.next_frame_info(), Ok(Some(_))) {
        frames += 1;
    }
    let plays = match file.repeat() {
        gif::Repeat::Infinite => 0,
        gif::Repeat::Finite(repeats) => u32::from(repeats) + 1,
    };
    Some(Sequence { frames, plays })
}
