//! Hooks for this repository's Python command, benchmarks and fuzzers.
//! They are not part of the public interface, and change without notice.

use std::time::{Duration, Instant};

use crate::backend::cpu::{Engine, Inputs, Precision, Source, Workspace, batch_size, engine_for};
#[cfg(feature = "embedded-cli")]
pub use crate::cli::run as run_command;
use crate::geometry::Size;
use crate::model::Stage;
use crate::simd::{Isa, multiply_add_burst};
use crate::{Detection, Model};

/// Each stage's name, time and direct multiply-adds.
pub fn stage_timings(detection: &Detection) -> [(&'static str, Duration, u64); 5] {
    let phases = detection.timings.phases();
    phases.map(|(name, phase)| (name, phase.time.unwrap_or_default(), phase.multiply_adds))
}

/// The kernels that a model runs on, and their multiply-adds a second on one core.
pub fn measure_peak(model: &Model) -> (String, f64) {
    let isa = Isa::selected();
    let precision = Precision::fastest(model, isa);
    let burst = match precision {
        Precision::F32 => multiply_add_burst::<f32>,
        Precision::I16 => multiply_add_burst::<i16>,
    };
    let rates = (0..200).map(|_| {
        let start = Instant::now();
        burst(isa) as f64 / start.elapsed().as_secs_f64()
    });
    (format!("{} in {precision:?}", isa.name()), rates.fold(0.0, f64::max))
}

/// Images of one colour.
struct Plain {
    images: usize,
    size: Size,
}

impl Source for Plain {
    fn images(&self) -> usize {
        self.images
    }

    fn size(&self) -> Size {
        self.size
    }

    fn write_row(&mut self, _: usize, row: &mut [f32], line: usize) {
        row.chunks_mut(line)
            .take(self.images)
            .for_each(|line| line[..3 * self.size.width].fill(0.25));
    }
}

/// Each kernel's name, best time and direct multiply-adds, for one run of a typical size.
pub fn measure_kernels(model: &Model, runs: usize) -> Vec<(String, Duration, u64)> {
    const TILE_CELLS: usize = 128;
    let isa = Isa::selected();
    let mut rows = Vec::new();
    let mut workspace = Workspace::default();
    for stage in Stage::ALL {
        let network = model.network(stage);
        let cells = if stage == Stage::Propose { TILE_CELLS } else { 1 };
        let size = Size::square(network.input_side + network.stride() * (cells - 1));
        let mut input = Plain { images: batch_size(stage), size };
        let engine = engine_for(model, stage, Precision::fastest(model, isa), isa);
        let kernels = engine.kernels(size);
        let mut best = vec![Duration::MAX; kernels.len()];
        for _ in 0..runs {
            let mut times = vec![Duration::ZERO; kernels.len()];
            let mut start = Instant::now();
            engine.run_observed(&mut input, &mut workspace, |_| {}, &mut |kernel| {
                let now = Instant::now();
                let time = now - std::mem::replace(&mut start, now);
                if let Some(kernel) = kernel {
                    times[kernel] += time;
                }
            });
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        rows.extend(kernels.into_iter().zip(best).map(|((kernel, work), time)| {
            (format!("{} {kernel}", stage.name()), time, (work * input.images) as u64)
        }));
    }
    rows
}

/// Loses a GPU, as a reset of its driver would.
#[cfg(feature = "gpu")]
pub fn lose_device(device: &crate::array::Device) {
    device.lose();
}

/// Gives bytes to every model parser, runs what they accept, and returns how many did.
pub fn parse_as_model(bytes: &[u8]) -> usize {
    let networks = crate::model::networks_in(bytes);
    let mut workspace = Workspace::default();
    for network in &networks {
        let mut input = Plain { images: 1, size: Size::square(network.input_side) };
        for precision in [Precision::F32, Precision::I16] {
            let engine = Engine::new(network, Inputs::Crops, precision, Isa::selected());
            engine.run(&mut input, &mut workspace, |_| {});
        }
    }
    networks.len()
}

/// Whether bytes are accepted as a path list, as a file to resume, and as a `--faces` file.
#[cfg(feature = "jobs")]
pub fn parse_as_text(bytes: &[u8]) -> [bool; 3] {
    use crate::report::{FacesFile, path_list};
    [
        path_list(bytes).is_ok(),
        crate::batch::is_record_file(bytes),
        FacesFile::parse("faces".as_ref(), bytes, "".as_ref()).is_ok(),
    ]
}

/// Decodes bytes as an image, without the guard against panics, and tells whether they were one.
/// A progressive JPEG of any size is also rewritten.
#[cfg(feature = "image")]
pub fn decode_unguarded(bytes: &[u8]) -> bool {
    crate::decode::decode_unguarded(bytes)
}
