//! A frame in small grey pictures, and how the camera moved between two of them.

use crate::geometry::Size;
use crate::imaging::Mipmaps;
use crate::{Pixels, Point};

/// Finer than this, pictures cost memory and show little but noise.
const MOST_PIXELS: usize = 600_000;
/// The camera is followed no finer than this. Each face then refines its own motion.
const CAMERA_PIXELS: usize = 150_000;
/// The most that the camera moves between frames, as a share of the longer side.
const FASTEST_PAN: f32 = 0.12;
/// In squared grey levels: a picture that varies less than this is flat, and like any flat one.
const FLATNESS: f64 = 30.0;
/// Frames are compared in this many tiles each way. One has detail if its mean deviation, in grey
/// levels, is this high, and is unchanged if it differs by under this share of that.
const TILES: usize = 10;
const DETAILED: f32 = 4.0;
const UNCHANGED: f32 = 0.3;

/// One picture. `step` is the frame's pixels to one of its own.
struct Grey {
    values: Vec<u8>,
    size: Size,
    step: f32,
}

/// Each picture is half the one before.
pub(super) struct Scene {
    pictures: Vec<Grey>,
    pub size: Size,
}

/// What changed between two frames.
#[derive(Clone, Copy)]
pub(super) struct Change {
    /// How far the picture as a whole moved, in the frame's pixels.
    pub pan: Point,
    /// What that leaves unexplained: 0 for nothing, and near 1 for an unrelated picture.
    pub novelty: f32,
}

/// A shift in whole pixels of one picture.
#[derive(Clone, Copy, Default)]
struct Shift {
    across: isize,
    down: isize,
}

/// A place between two pixels of a row or a column.
#[derive(Clone, Copy)]
struct Between {
    before: usize,
    after: usize,
    share: f32,
}

impl Between {
    /// `None` outside so many pixels.
    fn at(place: f32, len: usize) -> Option<Self> {
        (0.0..len as f32).contains(&place).then(|| {
            let place = (place - 0.5).max(0.0);
            let before = place as usize;
            Self { before, after: (before + 1).min(len - 1), share: place - before as f32 }
        })
    }

    fn of(self, value: impl Fn(usize) -> f32) -> f32 {
        let from = value(self.before);
        from + (value(self.after) - from) * self.share
    }
}

impl Scene {
    pub fn new(mipmaps: &Mipmaps) -> Self {
        let levels: Vec<Pixels> = mipmaps.levels().collect();
        let is_small = |level: &Pixels| level.size().area() <= MOST_PIXELS;
        let finest = levels.iter().position(is_small).unwrap_or(levels.len() - 1);
        let pictures = (finest..levels.len()).map(|level| Grey::new(levels[level], 1 << level));
        Self { pictures: pictures.collect(), size: mipmaps.full().size() }
    }

    pub fn bytes(&self) -> usize {
        self.pictures.iter().map(|picture| picture.values.len()).sum()
    }

    pub fn finest_step(&self) -> f32 {
        self.pictures[0].step
    }

    /// A square of greys, row by row, `spacing` pixels apart. Those outside the frame are `None`.
    pub fn samples(&self, center: Point, side: usize, spacing: f32) -> Vec<Option<f32>> {
        let picture = self.picture_for(spacing);
        let offset = |index: usize| (index as f32 - (side - 1) as f32 / 2.0) * spacing;
        let places = |center: f32, len: usize| {
            (0..side).map(move |index| Between::at((center + offset(index)) / picture.step, len))
        };
        let columns: Vec<Option<Between>> = places(center.x, picture.size.width).collect();
        let mut samples = Vec::with_capacity(side * side);
        for row in places(center.y, picture.size.height) {
            samples.extend(columns.iter().map(|&column| Some(picture.at(column?, row?))));
        }
        samples
    }

    /// The coarsest picture whose pixels are no larger than `step`, or else the finest.
    fn picture_for(&self, step: f32) -> &Grey {
        self.pictures.iter().rfind(|picture| picture.step <= step).unwrap_or(&self.pictures[0])
    }

    /// From an earlier frame of the same size.
    pub fn change_since(&self, earlier: &Self) -> Change {
        let pairs = earlier.pictures.iter().zip(&self.pictures).rev();
        let mut change = Change { pan: Point::default(), novelty: 1.0 };
        let mut shift = Shift::default();
        for (depth, (before, after)) in pairs.enumerate() {
            if depth > 0 && after.size.area() > CAMERA_PIXELS {
                break;
            }
            let longer_side = after.size.width.max(after.size.height).min(128);
            let reach = if depth == 0 { (FASTEST_PAN * longer_side as f32) as isize } else { 1 };
            let guess = Shift { across: 2 * shift.across, down: 2 * shift.down };
            shift = before.best_shift(after, guess, reach);
            change.pan = Point { x: shift.across as f32, y: shift.down as f32 }.times(after.step);
            if depth < 2 {
                change.novelty = change.novelty.min(1.0 - before.likeness(after, shift));
            }
        }
        change
    }

