//! Arrays of `f32` on a device: a buffer and a [`Layout`], and one kernel that follows strides.

use std::fmt;

use super::{Commands, Device};
use crate::array::layout::broadcast_shape;
use crate::array::{
    Array, ArrayError, BinaryOp, Index, Layout, Operand, Order, OutOfRange, Result,
};

/// An array in a [`Device`]'s memory. Work on it is queued, and only [`download`](Self::download)
/// waits. A clone or a slice shares its elements, so assigning to one changes the other.
#[derive(Clone)]
pub struct DeviceArray {
    device: Device,
    buffer: wgpu::Buffer,
    layout: Layout,
}

/// A scalar or a [`DeviceArray`], as the other side of an operation.
#[derive(Debug, Clone, Copy)]
pub enum DeviceOperand<'a> {
    /// The same for every element.
    Scalar(f32),
    /// It broadcasts as in numpy.
    Array(&'a DeviceArray),
}

impl From<f32> for DeviceOperand<'_> {
    fn from(value: f32) -> Self {
        Self::Scalar(value)
    }
}

impl<'a> From<&'a DeviceArray> for DeviceOperand<'a> {
    fn from(array: &'a DeviceArray) -> Self {
        Self::Array(array)
    }
}

/// As in `strided.wgsl`.
#[derive(Clone, Copy)]
enum Operation {
    Copy,
    /// The second operand's bits are distances from the first's elements.
    Gather,
    Abs,
    Negate,
    Sqrt,
    Binary(BinaryOp),
}

impl Operation {
    fn code(self) -> u32 {
        match self {
            Self::Copy => 0,
            Self::Gather => 1,
            Self::Abs => 2,
            Self::Negate => 3,
            Self::Sqrt => 4,
            Self::Binary(operation) => 5 + operation as u32,
        }
    }
}

impl Device {
    /// A copy of an array, or of a scalar.
    pub fn upload(&self, values: impl Operand<f32>) -> Result<DeviceArray> {
        let values = values.as_view();
        let array = self.zeros(values.shape())?;
        match values.as_slice() {
            Some(packed) => self.write(&array.buffer, 0, bytemuck::cast_slice(packed)),
            None => self.write(&array.buffer, 0, bytemuck::cast_slice(&values.to_vec())),
        }
        Ok(array)
    }

    /// A new array.
    pub fn zeros(&self, shape: &[usize]) -> Result<DeviceArray> {
        let layout = Layout::new(shape, Order::RowMajor)?;
        let buffer = self.buffer((layout.len() as u64).saturating_mul(4))?;
        Ok(DeviceArray { device: self.clone(), buffer, layout })
    }
}

impl DeviceArray {
    /// Where it is.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// Waits for the work on it, and copies it back.
    pub fn download(&self) -> Result<Array<f32>> {
        let is_packed = self.layout == Layout::packed(self.shape());
        let packed = if is_packed { self.clone() } else { self.unary(Operation::Copy)? };
        let words = Commands::new(&self.device).read(&packed.buffer, self.layout.len())?;
        Array::from_vec(self.shape(), words.into_iter().map(f32::from_bits).collect())
    }

    /// As [`ArrayBase::slice`](crate::array::ArrayBase::slice).
    pub fn slice(&self, indices: &[Index]) -> Result<Self> {
        let selection = self.layout.select(indices)?;
        Ok(self.with(selection.layout().ok_or_else(|| self.layout.needs_copy())?.clone()))
    }

