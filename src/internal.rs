//! Hooks for this repository's binary, Python package, benchmarks and fuzzers.
//! They are not part of the public interface, and change without notice.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::array::Array;
use crate::backend::cpu::{Engine, Inputs, Workspace, engine_for};
#[cfg(feature = "cli")]
pub use crate::cli::run as run_command;
use crate::imaging::decode::{HEAD_LEN, is_plainly_not_a_photo};
use crate::model::Stage;
use crate::report::Record;
use crate::simd::{self, Isa, LANES, Lanes};
use crate::{Detection, Detector, Model, Photo, PixelOrder, Pixels, Result};

/// The command's JSON record for a file, whose contents may have been read already.
pub fn record(detector: &Detector, name: &Path, contents: Option<&[u8]>) -> String {
    let detect = || {
        contents.map_or_else(|| detector.detect_path(name), |bytes| detector.detect_bytes(bytes))
    };
    Record::new(name, crate::error::contain_panic(detect).map(Into::into)).to_json()
}

/// Whether a folder walk would pass over this file. `head` is `None` if it could not be read.
pub fn is_skipped(name: &Path, head: Option<&[u8]>) -> bool {
    is_plainly_not_a_photo(name, || {
        head.map(|head| head[..head.len().min(HEAD_LEN as usize)].to_vec())
    })
}

/// A copy of a `[height, width, channels]` array.
pub fn photo_from_array(array: ndarray::ArrayView3<u8>, order: PixelOrder) -> Result<Photo> {
    Pixels::of_array(array, order, |pixels| Ok(pixels.into()))
}

/// Each stage's name, time and direct multiply-adds.
pub fn stage_timings(detection: &Detection) -> [(&'static str, Duration, u64); 5] {
    let timings = detection.timings;
    [
        ("decode", timings.decode.0, 0),
        ("prepare", timings.prepare.0, 0),
        ("propose", timings.propose.0, timings.multiply_adds[0]),
        ("refine", timings.refine.0, timings.multiply_adds[1]),
        ("output", timings.output.0, timings.multiply_adds[2]),
    ]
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
            let (mut times, mut start) = (vec![Duration::ZERO; kernels.len()], Instant::now());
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
#[cfg(feature = "cli")]
pub fn parse_as_text(bytes: &[u8]) -> [bool; 3] {
    use crate::report::{faces_file::FacesFile, resume::Finished, text::path_list};
    [
        path_list(bytes).is_ok(),
        Finished::parse(bytes).is_ok(),
        FacesFile::parse("faces".as_ref(), bytes).is_ok(),
    ]
}
