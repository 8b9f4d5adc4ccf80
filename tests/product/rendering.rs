//! Cropping, drawing, hiding and encoding.

use image::{GrayImage, ImageDecoder, ImageEncoder, Luma, Rgb, Rgba, RgbaImage, imageops};
use mtcnn::render::{self, Align, AnonymizeOptions, CropOptions, Format, Mark, Mask, Method};
use mtcnn::{Detector, FaceSize, Point};

use super::*;

fn cropping(size: [u32; 2], align: Align) -> CropOptions {
    let mut options = CropOptions::default();
    options.size = size;
    options.align = align;
    options
}

fn mapped(matrix: [[f64; 3]; 2], point: Point) -> [f64; 2] {
    matrix.map(|[a, b, c]| a * f64::from(point.x) + b * f64::from(point.y) + c)
}

#[test]
fn a_crop_at_full_scale_is_the_photos_own_pixels() {
    let mut options = cropping([40, 60], Align::None);
    options.margin = FaceSize::Pixels(10.0);
    let crop =
        render::crop(&photo(astronaut()), bbox([105.0, 55.0, 30.0, 50.0]), &options).unwrap();
    assert_eq!(crop.photo, photo(imageops::crop_imm(&astronaut(), 100, 50, 40, 60).to_image()));
    assert_eq!(crop.matrix, [[1.0, 0.0, -100.0], [0.0, 1.0, -50.0]]);
}

#[test]
fn the_aspect_ratio_is_kept_unless_stretched() {
    let source = photo(astronaut());
    let face = bbox([0.0, 0.0, 20.0, 80.0]);
    let mut options = CropOptions::default();
    assert_eq!(
        render::crop(&source, face, &options).unwrap().matrix,
        [[2.0, 0.0, 60.0], [0.0, 2.0, 0.0]]
    );
    options.stretch = true;
    assert_eq!(
        render::crop(&source, face, &options).unwrap().matrix,
        [[8.0, 0.0, 0.0], [0.0, 2.0, 0.0]]
    );
}

/// From the centre of the first pixel.
const TEMPLATE: [[f32; 2]; 5] = [
    [38.2946, 51.6963],
    [73.5318, 51.5014],
    [56.0252, 71.7366],
    [41.5493, 92.3655],
    [70.7299, 92.2041],
];

fn tilted_mark() -> Mark {
    let mut mark = Mark::from(bbox([300.0, 300.0, 400.0, 400.0]));
    // The template, scaled by 5 and turned, with its nose on a pixel's centre.
    let place = |[x, y]: [f32; 2]| {
        let x = x - TEMPLATE[2][0];
        let y = y - TEMPLATE[2][1];
        Point { x: 480.5 + 4.0 * x - 3.0 * y, y: 520.5 + 3.0 * x + 4.0 * y }
    };
    mark.keypoints = Some(TEMPLATE.map(place).into());
    mark
}

#[test]
fn shrinking_does_not_alias() {
    let stripes = photo(GrayImage::from_fn(1000, 1000, |x, _| Luma([255 * (x % 2) as u8])));
    for align in [Align::None, Align::Eyes, Align::ArcFace] {
        let crop = render::crop(&stripes, tilted_mark(), &cropping([37, 37], align)).unwrap();
        assert!(
            crop.photo.into_image().as_bytes().iter().all(|value| value.abs_diff(128) < 14),
            "{align:?}"
        );
    }
}

