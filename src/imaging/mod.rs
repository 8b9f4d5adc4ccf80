//! From pixels to the networks' input: pre-whitening, mipmaps and the resampler.

mod mipmaps;
mod prepared;
mod prewhiten;
mod resample;
mod view;

pub use prewhiten::{Prewhiten, prewhiten};

pub(crate) use mipmaps::Mipmaps;
#[cfg(feature = "gpu")]
pub(crate) use mipmaps::mipmap_count;
pub(crate) use prepared::Prepared;
pub(crate) use prewhiten::Scaling;
pub(crate) use resample::{Resampler, resample_to_bytes};
pub(crate) use view::View;
