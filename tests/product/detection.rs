//! The detector and its options.

use image::imageops::{self, FilterType};
use image::{DynamicImage, Rgb};
use mtcnn::{
    Backend, Detection, Detector, DetectorBuilder, Error, FaceSize, PixelOrder, Pixels, Prewhiten,
    Select,
};

use super::*;

fn detect(builder: DetectorBuilder, image: &RgbImage) -> Detection {
    builder.build().unwrap().detect_image(&image.clone().into()).unwrap()
}

/// A large face at the left, and a smaller one in the middle.
fn two_faces() -> RgbImage {
    let mut canvas = RgbImage::new(900, 300);
    let head = imageops::crop_imm(&astronaut(), 130, 0, 200, 240).to_image();
    imageops::replace(&mut canvas, &head, 0, 0);
    imageops::replace(
        &mut canvas,
        &imageops::resize(&head, 70, 84, FilterType::Triangle),
        420,
        110,
    );
    canvas
}

#[test]
fn the_built_in_weights_find_the_sample_faces_and_their_eyes() {
    for (path, expected, eyes) in [
        ("assets/astronaut.png", ASTRONAUT_FACE, [[204.0, 101.0], [246.0, 103.0]]),
        ("assets/grace_hopper.jpg", [174.0, 112.0, 178.0, 218.0], [[222.0, 192.0], [305.0, 188.0]]),
    ] {
        let found = Detector::new().detect_path(in_repository(path)).unwrap();
        assert_eq!(found.len(), 1, "{path}");
        assert!(
            iou(found[0].bbox, bbox(expected)) > 0.7 && found[0].confidence > 0.98,
            "{found:?}"
        );
        for (point, [x, y]) in found[0].keypoints.to_array().into_iter().zip(eyes) {
            assert!((point.x - x).hypot(point.y - y) < expected[2] * 0.05, "{found:?}");
        }
    }
}

#[test]
fn every_form_of_input_gives_the_same_result() {
    let detector = Detector::new();
    let image = astronaut();
    let expected = detector.detect_bytes(&read("assets/astronaut.png")).unwrap();
    assert_eq!(
        detector.detect_image(&DynamicImage::from(image.clone()).into_rgb16().into()).unwrap(),
        expected
    );
    for (order, layout) in [
        (PixelOrder::Bgr, &[2, 1, 0][..]),
        (PixelOrder::Rgba, &[0, 1, 2, 0]),
        (PixelOrder::Bgra, &[2, 1, 0, 1]),
    ] {
        let padded_row = |row: image::buffer::Pixels<Rgb<u8>>| {
            row.flat_map(|p| layout.iter().map(|&c| p[c])).chain([7; 5]).collect::<Vec<_>>()
        };
        let data: Vec<u8> = image.rows().flat_map(padded_row).collect();
        let pixels = Pixels::with_stride(&data, 512, 512, order, 512 * layout.len() + 5).unwrap();
        assert_eq!(detector.detect_pixels(pixels).unwrap(), expected);
    }
    let array = ndarray::Array3::from_shape_vec((512, 512, 3), image.into_raw()).unwrap();
    assert_eq!(detector.detect_array(array.view(), PixelOrder::Rgb).unwrap(), expected);
    assert_eq!(
        detector.detect_array(array.slice(ndarray::s![.., .., ..;-1]), PixelOrder::Bgr).unwrap(),
        expected
    );
    assert!(matches!(
        detector.detect_array(array.view(), PixelOrder::Rgba),
        Err(Error::InvalidInput(_))
    ));
    assert!(Pixels::new(&[0; 11], 2, 2, PixelOrder::Rgb).is_err());
    assert!(Pixels::with_stride(&[0; 12], 2, 2, PixelOrder::Rgb, 5).is_err());
}

