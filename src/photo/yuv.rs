//! Frames as cameras and video decoders give them: brightness, and colour at half the resolution.

use std::fmt;

use super::Photo;
use crate::Result;
use crate::geometry::Size;

/// The weights are whole numbers of this many binary places.
const PLACES: u32 = 14;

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
    matrix: YuvMatrix,
    is_full_range: bool,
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
        Self { matrix, ..self }
    }

    /// Whether black and white are 0 and 255, as in JPEG. By default they are video's 16 and 235.
    #[must_use]
    pub fn full_range(self, enabled: bool) -> Self {
        Self { is_full_range: enabled, ..self }
    }

    pub(crate) fn size(&self) -> Size {
        self.size
    }

    fn new(y: Plane<'a>, chroma: Chroma<'a>, size: Size) -> Result<Self> {
        y.check("Y", size)?;
        Ok(Self { size, y, chroma, matrix: YuvMatrix::usual_for(size), is_full_range: false })
    }
}

impl YuvMatrix {
    pub(crate) fn usual_for(size: Size) -> Self {
        if size.width >= 1280 || size.height > 576 { Self::Bt709 } else { Self::Bt601 }
    }

    /// The shares of red and of blue in brightness.
    fn shares(self) -> [f32; 2] {
        match self {
            Self::Bt601 => [0.299, 0.114],
            Self::Bt709 => [0.2126, 0.0722],
            Self::Bt2020 => [0.2627, 0.0593],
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

/// What Y, U and V add to each colour.
struct Weights {
    black: i32,
    y: i32,
    u: [i32; 3],
    v: [i32; 3],
}

impl Weights {
    fn of(frame: &Yuv) -> Self {
        let (black, y_gain, chroma_gain) =
            if frame.is_full_range { (0, 1.0, 1.0) } else { (16, 255.0 / 219.0, 255.0 / 224.0) };
        let [red, blue] = frame.matrix.shares();
        let green = 1.0 - red - blue;
        let fixed = |weight: f32| (weight * (1 << PLACES) as f32).round() as i32;
        let u = [0.0, -blue / green, 1.0].map(|own| fixed(own * 2.0 * (1.0 - blue) * chroma_gain));
        let v = [1.0, -red / green, 0.0].map(|own| fixed(own * 2.0 * (1.0 - red) * chroma_gain));
        Self { black, y: fixed(y_gain), u, v }
    }

    fn fill(&self, row: &mut [[u8; 3]], luma: &[u8], chroma: impl Iterator<Item = [u8; 2]>) {
        for ((pixels, luma), uv) in row.chunks_mut(2).zip(luma.chunks(2)).zip(chroma) {
            let [u, v] = uv.map(|sample| i32::from(sample) - 128);
            let tint = [0, 1, 2].map(|colour| self.u[colour] * u + self.v[colour] * v);
            for (pixel, &y) in pixels.iter_mut().zip(luma) {
                let grey = self.y * (i32::from(y) - self.black) + (1 << (PLACES - 1));
                *pixel = tint.map(|tint| ((grey + tint) >> PLACES).clamp(0, 255) as u8);
            }
        }
    }
}

/// Converts the pixels to RGB.
impl From<Yuv<'_>> for Photo {
    fn from(frame: Yuv) -> Self {
        let Size { width, height } = frame.size;
        let weights = Weights::of(&frame);
        let mut pixels = vec![[0; 3]; width * height];
        for (number, row) in pixels.chunks_exact_mut(width.max(1)).enumerate() {
            let luma = frame.y.row(number);
            match frame.chroma {
                Chroma::Interleaved(uv) => {
                    weights.fill(row, luma, uv.row(number / 2).as_chunks().0.iter().copied());
                }
                Chroma::Planar { u, v } => {
                    let pairs = u.row(number / 2).iter().zip(v.row(number / 2));
                    weights.fill(row, luma, pairs.map(|(&u, &v)| [u, v]));
                }
            }
        }
        Self::new(width as u32, height as u32, 3, pixels.into_flattened())
    }
}

impl fmt::Debug for Plane<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plane({} bytes in rows of {})", self.data.len(), self.stride)
    }
}

impl fmt::Debug for Yuv<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Yuv({} {:?})", self.size, self.matrix)
    }
}
