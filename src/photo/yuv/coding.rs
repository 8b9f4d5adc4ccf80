//! How colours are coded as Y, U and V, in fixed-point arithmetic.

use super::YuvMatrix;

/// The weights are whole numbers of this many binary places.
const PLACES: u32 = 14;
/// U and V for grey.
pub(super) const NEUTRAL: i32 = 128;

pub(super) type Rgb = [u8; 3];

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Coding {
    pub matrix: YuvMatrix,
    pub is_full_range: bool,
}

/// A weighted sum of three samples, and a constant.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    weights: [i32; 3],
    offset: i32,
}

impl Mix {
    /// It gives `result` for the samples in `origin`.
    pub fn new(weights: [f32; 3], origin: [i32; 3], result: i32) -> Self {
        let weights = weights.map(|weight| (weight * (1 << PLACES) as f32).round() as i32);
        let half = 1 << (PLACES - 1);
        Self {
            weights,
            offset: (result << PLACES) + half - Self { weights, offset: 0 }.sum(origin),
        }
    }

    #[inline(always)]
    pub fn sum(self, [a, b, c]: [i32; 3]) -> i32 {
        self.weights[0] * a + self.weights[1] * b + self.weights[2] * c + self.offset
    }

    /// The mean of two pixels' sums, at the cost of one.
    #[inline(always)]
    pub fn mean_sum(self, first: [u8; 3], second: [u8; 3]) -> i32 {
        let both = [0, 1, 2].map(|colour| i32::from(first[colour]) + i32::from(second[colour]));
        (self.sum(both) + self.offset) / 2
    }

    #[inline(always)]
    pub fn of(self, [a, b, c]: [u8; 3]) -> u8 {
        to_byte(self.sum([a.into(), b.into(), c.into()]))
    }
}

#[inline(always)]
pub(super) fn to_byte(sum: i32) -> u8 {
    (sum >> PLACES).clamp(0, 255) as u8
}

impl Coding {
    /// Y for black, and the shares of a byte's range that Y takes, and U and V.
    pub(super) fn range(self) -> (i32, f32, f32) {
        if self.is_full_range { (0, 1.0, 1.0) } else { (16, 219.0 / 255.0, 224.0 / 255.0) }
    }
}
