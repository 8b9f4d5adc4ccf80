//! NV12 and I420 frames.

use mtcnn::{Detector, Photo, Plane, Yuv, YuvMatrix};

use super::{astronaut, iou, photo};

fn first_pixel(frame: Yuv) -> [u8; 3] {
    Photo::from(frame).into_image().into_rgb8()[(0, 0)].0
}

#[test]
fn the_standards_own_colour_bars_come_out_pure() {
    const COLOURS: [[u8; 3]; 5] = [[0; 3], [255; 3], [255, 0, 0], [0, 255, 0], [0, 0, 255]];
    let grey = [[16, 128, 128], [235, 128, 128]];
    for (matrix, is_full, ends, primaries) in [
        (YuvMatrix::Bt601, false, grey, [[81, 90, 240], [145, 54, 34], [41, 240, 110]]),
        (YuvMatrix::Bt709, false, grey, [[63, 102, 240], [173, 42, 26], [32, 240, 118]]),
        (YuvMatrix::Bt2020, false, grey, [[74, 97, 240], [164, 47, 25], [29, 240, 119]]),
        (
            YuvMatrix::Bt601,
            true,
            [[0, 128, 128], [255, 128, 128]],
            [[76, 85, 255], [150, 44, 21], [29, 255, 107]],
        ),
    ] {
        for (samples, expected) in ends.iter().chain(&primaries).zip(COLOURS) {
            let found =
                first_pixel(Yuv::i420(samples, 1, 1).unwrap().matrix(matrix).full_range(is_full));
            let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1);
            assert!(is_near, "{matrix:?}: {found:?} for {expected:?}");
        }
    }
}

#[test]
fn a_frame_with_no_matrix_is_taken_as_a_player_takes_it() {
    for (width, matrix) in [(720, YuvMatrix::Bt601), (1280, YuvMatrix::Bt709)] {
        let bytes = vec![90; 3 * width];
        let frame = Yuv::nv12(&bytes, width as u32, 2).unwrap();
        assert_eq!(first_pixel(frame), first_pixel(frame.matrix(matrix)));
    }
}

#[test]
fn every_layout_of_a_frame_with_odd_sides_gives_the_photos_face() {
    let image = image::imageops::crop_imm(&astronaut(), 0, 0, 401, 303).to_image();
    let (width, height) = image.dimensions();
    // BT.601, with the colour of each block's first pixel.
    let plane = |step: usize, offset: f32, weights: [f32; 3]| -> Vec<u8> {
        let pixels = image.rows().step_by(step).flat_map(|row| row.step_by(step));
        let sum = |pixel: &image::Rgb<u8>| {
            (0..3).map(|at| weights[at] * f32::from(pixel[at])).sum::<f32>()
        };
        pixels.map(|pixel| (offset + sum(pixel) / 255.0).round() as u8).collect()
    };
    let y = plane(1, 16.0, [65.481, 128.553, 24.966]);
    let u = plane(2, 128.0, [-37.797, -74.203, 112.0]);
    let v = plane(2, 128.0, [112.0, -93.786, -18.214]);
    let uv: Vec<u8> = u.iter().zip(&v).flat_map(|(&u, &v)| [u, v]).collect();
    let padded = |data: &[u8], row| data.chunks(row).collect::<Vec<_>>().join(&[7; 5][..]);
    let apart = [padded(&y, 401), padded(&u, 201), padded(&v, 201), padded(&uv, 402)];
    let [py, pu, pv, puv] = [(0, 406), (1, 206), (2, 206), (3, 407)]
        .map(|(at, stride)| Plane { data: &apart[at], stride });
    let (i420, nv12) = ([&y[..], &u, &v].concat(), [&y[..], &uv].concat());

    let frame = Yuv::i420(&i420, width, height).unwrap();
    for other in [
        Yuv::nv12(&nv12, width, height),
        Yuv::i420_planes(py, pu, pv, width, height),
        Yuv::nv12_planes(py, puv, width, height),
    ] {
        assert_eq!(Photo::from(other.unwrap()), Photo::from(frame));
    }
    let detector = Detector::new();
    let found = detector.detect_yuv(frame).unwrap();
    let expected = detector.detect_photo(&photo(image)).unwrap();
    assert!(found.len() == 1 && iou(found[0].bbox, expected[0].bbox) > 0.95, "{found:?}");
}

#[test]
fn bytes_that_are_not_the_frame_are_refused() {
    let plane = |len, stride| Plane { data: &[0; 64][..len], stride };
    for frame in [
        Yuv::nv12(&[0; 23], 4, 4),
        Yuv::i420(&[0; 25], 4, 4),
        Yuv::i420(&[], u32::MAX, u32::MAX),
        Yuv::nv12_planes(plane(15, 4), plane(8, 4), 4, 4),
        Yuv::nv12_planes(plane(16, 4), plane(8, 2), 4, 4),
        Yuv::i420_planes(plane(16, 4), plane(4, 2), plane(4, usize::MAX), 4, 4),
    ] {
        assert_eq!(frame.unwrap_err().kind(), "invalid_input");
    }
    for (width, height) in [(0, 0), (0, 5), (5, 0)] {
        assert!(
            Detector::new().detect_yuv(Yuv::nv12(&[], width, height).unwrap()).unwrap().is_empty()
        );
    }
}
