//! Between Python's values and the library's.

use std::str::FromStr;

use mtcnn::{Error, Photo, PixelOrder, Remedy};
use numpy::{PyArray1, PyArray3, PyArrayMethods};
use pyo3::exceptions::{PyFileNotFoundError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pub fn raised(error: Error) -> PyErr {
    raised_for(None, error)
}

/// `item` is the image's place in a list.
pub fn raised_for(item: Option<usize>, error: Error) -> PyErr {
    let message = match error.cause().remedy {
        Some(Remedy::RaisePixelLimit) => format!("{error}: raise max_pixels"),
        Some(Remedy::SearchLess) => format!("{error}: raise min_face_size or max_pixels"),
        _ => error.to_string(),
    };
    let message = item.map_or_else(String::new, |item| format!("item {item}: ")) + &message;
    match error {
        Error::NotFound(_) => PyFileNotFoundError::new_err(message),
        Error::Io(_) | Error::Device(_) => PyOSError::new_err(message),
        Error::Internal(_) => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// One of an option's names.
pub fn chosen<T: FromStr<Err = Error>>(argument: &str, given: &str) -> PyResult<T> {
    given.parse().map_err(|error| PyValueError::new_err(format!("{argument} {error}")))
}

pub fn pixel_order(channels: usize, bgr: bool) -> PixelOrder {
    match (channels, bgr) {
        (1, _) => PixelOrder::Gray,
        (2, _) => PixelOrder::GrayAlpha,
        (4, false) => PixelOrder::Rgba,
        (4, true) => PixelOrder::Bgra,
        (_, false) => PixelOrder::Rgb,
        (_, true) => PixelOrder::Bgr,
    }
}

pub fn array_of(py: Python<'_>, photo: Photo) -> PyResult<Bound<'_, PyArray3<u8>>> {
    let shape =
        [photo.height() as usize, photo.width() as usize, photo.pixels().order().channels()];
    PyArray1::from_vec(py, photo.into_image().into_bytes()).reshape(shape)
}
