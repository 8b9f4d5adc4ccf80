//! Brings together what was found at each quarter turn.

use super::candidate::survivors;
use super::{Found, Overlap};
use crate::Result;
use crate::geometry::Turn;

/// One face seen at two turns gets less alike boxes than one seen twice at the same turn.
const OVERLAP: f32 = 0.5;
/// In logits. Most faces of a photo are the same way up, so that turn wins close calls.
const PREVAILING_BONUS: f32 = 2.0;

/// Each face once, in the unturned image of this size, at the turn that sees it best.
pub(crate) fn merge_turns(
    by_turn: &[(Turn, Vec<Found>)],
    size: [usize; 2],
) -> Result<Vec<(Turn, Found)>> {
    let size = size.map(|side| side as f64);
    let mut faces = Vec::new();
    for (turn, found) in by_turn {
        faces.extend(found.iter().map(|face| {
            let corners = turn.undo_corners(face.corners.map(f64::from), size).map(|v| v as f32);
            let points =
                face.points.map(|point| turn.undo(point.map(f64::from), size).map(|v| v as f32));
            (*turn, Found { corners, points, ..*face })
        }));
    }
    if by_turn.len() == 1 {
        return Ok(faces);
    }
    let evidence =
        |found: &[Found]| found.iter().map(|face| face.logit.max(0.0).powi(2)).sum::<f32>();
    let prevailing = by_turn.iter().rev().max_by(|a, b| evidence(&a.1).total_cmp(&evidence(&b.1)));
    let bonus = |turn| {
        if prevailing.is_some_and(|(best, _)| *best == turn) { PREVAILING_BONUS } else { 0.0 }
    };
    let mut kept =
        survivors(&faces, |(turn, f)| (f.corners, f.logit + bonus(*turn)), Overlap::Min, OVERLAP)?;
    kept.sort_by(|a, b| b.1.logit.total_cmp(&a.1.logit));
    Ok(kept)
}
