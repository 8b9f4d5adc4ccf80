//! The cascade's own rules, driven by networks that see faces where they are told to.

use std::ops::Range;

use super::*;
use crate::backend::{Hit, Level, Looks, Networks, Passed, SecondLook, Verdict};
use crate::geometry::{Rect, Turn};
use crate::imaging::{Mipmaps, Scaling, View};
use crate::model::{Centred, FlipAugmentation, Framing, Scoring, Sweep};
use crate::{BoundingBox, PixelOrder, Pixels};

const IMAGE: Size = Size { width: 400, height: 300 };
const WINDOW: usize = 31;
const STRIDE: usize = 4;
const BACKGROUND: f32 = -9.0;
/// One tilted face, as O places its keypoints with and without a mirror.
const LANDMARKS: [f32; 10] = [0.25, 0.5, 0.375, 0.375, 0.625, 0.375, 0.25, 0.5, 0.75, 0.625];
const MIRRORED_LANDMARKS: [f32; 10] =
    [0.5, 0.75, 0.625, 0.375, 0.625, 0.25, 0.375, 0.5, 0.625, 0.75];
const RULES: Centred = Centred {
    sweep: Sweep {
        min_face: 12.0,
        scale_factor: 0.5,
        smallest_in_level: 6.0,
        largest_in_level: 15.0,
    },
    refine: Framing { context: 1.5, margin: 8.0 },
    output: Framing { context: 1.25, margin: 16.0 },
    most_ious: [0.4; 3],
    scorings: [
        Scoring { stages: [1.0, 0.0, 0.0], size: 1.0, output_by_size: 0.0, bias: -4.0 },
        Scoring { stages: [0.0, 1.0, 0.0], size: 0.0, output_by_size: 0.0, bias: 0.0 },
        Scoring { stages: [0.25, 0.5, 1.0], size: 0.0, output_by_size: 0.0, bias: -1.0 },
    ],
    context_prior: 1.0,
    flip_augmentation: FlipAugmentation { doubt: 1.5, size: 100.0 },
};

/// A face, and the logit that each stage gives it.
#[derive(Clone, Copy)]
struct Planted {
    bbox: BoundingBox,
    logits: [f32; 3],
    /// O's, in a mirror.
    mirrored_logit: f32,
}

fn planted(x: f32, y: f32, height: f32, logits: [f32; 3]) -> Planted {
    Planted {
        bbox: BoundingBox { x, y, width: 0.75 * height, height },
        logits,
        mirrored_logit: logits[2],
    }
}

struct FakeNetworks(Vec<Planted>);

impl FakeNetworks {
    /// Exact, for a face near the square's middle that fills this share of it.
    fn verdict(&self, stage: Stage, image: &View, square: Rect, shares: Range<f32>) -> Verdict {
        let square = square.bounding_box();
        for Planted { bbox, logits, mirrored_logit } in &self.0 {
            let right = (bbox.center().x - square.center().x) / square.width;
            let down = (bbox.center().y - square.center().y) / square.height;
            let share = bbox.height / square.height;
            if right.abs() < 0.1 && down.abs() < 0.1 && shares.contains(&share) {
                let (logit, right, landmarks) = if image.is_mirrored {
                    (*mirrored_logit, -right, MIRRORED_LANDMARKS)
                } else {
                    (logits[stage as usize], right, LANDMARKS)
                };
                let place = [right, down, (bbox.width / square.width).ln(), share.ln()];
                return Verdict { logit, place, landmarks };
            }
        }
        Verdict { logit: BACKGROUND, ..Verdict::default() }
    }
}

impl Networks for FakeNetworks {
    fn scan(&self, image: &View, level: Level, floor: f32) -> Result<Vec<Hit>> {
        let cells = level.size.map(|side| (side - WINDOW) / STRIDE + 1);
        let pixels = |cell: usize| cell * STRIDE..cell * STRIDE + WINDOW;
        let mut hits = Vec::new();
        for row in 0..cells.height {
            for column in 0..cells.width {
                let window = level.part(pixels(column), pixels(row));
                let verdict = self.verdict(Stage::Propose, image, window, 0.19..0.5);
                if verdict.logit >= floor {
                    hits.push(Hit { column, row, verdict });
                }
            }
        }
        Ok(hits)
    }

