//! Runs a job, and says on standard error all that there is to say about it.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use indicatif::ProgressBar;
use mtcnn::batch::{Event, Job};

use super::interrupt::{self, INTERRUPT};
use super::progress::Progress;
use super::terminal::{complain, inert, say, with_hint};
use super::{Refusal, Status};

/// The records have them all.
const MOST_CROP_WARNINGS: usize = 20;

/// Where a command prints its records.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Printing {
    StandardOutput,
    /// Standard output has an image.
    StandardError,
    /// Files are the result, and on a terminal the summary says enough.
    UnlessOnATerminal,
}

pub(super) fn run(job: Job, printing: Printing, shows_timings: bool) -> Result<Status, Refusal> {
    let bar = ProgressBar::hidden();
    let is_terminal = io::stdout().is_terminal();
    let is_silent = printing == Printing::UnlessOnATerminal && is_terminal;
    let job = match printing {
        _ if is_silent => job,
        Printing::StandardError => job.records_to(io::stderr()),
        _ => job.records_to(BesideBar { bar: bar.clone(), is_terminal }),
    };
    let started = Instant::now();
    let mut run = job.start()?;
    interrupt::watch();
    silence_panics_in_workers();

    let at_first = run.summary().clone();
    mention_skipped_videos(at_first.skipped_videos);
    let mut progress = Progress::new(bar, at_first.left);
    let mut crop_warnings = 0;
    while let Some(event) = run.next() {
        match event {
            Event::Frame { done, expected } => progress.show_frames(done, expected),
            event => progress.suspend(|| tell(&event, &mut crop_warnings)),
        }
        let now = run.summary();
        let done = now.photos + now.videos + now.failed - at_first.failed;
        progress.show_inputs(done, done + now.left);
    }
    progress.clear();
    mention_skipped_videos(run.summary().skipped_videos - at_first.skipped_videos);
    if crop_warnings > MOST_CROP_WARNINGS {
        let more = crop_warnings - MOST_CROP_WARNINGS;
        complain(format_args!(
            "{more} more warnings about crops are left out; the records have them"
        ));
    }
    let summary = match run.finish() {
        Ok(summary) => summary,
        Err(error) => {
            complain(error);
            return Ok(Status::Failure);
        }
    };

    if shows_timings {
        summary.timings.to_string().lines().for_each(say);
    }
    let is_interrupted = INTERRUPT.is_cancelled();
    let is_notable = summary.skipped + summary.failed + summary.left_clear > 0;
    if io::stderr().is_terminal() || is_silent || is_notable {
        let prefix = if is_interrupted { "interrupted: " } else { "" };
        say(format_args!("{prefix}{summary} ({:.2} s)", started.elapsed().as_secs_f64()));
    }
    Ok(match summary.failed {
        _ if is_interrupted => Status::Interrupted,
        0 => Status::Success,
        _ => Status::Failure,
    })
}

fn mention_skipped_videos(count: usize) {
    match count {
        0 => {}
        1 => complain("1 video in the folders is skipped: give --videos to take it too"),
        _ => complain(format_args!(
            "{count} videos in the folders are skipped: give --videos to take them too"
        )),
    }
}

pub(super) fn tell(event: &Event, crop_warnings: &mut usize) {
    match event {
        Event::Record(record) => {
            let file = record.file.display();
            match &record.outcome {
                Ok(findings) => {
                    for warning in &findings.warnings {
                        complain(format_args!("{file}: warning: {warning}"));
                    }
                    for warning in findings.faces.iter().flat_map(|face| &face.warnings) {
                        *crop_warnings += 1;
                        if *crop_warnings <= MOST_CROP_WARNINGS {
                            complain(format_args!("{file}: warning: {warning}"));
                        }
                    }
                }
                Err(failure) => {
                    complain(with_hint(format_args!("{file}: {}", failure.message), failure.remedy))
                }
            }
        }
        Event::Notice(notice) => complain(notice),
        _ => {}
    }
}

/// Standard output, with the progress bar out of its way. Each write is of whole records.
struct BesideBar {
    bar: ProgressBar,
    is_terminal: bool,
}

impl Write for BesideBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let shown = self.is_terminal.then(|| inert(&String::from_utf8_lossy(bytes), &['\n', '\0']));
        let text = shown.as_ref().map_or(bytes, String::as_bytes);
        self.bar.suspend(|| io::stdout().write_all(text).and_then(|()| io::stdout().flush()))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A worker's panic becomes that photo's error record, which says it all.
fn silence_panics_in_workers() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if rayon::current_thread_index().is_none() {
            report(panic);
        }
    }));
}
