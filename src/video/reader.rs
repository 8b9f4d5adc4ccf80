//! A video's frames, with their times, from an ffmpeg that runs a little ahead.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;

use super::Clip;
use super::ffmpeg::{self, GLANCE, Process};
use super::raw::RawFormat;
use crate::error::InFile;
use crate::geometry::Size;
use crate::photo::{Panorama, check_pixel_limit};
use crate::{Cancel, Photo, Result};

const FRAMES_AHEAD: usize = 3;
/// Raw frames have no room for a time. So this prints each one's, in microseconds, on standard
/// error, before the frame itself is written. It prints only frames that have some metadata.
const PRINT_TIMES: &str =
    r"settb=AVTB,metadata=add:mtcnn:1,metadata=print:mtcnn:direct=1:file='pipe\:2'";
const ADDED_METADATA: &str = "mtcnn=1";
/// ffmpeg says this of its own output, when a new size makes the count of frames start again.
const OUT_OF_ORDER: &str = "non monotonically increasing dts to muxer";

/// One frame of a video.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// From 0.
    pub number: u64,
    /// When it is shown, in seconds. It always rises.
    pub time: f64,
    /// In RGB, as a player shows it: cropped, upright, in square pixels, and with HDR tone-mapped.
    pub photo: Photo,
    /// The same samples in 16 bits, low byte first, where they will be written again.
    pub(crate) deep: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fidelity {
    /// As a player shows it on an ordinary screen.
    Shown,
    /// In its own pixels and colours, converted so that the way back loses next to nothing.
    Stored,
}

/// The frames of a video file, in order. Dropping it ends its ffmpeg.
pub struct Frames {
    clip: Arc<Clip>,
    cancel: Cancel,
    /// `None` after the last frame.
    process: Option<Process>,
    pictures: Receiver<Vec<u8>>,
    times: Receiver<Stamp>,
    size: Size,
    format: RawFormat,
    clock: Clock,
    /// When ffmpeg first had to set its filters up again.
    changes_at: Option<f64>,
    warning: Option<String>,
}

#[derive(Default)]
struct Stamp {
    /// Whether the filters have had no frame before.
    is_first: bool,
    time: Option<f64>,
}

/// Makes times rise, though a file's may be missing or start again.
#[derive(Default)]
struct Clock {
    frames: u64,
    first: f64,
    latest: Option<f64>,
    offset: f64,
}

impl Frames {
    /// Starts to decode a file's main video stream.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let cancel = Cancel::new();
        let clip = Clip::probe(path, &cancel).in_file(path)?;
        check_pixel_limit(clip.size(), Photo::DEFAULT_MAX_PIXELS).in_file(path)?;
        Self::of(Arc::new(clip), Fidelity::Shown, &cancel).in_file(path)
    }

    /// After the last frame: the damage, if some of the video could not be decoded.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// After the last frame: that, and whatever else was not read as it is in the file.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let read = self.clip.video.index;
        let unread = self.clip.other_videos.iter().map(move |other| {
            format!("only video stream {read} was used, and video stream {other} was left out")
        });
        let refitted = self.changes_at.map(|time| {
            let size = self.clip.size();
            format!("the picture's size or format changes at {time} s, and is fitted into {size}")
        });
        unread.chain(refitted).chain(self.warning.clone())
    }

    pub(crate) fn of(clip: Arc<Clip>, fidelity: Fidelity, cancel: &Cancel) -> Result<Self> {
        Self::start(clip, fidelity, 0.0, cancel)
    }

    /// From near this time, as far as the file can seek. The frames' numbers start from 0.
    pub(crate) fn from_about(time: f64, clip: Arc<Clip>, cancel: &Cancel) -> Result<Self> {
        Self::start(clip, Fidelity::Shown, time, cancel)
    }

    fn start(clip: Arc<Clip>, fidelity: Fidelity, time: f64, cancel: &Cancel) -> Result<Self> {
        let format = fidelity.raw_format(&clip);
        let size = if fidelity == Fidelity::Shown { clip.size() } else { clip.layout.stored };
        let (time_sender, times) = mpsc::channel();
        let claims = move |line: &str| match stamp_in(line) {
            Some(stamp) => time_sender.send(stamp).is_ok(),
            None => line.trim_end().ends_with(ADDED_METADATA) || line.contains(OUT_OF_ORDER),
        };
        let mut process = Process::start(&mut decoding(&clip, fidelity, size, time)?, claims)?;
        let output = process.child.stdout.take().expect("it is piped");
        let frame_len = format.frame_len(size);
        let (picture_sender, pictures) = mpsc::sync_channel(FRAMES_AHEAD);
        thread::Builder::new().spawn(move || forward(output, frame_len, &picture_sender))?;
        Ok(Self {
            clock: Clock::default(),
            clip,
            cancel: cancel.clone(),
            process: Some(process),
            pictures,
            times,
            size,
            format,
            changes_at: None,
            warning: None,
        })
    }

    fn read(&mut self) -> Result<Option<Frame>> {
        let Some(bytes) = receive(&self.pictures, &self.cancel)? else {
            return self.end().map(|()| None);
        };
        let stamp = receive(&self.times, &self.cancel)?.unwrap_or_default();
        let number = self.clock.frames;
        let time = self.clock.tick(stamp.time, self.clip.frame_rate().recip());
        if stamp.is_first && number > 0 && !self.clip.layout.is_turned_by_its_pictures() {
            self.changes_at.get_or_insert(time);
        }
        let (mut photo, deep) = self.format.decode(bytes, self.size)?;
        photo.origin.panorama = self.clip.is_a_whole_sphere().then(Panorama::default);
        Ok(Some(Frame { number, time, photo, deep }))
    }

    fn end(&mut self) -> Result<()> {
        let Some(mut process) = self.process.take() else { return Ok(()) };
        let ending = process.wait(&self.cancel)?;
        ensure!(!ending.was_stopped(), Io, "ffmpeg was stopped from outside ({})", ending.status);
        let Some(latest) = self.clock.latest else {
            return Err(error!(CorruptImage, "no frame could be decoded: {}", ending.reason()));
        };
        let cause = if ending.complaint.is_some() || !ending.status.success() {
            ending.reason()
        } else if self.clip.promises_more(self.clock.frames, latest - self.clock.first) {
            "it ends sooner than its header says".to_owned()
        } else {
            return Ok(());
        };
        self.warning = Some(format!(
            "the video is damaged or cut off, so only the part that decoded was used: {cause}"
        ));
        Ok(())
    }
}

