//! A path in JSON, which can hold only Unicode.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Object;
use super::text::path_from;
use crate::Result;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Name {
    pub file: String,
    /// The exact bytes, only where `file` had to replace some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_hex: Option<String>,
}

impl Name {
    pub fn of(path: &Path) -> Self {
        let bytes = path.as_os_str().as_encoded_bytes();
        let file_hex = path.to_str().is_none().then(|| hex::encode(bytes));
        Self { file: path.to_string_lossy().into_owned(), file_hex }
    }

    pub fn in_record(record: &Object) -> Result<Self> {
        Ok(Self {
            file: record.required("file", "a path in quotes")?,
            file_hex: record.field("file_hex", "text in quotes")?,
        })
    }

    pub fn to_path(&self) -> PathBuf {
        match self.file_hex.as_ref().map(hex::decode) {
            Some(Ok(bytes)) => path_from(&bytes),
            _ => PathBuf::from(&self.file),
        }
    }
}

/// A record under another name, with the text of its other fields as it was.
pub(crate) fn with_other_name(record: &[u8], path: &Path) -> Option<String> {
    let object: Object = serde_json::from_slice(record).ok()?;
    let mut text = serde_json::to_string(&Name::of(path)).ok()?;
    text.pop();
    for (name, value) in object.fields().filter(|(name, _)| !["file", "file_hex"].contains(name)) {
        text += &format!(",{}:{value}", serde_json::Value::from(name));
    }
    Some(text + "}")
}
