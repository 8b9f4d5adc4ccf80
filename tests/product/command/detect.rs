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
        ("a.png --format csv -o a.csv --resume", "only a jsonl file"),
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

#[test]
fn the_portable_kernel_can_be_forced_and_agrees() {
    let sandbox = Sandbox::with(&["a.png"]);
    let portable =
        |arguments| finish(sandbox.command(arguments).env("MTCNN_KERNEL", "portable"), b"");
    assert!(portable("--version").out.contains("kernel: portable"));
    let tuned = sandbox.run("detect a.png --timings").exits(0, "candidates");
    let left = |records: Vec<Value>| records[0]["faces"][0]["box"][0].as_f64().unwrap();
    assert!((left(portable("detect a.png").records()) - left(tuned.records())).abs() < 0.02);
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

    sandbox
        .run("detect in --format yolo -o labels")
        .exits(1, "an earlier input has the same output");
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
