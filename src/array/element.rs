//! What an element can do.

use std::fmt::Debug;

mod sealed {
    /// The scalar operations. They stay private so that more can be added.
    pub trait Arithmetic: Copy {
        fn plus(self, other: Self) -> Self;
        fn minus(self, other: Self) -> Self;
        fn times(self, other: Self) -> Self;
        fn over(self, other: Self) -> Self;
        fn modulo(self, other: Self) -> Self;
        fn negated(self) -> Self;
        fn magnitude(self) -> Self;
    }

    pub trait Root {
        fn root(self) -> Self;
    }

    pub trait Sealed {}
}
pub(super) use sealed::{Arithmetic, Root};

/// `f32`, `f64`, `u8`, `i64` or `bool`: what can be compared, searched and reduced.
pub trait Element: Copy + Default + PartialOrd + Debug + sealed::Sealed + 'static {
    /// The type of a sum: `i64` for integers and `bool`.
    type Sum: Number;
    /// The type of a mean, deviation or norm: `f64` for integers and `bool`.
    type Real: Float;
    /// The value as a term of a sum.
    fn to_sum(self) -> Self::Sum;
    /// The value as a real number.
    fn to_real(self) -> Self::Real;
    /// The nearest `f64`.
    fn to_f64(self) -> f64;
}

/// An element with arithmetic. As in numpy, integers wrap, divide towards negative infinity and
/// give 0 on division by zero, and a remainder has its divisor's sign.
pub trait Number: Element + Arithmetic {}

/// `f32` or `f64`.
pub trait Float: Number + Element<Sum = Self, Real = Self> + Root {
    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
}

#[inline]
pub(super) fn is_nan<T: Element>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// NaN wins, as in numpy.
#[inline]
pub(super) fn larger<T: Element>(a: T, b: T) -> T {
    if (a > b) | is_nan(a) { a } else { b }
}

#[inline]
pub(super) fn smaller<T: Element>(a: T, b: T) -> T {
    if (a < b) | is_nan(a) { a } else { b }
}

macro_rules! element {
    ($($type:ty: $sum:ty, $real:ty);*) => {$(
        impl sealed::Sealed for $type {}
        impl Element for $type {
            type Sum = $sum;
            type Real = $real;
            #[inline]
            fn to_sum(self) -> $sum { self.into() }
            #[inline]
            fn to_real(self) -> $real { self.to_sum() as $real }
            #[inline]
            fn to_f64(self) -> f64 { self.to_sum() as f64 }
        }
    )*};
}
element!(f32: f32, f32; f64: f64, f64; u8: i64, f64; i64: i64, f64; bool: i64, f64);

macro_rules! float {
    ($($type:ty),*) => {$(
        impl Number for $type {}
        impl Float for $type {
            #[inline]
            fn from_f64(value: f64) -> Self { value as Self }
        }
        impl Root for $type {
            #[inline]
            fn root(self) -> Self { self.sqrt() }
        }
        impl Arithmetic for $type {
            #[inline]
            fn plus(self, other: Self) -> Self { self + other }
            #[inline]
            fn minus(self, other: Self) -> Self { self - other }
            #[inline]
            fn times(self, other: Self) -> Self { self * other }
            #[inline]
            fn over(self, other: Self) -> Self { self / other }
            #[inline]
            fn modulo(self, other: Self) -> Self {
                let rest = self % other;
                if rest != 0.0 && (rest < 0.0) != (other < 0.0) { rest + other } else { rest }
            }
            #[inline]
            fn negated(self) -> Self { -self }
            #[inline]
            fn magnitude(self) -> Self { self.abs() }
        }
    )*};
}
float!(f32, f64);

macro_rules! integer {
    ($($type:ty),*) => {$(
        impl Number for $type {}
        impl Arithmetic for $type {
            #[inline]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline]
            fn over(self, other: Self) -> Self {
                if other == 0 {
                    return 0;
                }
                let rounded_up = self.wrapping_rem(other) != 0 && (self ^ other).to_sum() < 0;
                self.wrapping_div(other) - Self::from(rounded_up)
            }
            #[inline]
            fn modulo(self, other: Self) -> Self {
                if other == 0 { 0 } else { self.minus(self.over(other).times(other)) }
            }
            #[inline]
            fn negated(self) -> Self { self.wrapping_neg() }
            #[inline]
            fn magnitude(self) -> Self { self.to_sum().wrapping_abs() as Self }
        }
    )*};
}
integer!(u8, i64);
