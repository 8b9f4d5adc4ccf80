//! Measuring a face, framing it for an ID photo, and sparing it.

use image::{RgbImage, imageops};
use mtcnn::measure::{Pose, sharpness};
use mtcnn::render::{self, AnonymizeOptions, CropOptions, Fit, Mark, Method, parse_colour};
use mtcnn::{Detector, Face, Keypoints, Point};

use super::{ASTRONAUT_FACE, astronaut, bbox, photo};

fn her_face() -> Face {
    Detector::new().detect_photo(&photo(astronaut())).unwrap()[0]
}

/// A usual head in millimetres, turned, and seen from far away.
fn head(yaw: f32, roll: f32) -> Keypoints {
    let points = [
        [-32.0, 0.0, 0.0],
        [32.0, 0.0, 0.0],
        [0.0, 39.0, 28.0],
        [-25.0, 68.0, 0.0],
        [25.0, 68.0, 0.0],
    ];
    let (sine, cosine) = roll.to_radians().sin_cos();
    let seen = points.map(|[x, y, towards]: [f32; 3]| {
        let x = x * yaw.to_radians().cos() + towards * yaw.to_radians().sin();
        Point { x: x * cosine - y * sine, y: x * sine + y * cosine }
    });
    seen.into()
}

#[test]
fn the_pose_of_a_usual_head_is_how_it_was_turned() {
    for yaw in [-70.0, -20.0, 0.0, 45.0] {
        for roll in [-170.0, -30.0, 0.0, 12.0, 90.0] {
            let pose = Pose::of(&head(yaw, roll));
            let misses = [pose.yaw - yaw, pose.pitch, pose.roll - roll];
            assert!(misses.iter().all(|miss| miss.abs() < 1.5), "{pose:?} for {yaw} and {roll}");
        }
    }
    assert_eq!(Pose::of(&Keypoints::default()).yaw, 0.0);
}

#[test]
fn sharpness_falls_with_blur_and_ignores_size_and_contrast() {
    let of = |image: RgbImage, scale: f32| {
        sharpness(photo(image).pixels(), bbox(ASTRONAUT_FACE.map(|value| value * scale)))
    };
    let sharp = of(astronaut(), 1.0);
    let blurred = [1.0, 2.0, 4.0].map(|sigma| of(imageops::blur(&astronaut(), sigma), 1.0));
    assert!(
        sharp > blurred[0] && blurred.is_sorted_by(|a, b| a > b) && blurred[2] < 0.4,
        "{blurred:?}"
    );

    let mut faint = astronaut();
    faint.iter_mut().for_each(|value| *value = 100 + *value / 4);
    let large = imageops::resize(&astronaut(), 1536, 1536, imageops::Lanczos3);
    assert!((of(faint, 1.0) - sharp).abs() < 0.03 && (of(large, 3.0) - sharp).abs() < 0.03);
    assert_eq!(of(RgbImage::new(512, 512), 1.0), 0.0);
}

fn id_photo(head: f32) -> CropOptions {
    let mut options = CropOptions::default();
    options.size = [35, 45];
    options.own_resolution = true;
    options.head = Some(head);
    options.eye_line = Some(0.45);
    options
}

#[test]
fn an_id_photo_has_its_shape_its_eye_line_and_the_photos_own_resolution() {
    let face = her_face();
    let mut options = id_photo(0.7);
    // At 45%, the crop's top is within a pixel of the photo's.
    options.eye_line = Some(0.42);
    let crop = render::crop(&photo(astronaut()), face, &options).unwrap();
    let height = f64::from(crop.photo.height());
    assert!((f64::from(crop.photo.width()) - height * 35.0 / 45.0).abs() <= 0.5);
    assert!((0.99..=1.0).contains(&crop.scale()) && !crop.is_padded);
    let [_, [_, scale, shift]] = crop.matrix;
    let eyes = f64::from(face.keypoints.left_eye.y + face.keypoints.right_eye.y) / 2.0;
    assert!(((eyes * scale + shift) / height - 0.42).abs() < 1e-3);
    // Her hair starts at row 17, and her chin ends at row 174.
    assert!((157.0 / height - 0.7).abs() < 0.06, "{height}");
}

#[test]
fn past_the_edge_a_crop_is_filled_shifted_or_refused() {
    let source = photo(astronaut());
    let mut options = id_photo(0.4);
    options.fill = Some(parse_colour("#0000ff").unwrap());
    let padded = render::crop(&source, her_face(), &options).unwrap();
    assert!(padded.is_padded);
    assert_eq!(padded.photo.into_image().into_rgb8()[(5, 5)].0, [0, 0, 255]);

    options.fit = Fit::Shift;
    let shifted = render::crop(&source, her_face(), &options).unwrap();
    assert!(!shifted.is_padded && shifted.matrix[1][2].abs() < 1e-6);
    options.fit = Fit::Error;
    assert!(render::crop(&source, her_face(), &options).unwrap_err().to_string().contains("edge"));
}

#[test]
fn a_kept_face_is_clear_of_its_neighbours_mask_but_not_of_the_face_under_it() {
    let mut kept = Mark::from(bbox([100.0, 100.0, 50.0, 50.0]));
    kept.keep = true;
    let neighbour = Mark::from(bbox([140.0, 90.0, 100.0, 100.0]));
    let mut options = AnonymizeOptions::default();
    options.method = Method::Solid;
    let mut hidden = photo(astronaut());
    render::anonymize(&mut hidden, [neighbour, kept], &options).unwrap();
    let hidden = hidden.into_image().into_rgb8();
    let original = astronaut();
    for y in 100..150 {
        assert!((100..128).all(|x| hidden[(x, y)] == original[(x, y)]));
    }
    for (x, y, pixel) in hidden.enumerate_pixels() {
        assert!((x as f32 - 190.0).hypot(y as f32 - 140.0) > 52.0 || pixel.0 == [0; 3]);
    }
    // This is in a corner of the neighbour's box.
    assert_eq!(hidden[(141, 100)], original[(141, 100)]);
    assert_eq!(hidden[(135, 155)].0, [0; 3]);
}

#[test]
fn only_a_sure_kept_face_is_in_front_and_only_of_a_doubtful_one() {
    let is_clear = |own: Option<f32>, theirs: Option<f32>, at: (u32, u32)| {
        let mut kept = Mark::from(bbox([200.0, 100.0, 50.0, 50.0]));
        kept.keep = true;
        kept.confidence = own;
        let mut neighbour = Mark::from(bbox([225.0, 80.0, 50.0, 50.0]));
        neighbour.confidence = theirs;
        let mut options = AnonymizeOptions::default();
        options.method = Method::Solid;
        let mut hidden = photo(astronaut());
        render::anonymize(&mut hidden, [neighbour, kept], &options).unwrap();
        hidden.into_image().into_rgb8()[at] == astronaut()[at]
    };
    let in_both_ovals = (236, 114);
    let in_a_corner_of_the_kept_box = (247, 102);
    assert!(is_clear(Some(0.9999), Some(0.6), in_both_ovals));
    assert!(!is_clear(Some(0.9999), Some(0.6), in_a_corner_of_the_kept_box));
    assert!(!is_clear(Some(0.9999), Some(0.9), in_both_ovals));
    assert!(!is_clear(Some(0.99), Some(0.6), in_both_ovals));
    assert!(!is_clear(Some(0.9999), None, in_both_ovals));
    assert!(!is_clear(None, Some(0.6), in_both_ovals));
}
