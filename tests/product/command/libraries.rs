//! Keeping a photo library's records and sidecars up to date.

use std::fs;

use mtcnn::render::{Format, Metadata};

use super::sandbox::Sandbox;

const UPDATE: &str = "detect lib -o faces.jsonl --update";

#[track_caller]
fn assert_as_fresh(sandbox: &Sandbox) {
    assert_eq!(sandbox.text("faces.jsonl"), sandbox.run("detect lib").out);
}

/// A record that is done again loses this.
fn mark_records(sandbox: &Sandbox) {
    sandbox.write("faces.jsonl", sandbox.text("faces.jsonl").replace("\"width\"", "\"Width\""));
}

fn marked(sandbox: &Sandbox) -> usize {
    sandbox.text("faces.jsonl").matches("Width").count()
}

#[test]
fn an_update_does_new_and_changed_photos_and_drops_deleted_ones() {
    let sandbox = Sandbox::with(&["lib/b.png", "lib/c.png", "lib/old/d.png", "lib/e.png"]);
    sandbox.run(UPDATE).exits(0, "");
    sandbox.write("lib/a.png", crate::blank_png());
    sandbox.write("lib/c.png", crate::blank_png());
    fs::remove_dir_all(sandbox.path("lib/old")).unwrap();
    sandbox.run(UPDATE).exits(0, "");
    assert_as_fresh(&sandbox);

    mark_records(&sandbox);
    sandbox.run(UPDATE);
    assert_eq!(marked(&sandbox), 4);
    sandbox.write("lib/b.png", crate::blank_png());
    sandbox.run(&format!("{UPDATE} --exclude e.*"));
    assert_eq!((marked(&sandbox), sandbox.text("faces.jsonl").lines().count()), (2, 3));
}

#[test]
fn a_root_that_is_missing_or_empty_or_not_named_loses_nothing() {
    let sandbox = Sandbox::with(&["lib/a.png", "other/b.png"]);
    sandbox.run("detect lib other -o faces.jsonl --update").exits(0, "");
    let before = sandbox.text("faces.jsonl");
    fs::rename(sandbox.path("lib"), sandbox.path("away")).unwrap();
    sandbox.run(UPDATE).exits(1, "lib");
    fs::create_dir(sandbox.path("lib")).unwrap();
    sandbox.run(UPDATE).exits(0, "not mounted");
    assert_eq!(sandbox.text("faces.jsonl"), before);
}

#[test]
fn nothing_is_dropped_below_an_empty_mount_point() {
    let sandbox = Sandbox::with(&["lib/a.png", "lib/nas/2020/b.png", "lib/nas/c.png"]);
    sandbox.run(UPDATE).exits(0, "");
    sandbox.run("draw lib -o out").exits(0, "");
    let before = sandbox.text("faces.jsonl");
    fs::rename(sandbox.path("lib/nas"), sandbox.path("away")).unwrap();
    sandbox.write("lib/nas/.DS_Store", "");
    sandbox.run(UPDATE).exits(0, "nas: it is empty, as if not mounted");
    sandbox.run("draw lib -o out --update").exits(0, "not mounted");
    assert_eq!((sandbox.text("faces.jsonl"), sandbox.tree("out").len()), (before, 3));
}

#[test]
fn a_correction_lasts_as_long_as_its_picture_and_is_then_set_aside() {
    let sandbox = Sandbox::with(&["lib/a.png"]);
    sandbox.run(UPDATE).exits(0, "");
    // As an editor may save it.
    let corrected =
        sandbox.text("faces.jsonl").replace("]}\n", ",{\"box\":[1,1,9,9],\"keep\":true}]}");
    sandbox.write("faces.jsonl", format!("\u{FEFF}{corrected}"));
    let is_corrected = |name| sandbox.text(name).contains("[1,1,9,9]");

    let photo = fs::File::options().write(true).open(sandbox.path("lib/a.png")).unwrap();
    photo.set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.run(UPDATE).exits(0, "");
    let tagged = Metadata::default().with_dpi(300).add_to(sandbox.bytes("lib/a.png"), Format::Png);
    sandbox.write("lib/a.png", tagged.unwrap());
    sandbox.run(UPDATE).exits(0, "");
    fs::rename(sandbox.path("lib/a.png"), sandbox.path("lib/b.png")).unwrap();
    assert_eq!(sandbox.run(UPDATE).exits(0, "").err, "");
    assert!(is_corrected("faces.jsonl") && !sandbox.text("faces.jsonl").contains("a.png"));

    sandbox.write("lib/b.png", crate::read("tests/data/grey.jpg"));
    sandbox.run(UPDATE).exits(0, "its corrected record was moved to faces.jsonl.dropped.jsonl");
    assert!(is_corrected("faces.jsonl.dropped.jsonl"));
    assert_as_fresh(&sandbox);
}

#[test]
fn a_file_from_a_plain_run_is_updated_without_starting_again() {
    let sandbox = Sandbox::with(&["lib/a.png", "lib/b.png"]);
    sandbox.run("detect lib -o faces.jsonl");
    mark_records(&sandbox);
    sandbox.write("lib/b.png", crate::blank_png());
    sandbox.run(UPDATE).exits(0, "");
    assert_eq!(marked(&sandbox), 1);
    sandbox.run(&format!("{UPDATE} --min-face 50")).exits(2, "min-face");
}

const RDF: &str = r#"xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#""#;
const REGIONS: &str = r#"xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/""#;

#[test]
fn a_sidecar_of_any_form_keeps_its_text_and_gains_a_face_once() {
    let sandbox = Sandbox::with(&["a.png"]);
    let photo = sandbox.bytes("a.png");
    for inside in [
        "",
        "<m:Regions r:parseType='Resource'/>",
        "<m:Regions><r:Description><m:RegionList><r:Bag/></m:RegionList></r:Description></m:Regions>",
        "<m:Regions r:parseType='Resource'><m:RegionList><r:Seq><r:li m:Name='é &amp; co'/></r:Seq></m:RegionList></m:Regions>",
    ] {
        let before = format!(
            "\u{FEFF}<r:RDF {RDF}>\r\n<!-- mine --><r:Description {REGIONS}>{inside}</r:Description></r:RDF>"
        );
        sandbox.write("a.png.xmp", &before);
        sandbox.run("detect a.png --format xmp").exits(0, "");
        let after = sandbox.text("a.png.xmp");
        let mut rest = after.chars();
        assert!(before.chars().all(|letter| rest.any(|own| own == letter)), "{after}");
        assert_eq!(after.matches(">Face<").count(), 1);
        sandbox.run("detect a.png --format xmp").exits(0, "");
        assert_eq!(sandbox.text("a.png.xmp"), after);
    }
    sandbox.write("a.png.xmp", "<r:RDF");
    sandbox.run("detect a.png --format xmp").exits(1, "a.png.xmp: this sidecar");
    assert_eq!((sandbox.text("a.png.xmp"), sandbox.bytes("a.png")), ("<r:RDF".into(), photo));
}
