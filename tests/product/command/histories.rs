//! Random histories of runs, kills and what a user does between them. No file of the user's ever
//! changes, and an update at the end gives what a fresh run gives.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use super::sandbox::{Sandbox, side_by_side};

const HISTORIES: u32 = 6;
const STEPS: usize = 28;
const PHOTOS: [&str; 4] = ["in/a.bmp", "in/b.bmp", "in/sub/a.bmp", "in/sub/c.bmp"];
/// An empty folder would be taken for a drive that is not mounted.
const ALWAYS_THERE: [&str; 2] = ["in/z.bmp", "in/sub/z.bmp"];
/// Most are names that a job wants too.
const OWN_FILES: [&str; 6] = ["a.bmp", "a_2.png", "b_1.png", "b_3.png", "sub/c.txt", "sub/c_2.png"];
const RECORDS: &str = "faces.jsonl";

struct History {
    sandbox: Sandbox,
    /// Without its output.
    command: &'static str,
    output: &'static str,
    /// All that the user wrote, and what each file must still hold.
    own: BTreeMap<String, Vec<u8>>,
    /// The x of each box that the user added to a record.
    corrections: Vec<usize>,
    noise: Box<dyn FnMut() -> u8>,
    log: Vec<String>,
}

impl History {
    fn below(&mut self, limit: usize) -> usize {
        usize::from((self.noise)()) % limit
    }

    fn write(&mut self, name: &str, contents: Vec<u8>) {
        self.log.push(format!("write {name}"));
        self.sandbox.write(name, &contents);
        self.own.insert(name.to_owned(), contents);
    }

    fn remove(&mut self, name: &str) -> Option<Vec<u8>> {
        self.log.push(format!("remove {name}"));
        let _ = fs::remove_file(self.sandbox.path(name));
        self.own.remove(name)
    }

    fn any_output(&mut self) -> Option<String> {
        let outputs: Vec<String> = files_in(&self.sandbox, "out").into_keys().collect();
        let index = self.below(outputs.len().max(1));
        outputs.get(index).map(|name| format!("out/{name}"))
    }

    fn step(&mut self, number: usize) {
        let [photo, other] = [(); 2].map(|()| PHOTOS[self.below(PHOTOS.len())]);
        let note = format!("the user's, from step {number}").into_bytes();
        match self.below(12) {
            // All are of one length.
            0..=2 => {
                let faces = self.below(4);
                self.write(photo, side_by_side(faces, 3));
            }
            3 => drop(self.remove(photo)),
            4 => self.remove(photo).into_iter().for_each(|contents| self.write(other, contents)),
            5 if self.output == RECORDS => self.correct(number),
            5 => {
                let name = OWN_FILES[self.below(OWN_FILES.len())];
                self.write(&format!("out/{name}"), note);
            }
            6 => self.any_output().into_iter().for_each(|name| self.write(&name, note.clone())),
            7 => self.any_output().into_iter().for_each(|name| drop(self.remove(&name))),
            _ => self.run(),
        }
    }

    fn correct(&mut self, x: usize) {
        let Ok(text) = fs::read_to_string(self.sandbox.path(RECORDS)) else { return };
        let ends: Vec<usize> = text.match_indices("]}\n").map(|(at, _)| at).collect();
        let Some(&end) = ends.get(self.below(ends.len().max(1))) else { return };
        let comma = if text[..end].ends_with('[') { "" } else { "," };
        self.log.push(format!("correct with {x}"));
        self.sandbox
            .write(RECORDS, format!("{}{comma}{}{}", &text[..end], added_face(x), &text[end..]));
        self.corrections.push(x);
    }

