//! Runs the real binary in a temporary folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn records(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A BMP with room for so many small portraits, and the first `faces` of them.
pub fn side_by_side(faces: usize, room: u32) -> Vec<u8> {
    let portrait =
        image::load_from_memory(&crate::read("tests/data/clean.png")).unwrap().into_rgb8();
    let mut image = image::RgbImage::new(48 * room, 64);
    (0..faces as i64)
        .for_each(|index| image::imageops::replace(&mut image, &portrait, 48 * index, 0));
    crate::encoded(image, image::ImageFormat::Bmp)
}

/// A child inherits a signal that is ignored, as under `nohup`, but not one that is handled.
#[cfg(unix)]
fn stop_ignoring_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT};
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        for signal in [SIGINT, SIGHUP] {
            signal_hook::flag::register_conditional_default(
                signal,
                std::sync::Arc::new(true.into()),
            )
            .unwrap();
        }
    });
}

impl Outcome {
    pub fn records(&self) -> Vec<Value> {
        records(&self.out)
    }

    pub fn files(&self) -> Vec<String> {
        self.records().iter().map(|record| record["file"].as_str().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn exits(self, status: i32, message: &str) -> Self {
        assert!(self.status == status && self.err.contains(message), "{self:#?}");
        self
    }
}

impl Sandbox {
    /// Each name becomes a small photo of one face.
    pub fn with(photos: &[&str]) -> Self {
        #[cfg(unix)]
        stop_ignoring_signals();
        let sandbox = Self(tempfile::tempdir().unwrap());
        photos.iter().for_each(|name| sandbox.write(name, crate::read("tests/data/clean.png")));
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// Every file below a folder but its manifest, sorted.
    pub fn tree(&self, folder: &str) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.path(folder))
            .sort_by_file_name()
            .into_iter()
            .map(Result::unwrap);
        let below = |path: &Path| {
            path.strip_prefix(self.path(folder)).unwrap().to_string_lossy().replace('\\', "/")
        };
        entries
            .filter(|entry| {
                entry.file_type().is_file() && entry.file_name() != ".mtcnn-manifest.jsonl"
            })
            .map(|entry| below(entry.path()))
            .collect()
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mtcnn"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env_remove("MTCNN_MODEL");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        finish(&mut self.command(arguments), b"")
    }
}

pub fn finish(command: &mut Command, input: &[u8]) -> Outcome {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}
