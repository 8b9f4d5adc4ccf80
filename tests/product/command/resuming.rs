//! Status 0 after `--resume` means that the work is done, once, with the settings given.

use super::sandbox::{Sandbox, finish, records, side_by_side};
use crate::read;

const OLD_RECORD: &str = "{\"file\":\"a.png\",\"width\":48,\"height\":64,\"faces\":[]}\n";

/// `settings.json` is as the first release wrote it, at its defaults.
fn begun_by_the_first_release() -> Sandbox {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    sandbox.write("old.jsonl.settings.json", read("tests/golden/v1.settings.json"));
    sandbox.write("old.jsonl", OLD_RECORD);
    sandbox
}

#[test]
fn a_file_of_the_first_release_keeps_its_records_and_goes_on_with_the_present_model() {
    let sandbox = begun_by_the_first_release();
    let notice = "earlier defaults (min-face, model, scale-factor, thresholds), and is kept";
    sandbox.run("detect a.png b.png -o old.jsonl --resume").exits(0, notice);
    let rest = sandbox.run("detect b.png").out;
    assert_eq!(sandbox.text("old.jsonl"), format!("{OLD_RECORD}{rest}"));
}

#[test]
fn a_file_of_the_first_release_is_finished_with_its_own_model_from_a_folder() {
    let sandbox = begun_by_the_first_release();
    let run = |arguments| finish(sandbox.command(arguments).args(["--model", crate::V1]), b"");
    assert_eq!(run("detect a.png b.png -o old.jsonl --resume").exits(0, "").err, "");
    assert_eq!(sandbox.text("old.jsonl"), format!("{OLD_RECORD}{}", run("detect b.png").out));
}

#[test]
fn copies_that_were_begun_with_the_first_model_go_on_with_the_present_one() {
    let sandbox = Sandbox::with(&["in/a.png"]);
    finish(sandbox.command("anonymize in -o out").args(["--model", crate::V1]), b"").exits(0, "");
    // That release did not say which settings were defaults.
    let mut lines = records(sandbox.text("out/.mtcnn-manifest.jsonl").trim());
    lines[1]["settings"]["values"].as_object_mut().unwrap().remove("defaults").unwrap();
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    sandbox.write("out/.mtcnn-manifest.jsonl", text);
    sandbox.write("in/b.png", read("tests/data/clean.png"));
    sandbox
        .run("anonymize in -o out --resume")
        .exits(0, "(min-face, model, scale-factor, thresholds)");
    assert_eq!(sandbox.tree("out"), ["a.png", "b.png"]);
}

#[test]
fn a_setting_that_is_not_stored_has_its_old_default() {
    let sandbox = begun_by_the_first_release();
    let stored = sandbox.text("old.jsonl.settings.json");
    sandbox.write("old.jsonl.settings.json", stored.replace("\"select\": \"all\",", ""));
    sandbox.run("detect b.png -o old.jsonl --resume --frames all").exits(2, "frames was \"first\"");
    sandbox
        .run("detect b.png -o old.jsonl --resume --select center")
        .exits(2, "select was \"all\"");
    sandbox.run("detect b.png -o old.jsonl --resume").exits(0, "");
}

#[test]
fn another_spelling_of_the_same_photos_adds_no_record() {
    let sandbox = Sandbox::with(&["lib/a.png", "lib/sub/b.png", "elsewhere/x"]);
    sandbox.run("detect lib -o r.jsonl").exits(0, "");
    let whole = sandbox.text("r.jsonl");
    sandbox.run("detect ./lib -o r.jsonl --resume").exits(0, "");
    sandbox.run("detect lib/sub/../../lib/ -o r.jsonl --resume").exits(0, "");
    let mut from_elsewhere = sandbox.command("detect -o ../r.jsonl --resume");
    from_elsewhere.arg(sandbox.path("lib")).current_dir(sandbox.path("elsewhere"));
    finish(&mut from_elsewhere, b"").exits(0, "");
    assert_eq!(sandbox.text("r.jsonl"), whole);
}

#[test]
fn images_resume_only_with_the_settings_that_made_them() {
    let sandbox = Sandbox::with(&["in/a.png"]);
    sandbox.run("anonymize in -o out").exits(0, "");
    sandbox.run("anonymize in -o out --resume --with solid").exits(2, "with was \"blur\"");
    sandbox.run("draw in -o out --resume").exits(2, "command was \"anonymize\"");
    sandbox.write("in/b.png", read("tests/data/clean.png"));
    let outcome = sandbox.run("anonymize ./in -o out --resume").exits(0, "");
    assert_eq!((outcome.files(), &*outcome.err), (vec!["./in/b.png".into()], ""));
    assert!(!sandbox.text("out/.mtcnn-manifest.jsonl").contains("in/"));
    assert_eq!(sandbox.run("detect out").exits(0, "").err, "");
}

