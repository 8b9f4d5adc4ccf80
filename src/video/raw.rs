//! Frames as they pass through the pipes to and from ffmpeg.

use super::Clip;
use crate::geometry::Size;
use crate::photo::Coding;
use crate::{Photo, Result, Yuv};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RawFormat {
    Rgb24,
    Rgb48,
    /// What most video is coded in. It is half the bytes, and we convert it faster than ffmpeg does.
    I420(Coding),
}

impl RawFormat {
    /// For a copy: it loses next to nothing on the way there and back.
    pub fn stored(clip: &Clip) -> Self {
        let Size { width, height } = clip.layout.stored;
        match clip.colour.i420_coding() {
            Some(coding) if width.is_multiple_of(2) && height.is_multiple_of(2) => {
                Self::I420(coding)
            }
            _ if clip.colour.is_deep() => Self::Rgb48,
            _ => Self::Rgb24,
        }
    }

    pub fn shown(clip: &Clip) -> Self {
        match Self::stored(clip) {
            format @ Self::I420(_) if clip.is_shown_as_stored() => format,
            _ => Self::Rgb24,
        }
    }

    /// ffmpeg's name for it. I420 has two, and takes the video's own.
    pub fn name(self, clip: &Clip) -> &str {
        match self {
            Self::Rgb24 => "rgb24",
            Self::Rgb48 => "rgb48le",
            Self::I420(_) => &clip.colour.pixel_format,
        }
    }

    /// Matroska's name for it.
    pub fn fourcc(self) -> [u8; 4] {
        match self {
            Self::Rgb24 => [b'R', b'G', b'B', 24],
            Self::Rgb48 => [b'R', b'G', b'B', 48],
            Self::I420(_) => *b"I420",
        }
    }

    pub fn is_yuv(self) -> bool {
        matches!(self, Self::I420(_))
    }

    pub fn frame_len(self, size: Size) -> usize {
        match self {
            Self::Rgb24 => size.area() * 3,
            Self::Rgb48 => size.area() * 6,
            Self::I420(_) => size.area() * 3 / 2,
        }
    }

    /// A frame's picture, and its samples in 16 bits if it has them.
    pub fn decode(self, bytes: Vec<u8>, size: Size) -> Result<(Photo, Option<Vec<u8>>)> {
        let width = size.width as u32;
        let height = size.height as u32;
        Ok(match self {
            Self::Rgb24 => (Photo::new(width, height, 3, bytes), None),
            Self::Rgb48 => {
                let high_bytes = bytes.as_chunks().0.iter().map(|&[_, high]| high).collect();
                (Photo::new(width, height, 3, high_bytes), Some(bytes))
            }
            Self::I420(coding) => (Yuv::i420(&bytes, width, height)?.coded(coding).into(), None),
        })
    }

    pub fn encode(self, photo: Photo, deep: Option<Vec<u8>>) -> Vec<u8> {
        match (self, deep) {
            (Self::I420(coding), _) => coding.encode(&photo.data, photo.pixels().size()),
            (_, Some(deep)) => with_changes(deep, &photo.data),
            (_, None) => photo.data,
        }
    }
}

/// A sample that was painted over loses its low byte too, and the others keep theirs.
fn with_changes(mut deep: Vec<u8>, painted: &[u8]) -> Vec<u8> {
    for (pixel, painted) in deep.as_chunks_mut::<6>().0.iter_mut().zip(painted.as_chunks().0) {
        let &[red, green, blue] = painted;
        if [pixel[1], pixel[3], pixel[5]] != [red, green, blue] {
            *pixel = [red, red, green, green, blue, blue];
        }
    }
    deep
}