    /// Of the tiles with detail, in whichever frame has more, the share that only moved by `pan`.
    pub fn unchanged_share(&self, earlier: &Self, pan: Point) -> f32 {
        let pairs = earlier.pictures.iter().zip(&self.pictures);
        let mut pairs = pairs.filter(|(_, after)| after.size.area() <= CAMERA_PIXELS);
        let Some((before, after)) = pairs.next() else { return 0.0 };
        let whole = |length: f32| (length / after.step).round() as isize;
        let shift = Shift { across: whole(pan.x), down: whole(pan.y) };

        let mut tiles = vec![(Vec::new(), Vec::new()); TILES * TILES];
        for (y, (ours, theirs)) in before.overlap(after, shift).enumerate() {
            let row = &mut tiles[y * TILES / after.size.height * TILES..];
            for (x, (&a, &b)) in ours.iter().zip(theirs).enumerate() {
                let tile = &mut row[x * TILES / after.size.width];
                tile.0.push(f32::from(a));
                tile.1.push(f32::from(b));
            }
        }
        let (mut detailed_before, mut detailed_after, mut unchanged) = (0, 0, 0);
        for (ours, theirs) in &tiles {
            let detail = mean_deviation(ours);
            let difference = mean(ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()));
            detailed_before += u32::from(detail >= DETAILED);
            detailed_after += u32::from(mean_deviation(theirs) >= DETAILED);
            unchanged += u32::from(detail >= DETAILED && difference < UNCHANGED * detail);
        }
        unchanged as f32 / detailed_before.max(detailed_after).max(1) as f32
    }
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1);
    values.sum::<f32>() / count as f32
}

fn mean_deviation(values: &[f32]) -> f32 {
    let middle = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - middle).abs()))
}

impl Grey {
    fn new(pixels: Pixels, step: u32) -> Self {
        let size = pixels.size();
        let mut values = Vec::with_capacity(size.area());
        // Red and blue weigh the same, so their order does not matter.
        let grey =
            |a: u8, b: u8, c: u8| ((u16::from(a) + 2 * u16::from(b) + u16::from(c)) / 4) as u8;
        for row in (0..size.height).map(|y| pixels.row(y)) {
            match pixels.order().channels() {
                3 => values.extend(row.as_chunks().0.iter().map(|&[a, b, c]| grey(a, b, c))),
                4 => values.extend(row.as_chunks().0.iter().map(|&[a, b, c, _]| grey(a, b, c))),
                channels => values.extend(row.iter().step_by(channels)),
            }
        }
        Self { values, size, step: step as f32 }
    }

    fn at(&self, column: Between, row: Between) -> f32 {
        row.of(|y| column.of(|x| self.values[y * self.size.width + x].into()))
    }

    fn row(&self, y: usize) -> &[u8] {
        &self.values[y * self.size.width..][..self.size.width]
    }

    /// The rows of both pictures where they overlap, if this one is moved by `shift`.
    fn overlap<'a>(
        &'a self,
        after: &'a Self,
        shift: Shift,
    ) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let width = self.size.width.saturating_sub(shift.across.unsigned_abs());
        let height = self.size.height.saturating_sub(shift.down.unsigned_abs());
        let part = move |picture: &'a Self, left: isize, top: isize, y: usize| {
            &picture.row(top.max(0) as usize + y)[left.max(0) as usize..][..width]
        };
        (0..if width > 0 { height } else { 0 }).map(move |y| {
            (part(self, -shift.across, -shift.down, y), part(after, shift.across, shift.down, y))
        })
    }

    /// Of equally good shifts, the guess wins, so a blank picture does not drift.
    fn best_shift(&self, after: &Self, guess: Shift, reach: isize) -> Shift {
        let mut best = guess;
        let mut least = self.difference(after, guess);
        for down in guess.down - reach..=guess.down + reach {
            for across in guess.across - reach..=guess.across + reach {
                let difference = self.difference(after, Shift { across, down });
                if difference < least {
                    least = difference;
                    best = Shift { across, down };
                }
            }
        }
        best
    }

    fn difference(&self, after: &Self, shift: Shift) -> f32 {
        let mut total = 0;
        let mut count = 0;
        for (ours, theirs) in self.overlap(after, shift) {
            let differences = ours.iter().zip(theirs).map(|(a, b)| u32::from(a.abs_diff(*b)));
            total += u64::from(differences.sum::<u32>());
            count += ours.len();
        }
        if 2 * count < self.values.len() { f32::INFINITY } else { total as f32 / count as f32 }
    }

    /// Up to 1, whatever the brightness, so that a flash is no new picture.
    fn likeness(&self, after: &Self, shift: Shift) -> f32 {
        let mut moments = Moments::default();
        for (ours, theirs) in self.overlap(after, shift) {
            for (&a, &b) in ours.iter().zip(theirs) {
                moments.add(a.into(), b.into());
            }
        }
        moments.correlation(FLATNESS)
    }
}

/// The sums from which two pictures' correlation follows.
#[derive(Default)]
pub(super) struct Moments {
    pub count: f64,
    first: f64,
    second: f64,
    first_squared: f64,
    second_squared: f64,
    products: f64,
}

impl Moments {
    pub fn add(&mut self, first: f64, second: f64) {
        self.count += 1.0;
        self.first += first;
        self.second += second;
        self.first_squared += first * first;
        self.second_squared += second * second;
        self.products += first * second;
    }

    /// `flatness` is a variance that both are taken to share.
    pub fn correlation(&self, flatness: f64) -> f32 {
        let count = self.count.max(1.0);
        let spread = |products: f64, a: f64, b: f64| (products - a * b / count) / count + flatness;
        let first = spread(self.first_squared, self.first, self.first);
        let second = spread(self.second_squared, self.second, self.second);
        (spread(self.products, self.first, self.second) / (first * second).sqrt()) as f32
    }
}
