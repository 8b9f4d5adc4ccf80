//! `mtcnn crop`, `mtcnn draw` and `mtcnn anonymize`.

use mtcnn::Photo;

use super::sandbox::{Sandbox, records};
use crate::read;

#[test]
fn crops_mirror_the_tree_under_names_that_cannot_collide() {
    let sandbox = Sandbox::with(&["in/a.jpg", "in/a.png", "in/sub/a.png"]);
    let outcome = sandbox.run("crop in -o in/faces --size 20x30").exits(0, "");
    assert_eq!(sandbox.tree("in/faces"), ["a.jpg_1.png", "a.png_1.png", "sub/a.png_1.png"]);
    let face = &outcome.records()[0]["faces"][0];
    let crop = Photo::open(sandbox.path(face["output"].as_str().unwrap())).unwrap();
    assert!((crop.width(), crop.height()) == (20, 30) && face["matrix"][1][2].is_number());

    sandbox.run("crop in -o in/faces").exits(1, "3 failed");
    assert_eq!(sandbox.run("crop in -o in/faces --overwrite").exits(0, "").files().len(), 3);
    std::fs::remove_file(sandbox.path("in/faces/a.png_1.png")).unwrap();
    assert_eq!(sandbox.run("crop in -o in/faces --resume").exits(0, "").files(), ["in/a.png"]);
}

#[test]
fn files_of_one_name_in_two_folders_stay_apart() {
    let sandbox = Sandbox::with(&["x/a.png", "y/a.png", "y/b.gif"]);
    sandbox.run("draw x/a.png y/../y -o out").exits(0, "");
    assert_eq!(sandbox.tree("out"), ["x/a.png", "y/a.png", "y/b.gif.png"]);
}

#[test]
fn an_input_is_never_written_over() {
    let sandbox = Sandbox::with(&["in/a.png"]);
    for arguments in [
        "in/a.png -o in/a.png --overwrite",
        "in/a.png -o ./in/../in --overwrite",
        "in/a.png -o in --resume",
    ] {
        sandbox.run(&format!("anonymize {arguments}")).exits(1, "it is an input");
    }
    sandbox.run("anonymize in -o in --overwrite").exits(2, "the output folder is an input");
    assert_eq!(sandbox.bytes("in/a.png"), read("tests/data/clean.png"));
}

#[test]
fn contradictory_options_are_refused() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    for (arguments, words) in [
        ("crop a.png -o out --whiten", "--as npy"),
        ("crop a.png -o out --size 0", "sides"),
        ("crop a.png -o out --align arcface --margin 9", "no margin"),
        ("crop a.png -o out.png --as jpg", "--as"),
        ("draw a.png b.png -o out.png", "takes one image"),
        ("draw a.png -o out.heic", "can be written"),
        ("anonymize a.png -o out --grow -1", "growth"),
        ("anonymize a.png -o out --strength 0", "a strength is"),
    ] {
        sandbox.run(arguments).exits(2, words);
    }
    assert_eq!(sandbox.tree("."), ["a.png", "b.png"]);
}

#[test]
fn anonymize_drops_metadata_and_lists_photos_with_no_face() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("in/exif.jpg", read("tests/data/turned_6.jpg"));
    sandbox.write("in/two.jpg", read("tests/data/two_pictures.mpo"));
    sandbox.write(
        "in/wall.png",
        crate::encoded(image::RgbImage::new(30, 30), image::ImageFormat::Png),
    );
    sandbox.run("anonymize in -o out").exits(0, "wall.png: no face found");
    for name in ["out/exif.jpg", "out/two.jpg"] {
        let file = sandbox.bytes(name);
        let photo = Photo::open(sandbox.path(name)).unwrap();
        let count =
            |marker: &[u8]| file.windows(marker.len()).filter(|window| *window == marker).count();
        assert_eq!(
            (count(b"Exif"), count(b"MPF\0"), count(b"\xFF\xD8\xFF"), photo.height()),
            (0, 0, 1, 64)
        );
    }
    assert!(
        sandbox
            .run("detect out")
            .records()
            .iter()
            .all(|record| record["faces"] == serde_json::json!([]))
    );
}

#[test]
fn edited_faces_spare_one_and_add_another() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    sandbox.write(
        "faces.jsonl",
        "\u{FEFF}{\"file\": \"./a.png\", \"faces\": [{\"box\": [0, 56, 6, 6]}]}\r\n\r\n",
    );
    sandbox
        .run("anonymize a.png b.png --faces faces.jsonl -o out --with solid")
        .exits(1, "b.png: faces.jsonl has no record");
    assert_eq!(sandbox.tree("out"), ["a.png"]);
    let [before, after] =
        ["a.png", "out/a.png"].map(|name| image::open(sandbox.path(name)).unwrap().into_rgb8());
    assert_eq!((after[(3, 59)].0, after[(24, 30)]), ([0; 3], before[(24, 30)]));
}

