//! Brings together what was found at each quarter turn.

use super::suppress::survivors;
use super::{Found, Overlap};
use crate::geometry::{Rect, Size, Turn};
use crate::model::logit;
use crate::{Point, Result};

/// One face seen at two turns gets less alike boxes than one seen twice at the same turn.
const OVERLAP: f32 = 0.5;
/// In logits. Most faces of a photo are the same way up, so that turn wins close calls.
const PREVAILING_BONUS: f32 = 2.0;
/// In logits: odds of one in twenty. Three other turns are three more chances for a false face.
const OTHER_TURN_DOUBT: f32 = 3.0;

/// In logits. A face that leans is seen at two turns, and belongs to the one that shows it upright.
const LEANING_PENALTY: f32 = 4.0;
/// A turn is worth a full search if a skim gives it this much of the upright one's evidence.
const LIKELY_SHARE: f32 = 0.5;

/// A confidence that is a chance holds for a photo that is the right way up. So a face at any
/// other turn is doubted, and must still pass.
#[derive(Clone, Copy)]
pub(crate) struct Doubt {
    pub threshold: f32,
    /// The photo is probably upright, and no face may be lost that an upright search alone finds.
    pub trusts_upright: bool,
}

#[derive(Clone, Copy)]
struct Sighting {
    turn: Turn,
    /// In the unturned image.
    face: Found,
    rank: f32,
}

/// Each face once, in the unturned image of this size, at the turn that sees it best.
pub(crate) fn merge_turns(
    by_turn: &[(Turn, Vec<Found>)],
    size: Size,
    doubt: Option<Doubt>,
) -> Result<Vec<(Turn, Found)>> {
    if let [(turn, found)] = by_turn {
        return Ok(found.iter().map(|face| (*turn, unturned(face, *turn, size))).collect());
    }
    let trusted = doubt.is_some_and(|doubt| doubt.trusts_upright).then(Turn::default);
    let merit = |face: &Found| if doubt.is_some() { upright_merit(face) } else { face.logit };
    let evidence = |(turn, faces): &&(Turn, Vec<Found>)| -> f32 {
        // Otherwise one false face would turn a photo that has no other.
        let floor = if trusted.is_some_and(|own| own != *turn) { PREVAILING_BONUS } else { 0.0 };
        evidence(faces.iter().map(merit), floor)
    };
    let prevailing = by_turn.iter().rev().max_by(|a, b| evidence(a).total_cmp(&evidence(b)));
    let prevailing = prevailing.map(|(turn, _)| *turn);

    let mut sightings = Vec::new();
    for &(turn, ref found) in by_turn {
        let bonus = if prevailing == Some(turn) { PREVAILING_BONUS } else { 0.0 };
        let doubt = doubt.filter(|_| prevailing != Some(turn) && trusted != Some(turn));
        for seen in found {
            let mut face = unturned(seen, turn, size);
            face.logit -= doubt.map_or(0.0, |_| OTHER_TURN_DOUBT);
            if doubt.is_none_or(|doubt| face.logit >= logit(doubt.threshold)) {
                sightings.push(Sighting { turn, face, rank: merit(seen) + bonus });
            }
        }
    }
    let mut kept =
        survivors(&sightings, |own| (own.face.corners, own.rank), Overlap::Min, OVERLAP)?;
    if let Some(upright) = trusted {
        // Two faces of one turn are two faces, however they overlap.
        kept.retain(|own| own.turn != upright);
        let is_new =
            |own: &&Sighting| own.turn == upright && !kept.iter().any(|other| covers(other, own));
        let uprights: Vec<Sighting> = sightings.iter().filter(is_new).copied().collect();
        kept.extend(uprights);
    }
    kept.sort_by(|a, b| b.face.logit.total_cmp(&a.face.logit));
    Ok(kept.into_iter().map(|own| (own.turn, own.face)).collect())
}

