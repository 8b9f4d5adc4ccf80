//! A face's fine features. Light and outline are taken out, as any two faces have those in common.

use super::scene::{Moments, Scene};
use crate::{BoundingBox, Point};

/// Samples along a side, for a face that has that many pixels.
const MOST_SAMPLES: usize = 20;
const FEWEST_SAMPLES: usize = 8;
/// The square's side over the face's. The background must stay out of it.
const INNER: f32 = 0.9;
/// In samples: how far two may be out of line, and how far around each the mean is taken from it.
const SLACK: usize = 2;
const BLUR: usize = 3;
/// In squared grey levels. Fainter features than this are alike.
const FLATNESS: f64 = 1.0;

/// Where samples are taken, about some centre.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    side: usize,
    /// In the frame's pixels.
    spacing: f32,
}

/// A grid's samples, with [`SLACK`] more on each side. Those outside the frame are `None`.
pub(super) struct Detail {
    samples: Vec<Option<f32>>,
    pub grid: Grid,
}

impl Grid {
    pub fn over(face: BoundingBox, scene: &Scene) -> Self {
        let length = INNER * face.longer_side();
        let side = ((length / scene.finest_step()) as usize).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        Self { side, spacing: length / side as f32 }
    }

    fn width(self) -> usize {
        self.side + 2 * SLACK
    }
}

impl Detail {
    pub fn new(grid: Grid, center: Point, scene: &Scene) -> Self {
        let width = grid.width();
        let samples = scene.samples(center, width, grid.spacing);
        let blurred = blurred_and_transposed(&blurred_and_transposed(&samples, width), width);
        let samples = samples.iter().zip(blurred).map(|(own, mean)| Some((*own)? - mean?));
        Self { samples: samples.collect(), grid }
    }

    /// A correlation with another on the same grid, where they line up best.
    pub fn likeness(&self, other: &Self) -> f32 {
        correlation(self.middle(), other.lined_up_with(self))
    }

    /// Its samples without the slack.
    pub fn middle(&self) -> impl Iterator<Item = Option<f32>> + Clone {
        self.square_from(SLACK, SLACK)
    }

    /// Those of its samples that fit another's middle best.
    pub fn lined_up_with(&self, other: &Self) -> impl Iterator<Item = Option<f32>> + Clone {
        let corners = (0..=2 * SLACK).flat_map(|top| (0..=2 * SLACK).map(move |left| (left, top)));
        let fits = corners.map(|(left, top)| {
            (correlation(other.middle(), self.square_from(left, top)), left, top)
        });
        let (_, left, top) = fits.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are corners");
        self.square_from(left, top)
    }

    /// The root of its samples' mean square.
    pub fn contrast(&self) -> f32 {
        let (sum, count) = self
            .middle()
            .flatten()
            .fold((0.0, 0.0), |(sum, count), value| (sum + value * value, count + 1.0));
        (sum / f32::max(count, 1.0)).sqrt()
    }

    fn square_from(
        &self,
        left: usize,
        top: usize,
    ) -> impl Iterator<Item = Option<f32>> + Clone + use<'_> {
        let side = self.grid.side;
        let rows = self.samples.chunks_exact(self.grid.width()).skip(top).take(side);
        rows.flat_map(move |row| row[left..][..side].iter().copied())
    }
}

pub(super) fn correlation(
    first: impl Iterator<Item = Option<f32>>,
    second: impl Iterator<Item = Option<f32>>,
) -> f32 {
    let mut moments = Moments::default();
    for (a, b) in first.zip(second).filter_map(|(a, b)| a.zip(b)) {
        moments.add(a.into(), b.into());
    }
    moments.correlation(FLATNESS)
}

/// Along its rows. Twice makes a box blur of a square.
fn blurred_and_transposed(samples: &[Option<f32>], width: usize) -> Vec<Option<f32>> {
    let mut blurred = vec![None; samples.len()];
    // Of the samples before each place in a row.
    let mut sums = vec![0.0; width + 1];
    let mut counts = vec![0.0; width + 1];
    for (y, row) in samples.chunks_exact(width).enumerate() {
        for (x, sample) in row.iter().enumerate() {
            sums[x + 1] = sums[x] + sample.unwrap_or(0.0);
            counts[x + 1] = counts[x] + f32::from(sample.is_some());
        }
        for (x, sample) in row.iter().enumerate() {
            let start = x.saturating_sub(BLUR);
            let end = width.min(x + BLUR + 1);
            let mean = (sums[end] - sums[start]) / (counts[end] - counts[start]);
            blurred[x * width + y] = sample.and(Some(mean));
        }
    }
    blurred
}
