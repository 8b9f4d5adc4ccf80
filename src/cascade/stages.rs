//! The three stages in their order, for a batch of images. A scheme supplies the rules.

use std::sync::OnceLock;

use super::timings::Phase;
use super::{FaceSizes, Found, Pyramid, Timings};
use crate::backend::{Batch, Hit, Inspection, Level, Passed, Scan, SecondLook};
use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::Stage;
use crate::{BoundingBox, Result};

/// One image to search, at one turn.
pub(crate) struct Search<'a> {
    pub image: View<'a>,
    pub start: Start<'a>,
}

/// Where R's candidates come from.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    /// P searches these levels.
    Pyramid(&'a Pyramid),
    /// They are known already, as from a video's last frame.
    Boxes(&'a [BoundingBox]),
}

impl Start<'_> {
    /// Whether the networks have anything to look at in an image of this size.
    pub fn has_work(self, image: Size) -> bool {
        match self {
            Self::Pyramid(pyramid) => !pyramid.scales.is_empty(),
            Self::Boxes(boxes) => !boxes.is_empty() && image.area() > 0,
        }
    }

    fn sizes(self) -> FaceSizes {
        match self {
            Self::Pyramid(pyramid) => pyramid.faces,
            Self::Boxes(_) => FaceSizes { smallest: 0.0, largest: f64::INFINITY },
        }
    }
}

/// What one scheme makes of what the networks say.
pub(super) trait Rules: Sync {
    /// What P passed in one level.
    type Window: Send + Sync;
    /// A box that the next stage should look at.
    type Candidate;

    /// What P scans of an image at this scale, and the logit that a cell must reach.
    fn level(&self, image: Size, scale: f64) -> (Level, f32);
    fn windows(
        &self,
        hits: &[Hit],
        level: Level,
        scale: f64,
        sizes: FaceSizes,
    ) -> Result<Vec<Self::Window>>;
    /// From the windows of every level.
    fn proposals(&self, windows: &[Self::Window]) -> Result<Vec<Self::Candidate>>;
    /// A face that was found some other way, as R would be given it.
    fn candidate(&self, face: BoundingBox) -> Option<Self::Candidate>;

    /// What R or O looks at.
    fn crop(&self, stage: Stage, candidate: &Self::Candidate) -> Rect;
    /// The logit that R or O must exceed.
    fn floor(&self, stage: Stage) -> f32;
    fn second_look(&self) -> Option<SecondLook> {
        None
    }
    fn refined(
        &self,
        proposals: &[Self::Candidate],
        passed: &[Passed],
    ) -> Result<Vec<Self::Candidate>>;
    fn faces(
        &self,
        refined: &[Self::Candidate],
        passed: &[Passed],
        sizes: FaceSizes,
    ) -> Result<Vec<Found>>;
}

/// Gives a network's multiply-adds for one input of a size, or of its own.
pub(super) type Cost<'a> = &'a dyn Fn(Stage, Option<Size>) -> u64;

pub(super) struct Stages<'a, R> {
    pub rules: R,
    pub networks: &'a dyn Batch,
    pub searches: &'a [Search<'a>],
    pub cost: Cost<'a>,
}

impl<R: Rules> Stages<'_, R> {
    /// Each search's faces in its view's own coordinates, best first.
    pub fn run(&self, timings: &mut Timings) -> Result<Vec<Vec<Found>>> {
        let proposals = self.propose(&mut timings.propose)?;
        let refine =
            |rules: &R, own: &[R::Candidate], passed: &[Passed], _| rules.refined(own, passed);
        let refined = self.inspect(Stage::Refine, &proposals, refine, &mut timings.refine)?;
        self.inspect(Stage::Output, &refined, R::faces, &mut timings.output)
    }

    fn propose(&self, phase: &mut Phase) -> Result<Vec<Vec<R::Candidate>>> {
        let rules = &self.rules;
        let mut scans = Vec::new();
        let mut scales = Vec::new();
        for search in self.searches {
            let Start::Pyramid(pyramid) = search.start else { continue };
            for &scale in &pyramid.scales {
                let (level, floor) = rules.level(search.image.size(), scale);
                scans.push(Scan { image: &search.image, level, floor });
                scales.push((scale, pyramid.faces));
                phase.inputs += level.size.area();
                phase.multiply_adds += (self.cost)(Stage::Propose, Some(level.size));
            }
        }
        phase.measure(|| {
            let by_level: Vec<OnceLock<Vec<R::Window>>> =
                scans.iter().map(|_| OnceLock::new()).collect();
            self.networks.scan_all(&scans, &|number, hits| {
                let (scale, sizes) = scales[number];
                let windows = rules.windows(&hits, scans[number].level, scale, sizes)?;
                by_level[number].get_or_init(|| windows);
                Ok(())
            })?;
            let mut by_level =
                by_level.into_iter().map(|level| level.into_inner().unwrap_or_default());
            let proposals = self.searches.iter().map(|search| match search.start {
                Start::Pyramid(pyramid) => {
                    let levels = by_level.by_ref().take(pyramid.scales.len());
                    rules.proposals(&levels.flatten().collect::<Vec<_>>())
                }
                Start::Boxes(boxes) => {
                    Ok(boxes.iter().filter_map(|&face| rules.candidate(face)).collect())
                }
            });
            proposals.collect()
        })
    }

    fn inspect<T>(
        &self,
        stage: Stage,
        candidates: &[Vec<R::Candidate>],
        judge: impl Fn(&R, &[R::Candidate], &[Passed], FaceSizes) -> Result<T>,
        phase: &mut Phase,
    ) -> Result<Vec<T>> {
        let mut crops: usize = candidates.iter().map(Vec::len).sum();
        let judged = phase.measure(|| {
            let mut inspections = Vec::new();
            for (search, own) in self.searches.iter().zip(candidates) {
                let crops = own.iter().map(|candidate| self.rules.crop(stage, candidate)).collect();
                inspections.push(Inspection { image: &search.image, crops });
            }
            let passed = match self.rules.second_look().filter(|_| stage == Stage::Output) {
                None => self.networks.inspect_all(stage, &inspections, self.rules.floor(stage))?,
                Some(again) => {
                    let looks = self.networks.inspect_twice(&inspections, again)?;
                    crops += looks.iter().map(|own| own.second.len()).sum::<usize>();
                    let pairs = inspections.iter().zip(looks);
                    pairs.map(|(each, looks)| again.merged(&each.crops, looks)).collect()
                }
            };
            drop(inspections);
            let sizes = self.searches.iter().map(|search| search.start.sizes());
            candidates
                .iter()
                .zip(passed)
                .zip(sizes)
                .map(|((own, passed), sizes)| judge(&self.rules, own, &passed, sizes))
                .collect()
        });
        phase.inputs += crops;
        phase.multiply_adds += crops as u64 * (self.cost)(stage, None);
        judged
    }
}
