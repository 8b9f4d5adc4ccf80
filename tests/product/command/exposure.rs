//! Status 0 from `anonymize` means that nobody was left clear in silence.

use image::{ImageFormat, RgbImage, imageops};
use mtcnn::Detector;
use mtcnn::batch::{Job, Task};
use serde_json::{Value, json};

use super::sandbox::{Sandbox, records, side_by_side};
use crate::{astronaut, encoded, read};

fn faces_in(sandbox: &Sandbox, arguments: &str) -> Vec<usize> {
    let found = sandbox.run(&format!("detect {arguments}")).records();
    found.iter().map(|record| record["faces"].as_array().unwrap().len()).collect()
}

fn gif(frames: impl IntoIterator<Item = RgbImage>) -> Vec<u8> {
    let mut file = Vec::new();
    let frame = |own| image::Frame::new(image::DynamicImage::from(own).into_rgba8());
    let mut encoder = image::codecs::gif::GifEncoder::new_with_speed(&mut file, 20);
    encoder.encode_frames(frames.into_iter().map(frame)).unwrap();
    drop(encoder);
    file
}

/// A grey frame with the small portrait at each left edge and scale.
fn scene(portraits: &[(i64, u32)]) -> RgbImage {
    let portrait = image::load_from_memory(&read("tests/data/clean.png")).unwrap();
    let mut frame = RgbImage::from_pixel(240, 128, [128; 3].into());
    for &(left, scale) in portraits {
        let own = portrait.resize(48 * scale, 64 * scale, imageops::Triangle).into_rgb8();
        imageops::replace(&mut frame, &own, left, 0);
    }
    frame
}

#[test]
fn a_face_at_any_turn_gets_one_mask_from_the_command_and_from_rust() {
    let sandbox = Sandbox::with(&[]);
    let mut image = imageops::thumbnail(&astronaut(), 256, 256);
    for turn in 0..4 {
        sandbox.write(format!("in/{turn}.png"), encoded(image.clone(), ImageFormat::Png));
        image = imageops::rotate90(&image);
    }
    for record in sandbox.run("anonymize in -o out").exits(0, "").records() {
        assert_eq!(record["faces"].as_array().unwrap().len(), 1, "{record}");
    }
    assert_eq!(faces_in(&sandbox, "out --any-rotation"), [0; 4]);
    sandbox.run("anonymize in/2.png -o upright.png --upright").exits(0, "no face found");

    let job = Job::new(&Detector::new(), Task::Anonymize(Default::default()));
    job.inputs([sandbox.path("in")]).output(sandbox.path("rust")).run().unwrap();
    for name in sandbox.tree("out") {
        assert!(sandbox.bytes(&format!("rust/{name}")) == sandbox.bytes(&format!("out/{name}")));
    }
    // Any setting that differed would be refused.
    assert_eq!(sandbox.run("anonymize in -o rust --resume").exits(0, "").out, "");
}