#[test]
fn aligned_pixels_land_where_the_matrix_says() {
    let points = tilted_mark().keypoints.unwrap();
    let spot =
        |x: u32, y: u32| Luma([if x.abs_diff(480) < 15 && y.abs_diff(520) < 15 { 255 } else { 0 }]);
    for align in [Align::Eyes, Align::ArcFace] {
        let crop = render::crop(
            &photo(GrayImage::from_fn(1000, 1000, spot)),
            tilted_mark(),
            &cropping([112, 112], align),
        )
        .unwrap();
        let image = crop.photo.into_image().into_luma8();
        let nose = mapped(crop.matrix, points.nose);
        let total = |f: &dyn Fn(u32, u32) -> f64| {
            image.enumerate_pixels().map(|(x, y, p)| f(x, y) * f64::from(p[0])).sum::<f64>()
        };
        let center = [total(&|x, _| f64::from(x) + 0.5), total(&|_, y| f64::from(y) + 0.5)]
            .map(|sum| sum / total(&|_, _| 1.0));
        assert!((center[0] - nose[0]).hypot(center[1] - nose[1]) < 0.1, "{center:?} for {nose:?}");
        let tilt =
            mapped(crop.matrix, points.left_eye)[1] - mapped(crop.matrix, points.right_eye)[1];
        assert!(tilt.abs() < if align == Align::Eyes { 1e-6 } else { 1.0 });
        for (point, [x, y]) in
            points.to_array().into_iter().zip(TEMPLATE).filter(|_| align == Align::ArcFace)
        {
            let [u, v] = mapped(crop.matrix, point);
            assert!((u - 0.5 - f64::from(x)).hypot(v - 0.5 - f64::from(y)) < 1e-3);
        }
    }
}

#[test]
fn arcface_at_multiples_of_128_has_insightfaces_wider_frame() {
    let source = photo(GrayImage::new(1000, 1000));
    for (side, scale, shift) in
        [(112, 1.0, 0.0), (224, 2.0, 0.0), (128, 1.0, 8.0), (512, 4.0, 32.0)]
    {
        let crop =
            render::crop(&source, tilted_mark(), &cropping([side; 2], Align::ArcFace)).unwrap();
        let [x, y] = mapped(crop.matrix, tilted_mark().keypoints.unwrap().left_eye);
        assert!((x - 0.5 - (38.2946 * scale + shift)).abs() < 1e-3, "{x} at {side}");
        assert!((y - 0.5 - 51.6963 * scale).abs() < 1e-3, "{y} at {side}");
    }
}

#[test]
fn a_cut_out_keeps_its_outline_under_a_mask() {
    let mut cut_out = image::DynamicImage::from(astronaut()).into_rgba8();
    for (x, y, pixel) in cut_out.enumerate_pixels_mut() {
        pixel[3] = if x.abs_diff(224) < 45 && y > 60 { 255 } else { 0 };
    }
    let mut hidden = photo(cut_out.clone());
    render::anonymize(&mut hidden, [bbox(ASTRONAUT_FACE)], &AnonymizeOptions::default()).unwrap();
    assert!(Detector::new().detect_photo(&hidden).unwrap().is_empty());
    let hidden = hidden.into_image().into_rgba8();
    assert!(hidden.pixels().zip(cut_out.pixels()).all(|(after, before)| after[3] == before[3]));
}

#[test]
fn a_tiff_says_that_its_fourth_sample_is_alpha() {
    let file = render::encode(&photo(RgbaImage::new(4, 4)), Format::Tiff).unwrap();
    let mut decoder = tiff::decoder::Decoder::new(std::io::Cursor::new(file)).unwrap();
    assert_eq!(decoder.get_tag_u32(tiff::tags::Tag::ExtraSamples).unwrap(), 2);
}

#[test]
fn transparency_and_the_colour_profile_survive() {
    let profile = [&[0; 16][..], b"RGB ", &[7; 200]].concat();
    let mut png = Vec::new();
    let pixels = RgbaImage::from_pixel(20, 20, Rgba([200, 0, 0, 90]));
    let mut encoder = image::codecs::png::PngEncoder::new(&mut png);
    encoder.set_icc_profile(profile.clone()).unwrap();
    encoder.write_image(&pixels, 20, 20, image::ExtendedColorType::Rgba8).unwrap();
    let crop = render::crop(
        &Photo::from_bytes(&png).unwrap(),
        bbox([5.0, 5.0, 9.0, 9.0]),
        &CropOptions::default(),
    )
    .unwrap();
    for format in [Format::Png, Format::WebP, Format::Tiff] {
        assert_eq!(
            Photo::from_bytes(&render::encode(&crop.photo, format).unwrap()).unwrap(),
            crop.photo,
            "{format:?}"
        );
    }
    assert_eq!(crop.photo.clone().into_image().as_bytes()[..4], [200, 0, 0, 90]);
    let jpeg = std::io::Cursor::new(render::encode(&crop.photo, Format::Jpeg).unwrap());
    assert_eq!(
        image::codecs::jpeg::JpegDecoder::new(jpeg).unwrap().icc_profile().unwrap(),
        Some(profile)
    );
}

