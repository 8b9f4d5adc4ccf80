//! O looks at some crops again, mirrored. Its errors differ between the two, so their mean is a
//! surer score, a closer box and better keypoints.

use crate::Result;
use crate::backend::{Batch, Inspection, Passed, Verdict};
use crate::geometry::Rect;
use crate::imaging::View;
use crate::model::{SecondLook, Stage};

/// The keypoint that each one becomes in a mirror.
const OPPOSITE_POINTS: [usize; 5] = [1, 0, 2, 4, 3];

/// What O says of every crop, and how many needed the second look.
pub(super) fn inspect_twice(
    networks: &dyn Batch,
    inspections: &[Inspection],
    rule: SecondLook,
) -> Result<(Vec<Vec<Passed>>, usize)> {
    let mirrors: Vec<View> = inspections.iter().map(|each| each.image.mirrored()).collect();
    let inspect = |all: &[Inspection]| networks.inspect_all(Stage::Output, all, f32::MIN);
    let mirrored = |chosen: &[Vec<usize>]| -> Vec<Inspection> {
        let all = inspections.iter().zip(&mirrors).zip(chosen);
        all.map(|((plain, image), chosen)| Inspection {
            image,
            crops: chosen.iter().map(|&crop| plain.crops[crop]).collect(),
        })
        .collect()
    };

    let chosen: Vec<Vec<usize>>;
    let mut first;
    let second;
    if networks.is_slow_to_answer() {
        // Looking at every crop twice takes less time than asking twice.
        chosen = inspections.iter().map(|each| (0..each.crops.len()).collect()).collect();
        first = inspect(&[inspections, &mirrored(&chosen)].concat())?;
        second = first.split_off(inspections.len());
    } else {
        first = inspect(inspections)?;
        let due = |(plain, passed): (&Inspection, &Vec<Passed>)| {
            let due = passed.iter().filter(|each| is_due(rule, &plain.crops, each));
            due.map(|each| each.crop).collect()
        };
        chosen = inspections.iter().zip(&first).map(due).collect();
        second = inspect(&mirrored(&chosen))?;
    }

    let mut looks = 0;
    for (number, passed) in first.iter_mut().enumerate() {
        for again in &second[number] {
            let crop = chosen[number][again.crop];
            let Ok(place) = passed.binary_search_by_key(&crop, |each| each.crop) else { continue };
            let own = &mut passed[place];
            if is_due(rule, &inspections[number].crops, own) {
                own.verdict = mean(&own.verdict, &unmirrored(&again.verdict));
                looks += 1;
            }
        }
    }
    Ok((first, looks))
}

fn is_due(rule: SecondLook, crops: &[Rect], passed: &Passed) -> bool {
    let Verdict { logit, place: [_, _, log_width, log_height], .. } = passed.verdict;
    let side = crops[passed.crop].width() as f32 * log_width.max(log_height).exp();
    logit > -rule.doubt && (logit < rule.doubt || side >= rule.size)
}

fn unmirrored(verdict: &Verdict) -> Verdict {
    let mut plain = *verdict;
    plain.place[0] = -verdict.place[0];
    for (point, opposite) in OPPOSITE_POINTS.into_iter().enumerate() {
        plain.landmarks[point] = 1.0 - verdict.landmarks[opposite];
        plain.landmarks[5 + point] = verdict.landmarks[5 + opposite];
    }
    plain
}

fn mean(a: &Verdict, b: &Verdict) -> Verdict {
    Verdict {
        logit: a.logit.midpoint(b.logit),
        place: std::array::from_fn(|i| a.place[i].midpoint(b.place[i])),
        landmarks: std::array::from_fn(|i| a.landmarks[i].midpoint(b.landmarks[i])),
    }
}
