//! Whole records for `assets/`, so that a slip of a fraction of a pixel shows.

use serde_json::Value;

use super::sandbox::{Sandbox, finish, records};

/// A golden file holds the records of these runs, one after another.
const RUNS: [&str; 3] =
    ["", "--any-rotation", "--thresholds 0.4,0.2,0.4 --min-face 12 --prewhiten always"];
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

fn assert_golden_on_each_kernel(model: &str) {
    let sandbox = Sandbox::with(&[]);
    for photo in ["assets/astronaut.png", "assets/grace_hopper.jpg"] {
        sandbox.write(photo, crate::read(photo));
    }
    let golden = String::from_utf8(crate::read(&format!("tests/golden/{model}.jsonl"))).unwrap();
    let expected = Value::from(records(&golden));
    for kernel in ["fastest", "portable"] {
        let mut found = Vec::new();
        for options in RUNS {
            let photos = "assets/astronaut.png assets/grace_hopper.jpg";
            let mut command =
                sandbox.command(&format!("detect {photos} --model {model} {options}"));
            found.extend(finish(command.env("MTCNN_KERNEL", kernel), b"").records());
        }
        assert_alike(&found.into(), &expected, PIXEL_TOLERANCE);
    }
}

#[test]
fn v1_gives_the_records_of_the_first_release() {
    assert_golden_on_each_kernel("v1");
}

#[test]
fn v2_gives_the_same_records_on_each_kernel() {
    assert_golden_on_each_kernel("v2");
}
