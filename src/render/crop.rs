//! Cutting out a face, upright or aligned.

use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp_into};

use super::Mark;
use crate::geometry::Affine;
use crate::imaging::resample_to_bytes;
use crate::{BoundingBox, FaceSize, Photo, Point, Result};

const ARCFACE_SIDE: f64 = 112.0;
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
    /// By the least-squares similarity from the five keypoints to ArcFace's template, which is
    /// scaled from 112x112 to the crop's shorter side and centred.
    ArcFace,
}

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
        let ([width, height], margin) = (self.size, self.margin);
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
    let ([width, height], channels) = (options.size, photo.order.channels());
    let (w, h) = (f64::from(width), f64::from(height));
    let corners = [[0.0, 0.0], [w, 0.0], [0.0, h], [w, h]].map(|corner| inverse.apply(corner));
    let edge = |axis: usize, pick: fn(f64, f64) -> f64| {
        corners.iter().fold(f64::NAN, |edge, c| pick(edge, c[axis]))
    };
    let bounds = [edge(0, f64::min), edge(1, f64::min), edge(0, f64::max), edge(1, f64::max)];
    let data = match options.align {
        Align::None => resample_to_bytes(photo.pixels(), bounds, [width as usize, height as usize]),
        _ => turned(photo, matrix, bounds, options.size)?,
    };
    Ok(Crop {
        photo: Photo {
            profile: photo.profile.clone(),
            ..Photo::new(width, height, channels, data)
        },
        matrix: matrix.0,
    })
}

fn framing(photo: &Photo, face: &Mark, options: &CropOptions) -> Result<Affine> {
    let ([width, height], bbox) = (options.size.map(f64::from), face.bbox);
    let pair = |point: Point| [f64::from(point.x), f64::from(point.y)];
    let points = || {
        let points = face.keypoints.map(|keypoints| keypoints.to_array().map(pair));
        points
            .ok_or_else(|| error!(InvalidInput, "aligning needs keypoints, and this face has none"))
    };
    let margin = options.margin_for(bbox.width.max(bbox.height));
    let mut frame = BoundingBox::around(bbox.center(), bbox.width + margin, bbox.height + margin);
    let angle = match options.align {
        Align::ArcFace => {
            let side = width.min(height);
            let place = |[x, y]: [f64; 2]| {
                [
                    x * side / ARCFACE_SIDE + (width - side) / 2.0,
                    y * side / ARCFACE_SIDE + (height - side) / 2.0,
                ]
            };
            return Ok(Affine::fit_similarity(points()?, ARCFACE_TEMPLATE.map(place)));
        }
        Align::Eyes => {
            points().map(|[left, right, ..]| -(right[1] - left[1]).atan2(right[0] - left[0]))?
        }
        Align::None => 0.0,
    };
    let fit =
        |frame: BoundingBox| [width / f64::from(frame.width), height / f64::from(frame.height)];
    let scales = if options.stretch {
        frame = Mark::from(frame).visible_in(photo)?;
        fit(frame)
    } else {
        [fit(frame)[0].min(fit(frame)[1]); 2]
    };
    let Affine(turn) = Affine::similarity(angle.cos(), angle.sin(), pair(frame.center()), [0.0; 2]);
    Ok(Affine([0, 1].map(|axis| {
        let [a, b, shift] = turn[axis].map(|value| value * scales[axis]);
        [a, b, shift + [width, height][axis] / 2.0]
    })))
}

/// Shrinks the bounds by area to the crop's density, and only then turns them.
fn turned(
    photo: &Photo,
    Affine(matrix): Affine,
    bounds: [f64; 4],
    size: [u32; 2],
) -> Result<Vec<u8>> {
    /// Room for the interpolation's taps.
    const BORDER: f64 = 3.0;
    let density = matrix.map(|[a, b, _]| a.hypot(b));
    let step = density[0].min(density[1]).recip().max(1.0);
    let origin = [0, 1].map(|axis| (bounds[axis] - BORDER * step).floor());
    let patch_size =
        [0, 1].map(|axis| ((bounds[axis + 2] - origin[axis]) / step + BORDER).ceil() as usize);
    let far = [0, 1].map(|axis| origin[axis] + patch_size[axis] as f64 * step);
    let patch =
        resample_to_bytes(photo.pixels(), [origin[0], origin[1], far[0], far[1]], patch_size);

    // The warp counts from pixel centres, and we from pixel corners.
    let [first, second] = matrix.map(|[a, b, c]| {
        [a * step, b * step, a * (origin[0] + step / 2.0) + b * (origin[1] + step / 2.0) + c - 0.5]
            .map(|v| v as f32)
    });
    let projection = Projection::from_matrix([
        first[0], first[1], first[2], second[0], second[1], second[2], 0.0, 0.0, 1.0,
    ]);
    let warps = [warp::<Luma<u8>>, warp::<LumaA<u8>>, warp::<Rgb<u8>>, warp::<Rgba<u8>>];
    let warped =
        projection.and_then(|map| warps[photo.order.channels() - 1](patch, patch_size, map, size));
    warped.ok_or_else(|| error!(InvalidInput, "the face is too thin to align"))
}

fn warp<P: Pixel<Subpixel = u8> + Send + Sync>(
    patch: Vec<u8>,
    patch_size: [usize; 2],
    projection: Projection,
    [width, height]: [u32; 2],
) -> Option<Vec<u8>> {
    let patch = ImageBuffer::<P, _>::from_raw(patch_size[0] as u32, patch_size[1] as u32, patch)?;
    let mut warped = ImageBuffer::new(width, height);
    warp_into(&patch, projection, Interpolation::Bilinear, Border::Replicate, &mut warped);
    Some(warped.into_raw())
}
