//! The three stages of the second model. Each network places a box by its centre and size, R and
//! O see some way around the face, and the confidence weighs what all three said.

use super::candidate::{Corners, Found, points_in, survivors};
use super::pyramid::scaled;
use super::{FaceSizes, Floors, Overlap, Pyramid, Stages, at_every_scale};
use crate::backend::{Hit, Level, Networks, Passed, Verdict};
use crate::geometry::Rect;
use crate::imaging::View;
use crate::model::{Centred, Framing, Stage};
use crate::{BoundingBox, Point, Result};

/// P's boxes are rough, so one may be this many times outside the sizes that were asked for.
const SIZE_SLACK: f64 = 1.5;
/// The logarithm of the most that a box may exceed the square that it was seen in.
const LARGEST_GROWTH: f32 = 2.0;
/// P's boxes are at most this many times the largest that it is relied on for.
const OVERSHOOT: f64 = 2.0;
/// A final box that lies this far inside a better one is part of the same face.
const MOST_INSIDE: f32 = 0.8;

pub(super) struct CentredStages<'a> {
    pub networks: &'a dyn Networks,
    pub image: &'a View<'a>,
    pub floors: Floors,
    pub rules: &'a Centred,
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

impl Stages for CentredStages<'_> {
    type Candidate = Candidate;

    /// It reaches past the image, so that a cell lies over every part, a half face at the edge too.
    fn level(&self, scale: f64) -> Level {
        let cells = scaled(self.image.size(), scale).map(|side| side.div_ceil(self.stride));
        let size = cells.map(|count| self.window + self.stride * (count - 1));
        let border = (self.window - self.stride).div_ceil(2) as f64;
        let region = Rect {
            left: -border / scale,
            top: -border / scale,
            right: (size.width as f64 - border) / scale,
            bottom: (size.height as f64 - border) / scale,
        };
        Level { region, size }
    }

    fn propose(&self, pyramid: &Pyramid) -> Result<Vec<Candidate>> {
        let proposals = at_every_scale(pyramid, |scale| {
            let level = self.level(scale);
            let largest = (OVERSHOOT * self.rules.sweep.largest_in_level / scale) as f32;
            let scoring = &self.rules.scorings[Stage::Propose as usize];
            let floor = scoring.lowest_first_logit(self.floors.propose, largest);
            let hits = self.networks.scan(self.image, level, floor)?;
            let proposals = hits.iter().map(|hit| self.proposal(level, hit));
            Ok(proposals
                .filter(|proposal| proposal.is_sound() && proposal.is_near(pyramid.faces))
                .filter(|proposal| self.score(Stage::Propose, proposal) > self.floors.propose)
                .collect())
        })?;
        self.best_after(Stage::Propose, &proposals)
    }

    fn refine(&self, proposals: &[Candidate]) -> Result<Vec<Candidate>> {
        let passed =
            self.inspect(Stage::Refine, self.rules.refine, proposals, self.floors.refine)?;
        self.best_after(Stage::Refine, &passed)
    }

    fn output(&self, refined: &[Candidate]) -> Result<Vec<Found>> {
        let judged = self.inspect(Stage::Output, self.rules.output, refined, self.floors.output)?;
        let ranked =
            |candidate: &Candidate| (candidate.inclusive(), self.score(Stage::Output, candidate));
        let overlap = self.rules.overlaps[Stage::Output as usize];
        let distinct = survivors(&judged, ranked, Overlap::Union, overlap)?;
        let outermost = survivors(&distinct, ranked, Overlap::Min, MOST_INSIDE)?;
        let faces = outermost.iter().map(|candidate| Found {
            corners: candidate.bbox.corners().into(),
            logit: self.score(Stage::Output, candidate),
            points: candidate.points,
        });
        Ok(faces.filter(Found::is_sound).collect())
    }

    /// P has not seen it, and so speaks neither for nor against it.
    fn candidate(&self, face: BoundingBox) -> Option<Candidate> {
        let candidate = Candidate { bbox: face, logits: [0.0; 3], points: Default::default() };
        candidate.is_sound().then_some(candidate)
    }
}

impl CentredStages<'_> {
    fn proposal(&self, level: Level, hit: &Hit) -> Candidate {
        let left = hit.column * self.stride;
        let top = hit.row * self.stride;
        let window = level.part(left..left + self.window, top..top + self.window);
        Candidate::seen_in(window, Stage::Propose, &hit.verdict, [0.0; 3])
    }

    /// The candidates that pass, in their order, each where this network places it.
    fn inspect(
        &self,
        stage: Stage,
        framing: Framing,
        candidates: &[Candidate],
        floor: f32,
    ) -> Result<Vec<Candidate>> {
        let crops: Vec<Rect> = candidates.iter().map(|candidate| candidate.crop(framing)).collect();
        // The floor is for the score, so the network's own logit rules nothing out.
        let verdicts = self.networks.inspect(stage, self.image, &crops, f32::MIN)?;
        let mut passed = Vec::new();
        for Passed { crop, verdict } in verdicts {
            passed.push(Candidate::seen_in(crops[crop], stage, &verdict, candidates[crop].logits));
        }
        passed.retain(|candidate| candidate.is_sound() && self.score(stage, candidate) > floor);
        Ok(passed)
    }

    /// A network's own logit says how well it placed the box.
    fn best_after(&self, stage: Stage, candidates: &[Candidate]) -> Result<Vec<Candidate>> {
        let ranked =
            |candidate: &Candidate| (candidate.inclusive(), candidate.logits[stage as usize]);
        survivors(candidates, ranked, Overlap::Union, self.rules.overlaps[stage as usize])
    }

    fn score(&self, stage: Stage, candidate: &Candidate) -> f32 {
        self.rules.scorings[stage as usize].of(candidate.logits, candidate.side())
    }
}

impl Candidate {
    fn seen_in(square: Rect, stage: Stage, verdict: &Verdict, mut logits: [f32; 3]) -> Self {
        let square = BoundingBox::from_corners(square.edges().map(|edge| edge as f32));
        let [right, down, log_width, log_height] = verdict.place;
        let center = Point {
            x: square.center().x + right * square.width,
            y: square.center().y + down * square.height,
        };
        let width = square.width * log_width.min(LARGEST_GROWTH).exp();
        let height = square.height * log_height.min(LARGEST_GROWTH).exp();
        logits[stage as usize] = verdict.logit;
        let points = points_in(square, &verdict.landmarks);
        Self { bbox: BoundingBox::around(center, width, height), logits, points }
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

    fn crop(&self, framing: Framing) -> Rect {
        let center = self.bbox.center();
        let side = framing.context * f64::from(self.side()) + framing.margin;
        Rect::square(center.x.into(), center.y.into(), side)
    }

    /// The box as suppression measures it.
    fn inclusive(&self) -> Corners {
        let [left, top, right, bottom] = self.bbox.corners();
        Corners { x1: left, y1: top, x2: right - 1.0, y2: bottom - 1.0 }
    }
}
