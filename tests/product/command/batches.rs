//! Long runs: lists of paths, odd folders, and being stopped.

use super::sandbox::Sandbox;

#[test]
fn resuming_from_any_cut_gives_the_uninterrupted_file() {
    let sandbox = Sandbox::with(&["in/a.png", "in/c.png"]);
    sandbox.write("in/b.jpg", "");
    sandbox.run("detect in in/a.png -o out.jsonl").exits(1, "");
    let whole = sandbox.text("out.jsonl");
    for len in (0..whole.len()).step_by(97).chain([whole.len() - 1, whole.len()]) {
        sandbox.write("out.jsonl", &whole[..len]);
        sandbox.run("detect in in/a.png -o out.jsonl --resume -j 1").exits(1, "1 failed");
        assert_eq!(sandbox.text("out.jsonl"), whole);
    }
}

#[test]
fn an_existing_file_is_never_lost() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.run("detect a.png -o out.jsonl").exits(0, "");
    let whole = sandbox.text("out.jsonl");
    sandbox.run("detect a.png -o out.jsonl").exits(2, "--resume to continue it, or --overwrite");
    sandbox
        .run("detect a.png -o out.jsonl --resume --min-face 30")
        .exits(2, r#"min-face was "12" and is now "30""#);
    assert_eq!(sandbox.text("out.jsonl"), whole);
    sandbox.write("out.jsonl", format!("{whole}oops\n"));
    sandbox.run("detect a.png -o out.jsonl --resume").exits(2, "out.jsonl: line 2");
    sandbox.write("notes.txt", "no newline");
    sandbox.run("detect a.png -o notes.txt --resume").exits(2, "settings are unknown");
    assert_eq!(sandbox.text("notes.txt"), "no newline");
    sandbox.run("detect a.png -o notes.txt --overwrite").exits(0, "");
    assert_eq!(sandbox.text("notes.txt"), whole);
}

#[test]
fn path_lists_are_read_as_people_save_them() {
    let sandbox = Sandbox::with(&["é a.png", "b.png"]);
    let list = "\u{FEFF}\"é a.png\"\r\n\r\n  b.png \r\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| list.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for contents in [
        list.into(),
        "'é a.png'\nb.png".into(),
        "é a.png\rb.png\r".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        sandbox.write("list.txt", contents);
        assert_eq!(
            sandbox.run("detect --files-from list.txt").exits(0, "").files(),
            ["é a.png", "b.png"]
        );
    }
    sandbox.run("detect --files-from b.png").exits(2, "b.png: it is not text");
}

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::super::sandbox::records;
    use super::*;

    #[test]
    fn loops_pipes_and_dead_links_are_one_error_each() {
        let sandbox = Sandbox::with(&["in/z.png"]);
        symlink(".", sandbox.path("in/loop")).unwrap();
        symlink("gone.jpg", sandbox.path("in/dead\x1b[31m.jpg")).unwrap();
        symlink("z.png", sandbox.path("in/link.png")).unwrap();
        assert!(
            Command::new("mkfifo").arg(sandbox.path("in/pipe.jpg")).status().unwrap().success()
        );
        let outcome = sandbox.run("detect in").exits(1, "2 faces in 2 photos, 3 failed");
        assert_eq!(
            outcome.files(),
            ["in/dead\x1b[31m.jpg", "in/link.png", "in/loop", "in/pipe.jpg", "in/z.png"]
        );
        assert!(!outcome.err.contains('\x1b'));
    }

    #[test]
    #[cfg_attr(target_os = "macos", ignore = "its file system refuses such names")]
    fn names_that_are_not_unicode_stay_apart() {
        let sandbox = Sandbox::with(&["a.png"]);
        for name in [b"in/\xE9.png", b"in/\xE8.png"] {
            sandbox.write(std::ffi::OsStr::from_bytes(name), sandbox.bytes("a.png"));
        }
        sandbox.run("detect in -o out.jsonl").exits(0, "");
        sandbox.run("detect in -o out.jsonl --resume").exits(0, "");
        let names: Vec<_> = records(&sandbox.text("out.jsonl"))
            .iter()
            .map(|record| record["file_hex"].clone())
            .collect();
        assert_eq!(names, ["696e2fe82e706e67", "696e2fe92e706e67"]);
        sandbox.run("draw --faces out.jsonl -o drawn").exits(0, "");
        assert_eq!(sandbox.tree("drawn").len(), 2);
    }

    /// More records than a pipe holds, so the run cannot end before it is read.
    fn long_batch() -> Sandbox {
        let sandbox = Sandbox::with(&["a.png"]);
        sandbox.write("list.txt", "a.png\n".repeat(1200));
        sandbox
    }

    #[test]
    fn a_closed_pipe_ends_the_run_quietly() {
        let sandbox = long_batch();
        let mut child = sandbox.command("detect --files-from list.txt").spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }

    #[test]
    fn ctrl_c_exits_with_130_after_a_whole_record() {
        let sandbox = long_batch();
        let mut child = sandbox.command("detect --files-from list.txt").spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut text = String::new();
        output.read_line(&mut text).unwrap();
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -INT {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        output.read_to_string(&mut text).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert!(records(&text).len() < 1200 && text.ends_with('\n'));
    }

    #[test]
    fn a_killed_run_resumes() {
        let sandbox = long_batch();
        let mut child =
            sandbox.command("detect --files-from list.txt -o out.jsonl").spawn().unwrap();
        while std::fs::metadata(sandbox.path("out.jsonl")).map_or(0, |file| file.len()) == 0 {
            assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        sandbox.run("detect --files-from list.txt -o out.jsonl --resume").exits(0, "");
        assert_eq!(sandbox.text("out.jsonl"), sandbox.run("detect a.png").out.repeat(1200));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_full_disk_is_reported() {
        Sandbox::with(&["a.png"])
            .run("detect a.png -o /dev/full")
            .exits(1, "cannot write the results");
    }
}
