//! Tests of single elements, for masks and searches.

use super::Element;

/// A test of one element, made in `f64`. NaN passes only `IsNan`, `NotEqual` and `AbsNotEqual`.
///
/// A bound is first rounded to the array's precision, so `0.1` means the same as an `f32`'s `0.1`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// `x < bound`
    Less(f64),
    /// `x <= bound`
    LessOrEqual(f64),
    /// `x > bound`
    Greater(f64),
    /// `x >= bound`
    GreaterOrEqual(f64),
    /// `|x - value| <= epsilon`, for `(value, epsilon)`.
    Equal(f64, f64),
    /// The opposite of `Equal`.
    NotEqual(f64, f64),
    /// `|x| < bound`
    AbsLess(f64),
    /// `|x| <= bound`
    AbsLessOrEqual(f64),
    /// `|x| > bound`
    AbsGreater(f64),
    /// `|x| >= bound`
    AbsGreaterOrEqual(f64),
    /// `Equal`, of `|x|`.
    AbsEqual(f64, f64),
    /// `NotEqual`, of `|x|`.
    AbsNotEqual(f64, f64),
    /// Not a number.
    IsNan,
    /// Either infinity.
    IsInfinite,
    /// Neither NaN nor infinite.
    IsFinite,
}

impl Condition {
    /// The epsilon of [`equal`](Self::equal) and its kin.
    pub const EPSILON: f64 = 1e-5;

    /// `Equal` within the default epsilon.
    pub fn equal(value: f64) -> Self {
        Self::Equal(value, Self::EPSILON)
    }

    /// `NotEqual` within the default epsilon.
    pub fn not_equal(value: f64) -> Self {
        Self::NotEqual(value, Self::EPSILON)
    }

    /// `AbsEqual` within the default epsilon.
    pub fn abs_equal(value: f64) -> Self {
        Self::AbsEqual(value, Self::EPSILON)
    }

    /// `AbsNotEqual` within the default epsilon.
    pub fn abs_not_equal(value: f64) -> Self {
        Self::AbsNotEqual(value, Self::EPSILON)
    }

    /// Whether an element passes.
    pub fn holds<T: Element>(self, element: T) -> bool {
        let x = element.to_f64();
        let rounded = |bound| <T::Real as super::Float>::from_f64(bound).to_f64();
        let near = |x: f64, value, epsilon| x == value || (x - rounded(value)).abs() <= epsilon;
        match self {
            Self::Less(bound) => x < rounded(bound),
            Self::LessOrEqual(bound) => x <= rounded(bound),
            Self::Greater(bound) => x > rounded(bound),
            Self::GreaterOrEqual(bound) => x >= rounded(bound),
            Self::Equal(value, epsilon) => near(x, value, epsilon),
            Self::NotEqual(value, epsilon) => !near(x, value, epsilon),
            Self::AbsLess(bound) => x.abs() < rounded(bound),
            Self::AbsLessOrEqual(bound) => x.abs() <= rounded(bound),
            Self::AbsGreater(bound) => x.abs() > rounded(bound),
            Self::AbsGreaterOrEqual(bound) => x.abs() >= rounded(bound),
            Self::AbsEqual(value, epsilon) => near(x.abs(), value, epsilon),
            Self::AbsNotEqual(value, epsilon) => !near(x.abs(), value, epsilon),
            Self::IsNan => x.is_nan(),
            Self::IsInfinite => x.is_infinite(),
            Self::IsFinite => x.is_finite(),
        }
    }
}
