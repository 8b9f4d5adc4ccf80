//! From pixels to the networks' input: pre-whitening, halvings and the resampler.

mod halvings;
mod prewhiten;
mod resample;
mod view;

pub use prewhiten::{Prewhiten, prewhiten};

pub(crate) use halvings::Halvings;
#[cfg(feature = "gpu")]
pub(crate) use halvings::halvings_of;
pub(crate) use prewhiten::Scaling;
pub(crate) use resample::{Resampler, resample_to_bytes};
pub(crate) use view::View;
