//! numpy's `.npy` files.

use crate::array::{Array, ArrayView, Order, OutOfRange};
use crate::{Photo, PixelOrder, Result, prewhiten};

/// It gives the header's length as 0x76, which puts the data at byte 128.
const PREAMBLE: &[u8] = b"\x93NUMPY\x01\x00\x76\x00";

pub(super) fn of_bytes(photo: &Photo) -> Result<Vec<u8>> {
    Ok(file("|u1", photo, rgb(photo)?.into_vec()))
}

pub(super) fn whitened(photo: &Photo) -> Result<Vec<u8>> {
    let values = prewhiten(&rgb(photo)?.view()).into_vec();
    Ok(file("<f4", photo, values.into_iter().flat_map(f32::to_le_bytes).collect()))
}

fn rgb(photo: &Photo) -> Result<Array<u8>> {
    let shape = [photo.height as usize, photo.width as usize, photo.order.channels()];
    let pixels = ArrayView::from_buffer(&shape, Order::RowMajor, &photo.data[..])?;
    if photo.order == PixelOrder::Rgb {
        return Ok(pixels.to_owned());
    }
    let colours = photo.order.colours().map(|channel| channel as i64);
    Ok(pixels.take(-1, &colours, OutOfRange::Refuse)?)
}

fn file(element: &str, photo: &Photo, data: Vec<u8>) -> Vec<u8> {
    let Photo { width, height, .. } = photo;
    let header = format!(
        "{{'descr': '{element}', 'fortran_order': False, 'shape': ({height}, {width}, 3), }}"
    );
    [PREAMBLE, format!("{header:117}\n").as_bytes(), &data].concat()
}
