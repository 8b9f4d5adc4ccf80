//! An evaluation's figures.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Evaluation;
use super::score::{ALL, Compared, Ranked};

const THRESHOLDS: [f64; 11] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
const WORST_PHOTOS: usize = 10;

/// It displays as tables, and serde writes it as JSON.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many were labelled.
    pub photos: usize,
    /// `all`, and any that the labels name.
    pub subsets: BTreeMap<String, Subset>,
    /// For all faces, from the lowest confidence that was reported.
    pub thresholds: Vec<Row>,
    /// The photos with the most mistakes.
    pub worst: Vec<Mistakes>,
}

/// How some of the labelled faces fared.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Subset {
    /// Average precision, from 0 to 1.
    pub ap: f64,
    /// How many are labelled.
    pub faces: usize,
    /// How many of those were found.
    pub found: usize,
}

/// The detections from one confidence up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// That confidence.
    pub threshold: f64,
    /// The share of them that are faces, each counted once.
    pub precision: f64,
    /// The share of the faces that they find.
    pub recall: f64,
    /// Those that are on no labelled box.
    pub false_per_photo: f64,
}

/// What went wrong in one photo.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mistakes {
    /// Its path.
    pub file: String,
    /// The labelled faces that were not found.
    pub missed: usize,
    /// The detections on no labelled box.
    #[serde(rename = "false")]
    pub false_detections: usize,
}

impl Evaluation {
    /// Its figures.
    pub fn report(&self) -> Report {
        let subset = |name: &str| {
            let precisions = self.precisions(name);
            let faces = self.faces(name);
            let ap = precisions.iter().sum::<f64>() / faces as f64 + 0.0;
            (name.to_owned(), Subset { ap, faces, found: precisions.len() })
        };
        let ranking = self.ranking(ALL);
        let lowest = ranking.last().map_or(0.0, |last| (last.confidence * 100.0).floor() / 100.0);
        let thresholds =
            [lowest].into_iter().chain(THRESHOLDS.into_iter().filter(|&each| each > lowest));

        let mut worst: Vec<Mistakes> = self.photos.iter().map(mistakes).collect();
        worst.retain(|photo| photo.missed + photo.false_detections > 0);
        worst.sort_by_key(|photo| std::cmp::Reverse(photo.missed + photo.false_detections));
        worst.truncate(WORST_PHOTOS);
        Report {
            photos: self.photos.len(),
            subsets: self.subsets().into_iter().map(subset).collect(),
            thresholds: thresholds.map(|threshold| self.row(&ranking, threshold)).collect(),
            worst,
        }
    }

    fn row(&self, ranking: &[Ranked], threshold: f64) -> Row {
        let passed = &ranking[..ranking.partition_point(|ranked| ranked.confidence >= threshold)];
        let hits = passed.iter().filter(|ranked| ranked.is_hit).count() as f64;
        let false_ones = passed.iter().filter(|ranked| ranked.is_false).count() as f64;
        Row {
            threshold,
            precision: if passed.is_empty() { 1.0 } else { hits / passed.len() as f64 },
            recall: hits / self.faces(ALL).max(1) as f64,
            false_per_photo: false_ones / self.photos.len() as f64,
        }
    }
}

fn mistakes(photo: &Compared) -> Mistakes {
    let ranking = photo.ranking(ALL);
    Mistakes {
        file: photo.labels.name.to_string_lossy().into_owned(),
        missed: photo.faces(ALL) - ranking.iter().filter(|ranked| ranked.is_hit).count(),
        false_detections: ranking.iter().filter(|ranked| ranked.is_false).count(),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names come from files, and must not drive the terminal.
        let plain = |name: &str| name.replace(char::is_control, "\u{FFFD}");
        writeln!(f, "Photos: {}\n\nSubset        AP    Faces    Found", self.photos)?;
        for (name, Subset { ap, faces, found }) in &self.subsets {
            writeln!(f, "{:9} {ap:6.4} {faces:8} {found:8}", plain(name))?;
        }
        write!(f, "\nThreshold  Precision  Recall  False a photo")?;
        for Row { threshold, precision, recall, false_per_photo } in &self.thresholds {
            write!(f, "\n{threshold:9.2} {precision:10.3} {recall:7.3} {false_per_photo:14.3}")?;
        }
        if !self.worst.is_empty() {
            write!(f, "\n\nMissed  False  Worst photos")?;
        }
        for Mistakes { file, missed, false_detections } in &self.worst {
            write!(f, "\n{missed:6} {false_detections:6}  {}", plain(file))?;
        }
        Ok(())
    }
}
