//! The tracker, on frames made from the two portraits.

use std::num::NonZero;

use image::{Rgb, RgbImage, imageops};
use mtcnn::video::{TrackedFace, Tracker};
use mtcnn::{Detector, Face};

use super::{astronaut, iou, noise, photo};

const RATE: f64 = 25.0;

/// The astronaut at half size, with this corner of her at the frame's top left.
fn frame(left: i64, top: i64, seed: u32) -> RgbImage {
    let mut frame = RgbImage::from_pixel(240, 160, Rgb([110, 100, 90]));
    imageops::overlay(&mut frame, &imageops::thumbnail(&astronaut(), 256, 256), -left, -top);
    let mut random = noise(seed);
    frame.iter_mut().for_each(|value| *value = value.saturating_add(random() % 16));
    frame
}

fn track(mut tracker: Tracker, frames: impl Iterator<Item = RgbImage>) -> Vec<Vec<TrackedFace>> {
    let timed = frames.zip((0..).map(|number| f64::from(number) / RATE));
    timed.map(|(frame, time)| tracker.track(photo(frame).pixels(), time).unwrap()).collect()
}

fn tracker() -> Tracker {
    Tracker::new(&Detector::new())
}

fn detected(frame: RgbImage) -> Face {
    Detector::new().detect_photo(&photo(frame)).unwrap()[0]
}

fn numbers(frames: &[Vec<TrackedFace>]) -> Vec<u64> {
    frames.iter().map(|faces| faces.first().map_or(0, |face| face.track)).collect()
}

#[test]
fn a_moving_face_keeps_its_track_and_is_followed_between_searches() {
    let at = |number: u32| frame(60 - 5 * i64::from(number), i64::from(number) - 20, number);
    let frames = track(tracker().every(NonZero::new(8).unwrap()), (0..24).map(at));
    assert_eq!(numbers(&frames), [1; 24]);
    for (number, faces) in (0..).zip(&frames) {
        assert_eq!(faces[0].is_filled, number % 8 != 0);
        assert!(iou(faces[0].face.bbox, detected(at(number)).bbox) > 0.75, "frame {number}");
    }
}

#[test]
fn boxes_and_keypoints_shake_less_than_detections_do() {
    let still = |number| frame(0, 0, number);
    let shake = |faces: Vec<Face>| -> [f32; 2] {
        let places = |face: &Face| [face.bbox.y + face.bbox.height, face.keypoints.nose.x];
        let step =
            |pair: &[Face], part: usize| (places(&pair[0])[part] - places(&pair[1])[part]).abs();
        [0, 1].map(|part| faces.windows(2).map(|pair| step(pair, part)).sum())
    };
    let tracked =
        shake(track(tracker(), (0..30).map(still)).iter().map(|faces| faces[0].face).collect());
    let alone = shake((0..30).map(still).map(detected).collect());
    assert!(tracked[0] < 0.6 * alone[0] && tracked[1] < 0.6 * alone[1], "{tracked:?} {alone:?}");
}

#[test]
fn a_cut_ends_a_track_though_the_next_face_is_in_the_same_place() {
    let face = detected(frame(0, 0, 0)).bbox;
    let other_shot = |number| {
        let mut shot = frame(0, 0, number);
        for (x, y, pixel) in shot.enumerate_pixels_mut() {
            let center = face.center();
            if (x as f32 - center.x).hypot(y as f32 - center.y) > 0.7 * face.height {
                pixel.0 = pixel.0.map(|value| 255 - value);
            }
        }
        shot
    };
    let frames = (0..4).map(|number| frame(0, 0, number)).chain((4..8).map(other_shot));
    let tracks = numbers(&track(tracker(), frames));
    assert_eq!(tracks[..4], [1; 4]);
    assert!(tracks[4] > 1 && tracks[4..] == [tracks[4]; 4], "{tracks:?}");
}

#[test]
fn a_face_that_is_covered_for_a_moment_gets_its_number_back() {
    // v2 can follow a head by its hair, so that is covered too.
    for (model, left, top, width, height) in [("v1", 84, 26, 56, 66), ("v2", 74, 2, 76, 90)] {
        let cover = RgbImage::from_pixel(width, height, Rgb([150, 130, 120]));
        let frames = (0..28).map(|number| {
            let mut frame = frame(0, 0, number);
            if (5..24).contains(&number) {
                imageops::overlay(&mut frame, &cover, left, top);
            }
            frame
        });
        let detector = Detector::builder().model_from(model).build().unwrap();
        let tracks = numbers(&track(Tracker::new(&detector), frames));
        // A track's credit lasts up to 15 frames.
        assert_eq!(tracks[20..], [0, 0, 0, 0, 1, 1, 1, 1], "{model}");
    }
}

#[test]
fn odd_frames_are_cuts_or_errors() {
    let mut tracker = tracker();
    let mut first_of = |image: RgbImage, time| {
        tracker.track(photo(image).pixels(), time).map(|faces| faces.first().map(|face| face.track))
    };
    assert_eq!(first_of(frame(0, 0, 0), 5.0), Ok(Some(1)));
    assert_eq!(first_of(frame(0, 0, 0), 1.0), Ok(Some(2)));
    for (width, height) in [(1, 1), (1, 1), (900, 2), (900, 2)] {
        assert_eq!(first_of(RgbImage::new(width, height), 2.0), Ok(None));
    }
    assert_eq!(first_of(RgbImage::new(0, 0), 3.0).unwrap_err().kind(), "invalid_input");
    assert_eq!(first_of(frame(0, 0, 0), f64::NAN).unwrap_err().kind(), "invalid_input");
}
