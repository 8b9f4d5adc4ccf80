//! The progress bar: in inputs, or during a video in frames. It draws only on a terminal.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

pub(super) struct Progress {
    bar: ProgressBar,
    inputs: usize,
    inputs_done: usize,
    is_in_frames: bool,
}

impl Progress {
    pub fn new(bar: ProgressBar, inputs: usize) -> Self {
        let progress = Self { bar, inputs, inputs_done: 0, is_in_frames: false };
        if inputs > 1 {
            progress.count_inputs();
        }
        progress
    }

    /// There are more in `all` as a list goes on.
    pub fn show_inputs(&mut self, done: usize, all: usize) {
        if done == self.inputs_done {
            return;
        }
        self.inputs_done = done;
        let was_alone = std::mem::replace(&mut self.inputs, all) <= 1;
        if std::mem::take(&mut self.is_in_frames) || was_alone && all > 1 {
            self.count_inputs();
        }
        self.bar.set_length(all as u64);
        self.bar.set_position(done as u64);
    }

    pub fn show_frames(&mut self, done: u64, expected: Option<u64>) {
        if !std::mem::replace(&mut self.is_in_frames, true) {
            self.restart(match expected {
                Some(_) => "{wide_bar} {pos}/{len} frames  {eta} left",
                None => "{pos} frames",
            });
        }
        self.bar.set_length(expected.unwrap_or(0).max(done));
        self.bar.set_position(done);
    }

    pub fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn clear(self) {
        self.bar.finish_and_clear();
    }

    fn count_inputs(&self) {
        self.bar.set_length(self.inputs as u64);
        self.restart("{wide_bar} {pos}/{len}  {eta} left");
    }

    fn restart(&self, template: &str) {
        self.bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        if self.bar.is_hidden() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.reset();
    }
}
