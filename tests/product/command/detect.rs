//! `mtcnn detect`, and its formats.

use serde_json::{Value, json};

use super::sandbox::{Sandbox, finish};

#[test]
fn a_record_has_the_promised_fields_in_order() {
    let outcome = Sandbox::with(&["a.png"]).run("detect a.png").exits(0, "");
    let shape: String = outcome.out.chars().filter(|c| !c.is_ascii_digit() && *c != '.').collect();
    let points =
        r#"{"left_eye":[,],"right_eye":[,],"nose":[,],"mouth_left":[,],"mouth_right":[,]}"#;
    let face = format!(r#"{{"box":[,,,],"confidence":,"keypoints":{points}}}"#);
    assert_eq!(shape, format!("{{\"file\":\"apng\",\"width\":,\"height\":,\"faces\":[{face}]}}\n"));
    assert_eq!(outcome.err, "");
}

#[test]
fn a_folder_is_walked_in_order_and_only_plain_non_images_are_skipped() {
    let sandbox = Sandbox::with(&["in/b.JPG", "in/a/顔 写真.png", "in/no_extension", "in/._b.JPG"]);
    for name in ["in/notes.txt", "in/.DS_Store", "in/c.jpg", "in/d.nef"] {
        sandbox.write(name, "<html>");
    }
    let outcome = sandbox.run("detect in").exits(1, "3 faces in 3 photos, 2 failed, 3 skipped");
    assert_eq!(
        outcome.files(),
        ["in/a/顔 写真.png", "in/b.JPG", "in/c.jpg", "in/d.nef", "in/no_extension"]
    );
    let error =
        json!({"kind": "unsupported_format", "message": "not an image: it is an HTML page"});
    assert_eq!(outcome.records()[2], json!({"file": "in/c.jpg", "error": error}));
    assert_eq!(sandbox.run("detect in -j 1").out, sandbox.run("detect in -j 5").out);
    let array: Vec<Value> =
        serde_json::from_str(&sandbox.run("detect in --format json").out).unwrap();
    assert_eq!(array, outcome.records());
}

#[test]
fn standard_input_is_an_image() {
    let sandbox = Sandbox::with(&["a.png"]);
    let piped = finish(&mut sandbox.command("detect -"), &sandbox.bytes("a.png")).exits(0, "");
    assert_eq!(piped.out, sandbox.run("detect a.png").out.replace("a.png", "-"));
}

#[test]
fn bad_usage_exits_with_two_and_prints_no_data() {
    let sandbox = Sandbox::with(&["a.png"]);
    for (arguments, words) in [
        ("", "no input"),
        ("a.png --min-face big", "neither pixels"),
        ("a.png --min-face -3", "at least 1 pixel"),
        ("a.png --scale-factor NaN", "scale factor"),
        ("a.png --thresholds 0.5,0.5", "three numbers"),
        ("a.png --model nowhere", "nowhere: a model is a folder"),
        ("a.png --format yolo", "-o DIR"),
        ("a.png -o - --resume", "only a file or a folder"),
        ("a.png --bom", "only for csv"),
        ("a.png --threshold 1.5", "from 0 to 1"),
        ("a.png -o a.png --overwrite", "it is an input"),
        ("- --files-from -", "only once"),
    ] {
        assert_eq!(sandbox.run(&format!("detect {arguments}")).exits(2, words).out, "");
    }
}

#[test]
fn an_exported_model_is_used_from_a_flag_or_the_environment() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.run("model export -o weights").exits(0, "");
    sandbox.run("model export -o weights").exits(2, "--overwrite");
    assert_eq!(sandbox.run("detect a.png --model weights").out, sandbox.run("detect a.png").out);
    finish(sandbox.command("detect a.png").env("MTCNN_MODEL", "nowhere"), b"").exits(2, "nowhere");
    finish(sandbox.command("detect a.png").env("MTCNN_MODEL", ""), b"").exits(0, "");
}

/// The golden tests compare what each kernel finds.
#[test]
fn the_portable_kernel_can_be_forced() {
    let sandbox = Sandbox::with(&[]);
    let outcome = finish(sandbox.command("--version").env("MTCNN_KERNEL", "portable"), b"");
    assert!(outcome.out.contains("kernel: portable"));
}

#[test]
fn the_defaults_in_the_help_are_those_that_a_run_stores() {
    let sandbox = Sandbox::with(&["a.png"]);
    let stored = |command: &str| -> [String; 3] {
        let format = if command == "detect" { "--format yolo" } else { "" };
        sandbox.run(&format!("{command} a.png -o {command} {format}")).exits(0, "");
        let manifest = sandbox.text(&format!("{command}/.mtcnn-manifest.jsonl"));
        let settings = &super::sandbox::records(manifest.trim())[1]["settings"]["values"];
        let text = |key: &str| settings[key].as_str().unwrap().to_owned();
        let threshold: f64 = text("thresholds").rsplit(',').next().unwrap().parse().unwrap();
        [((threshold * 1e3).round() / 1e3).to_string(), text("min-face"), text("scale-factor")]
    };
    let [detect, anonymize] = ["detect", "anonymize"].map(stored);
    let help = sandbox.run("detect --help").out;
    for index in [0, 1] {
        let defaults = format!("[default: {}, for anonymize {}]", detect[index], anonymize[index]);
        assert!(help.contains(&defaults), "{defaults}");
    }
    assert!(help.contains(&format!("[default: {}]", detect[2])));
}

