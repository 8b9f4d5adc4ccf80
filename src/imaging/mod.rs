//! From files to pixels, and from pixels to the networks' input.

pub(crate) mod decode;
mod halvings;
mod photo;
mod pixels;
mod prewhiten;
mod resample;
mod view;

pub use photo::Photo;
pub use pixels::{PixelOrder, Pixels};
pub use prewhiten::{Prewhiten, prewhiten};

pub(crate) use halvings::Halvings;
pub(crate) use prewhiten::Scaling;
pub(crate) use resample::{Resampler, resample_to_bytes};
pub(crate) use view::View;
