//! How a video's coded pictures become those that are shown: cropped, turned, and in square pixels.

use std::path::Path;

use super::aperture::{self, Margins};
use super::probe::{Fields, SideData, Stream, Version, ratio};
use crate::Point;
use crate::geometry::Size;

/// Pixels that are this near to square are left as they are.
const NEARLY_SQUARE: f64 = 0.01;

#[derive(Clone)]
pub(crate) struct Layout {
    coded: Size,
    /// What we must crop. From 7.1 on, ffmpeg does that by itself.
    margins: Margins,
    /// `None` for an odd angle, which is left to ffmpeg.
    turn: Option<Turn>,
    is_turned_by_container: bool,
    /// Cropped and upright, as a copy has it.
    pub stored: Size,
    /// A stored pixel's width over its height.
    pub(super) pixel_shape: f64,
    pub(super) shown: Size,
}

/// Done in this order, these make any quarter turn or mirror image.
#[derive(Clone, Copy, Default, PartialEq)]
struct Turn {
    transposes: bool,
    mirrors: bool,
    flips: bool,
}

impl Layout {
    pub(super) fn of(path: &Path, video: &Stream, frame_data: &SideData, version: Version) -> Self {
        let coded = Size::new(video.width, video.height);
        let by_ffmpeg = video.side_data_list.with("crop_left").map(Margins::from);
        let margins = by_ffmpeg.or_else(|| aperture::margins(path, video.index, coded));
        let margins = margins.filter(|own| own.leave_some_of(coded)).unwrap_or_default();

        let by_container = video.side_data_list.with("displaymatrix");
        let turn = match (by_container, frame_data.with("displaymatrix")) {
            (Some(matrix), _) => Turn::of(matrix, false),
            // Before 5.0, ffprobe gives the turn in a coded picture the wrong way round.
            (None, Some(matrix)) => Turn::of(matrix, version < Version::FFMPEG_5),
            (None, None) => Some(Turn::default()),
        };
        let stored = turn.unwrap_or_default().size(margins.inside(coded));
        let coded_shape = ratio(&video.sample_aspect_ratio, ':').unwrap_or(1.0);
        let is_transposed = turn.is_some_and(|turn| turn.transposes);
        let pixel_shape = if is_transposed { coded_shape.recip() } else { coded_shape };
        Self {
            coded,
            margins: if by_ffmpeg.is_some() { Margins::default() } else { margins },
            turn,
            is_turned_by_container: by_container.is_some(),
            stored,
            pixel_shape,
            shown: in_square_pixels(stored, pixel_shape),
        }
    }

    pub(super) fn plain(size: Size) -> Self {
        Self {
            coded: size,
            margins: Margins::default(),
            turn: Some(Turn::default()),
            is_turned_by_container: false,
            stored: size,
            pixel_shape: 1.0,
            shown: size,
        }
    }

