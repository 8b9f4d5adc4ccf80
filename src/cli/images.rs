//! `mtcnn crop`, `mtcnn draw` and `mtcnn anonymize`

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::Status;
use super::args::{AnonymizeArgs, CropArgs, ImageArgs};
use super::console::{Batch, Tally};
use super::destination::{Guard, Mirror};
use super::detection_args::Purpose;
use super::inputs::{self, Input, Inputs, named_paths};
use crate::cascade::Timings;
use crate::error::InFile;
use crate::render::{self, AnonymizeOptions, CropOptions, Format, Mark};
use crate::report::faces_file::FacesFile;
use crate::report::formats::{Stream, Writer};
use crate::report::{FaceEntry, Success};
use crate::{Detector, Photo, Result};

pub(super) enum Job {
    Crop { options: CropOptions, extension: Option<&'static str>, whiten: bool },
    Draw,
    Anonymize(AnonymizeOptions),
}

impl Job {
    pub fn crop(args: &CropArgs) -> Result<Self> {
        let options = CropOptions {
            size: args.size,
            margin: args.margin,
            align: args.align,
            stretch: args.stretch,
        };
        options.check().map(|()| Self::Crop {
            options,
            extension: args.extension,
            whiten: args.whiten,
        })
    }

    pub fn anonymize(args: &AnonymizeArgs) -> Result<Self> {
        let grow = args.grow.unwrap_or(AnonymizeOptions::default().grow);
        let options = AnonymizeOptions { method: args.with, mask: args.shape, grow };
        options.check().map(|()| Self::Anonymize(options))
    }
}

enum Target {
    File(PathBuf),
    Folder(Mirror),
}

type Files = Vec<(PathBuf, Vec<u8>)>;

struct Worker {
    job: Job,
    target: Target,
    detector: &'static Detector,
    faces: Option<FacesFile>,
}

pub(super) fn run(args: &ImageArgs, job: Job) -> Result<Status> {
    let is_anonymize = matches!(job, Job::Anonymize(_));
    let purpose = if is_anonymize { Purpose::Anonymizing } else { Purpose::Detecting };
    let detector = args.detection.detector(purpose)?;
    let mut named = named_paths(&args.batch, args.faces.as_ref())?;
    let read_faces = |path: &PathBuf| FacesFile::parse(path, &inputs::read(path)?).in_file(path);
    let faces = args.faces.as_ref().map(read_faces).transpose()?;
    if let Some(faces) =
        faces.as_ref().filter(|_| args.batch.paths.is_empty() && args.batch.files_from.is_none())
    {
        named.clone_from(&faces.photos);
    }
    let target = target(&args.output, &named, &job)?;
    let mut inputs = Inputs::find(&named, Some(&args.output));
    let mut guard =
        Guard::new(args.batch.existing(), &inputs, args.faces.iter().chain(&args.batch.files_from));
    let worker = Worker { job, target, detector, faces };

    let (mut tally, mut seen) = (Tally::new(inputs.skipped), HashSet::new());
    inputs.photos.retain(|input| seen.insert(input.path.clone()));
    tally.done_before = guard.drop_finished(&mut inputs, |photo| worker.output_path(photo, 1));
    let (writer, show_timings) =
        (Writer::start(Stream::JsonLines, Box::new(io::stdout())), args.batch.timings);
    let batch = Batch {
        detector,
        inputs: inputs.photos,
        tally,
        writer,
        show_timings,
        list_faceless: is_anonymize,
    };
    Ok(batch.run(
        move |input| worker.process(input),
        |_, (success, files)| guard.write(&files).map(|()| success),
    ))
}

fn target(output: &Path, named: &[PathBuf], job: &Job) -> Result<Target> {
    let (shown, is_folder) = (
        output.display(),
        output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator),
    );
    let file_format = Format::from_path(output).filter(|_| !is_folder);
    if let Job::Crop { extension, whiten, .. } = job {
        let asked = extension
            .and_then(|extension| Format::from_path(Path::new("crop").with_extension(extension)));
        ensure!(
            !whiten || asked.or(file_format) == Some(Format::Npy),
            InvalidOption,
            "--whiten needs --as npy"
        );
        let agree = asked.zip(file_format).is_none_or(|(asked, named)| asked == named);
        ensure!(agree, InvalidOption, "{shown}: its extension is not the format given with --as");
    }
    if file_format.is_some() {
        let is_single = matches!(named, [only] if !only.is_dir());
        ensure!(
            is_single,
            InvalidOption,
            "{shown}: an output file takes one image; give a folder for more"
        );
        return Ok(Target::File(output.to_owned()));
    }
    let names_an_image = output.extension().is_some()
        && !crate::imaging::decode::is_plainly_not_a_photo(output, || Some(Vec::new()));
    ensure!(
        is_folder || !names_an_image,
        InvalidOption,
        "{shown}: the formats that can be written are png, jpg, webp, tif, bmp and npy"
    );
    let real = output.canonicalize().ok();
    let is_an_input = real.is_some()
        && named.iter().any(|path| path.is_dir() && path.canonicalize().ok() == real);
    ensure!(
        !is_an_input,
        InvalidOption,
        "{shown}: the output folder is an input; give another, or one inside it"
    );
    Mirror::new(named, output).map(Target::Folder)
}

