//! Follows a box that was drawn by hand on one frame, both ways through its shot.

use std::collections::BTreeMap;

use crate::geometry::Size;
use crate::render::Mark;
use crate::report::GivenFrames;
use crate::track::{Camera, Moment, TemplateTracker};
use crate::video::{Clip, Seeker};
use crate::{BoundingBox, Cancel, Point, Result};

/// Boxes with this IoU are on one face.
const SAME_FACE: f32 = 0.3;
/// Frames are played backwards in stretches. The first has this many, since a cut may be near, and
/// they double until their small pictures take this many bytes.
const FIRST_STRETCH: u64 = 64;
const MOST_BYTES: usize = 128 << 20;

/// By the number of their frame.
pub(crate) type Marks = BTreeMap<u64, Vec<Mark>>;

/// Shows a frame to a camera. `None` past the last one.
pub(crate) type See<'a> = &'a mut dyn FnMut(u64, &mut Camera) -> Result<Option<Moment>>;
/// Takes a box that was followed to a frame, and says whether to follow it further.
pub(crate) type Place<'a> = &'a mut dyn FnMut(u64, Mark) -> bool;

/// The boxes that other frames of a video gain.
pub(super) fn follow_in(clip: &Clip, given: &GivenFrames, cancel: &Cancel) -> Result<Marks> {
    let mut drawn = Marks::new();
    for (frame, faces) in given.iter() {
        // One that is in the frame before or after too is followed already.
        let neighbours = [frame.wrapping_sub(1), frame.saturating_add(1)];
        let is_alone =
            |mark: &&Mark| !neighbours.iter().any(|&own| is_drawn_at(given, own, mark.bbox));
        for mark in faces.marks().iter().filter(|mark| is_unfollowed(mark)).filter(is_alone) {
            drawn.entry(frame).or_default().push(*mark);
        }
    }
    let mut seeker = Seeker::new(clip, Vec::new(), cancel);
    let see: See = &mut |number, camera| {
        let frame = seeker.frame(number)?;
        Ok(frame.map(|frame| camera.see(Moment::alone(frame.photo.pixels(), frame.time))))
    };
    let mut followed = Marks::new();
    let place: Place = &mut |frame, mark| {
        // From another drawn box on, that one is followed.
        let is_new = !is_drawn_at(given, frame, mark.bbox);
        followed.entry(frame).or_default().extend(is_new.then_some(mark));
        is_new
    };
    forwards(&drawn, clip.size(), see, place)?;
    backwards(&drawn, clip.size(), see, place)?;
    Ok(followed)
}

/// Whether it is a box to hide that neither a network nor a tracker placed.
pub(crate) fn is_unfollowed(mark: &Mark) -> bool {
    is_drawn(mark) && !mark.is_filled
}

fn is_drawn(mark: &Mark) -> bool {
    mark.confidence.is_none() && !mark.keep
}

fn is_drawn_at(given: &GivenFrames, frame: u64, place: BoundingBox) -> bool {
    let mut marks = given.get(frame).into_iter().flat_map(|faces| faces.marks());
    marks.any(|mark| is_drawn(mark) && mark.bbox.iou(&place) >= SAME_FACE)
}

pub(crate) fn forwards(drawn: &Marks, size: Size, see: See, place: Place) -> Result<()> {
    let mut following = Following { drawn, size, place, active: Vec::new() };
    let mut number = 0;
    while let Some((&first, _)) = drawn.range(number..).next() {
        let mut camera = Camera::default();
        number = first;
        while number == first || !following.active.is_empty() {
            let Some(moment) = see(number, &mut camera)? else { return Ok(()) };
            following.step(number, &moment, moment.pan);
            number += 1;
        }
    }
    Ok(())
}

pub(crate) fn backwards(drawn: &Marks, size: Size, see: See, place: Place) -> Result<()> {
    let mut following = Following { drawn, size, place, active: Vec::new() };
    let mut end = u64::MAX;
    let mut length = FIRST_STRETCH;
    while end > 0 {
        if following.active.is_empty() {
            let Some((&frame, _)) = drawn.range(..end).next_back() else { break };
            (end, length) = (frame + 1, FIRST_STRETCH);
        }
        let start = end.saturating_sub(length);
        let mut camera = Camera::default();
        // The frame after the stretch tells how the picture moves out of it.
        let seen = (start..=end).map_while(|number| see(number, &mut camera).transpose());
        let moments: Vec<Moment> = seen.collect::<Result<_>>()?;
        for (index, moment) in moments.iter().enumerate().take((end - start) as usize).rev() {
            let pan = moments.get(index + 1).and_then(|next| next.pan);
            following.step(start + index as u64, moment, pan.map(|pan| pan.times(-1.0)));
            length = (2 * (end - start)).min(MOST_BYTES.div_ceil(moment.bytes()) as u64);
        }
        end = start;
    }
    Ok(())
}

struct Following<'a> {
    drawn: &'a Marks,
    size: Size,
    place: Place<'a>,
    active: Vec<(Mark, TemplateTracker)>,
}

impl Following<'_> {
    /// `pan` is `None` at a cut.
    fn step(&mut self, frame: u64, moment: &Moment, pan: Option<Point>) {
        self.active.retain_mut(|(mark, template)| {
            let Some(pan) = pan else { return false };
            template.advance(moment, pan);
            template.reach(self.size).is_some_and(|bbox| {
                (self.place)(frame, Mark { track: mark.track, is_filled: true, ..bbox.into() })
            })
        });
        for mark in self.drawn.get(&frame).into_iter().flatten() {
            let visible = mark.bbox.clipped(self.size);
            self.active.extend(visible.map(|bbox| (*mark, TemplateTracker::of_box(bbox, moment))));
        }
    }
}
