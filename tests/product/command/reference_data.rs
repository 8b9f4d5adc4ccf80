//! Accuracy on labelled photos. `benches/accuracy.py` measures AP and the rest.

use serde_json::Value;

use super::sandbox::{Sandbox, finish, records};
use crate::{bbox, iou, test_data};

fn detect(folder: &str, arguments: &str, model: Option<&str>) -> Vec<Value> {
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command(&format!("detect {arguments}"));
    command.arg(test_data(folder)).envs(model.map(|model| ("MTCNN_MODEL", test_data(model))));
    finish(&mut command, b"").exits(0, "").records()
}

/// Each line of a file, with our faces for its photo.
fn paired(labels: &str, found: &[Value]) -> Vec<(Value, Vec<Value>)> {
    let name = |record: &Value| {
        record["file"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap().to_owned()
    };
    let faces = |label: &Value| {
        found.iter().find(|record| name(record) == name(label)).unwrap()["faces"]
            .as_array()
            .unwrap()
            .clone()
    };
    let labels = records(&std::fs::read_to_string(test_data(labels)).unwrap());
    labels.into_iter().map(|label| (label.clone(), faces(&label))).collect()
}

fn numbers<const N: usize>(list: &Value) -> [f32; N] {
    std::array::from_fn(|index| list[index].as_f64().unwrap() as f32)
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn the_authors_weights_find_what_another_implementation_is_sure_of() {
    let found = detect("wider-dev/images", "--prewhiten never", Some("models/zhang2016"));
    let mut sure = 0;
    let mut matched = 0;
    for (reference, faces) in paired("wider-dev/reference.jsonl", &found) {
        for theirs in reference["faces"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|face| face["confidence"].as_f64() >= Some(0.95))
        {
            sure += 1;
            matched += usize::from(faces.iter().any(|ours| {
                iou(bbox(numbers(&ours["box"])), bbox(numbers(&theirs["box"]))) >= 0.7
            }));
        }
    }
    println!("{matched} of {sure}");
    assert!(sure > 1000 && matched * 100 >= sure * 95);
}

#[test]
#[ignore = "needs MTCNN_TEST_DATA"]
fn the_built_in_weights_place_keypoints_within_four_and_a_half_percent() {
    let distance = |a: &Value, b: &Value| {
        let [x, y] = numbers(a);
        let [u, v] = numbers(b);
        (x - u).hypot(y - v)
    };
    let portraits = paired("landmarks-dev/labels.jsonl", &detect("landmarks-dev/images", "", None));
    let errors = portraits.iter().map(|(label, faces)| {
        let points = &label["points"];
        let names = ["left_eye", "right_eye", "nose", "mouth_left", "mouth_right"];
        let total = |face: &Value| {
            (0..5).map(|i| distance(&face["keypoints"][names[i]], &points[i])).sum::<f32>()
        };
        let error = faces.iter().map(total).fold(f32::MAX, f32::min)
            / 5.0
            / distance(&points[0], &points[1]);
        assert!(error < 0.5, "no face in {}", label["file"]);
        error
    });
    let mean = errors.sum::<f32>() / portraits.len() as f32;
    assert!(mean <= 0.045, "{mean}");
}
