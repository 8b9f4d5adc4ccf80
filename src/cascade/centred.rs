//! The three stages of model format 2. Each network places a box by its centre and size, R and
//! O see some way around the face, and the confidence weighs what all three said, and the
//! faces beside it.

use super::candidate::{Corners, Found, points_in};
use super::context_prior::{Neighbour, context_prior};
use super::pyramid::scaled;
use super::stages::Rules;
use super::suppress::survivors;
use super::{FaceSizes, Limits, Overlap};
use crate::backend::{Hit, Level, Passed, SecondLook, Verdict};
use crate::geometry::{Rect, Size};
use crate::model::{Centred, Stage, probability};
use crate::{BoundingBox, Point, Result};

/// A face's size is not exact, so a box may be this many times outside the sizes that were asked for.
const SIZE_SLACK: f64 = 1.5;
/// P's boxes are at most this many times the largest that it is relied on for.
const OVERSHOOT: f64 = 2.0;
/// A final box that lies this far inside a better one is part of the same face.
const MOST_INSIDE: f32 = 0.8;

pub(super) struct CentredRules<'a> {
    pub limits: Limits,
    pub model: &'a Centred,
    /// The side of P's window, and its step, in a level's pixels.
    pub window: usize,
    pub stride: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate {
    bbox: BoundingBox,
    /// Each stage's, or zero before that stage.
    logits: [f32; 3],
    points: [Point; 5],
}

impl Rules for CentredRules<'_> {
    type Window = Candidate;
    type Candidate = Candidate;

    /// It reaches past the image, so that a cell lies over every part, a half face at the edge too.
    fn level(&self, image: Size, scale: f64) -> (Level, f32) {
        let cells = scaled(image, scale).map(|side| side.div_ceil(self.stride));
        let size = cells.map(|count| self.window + self.stride * (count - 1));
        let border = (self.window - self.stride).div_ceil(2) as f64;
        let region = Rect {
            left: -border / scale,
            top: -border / scale,
            right: (size.width as f64 - border) / scale,
            bottom: (size.height as f64 - border) / scale,
        };
        let largest = (OVERSHOOT * self.model.sweep.largest_in_level / scale) as f32;
        let scoring = &self.model.scorings[Stage::Propose as usize];
        (Level { region, size }, scoring.lowest_first_logit(self.limits.propose, largest))
    }

    fn windows(
        &self,
        hits: &[Hit],
        level: Level,
        _: f64,
        sizes: FaceSizes,
    ) -> Result<Vec<Candidate>> {
        let windows: Vec<Candidate> = hits
            .iter()
            .map(|hit| self.proposal(level, hit))
            .filter(|proposal| proposal.is_sound() && proposal.is_near(sizes))
            .filter(|proposal| self.score(Stage::Propose, proposal) > self.limits.propose)
            .collect();
        match self.limits.suppression.within_level {
            None => Ok(windows),
            given => self.best_after(Stage::Propose, &windows, given),
        }
    }

    fn proposals(&self, windows: &[Candidate]) -> Result<Vec<Candidate>> {
        self.best_after(Stage::Propose, windows, self.limits.suppression.propose)
    }

    /// P has not seen it, and so speaks neither for nor against it.
    fn candidate(&self, face: BoundingBox) -> Option<Candidate> {
        let candidate = Candidate { bbox: face, logits: [0.0; 3], points: Default::default() };
        candidate.is_sound().then_some(candidate)
    }

    fn crop(&self, stage: Stage, candidate: &Candidate) -> Rect {
        let framing = if stage == Stage::Refine { self.model.refine } else { self.model.output };
        framing.around(candidate.bbox)
    }

    /// The threshold is on the score, so the network's own logit rules nothing out.
    fn floor(&self, _: Stage) -> f32 {
        f32::MIN
    }

    fn second_look(&self) -> Option<SecondLook> {
        Some(SecondLook { rule: self.model.flip_augmentation, framing: self.model.output })
    }

    fn refined(&self, proposals: &[Candidate], passed: &[Passed]) -> Result<Vec<Candidate>> {
        let passing = self.passing(Stage::Refine, proposals, passed, self.limits.refine);
        self.best_after(Stage::Refine, &passing, self.limits.suppression.refine)
    }

    fn faces(
        &self,
        refined: &[Candidate],
        passed: &[Passed],
        sizes: FaceSizes,
    ) -> Result<Vec<Found>> {
        // The threshold comes last, so that it changes no face's context prior.
        let judged = self.passing(Stage::Output, refined, passed, f32::MIN);
        let ranked =
            |candidate: &Candidate| (candidate.inclusive(), self.score(Stage::Output, candidate));
        let most_inside = self.limits.suppression.output;
        // The model's own limit would overrule a looser one that is given.
        let most_iou = most_inside.unwrap_or(self.model.most_ious[Stage::Output as usize]);
        let distinct = survivors(&judged, ranked, Overlap::Union, most_iou)?;
        let outermost =
            survivors(&distinct, ranked, Overlap::Min, most_inside.unwrap_or(MOST_INSIDE))?;
        let neighbours: Vec<Neighbour> = outermost.iter().map(Candidate::neighbour).collect();

        let mut faces = Vec::new();
        for (candidate, prior) in outermost.iter().zip(context_prior(&neighbours)) {
            let logit = self.score(Stage::Output, candidate) + self.model.context_prior * prior;
            let corners = candidate.bbox.corners().into();
            let face = Found { corners, logit, points: candidate.points };
            // R and O may have found that the face is not the size that P took it for.
            if logit > self.limits.output && candidate.is_near(sizes) && face.is_sound() {
                faces.push(face);
            }
        }
        faces.sort_by(|a, b| b.logit.total_cmp(&a.logit));
        Ok(faces)
    }
}

