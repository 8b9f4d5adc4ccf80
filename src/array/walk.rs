//! The one mechanism for strided iteration: every operation is a loop over runs.

use smallvec::smallvec;

use super::layout::{Dims, Layout, merged_axes};

/// Evenly spaced elements of one operand.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub start: usize,
    pub stride: isize,
    pub len: usize,
}

impl Run {
    #[inline]
    pub fn offsets(self) -> impl Iterator<Item = usize> {
        (0..self.len).map(move |i| self.start.wrapping_add_signed(i as isize * self.stride))
    }

    /// The run as a range, which is what a `stride` of 1 makes it.
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.start + self.len
    }
}

/// Visits layouts of one shape together, in row-major order, in runs as long as possible.
#[inline]
pub(super) fn walk<const N: usize>(layouts: [&Layout; N], mut visit: impl FnMut([Run; N])) {
    if layouts[0].len() == 0 {
        return;
    }
    let mut outer = merged_axes(layouts);
    let (len, strides) = outer.pop().unwrap_or((1, [1; N]));
    let mut runs: [Run; N] =
        std::array::from_fn(|i| Run { start: layouts[i].offset, stride: strides[i], len });
    let mut position: Dims<usize> = smallvec![0; outer.len()];
    'runs: loop {
        visit(runs);
        for (at, &(side, strides)) in position.iter_mut().zip(&outer).rev() {
            *at = if *at + 1 == side { 0 } else { *at + 1 };
            let steps = if *at == 0 { 1 - side as isize } else { 1 };
            for (run, stride) in runs.iter_mut().zip(strides) {
                run.start = run.start.wrapping_add_signed(steps * stride);
            }
            if *at != 0 {
                continue 'runs;
            }
        }
        return;
    }
}
