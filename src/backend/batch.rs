//! A stage's work on several images at once, which is how the cascade asks for it.

use rayon::prelude::*;

use super::{Hit, Level, Networks, Passed};
use crate::Result;
use crate::geometry::Rect;
use crate::imaging::View;
use crate::model::Stage;

pub(crate) struct Scan<'a> {
    pub image: &'a View<'a>,
    pub level: Level,
    pub floor: f32,
}

#[derive(Clone)]
pub(crate) struct Inspection<'a> {
    pub image: &'a View<'a>,
    pub crops: Vec<Rect>,
}

/// Is given a scan's number and its hits, on any thread, so that they can be thinned at once.
pub(crate) type OnHits<'a> = &'a (dyn Fn(usize, Vec<Hit>) -> Result<()> + Sync);

/// As [`Networks`], for many.
pub(crate) trait Batch {
    /// Whether each call costs a wait, however little it asks for.
    fn is_slow_to_answer(&self) -> bool;
    fn scan_all(&self, scans: &[Scan], on_hits: OnHits) -> Result<()>;
    fn inspect_all(
        &self,
        stage: Stage,
        inspections: &[Inspection],
        floor: f32,
    ) -> Result<Vec<Vec<Passed>>>;
}

/// For networks that gain nothing from a batch.
pub(crate) struct InTurn<'a>(pub &'a dyn Networks);

impl Batch for InTurn<'_> {
    fn is_slow_to_answer(&self) -> bool {
        false
    }

    fn scan_all(&self, scans: &[Scan], on_hits: OnHits) -> Result<()> {
        // A bridge hands out the largest levels first, so the threads finish together.
        scans.iter().enumerate().par_bridge().try_for_each(|(number, scan)| {
            on_hits(number, self.0.scan(scan.image, scan.level, scan.floor)?)
        })
    }

    fn inspect_all(
        &self,
        stage: Stage,
        inspections: &[Inspection],
        floor: f32,
    ) -> Result<Vec<Vec<Passed>>> {
        inspections
            .iter()
            .map(|each| self.0.inspect(stage, each.image, &each.crops, floor))
            .collect()
    }
}
