//! Where each element of an array lives. Sizes are checked here, once.

use smallvec::{SmallVec, smallvec};

use super::{ArrayError, Result};

pub(super) type Dims<T> = SmallVec<[T; 4]>;

/// The order of elements in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The last axis varies fastest, as in C.
    RowMajor,
    /// The first axis varies fastest, as in Fortran.
    ColumnMajor,
}

/// A shape, with the strides and offset (in elements) that place it in a buffer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    pub(super) shape: Dims<usize>,
    pub(super) strides: Dims<isize>,
    pub(super) offset: usize,
}

/// Empty axes count as 1 in the check, so that no subset of the axes overflows either.
pub(super) fn check_size(shape: &[usize]) -> Result<()> {
    let mut sides = shape.iter().map(|&side| isize::try_from(side.max(1)).ok());
    let size = sides.try_fold(1_isize, |size, side| size.checked_mul(side?));
    size.map(drop).ok_or_else(|| ArrayError::overflow(shape))
}

/// A position from the start, or if negative from the end.
pub(super) fn from_either_end(position: isize, len: usize) -> Option<usize> {
    let resolved = if position < 0 { len.checked_add_signed(position)? } else { position as usize };
    (resolved < len).then_some(resolved)
}

pub(super) fn broadcast_shape(left: &[usize], right: &[usize]) -> Result<Dims<usize>> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = Dims::from_slice(long);
    for (side, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        match (*side, other) {
            (1, _) => *side = other,
            (a, b) if a == b || b == 1 => {}
            _ => return Err(ArrayError::mismatch(left, right)),
        }
    }
    Ok(shape)
}

impl Layout {
    /// The layout of a packed array.
    pub fn new(shape: &[usize], order: Order) -> Result<Self> {
        check_size(shape)?;
        Ok(match order {
            Order::RowMajor => Self::packed(shape),
            Order::ColumnMajor => {
                Self::packed(&shape.iter().rev().copied().collect::<Dims<_>>()).transposed()
            }
        })
    }

    /// Row-major, for a shape that is known not to overflow.
    pub(super) fn packed(shape: &[usize]) -> Self {
        let mut strides: Dims<isize> = smallvec![1; shape.len()];
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis] * shape[axis].max(1) as isize;
        }
        Self { shape: shape.into(), strides, offset: 0 }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The distance between neighbours along each axis.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// Where the first element is.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether the elements lie in this order with no gaps. An empty array's do.
    pub fn is_contiguous(&self, order: Order) -> bool {
        let mut expected = 1;
        let follows = |(&side, &stride): (&usize, &isize)| {
            let fits = side == 1 || stride == expected;
            expected *= side as isize;
            fits
        };
        let mut axes = self.shape.iter().zip(&self.strides);
        self.len() == 0
            || match order {
                Order::RowMajor => axes.rev().all(follows),
                Order::ColumnMajor => axes.all(follows),
            }
    }

    /// Whether the transpose is the faster one to walk.
    pub(super) fn prefers_columns(&self) -> bool {
        !self.is_contiguous(Order::RowMajor) && self.is_contiguous(Order::ColumnMajor)
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn axis(&self, axis: isize) -> Result<usize> {
        from_either_end(axis, self.shape.len())
            .ok_or_else(|| ArrayError::bad_axis(axis, &self.shape))
    }

    pub(super) fn distinct_axes(&self, axes: &[isize]) -> Result<Dims<usize>> {
        let mut resolved = Dims::new();
        for &axis in axes {
            let index = self.axis(axis)?;
            if resolved.contains(&index) {
                return Err(ArrayError::bad_axis(axis, &self.shape));
            }
            resolved.push(index);
        }
        Ok(resolved)
    }

    pub(super) fn locate(&self, position: &[usize]) -> Option<usize> {
        let inside = position.len() == self.shape.len()
            && position.iter().zip(&self.shape).all(|(at, side)| at < side);
        let steps = position.iter().zip(&self.strides).map(|(&at, stride)| at as isize * stride);
        inside.then(|| self.offset.wrapping_add_signed(steps.sum()))
    }

    pub(super) fn with_axes(&self, axes: impl Iterator<Item = usize>) -> Self {
        let (shape, strides) = axes.map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, offset: self.offset }
    }

    pub(super) fn transposed(&self) -> Self {
        self.with_axes((0..self.shape.len()).rev())
    }

    /// Surplus leading axes of length 1 are dropped, as numpy does on assignment.
    pub(super) fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let mut strides: Dims<isize> = smallvec![0; shape.len()];
        let mut targets = shape.iter().zip(&mut strides).rev();
        for (&side, &stride) in self.shape.iter().zip(&self.strides).rev() {
            match targets.next() {
                Some((&wanted, slot)) if wanted == side => *slot = stride,
                _ if side == 1 => {}
                _ => return Err(ArrayError::mismatch(&self.shape, shape)),
            }
        }
        check_size(shape)?;
        Ok(Self { shape: shape.into(), strides, offset: self.offset })
    }

    pub(super) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let mut result = Self { offset: self.offset, ..Self::new(shape, Order::RowMajor)? };
        if result.len() != self.len() {
            return Err(ArrayError::mismatch(&self.shape, shape));
        }
        if self.len() == 0 {
            return Ok(result);
        }
        // Each new axis must be cut from one evenly strided run of the old ones.
        let mut runs = merged_axes([self]);
        let mut left = 1;
        let mut stride = 1;
        for (&side, slot) in shape.iter().zip(&mut result.strides).rev() {
            if left == 1 && side > 1 {
                (left, [stride]) = runs.pop().unwrap_or((1, [1]));
            }
            if left % side != 0 {
                return Err(self.needs_copy());
            }
            *slot = stride;
            left /= side;
            stride = stride.wrapping_mul(side as isize);
        }
        Ok(result)
    }

    pub(super) fn needs_copy(&self) -> ArrayError {
        ArrayError::NeedsCopy { shape: self.shape.to_vec(), strides: self.strides.to_vec() }
    }
}

/// The length and strides of each axis, after joining neighbours that every layout steps through
/// evenly. The layouts share one shape.
pub(super) fn merged_axes<const N: usize>(layouts: [&Layout; N]) -> Dims<(usize, [isize; N])> {
    let mut axes: Dims<(usize, [isize; N])> = Dims::new();
    for (axis, &side) in layouts[0].shape.iter().enumerate().filter(|(_, side)| **side != 1) {
        let strides = layouts.map(|layout| layout.strides[axis]);
        match axes.last_mut() {
            Some(outer) if outer.1 == strides.map(|s| s.wrapping_mul(side as isize)) => {
                *outer = (outer.0 * side, strides);
            }
            _ => axes.push((side, strides)),
        }
    }
    axes
}
