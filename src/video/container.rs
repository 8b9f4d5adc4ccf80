//! The kinds of video file that are written.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Mp4,
    QuickTime,
    Matroska,
    WebM,
    Avi,
    TransportStream,
}

impl Container {
    pub const EXTENSIONS: &str = "mp4, m4v, mov, mkv, webm, avi and ts";

    pub fn from_path(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "mp4" | "m4v" => Self::Mp4,
            "mov" => Self::QuickTime,
            "mkv" => Self::Matroska,
            "webm" => Self::WebM,
            "avi" => Self::Avi,
            "ts" => Self::TransportStream,
            _ => return None,
        })
    }

    /// ffmpeg's options for writing it.
    pub(super) fn options(self) -> &'static [&'static str] {
        match self {
            // A projection is not in the standard.
            Self::Mp4 => &["-f", "mp4", "-movflags", "+faststart", "-strict", "unofficial"],
            Self::QuickTime => &["-f", "mov", "-movflags", "+faststart"],
            // These would get a random identifier, and two copies of one video would differ.
            Self::Matroska => &["-f", "matroska", "-fflags", "+bitexact"],
            // ffmpeg's own encoder for Opus, the last resort, counts as experimental.
            Self::WebM => &["-f", "webm", "-fflags", "+bitexact", "-strict", "experimental"],
            Self::Avi => &["-f", "avi"],
            Self::TransportStream => &["-f", "mpegts", "-muxdelay", "0"],
        }
    }

    /// The input's own codec where that suits this container, and otherwise the usual one.
    pub(super) fn codec_after(self, input: &str) -> &str {
        match (self, input) {
            (Self::WebM, "av1")
            | (Self::Mp4 | Self::Matroska, "av1" | "vp9" | "hevc")
            | (Self::QuickTime | Self::TransportStream, "hevc")
            | (Self::QuickTime | Self::Matroska, "prores")
            | (Self::Matroska | Self::Avi, "ffv1") => input,
            (Self::WebM, _) => "vp9",
            _ => "h264",
        }
    }

    pub(super) fn holds_a_projection(self) -> bool {
        matches!(self, Self::Mp4 | Self::Matroska | Self::WebM)
    }

    /// For sound that cannot be copied, the best first.
    pub(super) fn sound_encoders(self) -> &'static [&'static str] {
        if self == Self::WebM { &["libopus", "libvorbis", "opus"] } else { &["aac"] }
    }

    /// Whether it can hold this sound as it is. For the others, ffmpeg knows.
    pub(super) fn may_hold(self, sound: &str) -> bool {
        // It accepts anything, as a data stream that nothing plays.
        self != Self::TransportStream
            || ["aac", "ac3", "eac3", "mp2", "mp3", "opus", "dts"].contains(&sound)
    }
}
