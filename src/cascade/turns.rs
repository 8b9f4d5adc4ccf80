//! Brings together what was found at each quarter turn.

use super::candidate::survivors;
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

/// Each face once, in the unturned image of this size, at the turn that sees it best.
///
/// A confidence that is a chance holds for a photo that is the right way up. Given the threshold
/// of such a model, a face at any other turn is doubted, and must still pass.
pub(crate) fn merge_turns(
    by_turn: &[(Turn, Vec<Found>)],
    size: Size,
    calibrated_threshold: Option<f32>,
) -> Result<Vec<(Turn, Found)>> {
    let mut faces = Vec::new();
    for (turn, found) in by_turn {
        faces.extend(found.iter().map(|face| (*turn, unturned(face, *turn, size))));
    }
    if by_turn.len() == 1 {
        return Ok(faces);
    }
    let prevailing = by_turn.iter().rev().max_by(|a, b| evidence(&a.1).total_cmp(&evidence(&b.1)));
    let prevailing = prevailing.map(|(turn, _)| *turn);
    let ranked = |(turn, face): &(Turn, Found)| {
        let bonus = if prevailing == Some(*turn) { PREVAILING_BONUS } else { 0.0 };
        (face.corners, face.logit + bonus)
    };
    let mut kept = survivors(&faces, ranked, Overlap::Min, OVERLAP)?;
    if let Some(threshold) = calibrated_threshold {
        for (_, face) in kept.iter_mut().filter(|(turn, _)| prevailing != Some(*turn)) {
            face.logit -= OTHER_TURN_DOUBT;
        }
        kept.retain(|(_, face)| face.logit >= logit(threshold));
    }
    kept.sort_by(|a, b| b.1.logit.total_cmp(&a.1.logit));
    Ok(kept)
}

fn evidence(faces: &[Found]) -> f32 {
    faces.iter().map(|face| face.logit.max(0.0).powi(2)).sum()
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
        let logits = |threshold| -> Vec<f32> {
            let faces = merge_turns(&by_turn, Size { width: 100, height: 100 }, threshold);
            faces.unwrap().iter().map(|(_, face)| face.logit).collect()
        };
        assert_eq!(logits(None), [9.0, 5.0, 1.5, 0.5]);
        assert_eq!(logits(Some(0.5)), [9.0, 2.0, 0.5]);
    }
}