#[test]
fn tiny_thin_blank_and_noisy_images_have_no_faces() {
    for (width, height) in [(0, 0), (1, 1), (3000, 1), (1, 3000), (2000, 20), (21, 21), (400, 300)]
    {
        for (level, spread) in [(0, 1), (128, 1), (255, 1), (3, 4), (10, 24), (100, 50), (0, 256)] {
            let mut next = noise(width + spread);
            let image = RgbImage::from_fn(width, height, |_, _| {
                Rgb([(); 3].map(|()| level + (u32::from(next()) % spread) as u8))
            });
            assert!(
                detect(Detector::builder(), &image).is_empty(),
                "{width}x{height} at {level}+{spread}"
            );
        }
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let results =
        [1, 2, 7].map(|threads| detect(Detector::builder().threads(threads), &two_faces()));
    assert!(results[0].len() == 2 && results.iter().all(|result| *result == results[0]));
}

#[test]
fn size_limits_and_selection_choose_between_faces() {
    let lefts = |builder| {
        detect(builder, &two_faces()).iter().map(|face| face.bbox.x < 200.0).collect::<Vec<_>>()
    };
    assert_eq!(lefts(Detector::builder().min_face(90)), [true]);
    assert_eq!(lefts(Detector::builder().min_face(FaceSize::Percent(30.0))), [true]);
    assert_eq!(lefts(Detector::builder().max_face(35)), [false]);
    assert_eq!(lefts(Detector::builder().select(Select::Largest)), [true]);
    assert_eq!(lefts(Detector::builder().select(Select::Center)), [false]);
    assert_eq!(
        lefts(Detector::builder().select(Select::Confident)),
        lefts(Detector::builder())[..1]
    );
    assert!(lefts(Detector::builder().min_confidence(1.0)).is_empty());
}

#[test]
fn a_face_that_fills_the_frame_is_found_and_clipped() {
    let found =
        detect(Detector::builder(), &imageops::crop_imm(&astronaut(), 186, 76, 80, 90).to_image());
    let [left, top, right, bottom] = found[0].bbox.corners();
    assert!(
        left >= 0.0
            && top >= 0.0
            && right <= 80.0
            && bottom <= 90.0
            && found[0].bbox.area() > 4000.0
    );
}

#[test]
fn auto_whitens_a_dim_photo_and_leaves_a_good_one_alone() {
    let mut dim = astronaut();
    dim.iter_mut().for_each(|value| *value /= 14);
    let with = |mode, image| detect(Detector::builder().prewhiten(mode), image);
    assert!(iou(with(Prewhiten::Auto, &dim)[0].bbox, bbox(ASTRONAUT_FACE)) > 0.7);
    assert_eq!(with(Prewhiten::Auto, &dim), with(Prewhiten::Always, &dim));
    let good = astronaut();
    assert_eq!(with(Prewhiten::Auto, &good), with(Prewhiten::Never, &good));
}

#[test]
fn any_rotation_finds_a_face_once_at_each_turn_with_its_keypoints() {
    let mut image = imageops::crop_imm(&astronaut(), 0, 0, 400, 300).to_image();
    let mut eye = [204.0, 101.0];
    for degrees in [0, 90, 180, 270] {
        let found = detect(Detector::builder().any_rotation(true), &image);
        assert_eq!((found.len(), found[0].rotation), (1, Some(degrees)));
        let point = found[0].keypoints.left_eye;
        assert!((point.x - eye[0]).hypot(point.y - eye[1]) < 5.0, "{found:?}");
        eye = [image.height() as f32 - eye[1], eye[0]];
        image = imageops::rotate90(&image);
    }
}

#[test]
fn bad_options_and_runaway_pyramids_are_refused() {
    let new = Detector::builder;
    for builder in [
        new().min_face(0),
        new().min_face(FaceSize::Pixels(f64::NAN)),
        new().min_face(FaceSize::Percent(101.0)),
        new().min_face(50).max_face(40),
        new().thresholds([0.5, f32::NAN, 0.5]),
        new().min_confidence(1.5),
        new().scale_factor(0.9999),
        new().scale_factor(0.0),
        new().threads(0),
    ] {
        assert!(matches!(builder.clone().build(), Err(Error::InvalidOption(_))), "{builder:?}");
    }
    // For the same faces, v2's levels are half as wide.
    for (model, side) in [(crate::V1, 2000), ("v2", 4000)] {
        let large = RgbImage::new(side, side).into();
        let detector = new().model_from(model).min_face(1).build().unwrap();
        assert!(matches!(detector.detect_image(&large), Err(Error::TooLarge(_))), "{model}");
    }
}

#[test]
fn a_batch_keeps_its_order_and_survives_a_bad_file() {
    fn shareable(detector: impl Send + Sync + 'static) -> impl Sized {
        detector
    }
    let paths =
        ["assets/grace_hopper.jpg", "missing.jpg", "assets/astronaut.png"].map(in_repository);
    let detector = Detector::new();
    let _ = shareable(Detector::new());
    let results: Vec<_> = detector.detect_batch(&paths).collect();
    assert_eq!(results, paths.map(|path| (path.clone(), detector.detect_path(path))));
    assert!(results[1].1.as_ref().unwrap_err().to_string().contains("missing.jpg"));
}

#[test]
fn integers_find_the_faces_that_floats_do() {
    let integers = detect(Detector::builder(), &two_faces());
    let floats = detect(Detector::builder().backend(Backend::NativeF32), &two_faces());
    assert_eq!([integers.len(), floats.len()], [2, 2]);
    for (a, b) in integers.iter().zip(&floats) {
        assert!(iou(a.bbox, b.bbox) > 0.99 && (a.confidence - b.confidence).abs() < 0.001);
    }
}

#[test]
fn for_anonymizing_a_crowd_of_tiny_faces_is_found_whichever_way_it_lies() {
    let person = imageops::crop_imm(&astronaut(), 100, 0, 260, 330).to_image();
    let mut crowd = RgbImage::from_pixel(400, 200, Rgb([120; 3]));
    for (place, height) in (0..).zip([36, 38, 38, 40, 40, 42, 50]) {
        let small = imageops::thumbnail(&person, height * 4 / 5, height);
        imageops::replace(&mut crowd, &small, 20 + 50 * place, 80);
    }
    for _ in 0..4 {
        let found = detect(Detector::builder().for_anonymizing(true), &crowd);
        assert_eq!(found.len(), 7);
        assert!(
            found.iter().filter(|face| face.bbox.width.max(face.bbox.height) < 16.0).count() > 3
        );
        crowd = imageops::rotate90(&crowd);
    }
}

#[test]
fn for_anonymizing_a_small_face_upside_down_is_found_among_upright_ones() {
    let head = imageops::crop_imm(&astronaut(), 130, 0, 200, 240).to_image();
    let mut photo = two_faces();
    imageops::replace(
        &mut photo,
        &imageops::rotate180(&imageops::thumbnail(&head, 40, 48)),
        700,
        100,
    );
    let found = detect(Detector::builder().for_anonymizing(true), &photo);
    let head = bbox([710.0, 112.0, 20.0, 24.0]);
    assert!(
        found.iter().any(|face| iou(face.bbox, head) > 0.5 && face.rotation == Some(180)),
        "{found:?}"
    );
}

#[cfg(feature = "tract")]
#[test]
fn tract_finds_the_same_faces() {
    for model in [crate::v1(), mtcnn::Model::v2()] {
        let builder = Detector::builder().model(model);
        let native = detect(builder.clone().backend(Backend::NativeF32), &two_faces());
        let tract = detect(builder.backend(Backend::Tract), &two_faces());
        assert_eq!([native.len(), tract.len()], [2, 2]);
        assert!(native.iter().zip(&tract).all(|(a, b)| iou(a.bbox, b.bbox) > 0.999));
    }
}

#[test]
fn a_rough_box_is_enough_to_find_its_face_and_no_other() {
    let image = two_faces();
    let pixels = Pixels::new(&image, image.width(), image.height(), PixelOrder::Rgb).unwrap();
    for model in [crate::v1(), mtcnn::Model::v2()] {
        let detector = Detector::builder().model(model).select(Select::Largest).build().unwrap();
        let face = detector.detect_pixels(pixels).unwrap()[0].bbox;
        let rough =
            BoundingBox { x: face.x + face.width / 6.0, y: face.y - face.height / 8.0, ..face };
        let found = detector.detect_near(pixels, &[rough]).unwrap();
        assert!(found.len() == 1 && iou(found[0].bbox, face) > 0.8, "{found:?}");
        assert!(
            detector.detect_near(pixels, &[bbox([700.0, 90.0, 80.0, 99.0])]).unwrap().is_empty()
        );
    }
}

#[test]
fn the_pixel_limit_holds_for_uploads_and_comes_before_any_copy() {
    let strict = Detector::builder().max_pixels(1000).build().unwrap();
    assert_eq!(strict.load_bytes(&read("tests/data/clean.png")).unwrap_err().kind(), "too_large");
    let pixel = ndarray::Array3::<u8>::zeros((1, 1, 3));
    let vast = pixel.broadcast((1_000_000, 1_000_000, 3)).unwrap();
    assert_eq!(strict.detect_array(vast, PixelOrder::Rgb).unwrap_err().kind(), "too_large");
    assert_eq!(Photo::from_array(vast, PixelOrder::Rgb).unwrap_err().kind(), "too_large");
}

#[test]
fn one_threshold_finds_more_as_it_falls() {
    let crowd = imageops::resize(&two_faces(), 300, 100, FilterType::Triangle);
    let confidences = |threshold: f32| -> Vec<f32> {
        let found = detect(Detector::builder().min_face(8).threshold(threshold), &crowd);
        found.iter().map(|face| face.confidence).collect()
    };
    let all = confidences(0.001);
    let between = (all[0] + all[1]) / 2.0;
    assert_eq!(confidences(between).len(), 1, "{all:?}");
    let model = mtcnn::Model::built_in();
    assert!(model.thresholds_at(0.1)[0] < model.thresholds()[0]);
    assert_eq!(model.thresholds_at(0.99)[..2], model.thresholds()[..2]);
}

#[test]
fn prewhitening_floors_the_deviation() {
    let nearly_flat = mtcnn::array::Array::from(vec![1.0_f32, 1.0, 1.0, 1.5]);
    assert_eq!(mtcnn::prewhiten(&nearly_flat.view()).to_vec(), [-0.25, -0.25, -0.25, 0.75]);
}

#[test]
fn results_come_back_whole_from_json() {
    let detection = Detector::new().detect_photo(&crate::photo(crate::astronaut())).unwrap();
    let text = serde_json::to_string(&detection).unwrap();
    assert_eq!(serde_json::from_str::<mtcnn::Detection>(&text).unwrap(), detection);
}

#[test]
fn suppression_and_clipping_can_be_turned_off() {
    let cut =
        crate::photo(image::imageops::crop_imm(&crate::astronaut(), 192, 0, 200, 300).to_image());
    for model in [crate::V1, "v2"] {
        let builder = Detector::builder().model_from(model);
        let faces =
            |builder: mtcnn::DetectorBuilder| builder.build().unwrap().detect_photo(&cut).unwrap();
        let mut none = mtcnn::Suppression::default();
        none.refine = Some(1.0);
        none.output = Some(1.0);
        assert!(
            faces(builder.clone().suppression(none)).len() > faces(builder.clone()).len(),
            "{model}"
        );
    }
    let whole = Detector::builder().model_from(crate::V1).clip_boxes(false).build().unwrap();
    assert!(whole.detect_photo(&cut).unwrap()[0].bbox.x < 0.0);
}
