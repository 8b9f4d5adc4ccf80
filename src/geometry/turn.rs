//! Quarter turns of an image.

use super::{Rect, Size};

/// Clockwise quarter turns that make an image's faces upright.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Turn(u8);

impl Turn {
    pub const ALL: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];

    pub fn quarters(self) -> usize {
        self.0.into()
    }

    /// How far clockwise from upright those faces lie.
    pub fn face_degrees(self) -> u16 {
        (4 - u16::from(self.0)) % 4 * 90
    }

    /// An image's size after the turn, or before it.
    pub fn size(self, size: Size) -> Size {
        if self.0.is_multiple_of(2) {
            size
        } else {
            Size { width: size.height, height: size.width }
        }
    }

    /// A point of the turned image, in the original of this size.
    pub fn undo(self, x: f64, y: f64, original: Size) -> (f64, f64) {
        let width = original.width as f64;
        let height = original.height as f64;
        match self.0 {
            0 => (x, y),
            1 => (y, height - x),
            2 => (width - x, height - y),
            _ => (width - y, x),
        }
    }

    pub fn undo_rect(self, rect: Rect, original: Size) -> Rect {
        let (x1, y1) = self.undo(rect.left, rect.top, original);
        let (x2, y2) = self.undo(rect.right, rect.bottom, original);
        Rect { left: x1.min(x2), top: y1.min(y2), right: x1.max(x2), bottom: y1.max(y2) }
    }
}
