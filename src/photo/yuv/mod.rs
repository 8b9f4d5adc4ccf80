//! Frames as cameras and video decoders give them: brightness, and colour at half the resolution.

mod coding;
#[cfg(feature = "jobs")]
mod from_rgb;
mod to_rgb;

use std::fmt;

pub(crate) use self::coding::Coding;
use crate::Result;
use crate::geometry::Size;

/// One plane of a [`Yuv`] frame.
#[derive(Clone, Copy)]
pub struct Plane<'a> {
    /// Its rows. The last one needs no padding.
    pub data: &'a [u8],
    /// How many bytes apart they start.
    pub stride: usize,
}

/// The standard by which a frame's colours were encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum YuvMatrix {
    /// Standard-definition video, JPEG, and most webcams.
    Bt601,
    /// High-definition video.
    Bt709,
    /// Ultra-high-definition video.
    Bt2020,
}

/// An upright 8-bit NV12 or I420 frame in someone else's buffer.
///
/// [`Detector::detect_yuv`](crate::Detector::detect_yuv) takes one, and `Photo::from` gives its
/// pixels for anything else, such as a tracker.
///
/// ```
/// let bytes = vec![128; 640 * 480 * 3 / 2];
/// let frame = mtcnn::Yuv::nv12(&bytes, 640, 480)?;
/// assert!(mtcnn::Detector::new().detect_yuv(frame)?.is_empty());
/// # Ok::<(), mtcnn::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Yuv<'a> {
    size: Size,
    y: Plane<'a>,
    chroma: Chroma<'a>,
    coding: Coding,
}

#[derive(Clone, Copy)]
enum Chroma<'a> {
    Interleaved(Plane<'a>),
    Planar { u: Plane<'a>, v: Plane<'a> },
}

impl<'a> Yuv<'a> {
    /// The Y plane and then one of U and V in turns, which fill `data` exactly.
    pub fn nv12(data: &'a [u8], width: u32, height: u32) -> Result<Self> {
        let size = Size::new(width, height);
        let (y, uv) = split_luma(data, size, "NV12")?;
        Self::nv12_planes(y, Plane { data: uv, stride: 2 * halved(size).width }, width, height)
    }

    /// The Y, U and V planes one after another, which fill `data` exactly.
    pub fn i420(data: &'a [u8], width: u32, height: u32) -> Result<Self> {
        let size = Size::new(width, height);
        let (y, uv) = split_luma(data, size, "I420")?;
        let [u, v] = <[_; 2]>::from(uv.split_at(uv.len() / 2))
            .map(|data| Plane { data, stride: halved(size).width });
        Self::i420_planes(y, u, v, width, height)
    }

    /// NV12 whose planes lie apart, or have padded rows.
    pub fn nv12_planes(y: Plane<'a>, uv: Plane<'a>, width: u32, height: u32) -> Result<Self> {
        let size = Size::new(width, height);
        let half = halved(size);
        uv.check("UV", Size { width: half.width.saturating_mul(2), ..half })?;
        Self::new(y, Chroma::Interleaved(uv), size)
    }

    /// I420 whose planes lie apart, or have padded rows.
    pub fn i420_planes(
        y: Plane<'a>,
        u: Plane<'a>,
        v: Plane<'a>,
        width: u32,
        height: u32,
    ) -> Result<Self> {
        let size = Size::new(width, height);
        u.check("U", halved(size))?;
        v.check("V", halved(size))?;
        Self::new(y, Chroma::Planar { u, v }, size)
    }

    /// By default it is what players take: BT.709 from 1280 pixels wide or over 576 high, and
    /// BT.601 below that.
    #[must_use]
    pub fn matrix(self, matrix: YuvMatrix) -> Self {
        self.coded(Coding { matrix, ..self.coding })
    }

    /// Whether black and white are 0 and 255, as in JPEG. By default they are video's 16 and 235.
    #[must_use]
    pub fn full_range(self, enabled: bool) -> Self {
        self.coded(Coding { is_full_range: enabled, ..self.coding })
    }

    pub(crate) fn coded(self, coding: Coding) -> Self {
        Self { coding, ..self }
    }

    pub(crate) fn size(&self) -> Size {
        self.size
    }

    fn new(y: Plane<'a>, chroma: Chroma<'a>, size: Size) -> Result<Self> {
        y.check("Y", size)?;
        let coding = Coding { matrix: YuvMatrix::usual_for(size), is_full_range: false };
        Ok(Self { size, y, chroma, coding })
    }
}

impl YuvMatrix {
    pub(crate) fn usual_for(size: Size) -> Self {
        if size.width >= 1280 || size.height > 576 { Self::Bt709 } else { Self::Bt601 }
    }

    /// The shares of red, green and blue in brightness.
    fn shares(self) -> [f32; 3] {
        match self {
            Self::Bt601 => [0.299, 0.587, 0.114],
            Self::Bt709 => [0.2126, 0.7152, 0.0722],
            Self::Bt2020 => [0.2627, 0.678, 0.0593],
        }
    }
}

impl Plane<'_> {
    /// `size` is in bytes across.
    fn check(&self, name: &str, size: Size) -> Result<()> {
        let (len, stride) = (self.data.len(), self.stride);
        let needed = |last: usize| last.saturating_mul(stride).saturating_add(size.width);
        ensure!(
            size.width <= stride && size.height.checked_sub(1).map_or(0, needed) <= len,
            InvalidInput,
            "{len} bytes in rows of {stride} do not hold a {name} plane of {size}"
        );
        Ok(())
    }

    fn row(&self, number: usize) -> &[u8] {
        &self.data[number * self.stride..]
    }
}

fn halved(size: Size) -> Size {
    size.map(|side| side.div_ceil(2))
}

fn split_luma<'a>(data: &'a [u8], size: Size, layout: &str) -> Result<(Plane<'a>, &'a [u8])> {
    let len = data.len();
    let expected = size.pixels().checked_add(2 * halved(size).pixels());
    ensure!(expected == Some(len as u64), InvalidInput, "{len} bytes are not {size} {layout}");
    let (luma, chroma) = data.split_at(size.area());
    Ok((Plane { data: luma, stride: size.width }, chroma))
}

impl fmt::Debug for Plane<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plane({} bytes in rows of {})", self.data.len(), self.stride)
    }
}

impl fmt::Debug for Yuv<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Yuv({} {:?})", self.size, self.coding.matrix)
    }
}
