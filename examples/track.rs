//! Frames through the tracker: `cargo run --release --example track -- docs/tracking.gif`
//!
//! Here they come from a file, through ffmpeg. A camera's would be wrapped in `mtcnn::Pixels`.

use mtcnn::video::{Frames, Tracker};

fn main() -> mtcnn::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("docs/tracking.gif".into());
    let mut tracker = Tracker::new(&mtcnn::Detector::new());
    for frame in Frames::open(path)? {
        let frame = frame?;
        for tracked in tracker.track(frame.photo.pixels(), frame.time)? {
            println!("{:.3} s: track {} at {:?}", frame.time, tracked.track, tracked.face.bbox);
        }
    }
    Ok(())
}
