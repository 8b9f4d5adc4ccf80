//! What the picture as a whole does from frame to frame: it pans, or it cuts to another shot.

use std::collections::VecDeque;
use std::sync::Arc;

use super::scene::{Change, Scene};
use crate::imaging::Mipmaps;
use crate::simd::Isa;
use crate::{Pixels, Point};

/// A cut brings at least this much novelty, and this many times what the shot has been having.
const CUT_NOVELTY: f32 = 0.22;
const CUT_SURPRISE: f32 = 2.5;
/// The weight of the latest frame in what a shot has been having.
const NOVELTY_RENEWAL: f32 = 0.4;
/// If this share of the picture's detail stays as it was, the rest was covered or uncovered.
const LEFT_BY_A_COVER: f32 = 0.25;
/// In seconds: how far apart the frames are that it remembers of a shot, and for how long.
const MEMORY_STEP: f64 = 0.06;
pub(super) const MEMORY: f64 = 2.4;

/// What is kept of a frame.
#[derive(Clone)]
pub(crate) struct Moment {
    pub(super) scene: Arc<Scene>,
    pub time: f64,
    /// Since the frame before. `None` at a cut.
    pub pan: Option<Point>,
}

#[derive(Default)]
pub(crate) struct Camera {
    previous: Option<Moment>,
    usual_novelty: f32,
    /// Frames of this shot, oldest first, each with the pan since then.
    remembered: VecDeque<(Moment, Point)>,
}

impl Camera {
    /// In seconds, from the latest frame.
    pub(super) fn elapsed(&self, time: f64) -> f64 {
        self.previous.as_ref().map_or(0.0, |previous| time - previous.time)
    }

    /// A new size, or an earlier time, is a cut.
    pub fn see(&mut self, mut moment: Moment) -> Moment {
        moment.pan = self.pan_to(&moment);
        self.remember(&moment);
        self.previous.insert(moment).clone()
    }

    pub(super) fn remembers(&self, latest: &Moment) -> bool {
        self.remembered.back().is_some_and(|(own, _)| Arc::ptr_eq(&own.scene, &latest.scene))
    }

    /// The remembered frame that is nearest to a time, and the pan since then.
    pub(super) fn about(&self, time: f64) -> Option<(&Moment, Point)> {
        let distance = |(moment, _): &&(Moment, Point)| (moment.time - time).abs();
        let (moment, pan) =
            self.remembered.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some((moment, *pan))
    }

    fn remember(&mut self, now: &Moment) {
        self.remembered.retain_mut(|(moment, pan)| {
            *pan = pan.plus(now.pan.unwrap_or_default());
            now.pan.is_some() && now.time - moment.time <= MEMORY + MEMORY_STEP
        });
        if self.remembered.back().is_none_or(|(latest, _)| now.time - latest.time >= MEMORY_STEP) {
            self.remembered.push_back((now.clone(), Point::default()));
        }
    }

    fn pan_to(&mut self, now: &Moment) -> Option<Point> {
        let before = self.previous.as_ref()?;
        if before.scene.size != now.scene.size || now.time < before.time {
            return None;
        }
        let Change { pan, novelty } = now.scene.change_since(&before.scene);
        // A whip of the camera brings novelty too, but over several frames.
        let is_sudden = novelty > CUT_NOVELTY.max(CUT_SURPRISE * self.usual_novelty);
        self.usual_novelty += NOVELTY_RENEWAL * (novelty.min(CUT_NOVELTY) - self.usual_novelty);
        if !is_sudden {
            return Some(pan);
        }
        // A cover may have misled the search for the pan.
        let mut pans = [pan, before.pan.unwrap_or_default()].into_iter();
        pans.find(|&pan| now.scene.unchanged_share(&before.scene, pan) >= LEFT_BY_A_COVER)
    }
}

impl Moment {
    /// With no frame before it.
    pub fn alone(frame: Pixels, time: f64) -> Self {
        Self::of_mipmaps(&Mipmaps::new(frame, Isa::selected()), time)
    }

    pub(super) fn of_mipmaps(frame: &Mipmaps, time: f64) -> Self {
        Self { scene: Arc::new(Scene::new(frame)), time, pan: None }
    }

    pub fn bytes(&self) -> usize {
        self.scene.bytes()
    }
}
