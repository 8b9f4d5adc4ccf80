//! No input and no earlier result is lost, and no work is left undone in silence.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};

use super::sandbox::{Sandbox, finish};
use crate::read;

/// The command, after a shell has run `setup`.
fn in_shell(sandbox: &Sandbox, setup: &str, arguments: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{setup}; exec \"$0\" {arguments}"))
        .arg(env!("CARGO_BIN_EXE_mtcnn"));
    shell.current_dir(sandbox.path(".")).env_remove("MTCNN_MODEL");
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// Sends a signal after the first line of output, and returns the status and all the output.
fn interrupted(mut child: Child, signal: &str) -> (Option<i32>, String) {
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut text = String::new();
    output.read_line(&mut text).unwrap();
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").arg("-c").arg(kill).status().unwrap().success());
    output.read_to_string(&mut text).unwrap();
    (child.wait().unwrap().code(), text)
}

#[test]
fn an_input_is_known_under_any_other_name() {
    let sandbox = Sandbox::with(&["a.png"]);
    fs::hard_link(sandbox.path("a.png"), sandbox.path("hard.png")).unwrap();
    fs::hard_link(sandbox.path("a.png"), sandbox.path("r.jsonl.settings.json")).unwrap();
    symlink("a.png", sandbox.path("soft.png")).unwrap();
    for output in ["hard.png", "soft.png", "hard.png --format coco", "r.jsonl"] {
        sandbox.run(&format!("detect a.png --overwrite -o {output}")).exits(2, "it is an input");
    }
    sandbox.run("anonymize a.png -o hard.png --overwrite").exits(1, "it is an input");
    for (command, status) in [("detect", 2), ("anonymize", 1)] {
        let mut redirected = sandbox.command(&format!("{command} - -o a.png --overwrite"));
        let output = redirected.stdin(File::open(sandbox.path("a.png")).unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
    assert_eq!(sandbox.bytes("a.png"), read("tests/data/clean.png"));
}

#[test]
fn overwriting_keeps_a_files_permissions() {
    let sandbox = Sandbox::with(&["a.png"]);
    for (arguments, output) in
        [("draw a.png", "out.png"), ("detect a.png --format coco", "out.json")]
    {
        sandbox.write(output, "private");
        fs::set_permissions(sandbox.path(output), Permissions::from_mode(0o600)).unwrap();
        sandbox.run(&format!("{arguments} -o {output} --overwrite")).exits(0, "");
        assert_ne!(sandbox.bytes(output), b"private");
        assert_eq!(sandbox.path(output).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn running_out_of_room_leaves_the_good_file() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.write("list.txt", "a.png\n".repeat(100));
    sandbox.write("r.json", "the good file");
    let arguments = "detect --files-from list.txt --format coco -o r.json --overwrite";
    finish(&mut in_shell(&sandbox, "trap '' XFSZ; ulimit -f 8", arguments), b"")
        .exits(1, "cannot write the results");
    assert_eq!(sandbox.text("r.json"), "the good file");
}

#[test]
fn a_closed_pipe_stops_only_the_records_where_files_are_the_result() {
    let names: Vec<String> = (0..40).map(|number| format!("in/{number}.png")).collect();
    let sandbox = Sandbox::with(&names.iter().map(String::as_str).collect::<Vec<_>>());
    for arguments in ["anonymize in -o out", "detect in --format yolo -o labels"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(sandbox.command(arguments).stdout(writer).status().unwrap().success());
    }
    assert_eq!([sandbox.tree("out").len(), sandbox.tree("labels").len()], [40, 40]);
}

#[test]
fn ctrl_c_during_a_slow_photo_still_closes_the_json() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.write(
        "slow.png",
        crate::encoded(image::GrayImage::new(800, 800), image::ImageFormat::Png),
    );
    let slowly =
        "detect a.png slow.png slow.png --format json --min-face 6 --scale-factor 0.99 -j 1";
    let (status, text) = interrupted(sandbox.command(slowly).spawn().unwrap(), "INT");
    assert_eq!(status, Some(130));
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&text).unwrap().len(), 1);
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::with(&["a.png"]);
    sandbox.write("list.txt", "a.png\n".repeat(600));
    for signal in ["INT", "HUP"] {
        let mut command =
            in_shell(&sandbox, &format!("trap '' {signal}"), "detect --files-from list.txt");
        let (status, text) = interrupted(command.spawn().unwrap(), signal);
        assert_eq!((status, text.lines().count()), (Some(0), 600));
    }
}

#[test]
fn a_limit_on_a_files_size_is_an_error_and_leaves_no_part() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.png", read("assets/astronaut.png"));
    finish(&mut in_shell(&sandbox, "ulimit -f 8", "draw a.png -o b.png"), b"").exits(1, "b.png");
    assert_eq!(sandbox.tree("."), ["a.png"]);
}
