//! Test-time augmentation: O looks at some faces again, in a mirror, and centred on the box that it
//! gave them. Its errors differ between the two looks, so their mean is a surer score, a closer box
//! and better keypoints.

use super::{Passed, Verdict};
use crate::geometry::Rect;
use crate::model::{FlipAugmentation, Framing};

/// The keypoint that each one becomes in a mirror.
const OPPOSITE_POINTS: [usize; 5] = [1, 0, 2, 4, 3];

#[derive(Clone, Copy)]
pub(crate) struct SecondLook {
    pub rule: FlipAugmentation,
    pub framing: Framing,
}

/// What O said of one inspection's crops, in their order.
#[derive(Clone, Default)]
pub(crate) struct Looks {
    pub first: Vec<Passed>,
    /// Of the second crops, as the mirror shows them. It may hold some that were not due.
    pub second: Vec<Passed>,
}

impl SecondLook {
    /// Where O looks next, if it is to look again.
    pub fn crop_after(&self, crop: Rect, first: &Verdict) -> Option<Rect> {
        let face = first.box_in(crop);
        let FlipAugmentation { doubt, size } = self.rule;
        let is_due = first.logit > -doubt && (first.logit < doubt || face.longer_side() >= size);
        let is_sound = face.corners().iter().all(|edge| edge.abs() < 1e10);
        (is_due && is_sound).then(|| self.framing.around(face))
    }

    /// One verdict for each crop: the mean of both looks where a second was due.
    pub fn merged(&self, crops: &[Rect], Looks { mut first, second }: Looks) -> Vec<Passed> {
        for Passed { crop, verdict } in &mut first {
            if let Some(second_crop) = self.crop_after(crops[*crop], verdict)
                && let Ok(place) = second.binary_search_by_key(crop, |each| each.crop)
            {
                let again = reframed(unmirrored(second[place].verdict), second_crop, crops[*crop]);
                *verdict = mean(verdict, &again);
            }
        }
        first
    }
}

fn unmirrored(verdict: Verdict) -> Verdict {
    let mut plain = verdict;
    plain.place[0] = -verdict.place[0];
    for (point, opposite) in OPPOSITE_POINTS.into_iter().enumerate() {
        plain.landmarks[point] = 1.0 - verdict.landmarks[opposite];
        plain.landmarks[5 + point] = verdict.landmarks[5 + opposite];
    }
    plain
}

/// The same box and keypoints, in the units of another square.
fn reframed(verdict: Verdict, from: Rect, to: Rect) -> Verdict {
    let scale = (from.width() / to.width()) as f32;
    let corner = [from.left - to.left, from.top - to.top].map(|gap| (gap / to.width()) as f32);
    let moved = |share: f32, axis: usize| corner[axis] + scale * share;
    // A place counts from the square's middle, and a keypoint from its corner.
    let from_middle = |offset: f32, axis: usize| moved(offset + 0.5, axis) - 0.5;
    let [right, down, log_width, log_height] = verdict.place;
    let growth = scale.ln();
    Verdict {
        logit: verdict.logit,
        place: [
            from_middle(right, 0),
            from_middle(down, 1),
            log_width + growth,
            log_height + growth,
        ],
        landmarks: std::array::from_fn(|i| moved(verdict.landmarks[i], i / 5)),
    }
}

fn mean(a: &Verdict, b: &Verdict) -> Verdict {
    Verdict {
        logit: a.logit.midpoint(b.logit),
        place: std::array::from_fn(|i| a.place[i].midpoint(b.place[i])),
        landmarks: std::array::from_fn(|i| a.landmarks[i].midpoint(b.landmarks[i])),
    }
}