    /// Sets a slice (`&[]` is everything) from what broadcasts to it.
    pub fn assign<'a>(
        &mut self,
        indices: &[Index],
        values: impl Into<DeviceOperand<'a>>,
    ) -> Result<()> {
        let target = self.slice(indices)?;
        let mut values = self.resolve(values.into())?;
        if values.buffer == self.buffer {
            values = values.unary(Operation::Copy)?;
        }
        let values = values.with(values.layout.fitted_to(target.shape())?);
        target.fill(Operation::Copy, &values, &values)
    }

    /// Any binary operation, after broadcasting both sides.
    pub fn apply<'a>(&self, op: BinaryOp, other: impl Into<DeviceOperand<'a>>) -> Result<Self> {
        let other = self.resolve(other.into())?;
        let shape = broadcast_shape(self.shape(), other.shape())?;
        let result = self.device.zeros(&shape)?;
        let first = self.with(self.layout.broadcast(&shape)?);
        let second = other.with(other.layout.broadcast(&shape)?);
        result.fill(Operation::Binary(op), &first, &second).map(|()| result)
    }

    /// The larger of each element and the other side. NaN wins.
    pub fn maximum<'a>(&self, other: impl Into<DeviceOperand<'a>>) -> Result<Self> {
        self.apply(BinaryOp::Maximum, other)
    }

    /// The smaller of each element and the other side. NaN wins.
    pub fn minimum<'a>(&self, other: impl Into<DeviceOperand<'a>>) -> Result<Self> {
        self.apply(BinaryOp::Minimum, other)
    }

    /// Each element's absolute value.
    pub fn abs(&self) -> Result<Self> {
        self.unary(Operation::Abs)
    }

    /// Each element with the other sign.
    pub fn negated(&self) -> Result<Self> {
        self.unary(Operation::Negate)
    }

    /// Each element's square root.
    pub fn sqrt(&self) -> Result<Self> {
        self.unary(Operation::Sqrt)
    }

    /// As [`ArrayBase::take`](crate::array::ArrayBase::take).
    pub fn take(&self, axis: isize, indices: &[i64], mode: OutOfRange) -> Result<Self> {
        let axis = self.layout.axis(axis)?;
        self.read_along(axis, indices, self.layout.spread_for_take(axis, indices, mode)?, mode)
    }

    /// As [`ArrayBase::pick`](crate::array::ArrayBase::pick). The indices are on the host, where
    /// they are checked.
    pub fn pick(&self, axis: isize, indices: impl Operand<i64>, mode: OutOfRange) -> Result<Self> {
        let axis = self.layout.axis(axis)?;
        let indices = indices.as_view().to_owned();
        let spread = self.layout.spread_for_pick(axis, indices.view())?;
        let used = if spread.len() == 0 { &[][..] } else { &indices.data };
        self.read_along(axis, used, spread, mode)
    }

    fn read_along(
        &self,
        axis: usize,
        indices: &[i64],
        spread: Layout,
        mode: OutOfRange,
    ) -> Result<Self> {
        let mut lanes = Layout { shape: spread.shape.clone(), ..self.layout.clone() };
        let stride = std::mem::take(&mut lanes.strides[axis]);
        let distance =
            |&index: &i64| Ok((mode.resolve(index, &self.layout, axis)? * stride) as i32);
        let distances = indices.iter().map(distance).collect::<Result<Vec<i32>>>()?;
        let result = self.device.zeros(spread.shape())?;
        let distances = Self { buffer: self.device.buffer_of(&distances)?, ..self.with(spread) };
        result.fill(Operation::Gather, &self.with(lanes), &distances).map(|()| result)
    }

    pub(crate) fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    fn with(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }

    fn resolve(&self, operand: DeviceOperand) -> Result<Self> {
        match operand {
            DeviceOperand::Scalar(value) => self.device.upload(value),
            DeviceOperand::Array(array) if array.device == self.device => Ok(array.clone()),
            DeviceOperand::Array(_) => Err(ArrayError::MixedDevices),
        }
    }

    fn unary(&self, operation: Operation) -> Result<Self> {
        let result = self.device.zeros(self.shape())?;
        result.fill(operation, self, self).map(|()| result)
    }

    /// All three have one shape.
    fn fill(&self, operation: Operation, first: &Self, second: &Self) -> Result<()> {
        let layouts = [self, first, second].map(|array| &array.layout);
        let len = self.layout.len();
        let mut parameters = vec![operation.code(), self.shape().len() as u32, len as u32];
        parameters.extend(layouts.map(|layout| layout.offset as u32));
        for (axis, &side) in self.shape().iter().enumerate().rev() {
            parameters.push(side as u32);
            parameters.extend(layouts.map(|layout| layout.strides[axis] as u32));
        }
        let kernel =
            self.device.0.strided.get_or_init(|| self.device.kernel(include_str!("strided.wgsl")));
        let mut commands = Commands::new(&self.device);
        commands.dispatch(
            kernel,
            &parameters,
            &[&self.buffer, &first.buffer, &second.buffer],
            len,
        )?;
        commands.submit().map(drop)
    }
}

impl fmt::Debug for DeviceArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceArray")
            .field("device", &self.device)
            .field("shape", &self.shape())
            .finish()
    }
}
