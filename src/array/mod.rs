//! Strided n-dimensional arrays: views, indexing, element-wise maths, reductions and search.
//!
//! ```
//! use mtcnn::array::{Array, Condition, Index};
//!
//! let a = Array::from_vec(&[2, 3], vec![1.0_f32, 5.0, 3.0, 4.0, 2.0, 6.0])?;
//! assert_eq!(a.slice(&[Index::All, (-1).into()])?.to_vec(), [3.0, 6.0]);
//! assert_eq!((&a.maximum(3.0)? * 2.0).sum(), 48.0);
//! assert_eq!(a.along(&[1])?.argmax()?.to_vec(), [1, 2]);
//! assert_eq!(a.first_index(Condition::Greater(4.0)), Some(1));
//! # Ok::<(), mtcnn::array::ArrayError>(())
//! ```
//!
//! Negative axes and positions count from the end, and operands broadcast as in numpy.

mod base;
mod condition;
#[cfg(feature = "gpu")]
mod device;
mod element;
mod elementwise;
mod error;
mod gather;
mod index;
mod interop;
mod join;
mod layout;
mod operators;
mod reduce;
mod search;
mod views;
mod walk;

pub use base::{Array, ArrayBase, ArrayView, ArrayViewMut, CowArray, Operand};
pub use condition::Condition;
#[cfg(feature = "gpu")]
pub use device::{Device, DeviceArray, DeviceOperand};
pub use element::{Element, Float, Number};
pub use elementwise::BinaryOp;
pub use error::ArrayError;
pub use gather::OutOfRange;
pub use index::{Index, Selection};
pub use join::{concatenate, merge_max, merge_mean, merge_sum, stack};
pub use layout::{Layout, Order};
pub use reduce::{Along, Deviation};

#[cfg(feature = "gpu")]
pub(crate) use device::{Commands, Kernel, Traffic, read_mapped};

type Result<T> = std::result::Result<T, ArrayError>;
