//! Where a job's files go, and what each is called.

use std::path::{Component, Path, PathBuf};

use super::Task;
use super::inputs::Input;
use super::names::{Names, Pattern};
use super::spec::Spec;
use crate::Result;
use crate::decode::has_photo_extension;
use crate::error::InFile;
use crate::files::{folder_of, is_dash, normalised};
use crate::render::Format;
use crate::report;
use crate::video::{Container, has_video_extension, is_video};

pub(super) enum Target {
    StandardOutput,
    File(PathBuf),
    Folder(Mirror),
    /// In each input's own folder.
    Beside,
}

impl Target {
    /// `None` if the records are the only result.
    pub fn of(job: &Spec, named: &[PathBuf]) -> Result<Option<Self>> {
        match &job.output {
            _ if job.task == Task::Detect && !job.format.is_a_file_for_each() => Ok(None),
            Some(output) => Self::new(output, named, job).in_file(output).map(Some),
            None => {
                let has_dash = named.iter().any(|path| is_dash(path));
                ensure!(
                    !has_dash,
                    InvalidOption,
                    "standard input has no folder for a sidecar: give an output"
                );
                Ok(Some(Self::Beside))
            }
        }
    }

    fn new(output: &Path, named: &[PathBuf], job: &Spec) -> Result<Self> {
        if job.task == Task::Detect {
            return Mirror::new(named, output).map(Self::Folder);
        }
        let is_single = matches!(named, [only] if !only.is_dir());
        let is_folder =
            output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
        let is_file = !is_folder
            && (is_dash(output)
                || has_photo_extension(output)
                || Format::from_path(output).is_some());
        ensure!(
            job.crop_name.is_none() || !is_file,
            InvalidOption,
            "crops that are named by a pattern go into a folder"
        );
        let is_copy = !matches!(job.task, Task::Crop(_));
        if is_copy && !is_folder && is_single && is_video(&named[0], &job.detector.cancel) {
            if Container::from_path(output).is_some() {
                return Ok(Self::File(output.to_owned()));
            }
            ensure!(
                !is_file && !has_video_extension(output),
                InvalidOption,
                "a video's copy goes into a folder, or a file of one of these kinds: {}",
                Container::EXTENSIONS
            );
        }
        if is_dash(output) {
            ensure!(
                is_single,
                InvalidOption,
                "standard output takes one image; give a folder for more"
            );
            return Ok(Self::StandardOutput);
        }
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
    pub fn names(&self, input: &Input, job: &Spec, pattern: Option<&Pattern>) -> Names {
        let path = match self {
            Self::StandardOutput => return Names::Single("-".into()),
            Self::File(path) => return Names::Single(path.clone()),
            Self::Folder(mirror) => mirror.place(&input.path),
            Self::Beside => input.path.clone(),
        };
        match job.task {
            Task::Detect if job.format == report::Format::Xmp => {
                Names::Single(path.with_added_extension("xmp"))
            }
            Task::Detect => Names::Single(path.with_extension("txt")),
            Task::Crop(_) => match pattern {
                Some(pattern) => pattern.names(&path),
                None => Names::after(path, job.crop_format.unwrap_or(Format::Png)),
            },
            _ if input.is_video() => match Container::from_path(&path) {
                Some(_) => Names::Single(path),
                None => Names::Single(path.with_added_extension("mp4")),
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
