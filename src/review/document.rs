//! The file under review. Records stay as text, so an edit changes nothing but one list of faces.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::files::{self, open_regular};
use crate::render::Mark;
use crate::report::{FacesFile, Name, Object, each_item, plain_text};
use crate::{Photo, Result};

pub(super) struct Document {
    /// With links followed, so that saving leaves them links.
    path: PathBuf,
    base: PathBuf,
    records: Vec<String>,
    is_array: bool,
    sheets: Vec<Sheet>,
    /// How many records are of frames.
    pub frames: usize,
    /// The file's length and time, as it was last read or written.
    version: (u64, SystemTime),
}

/// One photo.
#[derive(Serialize)]
struct Sheet {
    name: String,
    faces: usize,
    #[serde(skip)]
    path: PathBuf,
    /// A photo may have the same record more than once.
    #[serde(skip)]
    records: Vec<usize>,
    /// Counts its edits, so that one tab cannot undo another's unseen.
    #[serde(skip)]
    revision: u64,
}

#[derive(Deserialize)]
struct Edit<'a> {
    revision: u64,
    #[serde(borrow)]
    faces: Vec<&'a RawValue>,
}

fn version_of(path: &Path) -> Result<(u64, SystemTime)> {
    let metadata = open_regular(path)?.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}

fn object_in(record: &str) -> Result<Object<'_>> {
    serde_json::from_str(record).map_err(|cause| error!(InvalidInput, "{cause}"))
}

impl Document {
    pub fn open(path: &Path, base: &Path) -> Result<Self> {
        let version = version_of(path)?;
        let bytes = fs::read(path)?;
        // What `anonymize --faces` would refuse is refused now, and not after an hour's work.
        FacesFile::parse(path, &bytes, base)?;
        let mut document = Self {
            path: path.canonicalize()?,
            base: base.to_owned(),
            records: Vec::new(),
            is_array: plain_text(&bytes)?.trim_ascii_start().starts_with(b"["),
            sheets: Vec::new(),
            frames: 0,
            version,
        };
        let mut places = HashMap::new();
        each_item(&bytes, |_, item| document.add(item.get(), &mut places))?;
        ensure!(!document.sheets.is_empty(), InvalidInput, "it has no record of a photo");
        Ok(document)
    }

    fn add(&mut self, record: &str, places: &mut HashMap<PathBuf, usize>) -> Result<()> {
        self.records.push(record.to_owned());
        let object = object_in(record)?;
        if object.has("frame") {
            self.frames += 1;
            return Ok(());
        }
        let name = Name::in_record(&object)?;
        let path = self.base.join(name.to_path());
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        let place = *places.entry(identity).or_insert(self.sheets.len());
        if place == self.sheets.len() {
            let faces =
                object.field::<Vec<&RawValue>>("faces", "a list")?.map_or(0, |faces| faces.len());
            self.sheets.push(Sheet {
                name: name.file,
                faces,
                path,
                records: Vec::new(),
                revision: 0,
            });
        }
        self.sheets[place].records.push(self.records.len() - 1);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.sheets.len()
    }

    pub fn path_of(&self, index: usize) -> PathBuf {
        self.sheets[index].path.clone()
    }

    /// Each photo's name and number of faces, in JSON.
    pub fn listing(&self) -> String {
        serde_json::to_string(&self.sheets).expect("these are only text and numbers")
    }

    fn record_of(&self, index: usize) -> &str {
        &self.records[self.sheets[index].records[0]]
    }

    /// A photo's size, revision and faces, in JSON.
    pub fn faces(&self, index: usize, photo: &Photo) -> Result<String> {
        let object = object_in(self.record_of(index))?;
        let faces: Option<&RawValue> = object.field("faces", "a list")?;
        if faces.is_some() {
            self.marks_in(self.record_of(index), Some(photo))?;
        }
        Ok(format!(
            r#"{{"width":{},"height":{},"revision":{},"faces":{}}}"#,
            photo.width(),
            photo.height(),
            self.sheets[index].revision,
            faces.map_or("[]", RawValue::get)
        ))
    }

    pub fn marks(&self, index: usize) -> Result<Vec<Mark>> {
        self.marks_in(self.record_of(index), None)
    }

    /// With a photo, it is an error if the record is for one of another size.
    fn marks_in(&self, record: &str, photo: Option<&Photo>) -> Result<Vec<Mark>> {
        let file = FacesFile::parse(&self.path, record.as_bytes(), &self.base)?;
        let frames = file.frames_of(&file.photos[0])?;
        let given = frames.get(0).expect("it is of no later frame");
        photo.map_or_else(|| Ok(given.marks().to_vec()), |photo| given.marks_for(photo))
    }

    /// Replaces a photo's faces, writes the file, and returns the new revision.
    pub fn save(&mut self, index: usize, edit: &str, photo: &Photo) -> Result<u64> {
        let edit: Edit =
            serde_json::from_str(edit).map_err(|cause| error!(InvalidInput, "{cause}"))?;
        let is_current = edit.revision == self.sheets[index].revision;
        ensure!(is_current, OutputExists, "this photo was edited in another tab: reload the page");
        let is_ours = version_of(&self.path)? == self.version;
        ensure!(
            is_ours,
            OutputExists,
            "something else has changed the file: start the review again"
        );
        let record = with_faces(self.record_of(index), &edit.faces)?;
        for mark in self.marks_in(&record, Some(photo))? {
            mark.visible_in(photo)?;
        }

        let own = &self.sheets[index].records;
        let lines = self.records.iter().enumerate();
        let lines: Vec<&str> =
            lines.map(|(place, old)| if own.contains(&place) { &*record } else { old }).collect();
        let text = if self.is_array {
            format!("[\n  {}\n]\n", lines.join(",\n  "))
        } else {
            lines.join("\n") + "\n"
        };
        files::write_atomically(&self.path, text.as_bytes())?;
        self.version = version_of(&self.path)?;

        let sheet = &mut self.sheets[index];
        sheet.records.iter().for_each(|&place| self.records[place].clone_from(&record));
        sheet.faces = edit.faces.len();
        sheet.revision += 1;
        Ok(sheet.revision)
    }
}

/// A record that was an error is one no longer.
fn with_faces(record: &str, faces: &[&RawValue]) -> Result<String> {
    // A line break is never inside a JSON string.
    let faces: Vec<String> =
        faces.iter().map(|face| face.get().replace(['\r', '\n'], "")).collect();
    let faces = format!(r#""faces":[{}]"#, faces.join(","));
    let object = object_in(record)?;
    let mut fields = Vec::new();
    for name in object.names().filter(|name| *name != "error") {
        let value: Option<&RawValue> = object.field(name, "anything")?;
        let own = format!(r#""{name}":{}"#, value.map_or("null", RawValue::get));
        fields.push(if name == "faces" { faces.clone() } else { own });
    }
    if !object.has("faces") {
        fields.push(faces);
    }
    Ok(format!("{{{}}}", fields.join(",")))
}
