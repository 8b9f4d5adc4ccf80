//! Paths as people have them, on every system.

use super::sandbox::{Sandbox, finish, records};

#[test]
fn spaces_and_accents_outlast_resuming_and_replacing() {
    let sandbox = Sandbox::with(&["Mes photos/été à Köln.png"]);
    let run = |flags: &str| {
        let mut command = sandbox.command(flags);
        finish(command.args(["Mes photos", "-o", "À publier", "--records", "les têtes.jsonl"]), b"")
    };
    run("anonymize").exits(0, "");
    sandbox.write("Mes photos/東京 2.png", crate::read("tests/data/clean.png"));
    assert_eq!(run("anonymize --resume").exits(0, "").files(), ["Mes photos/東京 2.png"]);

    let blurred = sandbox.bytes("À publier/été à Köln.png");
    run("anonymize --with solid --overwrite").exits(0, "");
    assert_ne!(sandbox.bytes("À publier/été à Köln.png"), blurred);
    assert_eq!(sandbox.tree("À publier"), ["été à Köln.png", "東京 2.png"]);
    assert_eq!(records(&sandbox.text("les têtes.jsonl"))[0]["output"], "À publier/été à Köln.png");
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_and_either_separator_names_one_photo() {
    let sandbox = Sandbox::with(&["in/a.png", "in/b.png", "in/c.jpg"]);
    assert_eq!(sandbox.run(r"detect in\*.png").files(), ["in/a.png", "in/b.png"]);
    sandbox.run(r"anonymize .\in\ -o out\").exits(0, "");
    assert!(sandbox.run("anonymize IN/ -o OUT/ --resume").exits(0, "").files().is_empty());
    sandbox.run(r"anonymize in\a.png -o IN/A.PNG --overwrite").exits(1, "it is an input");
}
