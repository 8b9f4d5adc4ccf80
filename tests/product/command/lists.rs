//! A list of paths that another program is still writing.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use super::sandbox::{Sandbox, finish, records};

#[test]
fn each_path_is_answered_before_the_next_is_given() {
    let sandbox = Sandbox::with(&["a.png", "more/b.png"]);
    let mut child = sandbox.command("detect --files-from -").spawn().unwrap();
    let mut list = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (path, answer) in [("a.png", "a.png"), ("gone.png", "not_found"), ("more", "b.png")] {
        writeln!(list, "{path}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains(answer));
    }
    drop(list);
    assert!(answers.next().is_none());
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_new_file_of_records_is_begun_at_once_and_is_no_input_of_its_own() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    let mut child = sandbox.command("detect --files-from - -o r.jsonl --resume").spawn().unwrap();
    let mut list = child.stdin.take().unwrap();
    writeln!(list, "a.png").unwrap();
    while !sandbox.path("r.jsonl").metadata().is_ok_and(|file| file.len() > 0) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
    writeln!(list, "./r.jsonl\nr.jsonl.settings.json\nb.png").unwrap();
    drop(list);
    assert!(child.wait().unwrap().success());
    assert_eq!(records(&sandbox.text("r.jsonl")), sandbox.run("detect a.png b.png").records());
}

#[test]
fn an_export_has_every_path_of_a_long_list_in_order() {
    let sandbox = Sandbox::with(&["a.png", "b.png"]);
    let list = "b.png\na.png\n".repeat(100);
    sandbox.write("list.txt", &list);
    for format in ["json", "coco", "csv"] {
        let arguments =
            |from: &str| format!("detect --files-from {from} --format {format} -o {format}{from}");
        sandbox.run(&arguments("list.txt")).exits(0, "");
        finish(&mut sandbox.command(&arguments("-")), list.as_bytes()).exits(0, "");
        assert_eq!(sandbox.text(&format!("{format}-")), sandbox.text(&format!("{format}list.txt")));
    }
}

#[test]
fn a_list_that_stops_being_text_is_a_failure() {
    let sandbox = Sandbox::with(&["a.png"]);
    let run = |list| finish(&mut sandbox.command("detect --files-from -"), list);
    assert_eq!(run(b"a.png\0a.png\n").exits(2, "it is not text").out, "");
    assert_eq!(run(b"a.png\na\0.png\n").exits(1, "it is not text").files(), ["a.png", "-"]);
}
