//! Decoding: every format, whole, cut off and refused.

use image::{DynamicImage, ImageFormat, imageops};
use mtcnn::{Detector, Error};

use super::*;

/// The mean difference per sample, in grey if the photo is grey.
fn difference(found: &Photo, expected: &Photo) -> f64 {
    assert_eq!((found.width(), found.height()), (expected.width(), expected.height()));
    let is_grey = found.pixels().order().channels() < 3;
    let samples = |photo: &Photo| {
        let image = photo.clone().into_image();
        if is_grey { image.into_luma8().into_raw() } else { image.into_rgb8().into_raw() }
    };
    let a = samples(found);
    let b = samples(expected);
    a.iter().zip(&b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

/// Whether this build lacks the feature that reads such a file.
fn is_left_out(name: &str) -> bool {
    (name.ends_with("avif") && !cfg!(feature = "avif"))
        || (name.ends_with("heic") && !cfg!(feature = "heic"))
        || (name.ends_with("jxl") && !cfg!(feature = "jxl"))
}

fn clean() -> Photo {
    Photo::open(in_repository("tests/data/clean.png")).unwrap()
}

#[test]
fn every_encoding_and_orientation_gives_the_clean_copy_and_its_face() {
    let detector = Detector::new();
    let mut checked = 0;
    let face = detector.detect_photo(&clean()).unwrap()[0].bbox;
    for path in mtcnn::find_photos(in_repository("tests/data")).photos {
        let name = path.file_name().unwrap().to_string_lossy();
        if name.starts_with("refused") || is_left_out(&name) {
            continue;
        }
        let photo = Photo::open(&path).unwrap();
        assert!(
            difference(&photo, &clean()) < 9.0 && photo.warnings().is_empty(),
            "{name}: {photo:?}"
        );
        let found = detector.detect_photo(&photo).unwrap();
        assert!(found.len() == 1 && iou(found[0].bbox, face) > 0.8, "{name}: {found:?}");
        checked += 1;
    }
    assert!(checked >= if cfg!(feature = "avif") { 95 } else { 69 });
}

#[test]
fn a_webp_orientation_may_have_the_exif_prefix() {
    let plain = read("tests/data/turned_6.webp");
    let at = plain.windows(4).rposition(|window| window == b"EXIF").unwrap();
    let grown =
        |at: usize| (u32::from_le_bytes(plain[at..at + 4].try_into().unwrap()) + 6).to_le_bytes();
    let prefixed =
        [&plain[..4], &grown(4), &plain[8..at + 4], &grown(at + 4), b"Exif\0\0", &plain[at + 8..]]
            .concat();
    assert_eq!(Photo::from_bytes(&prefixed), Photo::from_bytes(&plain));
}

#[test]
fn fewer_bits_stored_in_sixteen_are_brought_to_full_range() {
    for (bits, format) in [
        (10, ImageFormat::Png),
        (12, ImageFormat::Tiff),
        (14, ImageFormat::Png),
        (16, ImageFormat::Png),
    ] {
        let mut deep = clean().into_image().into_rgba16();
        deep.pixels_mut()
            .for_each(|pixel| pixel.0[..3].iter_mut().for_each(|value| *value >>= 16 - bits));
        assert!(
            difference(&Photo::from_bytes(&encoded(deep, format)).unwrap(), &clean()) < 0.1,
            "{bits} bits"
        );
    }
}

#[test]
fn a_panorama_is_decoded_and_searched_to_its_end() {
    let mut panorama = RgbImage::new(17_000, 64);
    imageops::replace(&mut panorama, &clean().into_image().into_rgb8(), 16_900, 0);
    let found = Detector::new().detect_bytes(&encoded(panorama, ImageFormat::Jpeg)).unwrap();
    assert!(found.len() == 1 && found[0].bbox.x > 16_900.0);
}

#[test]
fn a_truncated_image_gives_its_faces_with_a_warning() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, WebP};
    for format in [Jpeg, Png, Gif, WebP, Pnm, Bmp] {
        let file = encoded(astronaut(), format);
        let found = Detector::new()
            .detect_bytes(&file[..file.len() * 9 / 10 + usize::from(format == Bmp) * 20_000]);
        let found = found.unwrap_or_else(|error| panic!("{format:?}: {error}"));
        assert!(found.iter().any(|face| iou(face.bbox, bbox(ASTRONAUT_FACE)) > 0.7), "{format:?}");
        assert_eq!(found.warnings.len(), 1, "{format:?}");
    }
}

