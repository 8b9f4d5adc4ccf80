//! Rust's operators on arrays.

use std::ops::{self, Deref, DerefMut};

use super::element::Arithmetic;
use super::{Array, ArrayBase, Number, Operand, Result};

#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

macro_rules! operator {
    ($($op:ident $method:ident, $assign:ident $assign_method:ident, $function:ident;)*) => {$(
        /// # Panics
        /// If the shapes do not broadcast. [`ArrayBase::apply`] returns an error instead.
        impl<T: Number, S: Deref<Target = [T]>, R: Operand<T>> ops::$op<R> for &ArrayBase<S> {
            type Output = Array<T>;
            #[track_caller]
            fn $method(self, other: R) -> Array<T> {
                or_panic(self.zip_map(other, T::$function))
            }
        }

        /// Reuses the array's buffer where the result has its shape.
        ///
        /// # Panics
        /// If the shapes do not broadcast. [`ArrayBase::apply`] returns an error instead.
        impl<T: Number, R: Operand<T>> ops::$op<R> for Array<T> {
            type Output = Array<T>;
            #[track_caller]
            fn $method(mut self, other: R) -> Array<T> {
                match self.zip_in_place(&other.as_view(), T::$function) {
                    Ok(()) => self,
                    Err(_) => ops::$op::$method(&self, other),
                }
            }
        }

        /// # Panics
        /// If the right side does not broadcast to the left. [`ArrayBase::apply_in_place`]
        /// returns an error instead.
        impl<T: Number, S: DerefMut<Target = [T]>, R: Operand<T>> ops::$assign<R> for ArrayBase<S> {
            #[track_caller]
            fn $assign_method(&mut self, other: R) {
                or_panic(self.zip_in_place(other, T::$function));
            }
        }

        operator!(@scalar_first $op $method $function: f32, f64, u8, i64);
    )*};
    (@scalar_first $op:ident $method:ident $function:ident: $($type:ty),*) => {$(
        impl<S: Deref<Target = [$type]>> ops::$op<&ArrayBase<S>> for $type {
            type Output = Array<$type>;
            fn $method(self, array: &ArrayBase<S>) -> Array<$type> {
                array.map(|value| self.$function(value))
            }
        }
    )*};
}

operator! {
    Add add, AddAssign add_assign, plus;
    Sub sub, SubAssign sub_assign, minus;
    Mul mul, MulAssign mul_assign, times;
    Div div, DivAssign div_assign, over;
    Rem rem, RemAssign rem_assign, modulo;
}

impl<T: Number, S: Deref<Target = [T]>> ops::Neg for &ArrayBase<S> {
    type Output = Array<T>;
    fn neg(self) -> Array<T> {
        self.map(T::negated)
    }
}

impl<T: Number> ops::Neg for Array<T> {
    type Output = Self;
    fn neg(mut self) -> Self {
        self.negate_in_place();
        self
    }
}
