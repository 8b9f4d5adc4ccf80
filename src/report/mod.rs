//! Results as text, and the text files that are read back.

mod record;

#[cfg(feature = "cli")]
pub(crate) mod faces_file;
#[cfg(feature = "cli")]
pub(crate) mod formats;
#[cfg(feature = "cli")]
pub(crate) mod resume;
#[cfg(feature = "cli")]
pub(crate) mod text;

pub(crate) use record::Record;
#[cfg(feature = "cli")]
pub(crate) use record::{FaceEntry, Name, NamedPoints, Success};
