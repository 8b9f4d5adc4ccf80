//! `mtcnn eval`.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

/// Of three faces, the first is found, then something false, then the second, and then it again.
const RESULTS: &str = r#"
{"file":"elsewhere/x/a.png","width":200,"height":100,"faces":[{"box":[10,10,40,40],"confidence":0.9},{"box":[150,0,20,20],"confidence":0.8}]}
{"file":"elsewhere/y/a.png","width":200,"height":100,"faces":[{"box":[20,20,40,40],"confidence":0.7},{"box":[22,20,40,40],"confidence":0.6}]}"#;

fn labelled() -> Sandbox {
    let sandbox = Sandbox::with(&["photos/x/a.png", "photos/y/a.png"]);
    sandbox.write("results.jsonl", RESULTS);
    sandbox
}

fn report(sandbox: &Sandbox, options: &str) -> Value {
    sandbox
        .run(&format!("eval photos --results results.jsonl --json {options}"))
        .exits(0, "")
        .records()
        .remove(0)
}

#[test]
fn every_format_of_labels_gives_the_figures_worked_out_by_hand() {
    let sandbox = labelled();
    let annotation = |image: u32, category: u32, bbox: [u32; 4]| json!({"image_id": image, "category_id": category, "bbox": bbox});
    let coco = json!({
        "images": [{"id": 7, "file_name": "x\\a.png"}, {"id": 8, "file_name": "y/a.png", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "surface"}, {"id": 2, "name": "Human face"}],
        "annotations": [annotation(7, 2, [10, 10, 40, 40]), annotation(7, 1, [150, 0, 20, 20]), annotation(8, 2, [20, 20, 40, 40]), annotation(8, 2, [100, 50, 40, 40])],
    });
    sandbox.write("coco.json", format!("\u{FEFF}{coco:#}"));
    sandbox.write("wider.txt", "x/a.png\r\n2\r\n10 10 40 40 0 0 0 0 0 0 \r\n0 80 9 9 0 0 0 1 0 0\r\ny/a.png\r\n2\r\n20 20 40 40\r\n100 50 40 40\r\n");
    sandbox.write("yolo/x/a.txt", "0 0.15 0.3 0.2 0.4\n");
    sandbox.write("yolo/y/a.txt", "0 0.2 0.4 0.2 0.4\n\n0 0.6 0.7 0.2 0.4");
    sandbox.write("yolo/classes.txt", "face\n");
    sandbox.write("records.jsonl", r#"{"file":"x/a.png","faces":[{"box":[10,10,40,40]}]} {"file":"y/a.png","faces":[{"box":[20,20,40,40]},{"box":[100,50,40,40]}]}"#);
    sandbox.write("subsets.jsonl", r#"{"file":"x/a.png","boxes":[[10,10,40,40]],"easy":[]} {"file":"y/a.png","boxes":[[20,20,40,40],[100,50,40,40]],"easy":[0]}"#);
    sandbox.write("exported.jsonl", sandbox.text("subsets.jsonl").replace("[0]", "[0.0]"));
    assert_eq!(
        report(&sandbox, "--labels exported.jsonl"),
        report(&sandbox, "--labels subsets.jsonl")
    );
    for labels in ["coco.json", "wider.txt", "yolo", "records.jsonl", "subsets.jsonl"] {
        let report = report(&sandbox, &format!("--labels {labels}"));
        let ap = report["subsets"]["all"]["ap"].as_f64().unwrap();
        assert!((ap - (1.0 + 2.0 / 3.0) / 3.0).abs() < 1e-9, "{labels}: {report}");
        let lowest = json!({"threshold": 0.6, "precision": 0.5, "recall": 2.0 / 3.0, "false_per_photo": 0.5});
        assert_eq!(report["thresholds"][0], lowest);
        assert_eq!(report["worst"].as_array().unwrap().len(), 2);
    }
    assert_eq!(
        report(&sandbox, "--labels subsets.jsonl --plot curve.svg")["subsets"]["easy"]["ap"],
        0.5
    );
    assert_eq!(sandbox.text("curve.svg").matches("<polyline").count(), 2);
    assert_eq!(
        report(&sandbox, "--labels wider.txt --false-per-photo 0")["subsets"]["all"]["found"],
        1
    );
}

#[test]
fn labels_that_do_not_fit_the_photos_are_an_error_and_no_score() {
    let sandbox = labelled();
    for (labels, message) in [
        (
            r#"{"file":"b.png","faces":[{"box":[1,1,9,9]}]}"#,
            "1 of its 1 labels match no photo, such as b.png",
        ),
        (r#"{"file":"a.png","faces":[{"box":[1,1,9,9]}]}"#, "could be any of 2 photos"),
        (
            r#"{"file":"x/a.png","width":100,"height":200,"faces":[{"box":[1,1,9,9]}]}"#,
            "labelled as 100x200",
        ),
        (r#"{"file":"x/a.png","boxes":[[1,1,9,9]],"easy":[1]}"#, "line 1"),
        (
            r#"{"file":"x/a.png","faces":[{"box":[1,1,9,9],"invalid":"1"}]}"#,
            r#""invalid" should be 0 or 1, not "1""#,
        ),
        (
            r#"{"images":[],"annotations":[{"image_id":1,"bbox":[1,1,9,null]}]}"#,
            r#"entry 1 of "annotations": "bbox" should be four numbers"#,
        ),
        ("x/a.png\n2\n1 1 9 9\n", "it ends before"),
        ("", "labels no face"),
    ] {
        sandbox.write("labels", labels);
        assert_eq!(
            sandbox
                .run("eval photos --results results.jsonl --labels labels")
                .exits(2, message)
                .out,
            ""
        );
    }
}

#[test]
fn the_detector_finds_its_own_labels() {
    let sandbox = labelled();
    sandbox.run("detect photos --format yolo -o own");
    assert!(
        sandbox
            .run("eval photos --labels own")
            .exits(0, "")
            .out
            .contains("all       1.0000        2        2")
    );
}
