//! A copy looks as its input does, and keeps nothing that could undo its masks.

use image::{DynamicImage, ImageFormat, imageops};
use mtcnn::Detector;
use mtcnn::render::{self, AnonymizeOptions, EncodeOptions, Format, Metadata, Method};

use super::*;

fn mean(photo: &Photo) -> f64 {
    let samples = photo.clone().into_image().into_rgb8().into_raw();
    samples.iter().map(|&sample| f64::from(sample)).sum::<f64>() / samples.len() as f64
}

fn clean() -> DynamicImage {
    image::load_from_memory(&read("tests/data/clean.png")).unwrap()
}

/// A PNG whose XMP has these attributes and elements.
fn with_xmp(image: &RgbImage, attributes: &str, elements: &str) -> Vec<u8> {
    let packet = format!(
        "<x:xmpmeta xmlns:x='adobe:ns:meta/'><r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>\
         <r:Description xmlns:crs='http://ns.adobe.com/camera-raw-settings/1.0/' \
         xmlns:G='http://ns.google.com/photos/1.0/camera/' xmlns:P='http://ns.google.com/photos/1.0/panorama/' \
         {attributes}>{elements}</r:Description></r:RDF></x:xmpmeta>"
    );
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.add_itxt_chunk("XML:com.adobe.xmp".into(), packet).unwrap();
    encoder.write_header().unwrap().write_image_data(image).unwrap();
    file
}

#[test]
fn a_dark_deep_photo_is_searched_bright_and_rendered_dark() {
    for (format, darker) in [(ImageFormat::Png, 5), (ImageFormat::Tiff, 5), (ImageFormat::Png, 17)]
    {
        let mut deep = clean().into_rgb16();
        deep.iter_mut().for_each(|sample| *sample /= darker);
        let photo = Photo::from_bytes(&encoded(deep, format)).unwrap();
        let faces = Detector::new().detect_photo(&photo).unwrap();
        let crop = |photo| render::crop(photo, faces[0], &Default::default()).unwrap().photo;
        let bright = Photo::from(clean());
        assert!((mean(&crop(&photo)) - mean(&crop(&bright)) / f64::from(darker)).abs() < 1.0);
        let mut copy = photo.clone();
        render::anonymize(&mut copy, &faces, &Default::default()).unwrap();
        assert!((mean(&copy) - mean(&bright) / f64::from(darker)).abs() < 1.0);
    }
}

#[test]
fn a_tiff_that_has_lost_a_page_says_so() {
    let file = read("tests/sequences/three.tif");
    assert!(Photo::from_bytes(&file).unwrap().warnings().is_empty());
    let photo = Photo::from_bytes(&file[..file.len() / 4]).unwrap();
    assert!(photo.warnings()[0].contains("cut off"));
}

#[test]
fn a_huge_canvas_around_small_frames_is_refused() {
    let mut file = read("tests/sequences/three.webp");
    assert_eq!(&file[12..16], b"VP8X");
    file[24..30].copy_from_slice(&15_999_u32.to_le_bytes()[..3].repeat(2));
    for len in [file.len(), file.len() - 9] {
        let error = Photo::from_bytes(&file[..len]).unwrap_err();
        assert!(error.to_string().contains("cannot hold the 16000x16000 pixels"), "{error}");
    }
}

#[test]
#[cfg(all(feature = "avif", feature = "heic"))]
fn premultiplied_colours_are_made_straight() {
    for name in ["half_clear.avif", "half_clear.heic"] {
        let photo = Photo::from_bytes(&read(&format!("tests/metadata/{name}"))).unwrap();
        assert!((mean(&photo) - mean(&clean().into())).abs() < 4.0, "{name}: {}", mean(&photo));
    }
}

#[test]
#[cfg(feature = "jxl")]
fn metadata_that_is_packed_with_brotli_is_carried() {
    let copy = render::encode(&clean().into(), Format::Jpeg).unwrap();
    let copy = Metadata::of(&read("tests/metadata/packed.jxl")).add_to(copy, Format::Jpeg).unwrap();
    let text = String::from_utf8_lossy(&copy);
    assert!(text.contains("in its Exif") && text.contains("in its XMP"));
}

