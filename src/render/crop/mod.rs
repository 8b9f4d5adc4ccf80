//! Cutting out a face, upright or aligned.

mod framing;
mod options;

use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp_into};

pub use options::{Align, CropOptions, Fit, parse_colour};

use self::framing::{bounds_of, framing};
use super::Mark;
use crate::geometry::{Affine, Place, Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::{Photo, Result};

/// In the photo's pixels. A crop that passes its edge by less shows no bar.
const SLIVER: f64 = 0.05;

/// A face, cut out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Crop {
    /// The pixels, with the source's channels and colour profile.
    pub photo: Photo,
    /// The affine map from the source's coordinates to the crop's: `[x', y'] = matrix * [x, y, 1]`.
    pub matrix: [[f64; 3]; 2],
    /// Whether part of it lies outside the source.
    pub is_padded: bool,
}

impl Crop {
    /// The crop's pixels to one of the source's. Over 1, it is enlarged.
    pub fn scale(&self) -> f64 {
        let [across, down] = self.matrix.map(|[a, b, _]| a.hypot(b));
        across.max(down)
    }
}

/// Cuts out one face. Shrinking averages by area, so it does not alias.
pub fn crop(photo: &Photo, face: impl Into<Mark>, options: &CropOptions) -> Result<Crop> {
    options.check()?;
    let face = face.into();
    face.visible_in(photo)?;
    let (size, matrix) = framing(photo, &face, options)?;
    let mut cut = Cut::new(size, matrix, options.align)?;
    let whole = Rect::of_size(photo.pixels().size());
    if options.fit == Fit::Shift {
        cut = cut.shifted_into(whole)?;
    }
    let overhang = cut.overhang(whole);
    let is_padded = overhang > SLIVER;
    ensure!(
        !is_padded || options.fit != Fit::Error,
        InvalidInput,
        "the crop passes the photo's edge by {} pixels",
        overhang.ceil()
    );

    let mut pixels = cut.of(photo)?;
    pixels.origin.brightening = photo.origin.brightening;
    pixels.restore_brightness();
    if let Some(colour) = options.fill.filter(|_| is_padded) {
        let white = vec![u8::MAX; photo.pixels().size().area()];
        let coverage = cut.of(&Photo::new(photo.width, photo.height, 1, white))?;
        pixels = filled(pixels, &coverage.data, colour);
    }
    Ok(Crop {
        photo: Photo { profile: photo.profile.clone(), ..pixels },
        matrix: cut.matrix.0,
        is_padded,
    })
}

/// A crop's place in a photo.
struct Cut {
    size: Size,
    matrix: Affine,
    /// The upright part of the photo that it draws on.
    bounds: Rect,
    align: Align,
}

impl Cut {
    fn new(size: Size, matrix: Affine, align: Align) -> Result<Self> {
        let inverse = matrix
            .inverse()
            .ok_or_else(|| error!(InvalidInput, "the face's keypoints all coincide"))?;
        Ok(Self { size, matrix, bounds: bounds_of(size, inverse), align })
    }

    fn overhang(&self, photo: Rect) -> f64 {
        let Rect { left, top, right, bottom } = self.bounds;
        [-left, -top, right - photo.right, bottom - photo.bottom].into_iter().fold(0.0, f64::max)
    }

    /// By the least that takes it inside, or if it is the larger, that takes the photo inside it.
    fn shifted_into(&self, photo: Rect) -> Result<Self> {
        let least =
            |to_start: f64, to_end: f64| 0.0_f64.clamp(to_start.min(to_end), to_start.max(to_end));
        let shift = Place {
            x: least(-self.bounds.left, photo.right - self.bounds.right),
            y: least(-self.bounds.top, photo.bottom - self.bounds.bottom),
        };
        let rows = self.matrix.0.map(|[a, b, offset]| [a, b, offset - a * shift.x - b * shift.y]);
        Self::new(self.size, Affine(rows), self.align)
    }

