//! Maps from a photo's coordinates to a crop's.

use super::Point;

/// A [`Point`] in double precision.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Place {
    pub x: f64,
    pub y: f64,
}

impl From<Point> for Place {
    fn from(point: Point) -> Self {
        Self { x: point.x.into(), y: point.y.into() }
    }
}

/// An affine map as the first two rows of its matrix.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Affine(pub [[f64; 3]; 2]);

impl Affine {
    /// Scales and turns by the complex number `a + bi`, taking `from` to `to`.
    pub fn similarity(a: f64, b: f64, from: Place, to: Place) -> Self {
        let turned = Self([[a, -b, 0.0], [b, a, 0.0]]).apply(from);
        Self([[a, -b, to.x - turned.x], [b, a, to.y - turned.y]])
    }

    /// The similarity that brings `from` closest to `to`, in the least-squares sense.
    pub fn fit_similarity(from: [Place; 5], to: [Place; 5]) -> Self {
        let source = mean(from);
        let target = mean(to);
        let mut dot = 0.0;
        let mut cross = 0.0;
        let mut spread = 0.0;
        for (from, to) in from.into_iter().zip(to) {
            let from = Place { x: from.x - source.x, y: from.y - source.y };
            let to = Place { x: to.x - target.x, y: to.y - target.y };
            dot += from.x * to.x + from.y * to.y;
            cross += from.x * to.y - from.y * to.x;
            spread += from.x * from.x + from.y * from.y;
        }
        Self::similarity(dot / spread, cross / spread, source, target)
    }

    pub fn apply(&self, place: Place) -> Place {
        let [x, y] = self.0.map(|[a, b, shift]| a * place.x + b * place.y + shift);
        Place { x, y }
    }

    pub fn inverse(&self) -> Option<Self> {
        let [[a, b, x], [c, d, y]] = self.0;
        let rows = [[d, -b, b * y - d * x], [-c, a, c * x - a * y]];
        let rows = rows.map(|row| row.map(|value| value / (a * d - b * c)));
        rows.as_flattened().iter().all(|value| value.is_finite()).then_some(Self(rows))
    }
}

fn mean(places: [Place; 5]) -> Place {
    Place {
        x: places.iter().map(|place| place.x / 5.0).sum(),
        y: places.iter().map(|place| place.y / 5.0).sum(),
    }
}
