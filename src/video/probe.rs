//! What ffprobe says of a video.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;

use serde::Deserialize;

use super::ffmpeg::{self, ONLY_FILES, Process};
use crate::geometry::Size;
use crate::{Cancel, Result, files};

const ENTRIES: &str = "format=start_time,duration:library_version=name,major\
    :stream=index,codec_type,codec_name,width,height,pix_fmt,sample_aspect_ratio,color_range,\
    color_space,color_transfer,color_primaries,time_base,avg_frame_rate,r_frame_rate,start_time,\
    duration,nb_frames:stream_disposition=attached_pic,default:stream_tags=language\
    :stream_side_data=rotation";
const USUAL_FRAME_RATE: f64 = 25.0;
/// In seconds. A broadcast's clock can start at any hour, and then ours starts with the file.
const LATEST_START: f64 = 1.0;
/// The first libavformat whose ffmpeg has `-fps_mode` in every build. Older ones have `-vsync`.
const NEWER_LIBRARY: u32 = 60;

/// A file's video stream, and its sound.
pub(crate) struct Clip {
    pub path: PathBuf,
    /// Upright.
    pub size: Size,
    pub(super) video: Stream,
    pub(super) sounds: Vec<Stream>,
    /// The file's time at which ours is zero.
    pub(super) origin: f64,
    /// Passes each frame on once, with its own timestamp.
    pub(super) passthrough: [&'static str; 2],
    duration: Option<f64>,
    /// Whether the file is known to be shorter than it was.
    is_cut: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Report {
    streams: Vec<Stream>,
    format: Timing,
    library_versions: Vec<Library>,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    major: u32,
}

/// ffprobe quotes these numbers.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Timing {
    start_time: String,
    duration: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    pub index: usize,
    pub codec_name: String,
    pub pix_fmt: String,
    pub color_range: String,
    pub color_space: String,
    pub color_transfer: String,
    pub color_primaries: String,
    pub time_base: String,
    pub tags: HashMap<String, String>,
    codec_type: String,
    width: u32,
    height: u32,
    sample_aspect_ratio: String,
    avg_frame_rate: String,
    r_frame_rate: String,
    nb_frames: String,
    nb_read_packets: String,
    #[serde(flatten)]
    timing: Timing,
    disposition: HashMap<String, u8>,
    side_data_list: Vec<SideData>,
}

#[derive(Clone, Deserialize)]
struct SideData {
    rotation: Option<f64>,
}

impl Clip {
    pub fn probe(path: &Path, cancel: &Cancel) -> Result<Self> {
        let is_cut = is_cut_avi(files::open_regular(path)?)?;
        let report = report_on(path, &["-show_entries", ENTRIES], cancel)?;
        let of_kind = |kind| report.streams.iter().filter(move |stream| stream.codec_type == kind);
        let moving = of_kind("video").filter(|stream| !stream.is("attached_pic"));
        let video = moving.min_by_key(|stream| !stream.is("default")).cloned();
        let video = video.ok_or_else(|| {
            error!(CorruptImage, "it has no video stream: it is cut off, or is only sound")
        })?;
        let mut size = Size::new(video.width, video.height);
        ensure!(size.area() > 0, CorruptImage, "the video is damaged or cut off: it has no size");
        if video.is_on_its_side() {
            size = Size { width: size.height, height: size.width };
        }

        let start: f64 = report.format.start_time.parse().unwrap_or(0.0);
        let video_start: f64 = video.timing.start_time.parse().unwrap_or(start);
        let is_newer =
            |library: &Library| library.name == "libavformat" && library.major >= NEWER_LIBRARY;
        let has_fps_mode = report.library_versions.iter().any(is_newer);
        Ok(Self {
            path: path.to_owned(),
            size,
            sounds: of_kind("audio").cloned().collect(),
            origin: if start > LATEST_START || video_start < 0.0 { start } else { 0.0 },
            passthrough: [if has_fps_mode { "-fps_mode" } else { "-vsync" }, "passthrough"],
            duration: video.timing.duration.parse().or(report.format.duration.parse()).ok(),
            is_cut,
            video,
        })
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
    pub(crate) fn frame_rate(&self) -> f64 {
        let nominal = ratio(&self.video.r_frame_rate, '/');
        match (nominal, ratio(&self.video.avg_frame_rate, '/')) {
            (Some(nominal), Some(mean)) if nominal > 1.5 * mean => mean,
            (nominal, mean) => nominal.or(mean).unwrap_or(USUAL_FRAME_RATE),
        }
    }

    /// An upright pixel's width over its height.
    pub(super) fn pixel_shape(&self) -> f64 {
        let stored = ratio(&self.video.sample_aspect_ratio, ':').unwrap_or(1.0);
        if self.video.is_on_its_side() { stored.recip() } else { stored }
    }

    /// Whether it has more than 8 bits a sample. Only such formats name a byte order.
    pub(super) fn is_deep(&self) -> bool {
        self.video.pix_fmt.ends_with("le") || self.video.pix_fmt.ends_with("be")
    }

    pub(super) fn is_yuv(&self) -> bool {
        self.video.pix_fmt.starts_with("yuv")
    }

    /// What the scale filter calls its matrix. Any will do for none, if it is used both ways.
    pub(super) fn matrix(&self) -> &str {
        match &*self.video.color_space {
            "bt2020nc" | "bt2020c" => "bt2020",
            named @ ("bt709" | "smpte240m" | "fcc") => named,
            _ => "bt601",
        }
    }

    pub(super) fn range(&self) -> &'static str {
        let is_full = self.video.color_range == "pc" || self.video.pix_fmt.starts_with("yuvj");
        if is_full { "pc" } else { "tv" }
    }
}

impl Stream {
    fn is(&self, disposition: &str) -> bool {
        self.disposition.get(disposition) == Some(&1)
    }