    /// Releases of ffmpeg differ in which turns they follow, so we do them all.
    pub(super) fn input_option(&self) -> Option<&'static str> {
        self.turn.map(|_| "-noautorotate")
    }

    /// ffmpeg then sets its filters up again at every key frame, as if the format had changed.
    pub(super) fn is_turned_by_its_pictures(&self) -> bool {
        !self.is_turned_by_container && self.turn != Some(Turn::default())
    }

    /// Filters that make pictures of this size, with `conversion` as further options of the scale
    /// filter. A picture whose shape changes on the way is fitted in between black bars.
    pub(super) fn filters(&self, size: Size, conversion: &str) -> String {
        let mut filters = Vec::new();
        let Margins { left, top, right, bottom } = self.margins;
        if self.margins != Margins::default() {
            let (across, down) = (left + right, top + bottom);
            filters.push(format!("crop=iw-{across}:ih-{down}:{left}:{top}:exact=1"));
        }
        let Turn { transposes, mirrors, flips } = self.turn.unwrap_or_default();
        let turns = [(transposes, "transpose=cclock_flip"), (mirrors, "hflip"), (flips, "vflip")];
        filters
            .extend(turns.iter().filter(|(is_due, _)| *is_due).map(|(_, name)| name.to_string()));

        let Size { width, height } = size;
        let shape = self.pixel_shape * self.stored.width as f64 / self.stored.height as f64;
        let across = format!("clip(round({width}*dar/{shape}),1,{width})");
        let down = format!("clip(round({height}*{shape}/dar),1,{height})");
        filters.push(format!("scale=w='{across}':h='{down}'{conversion}"));
        filters.push(format!("pad={width}:{height}:(ow-iw)/2:(oh-ih)/2"));
        filters.join(",")
    }

    /// The size that release 0.1 gave in its records, if it is not the one that is shown.
    pub fn earlier_size(&self) -> Option<Size> {
        Some(self.earlier_turn().size(self.coded)).filter(|&size| size != self.shown)
    }

    /// Where a point in such a record is shown.
    pub fn shown_place_of_earlier(&self, point: Point) -> Point {
        let earlier = self.earlier_turn().size(self.coded);
        let share = Point { x: point.x / earlier.width as f32, y: point.y / earlier.height as f32 };
        let coded = self.earlier_turn().undo(share);
        let inside = self.margins.inside(self.coded);
        let cropped = Point {
            x: (coded.x * self.coded.width as f32 - self.margins.left as f32) / inside.width as f32,
            y: (coded.y * self.coded.height as f32 - self.margins.top as f32)
                / inside.height as f32,
        };
        let Point { x, y } = self.turn.unwrap_or_default().apply(cropped);
        Point { x: x * self.shown.width as f32, y: y * self.shown.height as f32 }
    }

    fn earlier_turn(&self) -> Turn {
        self.turn.filter(|_| self.is_turned_by_container).unwrap_or_default()
    }
}

/// One side is stretched, so that no detail is lost.
fn in_square_pixels(size: Size, pixel_shape: f64) -> Size {
    let stretched = |side: usize, by: f64| (side as f64 * by).round().min(u32::MAX.into()) as usize;
    match pixel_shape {
        shape if (shape - 1.0).abs() < NEARLY_SQUARE => size,
        shape if shape > 1.0 => Size { width: stretched(size.width, shape), ..size },
        shape => Size { height: stretched(size.height, shape.recip()), ..size },
    }
}

impl Turn {
    /// From a matrix that takes (x, y) to (ax + cy, bx + dy), printed in numbered rows of three.
    fn of(matrix: &Fields, is_reversed: bool) -> Option<Self> {
        let words = matrix.text("displaymatrix").split_whitespace();
        let numbers: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        let &[a, b, _, c, d, ..] = &numbers[..] else { return None };
        let (b, c) = if is_reversed { (-b, -c) } else { (b, c) };
        let transposes = b.abs() > a.abs();
        let (across, down, rest) = if transposes { (c, b, a) } else { (a, d, b) };
        let is_quarters = rest.abs() <= across.abs() * 1_f64.to_radians();
        is_quarters.then_some(Self { transposes, mirrors: across < 0.0, flips: down < 0.0 })
    }

    fn size(self, size: Size) -> Size {
        if self.transposes { Size { width: size.height, height: size.width } } else { size }
    }

    /// These take points as shares of the picture.
    fn apply(self, point: Point) -> Point {
        self.reflected(self.transposed(point))
    }

    fn undo(self, point: Point) -> Point {
        self.transposed(self.reflected(point))
    }

    fn transposed(self, point: Point) -> Point {
        if self.transposes { Point { x: point.y, y: point.x } } else { point }
    }

    fn reflected(self, Point { x, y }: Point) -> Point {
        Point { x: if self.mirrors { 1.0 - x } else { x }, y: if self.flips { 1.0 - y } else { y } }
    }
}