#[test]
fn a_mistake_in_the_faces_is_named_by_its_line() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    for (status, mistake) in [
        (2, r#"{"file": "b.png", "faces": [{"box": [1, 2, 3, 4]},]}"#),
        (2, r#"{"file": "b.png", "faces": [{"box": [1, 2, 3]}]}"#),
        (2, r#"{"file": "b.png", "faces": [{"box": [1, 2, -3, 4]}]}"#),
        (2, r#"{"file": "b.png", "faces": [{"box": [1, 2, 1e99, 4]}]}"#),
        (2, r#"{"file": "b.png", "faces": [], "box": [1, 2, 3, 4]}"#),
        (2, r#"{"file": "b.png"}"#),
        (2, r#"{"file": "a.png", "faces": [{"box": [1, 2, 3, 4]}]}"#),
        (1, r#"{"file": "b.png", "faces": [{"box": [500, 2, 3, 4]}]}"#),
        (2, r#"{"file": "b.png", "faces": [{"box": [1, 2, 3, 4]}], "faces": []}"#),
        (2, r#"{"file": "b.png", "faces": [{"box": "1, 2, 3, 4"}]}"#),
        (2, r#"{"file": "b.png", "faces": [{"bbox": [1, 2, 3, 4]}]}"#),
        (2, r#"{"file": "b.png", "faces": ["#),
        (2, "{“file”: “b.png”}"),
        (2, "7"),
        (1, r#"{"file": "b.png", "width": 64, "faces": []}"#),
    ] {
        sandbox
            .write("faces.jsonl", format!("{{\"file\": \"a.png\", \"faces\": []}}\n\n{mistake}\n"));
        let outcome =
            sandbox.run("anonymize --faces faces.jsonl -o out --overwrite").exits(status, "line 3");
        for jargon in ["EOF", "f32", "struct", "sequence", "invalid type"] {
            assert!(!outcome.err.contains(jargon), "{outcome:?}");
        }
        assert!(!sandbox.path("out/b.png").exists());
    }
}

#[test]
fn faces_are_read_from_an_array_or_from_indented_records() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    let lines = sandbox.run("detect a.png b.png").out;
    let array = sandbox.run("detect a.png b.png --format json").out;
    let indented: String = records(&lines).iter().map(|record| format!("{record:#}\r\n")).collect();
    let wide: Vec<u8> =
        format!("\u{FEFF}{array}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut results = Vec::new();
    for contents in [lines.into_bytes(), array.into_bytes(), indented.into_bytes(), wide] {
        sandbox.write("faces.json", contents);
        let outcome = sandbox.run("draw --faces faces.json -o out --overwrite").exits(0, "");
        assert_eq!(outcome.files(), ["a.png", "b.png"]);
        results.push(outcome.out);
    }
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn one_image_goes_to_standard_output_in_its_own_format() {
    use std::io::Write;
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    let mut child = sandbox.command("anonymize - -o -").spawn().unwrap();
    child.stdin.take().unwrap().write_all(&read("tests/data/turned_6.jpg")).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(image::guess_format(&output.stdout).unwrap(), image::ImageFormat::Jpeg);
    assert_eq!(Photo::from_bytes(&output.stdout).unwrap().height(), 64);
    assert_eq!(records(&String::from_utf8(output.stderr).unwrap())[0]["output"], "-");
    sandbox.run("draw a.png b.png -o -").exits(2, "takes one image");
    assert_eq!(sandbox.tree("."), ["a.png", "b.png"]);
}

#[test]
fn a_copy_has_about_its_inputs_size_and_quality_unless_told_otherwise() {
    let sandbox = Sandbox::with(&[]);
    for quality in [40, 90] {
        let mut jpeg = Vec::new();
        jpeg_encoder::Encoder::new(&mut jpeg, quality)
            .encode(&crate::astronaut(), 512, 512, jpeg_encoder::ColorType::Rgb)
            .unwrap();
        sandbox.write("a.jpg", &jpeg);
        sandbox.run("anonymize a.jpg -o same.jpg --overwrite").exits(0, "");
        let ratio = sandbox.bytes("same.jpg").len() as f32 / jpeg.len() as f32;
        assert!((0.85..1.05).contains(&ratio), "{ratio} at {quality}");
    }
    sandbox.run("anonymize a.jpg -o small.jpg --quality 30").exits(0, "");
    assert!(sandbox.bytes("small.jpg").len() * 2 < sandbox.bytes("same.jpg").len());
    sandbox.write("a.webp", read("tests/data/turned_2.webp"));
    sandbox.run("anonymize a.webp -o out").exits(0, "");
    assert!(sandbox.bytes("out/a.webp").len() < sandbox.bytes("a.webp").len() * 5 / 4);
}