    fn run(&mut self) {
        let how = ["--resume", "--resume", "--update", "--update", "--overwrite"][self.below(5)];
        if how == "--overwrite" {
            // That is leave to replace whatever is in an output's place.
            for name in self.fresh().into_keys() {
                self.own.remove(&format!("out/{name}"));
            }
            self.corrections.clear();
        }
        let arguments = format!("{} -o {} {how}", self.command, self.output);
        let mut child = self.sandbox.command(&arguments).spawn().unwrap();
        if how != "--overwrite" && self.below(2) == 0 {
            let delay = Duration::from_micros(250 * self.below(256) as u64);
            self.log.push(format!("kill after {delay:?}"));
            std::thread::sleep(delay);
            child.kill().unwrap();
        }
        let outcome = child.wait_with_output().unwrap();
        self.log.push(format!("{arguments}: {}", String::from_utf8_lossy(&outcome.stderr)));
        assert!(outcome.status.code().is_none_or(|status| status < 2), "{:#?}", self.log);
    }

    fn fresh(&self) -> BTreeMap<String, Vec<u8>> {
        let _ = fs::remove_dir_all(self.sandbox.path("fresh"));
        self.sandbox.run(&format!("{} -o fresh/{}", self.command, self.output)).exits(0, "");
        files_in(&self.sandbox, "fresh/out")
    }

    fn check(&self) {
        for (name, contents) in &self.own {
            let found = fs::read(self.sandbox.path(name)).ok();
            assert!(found.as_ref() == Some(contents), "{name} after {:#?}", self.log);
        }
        let text = |name| fs::read_to_string(self.sandbox.path(name)).unwrap_or_default();
        let all = text(RECORDS) + &text("faces.jsonl.dropped.jsonl");
        for &x in &self.corrections {
            assert!(all.contains(&added_face(x)), "{x} after {:#?}", self.log);
        }
    }

    /// The user takes back their own files and corrections first.
    fn finish(mut self) {
        for name in self.own.clone().into_keys().filter(|name| name.starts_with("out/")) {
            self.remove(&name);
        }
        if let Ok(text) = fs::read_to_string(self.sandbox.path(RECORDS)) {
            let lines = text.split_inclusive('\n').filter(|line| !line.contains(",0,7,7]"));
            self.sandbox.write(RECORDS, lines.collect::<String>());
        }
        self.sandbox.run(&format!("{} -o {} --update", self.command, self.output)).exits(0, "");
        let fresh = self.fresh();
        let found = files_in(&self.sandbox, "out");
        assert!(found == fresh, "{:?} for {:?} after {:#?}", found.keys(), fresh.keys(), self.log);
        if self.output == RECORDS {
            assert_eq!(
                self.sandbox.text(RECORDS),
                self.sandbox.text("fresh/faces.jsonl"),
                "{:#?}",
                self.log
            );
        }
    }
}

fn added_face(x: usize) -> String {
    format!("{{\"box\":[{x},0,7,7]}}")
}

/// Not the hidden ones, which a kill may leave.
fn files_in(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let names = if sandbox.path(folder).exists() { sandbox.tree(folder) } else { Vec::new() };
    let shown = names.into_iter().filter(|name| !name.contains(".mtcnn-"));
    shown.map(|name| (name.clone(), sandbox.bytes(&format!("{folder}/{name}")))).collect()
}

fn live_through(command: &'static str, output: &'static str) {
    let count = std::env::var("PROPTEST_CASES").map_or(HISTORIES, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut history = History {
            sandbox: Sandbox::with(&[]),
            command,
            output,
            own: BTreeMap::new(),
            corrections: Vec::new(),
            noise: Box::new(crate::noise(seed.wrapping_mul(2_654_435_761))),
            log: vec![format!("seed {seed}")],
        };
        for name in ALWAYS_THERE.iter().chain(&PHOTOS[1..]) {
            history.write(name, side_by_side(2, 3));
        }
        for number in 0..STEPS {
            history.step(number);
            history.check();
        }
        history.finish();
    }
}

#[test]
fn of_crops() {
    live_through("crop in --size 8 --name {stem}_{n}.png", "out");
}

#[test]
fn of_hidden_copies() {
    live_through("anonymize in --upright --min-face 20", "out");
}

#[test]
fn of_labels() {
    live_through("detect in --format yolo", "out");
}

#[test]
fn of_records() {
    live_through("detect in", RECORDS);
}
