//! Records as a COCO data set. Annotations are written as they come, and the images at the end.

use serde::Serialize;

use super::{Findings, NamedPoints, Record, RecordedFace};

const FACE_CATEGORY: u32 = 1;
const VISIBLE: u8 = 2;

#[derive(Default)]
pub(super) struct Coco {
    annotations: usize,
    images: Vec<String>,
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Info {
    description: &'static str,
}

#[derive(Serialize)]
struct Category {
    id: u32,
    name: &'static str,
    supercategory: &'static str,
    keypoints: [&'static str; 5],
    skeleton: [u32; 0],
}

#[derive(Serialize)]
struct Image<'a> {
    id: usize,
    file_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<u64>,
    width: u32,
    height: u32,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Annotation {
    id: usize,
    image_id: usize,
    category_id: u32,
    bbox: [f64; 4],
    /// Empty, since importers take a polygon for a second object.
    segmentation: [f64; 0],
    area: f64,
    iscrowd: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    track_id: Option<u64>,
    /// For each point: x, y and its visibility, or three zeros.
    keypoints: Vec<Number>,
    num_keypoints: usize,
}

#[derive(Serialize, Clone, Copy)]
#[serde(untagged)]
enum Number {
    Whole(u8),
    Real(f64),
}

impl Coco {
    pub fn opening() -> String {
        let info = json(&Info { description: "Model-labelled faces, from mtcnn-native" });
        let category = json(&Category {
            id: FACE_CATEGORY,
            name: "face",
            supercategory: "person",
            keypoints: NamedPoints::NAMES,
            skeleton: [],
        });
        format!("{{\"info\":{info},\n\"categories\":[{category}],\n\"annotations\":[")
    }

    /// Returns the text of its annotations.
    pub fn add(&mut self, record: &Record) -> String {
        let mut text = String::new();
        let Ok(findings) = &record.outcome else {
            self.errors.push(record.to_string());
            return text;
        };
        let image_id = self.images.len() + 1;
        self.images.push(json(&Image {
            id: image_id,
            file_name: &record.file.to_string_lossy(),
            frame: findings.frame,
            width: findings.width,
            height: findings.height,
            warnings: &findings.warnings,
        }));
        for face in &findings.faces {
            text += if self.annotations > 0 { ",\n" } else { "\n" };
            self.annotations += 1;
            text += &json(&Annotation::new(self.annotations, image_id, face, findings));
        }
        text
    }

    pub fn closing(&self) -> String {
        let images = self.images.join(",\n");
        let errors = self.errors.join(",\n");
        format!("\n],\n\"images\":[\n{images}\n],\n\"errors\":[{errors}]}}\n")
    }
}

impl Annotation {
    fn new(id: usize, image_id: usize, face: &RecordedFace, image: &Findings) -> Self {
        let mut keypoints = Vec::new();
        let mut num_keypoints = 0;
        for [x, y] in face.keypoints.into_iter().flat_map(as_the_subject_names_them) {
            if (0.0..=image.width.into()).contains(&x) && (0.0..=image.height.into()).contains(&y) {
                keypoints.extend([Number::Real(x), Number::Real(y), Number::Whole(VISIBLE)]);
                num_keypoints += 1;
            } else {
                keypoints.extend([Number::Whole(0); 3]);
            }
        }
        let [.., width, height] = face.bbox;
        Self {
            id,
            image_id,
            category_id: FACE_CATEGORY,
            bbox: face.bbox,
            segmentation: [],
            area: hundredths(width * height),
            iscrowd: 0,
            score: face.confidence,
            track_id: face.track,
            keypoints,
            num_keypoints,
        }
    }
}

/// In COCO, left is the subject's left, which is on the right of the image.
fn as_the_subject_names_them(points: NamedPoints) -> [[f64; 2]; 5] {
    [points.right_eye, points.left_eye, points.nose, points.mouth_right, points.mouth_left]
}

fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("these hold only strings, numbers and lists")
}
