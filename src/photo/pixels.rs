//! Borrowed pixels.

use ndarray::ArrayView3;

use crate::Result;
use crate::geometry::Size;

/// The bytes of one pixel. Detection ignores alpha, and looks at the colours as stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelOrder {
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as in OpenCV.
    Bgr,
    /// Red, green, blue, alpha.
    Rgba,
    /// Blue, green, red, alpha.
    Bgra,
    /// One byte.
    Gray,
    /// Grey, alpha.
    GrayAlpha,
}

impl PixelOrder {
    /// The number of bytes in a pixel.
    pub fn channels(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::GrayAlpha => 2,
            Self::Rgb | Self::Bgr => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }

    /// Where red, green and blue are.
    pub(crate) fn colours(self) -> [usize; 3] {
        match self {
            Self::Gray | Self::GrayAlpha => [0, 0, 0],
            Self::Rgb | Self::Rgba => [0, 1, 2],
            Self::Bgr | Self::Bgra => [2, 1, 0],
        }
    }
}

/// An upright 8-bit image in someone else's buffer.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    rows: Rows<'a>,
    width: u32,
    height: u32,
    order: PixelOrder,
}

#[derive(Clone, Copy)]
enum Rows<'a> {
    Strided(&'a [u8], usize),
    /// For a view that may not lend the bytes between its rows.
    Listed(&'a [&'a [u8]]),
}

impl<'a> Pixels<'a> {
    /// Rows with no padding between them, which fill `data` exactly.
    pub fn new(data: &'a [u8], width: u32, height: u32, order: PixelOrder) -> Result<Self> {
        let row = (width as usize).saturating_mul(order.channels());
        let len = data.len();
        ensure!(
            row.checked_mul(height as usize) == Some(len),
            InvalidInput,
            "{len} bytes are not {width}x{height} {order:?} pixels"
        );
        Self::with_stride(data, width, height, order, row)
    }

    /// Rows that start `row_stride` bytes apart. The last one needs no padding.
    pub fn with_stride(
        data: &'a [u8],
        width: u32,
        height: u32,
        order: PixelOrder,
        row_stride: usize,
    ) -> Result<Self> {
        let row = (width as usize).saturating_mul(order.channels());
        let len = data.len();
        let last_row = (height as usize).checked_sub(1);
        let needed = last_row.map_or(0, |last| last.saturating_mul(row_stride).saturating_add(row));
        ensure!(
            row <= row_stride && needed <= len,
            InvalidInput,
            "{len} bytes in rows of {row_stride} do not hold {width}x{height} {order:?} pixels"
        );
        Ok(Self { rows: Rows::Strided(data, row_stride), width, height, order })
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The bytes of one pixel.
    pub fn order(&self) -> PixelOrder {
        self.order
    }

    pub(crate) fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }

    pub(crate) fn row(&self, y: usize) -> &'a [u8] {
        match self.rows {
            Rows::Strided(data, stride) => {
                &data[y * stride..][..self.width as usize * self.order.channels()]
            }
            Rows::Listed(rows) => rows[y],
        }
    }

    /// Lends an array's pixels to `work`, through a copy only if its rows are not contiguous.
    pub(crate) fn of_array<T>(
        view: ArrayView3<u8>,
        order: PixelOrder,
        work: impl FnOnce(Pixels) -> Result<T>,
    ) -> Result<T> {
        let (height, width, channels) = view.dim();
        ensure!(
            channels == order.channels() && u32::try_from(height.max(width)).is_ok(),
            InvalidInput,
            "{order:?} pixels have the shape [height, width, {}], not {:?}",
            order.channels(),
            view.shape()
        );
        let width = width as u32;
        let height = height as u32;
        let rows: Option<Vec<_>> = view.outer_iter().map(|row| row.to_slice()).collect();
        match &rows {
            Some(rows) => work(Pixels { rows: Rows::Listed(rows), width, height, order }),
            None => {
                let packed = view.as_standard_layout();
                work(Pixels::new(packed.as_slice().unwrap_or_default(), width, height, order)?)
            }
        }
    }
}

impl std::fmt::Debug for Pixels<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pixels({}x{} {:?})", self.width(), self.height(), self.order)
    }
}
