//! The names of one input's outputs.

use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use crate::Result;
use crate::render::Format;

const STEM: &str = "{stem}";
const NUMBER: &str = "{n}";

#[derive(Clone)]
pub(in crate::batch) enum Names {
    Single(PathBuf),
    /// One for each face or track, with its number between the two parts.
    Numbered {
        before: OsString,
        after: OsString,
    },
}

impl Names {
    /// `a.jpg_1.png`, `a.jpg_2.png`.
    pub fn after(input: PathBuf, format: Format) -> Self {
        let mut before = input.into_os_string();
        before.push("_");
        Self::Numbered { before, after: format!(".{}", format.extension()).into() }
    }

    /// From 1.
    pub fn path(&self, number: u64) -> PathBuf {
        match self {
            Self::Single(path) => path.clone(),
            Self::Numbered { before, after } => {
                let mut path = before.clone();
                path.push(number.to_string());
                path.push(after);
                path.into()
            }
        }
    }
}

/// A file's name with `{stem}` and perhaps `{n}` in it.
pub(in crate::batch) struct Pattern(String);

impl Pattern {
    /// One with no extension gets that of `format`.
    pub fn parse(text: &str, format: Option<Format>) -> Result<Self> {
        let literal = text.replace(STEM, "a").replacen(NUMBER, "1", 1);
        ensure!(
            !literal.contains(['{', '}']) && !literal.contains(is_separator) && !literal.is_empty(),
            InvalidOption,
            "a crop's name is one file name with {STEM} and at most one {NUMBER}, like \
             {STEM}_{NUMBER}.png, not {text:?}"
        );
        if !literal.contains('.') {
            return Ok(Self(format!("{text}.{}", format.unwrap_or(Format::Png).extension())));
        }
        let named = Format::from_path(&literal).ok_or_else(|| {
            error!(InvalidOption, "{text:?} does not end in png, jpg, webp, tif, gif, bmp or npy")
        })?;
        let asked = format.unwrap_or(named).extension();
        ensure!(
            asked == named.extension(),
            InvalidOption,
            "{text:?} does not end as the crops' format does, in {asked}"
        );
        Ok(Self(text.to_owned()))
    }

    /// In the folder of `input`, and with its stem.
    pub fn names(&self, input: &Path) -> Names {
        let stem = input.file_stem().unwrap_or_default();
        let filled =
            |part: &str| part.split(STEM).map(OsString::from).collect::<Vec<_>>().join(stem);
        let mut before = input.with_file_name("").into_os_string();
        match self.0.split_once(NUMBER) {
            Some((start, end)) => {
                before.push(filled(start));
                Names::Numbered { before, after: filled(end) }
            }
            None => Names::Single(input.with_file_name(filled(&self.0))),
        }
    }
}
