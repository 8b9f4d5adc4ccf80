//! Sums, extremes and statistics along axes.

use mtcnn::array::{ArrayError, Condition, Deviation};

use super::*;

fn first_extreme(values: &[f64], sign: f64) -> Option<usize> {
    (0..values.len()).min_by(|&a, &b| (sign * values[a]).partial_cmp(&(sign * values[b])).unwrap())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn reductions_along_an_axis_match(((ours, theirs), axis) in pairs_with_axis()) {
        let along = ours.along(&[axis as isize]).unwrap();
        let len = ours.shape()[axis];
        let by_lane = |f: &dyn Fn(Vec<f64>) -> f64| theirs.map_axis(Axis(axis), |lane| f(lane.to_vec()));
        assert_same(&along.sum(), &theirs.sum_axis(Axis(axis)));
        assert_same(&along.clone().keep_axes().mean(), &(theirs.sum_axis(Axis(axis)) / len as f64).insert_axis(Axis(axis)));
        assert_same(&along.l2_norm(), &theirs.pow2().sum_axis(Axis(axis)).sqrt());
        let number = |index: Option<usize>| index.map_or(-1.0, |index| index as f64);
        assert_same(&along.first_index(Condition::Greater(3.0)).map(number), &by_lane(&|l| number(l.iter().position(|&v| v > 3.0))));
        assert_same(&along.last_index(Condition::AbsLess(4.0)).map(number), &by_lane(&|l| number(l.iter().rposition(|v| v.abs() < 4.0))));
        if len == 0 {
            assert!(matches!(along.min(), Err(ArrayError::Empty { .. })) && along.argmax().is_err());
            return Ok(());
        }
        assert_same(&along.std(Deviation::Population), &theirs.std_axis(Axis(axis), 0.0));
        assert_same(&along.std(Deviation::Sample), &theirs.std_axis(Axis(axis), 1.0));
        assert_same(&along.min().unwrap(), &by_lane(&|l| l.into_iter().fold(f64::MAX, f64::min)));
        assert_same(&along.argmin().unwrap().map(|i| i as f64), &by_lane(&|l| number(first_extreme(&l, 1.0))));
        assert_same(&along.argmax().unwrap().map(|i| i as f64), &by_lane(&|l| number(first_extreme(&l, -1.0))));
    }

    #[test]
    fn reductions_over_everything_or_two_axes_match((ours, theirs) in pairs()) {
        let values: Vec<f64> = theirs.iter().copied().collect();
        prop_assert_eq!(ours.sum(), theirs.sum());
        prop_assert_eq!(ours.max().ok(), values.iter().copied().reduce(f64::max));
        prop_assert_eq!(ours.argmin().ok(), first_extreme(&values, 1.0));
        let matching: Vec<usize> = (0..values.len()).filter(|&i| values[i] <= -2.0).collect();
        let condition = Condition::LessOrEqual(-2.0);
        prop_assert_eq!((ours.first_index(condition), ours.last_index(condition)), (matching.first().copied(), matching.last().copied()));
        prop_assert_eq!(ours.indices_where(condition), matching);
        if ours.ndim() >= 2 {
            assert_same(&ours.along(&[-1, 0]).unwrap().sum(), &theirs.sum_axis(Axis(ours.ndim() - 1)).sum_axis(Axis(0)));
        }
    }

    #[test]
    fn argsort_is_a_stable_sort_of_each_lane(((ours, theirs), axis) in pairs_with_axis()) {
        let order = ArrayD::from(ours.argsort(axis as isize).unwrap());
        for (order, lane) in order.lanes(Axis(axis)).into_iter().zip(theirs.lanes(Axis(axis))) {
            let mut expected: Vec<i64> = (0..lane.len() as i64).collect();
            expected.sort_by_key(|&i| lane[i as usize] as i64);
            prop_assert_eq!(order.to_vec(), expected);
        }
    }
}

#[test]
fn long_runs_are_summed_accurately_and_searched_whole() {
    let mut tenths = Array::full(&[1_000_003], 0.1_f32).unwrap();
    assert!((tenths.sum() - 100_000.3).abs() < 0.5 && tenths.std(Deviation::Population) < 1e-6);
    *tenths.get_mut(&[777_777]).unwrap() = 2.0;
    let every_third = tenths.slice(&[Index::interval(None, None, 3)]).unwrap();
    assert_eq!(
        (tenths.argmax(), every_third.argmax(), every_third.max()),
        (Ok(777_777), Ok(259_259), Ok(2.0))
    );
    *tenths.get_mut(&[5000]).unwrap() = f32::NAN;
    assert!(tenths.max().unwrap().is_nan() && tenths.min().unwrap().is_nan());
    assert_eq!(tenths.argmin(), Ok(5000));
}

#[test]
fn nan_and_epsilons_have_their_stated_places() {
    let a = Array::from(vec![f32::NAN, 0.1, -0.100_001, f32::INFINITY, 0.1001]);
    assert_eq!(a.argsort(0).unwrap().to_vec(), [2, 1, 4, 3, 0]);
    for (condition, expected) in [
        (Condition::equal(0.1), &[1][..]),
        (Condition::Equal(0.1, 1e-3), &[1, 4]),
        (Condition::not_equal(0.1), &[0, 2, 3, 4]),
        (Condition::abs_equal(0.1), &[1, 2]),
        (Condition::abs_not_equal(0.1), &[0, 3, 4]),
        (Condition::Less(0.1), &[2]),
        (Condition::GreaterOrEqual(0.1), &[1, 3, 4]),
        (Condition::AbsGreater(0.1), &[2, 3, 4]),
        (Condition::AbsLessOrEqual(0.1), &[1]),
        (Condition::AbsGreaterOrEqual(1.0), &[3]),
        (Condition::IsNan, &[0]),
        (Condition::IsInfinite, &[3]),
        (Condition::IsFinite, &[1, 2, 4]),
    ] {
        assert_eq!(a.indices_where(condition), expected, "{condition:?}");
    }
}
