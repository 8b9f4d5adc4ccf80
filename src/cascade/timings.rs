//! Where the time went.

use std::fmt;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

/// One part of detection: its time, and how much work that was.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Phase {
    /// `None` while no one has asked for it.
    pub time: Option<Duration>,
    /// Pixels for P, and crops for R and O.
    pub inputs: usize,
    /// As direct convolution of whole levels and crops would need them.
    pub multiply_adds: u64,
}

impl Phase {
    pub fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let Some(time) = &mut self.time else { return work() };
        let start = Instant::now();
        let result = work();
        *time += start.elapsed();
        result
    }
}

impl AddAssign for Phase {
    fn add_assign(&mut self, other: Self) {
        self.time = self.time.into_iter().chain(other.time).reduce(|a, b| a + b);
        self.inputs += other.inputs;
        self.multiply_adds += other.multiply_adds;
    }
}

/// The time and the candidates of each stage, from a [timed](crate::DetectorBuilder::timed)
/// detector. Add several up with `+=`. It displays as a table of means per photo.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timings {
    pub(crate) photos: usize,
    pub(crate) decode: Phase,
    pub(crate) prepare: Phase,
    pub(crate) propose: Phase,
    pub(crate) refine: Phase,
    pub(crate) output: Phase,
    #[cfg(feature = "gpu")]
    pub(crate) batches: u64,
    #[cfg(feature = "gpu")]
    pub(crate) traffic: crate::array::Traffic,
}

impl Timings {
    /// For one photo. Unless `is_timed`, the clock is never read.
    pub(crate) fn start(is_timed: bool) -> Self {
        let phase = Phase { time: is_timed.then_some(Duration::ZERO), ..Phase::default() };
        let mut timings = Self { photos: 1, ..Self::default() };
        let Self { decode, prepare, propose, refine, output, .. } = &mut timings;
        for own in [decode, prepare, propose, refine, output] {
            *own = phase;
        }
        timings
    }

    pub(crate) fn multiply_adds(&self) -> u64 {
        self.phases().iter().map(|(_, phase)| phase.multiply_adds).sum()
    }

    pub(crate) fn phases(&self) -> [(&'static str, Phase); 5] {
        [
            ("decode", self.decode),
            ("prepare", self.prepare),
            ("propose", self.propose),
            ("refine", self.refine),
            ("output", self.output),
        ]
    }
}

impl AddAssign for Timings {
    fn add_assign(&mut self, other: Self) {
        self.photos += other.photos;
        self.decode += other.decode;
        self.prepare += other.prepare;
        self.propose += other.propose;
        self.refine += other.refine;
        self.output += other.output;
        #[cfg(feature = "gpu")]
        {
            self.batches += other.batches;
            self.traffic += other.traffic;
        }
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [Option<&str>; 5] =
            [None, None, Some("pixels"), Some("candidates"), Some("candidates")];
        let photos = self.photos.max(1) as f64;
        write!(f, "mean per photo, over {}:", self.photos)?;
        for ((name, phase), unit) in self.phases().into_iter().zip(UNITS) {
            let milliseconds = phase.time.unwrap_or_default().as_secs_f64() * 1e3 / photos;
            write!(f, "\n  {name:7} {milliseconds:8.2} ms")?;
            if let Some(unit) = unit {
                let inputs = phase.inputs as f64 / photos;
                let millions = phase.multiply_adds as f64 / photos / 1e6;
                write!(f, " {inputs:10.0} {unit:10} {millions:8.1} M multiply-adds")?;
            }
        }
        #[cfg(feature = "gpu")]
        if self.batches > 0 {
            let crate::array::Traffic { dispatches, waits, bytes_up, bytes_down } = self.traffic;
            let [dispatches, up, down] =
                [dispatches, bytes_up, bytes_down].map(|all| all as f64 / photos);
            write!(f, "\n  gpu     {dispatches:8.1} dispatches, {up:.0} bytes up, {down:.0} down")?;
            write!(f, "\nin all: {} batches, {waits} waits for the device", self.batches)?;
        }
        Ok(())
    }
}
