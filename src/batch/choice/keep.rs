//! How a user names one face of an input.

use std::fmt;
use std::str::FromStr;

use crate::render::Mark;
use crate::{Error, Point, Result};

/// A face to spare, or to hide alone. It parses from `largest`, `120,80`, `120,80@2.5`,
/// `120,80@1:05` or `track:3`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// The one with the largest box.
    Largest,
    /// The one whose box holds this point. Of several, the one whose centre is nearest.
    At(Point),
    /// The one that is at this point at this time, in seconds.
    AtTime(Point, f64),
    /// A video's track.
    Track(u64),
}

impl Keep {
    pub(super) fn time(self) -> Option<f64> {
        if let Self::AtTime(_, time) = self { Some(time) } else { None }
    }

    /// Which of one frame's faces it means.
    pub(super) fn among(self, marks: &[Mark]) -> Option<usize> {
        nearest(marks, |mark| match self {
            Self::Largest => Some(-mark.bbox.area()),
            Self::At(point) | Self::AtTime(point, _) => {
                mark.bbox.contains(point).then(|| mark.bbox.center().distance(point))
            }
            Self::Track(track) => (mark.track == Some(track)).then_some(0.0),
        })
    }
}

pub(super) fn nearest(marks: &[Mark], distance: impl Fn(&Mark) -> Option<f32>) -> Option<usize> {
    let distances = marks.iter().enumerate().filter_map(|(at, mark)| Some((at, distance(mark)?)));
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}

impl FromStr for Keep {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let keep = if let Some(track) = text.strip_prefix("track:") {
            track.trim().parse().ok().map(Self::Track)
        } else if let Some((place, time)) = text.split_once('@') {
            point(place).zip(seconds(time)).map(|(point, time)| Self::AtTime(point, time))
        } else if text == "largest" {
            Some(Self::Largest)
        } else {
            point(text).map(Self::At)
        };
        keep.ok_or_else(|| {
            error!(
                InvalidOption,
                "{text:?} is not largest, a point like 120,80, a point and a time like \
                 120,80@1:05, or a track like track:3"
            )
        })
    }
}

fn point(text: &str) -> Option<Point> {
    let number = |part: &str| part.trim().parse::<f32>().ok().filter(|value| value.is_finite());
    let (x, y) = text.split_once(',')?;
    Some(Point { x: number(x)?, y: number(y)? })
}

/// From `65.5`, `1:05.5` or `0:01:05.5`.
fn seconds(text: &str) -> Option<f64> {
    let parts: Vec<f64> =
        text.split(':').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    let is_on_a_clock = parts[1..].iter().all(|part| (0.0..60.0).contains(part));
    let total = parts.iter().fold(0.0, |total, part| 60.0 * total + part);
    let is_valid = parts.len() <= 3 && parts[0].is_sign_positive() && total.is_finite();
    (is_valid && is_on_a_clock).then_some(total)
}

impl fmt::Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Largest => f.write_str("largest"),
            Self::At(Point { x, y }) => write!(f, "{x},{y}"),
            Self::AtTime(Point { x, y }, time) => write!(f, "{x},{y}@{time}"),
            Self::Track(track) => write!(f, "track:{track}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_in_seconds_or_as_on_a_clock() {
        let time = |text: &str| format!("1,2@{text}").parse::<Keep>().ok().and_then(Keep::time);
        for text in ["3665.5", "61:05.5", "1:01:05.5"] {
            assert_eq!(time(text), Some(3665.5));
        }
        for text in ["", "-1", "-0:30", "1:60", "1:-5", "nan", "inf", "1:1:1:1", "5s"] {
            assert_eq!(time(text), None, "{text}");
        }
    }
}