#[test]
fn a_cut_anywhere_is_a_warning_or_an_error_unless_no_pixel_is_lost() {
    for path in mtcnn::find_photos(in_repository("tests/data")).photos {
        let file = std::fs::read(&path).unwrap();
        let whole = Photo::open(&path);
        for len in (0..file.len()).step_by(file.len() / 23) {
            match Photo::from_bytes(&file[..len]) {
                Ok(photo) => assert!(
                    !photo.warnings().is_empty() || Ok(&photo) == whole.as_ref(),
                    "{path:?} at {len}"
                ),
                Err(error) => {
                    assert!(!matches!(error, Error::Internal(_)), "{path:?} at {len}: {error}")
                }
            }
        }
    }
}

fn frame_header_in(jpeg: &[u8]) -> usize {
    jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap()
}

fn jpeg_with_frame(marker: u8, bits: u8) -> Vec<u8> {
    let mut jpeg = read("tests/data/grey.jpg");
    let at = frame_header_in(&jpeg);
    jpeg[at + 1] = marker;
    jpeg[at + 4] = bits;
    jpeg
}

#[test]
fn a_few_bytes_that_claim_a_vast_image_are_refused() {
    let mut jpeg = read("tests/data/grey.jpg");
    let at = frame_header_in(&jpeg);
    jpeg[at + 5..at + 9].copy_from_slice(&[16_000_u16.to_be_bytes(); 2].concat());
    let mut gif = read("tests/data/animated.gif");
    gif[6..10].copy_from_slice(&[16_000_u16.to_le_bytes(); 2].concat());
    for file in [jpeg, gif, b"P6 16000 16000 255 some pixels".to_vec()] {
        let error = Photo::from_bytes(&file).unwrap_err();
        assert!(error.to_string().contains("cannot hold the 16000x16000 pixels"), "{error}");
    }
    let blank = encoded(DynamicImage::new_luma8(4000, 3000), ImageFormat::Png);
    assert_eq!(Photo::from_bytes(&blank).unwrap().width(), 4000);
}

#[test]
fn what_follows_a_jpeg_is_not_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("with_video.jpg");
    std::fs::write(&path, read("tests/data/turned_6.jpg")).unwrap();
    let expected = Photo::open(&path).unwrap();
    // A hole takes no room on the disk, and reading this one would never end.
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len(if cfg!(target_os = "linux") { 1 << 40 } else { 1 << 26 }).unwrap();
    assert_eq!(Photo::open(&path).unwrap(), expected);
}

#[test]
fn a_large_jpeg_takes_its_own_path_to_the_same_pixels() {
    let large = imageops::resize(&astronaut(), 3000, 1500, imageops::FilterType::Nearest);
    let decoded = [false, true].map(|is_progressive| {
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, 92);
        encoder.set_progressive(is_progressive);
        encoder.encode(&large, 3000, 1500, jpeg_encoder::ColorType::Rgb).unwrap();
        Photo::from_bytes(&file).unwrap()
    });
    assert_eq!(decoded[0], decoded[1]);
    assert!(difference(&decoded[0], &photo(large)) < 2.0);
}

#[test]
fn a_photo_keeps_the_orientation_that_was_applied() {
    for extension in ["jpg", "png", "webp", "tif", "heic", "avif"] {
        for code in (2..=8).filter(|_| !is_left_out(extension)) {
            let path = in_repository(&format!("tests/data/turned_{code}.{extension}"));
            assert_eq!(Photo::open(&path).unwrap().orientation(), code, "{path:?}");
        }
    }
    assert_eq!(clean().orientation(), 1);
}

#[test]
fn only_samples_that_are_alpha_become_alpha() {
    for (name, channels, last) in [
        ("extra_grey.tif", 1, None),
        ("extra_rgb.tif", 3, None),
        ("premultiplied.tif", 4, Some(128)),
        ("alpha.avif", 4, Some(200)),
        ("alpha.jxl", 4, Some(200)),
    ] {
        if !is_left_out(name) {
            let photo = Photo::from_bytes(&read(&format!("tests/data/{name}"))).unwrap();
            assert_eq!(photo.pixels().order().channels(), channels, "{name}");
            assert_eq!(last.and(photo.into_image().as_bytes().last().copied()), last, "{name}");
        }
    }
}

