//! Where a job's files go, and what each is called.

use std::path::{Component, Path, PathBuf};

use super::inputs::Input;
use super::{Job, Task};
use crate::Result;
use crate::decode::has_photo_extension;
use crate::files::{folder_of, is_dash, normalised};
use crate::render::Format;

pub(super) enum Target {
    StandardOutput,
    File(PathBuf),
    Folder(Mirror),
}

/// The names of one photo's outputs.
pub(super) enum Names {
    Single(PathBuf),
    /// One for each face: `a.jpg_1.png`, `a.jpg_2.png`.
    Numbered {
        stem: PathBuf,
        extension: &'static str,
    },
}

impl Names {
    /// From 1.
    pub fn path(&self, number: usize) -> PathBuf {
        match self {
            Self::Single(path) => path.clone(),
            Self::Numbered { stem, extension } => {
                let mut path = stem.clone();
                path.as_mut_os_string().push(format!("_{number}.{extension}"));
                path
            }
        }
    }
}

impl Target {
    pub fn new(output: &Path, named: &[PathBuf], job: &Job) -> Result<Self> {
        if job.task == Task::Detect {
            return Mirror::new(named, output).map(Self::Folder);
        }
        let is_single = matches!(named, [only] if !only.is_dir());
        if is_dash(output) {
            ensure!(
                is_single,
                InvalidOption,
                "standard output takes one image; give a folder for more"
            );
            return Ok(Self::StandardOutput);
        }
        let is_folder =
            output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
        if let Some(format) = Format::from_path(output).filter(|_| !is_folder) {
            let asked = job.crop_format.unwrap_or(format).extension();
            ensure!(
                asked == format.extension(),
                InvalidOption,
                "its extension is not that of the crops' format, {asked}"
            );
            ensure!(
                is_single,
                InvalidOption,
                "an output file takes one image; give a folder for more"
            );
            return Ok(Self::File(output.to_owned()));
        }
        ensure!(
            is_folder || !has_photo_extension(output),
            InvalidOption,
            "the formats that can be written are png, jpg, webp, tif, gif, bmp and npy"
        );
        if let Ok(real) = output.canonicalize() {
            let is_same =
                |path: &PathBuf| path.is_dir() && path.canonicalize().is_ok_and(|own| own == real);
            ensure!(
                !named.iter().any(is_same),
                InvalidOption,
                "the output folder is an input; give another, or one inside it"
            );
        }
        Mirror::new(named, output).map(Self::Folder)
    }

    /// In a folder, an image keeps its input's whole name, so `a.jpg` and `a.png` never meet.
    pub fn names(&self, input: &Input, task: &Task, crop_format: Option<Format>) -> Names {
        let path = match self {
            Self::StandardOutput => return Names::Single("-".into()),
            Self::File(path) => return Names::Single(path.clone()),
            Self::Folder(mirror) => mirror.place(&input.path),
        };
        match task {
            Task::Detect => Names::Single(path.with_extension("txt")),
            Task::Crop(_) => Names::Numbered {
                stem: path,
                extension: crop_format.unwrap_or(Format::Png).extension(),
            },
            Task::Draw | Task::Anonymize(_) => match format_to_add(input) {
                Some(format) => Names::Single(path.with_added_extension(format.extension())),
                None => Names::Single(path),
            },
        }
    }
}

/// The format of a copy that cannot be of the one that its input's name says.
fn format_to_add(input: &Input) -> Option<Format> {
    let extension = input.path.extension().unwrap_or_default().to_ascii_lowercase();
    let open = || input.open(u64::MAX).ok();
    match extension.to_str().unwrap_or_default() {
        "png" | "jpg" | "jpeg" | "webp" | "tif" | "tiff" | "bmp" => None,
        "gif" if open().is_some_and(|mut file| file.has_more_frames()) => None,
        "avif" | "jxl" if open().is_some_and(|file| file.has_alpha()) => Some(Format::Png),
        "avif" | "jxl" | "heic" | "heif" | "hif" | "mpo" | "jfif" | "jpe" => Some(Format::Jpeg),
        _ => Some(Format::Png),
    }
}

/// Mirrors inputs into a folder, below the deepest folder that holds all of the named paths.
pub(super) struct Mirror {
    root: PathBuf,
    pub folder: PathBuf,
}

impl Mirror {
    fn new(named: &[PathBuf], folder: &Path) -> Result<Self> {
        ensure!(folder.is_dir() || !folder.exists(), InvalidOption, "the output must be a folder");
        let mut folders = named
            .iter()
            .filter(|path| !is_dash(path))
            .map(|path| normalised(if path.is_dir() { path } else { folder_of(path) }));
        let mut root = folders.next().unwrap_or_default();
        for other in folders {
            let shared = root.ancestors().find(|ancestor| other.starts_with(ancestor));
            root = shared.map(Path::to_owned).unwrap_or_default();
        }
        Ok(Self { root, folder: folder.to_owned() })
    }

    fn place(&self, input: &Path) -> PathBuf {
        let input = if is_dash(input) { "stdin".into() } else { normalised(input) };
        let below = input.strip_prefix(&self.root).unwrap_or(&input).components();
        let below: PathBuf = below.filter(|part| matches!(part, Component::Normal(_))).collect();
        self.folder.join(below)
    }
}
