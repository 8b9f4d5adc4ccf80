//! A file's video stream and its sound, as a player would take them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::colour::Colour;
use super::ffmpeg::{self, ONLY_FILES};
use super::layout::Layout;
use super::probe::{Report, SideData, Stream, Version, ratio};
use crate::geometry::Size;
use crate::{Cancel, Result, files};

const USUAL_FRAME_RATE: f64 = 25.0;
/// In seconds. A broadcast's clock can start at any hour, and then ours starts with the file.
const LATEST_START: f64 = 1.0;
/// In these, recordings are joined end to end, and the clock may jump.
const JUMPING_FORMATS: [&str; 3] = ["mpegts", "mpeg", "hls"];
/// In seconds.
const SMALLEST_JUMP: f64 = 0.5;

#[derive(Clone)]
pub(crate) struct Clip {
    pub path: PathBuf,
    pub layout: Layout,
    pub(super) colour: Colour,
    pub(super) video: Stream,
    pub(super) sounds: Vec<Stream>,
    /// The numbers of the video streams that are not read.
    pub(super) other_videos: Vec<usize>,
    /// The stream's, and then its first frame's.
    pub(super) side_data: SideData,
    pub(super) version: Version,
    format: String,
    /// Our time at which the file starts.
    start: f64,
    duration: Option<f64>,
    /// Whether the file is known to be shorter than it was.
    is_cut: bool,
    has_a_steady_clock: bool,
}

impl Clip {
    pub fn probe(path: &Path, cancel: &Cancel) -> Result<Self> {
        let is_cut = is_cut_avi(files::open_regular(path)?)?;
        let report = Report::of(path, cancel)?;
        let of_kind = |kind| report.streams.iter().filter(move |stream| stream.codec_type == kind);
        let is_moving =
            |stream: &&Stream| !stream.is("attached_pic") && !stream.is("timed_thumbnails");
        let moving = || of_kind("video").filter(is_moving);
        let video = moving().min_by_key(|stream| !stream.is("default")).cloned();
        let video = video.ok_or_else(|| {
            error!(CorruptImage, "it has no video stream: it is cut off, or is only sound")
        })?;
        let has_size = video.width > 0 && video.height > 0;
        ensure!(has_size, CorruptImage, "the video is damaged or cut off: it has no size");
        let frame_data = video.first_frame_data(path, cancel)?;

        let start: f64 = report.format.start_time.parse().unwrap_or(0.0);
        let video_start: f64 = video.start_time.parse().unwrap_or(start);
        Ok(Self {
            path: path.to_owned(),
            layout: Layout::of(path, &video, &frame_data, report.version()),
            colour: Colour::of(&video),
            sounds: of_kind("audio").cloned().collect(),
            other_videos: moving().map(|own| own.index).filter(|&own| own != video.index).collect(),
            side_data: video.side_data_list.followed_by(&frame_data),
            version: report.version(),
            format: report.format.format_name.clone(),
            start: if start > LATEST_START || video_start < 0.0 { 0.0 } else { start },
            duration: video.duration.parse().or(report.format.duration.parse()).ok(),
            is_cut,
            has_a_steady_clock: !JUMPING_FORMATS.contains(&&*report.format.format_name),
            video,
        })
    }

    /// For writing pictures of this size that were made from the shown ones, with its sound.
    pub fn reframed(&self, size: Size) -> Self {
        Self {
            layout: Layout::plain(size),
            colour: self.colour.as_shown(),
            side_data: SideData::default(),
            ..self.clone()
        }
    }

    /// As it is shown: cropped, upright and in square pixels.
    pub fn size(&self) -> Size {
        self.layout.shown
    }

    /// If not, a copy is made from other pictures than those that are searched.
    pub fn is_shown_as_stored(&self) -> bool {
        self.layout.shown == self.layout.stored && !self.colour.is_hdr()
    }

    pub(super) fn is_a_whole_sphere(&self) -> bool {
        self.side_data
            .with("projection")
            .is_some_and(|own| own.text("projection") == "equirectangular")
    }

