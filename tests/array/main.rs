//! The array core against ndarray, over random shapes, strides and slices.

#[cfg(feature = "gpu")]
mod device;
mod indexing;
mod layout;
mod maths;
mod reductions;

use mtcnn::array::{Array, Index, Order};
use ndarray::{ArrayD, Axis, ShapeBuilder, Slice};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The same array in both libraries, each built by its own slicing and permuting.
type Pair = (Array<f64>, ArrayD<f64>);

fn pair_of(shape: Vec<usize>) -> impl Strategy<Value = Pair> {
    let axes: Vec<usize> = (0..shape.len()).collect();
    let steps = vec(prop::sample::select(&[1_isize, 1, 1, -1, 2, -2]), shape.len());
    (Just(axes).prop_shuffle(), steps, any::<bool>(), 1..1000_usize).prop_map(
        move |(axes, steps, by_columns, seed)| {
            let mut stored = vec![0; shape.len()];
            for (new, &old) in axes.iter().enumerate() {
                stored[old] = shape[new] * steps[new].unsigned_abs();
            }
            let values: Vec<f64> = (0..stored.iter().product())
                .map(|i: usize| ((i + seed).pow(2) % 23) as f64 - 11.0)
                .collect();
            let mut theirs =
                ArrayD::from_shape_vec(stored.clone().set_f(by_columns), values.clone())
                    .unwrap()
                    .permuted_axes(axes.clone());
            steps.iter().enumerate().for_each(|(axis, &step)| {
                theirs.slice_axis_inplace(Axis(axis), Slice::new(0, None, step))
            });
            let order = if by_columns { Order::ColumnMajor } else { Order::RowMajor };
            let axes: Vec<isize> = axes.iter().map(|&axis| axis as isize).collect();
            let indices: Vec<Index> =
                steps.iter().map(|&step| Index::interval(None, None, step)).collect();
            let ours = Array::from_buffer(&stored, order, values).unwrap().permute(&axes).unwrap();
            (ours.into_slice(&indices).unwrap(), theirs)
        },
    )
}

/// Includes empty and zero-dimensional arrays.
fn shapes() -> impl Strategy<Value = Vec<usize>> {
    vec(prop::sample::select(&[0_usize, 1, 1, 2, 2, 3, 3, 4, 5]), 0..5)
}

fn pairs() -> impl Strategy<Value = Pair> {
    shapes().prop_flat_map(pair_of)
}

fn pairs_with_axis() -> impl Strategy<Value = (Pair, usize)> {
    let with_axes = pairs().prop_filter("needs an axis", |(ours, _)| ours.ndim() > 0);
    (with_axes, any::<usize>()).prop_map(|(pair, axis)| (pair.clone(), axis % pair.0.ndim()))
}

#[track_caller]
fn assert_same<S: std::ops::Deref<Target = [f64]>>(
    ours: &mtcnn::array::ArrayBase<S>,
    theirs: &ArrayD<f64>,
) {
    assert_eq!(ours.shape(), theirs.shape());
    let close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-9 || (a.is_nan() && b.is_nan());
    assert!(ours.to_vec().iter().zip(theirs).all(close), "{ours:?} is not {theirs:?}");
}

fn counting(shape: &[usize]) -> Array<i64> {
    Array::from_vec(shape, (0..shape.iter().product::<usize>() as i64).collect()).unwrap()
}
