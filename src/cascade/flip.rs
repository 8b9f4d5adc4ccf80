//! Flip test-time augmentation: O sees some crops again, mirrored. Its errors differ between the
//! two, so their mean is a surer score, a closer box and better keypoints.

use crate::Result;
use crate::backend::{Batch, Inspection, Passed, Verdict};
use crate::geometry::Rect;
use crate::imaging::View;
use crate::model::{FlipAugmentation, Stage};

/// The keypoint that each one becomes in a mirror.
const OPPOSITE_POINTS: [usize; 5] = [1, 0, 2, 4, 3];

/// For each inspection, what O passed, in the order of its crops.
type Answers = Vec<Vec<Passed>>;

/// What O says of every crop, and how many it saw twice.
pub(super) fn inspect_twice(
    networks: &dyn Batch,
    inspections: &[Inspection],
    rule: FlipAugmentation,
) -> Result<(Answers, usize)> {
    let mirrors: Vec<View> = inspections.iter().map(|each| each.image.mirrored()).collect();
    let (mut first, second) = if networks.is_slow_to_answer() {
        ask_once(networks, inspections, &mirrors, rule)?
    } else {
        ask_twice(networks, inspections, &mirrors, rule)?
    };
    for (passed, again) in first.iter_mut().zip(&second) {
        for own in passed {
            if let Some(again) = answer_for(again, own.crop) {
                own.verdict = mean(&own.verdict, &unmirrored(&again.verdict));
            }
        }
    }
    Ok((first, second.iter().map(Vec::len).sum()))
}

/// The plain answers, and the mirrored ones that are due. Only those are asked for.
fn ask_twice(
    networks: &dyn Batch,
    inspections: &[Inspection],
    mirrors: &[View],
    rule: FlipAugmentation,
) -> Result<(Answers, Answers)> {
    let first = networks.inspect_all(Stage::Output, inspections, f32::MIN)?;
    let due = due_crops(rule, inspections, &first);
    let mut mirrored = Vec::new();
    for ((plain, image), due) in inspections.iter().zip(mirrors).zip(&due) {
        let crops = due.iter().map(|&crop| plain.crops[crop]).collect();
        mirrored.push(Inspection { image, crops });
    }
    let mut second = networks.inspect_all(Stage::Output, &mirrored, f32::MIN)?;
    for (again, due) in second.iter_mut().zip(&due) {
        again.iter_mut().for_each(|each| each.crop = due[each.crop]);
    }
    Ok((first, second))
}

/// The same, where looking at every crop twice takes less time than a second wait.
fn ask_once(
    networks: &dyn Batch,
    inspections: &[Inspection],
    mirrors: &[View],
    rule: FlipAugmentation,
) -> Result<(Answers, Answers)> {
    let mut both = inspections.to_vec();
    for (plain, image) in inspections.iter().zip(mirrors) {
        both.push(Inspection { image, crops: plain.crops.clone() });
    }
    let mut first = networks.inspect_all(Stage::Output, &both, f32::MIN)?;
    let mut second = first.split_off(inspections.len());
    for (again, due) in second.iter_mut().zip(due_crops(rule, inspections, &first)) {
        again.retain(|each| due.binary_search(&each.crop).is_ok());
    }
    Ok((first, second))
}

fn answer_for(answers: &[Passed], crop: usize) -> Option<&Passed> {
    answers.binary_search_by_key(&crop, |each| each.crop).ok().map(|place| &answers[place])
}

fn due_crops(
    rule: FlipAugmentation,
    inspections: &[Inspection],
    first: &Answers,
) -> Vec<Vec<usize>> {
    let of_one = |(plain, passed): (&Inspection, &Vec<Passed>)| {
        let due = passed.iter().filter(|each| is_due(rule, plain.crops[each.crop], &each.verdict));
        due.map(|each| each.crop).collect()
    };
    inspections.iter().zip(first).map(of_one).collect()
}

fn is_due(rule: FlipAugmentation, crop: Rect, verdict: &Verdict) -> bool {
    let Verdict { logit, place: [_, _, log_width, log_height], .. } = *verdict;
    let side = crop.width() as f32 * log_width.max(log_height).exp();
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
