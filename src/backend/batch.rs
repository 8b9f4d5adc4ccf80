//! A stage's work on several images at once, which is how the cascade asks for it.

use rayon::prelude::*;

use super::{Hit, Level, Looks, Networks, Passed, SecondLook};
use crate::Result;
use crate::geometry::Rect;
use crate::imaging::View;
use crate::model::Stage;

pub(crate) struct Scan<'a> {
    pub image: &'a View<'a>,
    pub level: Level,
    pub floor: f32,
}

pub(crate) struct Inspection<'a> {
    pub image: &'a View<'a>,
    pub crops: Vec<Rect>,
}

/// Is given a scan's number and its hits, on any thread, so that they can be thinned at once.
pub(crate) type OnHits<'a> = &'a (dyn Fn(usize, Vec<Hit>) -> Result<()> + Sync);

/// As [`Networks`], for many.
pub(crate) trait Batch {
    fn scan_all(&self, scans: &[Scan], on_hits: OnHits) -> Result<()>;
    fn inspect_all(
        &self,
        stage: Stage,
        inspections: &[Inspection],
        floor: f32,
    ) -> Result<Vec<Vec<Passed>>>;
    /// What O says of every crop, and at least those second looks that are due.
    fn inspect_twice(&self, inspections: &[Inspection], again: SecondLook) -> Result<Vec<Looks>>;
}

/// For networks that gain nothing from a batch.
pub(crate) struct InTurn<'a>(pub &'a dyn Networks);

impl Batch for InTurn<'_> {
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

    fn inspect_twice(&self, inspections: &[Inspection], again: SecondLook) -> Result<Vec<Looks>> {
        let both = |Inspection { image, crops }: &Inspection| {
            let first = self.0.inspect(Stage::Output, image, crops, f32::MIN)?;
            let next = |Passed { crop, verdict }: &Passed| {
                Some((*crop, again.crop_after(crops[*crop], verdict)?))
            };
            let (due, second_crops): (Vec<usize>, Vec<Rect>) =
                first.iter().filter_map(next).unzip();
            let mut second =
                self.0.inspect(Stage::Output, &image.mirrored(), &second_crops, f32::MIN)?;
            second.iter_mut().for_each(|each| each.crop = due[each.crop]);
            Ok(Looks { first, second })
        };
        inspections.iter().map(both).collect()
    }
}
