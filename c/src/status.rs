//! Error codes, their messages, and the wall that no panic passes.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use mtcnn::Error;

/// MTCNN_OK, or one of the errors below. A later release may add others.
pub type mtcnn_status = i32;
/// It succeeded.
pub const MTCNN_OK: mtcnn_status = 0;
/// A pointer that is needed is NULL.
pub const MTCNN_ERROR_NULL: mtcnn_status = 1;
/// An image's size, stride or layout, or a frame's time, makes no sense.
pub const MTCNN_ERROR_INPUT: mtcnn_status = 2;
/// An option is out of range.
pub const MTCNN_ERROR_OPTION: mtcnn_status = 3;
/// A model's files are missing or malformed.
pub const MTCNN_ERROR_MODEL: mtcnn_status = 4;
/// An image, or its pyramid, has over 2^28 pixels.
pub const MTCNN_ERROR_TOO_LARGE: mtcnn_status = 5;
/// A fault in the library, or the system refused it a thread.
pub const MTCNN_ERROR_INTERNAL: mtcnn_status = 6;

pub struct Failure(pub mtcnn_status, pub String);

pub type Outcome<T = ()> = Result<T, Failure>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed, in UTF-8. It is never NULL, and lasts until this
/// thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn mtcnn_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::InvalidInput(_) => MTCNN_ERROR_INPUT,
            Error::InvalidOption(_) => MTCNN_ERROR_OPTION,
            Error::InvalidModel(_) | Error::NotFound(_) | Error::Io(_) => MTCNN_ERROR_MODEL,
            Error::TooLarge(_) => MTCNN_ERROR_TOO_LARGE,
            _ => MTCNN_ERROR_INTERNAL,
        };
        Self(status, error.to_string())
    }
}

pub fn needed<T>(value: Option<T>, name: &str) -> Outcome<T> {
    value.ok_or_else(|| Failure(MTCNN_ERROR_NULL, format!("{name} is NULL")))
}

/// The body of every function that can fail.
pub fn guarded(work: impl FnOnce() -> Outcome) -> mtcnn_status {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Failure(MTCNN_ERROR_INTERNAL, format!("it failed unexpectedly: {text}")))
    });
    let Err(Failure(status, message)) = outcome else { return MTCNN_OK };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    // It fails only while the thread is ending.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// Writes a result where the caller wants it, or `empty` after a failure.
///
/// # Safety
/// `target` is NULL or can be written to. It need not be initialised.
pub unsafe fn answered<T>(
    target: *mut T,
    empty: T,
    work: impl FnOnce() -> Outcome<T>,
) -> mtcnn_status {
    guarded(|| {
        let target = needed(std::ptr::NonNull::new(target), "the pointer for the result")?;
        // SAFETY: the caller's promise.
        unsafe {
            target.write(empty);
            target.write(work()?);
        }
        Ok(())
    })
}

/// # Safety
/// `handle` is NULL, or came from `Box::into_raw` and is not used again.
pub unsafe fn release<T: ?Sized>(handle: *mut T) {
    if !handle.is_null() {
        guarded(|| {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(handle) });
            Ok(())
        });
    }
}
