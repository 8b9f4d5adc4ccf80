//! Animations and TIFFs of several pages. Each has a blank frame, and then two with a face.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

fn sandbox_with(name: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.write(name, crate::read(&format!("tests/sequences/{name}")));
    sandbox
}

/// Each frame's number, time and width, and how many faces it has.
fn outline(records: &[Value]) -> Value {
    let row = |record: &Value| {
        json!([
            record["frame"],
            record["time"],
            record["width"],
            record["faces"].as_array().unwrap().len()
        ])
    };
    records.iter().map(row).collect()
}

fn expected(name: &str, faces: usize) -> Value {
    if name.ends_with("tif") {
        json!([[0, null, 48, 0], [1, null, 48, faces], [2, null, 60, faces]])
    } else {
        json!([[0, 0.0, 48, 0], [1, 0.1, 48, faces], [2, 0.35, 48, faces]])
    }
}

const NAMES: [&str; 4] = ["three.gif", "three.png", "three.webp", "three.tif"];

#[test]
fn detect_warns_of_more_frames_or_does_them_all() {
    for name in NAMES {
        let sandbox = sandbox_with(name);
        assert_eq!(
            sandbox.run(&format!("detect {name}")).exits(0, "more frames").records().len(),
            1
        );
        let all = sandbox.run(&format!("detect {name} --frames all")).exits(0, "");
        assert_eq!(outline(&all.records()), expected(name, 1), "{name}");
    }
}

#[test]
fn anonymize_writes_every_frame_with_its_timing() {
    for name in NAMES {
        let sandbox = sandbox_with(name);
        let outcome = sandbox.run(&format!("anonymize {name} -o out")).exits(0, "");
        assert!(
            outcome.records()[0]["frames"] == 3 && !outcome.err.contains("no face"),
            "{outcome:?}"
        );
        let after = sandbox.run(&format!("detect out/{name} --frames all")).exits(0, "");
        assert_eq!(outline(&after.records()), expected(name, 0), "{name}");
    }
}

#[test]
fn an_animation_keeps_how_often_it_plays() {
    let sandbox = sandbox_with("three.gif");
    sandbox.run("draw three.gif -o drawn.gif").exits(0, "");
    let drawn = gif::Decoder::new(std::fs::File::open(sandbox.path("drawn.gif")).unwrap()).unwrap();
    assert_eq!(drawn.repeat(), gif::Repeat::Finite(3));
    sandbox.run("draw three.gif -o drawn.jpg").exits(0, "only the first was used");
}

#[test]
fn given_faces_go_to_their_frames_and_no_frame_goes_unsearched() {
    let sandbox = sandbox_with("three.png");
    let spare_the_second =
        r#"{"file": "three.png", "faces": []} {"file": "three.png", "frame": 1, "faces": []}"#;
    sandbox.write("faces.jsonl", spare_the_second);
    sandbox.run("anonymize --faces faces.jsonl -o out").exits(0, "frames that have no record");
    let after = sandbox.run("detect out --frames all").records();
    assert_eq!(outline(&after), json!([[0, 0.0, 48, 0], [1, 0.1, 48, 1], [2, 0.35, 48, 0]]));
}
