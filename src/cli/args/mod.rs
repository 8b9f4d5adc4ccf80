//! The arguments of the commands that run a job. The doc comments are the help text.

mod batch;
mod choice;
mod detection;
mod images;

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

pub(super) use batch::{BatchArgs, DetectArgs};
pub(super) use detection::{DetectionArgs, ModelArg};
pub(super) use images::{AnonymizeArgs, CropArgs, DrawArgs, ImageArgs, MaskArgs, WritingArgs};

/// One of a library enum's own names.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = mtcnn::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}