impl Worker {
    /// The input's whole name is kept, so `a.jpg` and `a.png` never meet.
    fn output_path(&self, input: &Path, face_number: usize) -> PathBuf {
        let mut path = match &self.target {
            Target::File(path) => return path.clone(),
            Target::Folder(mirror) => mirror.place(input),
        };
        let has_extension = |names: &[&str]| {
            names.iter().any(|name| input.extension().is_some_and(|e| e.eq_ignore_ascii_case(name)))
        };
        path.as_mut_os_string().push(match self.job {
            Job::Crop { extension, .. } => format!("_{face_number}.{}", extension.unwrap_or("png")),
            _ if Format::from_path(input).is_some_and(|format| format != Format::Npy) => {
                String::new()
            }
            _ if has_extension(&["heic", "heif", "hif", "mpo", "jfif", "jpe"]) => ".jpg".into(),
            _ => ".png".into(),
        });
        path
    }

    fn process(&self, input: &Input) -> Result<((Success, Files), Timings)> {
        let encoded = input.open(self.detector.options.max_pixels)?;
        let Some(faces) = &self.faces else {
            let (photo, detection) = self.detector.decode_and_detect(encoded)?;
            let (marks, timings) = (detection.iter().map(Mark::from).collect(), detection.timings);
            return Ok((self.render(&input.path, photo, marks, detection.into())?, timings));
        };
        let (photo, options) = (encoded.decode()?, &self.detector.options);
        let (mut marks, blame) = faces.faces_of(&input.path, &photo)?;
        let (width, height, warnings) = (photo.width, photo.height, photo.warnings.clone());
        let confidence = |mark: &Mark| mark.confidence.unwrap_or(1.0);
        marks.retain(|mark| confidence(mark) >= options.min_confidence);
        let marks = options
            .select
            .apply(marks, [width as f32, height as f32], |mark| (mark.bbox, confidence(mark)));
        let success = Success {
            width,
            height,
            faces: marks.iter().map(|&mark| FaceEntry::from(mark)).collect(),
            output: None,
            warnings,
        };
        Ok((self.render(&input.path, photo, marks, success).map_err(blame)?, Timings::default()))
    }

    fn render(
        &self,
        input: &Path,
        mut photo: Photo,
        marks: Vec<Mark>,
        mut success: Success,
    ) -> Result<(Success, Files)> {
        let mut files = Files::new();
        let mut add = |photo: &Photo, whiten: bool| -> Result<Option<String>> {
            let path = self.output_path(input, files.len() + 1);
            let format = if whiten {
                Format::WhitenedNpy
            } else {
                Format::from_path(&path).unwrap_or(Format::Png)
            };
            let shown = path.to_string_lossy().into_owned();
            files.push((path, render::encode(photo, format)?));
            Ok(Some(shown))
        };
        match &self.job {
            Job::Crop { options, whiten, .. } => {
                ensure!(
                    marks.len() < 2 || matches!(self.target, Target::Folder(_)),
                    InvalidOption,
                    "{} faces do not fit in one output file: give a folder, or --select one",
                    marks.len()
                );
                for (mark, entry) in marks.iter().zip(&mut success.faces) {
                    let crop = render::crop(&photo, mark, options)?;
                    entry.output = add(&crop.photo, *whiten)?;
                    entry.matrix = Some(
                        crop.matrix.map(|row| row.map(|value| (value * 1e8).round() / 1e8 + 0.0)),
                    );
                }
                return Ok((success, files));
            }
            Job::Draw => render::draw(&mut photo, marks)?,
            Job::Anonymize(options) => render::anonymize(&mut photo, marks, options)?,
        }
        success.output = add(&photo, false)?;
        Ok((success, files))
    }
}
