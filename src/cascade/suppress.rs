//! Non-maximum suppression.

use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use crate::Result;
use crate::array::{Array, ArrayView, Condition, OutOfRange};

/// What the intersection of two boxes is divided by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// The area of their union.
    Union,
    /// The smaller box's area, so a box inside another overlaps it fully.
    Min,
}

/// Overlaps are worked out for about this many pairs at once, to spread the cost of each call.
const PAIRS_PER_ROUND: usize = 128;

/// Greedy non-maximum suppression: the indices of the boxes that survive, best first.
///
/// `boxes` is `[n, 4]`: x1, y1, x2, y2 with inclusive ends, so a box is `x2 - x1 + 1` wide.
/// `scores` is `[n]`; of equal scores the earlier wins, and NaN ranks last. A box survives if its
/// overlap with every better survivor is at most `threshold`, which is from 0 to 1. Only boxes
/// that touch are compared, so a crowd costs about `n log n`.
///
/// ```
/// use mtcnn::{Overlap, array::Array, suppress};
///
/// let boxes = Array::from_vec(&[2, 4], vec![0.0, 0.0, 99.0, 99.0, 10.0, 10.0, 29.0, 29.0])?;
/// let scores = Array::from(vec![0.8, 0.9]);
/// assert_eq!(suppress(&boxes.view(), &scores.view(), 0.7, Overlap::Union)?, [1, 0]);
/// assert_eq!(suppress(&boxes.view(), &scores.view(), 0.7, Overlap::Min)?, [1]);
/// # Ok::<(), mtcnn::Error>(())
/// ```
pub fn suppress(
    boxes: &ArrayView<f32>,
    scores: &ArrayView<f32>,
    threshold: f32,
    overlap: Overlap,
) -> Result<Vec<usize>> {
    let (count, shapes) = (scores.len(), (boxes.shape(), scores.shape()));
    ensure!(
        shapes.0 == [count, 4] && shapes.1 == [count],
        InvalidInput,
        "boxes and scores must be [n, 4] and [n], not {shapes:?}"
    );
    ensure!(
        (0.0..=1.0).contains(&threshold),
        InvalidOption,
        "an overlap threshold is from 0 to 1, not {threshold}"
    );
    let order = (-scores).argsort(0)?.into_vec();
    let ranked = boxes.take(0, &order, OutOfRange::Refuse)?.into_vec();
    let ranked: &[[f32; 4]] = ranked.as_chunks().0;
    let is_box =
        |&[x1, y1, x2, y2]: &[f32; 4]| x1 <= x2 && y1 <= y2 && (x2 - x1 + y2 - y1).is_finite();
    ensure!(
        ranked.iter().all(is_box),
        InvalidInput,
        "a box is not finite, or ends before it starts"
    );

    let (index, mut alive) = (spatial_index(ranked)?, vec![true; count]);
    // A Union overlap covers that share of both sides, so it cannot lie in a narrower rim alone.
    let rim = if overlap == Overlap::Union { 0.9 * threshold.min(0.5) } else { 0.0 };
    let (mut pairs, mut stack) = (Vec::new(), Vec::new());
    for (rank, &[x1, y1, x2, y2]) in ranked.iter().enumerate() {
        if alive[rank] {
            let mut note = |other: usize| {
                pairs.extend((other > rank && alive[other]).then_some([rank, other]))
            };
            let [dx, dy] = [x2 - x1, y2 - y1].map(|side| rim * (side + 1.0));
            let (right, bottom) = (x2 + 1.0 - dx, y2 + 1.0 - dy);
            index.visit_query_with_stack(x1 + dx, y1 + dy, right, bottom, &mut note, &mut stack);
        }
        if pairs.len() >= PAIRS_PER_ROUND || rank + 1 == count {
            // Pairs are in order of their better box, whose own fate is therefore already known.
            for clash in overlaps(ranked, &pairs, overlap)?
                .indices_where(Condition::Greater(threshold.into()))
            {
                let [better, worse] = pairs[clash];
                alive[worse] &= !alive[better];
            }
            pairs.clear();
        }
    }
    Ok(order
        .into_iter()
        .zip(alive)
        .filter_map(|(index, alive)| alive.then_some(index as usize))
        .collect())
}

fn spatial_index(boxes: &[[f32; 4]]) -> Result<StaticAABB2DIndex<f32>> {
    let mut builder = StaticAABB2DIndexBuilder::new(boxes.len());
    for &[x1, y1, x2, y2] in boxes {
        builder.add(x1, y1, x2 + 1.0, y2 + 1.0);
    }
    builder.build().map_err(|cause| error!(InvalidInput, "the boxes cannot be indexed: {cause}"))
}

fn overlaps(boxes: &[[f32; 4]], pairs: &[[usize; 2]], overlap: Overlap) -> Result<Array<f32>> {
    let edges = |side: usize| {
        [0, 1, 2, 3].map(|edge| {
            Array::from(pairs.iter().map(|pair| boxes[pair[side]][edge]).collect::<Vec<_>>())
        })
    };
    let area = |[x1, y1, x2, y2]: [Array<f32>; 4]| -> Result<Array<f32>> {
        Ok((x2 - &x1 + 1.0).maximum(0.0)? * &(y2 - &y1 + 1.0).maximum(0.0)?)
    };
    let (a, b) = (edges(0), edges(1));
    let shared = area([
        a[0].maximum(&b[0])?,
        a[1].maximum(&b[1])?,
        a[2].minimum(&b[2])?,
        a[3].minimum(&b[3])?,
    ])?;
    let whole = match overlap {
        Overlap::Union => area(a)? + &area(b)? - &shared,
        Overlap::Min => area(a)?.minimum(&area(b)?)?,
    };
    Ok(shared / &whole)
}
