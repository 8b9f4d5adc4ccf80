//! Brings together what was found at each quarter turn.

use super::candidate::survivors;
use super::{Found, Overlap};
use crate::geometry::{Rect, Size, Turn};
use crate::{Point, Result};

/// One face seen at two turns gets less alike boxes than one seen twice at the same turn.
const OVERLAP: f32 = 0.5;
/// In logits. Most faces of a photo are the same way up, so that turn wins close calls.
const PREVAILING_BONUS: f32 = 2.0;

/// Each face once, in the unturned image of this size, at the turn that sees it best.
pub(crate) fn merge_turns(
    by_turn: &[(Turn, Vec<Found>)],
    size: Size,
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
