//! The numeric routines against finite differences, ndarray and values worked out by hand.

use mtcnn::array::{Array, ArrayError};
use mtcnn::numeric::*;
use ndarray::{ArrayD, Axis};
use proptest::prelude::*;

const EPSILON: f64 = 1e-8;

fn rows(values: &[f64]) -> Array<f64> {
    Array::from_vec(&[values.len() / 3, 3], values.to_vec()).unwrap()
}

#[track_caller]
fn assert_close(found: &Array<f64>, expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    assert!(
        found.to_vec().iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?} is not {expected:?}"
    );
}

fn finite_differences(at: &[f64], loss: impl Fn(&Array<f64>) -> Array<f64>) -> Vec<f64> {
    let nudged = |index: usize, by: f64| {
        let mut values = at.to_vec();
        values[index] += by;
        loss(&rows(&values)).sum()
    };
    (0..at.len()).map(|index| (nudged(index, 1e-6) - nudged(index, -1e-6)) / 2e-6).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn gradients_match_finite_differences(a in prop::array::uniform9(-3.0..3.0), b in prop::array::uniform9(-3.0..3.0)) {
        let x = rows(&a);
        let y = rows(&b);
        let mask = Array::from(vec![1.0, 0.0, 0.5]);
        let expected = finite_differences(&a, |x| l2_distance(&x.view(), &y.view()).unwrap());
        assert_close(&l2_distance_gradient(&x.view(), &y.view(), EPSILON).unwrap(), &expected, 1e-5);
        // The large epsilon puts some rows under the floor.
        for (mask, epsilon) in [(None, EPSILON), (Some(&mask.view()), 2.5)] {
            let expected = finite_differences(&a, |x| cosine_proximity(&y.view(), &x.view(), mask, epsilon).unwrap());
            assert_close(&cosine_proximity_gradient(&y.view(), &x.view(), mask, epsilon).unwrap(), &expected, 1e-5);
        }
    }

    #[test]
    fn statistics_over_batches_equal_those_of_the_whole(values in prop::array::uniform30(-9.0..9.0), split in 0..=10_usize) {
        let mut range = MinMaxStats::new();
        let mut moments = MeanStdStats::new();
        for batch in [rows(&values[..3 * split]), rows(&values[3 * split..])] {
            range.add(&batch.view(), None).unwrap();
            moments.add(&batch.view(), None).unwrap();
        }
        let whole = ArrayD::from(rows(&values));
        let column = |array: ArrayD<f64>| array.into_iter().collect::<Vec<_>>();
        assert_close(range.min().unwrap(), &column(whole.fold_axis(Axis(0), f64::MAX, |a, &b| a.min(b))), 0.0);
        assert_close(range.max().unwrap(), &column(whole.fold_axis(Axis(0), f64::MIN, |a, &b| a.max(b))), 0.0);
        assert_close(moments.mean().unwrap(), &column(whole.mean_axis(Axis(0)).unwrap()), 1e-12);
        assert_close(&moments.std(EPSILON).unwrap(), &column(whole.std_axis(Axis(0), 0.0)), 1e-12);
    }
}

#[test]
fn known_values_and_safety_at_zero() {
    let a = rows(&[3.0, 4.0, 0.0, 0.0, 0.0, 0.0]);
    let b = rows(&[3.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let a = a.view();
    let b = b.view();
    assert_close(&l2_normalize(&a, EPSILON).unwrap(), &[0.6, 0.8, 0.0, 0.0, 0.0, 0.0], 1e-12);
    assert_close(&l2_distance(&a, &b).unwrap(), &[4.0, 0.0], 0.0);
    assert_close(&l2_distance_gradient(&a, &a, EPSILON).unwrap(), &[0.0; 6], 0.0);
    assert_close(&cosine_proximity(&a, &b, None, EPSILON).unwrap(), &[-0.6, 0.0], 1e-12);
    assert!(cosine_proximity_gradient(&a, &b, None, EPSILON).unwrap().sum().is_finite());
    assert!(matches!(
        cosine_proximity(&a, &b, Some(&a), EPSILON),
        Err(ArrayError::ShapeMismatch { .. })
    ));
}

#[test]
fn masked_rows_are_left_out_and_spreads_are_floored() {
    let batch = rows(&[1.0, 5.0, 0.0, 99.0, 99.0, 99.0, 3.0, 5.0, 4.0]);
    let mask = Array::from(vec![1.0, 0.0, 1.0]);
    let mut range = MinMaxStats::new();
    let mut moments = MeanStdStats::new();
    range.add(&batch.view(), Some(&(&mask * 0.0).view())).unwrap();
    assert!(range.min().is_none() && moments.mean().is_none());
    range.add(&batch.view(), Some(&mask.view())).unwrap();
    moments.add(&batch.view(), Some(&mask.view())).unwrap();
    assert_close(&range.range(0.01).unwrap(), &[2.0, 0.01, 4.0], 0.0);
    assert_close(&moments.std(0.01).unwrap(), &[1.0, 0.01, 2.0], 0.0);
    assert!(range.add(&Array::zeros(&[2, 1]).unwrap().view(), None).is_err());
}

#[test]
fn amsgrad_matches_two_steps_by_hand() {
    let mut optimiser = AmsGrad::new(&[1], 0.1).unwrap();
    optimiser.beta1 = 0.5;
    optimiser.beta2 = 0.75;
    optimiser.epsilon = 0.0;
    // m = 1, v = v_hat = 1, and the correction is sqrt(0.25) / 0.5.
    assert_close(&optimiser.step(&Array::from(vec![2.0]).view()).unwrap(), &[0.1], 1e-12);
    // m = 0.5 and v falls to 0.75, but v_hat stays 1. The correction is sqrt(0.4375) / 0.75.
    assert_close(&optimiser.step(&Array::from(vec![0.0]).view()).unwrap(), &[0.044_095_855], 1e-9);
}

#[test]
fn amsgrad_minimises_a_quadratic() {
    let target = Array::from(vec![3.0, -1.0, 0.5]);
    let mut x = Array::zeros(&[3]).unwrap();
    let mut optimiser = AmsGrad::new(&[3], 0.1).unwrap();
    for _ in 0..500 {
        let update = optimiser.step(&((&x - &target) * 2.0).view()).unwrap();
        x -= &update;
    }
    assert_close(&x, &target.to_vec(), 1e-6);
}