impl Fidelity {
    fn raw_format(self, clip: &Clip) -> RawFormat {
        match self {
            Self::Shown => RawFormat::shown(clip),
            Self::Stored => RawFormat::stored(clip),
        }
    }
}

impl Iterator for Frames {
    type Item = Result<Frame>;

    fn next(&mut self) -> Option<Result<Frame>> {
        self.process.as_ref()?;
        let outcome = self.read().in_file(&self.clip.path);
        if outcome.is_err() {
            self.process = None;
        }
        outcome.transpose()
    }
}

impl Clock {
    fn tick(&mut self, stamp: Option<f64>, usual_step: f64) -> f64 {
        let soonest = self.latest.map_or(0.0, |latest| latest + usual_step);
        let mut time = stamp.map_or(soonest, |stamp| stamp + self.offset);
        match self.latest {
            None => {
                time = time.max(0.0);
                self.first = time;
            }
            // The clock was set back, as where two recordings are joined.
            Some(latest) if time < latest - 1.0 => {
                self.offset += soonest - time;
                time = soonest;
            }
            // A stray stamp must not delay the rest against the sound.
            Some(latest) if time <= latest => time = latest + usual_step / 8.0,
            Some(_) => {}
        }
        time = (time * 1e6).round() / 1e6;
        self.latest = Some(time);
        self.frames += 1;
        time
    }
}

fn decoding(clip: &Clip, fidelity: Fidelity, size: Size, time: f64) -> Result<Command> {
    let raw = fidelity.raw_format(clip);
    let format = raw.name(clip);
    let mut conversion = clip.colour.scale_options("in");
    let tone_mapping = clip.colour.tone_mapping().filter(|_| fidelity == Fidelity::Shown);
    if raw.is_yuv() {
        conversion += &clip.colour.scale_options("out");
    } else if fidelity == Fidelity::Stored {
        conversion += ":flags=neighbor+accurate_rnd+full_chroma_int";
        if clip.colour.is_yuv() && !clip.colour.is_deep() {
            // The same values, but ffmpeg has vector code only for planes.
            conversion += ",format=gbrp,scale";
        }
    }
    match tone_mapping {
        Some(filters) => conversion += &format!(",format=rgb48le,{filters},format={format}"),
        None => conversion += &format!(",format={format}"),
    }
    let picture = clip.layout.filters(size, &conversion);

    let mut command = ffmpeg::command("ffmpeg");
    clip.add_as_input(command.args(clip.layout.input_option()), time)?;
    command.args(["-map", &format!("0:{}", clip.video.index)]).args(clip.passthrough());
    // Once printed, the times give way to a count, so that no frame is dropped for its own.
    command.args(["-vf", &format!("{PRINT_TIMES},settb=1,setpts=N,{picture}")]);
    command.args(["-pix_fmt", format, "-f", "rawvideo", "pipe:1"]).stdout(Stdio::piped());
    clip.keep_in_step(&mut command, 0);
    Ok(command)
}

/// From `frame:12 pts:400400 pts_time:0.4004`, which may follow the start of another message.
fn stamp_in(line: &str) -> Option<Stamp> {
    let (_, rest) = line.split_once("frame:")?;
    let (count, rest) = rest.split_once(" pts:")?;
    let (microseconds, _) = rest.split_once(" pts_time:")?;
    let time = microseconds.trim().parse().ok().map(|ticks: i64| ticks as f64 / 1e6);
    Some(Stamp { is_first: count.trim() == "0", time })
}

/// Until the pipe ends, or no one wants more.
fn forward(mut pipe: impl Read, frame_len: usize, sender: &SyncSender<Vec<u8>>) {
    loop {
        let mut frame = Vec::with_capacity(frame_len);
        let read = pipe.by_ref().take(frame_len as u64).read_to_end(&mut frame);
        if read.ok() != Some(frame_len) || sender.send(frame).is_err() {
            return;
        }
    }
}

/// `None` when there will be no more.
fn receive<T>(receiver: &Receiver<T>, cancel: &Cancel) -> Result<Option<T>> {
    loop {
        cancel.check()?;
        match receiver.recv_timeout(GLANCE) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return Ok(outcome.ok()),
        }
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frames").field("path", &self.clip.path).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_rise_through_missing_repeated_and_restarted_stamps() {
        let stamps = [Some(5.0), None, Some(5.5), Some(6.0), Some(0.0), Some(0.5)];
        let mut clock = Clock::default();
        assert_eq!(stamps.map(|stamp| clock.tick(stamp, 0.5)), [5.0, 5.5, 5.5625, 6.0, 6.5, 7.0]);
    }
}
