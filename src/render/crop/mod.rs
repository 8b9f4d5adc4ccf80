//! Cutting out a face, upright or aligned.

use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp_into};

use super::Mark;
use crate::geometry::{Affine, Place, Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::{BoundingBox, FaceSize, Photo, Result};

const ARCFACE_SIDE: f64 = 112.0;
/// insightface's other frame, in which the template lies 8 pixels further right.
const ARCFACE_WIDER_SIDE: f64 = 128.0;
/// Counted from the centre of the first pixel, as OpenCV does.
const ARCFACE_TEMPLATE: [[f64; 2]; 5] = [
    [38.2946, 51.6963],
    [73.5318, 51.5014],
    [56.0252, 71.7366],
    [41.5493, 92.3655],
    [70.7299, 92.2041],
];
const LARGEST_SIDE: u32 = 8192;

/// How a crop is turned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Align {
    /// Not at all.
    #[default]
    None,
    /// About the box's centre, until the eyes are level.
    Eyes,
    /// By the least-squares similarity from the five keypoints to ArcFace's template. As in
    /// insightface, its frame is 128x128 if the crop's shorter side is a multiple of that and not
    /// of 112, and otherwise 112x112. The frame is scaled to that side and centred.
    ArcFace,
}

named!(Align { None => "none", Eyes => "eyes", ArcFace => "arcface" });

/// How to [`crop`]. Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CropOptions {
    /// The crop's width and height: 160x160 by default.
    pub size: [u32; 2],
    /// Added to the box's width and height, half on each side: source pixels, or a share of the
    /// box's longer side. None by default.
    pub margin: FaceSize,
    /// How the crop is turned.
    pub align: Align,
    /// Stretches the box, clipped to the image, to the crop's shape, as FaceNet does. Otherwise
    /// the box is widened to that shape, and what lies outside the image is black or transparent.
    pub stretch: bool,
}

impl Default for CropOptions {
    fn default() -> Self {
        Self { size: [160, 160], margin: FaceSize::Pixels(0.0), align: Align::None, stretch: false }
    }
}

impl CropOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let [width, height] = self.size;
        let margin = self.margin;
        let sides_fit = self.size.iter().all(|side| (1..=LARGEST_SIDE).contains(side));
        ensure!(
            sides_fit,
            InvalidOption,
            "a crop's sides are from 1 to {LARGEST_SIDE}, not {width}x{height}"
        );
        ensure!(
            (0.0..=1e5).contains(&self.margin_for(100.0)),
            InvalidOption,
            "a margin is from 0 to 100000, not {margin}"
        );
        let is_free =
            self.align != Align::ArcFace || !(self.stretch || self.margin_for(100.0) > 0.0);
        ensure!(
            is_free,
            InvalidOption,
            "ArcFace's template fixes the framing, so it takes no margin and no stretch"
        );
        Ok(())
    }

    fn margin_for(&self, longer_side: f32) -> f32 {
        match self.margin {
            FaceSize::Pixels(pixels) => pixels as f32,
            FaceSize::Percent(percent) => longer_side * percent as f32 / 100.0,
        }
    }
}

/// A face, cut out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Crop {
    /// The pixels, with the source's channels and colour profile.
    pub photo: Photo,
    /// The affine map from the source's coordinates to the crop's: `[x', y'] = matrix * [x, y, 1]`.
    pub matrix: [[f64; 3]; 2],
}

/// Cuts out one face. Shrinking averages by area, so it does not alias.
pub fn crop(photo: &Photo, face: impl Into<Mark>, options: &CropOptions) -> Result<Crop> {
    options.check()?;
    let face = face.into();
    face.visible_in(photo)?;
    let matrix = framing(photo, &face, options)?;
    let inverse = matrix
        .inverse()
        .ok_or_else(|| error!(InvalidInput, "the face's keypoints all coincide"))?;
    let [width, height] = options.size;
    let size = Size::new(width, height);
    let bounds = bounds_of(size, inverse);
    let data = match options.align {
        Align::None => resample_to_bytes(photo.pixels(), bounds, size),
        _ => turned(photo, matrix, bounds, size)?,
    };
    let pixels = Photo::new(width, height, photo.order.channels(), data);
    Ok(Crop { photo: Photo { profile: photo.profile.clone(), ..pixels }, matrix: matrix.0 })
}

/// The part of the photo that a crop of this size draws on.
fn bounds_of(crop: Size, to_photo: Affine) -> Rect {
    let Rect { left, top, right, bottom } = Rect::of_size(crop);
    let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
    let corners = corners.map(|(x, y)| to_photo.apply(Place { x, y }));
    let across = corners.map(|corner| corner.x);
    let down = corners.map(|corner| corner.y);
    Rect {
        left: across.into_iter().fold(f64::INFINITY, f64::min),
        top: down.into_iter().fold(f64::INFINITY, f64::min),
        right: across.into_iter().fold(f64::NEG_INFINITY, f64::max),
        bottom: down.into_iter().fold(f64::NEG_INFINITY, f64::max),
    }
}

fn framing(photo: &Photo, face: &Mark, options: &CropOptions) -> Result<Affine> {
    let [width, height] = options.size.map(f64::from);
    let angle = match options.align {
        Align::ArcFace => {
            return Ok(Affine::fit_similarity(points_of(face)?, template(width, height)));
        }
        Align::Eyes => {
            let [left, right, ..] = points_of(face)?;
            -(right.y - left.y).atan2(right.x - left.x)
        }
        Align::None => 0.0,
    };
    let bbox = face.bbox;
    let margin = options.margin_for(bbox.width.max(bbox.height));
    let mut frame = BoundingBox::around(bbox.center(), bbox.width + margin, bbox.height + margin);
    if options.stretch {
        frame = Mark::from(frame).visible_in(photo)?;
    }
    let mut scale_across = width / f64::from(frame.width);
    let mut scale_down = height / f64::from(frame.height);
    if !options.stretch {
        scale_across = scale_across.min(scale_down);
        scale_down = scale_across;
    }
    let Affine([across, down]) =
        Affine::similarity(angle.cos(), angle.sin(), frame.center().into(), Place::default());
    let fitted = |[a, b, shift]: [f64; 3], scale: f64, side: f64| {
        [a * scale, b * scale, shift * scale + side / 2.0]
    };
    Ok(Affine([fitted(across, scale_across, width), fitted(down, scale_down, height)]))
}

fn points_of(face: &Mark) -> Result<[Place; 5]> {
    let points = face.keypoints.map(|keypoints| keypoints.to_array().map(Place::from));
    points.ok_or_else(|| error!(InvalidInput, "aligning needs keypoints, and this face has none"))
}

/// Where ArcFace's points lie in a crop of this size.
fn template(width: f64, height: f64) -> [Place; 5] {
    let side = width.min(height);
    let is_wider = side % ARCFACE_WIDER_SIDE == 0.0 && side % ARCFACE_SIDE != 0.0;
    let frame = if is_wider { ARCFACE_WIDER_SIDE } else { ARCFACE_SIDE };
    let shift = (frame - ARCFACE_SIDE) / 2.0;
    // The half pixel brings them to our count, from the first pixel's corner.
    ARCFACE_TEMPLATE.map(|[x, y]| Place {
        x: (x + shift) * side / frame + (width - side) / 2.0 + 0.5,
        y: y * side / frame + (height - side) / 2.0 + 0.5,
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
