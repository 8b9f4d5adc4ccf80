//! The faces that people say are in some photos.

use std::path::{Path, PathBuf};

use super::labelled::{Labelled, Rectangle};
use super::lookup::Lookup;
use super::{Evaluation, json_labels, text_labels};
use crate::Result;
use crate::error::InFile;
use crate::report::{FacesFile, Record, plain_text};

/// Labelled photos, from COCO, a folder of YOLO's files, WIDER's text file, or JSON Lines.
#[derive(Debug, Clone)]
pub struct Labels {
    source: PathBuf,
    pub(super) photos: Vec<Labelled>,
    /// YOLO's: names lack the photo's extension, and boxes are shares of its size.
    is_yolo: bool,
}

impl Labels {
    /// Its content tells a file's format.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_yolo = path.is_dir();
        let photos =
            if is_yolo { text_labels::yolo(path)? } else { read_file(path).in_file(path)? };
        if photos.iter().all(|photo| photo.boxes.len() == photo.ignored.len()) {
            return Err(error!(InvalidInput, "it labels no face").in_file(path));
        }
        Ok(Self { source: path.to_owned(), photos, is_yolo })
    }

    /// Ties each label to one of these photos, by as much of its path as they share. A label that
    /// has none is an error. A photo with no label is left out, except that in YOLO's format it
    /// has no face.
    pub fn for_photos(mut self, paths: &[PathBuf]) -> Result<Self> {
        let lookup = Lookup::new(paths.iter().map(PathBuf::as_path), !self.is_yolo);
        let mut is_labelled = vec![false; paths.len()];
        let mut strays = Vec::new();
        for photo in &mut self.photos {
            let Some(index) = lookup.find(&photo.name).in_file(&self.source)? else {
                strays.push(photo.name.clone());
                continue;
            };
            photo.name.clone_from(&paths[index]);
            if std::mem::replace(&mut is_labelled[index], true) {
                let error = error!(InvalidInput, "{} is labelled twice", photo.name.display());
                return Err(error.in_file(&self.source));
            }
        }
        if let Some(first) = strays.first() {
            let count = strays.len();
            let all = self.photos.len();
            let error = error!(
                InvalidInput,
                "{count} of its {all} labels match no photo, such as {}",
                first.display()
            );
            return Err(error.in_file(&self.source));
        }
        let unlabelled = paths.iter().zip(is_labelled).filter(|(_, is)| self.is_yolo && !is);
        self.photos.extend(
            unlabelled.map(|(path, _)| Labelled { name: path.clone(), ..Labelled::default() }),
        );
        Ok(self)
    }

    /// The labelled photos' paths.
    pub fn photos(&self) -> Vec<PathBuf> {
        self.photos.iter().map(|photo| photo.name.clone()).collect()
    }

    /// Compares them with records, which are matched as in [`for_photos`](Self::for_photos). In a
    /// photo with no record, or with an error, nothing was found.
    pub fn evaluate(&self, records: &[Record]) -> Result<Evaluation> {
        let lookup = Lookup::new(records.iter().map(|record| record.file.as_path()), !self.is_yolo);
        let mut evaluation = Evaluation::default();
        for photo in &self.photos {
            let record = lookup.find(&photo.name)?.map(|index| &records[index]);
            let findings = record.and_then(|record| record.outcome.as_ref().ok());
            let size = findings
                .map(|findings| [findings.width, findings.height])
                .filter(|size| *size != [0, 0]);
            let mut photo = photo.clone();
            if let Some((labelled, real)) = photo.size.zip(size).filter(|(a, b)| a != b) {
                let error = error!(
                    InvalidInput,
                    "{} is labelled as {}x{}, and upright it is {}x{}",
                    photo.name.display(),
                    labelled[0],
                    labelled[1],
                    real[0],
                    real[1]
                );
                return Err(error.in_file(&self.source));
            }
            if self.is_yolo && findings.is_some() {
                let [width, height] = size
                    .ok_or_else(|| {
                        error!(InvalidInput, "YOLO's labels need records with a width and a height")
                    })?
                    .map(f64::from);
                let in_pixels = |[x, y, across, down]: Rectangle| {
                    [x * width, y * height, across * width, down * height]
                };
                photo.boxes = photo.boxes.into_iter().map(in_pixels).collect();
            }
            evaluation.add(photo, findings);
        }
        ensure!(
            evaluation.unread() < self.photos.len(),
            InvalidInput,
            "no labelled photo has a result"
        );
        Ok(evaluation)
    }
}

fn read_file(path: &Path) -> Result<Vec<Labelled>> {
    let bytes = std::fs::read(path)?;
    let bytes = plain_text(&bytes)?;
    match bytes.trim_ascii_start().first() {
        Some(b'{' | b'[') => json_labels::read(&bytes),
        _ => text_labels::wider(&String::from_utf8_lossy(&bytes)),
    }
}

/// The records of photos in a file such as `detect` writes. Each needs only `file` and `faces`.
pub fn read_records(path: impl AsRef<Path>) -> Result<Vec<Record>> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).in_file(path)?;
    Ok(FacesFile::parse(path, &bytes, Path::new("")).in_file(path)?.records())
}
