//! Follows a box that was drawn by hand on one frame of a video, both ways through its shot.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::render::Mark;
use crate::report::GivenFrames;
use crate::track::{Camera, Moment, TemplateTracker};
use crate::video::{Clip, Fidelity, Frames};
use crate::{BoundingBox, Cancel, Point, Result};

/// Boxes with this IoU are on one face.
const SAME_FACE: f32 = 0.3;
/// A video is played backwards in stretches whose small pictures take this many bytes.
const MOST_BYTES: usize = 128 << 20;
/// In seconds: how far before a stretch its decoding starts. Not every file can seek exactly.
const LEADS: [f64; 3] = [0.5, 30.0, f64::INFINITY];

/// By the number of their frame.
pub(super) type Marks = BTreeMap<u64, Vec<Mark>>;

struct Following<'a> {
    clip: &'a Arc<Clip>,
    cancel: &'a Cancel,
    given: &'a GivenFrames,
    drawn: Marks,
    active: Vec<(Mark, TemplateTracker)>,
    followed: Marks,
}

/// What is remembered of every frame on the way forwards.
#[derive(Default)]
struct Timeline {
    times: Vec<f64>,
    pans: Vec<Option<Point>>,
    frames_in_a_stretch: usize,
}

/// The boxes that other frames gain.
pub(super) fn follow(given: &GivenFrames, clip: &Arc<Clip>, cancel: &Cancel) -> Result<Marks> {
    let mut drawn = Marks::new();
    for (frame, faces) in given.iter() {
        // One that is in the frame before or after too is followed by hand already.
        let neighbours = [frame.wrapping_sub(1), frame.saturating_add(1)];
        let is_alone =
            |mark: &&Mark| !neighbours.iter().any(|&own| is_drawn_at(given, own, mark.bbox));
        for mark in faces.marks().iter().filter(|mark| is_drawn(mark)).filter(is_alone) {
            drawn.entry(frame).or_default().push(*mark);
        }
    }
    if drawn.is_empty() {
        return Ok(drawn);
    }
    let mut following =
        Following { clip, cancel, given, drawn, active: Vec::new(), followed: Marks::new() };
    let timeline = following.forwards()?;
    following.backwards(&timeline)?;
    Ok(following.followed)
}

fn is_drawn(mark: &Mark) -> bool {
    mark.confidence.is_none() && !mark.keep
}

fn is_drawn_at(given: &GivenFrames, frame: u64, place: BoundingBox) -> bool {
    let mut marks = given.get(frame).into_iter().flat_map(|faces| faces.marks());
    marks.any(|mark| is_drawn(mark) && mark.bbox.iou(&place) >= SAME_FACE)
}

impl Following<'_> {
    fn forwards(&mut self) -> Result<Timeline> {
        let mut timeline = Timeline::default();
        let mut camera = Camera::default();
        for frame in Frames::of(self.clip.clone(), Fidelity::Shown, self.cancel)? {
            let frame = frame?;
            if self.active.is_empty() && self.drawn.range(frame.number..).next().is_none() {
                break;
            }
            let moment = camera.see(frame.photo.pixels(), frame.time);
            self.step(frame.number, &moment, moment.pan);
            timeline.times.push(moment.time);
            timeline.pans.push(moment.pan);
            timeline.frames_in_a_stretch = MOST_BYTES.div_ceil(moment.bytes());
        }
        self.active.clear();
        Ok(timeline)
    }

    fn backwards(&mut self, timeline: &Timeline) -> Result<()> {
        let mut end = timeline.times.len();
        while end > 0 {
            if self.active.is_empty() {
                let Some((&frame, _)) = self.drawn.range(..end as u64).next_back() else { break };
                end = frame as usize + 1;
            }
            let start = end.saturating_sub(timeline.frames_in_a_stretch);
            let moments = self.stretch(&timeline.times[start..end])?;
            for (number, moment) in (start..end).zip(moments).rev() {
                let pan = timeline.pans.get(number + 1).copied().flatten();
                self.step(number as u64, &moment, pan.map(|pan| pan.times(-1.0)));
            }
            end = start;
        }
        Ok(())
    }

    /// `pan` is `None` at a cut.
    fn step(&mut self, frame: u64, moment: &Moment, pan: Option<Point>) {
        self.active.retain_mut(|(mark, template)| {
            let Some(pan) = pan else { return false };
            template.advance(moment, pan);
            let reach = template.reach(self.clip.size());
            // From another drawn box on, that one is followed.
            let Some(bbox) = reach.filter(|&own| !is_drawn_at(self.given, frame, own)) else {
                return false;
            };
            let followed = Mark { track: mark.track, is_filled: true, ..bbox.into() };
            self.followed.entry(frame).or_default().push(followed);
            true
        });
        for mark in self.drawn.get(&frame).into_iter().flatten() {
            let visible = mark.bbox.clipped(self.clip.size());
            self.active.extend(visible.map(|bbox| (*mark, TemplateTracker::of_box(bbox, moment))));
        }
    }

    /// The frames at these times, which follow one another.
    fn stretch(&self, times: &[f64]) -> Result<Vec<Moment>> {
        for lead in LEADS {
            let mut moments = Vec::new();
            for frame in Frames::from_about(times[0] - lead, self.clip.clone(), self.cancel)? {
                match frame {
                    Ok(frame) if frame.time < times[0] => continue,
                    Ok(frame) if frame.time == times[moments.len()] => {
                        moments.push(Moment::alone(frame.photo.pixels(), frame.time));
                    }
                    _ => break,
                }
                if moments.len() == times.len() {
                    return Ok(moments);
                }
            }
            self.cancel.check()?;
        }
        Err(error!(CorruptImage, "{}", super::NOT_THE_SAME))
    }
}