    fn inspect(
        &self,
        stage: Stage,
        image: &View,
        crops: &[Rect],
        floor: f32,
    ) -> Result<Vec<Passed>> {
        let verdicts = crops.iter().map(|&crop| self.verdict(stage, image, crop, 0.35..0.8));
        let all = verdicts.enumerate().map(|(crop, verdict)| Passed { crop, verdict });
        Ok(all.filter(|each| each.verdict.logit > floor).collect())
    }
}

fn search(faces: &[Planted], smallest: f64, largest: f64) -> Vec<Found> {
    search_by(&RULES, faces, FaceSizes { smallest, largest })
}

fn search_by(model: &Centred, faces: &[Planted], sizes: FaceSizes) -> Vec<Found> {
    let blank = vec![0; IMAGE.area()];
    let pixels = Pixels::new(&blank, IMAGE.width as u32, IMAGE.height as u32, PixelOrder::Gray);
    let image = View {
        mipmaps: &Mipmaps::none(pixels.unwrap()),
        number: 0,
        scaling: Scaling::FIXED,
        turn: Turn::default(),
        is_mirrored: false,
        oversampling: 1.0,
        cancel: &crate::Cancel::new(),
    };
    let pyramid = Pyramid::new(IMAGE, sizes, model.sweep, 0.5, u64::MAX).unwrap();
    let limits = Limits::new([0.5; 3], Suppression::default());
    let stages = Stages {
        rules: CentredRules { limits, model, window: WINDOW, stride: STRIDE },
        networks: &InTurn(&FakeNetworks(faces.to_vec())),
        searches: &[Search { image, start: Start::Pyramid(&pyramid) }],
        cost: &|_, _| 0,
    };
    stages.run(&mut Timings::default()).unwrap().concat()
}

#[track_caller]
fn assert_found(found: &[Found], expected: &[Planted]) {
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for (found, expected) in found.iter().zip(expected) {
        for (edge, wanted) in found.corners.to_array().into_iter().zip(expected.bbox.corners()) {
            assert!((edge - wanted).abs() < 0.01, "{found:?} for {:?}", expected.bbox);
        }
    }
}

#[test]
fn a_face_of_any_size_is_found_once_wherever_its_middle_is_in_the_image() {
    for height in [12.0, 17.0, 24.0, 29.0, 60.0, 150.0, 280.0] {
        for (x, y) in [(0.5, 0.5), (200.0, 150.0), (123.4, 77.7), (399.5, 299.5)] {
            let face = planted(x - 0.375 * height, y - 0.5 * height, height, [3.0; 3]);
            assert_found(&search(&[face], 12.0, f64::INFINITY), &[face]);
        }
    }
}

#[test]
fn the_score_weighs_all_three_stages_and_orders_the_faces() {
    let weaker = planted(20.0, 20.0, 40.0, [4.0, 2.0, -0.5]);
    let stronger = planted(200.0, 200.0, 40.0, [1.0, 1.0, 3.0]);
    let found = search(&[weaker, stronger], 12.0, f64::INFINITY);
    assert_found(&found, &[stronger, weaker]);
    assert_eq!([found[0].logit, found[1].logit], [2.75, 0.5]);
}

#[test]
fn o_counts_for_more_on_a_larger_face() {
    let mut model = RULES;
    // With these from P and R, the score is 4 plus O's part, whose weight gains 1 at each doubling.
    model.scorings[Stage::Output as usize].output_by_size = 2.0_f32.ln().recip();
    let sizes = FaceSizes { smallest: 12.0, largest: f64::INFINITY };
    for (height, logit, expected) in [(16.0, -0.5, 3.0), (64.0, -0.5, 2.0), (200.0, 1.0, 9.0)] {
        let found = search_by(&model, &[planted(99.0, 9.0, height, [4.0, 8.0, logit])], sizes);
        assert!((found[0].logit - expected).abs() < 1e-4, "{found:?} at {height}");
    }
}

#[test]
fn a_doubtful_face_passes_beside_one_like_it_and_not_alone() {
    let doubtful = planted(20.0, 50.0, 40.0, [1.0, 1.0, -0.5]);
    let sure = planted(300.0, 55.0, 44.0, [3.0; 3]);
    assert_found(&search(&[doubtful], 12.0, f64::INFINITY), &[]);
    assert_found(&search(&[doubtful, sure], 12.0, f64::INFINITY), &[sure, doubtful]);
}

