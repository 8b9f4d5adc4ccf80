//! Where the time went.

use std::fmt;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock(pub Duration);

impl Clock {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0 += start.elapsed();
        result
    }
}

/// Wall time and counts, summed over some photos.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Timings {
    pub photos: usize,
    pub decode: Clock,
    pub prepare: Clock,
    pub propose: Clock,
    pub refine: Clock,
    pub output: Clock,
    pub pyramid_pixels: usize,
    pub refine_crops: usize,
    pub output_crops: usize,
    /// For each network, as direct convolution of whole levels and crops would need them.
    pub multiply_adds: [u64; 3],
}

impl AddAssign for Timings {
    fn add_assign(&mut self, other: Self) {
        self.photos += other.photos;
        self.decode.0 += other.decode.0;
        self.prepare.0 += other.prepare.0;
        self.propose.0 += other.propose.0;
        self.refine.0 += other.refine.0;
        self.output.0 += other.output.0;
        self.pyramid_pixels += other.pyramid_pixels;
        self.refine_crops += other.refine_crops;
        self.output_crops += other.output_crops;
        self.multiply_adds =
            [0, 1, 2].map(|stage| self.multiply_adds[stage] + other.multiply_adds[stage]);
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let photos = self.photos.max(1) as f64;
        let milliseconds = |clock: Clock| clock.0.as_secs_f64() * 1e3 / photos;
        writeln!(f, "mean per photo, over {}:", self.photos)?;
        writeln!(f, "  decode  {:8.2} ms", milliseconds(self.decode))?;
        write!(f, "  prepare {:8.2} ms", milliseconds(self.prepare))?;
        let stages = [
            ("propose", self.propose, self.pyramid_pixels, "pixels"),
            ("refine", self.refine, self.refine_crops, "candidates"),
            ("output", self.output, self.output_crops, "candidates"),
        ];
        for ((name, clock, count, unit), work) in stages.into_iter().zip(self.multiply_adds) {
            let (time, count, work) =
                (milliseconds(clock), count as f64 / photos, work as f64 / photos / 1e6);
            write!(
                f,
                "\n  {name:7} {time:8.2} ms {count:10.0} {unit:10} {work:8.1} M multiply-adds"
            )?;
        }
        Ok(())
    }
}
