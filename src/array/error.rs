//! What can go wrong with an array.

/// Why an array operation was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum ArrayError {
    #[error("shapes {left:?} and {right:?} do not fit together")]
    ShapeMismatch { left: Vec<usize>, right: Vec<usize> },
    #[error("axis {axis} is out of range, repeated or unsuitable for shape {shape:?}")]
    BadAxis { axis: isize, shape: Vec<usize> },
    #[error("shape {shape:?} does not have the {expected} axes that this needs")]
    WrongRank { expected: usize, shape: Vec<usize> },
    #[error("shape {shape:?} has too many elements")]
    Overflow { shape: Vec<usize> },
    #[error("index {index} is out of range on axis {axis} of shape {shape:?}")]
    IndexOutOfRange { index: i64, axis: usize, shape: Vec<usize> },
    #[error("{count} indices are too many for shape {shape:?}")]
    TooManyIndices { count: usize, shape: Vec<usize> },
    #[error("an interval's step is zero")]
    ZeroStep,
    #[error("this cannot be a view of shape {shape:?} with strides {strides:?}: it needs a copy")]
    NeedsCopy { shape: Vec<usize>, strides: Vec<isize> },
    #[error("this needs at least one element, and shape {shape:?} gives none")]
    Empty { shape: Vec<usize> },
    #[error("{}", no_device(wanted, found))]
    NoDevice { wanted: String, found: Vec<String> },
    #[error("these arrays are on different devices")]
    MixedDevices,
    #[error("the GPU has no room for {bytes} bytes in one piece")]
    OutOfDeviceMemory { bytes: u64 },
    #[error("the GPU failed: {reason}")]
    DeviceFailed { reason: String },
}

fn no_device(wanted: &str, found: &[String]) -> String {
    if found.is_empty() {
        return "no GPU was found: install its Vulkan, Metal or DirectX 12 driver".to_owned();
    }
    let numbered: Vec<String> =
        (0..).zip(found).map(|(number, name)| format!("{number}: {name}")).collect();
    format!("no GPU is named {wanted:?}; there are {}", numbered.join("; "))
}

impl ArrayError {
    pub(super) fn mismatch(left: &[usize], right: &[usize]) -> Self {
        Self::ShapeMismatch { left: left.to_vec(), right: right.to_vec() }
    }

    pub(super) fn bad_axis(axis: isize, shape: &[usize]) -> Self {
        Self::BadAxis { axis, shape: shape.to_vec() }
    }

    pub(super) fn overflow(shape: &[usize]) -> Self {
        Self::Overflow { shape: shape.to_vec() }
    }
}
