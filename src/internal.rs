//! Hooks for this repository's Python command, benchmarks and fuzzers.
//! They are not part of the public interface, and change without notice.

use std::time::{Duration, Instant};

use crate::array::Array;
use crate::backend::cpu::{Engine, Inputs, Workspace, engine_for};
#[cfg(feature = "embedded-cli")]
pub use crate::cli::run as run_command;
use crate::model::Stage;
use crate::simd::{self, Isa, LANES, Lanes};
use crate::{Detection, Model, Result};

/// Each stage's name, time and direct multiply-adds.
pub fn stage_timings(detection: &Detection) -> [(&'static str, Duration, u64); 5] {
    let phases = detection.timings.phases();
    phases.map(|(name, phase)| (name, phase.time.unwrap_or_default(), phase.multiply_adds))
}

/// The selected instruction set's name, and its multiply-adds a second on one core.
pub fn measure_peak() -> (&'static str, f64) {
    let rates = (0..200).map(|_| {
        let start = Instant::now();
        simd::multiply_add_burst(Isa::selected()) as f64 / start.elapsed().as_secs_f64()
    });
    (Isa::selected().name(), rates.fold(0.0, f64::max))
}

/// Each kernel's name, best time and direct multiply-adds, for eight inputs of a typical size.
pub fn measure_kernels(model: &Model, runs: usize) -> Result<Vec<(String, Duration, u64)>> {
    const TILE_CELLS: usize = 32;
    let mut rows = Vec::new();
    let mut workspace = Workspace::default();
    for stage in Stage::ALL {
        let network = model.network(stage);
        let cells = if stage == Stage::Propose { TILE_CELLS } else { 1 };
        let side = network.input_side + network.stride() * (cells - 1);
        let engine = engine_for(model, stage, Isa::selected());
        let kernels = engine.kernels([side, 3, side]);
        let input = Array::full(&[side, 3, side], Lanes([0.25; LANES]))?;
        let mut best = vec![Duration::MAX; kernels.len()];
        for _ in 0..runs {
            let mut times = vec![Duration::ZERO; kernels.len()];
            let mut start = Instant::now();
            engine.run_observed(&mut input.view(), 0.0, &mut workspace, |kernel| {
                let now = Instant::now();
                let time = now - std::mem::replace(&mut start, now);
                if let Some(kernel) = kernel {
                    times[kernel] += time;
                }
            })?;
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        rows.extend(kernels.into_iter().zip(best).map(|((kernel, work), time)| {
            (format!("{} {kernel}", stage.name()), time, (work * LANES) as u64)
        }));
    }
    Ok(rows)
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
        let side = network.input_side;
        let input = Array::full(&[side, 3, side], Lanes::ZERO).expect("a small shape");
        let engine = Engine::new(network, Inputs::Crops, Isa::selected());
        engine.run(&mut input.view(), 0.0, &mut workspace).expect("an accepted network runs");
    }
    networks.len()
}

/// Whether bytes are accepted as a path list, as a file to resume, and as a `--faces` file.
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
pub fn decode_unguarded(bytes: &[u8]) -> bool {
    crate::decode::decode_unguarded(bytes)
}
