//! The tracker, on frames made from the two portraits.

use std::num::NonZero;

use image::{Pixel, Rgb, RgbImage, imageops};
use mtcnn::video::{TrackedFace, Tracker};
use mtcnn::{Detector, Face};

use super::{astronaut, iou, noise, photo, read};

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
    for (model, left, top, width, height) in [(crate::V1, 84, 26, 56, 66), ("v2", 74, 2, 76, 90)] {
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
fn a_sudden_cover_is_not_a_cut() {
    let cover = RgbImage::from_pixel(64, 160, Rgb([40, 90, 50]));
    let frames = (0..14).map(|number| {
        let mut frame = frame(0, 0, number);
        if (5..10).contains(&number) {
            imageops::overlay(&mut frame, &cover, 62, 0);
        }
        frame
    });
    assert_eq!(numbers(&track(tracker(), frames))[10..], [1; 4]);
}

/// Another person's face on the astronaut's set: at this opacity, and this far right of hers.
fn with_a_stranger(opacity: f32, right: i32, seed: u32) -> RgbImage {
    let hopper = image::load_from_memory(&read("assets/grace_hopper.jpg")).unwrap();
    let face = hopper.crop_imm(150, 90, 230, 270).thumbnail(60, 70).into_rgb8();
    let mut frame = frame(0, 0, seed);
    for (x, y, theirs) in face.enumerate_pixels() {
        let ours = &mut frame[((x as i32 + 82 + right) as u32, y + 26)];
        ours.apply2(theirs, |a, b| (f32::from(a) * (1.0 - opacity) + f32::from(b) * opacity) as u8);
    }
    frame
}

#[test]
fn a_track_does_not_pass_to_a_stranger_by_a_cut_or_a_dissolve_on_the_same_set() {
    for length in [1, 5, 12, 30] {
        let opacity = |number: u32| ((number as f32 - 9.0) / length as f32).clamp(0.0, 1.0);
        let frames = (0..length + 16).map(|number| with_a_stranger(opacity(number), 0, number));
        let tracks = numbers(&track(tracker(), frames));
        assert_eq!(tracks[..10], [1; 10]);
        assert!(tracks[length as usize + 12..].iter().all(|&own| own > 1), "{length}: {tracks:?}");
    }
}

#[test]
fn a_track_does_not_pass_to_a_stranger_who_steps_in_front() {
    for speed in [2, 5, 12] {
        let right = |number: u32| (84 - speed * number as i32).max(0);
        let count = 84 / speed as u32 + 6;
        let frames = (0..count).map(|number| with_a_stranger(1.0, right(number), number));
        let frames = track(tracker(), frames);
        let hers = frames[0].iter().find(|own| own.face.bbox.x < 120.0).unwrap().track;
        let last = frames.last().unwrap();
        assert!(!last.is_empty() && last.iter().all(|own| own.track != hers), "{speed}: {last:?}");
    }
}

#[test]
fn a_face_that_lasts_one_frame_is_found_between_two_full_searches() {
    let portrait = imageops::thumbnail(&astronaut(), 192, 192);
    let frames = (0..5).map(|number| {
        let mut frame = RgbImage::from_pixel(1920, 1080, Rgb([110, 100, 90]));
        imageops::overlay(&mut frame, &portrait, 380 * number, 200 * number);
        frame
    });
    // So close in time that no second full search is due.
    let mut tracker = tracker();
    for (frame, number) in frames.zip(0..) {
        let faces = tracker.track(photo(frame).pixels(), f64::from(number) / 1000.0).unwrap();
        let left = 380.0 * number as f32;
        assert!(
            faces.iter().any(|own| (left..left + 192.0).contains(&own.face.bbox.x)),
            "{number}"
        );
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
