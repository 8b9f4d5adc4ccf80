//! Records as CSV rows.

use super::{Failure, Findings, NamedPoints, Record, RecordedFace};
use crate::Result;

const IMAGE_COLUMNS: [&str; 3] = ["file", "image_width", "image_height"];
const BOX_COLUMNS: [&str; 6] = ["face", "x", "y", "width", "height", "confidence"];
const LAST_COLUMNS: [&str; 4] = ["rotation", "warnings", "error_kind", "error_message"];

pub(super) fn header() -> Result<Vec<u8>> {
    let mut names: Vec<String> =
        IMAGE_COLUMNS.into_iter().chain(BOX_COLUMNS).map(Into::into).collect();
    for point in NamedPoints::NAMES {
        names.extend([format!("{point}_x"), format!("{point}_y")]);
    }
    names.extend(LAST_COLUMNS.map(Into::into));
    lines([names])
}

pub(super) fn rows(record: &Record) -> Result<Vec<u8>> {
    let faces = record.outcome.as_ref().map_or(&[][..], |findings| &findings.faces);
    if faces.is_empty() {
        return lines([row(record, None)]);
    }
    lines((1..).zip(faces).map(|numbered| row(record, Some(numbered))))
}

fn row(record: &Record, numbered: Option<(usize, &RecordedFace)>) -> Vec<String> {
    let findings: Option<&Findings> = record.outcome.as_ref().ok();
    let failure: Option<&Failure> = record.outcome.as_ref().err();
    let (number, face) = numbered.unzip();
    let points = face.and_then(|face| face.keypoints).map(NamedPoints::to_array);

    let mut row = vec![
        inert(&record.file.to_string_lossy()),
        cell(findings.map(|findings| findings.width)),
        cell(findings.map(|findings| findings.height)),
        cell(number),
    ];
    row.extend((0..4).map(|index| cell(face.map(|face| face.bbox[index]))));
    row.push(cell(face.and_then(|face| face.confidence)));
    row.extend((0..10).map(|index| cell(points.map(|points| points.as_flattened()[index]))));
    row.push(cell(face.and_then(|face| face.rotation)));
    row.push(cell(findings.map(|findings| inert(&findings.warnings.join("; ")))));
    row.push(cell(failure.map(|failure| &failure.kind)));
    row.push(cell(failure.map(|failure| inert(&failure.message))));
    row
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
fn inert(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.into()
    }
}

fn lines(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).map_err(std::io::Error::from)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}
