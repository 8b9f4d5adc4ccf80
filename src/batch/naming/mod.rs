//! Where a job's files go, and what they are called.

mod names;
mod target;

pub(super) use names::{Names, Pattern};
pub(super) use target::{Target, looks_like_a_folder};
