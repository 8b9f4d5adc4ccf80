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
    let (a, b) = (samples(found), samples(expected));
    a.iter().zip(&b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn clean() -> Photo {
    Photo::open(in_repository("tests/data/clean.png")).unwrap()
}

#[test]
fn every_encoding_and_orientation_gives_the_clean_copy_and_its_face() {
    let (detector, mut checked) = (Detector::new(), 0);
    let face = detector.detect_photo(&clean()).unwrap()[0].bbox;
    for path in mtcnn::find_photos(in_repository("tests/data")).photos {
        let name = path.file_name().unwrap().to_string_lossy();
        if name.starts_with("refused") || (name.ends_with("heic") && !cfg!(feature = "heic")) {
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
    assert!(checked >= 54);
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
        let (file, whole) = (std::fs::read(&path).unwrap(), Photo::open(&path));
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

#[test]
fn what_is_not_decoded_is_named() {
    let dng = b"II*\0\x08\0\0\0\x01\0\x12\xC6\x01\0\x04\0\0\0\x01\x04\0\0\0\0\0\0";
    for (contents, words) in [
        (&b""[..], "empty"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\n<!DOCTYPE html><html>404", "HTML"),
        (b"\0\0\0\x18ftypavif\0\0\0\0mif1miaf", "AVIF"),
        (b"\xFF\x0A\0\0", "JPEG XL"),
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
    let at = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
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
        let (name, photo) = (path.file_name().unwrap().to_string_lossy(), Photo::open(&path));
        if name.contains("Lab") || name.contains("avif") {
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
