//! Whole records for `assets/`, so that a slip of a fraction of a pixel shows.

use mtcnn::report::Record;
use mtcnn::{Backend, Detector, DetectorBuilder, Prewhiten};
use serde_json::Value;

use super::read;

const PHOTOS: [&str; 2] = ["assets/astronaut.png", "assets/grace_hopper.jpg"];
const PIXEL_TOLERANCE: f64 = 0.1;
const CONFIDENCE_TOLERANCE: f64 = 1e-3;

#[track_caller]
fn assert_alike(found: &Value, expected: &Value, tolerance: f64) {
    match (found, expected) {
        (Value::Number(found), Value::Number(expected)) => {
            let difference = found.as_f64().unwrap() - expected.as_f64().unwrap();
            assert!(difference.abs() <= tolerance, "{found} for {expected}");
        }
        (Value::Array(found), Value::Array(expected)) => {
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(expected) {
                assert_alike(found, expected, tolerance);
            }
        }
        (Value::Object(found), Value::Object(expected)) => {
            assert!(found.keys().eq(expected.keys()), "{found:?} for {expected:?}");
            for (key, expected) in expected {
                let tolerance = if key == "confidence" { CONFIDENCE_TOLERANCE } else { tolerance };
                assert_alike(&found[key], expected, tolerance);
            }
        }
        _ => assert_eq!(found, expected),
    }
}

/// A golden file holds the records of three runs, one after another. v1's are the first release's.
#[track_caller]
fn assert_golden(model: &str, found: Vec<Value>) {
    let golden = read(&format!("tests/golden/{model}.jsonl"));
    let expected = serde_json::Deserializer::from_slice(&golden).into_iter::<Value>();
    assert_alike(&found.into(), &expected.map(Result::unwrap).collect(), PIXEL_TOLERANCE);
}

fn three_runs(plain: DetectorBuilder) -> Vec<Value> {
    let eager = plain.clone().thresholds([0.4, 0.2, 0.4]).min_face(12).prewhiten(Prewhiten::Always);
    let mut found = Vec::new();
    for builder in [plain.clone(), plain.any_rotation(true), eager] {
        let detector = builder.build().unwrap();
        for photo in PHOTOS {
            let record = Record::new(photo, detector.detect_bytes(&read(photo)));
            found.push(serde_json::to_value(record).unwrap());
        }
    }
    found
}

#[test]
fn the_fastest_kernel_gives_the_golden_records() {
    let has_integers = Backend::native_kernel().starts_with("avx2");
    assert_golden("v1", three_runs(Detector::builder().model_from(crate::V1)));
    assert_golden(if has_integers { "v2-integers" } else { "v2" }, three_runs(Detector::builder()));
}

#[test]
fn it_gives_the_golden_records_of_floats_when_asked_for_floats() {
    assert_golden("v2", three_runs(Detector::builder().backend(Backend::NativeF32)));
}

#[cfg(feature = "cli")]
#[test]
fn the_command_gives_them_on_the_portable_kernel() {
    use crate::command::sandbox::{Sandbox, finish};
    let sandbox = Sandbox::with(&[]);
    for photo in PHOTOS {
        sandbox.write(photo, read(photo));
    }
    for (name, model) in [("v1", crate::V1), ("v2", "v2")] {
        let mut found = Vec::new();
        for options in
            ["", "--any-rotation", "--thresholds 0.4,0.2,0.4 --min-face 12 --prewhiten always"]
        {
            let mut command = sandbox.command(&format!("detect assets {options}"));
            command.args(["--model", model]);
            found.extend(finish(command.env("MTCNN_KERNEL", "portable"), b"").records());
        }
        assert_golden(name, found);
    }
}
