//! Where a camera would point to follow one face through a video.

use std::collections::HashMap;

use super::Foreseen;
use crate::geometry::{Rect, Size};
use crate::render::{CropOptions, Mark};
use crate::{BoundingBox, Point};

/// In seconds: how long it waits for a face that is gone, and how far it smooths a pan and a zoom.
const PATIENCE: f64 = 2.0;
const PAN_SMOOTHING: f64 = 0.3;
const ZOOM_SMOOTHING: f64 = 1.0;
/// Another track whose box has this IoU takes over with no cut.
const SAME_PLACE: f32 = 0.3;

pub(super) struct Window {
    pub time: f64,
    pub area: Rect,
}

/// The face that is followed, at one time.
#[derive(Clone, Copy)]
struct Aim {
    time: f64,
    face: Mark,
}

/// One window for each frame, from the first that has a face.
pub(super) fn plan(frames: &[Foreseen], framing: &CropOptions, picture: Size) -> Vec<Window> {
    let aims = aims(frames);
    let is_one_take = |a: &Aim, b: &Aim| {
        a.face.track.is_some_and(|own| Some(own) == b.face.track)
            || a.face.bbox.iou(&b.face.bbox) >= SAME_PLACE
    };
    let takes = aims.chunk_by(is_one_take);
    let windows =
        takes.flat_map(|take| take.iter().map(move |aim| (aim.time, smoothed(take, aim.time))));
    windows.map(|(time, face)| Window { time, area: window(face, framing, picture) }).collect()
}

/// It stays with a track to its end, and then takes the face in its place, or else the one that
/// is largest for longest.
fn aims(frames: &[Foreseen]) -> Vec<Aim> {
    let mut prominence: HashMap<Option<u64>, f32> = HashMap::new();
    for mark in frames.iter().flat_map(|(_, marks)| marks) {
        *prominence.entry(mark.track).or_default() += mark.bbox.area();
    }
    let mut followed: Option<Mark> = None;
    let mut aims = Vec::new();
    for (number, (time, marks)) in frames.iter().enumerate() {
        let track = followed.and_then(|face| face.track);
        let is_ours = |mark: &&Mark| track.is_some() && mark.track == track;
        let mut coming = frames[number..].iter().take_while(|(later, _)| later - time <= PATIENCE);
        let next = if coming.any(|(_, marks)| marks.iter().any(|mark| is_ours(&mark))) {
            marks.iter().find(is_ours)
        } else {
            let merit = |mark: &Mark| {
                let is_in_place =
                    followed.is_some_and(|own| own.bbox.iou(&mark.bbox) >= SAME_PLACE);
                (is_in_place, prominence[&mark.track] as u64, mark.bbox.area() as u64)
            };
            marks.iter().max_by_key(|mark| merit(mark))
        };
        followed = next.copied().or(followed);
        aims.extend(followed.map(|face| Aim { time: *time, face }));
    }
    aims
}

fn smoothed(take: &[Aim], time: f64) -> BoundingBox {
    let mean = |spread: f64, value: fn(&BoundingBox) -> f32| {
        let first = take.partition_point(|aim| aim.time < time - 3.0 * spread);
        let near = take[first..].iter().take_while(|aim| aim.time <= time + 3.0 * spread);
        let (sum, weights) = near.fold((0.0, 0.0), |(sum, weights), aim| {
            let weight = (-((aim.time - time) / spread).powi(2) / 2.0).exp();
            (sum + weight * f64::from(value(&aim.face.bbox)), weights + weight)
        });
        (sum / weights) as f32
    };
    let x = mean(PAN_SMOOTHING, |face| face.center().x);
    let y = mean(PAN_SMOOTHING, |face| face.center().y);
    let width = mean(ZOOM_SMOOTHING, |face| face.width);
    BoundingBox::around(Point { x, y }, width, mean(ZOOM_SMOOTHING, |face| face.height))
}

/// It never leaves the picture.
fn window(face: BoundingBox, framing: &CropOptions, picture: Size) -> Rect {
    let margin = framing.margin_for(face.longer_side());
    let shape = f64::from(framing.size[0]) / f64::from(framing.size[1]);
    let wanted = f64::from(face.height + margin).max(f64::from(face.width + margin) / shape);
    let height = wanted.min(picture.height as f64).min(picture.width as f64 / shape);
    let width = height * shape;
    let start = |middle: f32, length: f64, room: usize| {
        (f64::from(middle) - length / 2.0).min(room as f64 - length).max(0.0)
    };
    let left = start(face.center().x, width, picture.width);
    let top = start(face.center().y, height, picture.height);
    Rect { left, top, right: left + width, bottom: top + height }
}
