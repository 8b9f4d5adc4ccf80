//! The tracker's rules, with scripted detections on a picture in which the networks see no face.

use super::*;
use crate::random::Random;
use crate::{Keypoints, PixelOrder, Point};

const RATE: f64 = 25.0;
/// The sides of frames of which the face is a small part, and most.
const WIDE_SHOT: usize = 960;
const CLOSE_UP: usize = 144;
const LARGE: BoundingBox = BoundingBox { x: 40.0, y: 40.0, width: 90.0, height: 100.0 };

fn picture(side: usize) -> Vec<u8> {
    let tiles = Random::new(1).bytes(side / 8 * side / 8);
    (0..side * side).map(|at| tiles[at / side / 8 * (side / 8) + at % side / 8]).collect()
}

fn moment(picture: &[u8], time: f64) -> Moment {
    let side = picture.len().isqrt() as u32;
    Moment::alone(Pixels::new(picture, side, side, PixelOrder::Gray).unwrap(), time)
}

fn sighted(bbox: BoundingBox, confidence: f32) -> Face {
    Face { bbox, confidence, keypoints: Keypoints::from([bbox.center(); 5]), rotation: None }
}

fn followed(
    purpose: Purpose,
    frames: usize,
    script: impl Fn(usize) -> Option<f32>,
) -> Vec<Option<BoundingBox>> {
    followed_in(WIDE_SHOT, purpose, frames, script)
}

/// Each frame's box, where `script` gives the confidence of the frames in which it is detected.
fn followed_in(
    side: usize,
    purpose: Purpose,
    frames: usize,
    script: impl Fn(usize) -> Option<f32>,
) -> Vec<Option<BoundingBox>> {
    let data = picture(side);
    let pixels = Pixels::new(&data, side as u32, side as u32, PixelOrder::Gray).unwrap();
    let detector = Detector::builder().thresholds([0.99, 0.99, 0.3]).build().unwrap();
    let nothing = detector.detect_pixels(pixels).unwrap();
    let mut backward_pass = BackwardPass::new(Tracker::new(&detector), purpose);
    let mut settled = Vec::new();
    for number in 0..frames {
        let face = |confidence| sighted(LARGE, confidence);
        let found =
            Detection { faces: script(number).map(face).into_iter().collect(), ..nothing.clone() };
        let moment =
            backward_pass.tracker.advance(pixels, number as f64 / RATE, Some(found)).unwrap();
        backward_pass.hold(moment);
        while backward_pass.is_full() {
            settled.extend(backward_pass.take_oldest());
        }
    }
    settled.extend(std::iter::from_fn(|| backward_pass.take_oldest()));
    settled.iter().map(|frame| frame.faces.first().map(|tracked| tracked.face.bbox)).collect()
}

fn frames_with_a_box(boxes: &[Option<BoundingBox>]) -> Vec<usize> {
    (0..boxes.len()).filter(|&number| boxes[number].is_some()).collect()
}

#[test]
fn what_is_once_taken_for_a_face_is_let_go_within_a_second_both_ways() {
    for purpose in [Purpose::Hiding, Purpose::Reporting] {
        let frames =
            frames_with_a_box(&followed(purpose, 100, |number| (number == 50).then_some(0.9)));
        assert!(frames.contains(&50) && frames.len() <= RATE as usize, "{frames:?}");
    }
}

#[test]
fn a_weak_detection_must_come_three_times() {
    let count = |times| {
        frames_with_a_box(&followed(Purpose::Hiding, 20, |number| (number < times).then_some(0.4)))
            .len()
    };
    assert_eq!(count(2), 0);
    assert!(count(3) >= 3);
}

#[test]
fn what_fills_the_frame_must_be_surer_to_count() {
    let hidden = |side, confidence| {
        frames_with_a_box(&followed_in(side, Purpose::Hiding, 20, |_| Some(confidence))).len()
    };
    assert_eq!(hidden(WIDE_SHOT, 0.7), 20);
    assert_eq!(hidden(CLOSE_UP, 0.7), 0);
    assert_eq!(hidden(CLOSE_UP, 0.9), 20);
}

