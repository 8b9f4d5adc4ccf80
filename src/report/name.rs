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
