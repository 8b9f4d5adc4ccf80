//! The loop that every batch command shares, and all that it says on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::Status;
use super::inputs::Input;
use crate::batch::Ordered;
use crate::cascade::Timings;
use crate::report::formats::Writer;
use crate::report::{Record, Success};
use crate::{Detector, Result};

/// How long Ctrl-C waits for the record in hand.
const GRACE: Duration = Duration::from_secs(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Control characters in a file's name never reach the terminal.
fn say(line: impl Display) {
    let mut safe = String::new();
    for character in line.to_string().chars() {
        if character.is_control() {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    // With standard error closed, there is no one left to tell.
    let _ = writeln!(io::stderr(), "{safe}");
}

pub(super) fn complain(message: &dyn Display) {
    say(format_args!("mtcnn: {message}"));
}

#[derive(Default)]
pub(super) struct Tally {
    pub skipped: usize,
    pub done_before: usize,
    pub failed: usize,
    photos: usize,
    faces: usize,
    damaged: usize,
    timings: Timings,
}

impl Tally {
    pub fn new(skipped: usize) -> Self {
        Self { skipped, ..Self::default() }
    }

    fn summary(&self, elapsed: Duration) -> String {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (faces, photos) = (counted(self.faces, "face"), counted(self.photos, "photo"));
        let extras = [
            (self.failed, "failed"),
            (self.damaged, "damaged"),
            (self.done_before, "done before"),
            (self.skipped, "skipped as not images"),
        ];
        let extras = extras
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {count} {what}"));
        format!(
            "{faces} in {photos}{} ({:.2} s)",
            extras.collect::<String>(),
            elapsed.as_secs_f64()
        )
    }
}

pub(super) struct Batch<'a> {
    pub detector: &'a Detector,
    pub inputs: Vec<Input>,
    pub tally: Tally,
    pub writer: Writer,
    pub show_timings: bool,
    pub list_faceless: bool,
}

impl Batch<'_> {
    /// `work` runs in parallel. `commit` runs in input order, just before the record is written.
    pub fn run<T: Send + 'static>(
        self,
        work: impl Fn(&Input) -> Result<(T, Timings)> + Send + Sync + 'static,
        mut commit: impl FnMut(&Input, T) -> Result<Success>,
    ) -> Status {
        let Self { detector, inputs, mut tally, mut writer, show_timings, list_faceless } = self;
        watch_for_trouble();
        let (start, bar, limit) =
            (Instant::now(), progress_bar(inputs.len()), detector.options.max_pixels);
        // Sizes only decide how many photos run at once.
        let is_alone = inputs.len() == 1;
        let jobs =
            inputs.into_iter().map(|input| (if is_alone { 0 } else { input.pixels(limit) }, input));
        let mut written = Ok(());
        for (input, outcome) in Ordered::new(detector.pool.clone(), jobs, work) {
            let outcome = outcome.and_then(|(result, timings)| {
                tally.timings += timings;
                commit(&input, result)
            });
            let record = Record::new(&input.path, outcome);
            bar.suspend(|| {
                written = writer.write(&record);
                note(&record, &mut tally, list_faceless);
            });
            bar.inc(1);
            if written.is_err() || INTERRUPTED.load(Ordering::Relaxed) {
                break;
            }
        }
        bar.finish_and_clear();
        let mut status = if tally.failed > 0 { Status::Failure } else { Status::Success };
        match written.and_then(|()| writer.finish()) {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return status,
            Err(error) => {
                complain(&format_args!("cannot write the results: {error}"));
                status = Status::Failure;
            }
        }
        if show_timings {
            tally.timings.to_string().lines().for_each(say);
        }
        let interrupted = INTERRUPTED.load(Ordering::Relaxed);
        if io::stderr().is_terminal() || tally.skipped + tally.failed > 0 {
            say(format_args!(
                "{}{}",
                if interrupted { "interrupted: " } else { "" },
                tally.summary(start.elapsed())
            ));
        }
        if interrupted { Status::Interrupted } else { status }
    }
}

fn note(record: &Record, tally: &mut Tally, list_faceless: bool) {
    let file = &record.name.file;
    if let Some(error) = &record.error {
        tally.failed += 1;
        complain(&format_args!("{file}: {}", error.message));
    }
    let Some(Success { faces, warnings, .. }) = &record.success else { return };
    tally.photos += 1;
    tally.faces += faces.len();
    tally.damaged += usize::from(!warnings.is_empty());
    warnings.iter().for_each(|warning| complain(&format_args!("{file}: warning: {warning}")));
    if list_faceless && faces.is_empty() {
        complain(&format_args!("{file}: no face found, so nothing is hidden"));
    }
}

/// It draws only on a terminal.
fn progress_bar(photos: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  {eta} left")
        .expect("a valid template");
    if photos > 1 {
        ProgressBar::new(photos as u64).with_style(style)
    } else {
        ProgressBar::hidden()
    }
}

fn watch_for_trouble() {
    // Without a handler Ctrl-C still ends the run, and --resume repairs the rest.
    let _ = ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::Relaxed);
        std::thread::sleep(GRACE);
        std::process::exit(Status::Interrupted as i32);
    });
    // A worker's panic becomes that photo's error record, which says it all.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if rayon::current_thread_index().is_none() {
            report(panic);
        }
    }));
}