#[test]
fn timings_are_measured_only_when_asked_for() {
    Sandbox::with(&["a.png"]).run("detect a.png --timings").exits(0, "candidates");
    let shown = |timed: bool| {
        let detector = mtcnn::Detector::builder().timed(timed).build().unwrap();
        detector
            .detect_path(crate::in_repository("assets/astronaut.png"))
            .unwrap()
            .timings()
            .to_string()
    };
    assert_eq!(shown(false).matches(" 0.00 ms").count(), 5);
    assert_eq!(shown(true).matches(" 0.00 ms").count(), 0);
}

#[test]
fn an_option_or_a_file_that_does_nothing_is_mentioned() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.write("wall.png", crate::blank_png());
    sandbox.write("empty.txt", "\n");
    sandbox.write("faces.jsonl", r#"{"file": "a.png", "faces": [{"box": [0.2, 0.2, 0.5, 0.5]}]}"#);
    for (arguments, words) in [
        ("detect a.png --min-confidence 0.1", "has no effect under the threshold"),
        ("detect a.png -o r.csv", "r.csv will hold JSON Lines"),
        ("detect --files-from empty.txt", "empty.txt: this list of paths is empty"),
        ("draw --faces empty.txt -o out", "empty.txt: this file of faces is empty"),
        ("draw --faces faces.jsonl -o one --min-face 30", "--min-face has no effect"),
        ("draw --faces faces.jsonl -o two", "a.png: a box looks normalised"),
        ("crop wall.png -o out", "wall.png: no face found"),
    ] {
        sandbox.run(arguments).exits(0, words);
    }
}

#[test]
fn a_search_that_cannot_be_made_is_an_error_for_the_photo() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.run("detect a.png --min-face 90% --max-face 40").exits(1, "nothing would be searched");
    let outcome = sandbox.run("detect a.png --max-pixels 9").exits(1, "raise --max-pixels");
    assert!(!outcome.out.contains("--"), "a record is the library's, and names no flag");
}

#[test]
fn csv_has_a_row_for_everything_and_no_formulas() {
    let sandbox = Sandbox::with(&["=a,b.png"]);
    sandbox
        .write("blank.png", crate::encoded(image::RgbImage::new(30, 30), image::ImageFormat::Png));
    let text =
        sandbox.run("detect =a,b.png blank.png gone.png --format csv").exits(1, "gone.png").out;
    let rows: Vec<_> =
        csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
    let cells: Vec<_> = rows.iter().map(|row| [&row[0], &row[1], &row[3], &row[21]]).collect();
    assert_eq!(
        cells,
        [
            ["'=a,b.png", "48", "1", ""],
            ["blank.png", "30", "", ""],
            ["gone.png", "", "", "not_found"]
        ]
    );
}

#[test]
fn paths_can_be_relative_and_csv_can_be_marked_for_excel() {
    let sandbox = Sandbox::with(&["data/images/é.png"]);
    let csv = sandbox.run("detect data --format csv --bom --relative-to data/images").out;
    assert!(csv.starts_with("\u{FEFF}file,") && csv.contains("\né.png,"), "{csv}");
    sandbox.run("detect data -o faces.jsonl --relative-to data").exits(0, "");
    let drawn = sandbox.run("draw --faces faces.jsonl --relative-to data -o out").exits(0, "");
    assert_eq!(drawn.files(), ["images/é.png"]);
    assert_eq!(sandbox.tree("out"), ["é.png"]);
}

#[test]
fn coco_and_yolo_hold_the_same_box_as_the_record() {
    let sandbox = Sandbox::with(&["in/x/a.jpg", "in/x/a.png"]);
    let face = sandbox.run("detect in").records()[0]["faces"][0].clone();
    let coco: Value =
        serde_json::from_str(&sandbox.run("detect in gone.png --format coco").out).unwrap();
    assert_eq!(
        (&coco["annotations"][1]["bbox"], &coco["annotations"][1]["image_id"]),
        (&face["box"], &json!(2))
    );
    assert_eq!(coco["errors"][0]["file"], "gone.png");
    assert_eq!(coco["categories"][0]["supercategory"], "person");
    let annotation = &coco["annotations"][1];
    assert_eq!(annotation["segmentation"], json!([]));
    // The subject's own left eye is the one on the right of the image.
    assert_eq!(coco["categories"][0]["keypoints"][0], "left_eye");
    assert_eq!(annotation["keypoints"][0], face["keypoints"]["right_eye"][0]);
    assert_eq!(annotation["keypoints"][9], face["keypoints"]["mouth_right"][0]);

    sandbox
        .run("detect in --format yolo -o labels")
        .exits(1, "an earlier input has the same output");
    sandbox.write("given", r#"{"file": "in/x/a.png", "faces": [{"box": [1, 2, 3, 4]}]}"#);
    assert!(!sandbox.run("detect --faces given --format coco").exits(0, "").out.contains("score"));
    let label: Vec<f64> =
        sandbox.text("labels/x/a.txt").split_whitespace().map(|v| v.parse().unwrap()).collect();
    assert!(((label[2] - label[4] / 2.0) * 64.0 - face["box"][1].as_f64().unwrap()).abs() < 0.001);
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("man -o pages").exits(0, "");
    for command in ["detect", "crop", "draw", "anonymize", "model export", "completions", "man"] {
        assert!(
            sandbox.run(&format!("{command} --help")).out.contains(&format!("  mtcnn {command} "))
        );
        assert!(
            sandbox.text(&format!("pages/mtcnn-{}.1", command.replace(' ', "-"))).contains(".TH")
        );
    }
    assert!(sandbox.run("completions bash").out.contains("--any-rotation"));
    assert!(sandbox.run("anonymize --help").out.contains("A detector misses some"));
}