    /// Zero outside the photo.
    fn of(&self, photo: &Photo) -> Result<Photo> {
        let data = match self.align {
            Align::None => resample_to_bytes(photo.pixels(), self.bounds, self.size),
            _ => turned(photo, self.matrix, self.bounds, self.size)?,
        };
        Ok(Photo::new(
            self.size.width as u32,
            self.size.height as u32,
            photo.order.channels(),
            data,
        ))
    }
}

/// Adds the colour wherever the photo does not cover the crop. It gains channels if it must.
fn filled(crop: Photo, coverage: &[u8], colour: [u8; 4]) -> Photo {
    let had_alpha = crop.has_alpha();
    let [red, green, blue, alpha] = colour;
    let is_grey = crop.order.channels() < 3 && red == green && green == blue;
    let mut image = crop.into_image().into_rgba8();
    for (pixel, &covered) in image.pixels_mut().zip(coverage) {
        if !had_alpha {
            pixel[3] = covered;
        }
        for (value, added) in pixel.0.iter_mut().zip(colour) {
            let share = u16::from(added) * u16::from(u8::MAX - covered) / 255;
            *value = value.saturating_add(share as u8);
        }
    }
    let image = image::DynamicImage::from(image);
    Photo::from(match (is_grey, had_alpha || alpha < u8::MAX) {
        (true, true) => image.into_luma_alpha8().into(),
        (true, false) => image.into_luma8().into(),
        (false, true) => image,
        (false, false) => image.into_rgb8().into(),
    })
}

/// Shrinks the bounds by area to the crop's density, and only then turns them.
fn turned(photo: &Photo, Affine(matrix): Affine, bounds: Rect, size: Size) -> Result<Vec<u8>> {
    /// Room for the interpolation's taps.
    const BORDER: f64 = 3.0;
    let [density_across, density_down] = matrix.map(|[a, b, _]| a.hypot(b));
    let step = density_across.min(density_down).recip().max(1.0);
    let left = (bounds.left - BORDER * step).floor();
    let top = (bounds.top - BORDER * step).floor();
    let patch_size = Size {
        width: ((bounds.right - left) / step + BORDER).ceil() as usize,
        height: ((bounds.bottom - top) / step + BORDER).ceil() as usize,
    };
    let right = left + patch_size.width as f64 * step;
    let bottom = top + patch_size.height as f64 * step;
    let patch = resample_to_bytes(photo.pixels(), Rect { left, top, right, bottom }, patch_size);

    // The warp counts from pixel centres, and we from pixel corners.
    let [[a, b, c], [d, e, f]] = matrix.map(|[across, down, shift]| {
        let first_centre = across * (left + step / 2.0) + down * (top + step / 2.0) + shift;
        [across * step, down * step, first_centre - 0.5].map(|value| value as f32)
    });
    let projection = Projection::from_matrix([a, b, c, d, e, f, 0.0, 0.0, 1.0]);
    let warps = [warp::<Luma<u8>>, warp::<LumaA<u8>>, warp::<Rgb<u8>>, warp::<Rgba<u8>>];
    let warp = warps[photo.order.channels() - 1];
    let warped = projection.and_then(|projection| warp(patch, patch_size, projection, size));
    warped.ok_or_else(|| error!(InvalidInput, "the face is too thin to align"))
}

fn warp<P: Pixel<Subpixel = u8> + Send + Sync>(
    patch: Vec<u8>,
    patch_size: Size,
    projection: Projection,
    size: Size,
) -> Option<Vec<u8>> {
    let patch =
        ImageBuffer::<P, _>::from_raw(patch_size.width as u32, patch_size.height as u32, patch)?;
    let mut warped = ImageBuffer::new(size.width as u32, size.height as u32);
    warp_into(&patch, projection, Interpolation::Bilinear, Border::Replicate, &mut warped);
    Some(warped.into_raw())
}
