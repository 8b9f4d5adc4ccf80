//! The C interface. The doc comments become `include/mtcnn.h`, whose names and layouts are a promise.

mod detector;
mod faces;
mod image;
mod status;
mod threads;
mod tracker;
/// cbindgen:ignore
#[cfg(target_family = "wasm")]
mod wasm;

use std::ffi::c_char;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn mtcnn_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