    pub fn has_a_steady_clock(&self) -> bool {
        self.has_a_steady_clock
    }

    /// A clock that might have jumped did not, if the frames last as long as the header says.
    pub(super) fn with_frames_lasting(&self, seconds: f64) -> Self {
        let agrees = self.duration.is_some_and(|all| (all - seconds).abs() < SMALLEST_JUMP);
        Self { has_a_steady_clock: self.has_a_steady_clock || agrees, ..self.clone() }
    }

    pub(super) fn may_have_edit_lists(&self) -> bool {
        self.format.starts_with("mov")
    }

    /// Makes it an input, from about this time. ffmpeg closes the jumps in its clock.
    pub(super) fn add_as_input(&self, command: &mut Command, time: f64) -> Result<()> {
        let mut offset = self.start;
        if time > self.start.max(0.0) && self.has_a_steady_clock() {
            command.args(["-ss", &format!("{:.6}", time - self.start)]);
            // Otherwise, in a transport stream, it would take the seek for a jump and close it.
            command.args(["-dts_delta_threshold", "1e9"]);
            offset = time;
        }
        command.args(["-itsoffset", &format!("{offset:.6}")]).args(ONLY_FILES);
        command.arg("-i").arg(ffmpeg::file_url(&self.path)?);
        Ok(())
    }

    /// Adds an output that leads nowhere. ffmpeg closes a jump by the first packet that it uses
    /// after it, so picture and sound stay together only if each one's ffmpeg uses both.
    pub(super) fn keep_in_step(&self, command: &mut Command, input: usize) {
        if !self.has_a_steady_clock() {
            let sounds = self.sounds.iter().filter(|sound| sound.channels > 0);
            for stream in sounds.chain([&self.video]) {
                command.args(["-map", &format!("{input}:{}", stream.index)]);
            }
            command.args(["-c", "copy", "-f", "null", "-"]);
        }
    }

    /// Passes each frame on once, with its own timestamp.
    pub(super) fn passthrough(&self) -> [&'static str; 2] {
        [if self.version >= Version::FFMPEG_6 { "-fps_mode" } else { "-vsync" }, "passthrough"]
    }

    /// As the header has it, or by its length.
    pub fn expected_frames(&self) -> Option<u64> {
        let by_length =
            || self.duration.map(|seconds| (seconds * self.frame_rate()).round() as u64);
        self.video.nb_frames.parse().ok().filter(|&frames| frames > 0).or_else(by_length)
    }

    /// Whether the header promises more bytes, or both more frames and a good deal more time.
    pub(super) fn promises_more(&self, frames: u64, seconds: f64) -> bool {
        let has_more_frames = self.video.nb_frames.parse().is_ok_and(|all: u64| all > frames);
        self.is_cut || has_more_frames && self.duration.is_some_and(|all| all > seconds + 0.5)
    }

    /// The nominal rate if the mean is near it, since a few late frames spoil the mean.
    pub fn frame_rate(&self) -> f64 {
        let nominal = ratio(&self.video.r_frame_rate, '/');
        match (nominal, ratio(&self.video.avg_frame_rate, '/')) {
            (Some(nominal), Some(mean)) if nominal > 1.5 * mean => mean,
            (nominal, mean) => nominal.or(mean).unwrap_or(USUAL_FRAME_RATE),
        }
    }
}

/// ffmpeg takes an AVI's length from what is there, but each of its parts says how long it was.
fn is_cut_avi(mut file: File) -> io::Result<bool> {
    let len = file.metadata()?.len();
    let mut end = 0;
    let mut head = [[0; 4]; 3];
    while file.read_exact(head.as_flattened_mut()).is_ok() {
        // One that was written to a pipe does not say.
        let part = u32::from_le_bytes(head[1]);
        if head[0] != *b"RIFF" || !head[2].starts_with(b"AVI") || [0, u32::MAX].contains(&part) {
            break;
        }
        end += 8 + u64::from(part);
        file.seek(SeekFrom::Start(end))?;
    }
    Ok(end > len)
}
