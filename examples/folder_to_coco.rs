//! Labels a folder as a COCO data set, on standard output:
//! `cargo run --release --example folder_to_coco -- assets`

use mtcnn::batch::{Job, Task};
use mtcnn::report::Format;

fn main() -> mtcnn::Result<()> {
    let folder = std::env::args_os().nth(1).unwrap_or("assets".into());
    let summary = Job::new(&mtcnn::Detector::new(), Task::Detect)
        .inputs([&folder])
        .relative_to(&folder)
        .format(Format::Coco)
        .records_to(std::io::stdout())
        .run()?;
    eprintln!("{summary}");
    Ok(())
}