#[cfg(feature = "heic")]
#[test]
fn a_colour_space_that_is_only_named_reaches_the_output_as_a_profile() {
    use image::ImageDecoder;
    for name in ["display_p3", "display_p3_in_stream"] {
        let photo = Photo::from_bytes(&read(&format!("tests/data/{name}.heic"))).unwrap();
        let png = mtcnn::render::encode(&photo, mtcnn::render::Format::Png).unwrap();
        let mut decoder = image::codecs::png::PngDecoder::new(std::io::Cursor::new(png)).unwrap();
        let profile = decoder.icc_profile().unwrap().unwrap();
        let name: Vec<u8> = "Display P3".encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert!(profile.windows(name.len()).any(|window| window == name));
    }
}

#[test]
fn what_is_not_decoded_is_named() {
    let dng = b"II*\0\x08\0\0\0\x01\0\x12\xC6\x01\0\x04\0\0\0\x01\x04\0\0\0\0\0\0";
    for (contents, words) in [
        (&b""[..], "empty"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\n<!DOCTYPE html><html>404", "HTML"),
        (b"\xFF\x4F\xFF\x51", "JPEG 2000"),
        (&jpeg_with_frame(0xC9, 8), "arithmetic-coded JPEG"),
        (&jpeg_with_frame(0xC1, 12), "12-bit JPEG"),
        (&jpeg_with_frame(0xC3, 8), "lossless JPEG"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        (b"II*\0\x10\0\0\0CR\x02\0\0\0\0\0", "camera raw"),
        (dng, "camera raw"),
        (&read("tests/data/refused_lab.tif"), "Lab"),
        (&read("tests/data/refused_half_float.tif"), "sample format"),
        (b"BMW service notes, from last spring", "text"),
    ] {
        let error = Photo::from_bytes(contents).unwrap_err();
        assert!(
            matches!(error, Error::UnsupportedFormat(_)) && error.to_string().contains(words),
            "{words}: {error:?}"
        );
    }
}

#[test]
fn the_pixel_limit_is_applied_from_the_header() {
    let mut jpeg = encoded(DynamicImage::new_rgb8(8, 8), ImageFormat::Jpeg);
    let at = frame_header_in(&jpeg);
    jpeg[at + 5..at + 9].fill(0xF0);
    for bomb in [
        &jpeg[..],
        b"P6 99999 99999 255 ",
        b"GIF89a\xFF\xFF\xFF\xFF\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\0",
    ] {
        assert!(
            matches!(Photo::from_bytes(bomb), Err(Error::TooLarge(_))),
            "{:?}",
            Photo::from_bytes(bomb)
        );
    }
    let strict = Detector::builder().max_pixels(48 * 64 - 1).build().unwrap();
    assert_eq!(strict.detect_bytes(&read("tests/data/clean.png")).unwrap_err().kind(), "too_large");
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn files_from_other_programs_decode() {
    let upright = Photo::open(test_data("formats/hopper_upright_96x128.png")).unwrap();
    let hopper = Photo::open(test_data("formats/hopper.png")).unwrap();
    for path in mtcnn::find_photos(test_data("formats")).photos {
        let name = path.file_name().unwrap().to_string_lossy();
        let photo = Photo::open(&path);
        if name.contains("Lab") {
            assert_eq!(photo.unwrap_err().kind(), "unsupported_format");
            continue;
        }
        let photo = photo.unwrap();
        assert!(photo.warnings().is_empty(), "{name}");
        if name.starts_with("hopper") {
            assert!(
                difference(&photo, if photo.width() == 96 { &upright } else { &hopper }) < 12.0,
                "{name}"
            );
        }
    }
}

/// The file is from `avifenc --grid 2x2 --crop 100,20,300,260`, on the astronaut.
#[cfg(feature = "avif")]
#[test]
fn an_avif_grid_is_joined_and_cropped() {
    let found = mtcnn::Photo::from_bytes(&crate::read("tests/grids/cropped.avif"))
        .unwrap()
        .into_image()
        .into_rgb8();
    let expected = image::imageops::crop_imm(&crate::astronaut(), 100, 20, 300, 260).to_image();
    assert_eq!(found.dimensions(), expected.dimensions());
    let error: usize =
        found.iter().zip(expected.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(error < 5 * found.len(), "{error}");
}
