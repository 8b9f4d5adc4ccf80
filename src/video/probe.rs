//! What ffprobe says of a file.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::ffmpeg::{self, ONLY_FILES, Process};
use crate::{Cancel, Result};

const ENTRIES: &str = "format=format_name,start_time,duration:library_version=name,major,minor\
    :stream=index,codec_type,codec_name,width,height,pix_fmt,sample_aspect_ratio,color_range,\
    color_space,color_transfer,color_primaries,time_base,avg_frame_rate,r_frame_rate,start_time,\
    duration,nb_frames,channels:stream_disposition=attached_pic,timed_thumbnails,default\
    :stream_tags=language:stream_side_data_list";
/// Packets to decode for a first frame. One is enough, unless the video was cut before a key frame.
const FIRST_PACKETS: [u32; 2] = [1, 300];

/// Of libavformat, which every build has and numbers alike.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Version(u32, u32);

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    pub streams: Vec<Stream>,
    pub format: Format,
    library_versions: Vec<Library>,
    frames: Vec<Frame>,
    packets: Vec<Packet>,
}

#[derive(Deserialize)]
struct Library {
    name: String,
    major: u32,
    minor: u32,
}

/// Here and below, ffprobe quotes some numbers.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Format {
    pub format_name: String,
    pub start_time: String,
    pub duration: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Stream {
    pub index: usize,
    pub codec_type: String,
    pub codec_name: String,
    pub width: u32,
    pub height: u32,
    pub sample_aspect_ratio: String,
    pub pix_fmt: String,
    pub color_range: String,
    pub color_space: String,
    pub color_transfer: String,
    pub color_primaries: String,
    pub channels: u32,
    pub time_base: String,
    pub start_time: String,
    pub duration: String,
    pub avg_frame_rate: String,
    pub r_frame_rate: String,
    pub nb_frames: String,
    pub tags: HashMap<String, String>,
    pub side_data_list: SideData,
    nb_read_packets: String,
    disposition: HashMap<String, u8>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    side_data_list: SideData,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Packet {
    duration_time: String,
    flags: String,
}

/// What else is known of a stream or a frame: its turn, crop, projection or mastering display.
#[derive(Clone, Default, Deserialize)]
pub(super) struct SideData(Vec<Fields>);

#[derive(Clone, Deserialize)]
pub(super) struct Fields(HashMap<String, Value>);

impl Version {
    pub const FFMPEG_4_4: Self = Self(58, 76);
    pub const FFMPEG_5: Self = Self(59, 0);
    pub const FFMPEG_6: Self = Self(60, 0);
}

impl Report {
    pub fn of(path: &Path, cancel: &Cancel) -> Result<Self> {
        let report = report_on(path, &["-show_entries", ENTRIES], cancel)?;
        ensure!(
            report.version() >= Version::FFMPEG_4_4,
            UnsupportedFormat,
            "it is a video, and the ffmpeg on the PATH is too old: install 4.4 or later"
        );
        Ok(report)
    }

    pub fn version(&self) -> Version {
        let library = self.library_versions.iter().find(|library| library.name == "libavformat");
        library.map_or(Version(0, 0), |library| Version(library.major, library.minor))
    }
}

impl Stream {
    pub fn is(&self, disposition: &str) -> bool {
        self.disposition.get(disposition) == Some(&1)
    }

    /// Some of it is in the coded pictures, and not in the container.
    pub fn first_frame_data(&self, path: &Path, cancel: &Cancel) -> Result<SideData> {
        for packets in FIRST_PACKETS {
            let entries = "frame=width:frame_side_data_list";
            let interval = format!("%+#{packets}");
            let options = ["-read_intervals", &interval, "-show_entries", entries];
            if let Some(frame) = self.report(path, &options, cancel)?.frames.into_iter().next() {
                return Ok(frame.side_data_list);
            }
        }
        Ok(SideData::default())
    }

    pub fn packets(&self, path: &Path, cancel: &Cancel) -> Result<Vec<Packet>> {
        Ok(self.report(path, &["-show_entries", "packet=duration_time,flags"], cancel)?.packets)
    }

    fn report(&self, path: &Path, options: &[&str], cancel: &Cancel) -> Result<Report> {
        report_on(path, &[&["-select_streams", &self.index.to_string()], options].concat(), cancel)
    }
}

impl Packet {
    pub fn seconds(&self) -> f64 {
        self.duration_time.parse().unwrap_or(0.0)
    }

    /// Whether it is in the file, and is not played.
    pub fn is_discarded(&self) -> bool {
        self.flags.contains('D')
    }
}

impl SideData {
    /// The first part that has this field. Their fields' names change less than their own.
    pub fn with(&self, field: &str) -> Option<&Fields> {
        self.0.iter().find(|fields| fields.0.contains_key(field))
    }

    pub fn followed_by(&self, other: &Self) -> Self {
        Self([&self.0[..], &other.0].concat())
    }
}

impl Fields {
    pub fn text(&self, field: &str) -> &str {
        self.0.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    /// Zero if it is absent.
    pub fn number(&self, field: &str) -> f64 {
        let plain = self.0.get(field).and_then(Value::as_f64);
        plain.or_else(|| ratio(self.text(field), '/')).unwrap_or(0.0)
    }
}

/// By reading the whole file, without decoding it.
pub(super) fn count_frames(path: &Path, cancel: &Cancel) -> Result<u64> {
    let options =
        ["-count_packets", "-select_streams", "v:0", "-show_entries", "stream=nb_read_packets"];
    let report = report_on(path, &options, cancel)?;
    Ok(report.streams.first().and_then(|video| video.nb_read_packets.parse().ok()).unwrap_or(0))
}

fn report_on(path: &Path, options: &[&str], cancel: &Cancel) -> Result<Report> {
    let mut command = ffmpeg::command("ffprobe");
    command.args(ONLY_FILES).args(["-of", "json"]).args(options);
    let (ending, report) = Process::output(command.arg("-i").arg(ffmpeg::file_url(path)?), cancel)?;
    ensure!(ending.status.success(), CorruptImage, "ffmpeg cannot read it: {}", ending.reason());
    serde_json::from_str(&report)
        .map_err(|cause| error!(Internal, "ffprobe's report is not understood: {cause}"))
}

/// Of text such as `30000/1001`, unless a part is zero.
pub(super) fn ratio(text: &str, separator: char) -> Option<f64> {
    let (above, below) = text.split_once(separator)?;
    let value = above.parse::<f64>().ok()? / below.parse::<f64>().ok()?;
    (value.is_finite() && value > 0.0).then_some(value)
}
