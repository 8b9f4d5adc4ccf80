//! The library's one error type.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

/// A result with this library's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong. It displays as the file, if there is one, and then the reason.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// There is no such file.
    NotFound(Cause),
    /// A file or folder could not be read or written.
    Io(Cause),
    /// Not an image, or not of a kind that is decoded.
    UnsupportedFormat(Cause),
    /// An image of which nothing could be decoded.
    CorruptImage(Cause),
    /// An image, or its pyramid, is past the limit.
    TooLarge(Cause),
    /// An option is out of range.
    InvalidOption(Cause),
    /// Pixels, boxes or a text file are malformed.
    InvalidInput(Cause),
    /// A model's files are missing, cut off or of the wrong shape.
    InvalidModel(Cause),
    /// Writing would replace a file that must be kept.
    OutputExists(Cause),
    /// The work was stopped by a [`Cancel`](crate::Cancel).
    Cancelled(Cause),
    /// There is no such GPU, or it ran out of memory or was lost.
    Device(Cause),
    /// A fault in this library or in one that it uses.
    Internal(Cause),
}

/// The details of an [`Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    /// The file concerned.
    pub path: Option<PathBuf>,
    /// The reason, in words.
    pub message: String,
    /// The setting that would get past it, for a program to name in its own terms.
    pub remedy: Option<Remedy>,
    source: Option<Source>,
}

/// The error of another library that led to one of ours. The message has its words already, so
/// it makes no two errors differ.
#[derive(Debug)]
struct Source(AssertUnwindSafe<Arc<dyn std::error::Error + Send + Sync>>);

impl Clone for Source {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(self.0.clone()))
    }
}

impl PartialEq for Source {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Source {}

/// What the user could change to get past an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Allow more pixels.
    RaisePixelLimit,
    /// Look for larger faces, take coarser steps, or allow more pixels.
    SearchLess,
    /// Replace the output.
    Overwrite,
    /// Continue the output, or replace it.
    ResumeOrOverwrite,
    /// Write into a folder, or select one face.
    SelectOne,
}

macro_rules! cause_of {
    ($error:expr) => {{
        let (Error::NotFound(cause)
        | Error::Io(cause)
        | Error::UnsupportedFormat(cause)
        | Error::CorruptImage(cause)
        | Error::TooLarge(cause)
        | Error::InvalidOption(cause)
        | Error::InvalidInput(cause)
        | Error::InvalidModel(cause)
        | Error::OutputExists(cause)
        | Error::Cancelled(cause)
        | Error::Device(cause)
        | Error::Internal(cause)) = $error;
        cause
    }};
}

impl Error {
    /// The name of the variant in JSON records, such as `"unsupported_format"`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "not_found",
            Self::Io(_) => "io",
            Self::UnsupportedFormat(_) => "unsupported_format",
            Self::CorruptImage(_) => "corrupt_image",
            Self::TooLarge(_) => "too_large",
            Self::InvalidOption(_) => "invalid_option",
            Self::InvalidInput(_) => "invalid_input",
            Self::InvalidModel(_) => "invalid_model",
            Self::OutputExists(_) => "output_exists",
            Self::Cancelled(_) => "cancelled",
            Self::Device(_) => "device",
            Self::Internal(_) => "internal",
        }
    }

    /// The file and the reason.
    pub fn cause(&self) -> &Cause {
        cause_of!(self)
    }

    pub(crate) fn is_broken_pipe(&self) -> bool {
        let source = std::error::Error::source(self).and_then(|source| source.downcast_ref());
        source.is_some_and(|source: &io::Error| source.kind() == io::ErrorKind::BrokenPipe)
    }

    pub(crate) fn caused_by(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        cause_of!(&mut self).source = Some(Source(AssertUnwindSafe(Arc::new(source))));
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        cause_of!(&mut self).remedy = Some(remedy);
        self
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        cause_of!(&mut self).path.get_or_insert_with(|| path.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause().fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Source(source) = self.cause().source.as_ref()?;
        Some(&*source.0)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let kind = if error.kind() == io::ErrorKind::NotFound { Self::NotFound } else { Self::Io };
        kind(Cause::new(&error)).caused_by(error)
    }
}

impl From<crate::array::ArrayError> for Error {
    fn from(error: crate::array::ArrayError) -> Self {
        use crate::array::ArrayError::{DeviceFailed, NoDevice, OutOfDeviceMemory};
        let is_device =
            matches!(error, NoDevice { .. } | OutOfDeviceMemory { .. } | DeviceFailed { .. });
        let kind = if is_device { Self::Device } else { Self::InvalidInput };
        kind(Cause::new(&error)).caused_by(error)
    }
}

impl Cause {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { path: None, message: message.to_string(), remedy: None, source: None }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}: {}", path.display(), self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// `error!(TooLarge, "{pixels} pixels")`
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error::$kind($crate::Cause::new(format_args!($($message)*)))
    };
}

/// Returns an `error!` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(error!($($error)*));
        }
    };
}

pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for std::result::Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().in_file(path))
    }
}

/// Turns a panic into an error, so that one odd file cannot end a batch.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(error!(Internal, "processing failed unexpectedly: {text}"))
    })
}
