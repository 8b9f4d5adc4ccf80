//! Non-maximum suppression, against its definition.

use mtcnn::array::Array;
use mtcnn::{Overlap, suppress};
use proptest::prelude::*;

/// Every box against every survivor.
fn plain(boxes: &[[f32; 4]], scores: &[f32], threshold: f32, overlap: Overlap) -> Vec<usize> {
    let area = |[x1, y1, x2, y2]: [f32; 4]| (x2 - x1 + 1.0).max(0.0) * (y2 - y1 + 1.0).max(0.0);
    let clash = |a: [f32; 4], b: [f32; 4]| {
        let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
        shared
            / if overlap == Overlap::Min {
                area(a).min(area(b))
            } else {
                area(a) + area(b) - shared
            }
            > threshold
    };
    let mut order: Vec<usize> = (0..boxes.len()).collect();
    let mut kept: Vec<usize> = Vec::new();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    for index in order {
        if !kept.iter().any(|&better| clash(boxes[better], boxes[index])) {
            kept.push(index);
        }
    }
    kept
}

fn ours(
    boxes: &[[f32; 4]],
    scores: &[f32],
    threshold: f32,
    overlap: Overlap,
) -> mtcnn::Result<Vec<usize>> {
    let boxes = Array::from_vec(&[boxes.len(), 4], boxes.as_flattened().to_vec()).unwrap();
    suppress(&boxes.view(), &scores.into(), threshold, overlap)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn it_equals_the_plain_algorithm(
        raw in prop::collection::vec((-40..300_i16, -40..300_i16, 0..16_i16, 0..16_i16, 0..20_u8), 0..300),
        threshold in prop::sample::select(&[0.0_f32, 0.3, 0.5, 0.7, 1.0]),
        overlap in prop::sample::select(&[Overlap::Union, Overlap::Min]),
    ) {
        let corners = |&(x, y, w, h, _): &(i16, i16, i16, i16, u8)| [x, y, x + w * w, y + w * h].map(|v| f32::from(v) / 4.0);
        let (boxes, scores): (Vec<_>, Vec<_>) = raw.iter().map(|row| (corners(row), f32::from(row.4))).unzip();
        prop_assert_eq!(ours(&boxes, &scores, threshold, overlap).unwrap(), plain(&boxes, &scores, threshold, overlap));
    }
}

#[test]
fn malformed_input_is_an_error() {
    let unit = [0.0, 0.0, 1.0, 1.0];
    assert!(ours(&[unit], &[0.5, 0.5], 0.5, Overlap::Min).is_err());
    assert!(ours(&[unit], &[0.5], f32::NAN, Overlap::Min).is_err());
    assert!(ours(&[[0.0, f32::NAN, 1.0, 1.0]], &[0.5], 0.5, Overlap::Min).is_err());
}
