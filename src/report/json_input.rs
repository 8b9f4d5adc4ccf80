//! JSON that a person may have edited, read with errors in plain words.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::text::plain_text;
use crate::{Error, Result};

/// Calls `visit` with each item and the line where it starts. The items follow one another, on
/// one line or indented over many, or they are the elements of an array.
pub(crate) fn each_item(
    bytes: &[u8],
    mut visit: impl FnMut(usize, &RawValue) -> Result<()>,
) -> Result<()> {
    let text = plain_text(bytes)?;
    let text = std::str::from_utf8(&text).map_err(|cause| {
        let line = Lines::new(&text).at(cause.valid_up_to());
        error!(InvalidInput, "line {line}: it is not UTF-8: save the file as UTF-8")
    })?;
    let mut lines = Lines::new(text.as_bytes());
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_ascii_start().len();
        let value = match values.next() {
            None => return Ok(()),
            Some(Ok(value)) => value,
            Some(Err(cause)) => return Err(malformed(lines.at(start), &cause)),
        };
        for item in parsed(value).unwrap_or_else(|| vec![value]) {
            let line = lines.at(item.get().as_ptr().addr() - text.as_ptr().addr());
            visit(line, item).map_err(|error| error!(InvalidInput, "line {line}: {error}"))?;
        }
    }
}

fn malformed(first_line: usize, cause: &serde_json::Error) -> Error {
    if cause.is_eof() {
        return error!(InvalidInput, "line {first_line}: what starts here is never closed");
    }
    let place = format!("line {}, column {}", cause.line(), cause.column());
    let start = if cause.line() == first_line {
        String::new()
    } else {
        format!(", in what starts on line {first_line}")
    };
    error!(
        InvalidInput,
        "{place}{start}: this is not JSON; look for a stray or missing comma, bracket or straight \
         double quote, or a single backslash"
    )
}

/// Counts lines up to places that never go backwards.
struct Lines<'a> {
    text: &'a [u8],
    counted: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, counted: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        self.line += self.text[self.counted..offset].iter().filter(|&&byte| byte == b'\n').count();
        self.counted = offset;
        self.line
    }
}

pub(crate) fn parsed<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

/// An object's fields. Unlike a map, it notices a name that is given twice.
pub(crate) struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(name, value)| (name.as_str(), *value))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// `None` if the field is absent or null. `expected` completes "it should be ...".
    pub fn field<T: Deserialize<'a>>(&self, name: &str, expected: &str) -> Result<Option<T>> {
        let mut values = self.0.iter().filter(|(other, _)| other == name);
        let Some((_, value)) = values.next() else { return Ok(None) };
        ensure!(values.next().is_none(), InvalidInput, "{name:?} is given twice");
        parsed(value).ok_or_else(|| error!(InvalidInput, "{name:?} should be {expected}"))
    }

    pub fn required<T: Deserialize<'a>>(&self, name: &str, expected: &str) -> Result<T> {
        let value = self.field(name, expected)?;
        value.ok_or_else(|| error!(InvalidInput, "{name:?} is missing: it should be {expected}"))
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