#[test]
fn a_second_run_on_fewer_photos_replaces_the_first_ones_copies() {
    let corrected = r#"{"file":"in/day/b.png","faces":[{"box":[0,0,48,64]}]"#;
    for (ending, has_manifest) in [("}", true), (r#","output":"out/day/b.png"}"#, false)] {
        let sandbox = Sandbox::with(&["in/a.png", "in/day/b.png"]);
        sandbox.run("anonymize in -o out --keep largest").exits(0, "");
        if !has_manifest {
            std::fs::remove_file(sandbox.path("out/.mtcnn-manifest.jsonl")).unwrap();
        }
        sandbox.write("faces.jsonl", format!("{corrected}{ending}"));
        sandbox.run("anonymize --faces faces.jsonl -o out --overwrite").exits(0, "");
        assert_eq!(sandbox.tree("out"), ["a.png", "day/b.png"]);
        assert_eq!(faces_in(&sandbox, "out"), [1, 0]);
    }
}

#[test]
fn resuming_never_vouches_for_a_file_that_it_did_not_hide() {
    let sandbox = Sandbox::with(&["in/a.png", "in/b.png", "in/c.png"]);
    let with_a_face = read("tests/data/turned_2.png");
    sandbox.write("out/a.png", &with_a_face);
    sandbox.run("anonymize in -o out --resume").exits(1, "a.png: it exists, and no run is known");
    sandbox.write("out/b.png", &with_a_face);
    sandbox.run("anonymize in -o out --resume").exits(1, "b.png: it was changed since");
    sandbox.run("anonymize in/a.png -o out/a.png --resume").exits(1, "may show faces");
    assert!(sandbox.bytes("out/a.png") == with_a_face && sandbox.bytes("out/b.png") == with_a_face);

    // What it would write anyway needs no manifest.
    std::fs::remove_file(sandbox.path("out/.mtcnn-manifest.jsonl")).unwrap();
    sandbox.run("anonymize in/c.png -o out --resume").exits(0, "");
}

#[test]
fn an_input_is_known_by_its_contents() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("in/a.bmp", side_by_side(0, 2));
    sandbox.run("anonymize in -o out").exits(0, "");
    let time = sandbox.path("in/a.bmp").metadata().unwrap().modified().unwrap();
    sandbox.write("in/a.bmp", side_by_side(2, 2));
    std::fs::File::options()
        .write(true)
        .open(sandbox.path("in/a.bmp"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    assert_eq!(sandbox.run("anonymize in -o out --resume").exits(0, "").files(), ["in/a.bmp"]);

    std::fs::rename(sandbox.path("in"), sandbox.path("moved")).unwrap();
    assert_eq!(sandbox.run("anonymize moved -o out --resume").exits(0, "").out, "");
    sandbox.write("card/a.bmp", side_by_side(1, 2));
    sandbox.run("anonymize card -o out --resume").exits(1, "it was written for another input");
}

#[test]
fn the_manifest_names_no_input_and_no_place() {
    let sandbox = Sandbox::with(&["secret/john.png"]);
    sandbox.write("secret/party.png", crate::blank_png());
    sandbox.run("crop secret --name face-{n}.png --relative-to secret -o out").exits(0, "");
    let manifest = sandbox.text("out/.mtcnn-manifest.jsonl");
    assert!(manifest.contains("face-1.png"));
    for word in ["secret", "john", "party", "\"box\"", "tmp"] {
        assert!(!manifest.contains(word), "{word}: {manifest}");
    }
}

#[test]
fn an_animations_own_record_has_the_faces_of_every_frame() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.gif", gif([scene(&[]), scene(&[(0, 1)]), scene(&[(100, 1)])]));
    let record = sandbox.run("anonymize a.gif -o first.gif --records faces.jsonl").exits(0, "").out;
    assert_eq!(record, sandbox.text("faces.jsonl"));
    // No search could find them again.
    let again =
        sandbox.run("anonymize --faces faces.jsonl -o again.gif --threshold 1").exits(0, "");
    assert_eq!(again.records()[0]["later_faces"][1].as_array().unwrap().len(), 1);
    assert_eq!(faces_in(&sandbox, "again.gif --frames all"), [0, 0, 0]);
}

#[test]
fn one_face_is_spared_through_an_animation_and_no_bystander() {
    let sandbox = Sandbox::with(&[]);
    let mut stranger = scene(&[(0, 1)]);
    let hopper = image::load_from_memory(&read("assets/grace_hopper.jpg")).unwrap();
    imageops::replace(
        &mut stranger,
        &hopper.crop_imm(110, 40, 312, 416).thumbnail(96, 128).into_rgb8(),
        106,
        0,
    );
    let frames =
        [scene(&[(0, 1), (100, 2)]), scene(&[(0, 1), (106, 2)]), scene(&[(0, 1)]), stranger];
    sandbox.write("a.gif", gif(frames));
    let outcome =
        sandbox.run("anonymize a.gif -o out.gif --keep largest").exits(0, "2 of 4 frames");
    assert_eq!(faces_in(&sandbox, "out.gif --frames all"), [1, 1, 0, 0]);

    // Hiding her in the first frame, which is all that a review shows, hides her in all.
    sandbox.write("faces.jsonl", outcome.out.replacen("\"keep\":true", "\"keep\":false", 1));
    sandbox.run("anonymize --faces faces.jsonl -o again.gif").exits(0, "");
    assert_eq!(faces_in(&sandbox, "again.gif --frames all"), [0; 4]);
}

#[test]
fn the_records_of_other_frames_are_refused() {
    let sandbox = Sandbox::with(&[]);
    let frames =
        |numbers: std::ops::Range<i64>| gif(numbers.map(|number| scene(&[(number % 2 * 120, 1)])));
    sandbox.write("a.gif", frames(0..6));
    sandbox.write("faces.jsonl", sandbox.run("detect a.gif --frames all").out);
    for (numbers, reason) in [(2..6, "go on to frame 5"), (1..7, "6 of 6 faces are not where")] {
        sandbox.write("a.gif", frames(numbers));
        sandbox.run("anonymize --faces faces.jsonl -o out.gif").exits(1, reason);
        assert!(!sandbox.path("out.gif").exists());
    }
}

#[test]
fn faces_that_a_filter_leaves_clear_are_counted() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.png", encoded(scene(&[(0, 1), (100, 2)]), ImageFormat::Png));
    for (filter, count) in [
        ("--min-size 40", "1 found face "),
        ("--min-size 200", "2 found faces"),
        ("--select largest", "1 found face "),
        ("--min-confidence 1", "2 found faces"),
        ("--min-sharpness 1", "2 found faces"),
    ] {
        let outcome = sandbox
            .run(&format!("anonymize a.png -o out.png --overwrite {filter}"))
            .exits(0, count);
        assert!(!outcome.err.contains("no face found"), "{outcome:?}");
    }
}

#[test]
fn a_folders_skipped_videos_are_mentioned() {
    let sandbox = Sandbox::with(&["in/a.png"]);
    sandbox.write("in/clip.mov", "\0\0\0\x14ftypqt  ");
    sandbox.run("anonymize in -o out").exits(0, "1 video in the folders is skipped: give --videos");
}

#[test]
fn saved_records_are_whole_after_resuming() {
    let sandbox = Sandbox::with(&["in/a.png", "in/c.png"]);
    let command = "anonymize in -o out --records faces.jsonl";
    sandbox.run(command).exits(0, "");
    sandbox.run(command).exits(2, "faces.jsonl: it exists");
    sandbox.write("in/b.png", crate::blank_png());
    std::fs::remove_file(sandbox.path("out/a.png")).unwrap();
    assert_eq!(
        sandbox.run(&format!("{command} --update")).exits(0, "").files(),
        ["in/a.png", "in/b.png"]
    );
    let saved: Value =
        records(&sandbox.text("faces.jsonl")).iter().map(|record| record["file"].clone()).collect();
    assert_eq!(
        saved.to_string().replace("\\\\", "/"),
        json!(["in/a.png", "in/b.png", "in/c.png"]).to_string()
    );
    sandbox
        .run("anonymize --faces faces.jsonl -o out --records faces.jsonl --overwrite")
        .exits(2, "it is an input");
}
