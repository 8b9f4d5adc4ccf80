//! WIDER FACE's protocol. A detection takes the labelled face that it overlaps most, if by half,
//! and one that takes a face outside the subset counts for nothing.

use std::collections::BTreeSet;

use super::labelled::{Labelled, Rectangle};
use crate::report::Findings;

const LEAST_IOU: f64 = 0.5;
/// The subset of every face that is not ignored.
pub(super) const ALL: &str = "all";

/// Detections beside their labels.
#[derive(Debug, Clone, Default)]
pub struct Evaluation {
    pub(super) photos: Vec<Compared>,
    unread: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Compared {
    pub labels: Labelled,
    /// The most confident first.
    guesses: Vec<Guess>,
}

#[derive(Debug, Clone, Copy)]
struct Guess {
    confidence: f64,
    /// The labelled box that it takes.
    face: Option<usize>,
}

/// A detection that counts in a subset.
#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub confidence: f64,
    pub is_hit: bool,
    /// On no labelled box at all. A second detection of a face is no hit, and is not false.
    pub is_false: bool,
}

impl Evaluation {
    pub(super) fn add(&mut self, labels: Labelled, findings: Option<&Findings>) {
        self.unread += usize::from(findings.is_none());
        let mut guesses = Vec::new();
        for face in findings.iter().flat_map(|findings| &findings.faces) {
            let ious = labels.boxes.iter().map(|&labelled| iou(labelled, face.bbox));
            let best = ious.enumerate().min_by(|a, b| b.1.total_cmp(&a.1));
            let taken = best.filter(|(_, iou)| *iou >= LEAST_IOU).map(|(index, _)| index);
            guesses.push(Guess { confidence: face.confidence.unwrap_or(1.0), face: taken });
        }
        guesses.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        self.photos.push(Compared { labels, guesses });
    }

    /// The labelled photos that have no record, or an error.
    pub fn unread(&self) -> usize {
        self.unread
    }

    /// Without the weakest detections, so that at most this many a photo are false. A lower
    /// threshold always raises AP, so this is how detectors are compared fairly.
    #[must_use]
    pub fn at_false_rate(mut self, per_photo: f64) -> Self {
        let allowed = (per_photo * self.photos.len() as f64) as usize;
        let mut false_ones = self.ranking(ALL).into_iter().filter(|ranked| ranked.is_false);
        if let Some(first_too_many) = false_ones.nth(allowed) {
            for photo in &mut self.photos {
                photo.guesses.retain(|guess| guess.confidence > first_too_many.confidence);
            }
        }
        self
    }

    pub(super) fn subsets(&self) -> BTreeSet<&str> {
        let named = self.photos.iter().flat_map(|photo| photo.labels.subsets.keys());
        let names: BTreeSet<&str> = named.map(String::as_str).chain([ALL]).collect();
        names.into_iter().filter(|subset| self.faces(subset) > 0).collect()
    }

    pub(super) fn faces(&self, subset: &str) -> usize {
        self.photos.iter().map(|photo| photo.faces(subset)).sum()
    }

    /// The most confident first.
    pub(super) fn ranking(&self, subset: &str) -> Vec<Ranked> {
        let mut ranking: Vec<Ranked> =
            self.photos.iter().flat_map(|photo| photo.ranking(subset)).collect();
        ranking.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        ranking
    }

    /// At each hit, the best precision of that recall or any higher one.
    pub(super) fn precisions(&self, subset: &str) -> Vec<f64> {
        let mut precisions = Vec::new();
        for (count, _) in (1_u32..).zip(self.ranking(subset)).filter(|(_, ranked)| ranked.is_hit) {
            precisions.push((precisions.len() + 1) as f64 / f64::from(count));
        }
        for index in (1..precisions.len()).rev() {
            precisions[index - 1] = precisions[index - 1].max(precisions[index]);
        }
        precisions
    }
}

impl Compared {
    fn counts(&self, face: usize, subset: &str) -> bool {
        match self.labels.subsets.get(subset) {
            Some(members) => members.contains(&face),
            None => subset == ALL && !self.labels.ignored.contains(&face),
        }
    }

    pub fn faces(&self, subset: &str) -> usize {
        (0..self.labels.boxes.len()).filter(|&face| self.counts(face, subset)).count()
    }

    pub fn ranking(&self, subset: &str) -> Vec<Ranked> {
        let mut taken = BTreeSet::new();
        let counted = self
            .guesses
            .iter()
            .filter(|guess| guess.face.is_none_or(|face| self.counts(face, subset)));
        let ranked = counted.map(|guess| Ranked {
            confidence: guess.confidence,
            is_hit: guess.face.is_some_and(|face| taken.insert(face)),
            is_false: guess.face.is_none(),
        });
        ranked.collect()
    }
}

/// The protocol counts the pixels at both ends of a side.
fn iou(a: Rectangle, b: Rectangle) -> f64 {
    let shared_along = |axis: usize| {
        let end = (a[axis] + a[axis + 2]).min(b[axis] + b[axis + 2]);
        (end - a[axis].max(b[axis]) + 1.0).max(0.0)
    };
    let area = |[.., width, height]: Rectangle| (width + 1.0) * (height + 1.0);
    let shared = shared_along(0) * shared_along(1);
    shared / (area(a) + area(b) - shared)
}
