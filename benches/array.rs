//! The array core beside ndarray, on a million contiguous `f32`: `cargo bench --bench array`

use std::hint::black_box;
use std::time::{Duration, Instant};

use mtcnn::array::{Array, Deviation};
use ndarray::{Array2, Axis, Zip};

fn time<T>(work: &mut impl FnMut() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

/// Takes turns, and keeps each side's best.
fn compare<A, B>(name: &str, mut ours: impl FnMut() -> A, mut theirs: impl FnMut() -> B) {
    let mut our_best = Duration::MAX;
    let mut their_best = Duration::MAX;
    for _ in 0..150 {
        our_best = our_best.min(time(&mut ours));
        their_best = their_best.min(time(&mut theirs));
    }
    println!(
        "{name:18} {our_best:>10.1?} {their_best:>10.1?} {:6.2}",
        our_best.div_duration_f64(their_best)
    );
}

fn main() {
    let make = |step: usize| {
        Array2::from_shape_fn((1000, 1000), |(y, x)| ((y * 1000 + x) * step % 1009) as f32 + 1.0)
    };
    let x = make(7);
    let y = make(13);
    let mut z = make(3);
    let a = Array::from(x.clone());
    let b = Array::from(y.clone());
    let mut c = Array::from(z.clone());
    println!("{:18} {:>10} {:>10} {:>6}", "", "ours", "ndarray", "ratio");
    compare("add", || &a + &b, || &x + &y);
    compare("divide", || &a / &b, || &x / &y);
    compare("multiply by scalar", || &a * 2.0, || &x * 2.0);
    compare("add in place", || c += &b, || z += &y);
    compare("maximum", || a.maximum(&b), || Zip::from(&x).and(&y).map_collect(|x, &y| x.max(y)));
    compare("sqrt", || a.sqrt(), || x.sqrt());
    compare("abs", || a.abs(), || x.abs());
    compare("sum", || a.sum(), || x.sum());
    compare("mean", || a.mean(), || x.mean());
    compare("std", || a.std(Deviation::Population), || x.std(0.0));
    compare("max", || a.max(), || x.fold(f32::MIN, |best, &x| best.max(x)));
    compare("l2 norm", || a.l2_norm(), || x.flatten().dot(&x.flatten()).sqrt());
    let first_largest =
        |best: (usize, f32), (index, &x): (usize, &f32)| if x > best.1 { (index, x) } else { best };
    compare("argmax", || a.argmax(), || x.iter().enumerate().fold((0, f32::MIN), first_largest));
    for axis in [0, 1] {
        compare(
            &format!("sum along axis {axis}"),
            || a.along(&[axis]).map(|a| a.sum()),
            || x.sum_axis(Axis(axis as usize)),
        );
    }
}
