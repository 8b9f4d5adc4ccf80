//! Records as CSV rows.

use super::{Failure, Findings, NamedPoints, Record, RecordedFace};
use crate::Result;

const IMAGE_COLUMNS: [&str; 3] = ["file", "image_width", "image_height"];
const BOX_COLUMNS: [&str; 6] = ["face", "x", "y", "width", "height", "confidence"];
const LAST_COLUMNS: [&str; 4] = ["rotation", "warnings", "error_kind", "error_message"];
const FRAME_COLUMNS: [&str; 4] = ["frame", "time", "track", "filled"];
const MEASURE_COLUMNS: [&str; 5] = ["yaw", "pitch", "roll", "sharpness", "found"];

/// The columns that follow the usual ones.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    pub frames: bool,
    pub measures: bool,
}

pub(super) fn header(extras: Extras) -> Result<Vec<u8>> {
    let mut names: Vec<String> =
        IMAGE_COLUMNS.into_iter().chain(BOX_COLUMNS).map(Into::into).collect();
    for point in NamedPoints::NAMES {
        names.extend([format!("{point}_x"), format!("{point}_y")]);
    }
    names.extend(LAST_COLUMNS.map(Into::into));
    if extras.frames {
        names.extend(FRAME_COLUMNS.map(Into::into));
    }
    if extras.measures {
        names.extend(MEASURE_COLUMNS.map(Into::into));
    }
    lines([names])
}

pub(super) fn rows(record: &Record, extras: Extras) -> Result<Vec<u8>> {
    let faces = record.outcome.as_ref().map_or(&[][..], |findings| &findings.faces);
    if faces.is_empty() {
        return lines([row(record, None, extras)]);
    }
    lines((1..).zip(faces).map(|numbered| row(record, Some(numbered), extras)))
}

fn row(record: &Record, numbered: Option<(usize, &RecordedFace)>, extras: Extras) -> Vec<String> {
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
    if extras.frames {
        row.push(cell(findings.and_then(|findings| findings.frame)));
        row.push(cell(findings.and_then(|findings| findings.time)));
        row.push(cell(face.and_then(|face| face.track)));
        row.push(cell(face.map(|face| face.filled)));
    }
    if extras.measures {
        let pose = face.and_then(|face| face.pose);
        row.push(cell(pose.map(|pose| pose.yaw)));
        row.push(cell(pose.map(|pose| pose.pitch)));
        row.push(cell(pose.map(|pose| pose.roll)));
        row.push(cell(face.and_then(|face| face.sharpness)));
        row.push(cell(findings.map(|findings| findings.found.unwrap_or(findings.faces.len()))));
    }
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
