//! A copy of a video with new frames: its timestamps, sound and colours, and nothing else.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, SyncSender, TrySendError};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::ffmpeg::{self, GLANCE, ONLY_FILES, Process};
use super::probe::{Stream, count_frames};
use super::{Clip, Container, Encoding, Frame, matroska};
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
        if clip.video.pix_fmt.starts_with("yuva") {
            notices.push("the copy has no transparency".to_owned());
        }

        let mut command = ffmpeg::command("ffmpeg");
        command.args(["-copyts", "-f", "matroska", "-i", "pipe:0"]).stdin(Stdio::piped());
        if !clip.sounds.is_empty() {
            command.args(["-itsoffset", &format!("{:.6}", -clip.origin)]);
            command.args(ONLY_FILES).arg("-i").arg(ffmpeg::file_url(&clip.path)?);
        }
        command.args(["-map", "0:v"]).args(clip.passthrough);
        command.args(encoding.options(clip, container));
        let mut carried = 0;
        for sound in &clip.sounds {
            match output.codec_for(clip, sound)? {
                Some(codec) => {
                    add_sound(&mut command, sound, carried, codec);
                    carried += 1;
                    if codec != "copy" {
                        let own = &sound.codec_name;
                        notices.push(format!(
                            "this container cannot hold {own}, so the sound was encoded again"
                        ));
                    }
                }
                None => notices.push(format!(
                    "ffmpeg cannot carry sound stream {}, so the copy lacks it",
                    sound.index
                )),
            }
        }
        output.complete(&mut command)?;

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
            staged,
            frames: 0,
            failed_write,
            cancel: cancel.clone(),
            notices,
        };
        let bits = if clip.is_deep() { 48 } else { 24 };
        writer.send(matroska::opening(clip.size, bits, clip.frame_rate()))?;
        Ok(writer)
    }

    pub fn write(&mut self, frame: Frame) -> Result<()> {
        let bytes = match frame.deep {
            Some(deep) => with_changes(deep, &frame.photo.data),
            None => frame.photo.data,
        };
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

    /// The best way to carry a sound stream, found by trying on its first packet.
    fn codec_for(&self, clip: &Clip, sound: &Stream) -> Result<Option<&'static str>> {
        let copy = self.container.may_hold(&sound.codec_name).then_some("copy");
        for codec in copy.into_iter().chain([self.container.sound_codec()]) {
            let mut trial = ffmpeg::command("ffmpeg");
            trial.args(ONLY_FILES).arg("-i").arg(ffmpeg::file_url(&clip.path)?);
            trial.args(["-map", &format!("0:{}", sound.index), "-c:a", codec, "-frames:a", "1"]);
            self.complete(&mut trial)?;
            if Process::run(&mut trial, self.cancel)?.status.success() {
                return Ok(Some(codec));
            }
        }
        Ok(None)
    }
}

/// `number` is its place among the copy's sound streams.
fn add_sound(command: &mut Command, sound: &Stream, number: usize, codec: &str) {
    command.args(["-map", &format!("1:{}", sound.index), &format!("-c:a:{number}"), codec]);
    if codec == "copy" {
        command.arg(format!("-copyinkf:a:{number}"));
    }
    let is_code =
        |text: &&String| text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    if let Some(language) = sound.tags.get("language").filter(is_code) {
        command.args([format!("-metadata:s:a:{number}"), format!("language={language}")]);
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

fn failure(reason: &str) -> Error {
    error!(Io, "ffmpeg cannot write it: {reason}")
}