#[test]
fn a_photo_whose_faces_were_edited_or_whose_copy_was_undone_is_done_again() {
    let sandbox = Sandbox::with(&["a.png", "b.png", "c.png"]);
    let faces = |side_in_b: u32| {
        let record = |name, side| {
            format!(r#"{{"file": "{name}", "faces": [{{"box": [9, 9, {side}, 20]}}]}}"#)
        };
        [record("a.png", 20), record("b.png", side_in_b), record("c.png", 20)].join("\n")
    };
    sandbox.write("faces.jsonl", faces(20));
    sandbox.run("anonymize --faces faces.jsonl -o out").exits(0, "");
    sandbox.write("faces.jsonl", faces(30));
    sandbox.write("out/c.png", sandbox.bytes("c.png"));
    let outcome = sandbox.run("anonymize --faces faces.jsonl -o out --resume").exits(0, "");
    assert_eq!(outcome.files(), ["b.png", "c.png"]);
}

#[test]
fn a_file_of_the_users_is_never_replaced_or_deleted() {
    let sandbox = Sandbox::with(&[]);
    let crop = |how: &str| sandbox.run(&format!("crop in --name {{stem}}_{{n}}.jpg -o out {how}"));
    sandbox.write("in/team.bmp", side_by_side(1, 3));
    sandbox.write("out/team_2.jpg", "mine");
    for how in ["--resume", "--overwrite", "--update"] {
        crop(how).exits(0, "");
    }
    sandbox.write("in/team.bmp", side_by_side(3, 3));
    let outcome = crop("--resume").exits(0, "team_2.jpg: it exists, and no run is known");
    assert!(outcome.out.contains("team_3.jpg") && !outcome.out.contains("team_2.jpg"));

    sandbox.write("out/team_3.jpg", "retouched");
    std::fs::remove_file(sandbox.path("out/team_1.jpg")).unwrap();
    crop("--resume").exits(0, "team_3.jpg: it was changed since it was written");
    sandbox.write("in/team.bmp", side_by_side(1, 3));
    crop("--overwrite").exits(0, "team_3.jpg, which is out of date");
    assert_eq!(sandbox.tree("out"), ["team_1.jpg", "team_2.jpg", "team_3.jpg"]);
    assert_eq!(
        [sandbox.text("out/team_2.jpg"), sandbox.text("out/team_3.jpg")],
        ["mine", "retouched"]
    );
}

#[test]
fn other_tasks_and_other_trees_may_share_a_folder() {
    let sandbox = Sandbox::with(&["one/a.png", "two/b.png"]);
    for arguments in [
        "crop one",
        "crop two",
        "crop one --as jpg --overwrite",
        "draw one --update",
        "crop two --update",
    ] {
        sandbox.run(&format!("{arguments} -o out")).exits(0, "");
    }
    assert_eq!(sandbox.tree("out"), ["a.png", "a.png_1.jpg", "a.png_1.png", "b.png_1.png"]);
}

#[test]
fn a_photo_of_the_same_name_in_another_folder_gets_a_record_of_its_own() {
    let sandbox = Sandbox::with(&["one/a.png"]);
    sandbox.write("two/a.png", crate::blank_png());
    for folder in ["one", "two", "one", "two"] {
        let mut command = sandbox.command("detect a.png -o ../r.jsonl --resume");
        finish(command.current_dir(sandbox.path(folder)), b"").exits(0, "");
    }
    assert_eq!(
        sandbox.run("detect --faces r.jsonl --relative-to one").exits(0, "").files(),
        ["a.png", "../two/a.png"]
    );
}

#[test]
fn photos_that_are_gone_from_their_folder_are_known_again_only_by_their_contents() {
    let sandbox = Sandbox::with(&["card/a.png"]);
    sandbox.write("other/a.png", crate::blank_png());
    let count_after_a_run_in = |folder: &str| {
        let mut command = sandbox.command("detect . -o ../r.jsonl --update");
        finish(command.current_dir(sandbox.path(folder)), b"").exits(0, "");
        records(&sandbox.text("r.jsonl")).len()
    };
    assert_eq!(count_after_a_run_in("card"), 1);
    std::fs::rename(sandbox.path("card"), sandbox.path("moved")).unwrap();
    assert_eq!([count_after_a_run_in("moved"), count_after_a_run_in("other")], [1, 2]);
}

#[test]
fn an_edited_export_is_not_made_again() {
    let sandbox = Sandbox::with(&["a.png"]);
    let command = "detect a.png --format csv -o faces.csv --update";
    sandbox.run(command).exits(0, "");
    sandbox.write("faces.csv", "with my notes");
    sandbox.run(command).exits(2, "it was changed since it was written");
    assert_eq!(sandbox.text("faces.csv"), "with my notes");
}

#[test]
fn cropping_again_leaves_no_crop_of_a_face_that_is_gone() {
    let sandbox = Sandbox::with(&["a.png"]);
    for count in [3, 1, 0] {
        let faces = vec![r#"{"box": [5, 5, 20, 20]}"#; count].join(",");
        sandbox.write("faces.jsonl", format!(r#"{{"file": "a.png", "faces": [{faces}]}}"#));
        sandbox.run("crop --faces faces.jsonl -o out --overwrite").exits(0, "");
        assert_eq!(sandbox.tree("out").len(), count);
    }
}

#[test]
fn an_animation_that_was_cut_between_frames_is_done_again() {
    let sandbox = Sandbox::with(&["b.png"]);
    sandbox.write("a.gif", read("tests/sequences/three.gif"));
    sandbox.write("c.gif", read("tests/sequences/three.gif"));
    let command = "detect a.gif b.png c.gif --frames all -o r.jsonl --resume";
    sandbox.run(command).exits(0, "");
    let whole = sandbox.text("r.jsonl");
    assert_eq!(records(&whole).len(), 7);
    for (end, _) in whole.match_indices('\n') {
        sandbox.write("r.jsonl", &whole[..=end]);
        sandbox.run(command).exits(0, "");
        assert_eq!(sandbox.text("r.jsonl"), whole);
    }
}