impl CentredRules<'_> {
    fn proposal(&self, level: Level, hit: &Hit) -> Candidate {
        let left = hit.column * self.stride;
        let top = hit.row * self.stride;
        let window = level.part(left..left + self.window, top..top + self.window);
        Candidate::seen_in(window, Stage::Propose, &hit.verdict, [0.0; 3])
    }

    /// The candidates that score over `floor`, in their order, each where this network places it.
    fn passing(
        &self,
        stage: Stage,
        candidates: &[Candidate],
        passed: &[Passed],
        floor: f32,
    ) -> Vec<Candidate> {
        let seen = passed.iter().map(|Passed { crop, verdict }| {
            let before = &candidates[*crop];
            Candidate::seen_in(self.crop(stage, before), stage, verdict, before.logits)
        });
        seen.filter(|candidate| candidate.is_sound() && self.score(stage, candidate) > floor)
            .collect()
    }

    /// A network's own logit says how well it placed the box.
    fn best_after(
        &self,
        stage: Stage,
        candidates: &[Candidate],
        most_iou: Option<f32>,
    ) -> Result<Vec<Candidate>> {
        let ranked =
            |candidate: &Candidate| (candidate.inclusive(), candidate.logits[stage as usize]);
        survivors(
            candidates,
            ranked,
            Overlap::Union,
            most_iou.unwrap_or(self.model.most_ious[stage as usize]),
        )
    }

    fn score(&self, stage: Stage, candidate: &Candidate) -> f32 {
        self.model.scorings[stage as usize].of(candidate.logits, candidate.side())
    }
}

impl Candidate {
    fn seen_in(square: Rect, stage: Stage, verdict: &Verdict, mut logits: [f32; 3]) -> Self {
        logits[stage as usize] = verdict.logit;
        let points = points_in(square.bounding_box(), &verdict.landmarks);
        Self { bbox: verdict.box_in(square), logits, points }
    }

    fn neighbour(&self) -> Neighbour {
        Neighbour { bbox: self.bbox, chance: probability(self.logits[Stage::Output as usize]) }
    }

    /// A face's size is its longer side.
    fn side(&self) -> f32 {
        self.bbox.width.max(self.bbox.height)
    }

    fn is_near(&self, sizes: FaceSizes) -> bool {
        (sizes.smallest / SIZE_SLACK..=sizes.largest * SIZE_SLACK).contains(&self.side().into())
    }

    fn is_sound(&self) -> bool {
        self.inclusive().is_sound()
    }

    /// The box as suppression measures it.
    fn inclusive(&self) -> Corners {
        let [left, top, right, bottom] = self.bbox.corners();
        Corners { x1: left, y1: top, x2: right - 1.0, y2: bottom - 1.0 }
    }
}
