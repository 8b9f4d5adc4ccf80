//! Each kernel and each stage on one core, beside that core's measured multiply-add peak.
//!
//! `cargo bench --bench engine -- [FOLDER]`, with `MTCNN_MODEL` for other weights. A share counts
//! the multiply-adds of direct convolution, so Winograd kernels can pass 100%.

use std::time::Duration;

use mtcnn::{Detector, Model, internal};

const KERNEL_RUNS: usize = 200;
const LEAST_DETECTIONS: usize = 40;

fn main() -> mtcnn::Result<()> {
    let model =
        std::env::var_os("MTCNN_MODEL").map_or_else(|| Ok(Model::built_in()), Model::load)?;
    let (kernel, peak) = internal::measure_peak(&model);
    println!("{kernel}: peak {:.1} G multiply-adds a second", peak / 1e9);
    let report = |name: &str, time: Duration, work: u64| {
        let share = format!("{:.0}% of peak", work as f64 / time.as_secs_f64() / peak * 100.0);
        println!(
            "  {name:24} {:9.3} ms {:>14}",
            time.as_secs_f64() * 1e3,
            if work > 0 { &share } else { "" }
        );
    };

    println!("kernels, for a tile of P and a batch of R and O:");
    for (name, time, work) in internal::measure_kernels(&model, KERNEL_RUNS) {
        report(&name, time, work);
    }

    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let photos = mtcnn::find_photos(folder.unwrap_or("assets".into())).photos;
    let detector = Detector::builder().model(model).threads(1).timed(true).build()?;
    let runs = photos.iter().cycle().take(photos.len().max(LEAST_DETECTIONS));
    let runs = runs.map(|path| Ok(internal::stage_timings(&detector.detect_path(path)?)));
    let runs = runs.collect::<mtcnn::Result<Vec<_>>>()?;
    println!("stages, mean per photo:");
    for (stage, (name, ..)) in runs.first().into_iter().flatten().enumerate() {
        let time: Duration = runs.iter().map(|run| run[stage].1).sum();
        let work: u64 = runs.iter().map(|run| run[stage].2).sum();
        report(name, time / runs.len() as u32, work / runs.len() as u64);
    }
    Ok(())
}
