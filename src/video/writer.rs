//! A copy of a video with new frames: its timestamps, sound and colours, and nothing else.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::ffmpeg::{self, GLANCE, Process};
use super::probe::{Stream, count_frames};
use super::raw::RawFormat;
use super::{Clip, Container, Encoding, Frame, matroska, sound};
use crate::error::InFile;
use crate::files::Staged;
use crate::{Cancel, Error, Result};

/// Each frame is two parts.
const PARTS_AHEAD: usize = 4;
/// Only the streams that are asked for: no place, cover picture, chapter or timecode.
const NOTHING_ELSE: [&str; 4] = ["-map_metadata", "-1", "-map_chapters", "-1"];

/// In its messages. Some releases exit with success all the same, if it was one of the last writes.
const WRITE_FAILURES: [&str; 4] =
    ["Error writing trailer", "Error closing file", "av_interleaved_write_frame", "No space left"];

/// Dropping it ends its ffmpeg, and then deletes its file.
pub(crate) struct Writer {
    process: Process,
    parts: SyncSender<Vec<u8>>,
    format: RawFormat,
    staged: Staged,
    frames: u64,
    /// The first thing that ffmpeg said of a write that failed.
    failed_write: Arc<OnceLock<String>>,
    cancel: Cancel,
    /// What the copy lacks.
    pub notices: Vec<String>,
}

impl Writer {
    pub fn start(clip: &Clip, path: &Path, encoding: &Encoding, cancel: &Cancel) -> Result<Self> {
        let container = Container::from_path(path).unwrap_or(Container::Mp4);
        let staged = Staged::of_bytes(path, &[])?;
        let output = Output { container, path: staged.temporary_path(), cancel };
        let mut notices = Vec::new();
        if clip.colour.pixel_format.starts_with("yuva") {
            notices.push("the copy has no transparency".to_owned());
        }
        let keeps_projection =
            container.holds_a_projection() && matroska::projection(clip).is_some();
        if clip.side_data.with("projection").is_some() && !keeps_projection {
            notices.push(
                "this copy cannot say that it is of 360 degrees, and will play flat".to_owned(),
            );
        }

        let mut command = ffmpeg::command("ffmpeg");
        // The first option keeps ffmpeg from moving the first frame to zero.
        command
            .args(["-seek_timestamp", "1", "-f", "matroska", "-i", "pipe:0"])
            .stdin(Stdio::piped());
        if !clip.sounds.is_empty() {
            clip.add_as_input(&mut command, 0.0)?;
        }
        command.args(["-map", "0:v"]).args(clip.passthrough());
        command.args(encoding.options(clip, container, cancel, &mut notices)?);
        output.add_sounds(&mut command, clip, &mut notices)?;
        output.complete(&mut command)?;
        if !clip.sounds.is_empty() {
            clip.keep_in_step(&mut command, 1);
        }

        let failed_write = Arc::new(OnceLock::new());
        let heard = failed_write.clone();
        let mut process = Process::start(&mut command, move |line| {
            if WRITE_FAILURES.iter().any(|words| line.contains(words)) {
                heard.get_or_init(|| line.rsplit(": ").next().unwrap_or(line).trim().to_owned());
            }
            false
        })?;
        let mut input = process.child.stdin.take().expect("it is piped");
        let (parts, queue) = mpsc::sync_channel::<Vec<u8>>(PARTS_AHEAD);
        thread::Builder::new()
            .spawn(move || queue.iter().try_for_each(|part| input.write_all(&part)))?;
        let mut writer = Self {
            process,
            parts,
            format: RawFormat::stored(clip),
            staged,
            frames: 0,
            failed_write,
            cancel: cancel.clone(),
            notices,
        };
        writer.send(matroska::opening(clip))?;
        Ok(writer)
    }

    pub fn write(&mut self, frame: Frame) -> Result<()> {
        let bytes = self.format.encode(frame.photo, frame.deep);
        self.frames += 1;
        self.send(matroska::before_frame(frame.time, bytes.len()))?;
        self.send(bytes)
    }

    pub fn finish(self) -> Result<Staged> {
        let Self { mut process, parts, staged, frames, failed_write, cancel, .. } = self;
        drop(parts);
        let ending = process.wait(&cancel);
        drop(process);
        let ending = ending?;
        let unwritten = match failed_write.get() {
            Some(reason) => Some(reason.clone()),
            None if !ending.status.success() => Some(ending.reason()),
            // Its words change between releases, so the file has the last one.
            None => match count_frames(staged.temporary_path(), &cancel) {
                Err(error @ Error::Cancelled(_)) => return Err(error),
                Ok(count) if count >= frames => None,
                count => Some(format!("it holds {} of {frames} frames", count.unwrap_or(0))),
            },
        };
        if let Some(reason) = unwritten {
            return Err(failure(&reason)).in_file(&staged.path);
        }
        staged.sync()?;
        Ok(staged)
    }

    fn send(&mut self, mut part: Vec<u8>) -> Result<()> {
        loop {
            self.cancel.check()?;
            match self.parts.try_send(part) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(unsent)) => part = unsent,
                Err(TrySendError::Disconnected(_)) => {
                    let ending = self.process.wait(&self.cancel)?;
                    return Err(failure(&ending.reason())).in_file(&self.staged.path);
                }
            }
            thread::sleep(GLANCE);
        }
    }
}

struct Output<'a> {
    container: Container,
    path: &'a Path,
    cancel: &'a Cancel,
}

impl Output<'_> {
    fn complete(&self, command: &mut Command) -> Result<()> {
        command.args(NOTHING_ELSE).args(self.container.options());
        command.arg("-y").arg(ffmpeg::file_url(self.path)?);
        Ok(())
    }

    fn add_sounds(
        &self,
        command: &mut Command,
        clip: &Clip,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let mut carried = 0;
        for stream in &clip.sounds {
            let is_edited = sound::is_edited(clip, stream, self.cancel)?;
            let Some(codec) = self.codec_for(clip, stream, is_edited)? else {
                let number = stream.index;
                notices.push(format!(
                    "ffmpeg cannot carry sound stream {number}, so the copy lacks it"
                ));
                continue;
            };
            sound::add(command, stream, carried, codec);
            carried += 1;
            if is_edited {
                notices.push(
                    "the sound was encoded again, to leave out what was cut from it".to_owned(),
                );
            } else if codec != "copy" {
                let own = &stream.codec_name;
                notices.push(format!(
                    "this container cannot hold {own}, so the sound was encoded again"
                ));
            }
        }
        Ok(())
    }

    /// The best way to carry a sound stream, found by trying on its first packet.
    fn codec_for<'a>(
        &self,
        clip: &Clip,
        stream: &'a Stream,
        is_edited: bool,
    ) -> Result<Option<&'a str>> {
        for codec in sound::codecs(stream, self.container, is_edited) {
            let mut trial = ffmpeg::command("ffmpeg");
            clip.add_as_input(&mut trial, 0.0)?;
            trial.args(["-map", &format!("0:{}", stream.index), "-c:a", codec, "-frames:a", "1"]);
            self.complete(&mut trial)?;
            if Process::run(&mut trial, self.cancel)?.status.success() {
                return Ok(Some(codec));
            }
        }
        Ok(None)
    }
}

fn failure(reason: &str) -> Error {
    error!(Io, "ffmpeg cannot write it: {reason}")
}
