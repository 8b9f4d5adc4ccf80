//! The AMSGrad optimiser.

use super::{Result, same_shape};
use crate::array::{Array, ArrayView, Float};

/// The AMSGrad optimiser (Reddi, Kale and Kumar, 2018) for one array of parameters.
#[derive(Debug, Clone)]
pub struct AmsGrad<T: Float> {
    /// The step size.
    pub learning_rate: f64,
    /// The decay of the gradient's running mean: 0.9 at first.
    pub beta1: f64,
    /// The decay of the squared gradient's running mean: 0.999 at first.
    pub beta2: f64,
    /// Added to the divisor: 1e-8 at first.
    pub epsilon: f64,
    steps: f64,
    m: Array<T>,
    v: Array<T>,
    v_hat: Array<T>,
}

impl<T: Float> AmsGrad<T> {
    /// An optimiser for parameters of this shape.
    pub fn new(shape: &[usize], learning_rate: f64) -> Result<Self> {
        let zeros = Array::zeros(shape)?;
        let m = zeros.clone();
        let v = zeros.clone();
        let v_hat = zeros;
        Ok(Self { learning_rate, beta1: 0.9, beta2: 0.999, epsilon: 1e-8, steps: 0.0, m, v, v_hat })
    }

    /// Takes in a gradient, and returns the update to subtract from the parameters:
    /// `lr * sqrt(1 - b2^t) / (1 - b1^t) * m / (sqrt(v_hat) + eps)`.
    pub fn step(&mut self, gradient: &ArrayView<T>) -> Result<Array<T>> {
        same_shape(self.m.shape(), gradient.shape())?;
        self.steps += 1.0;
        self.m *= T::from_f64(self.beta1);
        self.m += &(gradient * T::from_f64(1.0 - self.beta1));
        self.v *= T::from_f64(self.beta2);
        self.v += &(gradient * gradient * T::from_f64(1.0 - self.beta2));
        self.v_hat.maximum_in_place(&self.v)?;
        let correction =
            (1.0 - self.beta2.powf(self.steps)).sqrt() / (1.0 - self.beta1.powf(self.steps));
        let divisor = self.v_hat.sqrt() + T::from_f64(self.epsilon);
        Ok(&self.m * T::from_f64(self.learning_rate * correction) / &divisor)
    }
}
