//! Records as JSON Lines, JSON, CSV, COCO and YOLO.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{FaceEntry, NamedPoints, Record, Success};

/// A format that goes into one stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    JsonLines,
    Json,
    Csv,
    Coco,
}

/// Writes each record whole and at once, so that an interrupted run loses none that it reported.
pub(crate) struct Writer {
    format: Stream,
    output: Box<dyn Write>,
    /// Written with the first record.
    opening: String,
    /// Records in JSON, and annotations in COCO.
    items: usize,
    coco_images: Vec<String>,
    coco_errors: Vec<String>,
}

impl Writer {
    pub fn start(format: Stream, output: Box<dyn Write>) -> Self {
        let opening = match format {
            Stream::JsonLines => String::new(),
            Stream::Json => "[".into(),
            Stream::Csv => csv_header().join(",") + "\n",
            Stream::Coco => {
                let info = json!({"description": "Model-labelled faces, from mtcnn-native"});
                let category = json!({"id": 1, "name": "face", "keypoints": NamedPoints::NAMES, "skeleton": []});
                format!("{{\"info\":{info},\n\"categories\":[{category}],\n\"annotations\":[")
            }
        };
        Self { format, output, opening, items: 0, coco_images: Vec::new(), coco_errors: Vec::new() }
    }

    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        let bytes = match self.format {
            Stream::JsonLines => (record.to_json() + "\n").into(),
            Stream::Json => self
                .item(&format!("  {}", serde_json::to_string_pretty(record)?.replace('\n', "\n  ")))
                .into(),
            Stream::Csv => csv_lines(csv_rows(record))?,
            Stream::Coco => self.coco_annotations(record).into(),
        };
        self.output.write_all(&[std::mem::take(&mut self.opening).into(), bytes].concat())?;
        self.output.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.output.write_all(self.opening.as_bytes())?;
        match self.format {
            Stream::Json => self.output.write_all(b"\n]\n")?,
            Stream::Coco => {
                let (images, errors) = (self.coco_images.join(",\n"), self.coco_errors.join(",\n"));
                write!(self.output, "\n],\n\"images\":[\n{images}\n],\n\"errors\":[{errors}]}}\n")?;
            }
            Stream::JsonLines | Stream::Csv => {}
        }
        self.output.flush()
    }

    fn item(&mut self, text: &str) -> String {
        self.items += 1;
        format!("{}\n{text}", if self.items > 1 { "," } else { "" })
    }

    fn coco_annotations(&mut self, record: &Record) -> String {
        let Some(success) = &record.success else {
            self.coco_errors.push(record.to_json());
            return String::new();
        };
        let (id, Success { width, height, .. }) = (self.coco_images.len() + 1, success);
        let mut image =
            json!({"id": id, "file_name": record.name.file, "width": width, "height": height});
        if !success.warnings.is_empty() {
            image["warnings"] = json!(success.warnings);
        }
        self.coco_images.push(image.to_string());
        success
            .faces
            .iter()
            .map(|face| self.item(&coco_annotation(face, success, id, self.items + 1).to_string()))
            .collect()
    }
}

fn coco_annotation(face: &FaceEntry, image: &Success, image_id: usize, id: usize) -> Value {
    let inside = |&[x, y]: &[f64; 2]| {
        (0.0..=image.width.into()).contains(&x) && (0.0..=image.height.into()).contains(&y)
    };
    let points: Vec<_> = face
        .keypoints
        .iter()
        .flat_map(|points| points.to_array())
        .map(|point| Some(point).filter(inside))
        .collect();
    // Visibility 2 is "labelled and visible", and 0 "not labelled".
    let triple = |point: &Option<[f64; 2]>| {
        point.map_or([0, 0, 0].map(Value::from), |[x, y]| [x.into(), y.into(), 2.into()])
    };
    json!({
        "id": id,
        "image_id": image_id,
        "category_id": 1,
        "bbox": face.bbox,
        "area": (face.bbox[2] * face.bbox[3] * 100.0).round() / 100.0,
        "iscrowd": 0,
        "score": face.confidence,
        "keypoints": points.iter().flat_map(triple).collect::<Vec<_>>(),
        "num_keypoints": points.iter().flatten().count(),
    })
}

fn csv_header() -> Vec<String> {
    let points =
        NamedPoints::NAMES.iter().flat_map(|name| [format!("{name}_x"), format!("{name}_y")]);
    let before =
        ["file", "image_width", "image_height", "face", "x", "y", "width", "height", "confidence"];
    let after = ["rotation", "warnings", "error_kind", "error_message"];
    before.map(String::from).into_iter().chain(points).chain(after.map(String::from)).collect()
}

fn csv_rows(record: &Record) -> Vec<Vec<String>> {
    fn cell(value: Option<impl ToString>) -> String {
        value.map_or_else(String::new, |value| value.to_string())
    }
    let (success, error) = (record.success.as_ref(), record.error.as_ref());
    let faces = success.map_or(&[][..], |success| &success.faces);
    let row = |index: usize| {
        let face = faces.get(index);
        let points = face.and_then(|face| face.keypoints).map(NamedPoints::to_array);
        let mut row = vec![
            inert(&record.name.file),
            cell(success.map(|s| s.width)),
            cell(success.map(|s| s.height)),
        ];
        row.push(cell(face.map(|_| index + 1)));
        row.extend((0..4).map(|i| cell(face.map(|face| face.bbox[i]))));
        row.push(cell(face.and_then(|face| face.confidence)));
        row.extend((0..10).map(|i| cell(points.map(|points| points[i / 2][i % 2]))));
        row.extend([
            cell(face.and_then(|face| face.rotation)),
            cell(success.map(|s| s.warnings.join("; "))),
        ]);
        row.extend([
            cell(error.map(|error| error.kind)),
            cell(error.map(|error| inert(&error.message))),
        ]);
        row
    };
    (0..faces.len().max(1)).map(row).collect()
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
fn inert(text: &str) -> String {
    format!("{}{text}", if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" })
}

fn csv_lines(rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.write_record(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// A line for each face: class 0, then its centre and size as shares of the image.
pub(crate) fn yolo_labels(image: &Success) -> String {
    let (across, down) = (f64::from(image.width), f64::from(image.height));
    let line = |&FaceEntry { bbox: [x, y, width, height], .. }: &FaceEntry| {
        let (x, y) = ((x + width / 2.0) / across, (y + height / 2.0) / down);
        format!("0 {x:.6} {y:.6} {:.6} {:.6}\n", width / across, height / down)
    };
    image.faces.iter().map(line).collect()
}
