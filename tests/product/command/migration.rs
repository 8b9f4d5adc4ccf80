//! `tests/released` has what 8d321d8 wrote for `in/a.png` and `in/b.png`. The same commands go on.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use super::sandbox::{Sandbox, records};
use crate::{in_repository, read};

fn set_time(sandbox: &Sandbox, name: &str, seconds: u64) {
    let file = File::options().write(true).open(sandbox.path(name)).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

/// `in/c.png` is still to be done.
fn released() -> Sandbox {
    let sandbox = Sandbox::with(&["in/a.png", "in/b.png", "in/c.png"]);
    sandbox
        .tree("in")
        .iter()
        .for_each(|name| set_time(&sandbox, &format!("in/{name}"), 1_700_000_000));
    let folder = in_repository("tests/released");
    for entry in
        walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|own| own.path().is_file())
    {
        sandbox.write(
            entry.path().strip_prefix(&folder).unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    sandbox
}

#[test]
fn a_folder_of_copies_is_finished_though_the_defaults_have_changed() {
    let sandbox = released();
    sandbox.run("anonymize in -o hidden --resume --with solid").exits(2, "with was \"blur\"");
    let outcome = sandbox.run("anonymize in -o hidden --resume").exits(0, "earlier defaults");
    assert_eq!(outcome.files(), ["in/c.png"]);
    assert_eq!(sandbox.bytes("hidden/a.png"), read("tests/released/hidden/a.png"));
    assert_eq!(sandbox.tree("hidden"), ["a.png", "b.png", "c.png"]);
    assert_eq!(sandbox.run("anonymize in -o hidden --resume").exits(0, "").out, "");
}

#[test]
fn a_photo_that_was_replaced_since_the_ledger_is_done_again() {
    let sandbox = released();
    set_time(&sandbox, "in/b.png", 4_000_000_000);
    assert_eq!(
        sandbox.run("anonymize in -o hidden --resume").exits(0, "").files(),
        ["in/b.png", "in/c.png"]
    );
}

#[test]
fn the_ledgers_crops_are_ours_to_clear_and_no_others() {
    let sandbox = released();
    sandbox.write("crops/a_3.png", "the user's own");
    let crop = "crop --faces given.jsonl --size 8 --name {stem}_{n}.png -o crops --resume";
    assert_eq!(sandbox.run(crop).exits(0, "").out, "");
    sandbox.write("given.jsonl", r#"{"file":"in/a.png","faces":[{"box":[5,5,20,20]}]}"#);
    sandbox.run(crop).exits(0, "");
    assert_eq!(sandbox.tree("crops"), ["a_1.png", "a_3.png"]);
}

#[test]
fn files_of_records_keep_them_and_gain_the_rest() {
    for options in
        ["-o faces.jsonl --resume", "-o faces.jsonl --update", "--format csv -o faces.csv --resume"]
    {
        let sandbox = released();
        let name = if options.contains("csv") { "faces.csv" } else { "faces.jsonl" };
        let before = sandbox.text(name);
        for _ in 0..2 {
            sandbox.run(&format!("detect in {options}")).exits(0, "");
            let added = sandbox.text(name).strip_prefix(&before).unwrap().to_owned();
            assert!(added.lines().count() == 1 && added.contains("c.png"), "{options}: {added}");
        }
        sandbox.run(&format!("detect in {options} --threshold 0.9")).exits(2, "thresholds was");
    }
}

#[test]
fn a_correction_outlasts_a_touch_that_came_before_the_upgrade() {
    let sandbox = released();
    sandbox.write(
        "faces.jsonl",
        sandbox.text("faces.jsonl").replace("{\"box\"", "{\"keep\":true,\"box\""),
    );
    set_time(&sandbox, "in/a.png", 1_800_000_000);
    sandbox.write("in/b.png", crate::blank_png());
    sandbox.run("detect in -o faces.jsonl --update").exits(0, "b.png: it has changed");
    let kept: Vec<bool> = records(&sandbox.text("faces.jsonl"))
        .iter()
        .map(|record| record["faces"][0]["keep"] == true)
        .collect();
    assert_eq!(kept, [true, false, false]);
    sandbox.run("detect in -o faces.jsonl --update").exits(0, "");
    assert!(!sandbox.path(".mtcnn-faces.jsonl.stamps.json").exists());
}

#[test]
fn frames_that_end_a_file_stay_until_their_own_input_is_done_again() {
    let sandbox = released();
    sandbox.write("x.gif", read("tests/sequences/three.gif"));
    let settings = sandbox.text("faces.jsonl.settings.json");
    sandbox.write("faces.jsonl.settings.json", settings.replace("\"first\"", "\"all\""));
    let cut_short = r#"{"file":"x.gif","frame":0,"width":48,"height":64,"faces":[]}"#;
    sandbox.write("faces.jsonl", format!("{cut_short}\n"));
    sandbox.run("detect in/c.png --frames all -o faces.jsonl --resume").exits(0, "");
    assert!(sandbox.text("faces.jsonl").starts_with(cut_short));
    sandbox.run("detect x.gif --frames all -o faces.jsonl --resume").exits(0, "");
    assert_eq!(sandbox.text("faces.jsonl").matches("x.gif").count(), 3);
}
