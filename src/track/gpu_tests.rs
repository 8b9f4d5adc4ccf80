//! The tracker, with a detector on a GPU.

use super::{BackwardPass, Purpose, Tracker};
use crate::{Backend, Detector, PixelOrder, Pixels};

#[test]
#[ignore = "needs a GPU, or Mesa's software one"]
fn a_batch_of_frames_waits_three_times_though_a_track_needs_checking() {
    let face = image::open("assets/astronaut.png").unwrap().to_rgb8();
    let covered = image::RgbImage::from_fn(face.width(), face.height(), |x, y| {
        let is_on_face = (160..290).contains(&x) && (50..190).contains(&y);
        if is_on_face { image::Rgb([90; 3]) } else { face[(x, y)] }
    });
    let frames = [(&face, 0.0), (&covered, 0.04), (&face, 0.08)].map(|(frame, time)| {
        (Pixels::new(frame, frame.width(), frame.height(), PixelOrder::Rgb).unwrap(), time)
    });
    let builder = Detector::builder().backend(Backend::Gpu).min_face(60).timed(true);
    let detector = builder.build().unwrap();
    let mut backward_pass = BackwardPass::new(Tracker::new(&detector), Purpose::Hiding);
    backward_pass.push_all(&frames).unwrap();
    let timings = backward_pass.timings();
    assert!(timings.to_string().ends_with("1 batches, 3 waits for the device"));

    let searches = detector.for_new_tracks().detect_together(&frames.map(|(frame, _)| frame));
    assert!(timings.refine.inputs > searches.unwrap()[0].timings.refine.inputs);
}
