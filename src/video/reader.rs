//! A video's frames, upright and with their times, from an ffmpeg that runs a little ahead.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;

use super::Clip;
use super::ffmpeg::{self, GLANCE, ONLY_FILES, Process};
use crate::error::InFile;
use crate::photo::check_pixel_limit;
use crate::{Cancel, Photo, Result};

const FRAMES_AHEAD: usize = 3;
/// Raw frames have no room for a time. So this prints each one's, in microseconds, on standard
/// error, before the frame itself is written. It prints only frames that have some metadata.
const PRINT_TIMES: &str =
    r"settb=AVTB,metadata=add:mtcnn:1,metadata=print:mtcnn:direct=1:file='pipe\:2'";
const ADDED_METADATA: &str = "mtcnn=1";

/// One frame of a video.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// From 0.
    pub number: u64,
    /// When it is shown, in seconds. It always rises.
    pub time: f64,
    /// Upright, in RGB.
    pub photo: Photo,
    /// The same samples in 16 bits, low byte first, where they will be written again.
    pub(crate) deep: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fidelity {
    /// Good enough to find faces in.
    Quick,
    /// Converted so that the way back loses next to nothing.
    Exact,
}

/// The frames of a video file, in order. Dropping it ends its ffmpeg.
pub struct Frames {
    clip: Arc<Clip>,
    cancel: Cancel,
    /// `None` after the last frame.
    process: Option<Process>,
    pictures: Receiver<Vec<u8>>,
    times: Receiver<Option<f64>>,
    is_deep: bool,
    clock: Clock,
    warning: Option<String>,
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
        check_pixel_limit(clip.size, Photo::DEFAULT_MAX_PIXELS).in_file(path)?;
        Self::of(Arc::new(clip), Fidelity::Quick, &cancel).in_file(path)
    }

    /// After the last frame: the damage, if some of the video could not be decoded.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    pub(crate) fn of(clip: Arc<Clip>, fidelity: Fidelity, cancel: &Cancel) -> Result<Self> {
        Self::start(clip, fidelity, 0.0, cancel)
    }

    /// From near this time, as far as the file can seek. The frames' numbers start from 0.
    pub(crate) fn from_about(time: f64, clip: Arc<Clip>, cancel: &Cancel) -> Result<Self> {
        Self::start(clip, Fidelity::Quick, time, cancel)
    }

    fn start(clip: Arc<Clip>, fidelity: Fidelity, time: f64, cancel: &Cancel) -> Result<Self> {
        let is_deep = fidelity == Fidelity::Exact && clip.is_deep();
        let (time_sender, times) = mpsc::channel();
        let claims = move |line: &str| match time_in(line) {
            Some(time) => time_sender.send(time).is_ok(),
            None => line.trim_end().ends_with(ADDED_METADATA),
        };
        let mut process = Process::start(&mut decoding(&clip, fidelity, is_deep, time)?, claims)?;
        let output = process.child.stdout.take().expect("it is piped");
        let frame_len = clip.size.area() * if is_deep { 6 } else { 3 };
        let (picture_sender, pictures) = mpsc::sync_channel(FRAMES_AHEAD);
        thread::Builder::new().spawn(move || forward(output, frame_len, &picture_sender))?;
        Ok(Self {
            clock: Clock { offset: -clip.origin, ..Clock::default() },
            clip,
            cancel: cancel.clone(),
            process: Some(process),
            pictures,
            times,
            is_deep,
            warning: None,
        })
    }

    fn read(&mut self) -> Result<Option<Frame>> {
        let Some(bytes) = receive(&self.pictures, &self.cancel)? else {
            return self.end().map(|()| None);
        };
        let stamp = receive(&self.times, &self.cancel)?.flatten();
        let number = self.clock.frames;
        let time = self.clock.tick(stamp, self.clip.frame_rate().recip());
        let width = self.clip.size.width as u32;
        let height = self.clip.size.height as u32;
        let photo = |data| Photo::new(width, height, 3, data);
        Ok(Some(if self.is_deep {
            let high_bytes = bytes.as_chunks().0.iter().map(|&[_, high]| high).collect();
            Frame { number, time, photo: photo(high_bytes), deep: Some(bytes) }
        } else {
            Frame { number, time, photo: photo(bytes), deep: None }
        }))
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

fn decoding(clip: &Clip, fidelity: Fidelity, is_deep: bool, time: f64) -> Result<Command> {
    // The size is fixed, since a stream's own can change on the way.
    let mut scale = format!("scale={}:{}", clip.size.width, clip.size.height);
    if clip.is_yuv() {
        scale += &format!(":in_color_matrix={}:in_range={}", clip.matrix(), clip.range());
    }
    if fidelity == Fidelity::Exact {
        scale += ":flags=neighbor+accurate_rnd+full_chroma_int";
    }
    let format = if is_deep { "rgb48le" } else { "rgb24" };
    let mut command = ffmpeg::command("ffmpeg");
    if time > 0.0 {
        command.args(["-ss", &format!("{time:.6}")]);
    }
    command.arg("-copyts").args(ONLY_FILES).arg("-i").arg(ffmpeg::file_url(&clip.path)?);
    command.args(["-map", &format!("0:{}", clip.video.index)]).args(clip.passthrough);
    // Once printed, the times give way to a count, which no muxer can object to.
    command.args(["-vf", &format!("{PRINT_TIMES},settb=1,setpts=N,{scale},format={format}")]);
    command.args(["-f", "rawvideo", "pipe:1"]).stdout(Stdio::piped());
    Ok(command)
}

/// From `frame:12 pts:400400 pts_time:0.4004`, which may follow the start of another message.
fn time_in(line: &str) -> Option<Option<f64>> {
    let (_, rest) = line.split_once("frame:")?;
    let (_, rest) = rest.split_once(" pts:")?;
    let (microseconds, _) = rest.split_once(" pts_time:")?;
    Some(microseconds.trim().parse().ok().map(|count: i64| count as f64 / 1e6))
}

/// Until the pipe ends, or no one wants more.
fn forward(mut pipe: impl Read, frame_len: usize, sender: &SyncSender<Vec<u8>>) {
    loop {
        let mut frame = vec![0; frame_len];
        if pipe.read_exact(&mut frame).is_err() || sender.send(frame).is_err() {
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
