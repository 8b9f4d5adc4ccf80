//! Runs a job, and says on standard error all that there is to say about it.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use mtcnn::Remedy;
use mtcnn::batch::{Event, Job};

use super::args::BatchArgs;
use super::interrupt::{self, INTERRUPT};
use super::{Refusal, Status};

/// `images` is where the job writes images, if it does.
pub(super) fn run(job: Job, args: &BatchArgs, images: Option<&Path>) -> Result<Status, Refusal> {
    let bar = ProgressBar::hidden();
    let job = if images == Some(Path::new("-")) {
        job.records_to(io::stderr())
    } else {
        job.records_to(BesideBar(bar.clone()))
    };
    let started = Instant::now();
    let mut run = job.start()?;
    interrupt::watch();
    silence_panics_in_workers();

    let total = run.summary().left;
    if total > 1 {
        show(&bar, total);
    }
    while let Some(event) = run.next() {
        bar.suspend(|| tell(&event));
        bar.set_position((total - run.summary().left) as u64);
    }
    bar.finish_and_clear();
    let summary = match run.finish() {
        Ok(summary) => summary,
        Err(error) => {
            complain(error);
            return Ok(Status::Failure);
        }
    };

    if args.timings {
        summary.timings.to_string().lines().for_each(say);
    }
    let is_interrupted = INTERRUPT.is_cancelled();
    if io::stderr().is_terminal() || summary.skipped + summary.failed > 0 {
        let prefix = if is_interrupted { "interrupted: " } else { "" };
        say(format_args!("{prefix}{summary} ({:.2} s)", started.elapsed().as_secs_f64()));
    }
    Ok(match summary.failed {
        _ if is_interrupted => Status::Interrupted,
        0 => Status::Success,
        _ => Status::Failure,
    })
}

fn tell(event: &Event) {
    match event {
        Event::Record(record) => {
            let file = record.file.display();
            match &record.outcome {
                Ok(findings) => {
                    for warning in &findings.warnings {
                        complain(format_args!("{file}: warning: {warning}"));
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

/// The library's message, with its remedy in the command's own flags.
pub(super) fn with_hint(message: impl Display, remedy: Option<Remedy>) -> String {
    let hint = match remedy {
        Some(Remedy::RaisePixelLimit) => "raise --max-pixels",
        Some(Remedy::SearchLess) => "raise --min-face, lower --scale-factor or raise --max-pixels",
        Some(Remedy::Overwrite) => "give --overwrite to replace it",
        Some(Remedy::ResumeOrOverwrite) => {
            "give --resume to continue it, or --overwrite to replace it"
        }
        Some(Remedy::SelectOne) => "give a folder, or --select one",
        _ => return message.to_string(),
    };
    format!("{message}: {hint}")
}

pub(super) fn complain(message: impl Display) {
    say(format_args!("mtcnn: {message}"));
}

/// Control characters in a file's name never reach the terminal.
fn say(line: impl Display) {
    let mut safe = String::new();
    for character in line.to_string().chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // With standard error closed, there is no one left to tell.
    let _ = writeln!(io::stderr(), "{safe}");
}

/// It draws only on a terminal.
fn show(bar: &ProgressBar, photos: usize) {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  {eta} left");
    bar.set_style(style.expect("a valid template"));
    bar.set_length(photos as u64);
    bar.set_draw_target(ProgressDrawTarget::stderr());
}

/// Standard output, with the progress bar out of its way.
struct BesideBar(ProgressBar);

impl Write for BesideBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))?;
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