#[test]
fn a_close_up_need_only_reach_a_high_threshold() {
    let frame = Size::square(CLOSE_UP);
    let look =
        Look { confidence: Some(0.991), weakest_new: 0.99, bbox: LARGE, frame, is_in_sight: true };
    assert!(Score::from_first(look, false).is_confirmed());
}

#[test]
fn a_close_up_that_was_sure_once_is_kept_by_weak_sightings_before_and_after() {
    let script = |number| Some(if number == 50 { 0.97 } else { 0.35 });
    assert_eq!(frames_with_a_box(&followed_in(CLOSE_UP, Purpose::Hiding, 100, script)).len(), 100);
}

#[test]
fn sightings_too_weak_to_begin_a_track_do_not_keep_one() {
    let boxes = followed(Purpose::Hiding, 100, |number| Some(if number == 0 { 0.9 } else { 0.1 }));
    assert_eq!(frames_with_a_box(&boxes[RATE as usize..]), [0; 0]);
}

#[test]
fn a_sure_face_stays_hidden_while_it_is_turned_away_before_and_after() {
    let script = |number| (75..100).contains(&number).then_some(0.9999);
    assert_eq!(frames_with_a_box(&followed(Purpose::Hiding, 175, script)).len(), 175);
    let reported = frames_with_a_box(&followed(Purpose::Reporting, 175, script));
    assert!(reported[0] >= 55 && reported[reported.len() - 1] <= 120, "{reported:?}");
}

#[test]
fn a_still_box_grows_only_with_doubt() {
    let width = |confidence| followed(Purpose::Hiding, 10, |_| Some(confidence))[9].unwrap().width;
    assert!((width(0.9999) - LARGE.width).abs() < 2.0);
    assert!(width(0.7) > 1.25 * LARGE.width);
}

#[test]
fn doubt_grows_a_box_less_where_it_takes_much_of_the_frame() {
    let growth = |side| {
        let face = sighted(LARGE, 0.7);
        let template = TemplateTracker::new(face, &moment(&picture(WIDE_SHOT), 0.0));
        template.reach(Size::square(side)).unwrap().width / LARGE.width
    };
    assert!((growth(4000) - 1.4).abs() < 0.01 && (growth(400) - 1.2).abs() < 0.01);
}

#[test]
fn what_a_cover_leaves_of_a_face_does_not_shrink_its_box() {
    let before = moment(&picture(WIDE_SHOT), 0.0);
    let covered = moment(&vec![90; WIDE_SHOT * WIDE_SHOT], 0.04);
    let box_after = |detected: Face| {
        let mut template = TemplateTracker::new(sighted(LARGE, 0.9999), &before);
        template.advance(&covered, Point::default());
        assert!(!template.is_in_sight());
        template.correct(detected, &covered);
        template.face.bbox
    };
    let half = BoundingBox { width: LARGE.width / 2.0, ..LARGE };
    assert!(box_after(sighted(half, 0.6)).iou(&LARGE) > 0.95);
    // A sure box, or one elsewhere, says that the face has moved.
    assert_eq!(box_after(sighted(half, 0.9999)), half);
    let beside = BoundingBox { x: 10.0, ..half };
    assert_eq!(box_after(sighted(beside, 0.6)), beside);
}

#[test]
fn a_face_that_is_sighted_again_and_again_is_traced_further_back() {
    let first_hidden = |sightings: usize| {
        let script = |number: usize| {
            (number >= 60 && number.is_multiple_of(6) && number < 60 + 6 * sightings).then_some(0.7)
        };
        frames_with_a_box(&followed(Purpose::Hiding, 100, script))[0]
    };
    assert!(first_hidden(6) + 10 < first_hidden(1));
}
