//! From pixels to faces, for one image or a batch of them.

use super::turns::{ByTurn, Searcher, Wanted};
use super::{Detection, Detector, Face, Options};
use crate::cascade::{Doubt, FaceSizes, Found, Pyramid, Start, Timings, merge_turns};
use crate::error::contain_panic;
use crate::geometry::{Size, Turn};
use crate::imaging::{Mipmaps, Prepared, Scaling};
use crate::model::short_of_certain;
use crate::photo::check_pixel_limit;
use crate::{Photo, Pixels, Result};

/// A GPU's batch has at most so many images, and ends when it has so many pixels.
const MOST_IN_A_BATCH: usize = 16;
const BATCH_PIXELS: u64 = 16 << 20;

impl Detector {
    /// Whether a batch with so many images and pixels is large enough. On the host, one image is.
    pub(crate) fn fills_a_batch(&self, images: usize, pixels: u64) -> bool {
        self.cascade.is_on_host() || images >= MOST_IN_A_BATCH || pixels >= BATCH_PIXELS
    }

    pub(crate) fn takes_batches(&self) -> bool {
        !self.cascade.is_on_host()
    }

    /// The first detection has the timings of them all.
    pub(crate) fn detect_together(&self, images: &[Pixels]) -> Result<Vec<Detection>> {
        let pyramids: Vec<Pyramid> =
            images.iter().map(|image| self.pyramid(image.size())).collect::<Result<_>>()?;
        let starts = pyramids.iter().map(Start::Pyramid);
        self.run(&images.iter().copied().zip(starts).collect::<Vec<_>>())
    }

    pub(crate) fn pyramid(&self, size: Size) -> Result<Pyramid> {
        let Options { min_face, max_face, max_pixels, .. } = self.options;
        check_pixel_limit(size, max_pixels)?;
        let faces = FaceSizes {
            smallest: min_face.pixels(size.shorter_side()),
            largest: max_face.map_or(f64::INFINITY, |face| face.pixels(size.shorter_side())),
        };
        self.pyramid_for(size, faces)
    }

    pub(super) fn pyramid_for(&self, size: Size, faces: FaceSizes) -> Result<Pyramid> {
        let most_pixels = self.options.max_pixels.max(Photo::DEFAULT_MAX_PIXELS);
        let sweep = self.model.scheme().sweep();
        Pyramid::new(size, faces, sweep, self.options.scale_factor, most_pixels)
    }

    pub(super) fn run(&self, images: &[(Pixels, Start)]) -> Result<Vec<Detection>> {
        self.in_pool(|| {
            let mut timings = self.start_timings(images.len());
            let each = images.iter().map(|&(pixels, start)| self.prepare_for(pixels, start));
            let prepared: Vec<Prepared> =
                timings.prepare.measure(|| contain_panic(|| Ok(each.collect())))?;
            let starts = images.iter().map(|&(_, start)| start);
            self.run_prepared(&Vec::from_iter(prepared.iter().zip(starts)), timings)
        })
    }

    /// Only as far as this search needs. A GPU makes its own mipmaps.
    fn prepare_for<'a>(&self, pixels: Pixels<'a>, start: Start) -> Prepared<'a> {
        let unhalved = |scaling| Prepared { mipmaps: Mipmaps::none(pixels), scaling };
        if !start.has_work(pixels.size()) {
            unhalved(Scaling::FIXED)
        } else if self.cascade.is_on_host() {
            self.prepare(pixels)
        } else {
            unhalved(Scaling::choose(pixels, self.options.prewhiten))
        }
    }

    pub(crate) fn start_timings(&self, photos: usize) -> Timings {
        Timings { photos, ..Timings::start(self.options.is_timed) }
    }

    /// On the current pool.
    pub(crate) fn prepare<'a>(&self, pixels: Pixels<'a>) -> Prepared<'a> {
        let (mipmaps, scaling) = rayon::join(
            || Mipmaps::new(pixels, self.isa),
            || Scaling::choose(pixels, self.options.prewhiten),
        );
        Prepared { mipmaps, scaling }
    }

    /// On the current pool. Its timings count no photo.
    pub(crate) fn detect_prepared(&self, image: &Prepared, start: Start) -> Result<Detection> {
        Ok(self.run_prepared(&[(image, start)], self.start_timings(0))?.swap_remove(0))
    }

    fn run_prepared(
        &self,
        images: &[(&Prepared, Start)],
        mut timings: Timings,
    ) -> Result<Vec<Detection>> {
        let has_work = |(image, start): &(&Prepared, Start)| start.has_work(image.size());
        let to_search: Vec<(&Prepared, Start)> = images.iter().copied().filter(has_work).collect();
        let mut found = contain_panic(|| self.find(&to_search, &mut timings))?.into_iter();
        let detections = images.iter().map(|image| Detection {
            width: image.0.mipmaps.full().width(),
            height: image.0.mipmaps.full().height(),
            faces: if has_work(image) { found.next().unwrap_or_default() } else { Vec::new() },
            warnings: Vec::new(),
            timings: std::mem::take(&mut timings),
        });
        Ok(detections.collect())
    }

    fn find(&self, images: &[(&Prepared, Start)], timings: &mut Timings) -> Result<Vec<Vec<Face>>> {
        if images.is_empty() {
            return Ok(Vec::new());
        }
        let (prepared, starts): (Vec<&Prepared>, Vec<Start>) = images.iter().copied().unzip();
        let mut found = vec![ByTurn::new(); images.len()];
        let mut searcher =
            Searcher { detector: self, prepared: &prepared, found: &mut found, timings };
        if self.skims_turns() {
            searcher.search_likely_turns(&starts)?;
        } else {
            let wanted = (0..).zip(starts).flat_map(|(image, start)| {
                self.turns(start).iter().map(move |&turn| Wanted { image, turn, start })
            });
            searcher.search(&Vec::from_iter(wanted), self.options.thresholds)?;
        }
        let both = prepared.iter().zip(&found);
        both.map(|(image, by_turn)| self.faces(by_turn, image.size())).collect()
    }

    fn skims_turns(&self) -> bool {
        self.options.any_rotation
            && self.options.is_for_hiding
            && self.model.scheme().is_calibrated()
    }

    fn turns(&self, start: Start) -> &'static [Turn] {
        let is_turned = self.options.any_rotation && matches!(start, Start::Pyramid(_));
        if is_turned { &Turn::ALL } else { &Turn::ALL[..1] }
    }

    fn faces(&self, by_turn: &[(Turn, Vec<Found>)], size: Size) -> Result<Vec<Face>> {
        let is_turned = by_turn.len() > 1;
        let mut faces = Vec::new();
        let [.., threshold] = self.options.thresholds;
        let is_calibrated = self.model.scheme().is_calibrated();
        let doubt = is_calibrated
            .then_some(Doubt { threshold, trusts_upright: self.options.is_for_hiding });
        for (turn, mut found) in merge_turns(by_turn, size, doubt)? {
            if is_calibrated {
                found.logit = short_of_certain(found.logit);
            }
            faces.extend(Face::inside(
                size,
                found,
                is_turned.then_some(turn),
                self.options.clips_boxes,
            ));
        }
        faces.retain(|face| face.confidence >= self.options.min_confidence);
        Ok(self.options.select.apply(faces, size, |face| (face.bbox, face.confidence)))
    }
}