/// Of the turns after the upright one, which comes first: those that might prevail if they were
/// searched as closely as it was.
pub(crate) fn likely_turns(by_turn: &[(Turn, Vec<Found>)]) -> impl Iterator<Item = Turn> {
    let of = |faces: &[Found]| evidence(faces.iter().map(upright_merit), 0.0);
    let upright = of(&by_turn[0].1);
    let likely = by_turn[1..].iter().filter(move |(_, faces)| of(faces) > LIKELY_SHARE * upright);
    likely.map(|(turn, _)| *turn)
}

/// That a photo lies the way that faces of these merits do.
fn evidence(merits: impl Iterator<Item = f32>, floor: f32) -> f32 {
    // From +0, since an empty sum is -0, which would lose a tie.
    merits.fold(0.0, |sum, merit| sum + (merit - floor).max(0.0).powi(2))
}

fn upright_merit(face: &Found) -> f32 {
    face.logit - if is_leaning(face) { LEANING_PENALTY } else { 0.0 }
}

fn covers(outer: &Sighting, inner: &Sighting) -> bool {
    let inner = inner.face.corners.bounding_box();
    outer.face.corners.bounding_box().shared(&inner) > OVERLAP * inner.area()
}

/// Whether the way from its eyes to its mouth is more across than down.
fn is_leaning(face: &Found) -> bool {
    let [left_eye, right_eye, _, mouth_left, mouth_right] = face.points;
    let down = mouth_left.plus(mouth_right).minus(left_eye.plus(right_eye));
    down.x.abs() > down.y
}

fn unturned(face: &Found, turn: Turn, size: Size) -> Found {
    let [left, top, right, bottom] = face.corners.to_array().map(f64::from);
    let edges = turn.undo_rect(Rect { left, top, right, bottom }, size).edges();
    let points = face.points.map(|point| {
        let (x, y) = turn.undo(point.x.into(), point.y.into(), size);
        Point { x: x as f32, y: y as f32 }
    });
    Found { corners: edges.map(|edge| edge as f32).into(), points, logit: face.logit }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn face(left: f32, logit: f32) -> Found {
        let corners = [left, 10.0, left + 10.0, 20.0].into();
        Found { corners, points: [Point::default(); 5], logit }
    }

    #[test]
    fn a_calibrated_model_doubts_faces_that_lie_another_way_than_most() {
        let by_turn = [
            (Turn::ALL[0], vec![face(0.0, 9.0), face(20.0, 0.5)]),
            (Turn::ALL[2], vec![face(0.0, 5.0), face(20.0, 1.5)]),
        ];
        let logits = |threshold: Option<f32>| -> Vec<f32> {
            let doubt = threshold.map(|threshold| Doubt { threshold, trusts_upright: false });
            let faces = merge_turns(&by_turn, Size { width: 100, height: 100 }, doubt);
            faces.unwrap().iter().map(|(_, face)| face.logit).collect()
        };
        assert_eq!(logits(None), [9.0, 5.0, 1.5, 0.5]);
        assert_eq!(logits(Some(0.5)), [9.0, 2.0, 0.5]);
    }

    #[test]
    fn for_hiding_no_upright_face_is_lost_and_no_weak_one_turns_a_photo() {
        let logits = |upright: Vec<Found>, overturned: Vec<Found>| -> Vec<f32> {
            let by_turn = [(Turn::ALL[0], upright), (Turn::ALL[2], overturned)];
            let doubt = Some(Doubt { threshold: 0.3, trusts_upright: true });
            let faces = merge_turns(&by_turn, Size { width: 100, height: 100 }, doubt);
            faces.unwrap().iter().map(|(_, face)| face.logit).collect()
        };
        assert_eq!(
            logits(vec![face(0.0, 0.5), face(4.0, 0.0)], vec![face(0.0, 9.0)]),
            [9.0, 0.5, 0.0]
        );
        assert!(logits(vec![], vec![face(0.0, 1.5)]).is_empty());
    }
}