#[test]
fn a_mirror_gives_a_second_opinion_on_doubtful_faces_and_on_large_ones() {
    // With these from P and R, the score is O's logit plus 4.
    let logit_of = |height: f32, first: f32| {
        let face = Planted { mirrored_logit: 0.0, ..planted(99.0, 9.0, height, [4.0, 8.0, first]) };
        let found = search(&[face], 12.0, f64::INFINITY);
        assert_found(&found, &[face]);
        found[0].logit - 4.0
    };
    assert_eq!([-2.0, -1.0, 1.0, 2.0].map(|first| logit_of(40.0, first)), [-2.0, -0.5, 0.5, 2.0]);
    assert_eq!([-2.0, 2.0].map(|first| logit_of(150.0, first)), [-2.0, 1.0]);
}

#[test]
fn a_flipped_crop_that_agrees_moves_no_keypoint() {
    let points = |logit: f32| {
        search(&[planted(99.0, 9.0, 40.0, [4.0, 8.0, logit])], 12.0, f64::INFINITY)[0].points
    };
    assert_eq!(points(1.0), points(2.0));
}

#[test]
fn a_second_look_is_centred_on_the_first_ones_box_and_agrees_in_its_own_units() {
    let rule = RULES.flip_augmentation;
    let again = SecondLook { rule, framing: Framing { context: 2.0, margin: 0.0 } };
    let crop = Rect::square(50.0, 50.0, 100.0);
    // A face of 25 pixels at (75, 50), with every keypoint at its middle.
    let quarter = 0.25_f32.ln();
    let landmarks = std::array::from_fn(|i| if i < 5 { 0.75 } else { 0.5 });
    let first = Verdict { logit: 1.0, place: [0.25, 0.0, quarter, quarter], landmarks };
    assert_eq!(again.crop_after(crop, &first), Some(Rect::square(75.0, 50.0, 50.0)));

    // In the mirror it is a fifth of the crop to the left, and so at (85, 50).
    let half = 0.5_f32.ln();
    let landmarks = std::array::from_fn(|i| if i < 5 { 0.3 } else { 0.5 });
    let second = Verdict { logit: 3.0, place: [-0.2, 0.0, half, half], landmarks };
    let [first, second] = [first, second].map(|verdict| vec![Passed { crop: 0, verdict }]);
    let mean = again.merged(&[crop], Looks { first, second })[0].verdict;
    let face = mean.box_in(crop);
    let found =
        [mean.logit, face.center().x, face.center().y, face.width, 100.0 * mean.landmarks[0]];
    assert_eq!(found.map(f32::round), [2.0, 80.0, 50.0, 25.0, 80.0]);
}

#[test]
fn each_stage_can_turn_a_face_down() {
    for logits in [[-1.0, 9.0, 9.0], [9.0, -1.0, 9.0], [1.0, 1.0, 0.0]] {
        assert_found(&search(&[planted(50.0, 50.0, 40.0, logits)], 12.0, f64::INFINITY), &[]);
    }
}

#[test]
fn a_larger_face_needs_less_from_p() {
    let small = planted(10.0, 10.0, 20.0, [0.0, 5.0, 5.0]);
    let large = planted(200.0, 50.0, 100.0, [0.0, 5.0, 5.0]);
    assert_found(&search(&[small, large], 12.0, f64::INFINITY), &[large]);
}

#[test]
fn the_search_keeps_to_the_sizes_asked_for() {
    let small = planted(10.0, 10.0, 14.0, [3.0; 3]);
    let middling = planted(40.0, 40.0, 50.0, [3.0; 3]);
    let large = planted(200.0, 50.0, 200.0, [3.0; 3]);
    assert_found(&search(&[small, middling, large], 40.0, 60.0), &[middling]);
}

#[test]
fn a_weaker_box_inside_a_face_is_part_of_that_face() {
    let face = planted(100.0, 50.0, 200.0, [5.0; 3]);
    let eye = planted(120.0, 100.0, 20.0, [2.0; 3]);
    assert_found(&search(&[face, eye], 12.0, f64::INFINITY), &[face]);
}
