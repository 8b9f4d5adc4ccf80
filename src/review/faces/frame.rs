//! One record. It stays as text, so an edit changes nothing but what it is about.

use std::sync::Arc;

use serde_json::value::RawValue;

use crate::geometry::Size;
use crate::render::Mark;
use crate::report::{Object, Record, RecordedFace, mark_of};
use crate::{Photo, Result};

pub(in crate::review) struct Frame {
    pub text: Arc<str>,
    pub number: usize,
    pub time: Option<f64>,
    /// Zero if the record gives none.
    pub size: Size,
    pub marks: Vec<Mark>,
}

impl Frame {
    /// `None` for the record of an error.
    pub fn parse(text: Arc<str>) -> Result<Option<Self>> {
        let record = object_in(&text)?;
        let Some(faces) = record.field::<Vec<Object>>("faces", "a list")? else { return Ok(None) };
        let side = |name| record.field(name, "a number").map(|side| side.unwrap_or(0.0_f64) as u32);
        Ok(Some(Self {
            number: record.field("frame", "a whole number")?.unwrap_or(0),
            time: record.field("time", "a number")?,
            size: Size::new(side("width")?, side("height")?),
            marks: faces.iter().map(mark_of).collect::<Result<_>>()?,
            text: text.clone(),
        }))
    }

    /// What a job found. Whatever else an `earlier` record of the frame says is kept.
    pub fn of_record(record: &Record, earlier: Option<&Self>) -> Result<Self> {
        let found = Self::of_text(record.to_string())?;
        let Some(earlier) = earlier else { return Ok(found) };
        let own = object_in(&found.text)?;
        let value = |name| own.fields().find(|(own, _)| *own == name).map(|(_, text)| text.get());
        let replaced = ["frame", "time", "frames", "later_faces", "width", "height"];
        let text = with_fields(&earlier.text, &replaced.map(|name| (name, value(name))))?;
        let is_same_size = earlier.size == found.size || earlier.size.area() == 0;
        let mut faces = found.faces()?;
        if is_same_size {
            // Given faces come first, in their order.
            faces.iter_mut().zip(earlier.faces()?).for_each(|(face, given)| *face = given);
        }
        Self::of_text(text)?.with_faces(&faces)
    }

    fn of_text(text: String) -> Result<Self> {
        Self::parse(text.into())?.ok_or_else(|| error!(InvalidInput, "the record has no faces"))
    }

    pub fn check_size(&self, photo: &Photo) -> Result<()> {
        let (recorded, real) = (self.size, photo.pixels().size());
        ensure!(
            recorded == real,
            InvalidInput,
            "the record is for a {recorded} image, and this one is {real}"
        );
        Ok(())
    }

    /// Why faces may be missing.
    pub fn warning(&self) -> Option<String> {
        let warnings: Vec<String> = object_in(&self.text).ok()?.field("warnings", "").ok()??;
        Some(warnings.join("; ")).filter(|all| !all.is_empty())
    }

    /// The text of each, in the order of the marks.
    pub fn faces(&self) -> Result<Vec<String>> {
        let faces: Vec<&RawValue> = object_in(&self.text)?.required("faces", "a list")?;
        Ok(faces.iter().map(|face| face.get().to_owned()).collect())
    }

    pub fn with_faces(&self, faces: &[String]) -> Result<Self> {
        let list = format!("[{}]", faces.join(","));
        Self::of_text(with_fields(&self.text, &[("faces", Some(&list)), ("error", None)])?)
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Vec<String>) -> Result<()>) -> Result<Arc<Self>> {
        let mut faces = self.faces()?;
        edit(&mut faces)?;
        self.with_faces(&faces).map(Arc::new)
    }
}

pub(in crate::review) fn face_text(mark: Mark) -> String {
    serde_json::to_string(&RecordedFace::from(mark)).expect("it is only numbers")
}

/// A JSON object on one line, with these fields set, or for `None` left out.
pub(in crate::review) fn with_fields(
    text: &str,
    changes: &[(&str, Option<&str>)],
) -> Result<String> {
    let object = object_in(text)?;
    let changed = |name| changes.iter().find(|(own, _)| *own == name).map(|(_, value)| *value);
    let old =
        object.fields().map(|(name, value)| (name, changed(name).unwrap_or(Some(value.get()))));
    let new = changes.iter().copied().filter(|(name, _)| !object.has(name));
    let field = |(name, value): (&str, Option<&str>)| {
        Some(format!("{}:{}", serde_json::Value::from(name), value?))
    };
    let fields: Vec<String> = old.chain(new).filter_map(field).collect();
    // A line break is never inside a JSON string.
    Ok(format!("{{{}}}", fields.join(",")).replace(['\r', '\n'], ""))
}

fn object_in(text: &str) -> Result<Object<'_>> {
    serde_json::from_str(text).map_err(|cause| error!(InvalidInput, "{cause}"))
}
