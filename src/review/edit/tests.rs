//! Edits of scripted records.

use serde_json::{Value, json};

use super::*;

const BOX: [f64; 4] = [10.0, 10.0, 20.0, 20.0];

/// Two tracks through six frames. The first is missing from the third.
fn clip() -> Draft {
    let frame = |number: usize| {
        let first = json!({"box": BOX, "confidence": 0.9, "track": 1, "name": "mine"});
        let second = json!({"box": [50, 10, 20, 20], "confidence": 0.9, "track": 2});
        let faces = if number == 2 { vec![second] } else { vec![first, second] };
        let record =
            json!({"frame": number, "time": number, "width": 99, "height": 99, "faces": faces});
        Arc::new(Frame::parse(record.to_string().into()).unwrap().unwrap())
    };
    Draft { frames: (0..6).map(frame).collect(), dismissed: Vec::new(), is_checked: false }
}

fn take(draft: &mut Draft, step: Value) -> Result<Vec<Step>> {
    draft.take(serde_json::from_str(&step.to_string()).unwrap())
}

fn tracks(draft: &Draft) -> Vec<(u64, usize, usize, bool)> {
    let tracks = tracks_in(&draft.frames).into_iter();
    tracks.map(|own| (own.number.unwrap(), own.first, own.last, own.mark.keep)).collect()
}

fn texts(draft: &Draft) -> Vec<Arc<str>> {
    draft.frames.iter().map(|frame| frame.text.clone()).collect()
}

#[test]
fn each_step_is_undone_to_the_letter() {
    let at = json!({"frame": 0, "box": BOX});
    for step in [
        json!({"keep": [{"at": at}]}),
        json!({"keep": [{"at": at, "first": 2, "last": 4}]}),
        json!({"remove": [{"at": at}]}),
        json!({"remove": [{"at": at, "first": 4}, {"at": {"frame": 5, "box": [50, 10, 20, 20]}}]}),
        json!({"replace": {"frame": 3, "after": {"box": [1, 1, 5, 5]}}}),
        json!({"replace": {"frame": 3, "before": BOX, "after": {"box": [1, 1, 5, 5], "track": 1}}}),
    ] {
        let mut draft = clip();
        let undoing = take(&mut draft, step.clone()).unwrap();
        assert_ne!(texts(&draft), texts(&clip()), "{step}");
        undoing.into_iter().for_each(|step| drop(draft.take(step).unwrap()));
        assert_eq!(texts(&draft), texts(&clip()), "{step}");
    }
}

#[test]
fn undoing_uncovers_only_the_part_that_was_kept() {
    let mut draft = clip();
    take(&mut draft, json!({"keep": [{"at": {"frame": 0, "box": BOX}, "last": 3}]})).unwrap();
    let split = [(1, 0, 3, true), (2, 0, 5, false), (1, 4, 5, false)];
    assert_eq!(tracks(&draft), split);
    let both = json!([{"at": {"frame": 1, "box": BOX}}, {"at": {"frame": 5, "box": BOX}}]);
    let undoing = take(&mut draft, json!({ "hide": both })).unwrap();
    assert_eq!(tracks(&draft), [(1, 0, 5, false), (2, 0, 5, false)]);
    undoing.into_iter().for_each(|step| drop(draft.take(step).unwrap()));
    assert_eq!(tracks(&draft), split);
}

#[test]
fn where_a_face_is_gone_nothing_is_uncovered_in_its_name() {
    let mut draft = clip();
    let gone = [11, 10, 20, 20];
    assert!(take(&mut draft, json!({"keep": [{"at": {"frame": 0, "box": gone}}]})).is_err());
    let moved = |keep| json!({"replace": {"frame": 0, "before": gone, "after": {"box": [1, 1, 5, 5], "keep": keep}}});
    assert!(take(&mut draft, moved(true)).is_err());
    take(&mut draft, json!({"remove": [{"at": {"frame": 0, "box": gone}}]})).unwrap();
    assert_eq!(texts(&draft), texts(&clip()));
    take(&mut draft, moved(false)).unwrap();
    assert_eq!(tracks(&draft)[2], (3, 0, 0, false));
}
