//! The caller's pixels.

use mtcnn::{Photo, PixelOrder, Pixels, Plane, Yuv};

use crate::status::{Failure, MTCNN_ERROR_INPUT, MTCNN_ERROR_TOO_LARGE, Outcome, needed};

/// How an image's bytes are arranged: one of the values below, with 8 bits to a sample.
pub type mtcnn_layout = i32;
/// Red, green, blue.
pub const MTCNN_RGB: mtcnn_layout = 0;
/// Blue, green, red, as in OpenCV.
pub const MTCNN_BGR: mtcnn_layout = 1;
/// Red, green, blue, and a byte that is ignored.
pub const MTCNN_RGBA: mtcnn_layout = 2;
/// Blue, green, red, and a byte that is ignored.
pub const MTCNN_BGRA: mtcnn_layout = 3;
/// One byte.
pub const MTCNN_GRAY: mtcnn_layout = 4;
/// The same, in its other spelling.
#[allow(dead_code, reason = "it is for the header")]
pub const MTCNN_GREY: mtcnn_layout = MTCNN_GRAY;
/// A plane of Y, and one of U and V in turns at half the width and height, rounded up.
pub const MTCNN_NV12: mtcnn_layout = 5;
/// A plane of Y, and planes of U and of V at half the width and height, rounded up.
pub const MTCNN_I420: mtcnn_layout = 6;

/// An upright image, which is only read, and only during the call.
#[repr(C)]
pub struct mtcnn_image {
    /// The top row, or for NV12 and I420 that of Y. The last row needs no padding.
    pub data: *const u8,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The bytes from the start of one row to the next.
    pub stride: usize,
    /// The order of its bytes.
    pub layout: mtcnn_layout,
    /// For NV12 and I420: whether black and white are 0 and 255, and not video's 16 and 235.
    pub full_range: bool,
    /// NV12's plane of U and V, or I420's two. One that is NULL follows the plane before it.
    pub chroma: [*const u8; 2],
    /// Of those. 0 is `stride` rounded up to even for NV12, and half of that for I420.
    pub chroma_stride: usize,
    /// For later releases.
    pub reserved: [u32; 4],
}

impl mtcnn_image {
    /// # Safety
    /// Its pointers lead to as many rows as its other fields say.
    pub unsafe fn with_pixels<T>(&self, work: impl FnOnce(Pixels) -> Outcome<T>) -> Outcome<T> {
        let Self { width, height, .. } = *self;
        if width == 0 || height == 0 {
            return Err(Failure(
                MTCNN_ERROR_INPUT,
                format!("a {width}x{height} image has no pixels"),
            ));
        }
        if u64::from(width) * u64::from(height) > Photo::DEFAULT_MAX_PIXELS {
            let reason = format!("{width}x{height} is over {} pixels", Photo::DEFAULT_MAX_PIXELS);
            return Err(Failure(MTCNN_ERROR_TOO_LARGE, reason));
        }
        let order = match self.layout {
            MTCNN_RGB => PixelOrder::Rgb,
            MTCNN_BGR => PixelOrder::Bgr,
            MTCNN_RGBA => PixelOrder::Rgba,
            MTCNN_BGRA => PixelOrder::Bgra,
            MTCNN_GRAY => PixelOrder::Gray,
            // SAFETY: the caller's promise.
            MTCNN_NV12 | MTCNN_I420 => return work(Photo::from(unsafe { self.yuv() }?).pixels()),
            other => return Err(Failure(MTCNN_ERROR_INPUT, format!("{other} is no layout"))),
        };
        let row = width as usize * order.channels();
        // SAFETY: the caller's promise.
        let Plane { data, stride } =
            unsafe { plane(self.data, self.stride, row, height as usize) }?;
        work(Pixels::with_stride(data, width, height, order, stride)?)
    }

    /// # Safety
    /// As above.
    unsafe fn yuv(&self) -> Outcome<Yuv<'_>> {
        let (width, height) = (self.width as usize, self.height as usize);
        let samples = if self.layout == MTCNN_NV12 { 2 } else { 1 };
        // SAFETY: the caller's promise.
        let y = unsafe { plane(self.data, self.stride, width, height) }?;
        let usual = self.stride.div_ceil(2) * samples;
        let stride = if self.chroma_stride == 0 { usual } else { self.chroma_stride };
        let chroma = |given: *const u8, follows: *const u8, bytes: usize| {
            let start = if given.is_null() { follows.wrapping_add(bytes) } else { given };
            // SAFETY: the caller's promise.
            let own =
                unsafe { plane(start, stride, width.div_ceil(2) * samples, height.div_ceil(2)) };
            own.map(|own| (own, start))
        };
        let (u, start) = chroma(self.chroma[0], self.data, self.stride * height)?;
        let frame = if self.layout == MTCNN_NV12 {
            Yuv::nv12_planes(y, u, self.width, self.height)
        } else {
            let (v, _) = chroma(self.chroma[1], start, stride * height.div_ceil(2))?;
            Yuv::i420_planes(y, u, v, self.width, self.height)
        };
        Ok(frame?.full_range(self.full_range))
    }
}

/// # Safety
/// If `data` is not NULL and the stride is sound, it leads to `rows` rows of `row` bytes.
unsafe fn plane<'a>(data: *const u8, stride: usize, row: usize, rows: usize) -> Outcome<Plane<'a>> {
    needed((!data.is_null()).then_some(()), "the image's data")?;
    let refused = |reason| Err(Failure(MTCNN_ERROR_INPUT, reason));
    if stride < row {
        return refused(format!("a stride of {stride} is shorter than a row of {row} bytes"));
    }
    if stride.checked_mul(rows).is_none_or(|len| isize::try_from(len).is_err()) {
        return refused(format!("a stride of {} is negative or too long", stride.cast_signed()));
    }
    // SAFETY: the caller's promise.
    let data = unsafe { std::slice::from_raw_parts(data, stride * (rows - 1) + row) };
    Ok(Plane { data, stride })
}
