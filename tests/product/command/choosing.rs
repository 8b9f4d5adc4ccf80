//! Filters, counts, lists of paths, sparing a face and naming crops.

use serde_json::{Value, json};

use super::sandbox::{Sandbox, finish};

/// `pair.png` has the astronaut and a smaller copy, and `none.png` no face.
fn library() -> Sandbox {
    let sandbox = Sandbox::with(&["lib/one.png"]);
    let mut pair = crate::astronaut();
    let small = image::imageops::thumbnail(&pair, 200, 200);
    image::imageops::overlay(&mut pair, &small, 310, 310);
    sandbox.write("lib/pair.png", crate::encoded(pair, image::ImageFormat::Png));
    sandbox.write("lib/none.png", crate::blank_png());
    sandbox
}

fn faces(record: &Value) -> &[Value] {
    record["faces"].as_array().unwrap()
}

#[test]
fn filters_come_before_the_selection_and_found_says_what_was_dropped() {
    let sandbox = library();
    let record =
        |options: &str| sandbox.run(&format!("detect lib/pair.png {options}")).records().remove(0);
    let all = record("--measure");
    assert_eq!((faces(&all).len(), &all["found"]), (2, &Value::Null));
    assert!(
        faces(&all).iter().all(|face| face["pose"]["yaw"].is_f64() && face["sharpness"].is_f64())
    );
    for (options, left) in [
        ("--select largest", 1),
        ("--min-size 60", 1),
        ("--max-yaw 0", 0),
        ("--min-sharpness 1", 0),
    ] {
        let chosen = record(options);
        assert_eq!((faces(&chosen).len(), &chosen["found"]), (left, &json!(2)), "{options}");
    }
    assert_eq!(
        faces(&record("--min-size 60 --select confident")),
        faces(&record("--select largest"))
    );

    sandbox.write(
        "given",
        r#"{"file":"lib/pair.png","faces":[{"box":[1,1,9,90]},{"box":[9,9,70,70]}]}"#,
    );
    assert_eq!(sandbox.run("crop --faces given --min-size 10 -o out").records()[0]["found"], 2);
    assert_eq!(sandbox.tree("out"), ["pair.png_1.png"]);
    sandbox.run("detect --faces given --max-yaw 30").exits(1, "needs keypoints");
    assert!(
        sandbox
            .run("detect lib --measure --format csv")
            .out
            .contains(",yaw,pitch,roll,sharpness,found\n")
    );
}

#[test]
fn counts_choose_photos() {
    let sandbox = library();
    let paths = |options: &str| {
        sandbox.run(&format!("detect lib --format paths {options}")).out.replace('\\', "/")
    };
    assert_eq!(paths("--min-count 1"), "lib/one.png\nlib/pair.png\n");
    assert_eq!(paths("--max-count 0 -0"), "lib/none.png\0");
    assert_eq!(paths("--min-count 2 --select largest"), "lib/pair.png\n");
    assert_eq!(paths("--min-count 2 --min-size 60"), "");
    sandbox.run("crop lib --max-count 1 -o out");
    assert_eq!(sandbox.tree("out"), ["one.png_1.png"]);
    for _ in 0..2 {
        sandbox.run("detect lib --min-count 2 -o many.jsonl --update").exits(0, "");
        assert_eq!(sandbox.text("many.jsonl"), sandbox.run("detect lib/pair.png").out);
    }
}

#[test]
fn exclusions_match_names_and_paths() {
    let sandbox = Sandbox::with(&[
        "lib/a.png",
        "lib/@eaDir/a.png",
        "lib/x/.Trash-1000/b.png",
        "lib/x/c.png",
        "lib/y/c.png",
    ]);
    let listed = sandbox.run("detect lib --exclude @eaDir --exclude .Trash* --exclude y/*.png");
    assert_eq!(listed.files(), ["lib/a.png", "lib/x/c.png"]);
    let mut command = sandbox.command("detect --files-from - -0 --exclude @eaDir");
    assert_eq!(finish(&mut command, b"lib/@eaDir/a.png\0lib/a.png\0").files(), ["lib/a.png"]);
    sandbox.run("detect lib --exclude [").exits(2, "no pattern");
}

#[test]
fn a_face_is_spared_by_its_size_its_place_or_its_record() {
    let sandbox = library();
    let left_after = |options: &str| {
        let outcome =
            sandbox.run(&format!("anonymize {options} -o out.png --overwrite")).exits(0, "");
        let left = sandbox.run("detect out.png").records().remove(0);
        (
            faces(&left)
                .iter()
                .map(|face| face["box"][0].as_f64().unwrap() as u32 / 100)
                .collect::<Vec<_>>(),
            outcome,
        )
    };
    assert_eq!(left_after("lib/pair.png --keep 398,357").0, [3]);
    let (left, outcome) = left_after("lib/pair.png --keep largest");
    assert_eq!(left, [1]);
    sandbox.write("faces.jsonl", outcome.out);
    assert_eq!(left_after("--faces faces.jsonl").0, [1]);
    assert_eq!(left_after("lib/pair.png --only largest").0, [3]);
    assert_eq!(left_after("lib/pair.png --only 398,357").0, [1]);
    sandbox.run("anonymize lib/pair.png --only 5,5 -o none.png").exits(1, "was not found");
    let (left, outcome) = left_after("lib/pair.png --keep 5,5");
    assert!(left.is_empty() && outcome.err.contains("no face matches 5,5"));
}

#[test]
fn crops_are_named_by_a_pattern_and_warn_of_what_they_lack() {
    let sandbox = library();
    sandbox.run("crop lib -o numbered --name face-{n}-{stem}.jpg").exits(0, "");
    assert_eq!(sandbox.tree("numbered"), ["face-1-one.jpg", "face-1-pair.jpg", "face-2-pair.jpg"]);
    sandbox.run("crop lib -o single --name {stem}.jpg").exits(1, "2 faces do not fit");
    sandbox.write("lib/one.bmp", sandbox.bytes("lib/one.png"));
    sandbox
        .run("crop lib -o same --name {stem}.jpg --select largest --overwrite")
        .exits(1, "the same output");
    for pattern in ["../{stem}.jpg", "{steam}.jpg", "{stem}.heic"] {
        sandbox.run(&format!("crop lib -o bad --name {pattern}")).exits(2, pattern);
    }
    let outcome =
        sandbox.run("crop lib/pair.png -o id.jpg --select largest --size 700x900 --head 40%");
    outcome.exits(0, "is enlarged").exits(0, "is padded");
}

#[test]
fn short_help_is_one_screen() {
    for command in ["detect", "crop", "draw", "anonymize", "eval", "review"] {
        let help = Sandbox::with(&[]).run(&format!("{command} -h")).out;
        assert!(help.lines().count() <= 30, "{help}");
    }
}
