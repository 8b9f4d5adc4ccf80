//! What runs the networks. The cascade asks two things of it: to scan a level of the pyramid
//! with P, and to inspect rectangles with R or O.

mod batch;
pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod second_look;
#[cfg(feature = "tract")]
pub(crate) mod tract;

use std::ops::Range;

#[cfg(feature = "gpu")]
pub(crate) use batch::OnHits;
pub(crate) use batch::{Batch, InTurn, Inspection, Scan};
pub(crate) use second_look::{Looks, SecondLook};

use crate::geometry::{Rect, Size};
use crate::imaging::View;
use crate::model::Stage;
use crate::{BoundingBox, Point, Result};

/// The logarithm of the most that a box may exceed the square that it was seen in.
const LARGEST_GROWTH: f32 = 2.0;

pub(crate) enum Runner {
    Host(Box<dyn Networks>),
    #[cfg(feature = "gpu")]
    Device(Box<gpu::Gpu>),
}

pub(crate) trait Networks: Send + Sync {
    /// Does ahead of time what the first run would otherwise do.
    fn prepare(&self) {}

    /// The cells of a level whose logit is at least `floor`, in an order that never varies.
    fn scan(&self, image: &View, level: Level, floor: f32) -> Result<Vec<Hit>>;

    /// The rectangles whose logit is over `floor`, in their order.
    fn inspect(
        &self,
        stage: Stage,
        image: &View,
        crops: &[Rect],
        floor: f32,
    ) -> Result<Vec<Passed>>;
}

/// P's input at one scale: a region of the image, resampled to a size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Level {
    pub region: Rect,
    pub size: Size,
}

impl Level {
    /// The part of the image under some of the level's pixels.
    pub fn part(&self, columns: Range<usize>, rows: Range<usize>) -> Rect {
        let Self { region, size } = self;
        let x = |column: usize| region.left + column as f64 * region.width() / size.width as f64;
        let y = |row: usize| region.top + row as f64 * region.height() / size.height as f64;
        Rect {
            left: x(columns.start),
            top: y(rows.start),
            right: x(columns.end),
            bottom: y(rows.end),
        }
    }
}

/// A place of P's window that may hold a face.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub column: usize,
    pub row: usize,
    pub verdict: Verdict,
}

/// A rectangle that may hold a face.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Passed {
    /// Its place among those that were inspected.
    pub crop: usize,
    pub verdict: Verdict,
}

/// What a network said of one square. The model's scheme gives the numbers their meaning.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Verdict {
    pub logit: f32,
    pub place: [f32; 4],
    /// Five x, then five y, as shares of the square from its top left. Only O gives them.
    pub landmarks: [f32; 10],
}

impl Verdict {
    /// From the logit and then the other heads' outputs.
    pub fn new(outputs: impl IntoIterator<Item = f32>) -> Self {
        let mut verdict = Self::default();
        let Self { logit, place, landmarks } = &mut verdict;
        for (slot, output) in [logit].into_iter().chain(place).chain(landmarks).zip(outputs) {
            *slot = output;
        }
        verdict
    }

    /// In model format 2, the place is a centre and the logarithms of a width and a height.
    pub fn box_in(&self, square: Rect) -> BoundingBox {
        let square = square.bounding_box();
        let [right, down, log_width, log_height] = self.place;
        let center = Point {
            x: square.center().x + right * square.width,
            y: square.center().y + down * square.height,
        };
        let width = square.width * log_width.min(LARGEST_GROWTH).exp();
        let height = square.height * log_height.min(LARGEST_GROWTH).exp();
        BoundingBox::around(center, width, height)
    }
}