#[test]
fn the_mask_covers_every_pixel_of_a_box_even_in_a_corner() {
    let speckled = RgbaImage::from_fn(120, 120, |x, y| Rgba([255 * ((x + y) % 2) as u8; 4]));
    for (method, mask) in [Method::Blur, Method::Pixelate, Method::Solid]
        .into_iter()
        .flat_map(|m| [(m, Mask::Box), (m, Mask::Ellipse)])
    {
        let mut hidden = photo(speckled.clone());
        let mut options = AnonymizeOptions::default();
        options.method = method;
        options.mask = mask;
        options.grow = 0.0;
        render::anonymize(&mut hidden, [bbox([-9.0, 0.0, 49.5, 50.0])], &options).unwrap();
        let hidden = hidden.into_image().into_rgba8();
        let is_flat = |x, y| (0..4).all(|c| hidden[(x, y)][c].abs_diff(hidden[(1, 1)][c]) < 9);
        assert!((0..41).all(|x| (0..50).all(|y| is_flat(x, y))), "{method:?} {mask:?}");
        assert_eq!(hidden[(100, 101)], speckled[(100, 101)]);
    }
}

#[test]
fn a_tiny_face_gets_a_mosaic_of_fewer_cells() {
    for (side, cells) in [(12, 2), (18, 3), (24, 4), (96, 4)] {
        let mut hidden = photo(RgbaImage::from_fn(120, 120, |x, _| Rgba([2 * x as u8, 0, 0, 255])));
        let mut options = AnonymizeOptions::default();
        options.method = Method::Pixelate;
        options.mask = Mask::Box;
        options.grow = 0.0;
        render::anonymize(&mut hidden, [bbox([0.0, 0.0, side as f32, side as f32])], &options)
            .unwrap();
        let hidden = hidden.into_image().into_rgba8();
        let mut reds: Vec<u8> = (0..side).map(|x| hidden[(x, 1)][0]).collect();
        reds.dedup();
        assert_eq!(reds.len(), cells, "{side}");
    }
}

#[test]
fn a_hidden_face_is_not_found_again() {
    let detector = Detector::new();
    for method in [Method::Blur, Method::Pixelate, Method::Solid] {
        let mut hidden = photo(astronaut());
        let mut options = AnonymizeOptions::default();
        options.method = method;
        let faces = detector.detect_photo(&hidden).unwrap();
        render::anonymize(&mut hidden, &faces, &options).unwrap();
        assert!(
            !faces.is_empty() && detector.detect_photo(&hidden).unwrap().is_empty(),
            "{method:?}"
        );
    }
}

#[test]
fn nothing_survives_under_transparency() {
    let mut invisible = image::DynamicImage::from(astronaut()).into_rgba8();
    invisible.pixels_mut().for_each(|pixel| pixel[3] = 0);
    let mut hidden = photo(invisible);
    render::anonymize(&mut hidden, [] as [Mark; 0], &AnonymizeOptions::default()).unwrap();
    assert!(hidden.into_image().as_bytes().iter().all(|&byte| byte == 0));
}

#[test]
fn drawing_marks_the_box_at_any_size_and_refuses_one_outside() {
    for side in [1, 9, 200, 1500] {
        let mut canvas = photo(GrayImage::new(side, side));
        let extent = side as f32;
        let mut mark = Mark::from(bbox([0.0, 0.0, extent / 2.0, extent / 2.0]));
        mark.confidence = Some(0.9);
        mark.keypoints = tilted_mark().keypoints;
        render::draw(&mut canvas, [mark]).unwrap();
        assert!(render::draw(&mut canvas, [bbox([extent, 0.0, 5.0, 5.0])]).is_err());
        assert_eq!(canvas.into_image().into_rgb8()[(0, side / 3)], Rgb([46, 230, 110]));
    }
}