#[test]
fn no_editors_patch_and_no_tag_of_a_motion_video_is_carried() {
    let attributes =
        "crs:Exposure2012='+0.5' crs:Table_0A='f`(' G:MotionPhoto='1' G:MicroVideoOffset='9'";
    let elements = "<crs:Look><r:Description crs:Table_0B='f`('/></crs:Look><crs:RedEyeInfo>x=0.4</crs:RedEyeInfo>";
    let file = with_xmp(&clean().into_rgb8(), attributes, elements);
    let copy = render::encode(&clean().into(), Format::Png).unwrap();
    let copy = Metadata::of(&file).add_to(copy, Format::Png).unwrap();
    let text = String::from_utf8_lossy(&copy);
    assert!(text.contains("Exposure2012"));
    for word in ["Table_", "MotionPhoto", "MicroVideo", "RedEye"] {
        assert!(!text.contains(word), "{word}");
    }
}

#[test]
fn a_face_on_the_seam_of_a_sphere_is_hidden_on_both_sides() {
    let detector = Detector::builder().for_anonymizing(true).build().unwrap();
    let mut options = AnonymizeOptions::default();
    options.method = Method::Solid;
    let portrait = imageops::thumbnail(&astronaut(), 256, 256);
    let [x, y, width, height] = ASTRONAUT_FACE.map(|value| value as i64 / 2);
    for past_the_seam in [6, width / 2, width - 6] {
        let mut sphere = RgbImage::from_pixel(512, 256, [128; 3].into());
        for circle in [0, 512] {
            imageops::replace(&mut sphere, &portrait, circle - x - past_the_seam, 0);
        }
        let file = with_xmp(&sphere, "P:ProjectionType='equirectangular'", "");
        let mut photo = Photo::from_bytes(&file).unwrap();
        let faces = detector.detect_photo(&photo).unwrap();
        render::anonymize(&mut photo, &faces, &options).unwrap();
        let hidden = photo.into_image().into_rgb8();
        for (across, down) in
            (0..width).flat_map(|across| (y..y + height).map(move |down| (across, down)))
        {
            let column = (across - past_the_seam).rem_euclid(512);
            assert_eq!(
                hidden[(column as u32, down as u32)].0,
                [0; 3],
                "{past_the_seam}: {column}, {down}"
            );
        }
    }
}

#[test]
fn a_lossy_webp_stays_lossy_and_about_as_large() {
    let at = |quality| {
        let mut options = EncodeOptions::default();
        options.quality = quality;
        move |photo: &Photo| render::encode_with(photo, Format::WebP, &options).unwrap()
    };
    let mut cut_out = DynamicImage::from(imageops::thumbnail(&astronaut(), 200, 200)).into_rgba8();
    cut_out.rows_mut().take(9).flatten().for_each(|pixel| pixel[3] = 0);
    for quality in [40, 90] {
        let file = at(Some(quality))(&photo(cut_out.clone()));
        let copy = at(None)(&Photo::from_bytes(&file).unwrap());
        let ratio = copy.len() as f32 / file.len() as f32;
        assert!((0.8..1.25).contains(&ratio), "{ratio} at {quality}");
        let decoded = Photo::from_bytes(&copy).unwrap().into_image().into_rgba8();
        assert_eq!([decoded[(0, 0)][3], decoded[(0, 9)][3]], [0, 255]);
    }
    let lossless = Photo::from_bytes(&at(None)(&clean().into())).unwrap();
    assert_eq!(Photo::from_bytes(&at(None)(&lossless)).unwrap(), clean().into());
}

#[test]
fn a_stronger_mask_keeps_less_of_its_face() {
    for method in [Method::Blur, Method::Pixelate] {
        let changes = [0.25, 1.0, 4.0].map(|strength| {
            let mut options = AnonymizeOptions::default();
            (options.method, options.strength) = (method, strength);
            let mut copy = photo(astronaut());
            render::anonymize(&mut copy, [bbox(ASTRONAUT_FACE)], &options).unwrap();
            let copy = copy.into_image().into_rgb8();
            copy.iter().zip(astronaut().iter()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>()
        });
        assert!(changes.is_sorted_by(|a, b| a < b), "{method}: {changes:?}");
    }
}
