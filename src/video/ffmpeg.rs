//! ffmpeg and ffprobe as child processes that never outlive their handle.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::{Cancel, Error, Result};

/// How often a wait looks for a cancellation.
pub(super) const GLANCE: Duration = Duration::from_millis(5);
/// Before an input. A playlist may then name other files, but nothing on a network.
pub(super) const ONLY_FILES: [&str; 2] = ["-protocol_whitelist", "file"];

/// It prints only errors, and reads nothing from the terminal.
pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-loglevel", "repeat+error"]);
    if program == "ffmpeg" {
        command.args(["-nostdin", "-nostats"]);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    // On Ctrl-C it would end as if the video had. So the signal comes to us alone.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// A name that can only be a file's: never an option, a protocol or a pipe.
pub(super) fn file_url(path: &Path) -> Result<OsString> {
    let mut url = OsString::from("file:");
    url.push(std::path::absolute(path)?);
    Ok(url)
}

pub(super) struct Process {
    pub child: Child,
    first_complaint: Arc<OnceLock<String>>,
    listener: Option<JoinHandle<()>>,
}

/// How a process ended.
pub(super) struct Ending {
    pub status: ExitStatus,
    /// The first error that it printed, which is the cause of any others.
    pub complaint: Option<String>,
}

impl Process {
    /// `claims` sees each line of standard error, and returns true for one that is no complaint.
    pub fn start(
        command: &mut Command,
        mut claims: impl FnMut(&str) -> bool + Send + 'static,
    ) -> Result<Self> {
        let child = command.spawn().map_err(|cause| not_started(command, &cause))?;
        let mut process = Self { child, first_complaint: Arc::default(), listener: None };
        let first_complaint = process.first_complaint.clone();
        let errors = BufReader::new(process.child.stderr.take().expect("`command` pipes it"));
        let listen = move || {
            for line in errors.split(b'\n').map_while(io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                if !claims(&line) && !line.trim().is_empty() {
                    first_complaint.get_or_init(|| without_source(&line).to_owned());
                }
            }
        };
        process.listener = Some(thread::Builder::new().spawn(listen)?);
        Ok(process)
    }

    /// Runs a command whose output is not needed.
    pub fn run(command: &mut Command, cancel: &Cancel) -> Result<Ending> {
        Self::start(command, |_| false)?.wait(cancel)
    }

    /// Runs a command, and returns what it printed too.
    pub fn output(command: &mut Command, cancel: &Cancel) -> Result<(Ending, String)> {
        let mut process = Self::start(command.stdout(Stdio::piped()), |_| false)?;
        let mut output = process.child.stdout.take().expect("it is piped");
        let reading = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes).map(|_| bytes)
        })?;
        let ending = process.wait(cancel)?;
        let bytes = reading.join().expect("reading does not panic")?;
        Ok((ending, String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub fn wait(&mut self, cancel: &Cancel) -> Result<Ending> {
        loop {
            cancel.check()?;
            if let Some(status) = self.child.try_wait()? {
                // It only reads, so it cannot fail.
                let _ = self.listener.take().map(JoinHandle::join);
                return Ok(Ending { status, complaint: self.first_complaint.get().cloned() });
            }
            thread::sleep(GLANCE);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Ending {
    pub fn reason(&self) -> String {
        self.complaint.clone().unwrap_or_else(|| format!("ffmpeg ended with {}", self.status))
    }

    /// By a signal, which says nothing about the video. ffmpeg exits with 255 on one that it caught.
    pub fn was_stopped(&self) -> bool {
        matches!(self.status.code(), None | Some(255))
    }
}

fn not_started(command: &Command, cause: &io::Error) -> Error {
    let program = command.get_program().display();
    if cause.kind() != ErrorKind::NotFound {
        return error!(Io, "cannot start {program}: {cause}");
    }
    error!(
        UnsupportedFormat,
        "it is a video, and {program} is not on the PATH: install ffmpeg, with `apt install \
         ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`"
    )
}

/// Drops a leading `[h264 @ 0x55d0]`, whose address differs in every run, or the file's name.
fn without_source(line: &str) -> &str {
    let mut text = line.trim();
    while let Some((_, rest)) = text.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        text = rest;
    }
    text.strip_prefix("file:").and_then(|rest| rest.rsplit(": ").next()).unwrap_or(text)
}