    fn is_on_its_side(&self) -> bool {
        let mut rotations = self.side_data_list.iter().filter_map(|data| data.rotation);
        rotations.any(|degrees| (degrees.rem_euclid(180.0) - 90.0).abs() < 1.0)
    }
}

/// By reading the whole file, without decoding it.
pub(super) fn count_frames(path: &Path, cancel: &Cancel) -> Result<u64> {
    let options =
        ["-count_packets", "-select_streams", "v:0", "-show_entries", "stream=nb_read_packets"];
    let report = report_on(path, &options, cancel)?;
    Ok(report.streams.first().and_then(|video| video.nb_read_packets.parse().ok()).unwrap_or(0))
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

fn report_on(path: &Path, options: &[&str], cancel: &Cancel) -> Result<Report> {
    let mut command = ffmpeg::command("ffprobe");
    command.args(ONLY_FILES).args(["-of", "json"]).args(options);
    command.arg("-i").arg(ffmpeg::file_url(path)?).stdout(Stdio::piped());
    let mut process = Process::start(&mut command, |_| false)?;
    let mut output = process.child.stdout.take().expect("it is piped");
    let reading = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes).map(|_| bytes)
    })?;
    let ending = process.wait(cancel)?;
    ensure!(ending.status.success(), CorruptImage, "ffmpeg cannot read it: {}", ending.reason());
    let bytes = reading.join().expect("reading does not panic")?;
    serde_json::from_str(&String::from_utf8_lossy(&bytes))
        .map_err(|cause| error!(Internal, "ffprobe's report is not understood: {cause}"))
}

/// Of text such as `30000/1001`, unless a part is zero.
fn ratio(text: &str, separator: char) -> Option<f64> {
    let (above, below) = text.split_once(separator)?;
    let value = above.parse::<f64>().ok()? / below.parse::<f64>().ok()?;
    (value.is_finite() && value > 0.0).then_some(value)
}
