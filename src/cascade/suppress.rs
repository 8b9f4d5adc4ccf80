//! Non-maximum suppression.

use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use super::candidate::Corners;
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
    let count = scores.len();
    ensure!(
        boxes.shape() == [count, 4] && scores.shape() == [count],
        InvalidInput,
        "boxes and scores must be [n, 4] and [n], not {:?} and {:?}",
        boxes.shape(),
        scores.shape()
    );
    ensure!(
        (0.0..=1.0).contains(&threshold),
        InvalidOption,
        "an overlap threshold is from 0 to 1, not {threshold}"
    );
    let order = (-scores).argsort(0)?.into_vec();
    let ranked = boxes.take(0, &order, OutOfRange::Refuse)?.into_vec();
    let ranked: Vec<Corners> = ranked.as_chunks().0.iter().copied().map(Corners::from).collect();
    let is_box = |&Corners { x1, y1, x2, y2 }: &Corners| {
        x1 <= x2 && y1 <= y2 && (x2 - x1 + y2 - y1).is_finite()
    };
    ensure!(
        ranked.iter().all(is_box),
        InvalidInput,
        "a box is not finite, or ends before it starts"
    );

    let index = spatial_index(&ranked)?;
    let mut alive = vec![true; count];
    // A Union overlap covers that share of both sides, so it cannot lie in a narrower rim alone.
    let rim = if overlap == Overlap::Union { 0.9 * threshold.min(0.5) } else { 0.0 };
    let mut pairs = Vec::new();
    let mut stack = Vec::new();
    for (rank, &Corners { x1, y1, x2, y2 }) in ranked.iter().enumerate() {
        if alive[rank] {
            let mut note = |other: usize| {
                if other > rank && alive[other] {
                    pairs.push(Pair { better: rank, worse: other });
                }
            };
            let [dx, dy] = [x2 - x1, y2 - y1].map(|side| rim * (side + 1.0));
            let right = x2 + 1.0 - dx;
            let bottom = y2 + 1.0 - dy;
            index.visit_query_with_stack(x1 + dx, y1 + dy, right, bottom, &mut note, &mut stack);
        }
        if pairs.len() >= PAIRS_PER_ROUND || rank + 1 == count {
            // Pairs are in order of their better box, whose own fate is therefore already known.
            for clash in overlaps(&ranked, &pairs, overlap)?
                .indices_where(Condition::Greater(threshold.into()))
            {
                let Pair { better, worse } = pairs[clash];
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

/// The items that survive suppression, best first.
pub(super) fn survivors<T: Copy>(
    items: &[T],
    box_and_score: impl Fn(&T) -> (Corners, f32),
    overlap: Overlap,
    threshold: f32,
) -> Result<Vec<T>> {
    let (boxes, scores): (Vec<Corners>, Vec<f32>) = items.iter().map(box_and_score).unzip();
    let edges = boxes.into_iter().flat_map(Corners::to_array).collect();
    let boxes = Array::from_vec(&[items.len(), 4], edges)?;
    let kept = suppress(&boxes.view(), &scores[..].into(), threshold, overlap)?;
    Ok(kept.into_iter().map(|index| items[index]).collect())
}

fn spatial_index(boxes: &[Corners]) -> Result<StaticAABB2DIndex<f32>> {
    let mut builder = StaticAABB2DIndexBuilder::new(boxes.len());
    for &Corners { x1, y1, x2, y2 } in boxes {
        builder.add(x1, y1, x2 + 1.0, y2 + 1.0);
    }
    builder.build().map_err(|cause| error!(InvalidInput, "the boxes cannot be indexed: {cause}"))
}

/// Two boxes that touch, by their ranks.
#[derive(Clone, Copy)]
struct Pair {
    better: usize,
    worse: usize,
}

/// Many boxes, edge by edge.
struct Edges {
    x1: Array<f32>,
    y1: Array<f32>,
    x2: Array<f32>,
    y2: Array<f32>,
}

impl Edges {
    fn of(boxes: impl Iterator<Item = Corners> + Clone) -> Self {
        let edge =
            |pick: fn(Corners) -> f32| Array::from(boxes.clone().map(pick).collect::<Vec<_>>());
        Self {
            x1: edge(|each| each.x1),
            y1: edge(|each| each.y1),
            x2: edge(|each| each.x2),
            y2: edge(|each| each.y2),
        }
    }

    fn shared_with(&self, other: &Self) -> Result<Self> {
        Ok(Self {
            x1: self.x1.maximum(&other.x1)?,
            y1: self.y1.maximum(&other.y1)?,
            x2: self.x2.minimum(&other.x2)?,
            y2: self.y2.minimum(&other.y2)?,
        })
    }

    fn areas(self) -> Result<Array<f32>> {
        let widths = (self.x2 - &self.x1 + 1.0).maximum(0.0)?;
        let heights = (self.y2 - &self.y1 + 1.0).maximum(0.0)?;
        Ok(widths * &heights)
    }
}

fn overlaps(boxes: &[Corners], pairs: &[Pair], overlap: Overlap) -> Result<Array<f32>> {
    let better = Edges::of(pairs.iter().map(|pair| boxes[pair.better]));
    let worse = Edges::of(pairs.iter().map(|pair| boxes[pair.worse]));
    let shared = better.shared_with(&worse)?.areas()?;
    let whole = match overlap {
        Overlap::Union => better.areas()? + &worse.areas()? - &shared,
        Overlap::Min => better.areas()?.minimum(&worse.areas()?)?,
    };
    Ok(shared / &whole)
}
