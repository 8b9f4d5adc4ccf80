//! Searches a batch of images at the quarter turns that they need.

use super::Detector;
use crate::Result;
use crate::cascade::{FaceSizes, Found, Limits, Pyramid, Search, Start, Timings, likely_turns};
use crate::geometry::Turn;
use crate::imaging::{Prepared, View};
use crate::model::{logit, probability};

/// A skim looks for faces from this many pixels. Smaller ones cost most of a search.
const SKIMMED_FACE: f64 = 16.0;
/// In logits, for P and R. Only sure faces count at a turn that is not the photo's own.
const SKIM_STRICTNESS: f32 = 2.0;

/// One image's faces, each in the coordinates of its turn.
pub(super) type ByTurn = Vec<(Turn, Vec<Found>)>;

#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub image: usize,
    pub turn: Turn,
    pub start: Start<'a>,
}

pub(super) struct Searcher<'a> {
    pub detector: &'a Detector,
    pub prepared: &'a [&'a Prepared<'a>],
    pub found: &'a mut [ByTurn],
    pub timings: &'a mut Timings,
}

impl Searcher<'_> {
    /// Most photos are upright. So the other turns are skimmed, and searched in full only where
    /// that suggests that the photo lies their way.
    pub fn search_likely_turns(&mut self, starts: &[Start]) -> Result<()> {
        let thresholds @ [propose, refine, output] = self.detector.options.thresholds;
        let whole = |image: usize, turn| Wanted { image, turn, start: starts[image] };
        let upright = (0..starts.len()).map(|image| whole(image, Turn::default()));
        self.search(&Vec::from_iter(upright), thresholds)?;

        let mut pyramids = Vec::new();
        for (image, start) in starts.iter().enumerate() {
            if let Start::Pyramid(pyramid) = start {
                pyramids.push((image, self.skim_of(image, pyramid)?));
            }
        }
        let skims = pyramids.iter().flat_map(|(image, pyramid)| {
            let start = Start::Pyramid(pyramid);
            Turn::ALL[1..].iter().map(move |&turn| Wanted { image: *image, turn, start })
        });
        let stricter = |threshold| probability(logit(threshold) + SKIM_STRICTNESS);
        self.search(&Vec::from_iter(skims), [stricter(propose), stricter(refine), output])?;

        let likely =
            self.found.iter().enumerate().flat_map(|(image, by_turn)| {
                likely_turns(by_turn).map(move |turn| whole(image, turn))
            });
        self.search(&Vec::from_iter(likely), thresholds)
    }

    /// What it finds takes the place of anything found before at the same turn.
    pub fn search(&mut self, wanted: &[Wanted], thresholds: [f32; 3]) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let Detector { cascade, model, options, cancel, .. } = self.detector;
        let mut searches = Vec::new();
        for (number, turns) in wanted.chunk_by(|a, b| a.image == b.image).enumerate() {
            let Prepared { mipmaps, scaling } = self.prepared[turns[0].image];
            searches.extend(turns.iter().map(|&Wanted { turn, start, .. }| {
                let image = View {
                    mipmaps,
                    number,
                    scaling: *scaling,
                    turn,
                    is_mirrored: false,
                    oversampling: model.scheme().oversampling(),
                    cancel,
                };
                Search { image, start }
            }));
        }
        let limits = Limits::new(thresholds, options.suppression);
        for (wanted, faces) in wanted.iter().zip(cascade.run(&searches, limits, self.timings)?) {
            let by_turn = &mut self.found[wanted.image];
            match by_turn.iter_mut().find(|(turn, _)| *turn == wanted.turn) {
                Some((_, skimmed)) => *skimmed = faces,
                None => by_turn.push((wanted.turn, faces)),
            }
        }
        Ok(())
    }

    fn skim_of(&self, image: usize, whole: &Pyramid) -> Result<Pyramid> {
        let size = self.prepared[image].size();
        let smallest = whole.faces.smallest.max(SKIMMED_FACE.min(whole.faces.largest));
        let skim = self.detector.pyramid_for(size, FaceSizes { smallest, ..whole.faces })?;
        // A tiny image has no coarser level.
        if skim.scales.is_empty() { self.detector.pyramid_for(size, whole.faces) } else { Ok(skim) }
    }
}
