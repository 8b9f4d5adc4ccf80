//! Which part of the photo a crop shows.

use super::options::LARGEST_SIDE;
use super::{Align, CropOptions, Mark};
use crate::geometry::{Affine, Place, Rect, Size};
use crate::measure::Pose;
use crate::{BoundingBox, Keypoints, Photo, Point, Result};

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
/// On a usual head, from the eyes to the chin: over eyes to mouth, and over eye to eye.
const CHIN_PER_MOUTH: f32 = 1.72;
const CHIN_PER_EYES: f32 = 1.85;
/// From the eyes to the top of the hair, over eyes to chin.
const CROWN_PER_CHIN: f32 = 1.1;
/// Of the height that the head leaves free, this share is above it.
const HEADROOM: f32 = 0.33;

/// The part of the photo that a crop of this size draws on.
pub(super) fn bounds_of(crop: Size, to_photo: Affine) -> Rect {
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

/// The crop's size, and the map from the photo to it.
pub(super) fn framing(photo: &Photo, face: &Mark, options: &CropOptions) -> Result<(Size, Affine)> {
    let [width, height] = options.size;
    let mut size = Size::new(width, height);
    let mut matrix = matrix_for(size, photo, face, options)?;
    if options.own_resolution {
        let [[a, b, _], _] = matrix.0;
        size = own_size(size, a.hypot(b))?;
        matrix = matrix_for(size, photo, face, options)?;
    }
    Ok((size, matrix))
}

/// The size at which a crop of this shape is not enlarged. `scale` is that of the shape itself.
fn own_size(shape: Size, scale: f64) -> Result<Size> {
    let height = (shape.height as f64 / scale).floor().max(1.0);
    let width = (height * shape.width as f64 / shape.height as f64).round().max(1.0);
    ensure!(
        width.max(height) <= f64::from(2 * LARGEST_SIDE),
        TooLarge,
        "at the photo's own resolution the crop would be {width}x{height}: give its size in pixels"
    );
    Ok(Size { width: width as usize, height: height as usize })
}

fn matrix_for(size: Size, photo: &Photo, face: &Mark, options: &CropOptions) -> Result<Affine> {
    let width = size.width as f64;
    let height = size.height as f64;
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
    let margin = options.margin_for(bbox.longer_side());
    let mut frame = BoundingBox::around(bbox.center(), bbox.width + margin, bbox.height + margin);
    if options.stretch {
        frame = Mark::from(frame).visible_in(photo)?;
    }
    let mut scale_across = width / f64::from(frame.width);
    let mut scale_down = height / f64::from(frame.height);
    if let Some(share) = options.head {
        let head = (1.0 + CROWN_PER_CHIN) * eyes_to_chin(bbox, &keypoints_of(face)?);
        scale_down = height * f64::from(share / head);
        scale_across = scale_down;
    } else if !options.stretch {
        scale_across = scale_across.min(scale_down);
        scale_down = scale_across;
    }

    let turn =
        Affine::similarity(angle.cos(), angle.sin(), frame.center().into(), Place::default());
    let mut middle_row = height / 2.0;
    if let Some(share) = eye_line(options) {
        let eyes = turn.apply(eyes_of(&keypoints_of(face)?).into());
        middle_row = height * f64::from(share) - eyes.y * scale_down;
    }
    let Affine([across, down]) = turn;
    let fitted = |[a, b, shift]: [f64; 3], scale: f64, place: f64| {
        [a * scale, b * scale, shift * scale + place]
    };
    Ok(Affine([fitted(across, scale_across, width / 2.0), fitted(down, scale_down, middle_row)]))
}

fn eye_line(options: &CropOptions) -> Option<f32> {
    let crown_to_eyes = CROWN_PER_CHIN / (1.0 + CROWN_PER_CHIN);
    let of_head = options.head.map(|head| HEADROOM * (1.0 - head) + crown_to_eyes * head);
    options.eye_line.or(of_head)
}

fn eyes_of(points: &Keypoints) -> Point {
    points.left_eye.towards(points.right_eye, 0.5)
}

/// A smile spoils one estimate, a turned head another, and a clipped box the third. So this is
/// the middle one.
fn eyes_to_chin(bbox: BoundingBox, points: &Keypoints) -> f32 {
    let eyes = eyes_of(points);
    let mouth = points.mouth_left.towards(points.mouth_right, 0.5);
    let pose = Pose::of(points);
    let foreshortening = |degrees: f32| degrees.to_radians().cos().max(0.5);
    let mut estimates = [
        CHIN_PER_MOUTH * eyes.distance(mouth),
        CHIN_PER_EYES * points.left_eye.distance(points.right_eye) / foreshortening(pose.yaw),
        (bbox.y + bbox.height - eyes.y) / foreshortening(pose.roll),
    ];
    estimates.sort_by(f32::total_cmp);
    estimates[1]
}

fn keypoints_of(face: &Mark) -> Result<Keypoints> {
    face.keypoints
        .ok_or_else(|| error!(InvalidInput, "aligning needs keypoints, and this face has none"))
}

fn points_of(face: &Mark) -> Result<[Place; 5]> {
    Ok(keypoints_of(face)?.to_array().map(Place::from))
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
