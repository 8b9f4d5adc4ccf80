//! Element-wise operations and broadcasting.

use mtcnn::array::{BinaryOp, merge_max, merge_mean, merge_sum};
use ndarray::Zip;

use super::*;

/// A pair, and another that broadcasts to it.
fn operands() -> impl Strategy<Value = (Pair, Pair)> {
    (shapes(), 0..3_usize, any::<u8>()).prop_flat_map(|(shape, dropped, ones)| {
        let smaller = shape
            .iter()
            .enumerate()
            .skip(dropped)
            .map(|(axis, &side)| if ones >> axis & 1 == 1 { 1 } else { side });
        (pair_of(shape.clone()), pair_of(smaller.collect()))
    })
}

type Definition = fn(f64, f64) -> f64;
const OPERATIONS: [(BinaryOp, Definition); 9] = [
    (BinaryOp::Add, |a, b| a + b),
    (BinaryOp::Subtract, |a, b| a - b),
    (BinaryOp::Multiply, |a, b| a * b),
    (BinaryOp::Divide, |a, b| a / b),
    (BinaryOp::Remainder, |a, b| a - b * (a / b).floor()),
    (BinaryOp::ReverseSubtract, |a, b| b - a),
    (BinaryOp::ReverseDivide, |a, b| b / a),
    (BinaryOp::Minimum, f64::min),
    (BinaryOp::Maximum, f64::max),
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_operation_matches(((a, their_a), (b, their_b)) in operands()) {
        for (op, f) in OPERATIONS {
            let expected = Zip::from(&their_a).and_broadcast(&their_b).map_collect(|&a, &b| f(a, b));
            assert_same(&a.apply(op, &b).unwrap(), &expected);
            assert_same(&a.apply(op, -3.0).unwrap(), &their_a.mapv(|a| f(a, -3.0)));
            let mut changed = a.clone();
            changed.apply_in_place(op, &b).unwrap();
            assert_same(&changed, &expected);
        }
    }

    #[test]
    fn operators_match(((mut a, mut their_a), (b, their_b)) in operands()) {
        assert_same(&(b.clone() - &a), &(&their_b - &their_a));
        assert_same(&(2.0 / &-&a), &(2.0 / &-&their_a));
        assert_same(&a.abs().sqrt(), &their_a.abs().sqrt());
        a *= &b;
        their_a *= &their_b;
        a.negate_in_place();
        a.sqrt_in_place();
        assert_same(&a, &(-their_a).sqrt());
    }

    #[test]
    fn merging_matches(((a, their_a), (b, their_b)) in shapes().prop_flat_map(|s| (pair_of(s.clone()), pair_of(s)))) {
        let parts = [a.view(), b.view()];
        assert_same(&merge_sum(&parts).unwrap(), &(&their_a + &their_b));
        assert_same(&merge_mean(&parts).unwrap(), &((&their_a + &their_b) / 2.0));
        assert_same(&merge_max(&parts).unwrap(), &Zip::from(&their_a).and(&their_b).map_collect(|a, &b| a.max(b)));
    }
}

#[test]
fn maximum_and_minimum_change_only_what_they_should() {
    let mut a = Array::from(vec![1_i64, 3, 5, 7]);
    let b = Array::from(vec![2, 2, 6, 6]);
    assert_eq!(a.maximum(&b).unwrap().to_vec(), [2, 3, 6, 7]);
    assert_eq!(a.minimum(&b).unwrap().to_vec(), [1, 2, 5, 6]);
    assert_eq!((a.to_vec(), b.to_vec()), (vec![1, 3, 5, 7], vec![2, 2, 6, 6]));
    a.maximum_in_place(&b).unwrap();
    a.minimum_in_place(6).unwrap();
    assert_eq!(a.to_vec(), [2, 3, 6, 6]);
    assert!(
        BinaryOp::Maximum.apply(f32::NAN, 1.0).is_nan()
            && BinaryOp::Minimum.apply(1.0, f32::NAN).is_nan()
    );
}

#[test]
fn integers_follow_numpy() {
    let a = Array::from(vec![7, -7, 7, 5, i64::MIN]);
    let b = Array::from(vec![2, 2, -2, 0, -1]);
    assert_eq!((&a / &b).to_vec(), [3, -4, -4, 0, i64::MIN]);
    assert_eq!((&a % &b).to_vec(), [1, 1, -1, 0, 0]);
    let bytes = Array::from(vec![200_u8, 100]);
    assert_eq!(((&bytes + 100).to_vec(), bytes.sum(), bytes.mean()), (vec![44, 200], 300, 150.0));
    assert_eq!(Array::from(vec![true, false, true]).sum(), 2);
}

#[test]
#[should_panic(expected = "[2, 3] and [4]")]
fn an_operator_panics_with_the_shapes() {
    let _ = &counting(&[2, 3]) + &counting(&[4]);
}
