//! Hiding faces.

use std::ops::Range;

use super::Mark;
use crate::geometry::{Rect, Size};
use crate::imaging::resample_to_bytes;
use crate::track::doubt;
use crate::{BoundingBox, Photo, Pixels, Point, Result};

/// Blurring and pixelating keep only this many colours along the mask's longer side, so their
/// strength follows the face's size.
const BLUR_CELLS: f32 = 3.0;
const MOSAIC_CELLS: f32 = 4.0;
/// In pixels. Under a finer mosaic, a tiny face looks much as it did.
const SMALLEST_CELL: f32 = 6.0;
/// The blur's grid is enlarged to this, and then to the mask, which rounds off its corners.
const SMOOTHING: usize = 2;
/// The soft rim outside an ellipse, as a share of its radius.
const FEATHER: f32 = 0.12;
/// The box of a detection that is in full doubt grows by this share.
const MARGIN: f32 = 0.15;
/// Where a spared face meets a hidden one, the hidden one is the oval in its box, grown by this.
const OVAL: f32 = 0.08;
/// If the middle of a face, this share of its box each way, is opaque, alpha is only an outline.
const MIDDLE: f32 = 0.5;
const OPAQUE: u8 = 250;
/// As shares of a face's height: its width, and how far short of an edge a part of it may be boxed.
const FACE_SHAPE: f32 = 0.85;
const NEAR_THE_SEAM: f32 = 0.1;

/// What replaces a face.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Method {
    /// A smooth wash of its colours.
    #[default]
    Blur,
    /// A few large blocks.
    Pixelate,
    /// Opaque black, which keeps nothing at all.
    Solid,
}

named!(Method { Blur => "blur", Pixelate => "pixelate", Solid => "solid" });

/// The outline of what is replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Mask {
    /// An ellipse through the corners of the grown box, so it covers all of the box. It is rounder
    /// than the box, to take in the ears, and has a soft edge outside.
    #[default]
    Ellipse,
    /// The grown box.
    Box,
}

named!(Mask { Ellipse => "ellipse", Box => "box" });

/// How to [`anonymize`]. Start from `default()` and set fields.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct AnonymizeOptions {
    /// What replaces a face.
    pub method: Method,
    /// The outline of what is replaced.
    pub mask: Mask,
    /// The share by which a box's width and height grow first: none by default, and at most 4.
    pub grow: f32,
    /// How hard to blur, or how coarse the mosaic is: 1 by default, and from 0.1 to 10. Under 1,
    /// a face may be recognised.
    pub strength: f32,
}

impl Default for AnonymizeOptions {
    fn default() -> Self {
        Self { method: Method::Blur, mask: Mask::Ellipse, grow: 0.0, strength: 1.0 }
    }
}

impl AnonymizeOptions {
    /// A model's default thresholds, lowered: a missed face costs more here than a false one.
    pub fn thresholds_for(model: &crate::Model) -> [f32; 3] {
        crate::detector::Preset::anonymizing(model).thresholds
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (0.0..=4.0).contains(&self.grow),
            InvalidOption,
            "growth is from 0 to 4, not {}",
            self.grow
        );
        let strength = self.strength;
        ensure!(
            (0.1..=10.0).contains(&strength),
            InvalidOption,
            "a strength is from 0.1 to 10, not {strength}"
        );
        Ok(())
    }
}

/// Hides faces in place. A cut-out keeps its outline, but a face that is drawn in the alpha channel
/// is hidden there too. Colour under fully transparent pixels is erased throughout, since no one
/// can check by eye what it shows. After an error the photo is unchanged.
///
/// The box of a face to [`keep`](Mark::keep) stays as it was, except under the oval of a face
/// that is hidden.
///
/// A detector misses some faces: look at the result before you publish it.
pub fn anonymize(
    photo: &mut Photo,
    faces: impl IntoIterator<Item: Into<Mark>>,
    options: &AnonymizeOptions,
) -> Result<()> {
    options.check()?;
    let visible = |mark: Mark| Ok((with_margin(mark.visible_in(photo)?, &mark), mark.keep));
    let faces = faces.into_iter().map(|face| visible(face.into())).collect::<Result<Vec<_>>>()?;
    photo.restore_brightness();
    let mut boxes = Vec::new();
    let mut kept = Vec::new();
    for (bbox, is_kept) in faces {
        if is_kept { kept.push(Spared::of(bbox, photo)?) } else { boxes.push(bbox) }
    }
    // Small faces go first, so that their finer grids never redraw part of a large face's mask.
    boxes.sort_by(|a, b| a.area().total_cmp(&b.area()));
    boxes.iter().try_for_each(|&bbox| hide(photo, bbox, options))?;
    kept.iter().for_each(|face| face.restore(photo, &boxes));
    if photo.has_alpha() {
        let pixels = photo.data.chunks_exact_mut(photo.order.channels());
        pixels.filter(|pixel| pixel.last() == Some(&0)).for_each(|pixel| pixel.fill(0));
    }
    Ok(())
}

/// A track's box has its margin already.
pub(crate) fn with_margin(bbox: BoundingBox, mark: &Mark) -> BoundingBox {
    match mark.confidence {
        Some(confidence) if mark.track.is_none() && !mark.keep => {
            bbox.grown(MARGIN * doubt(confidence))
        }
        _ => bbox,
    }
}

/// A shape that is opaque inside, and fades out beyond that.
struct Outline {
    center: Point,
    radius_across: f32,
    radius_down: f32,
    shape: Mask,
    feather: f32,
}

impl Outline {
    fn of_mask(face: BoundingBox, options: &AnonymizeOptions) -> Self {
        let grown = touched(face).grown(options.grow);
        if options.mask == Mask::Box {
            return Self::within(grown, Mask::Box, 0.0);
        }
        let axis = |side: f32| (side * (grown.width + grown.height)).sqrt();
        let bounds = BoundingBox::around(grown.center(), axis(grown.width), axis(grown.height));
        Self::within(bounds, Mask::Ellipse, FEATHER)
    }

    fn within(bbox: BoundingBox, shape: Mask, feather: f32) -> Self {
        let (radius_across, radius_down) = (bbox.width / 2.0, bbox.height / 2.0);
        Self { center: bbox.center(), radius_across, radius_down, shape, feather }
    }

    fn bounds(&self) -> BoundingBox {
        let side = |radius: f32| 2.0 * radius * (1.0 + self.feather);
        BoundingBox::around(self.center, side(self.radius_across), side(self.radius_down))
    }

    /// From 0 to 1, for a pixel within the bounds.
    fn opacity(&self, x: usize, y: usize) -> f32 {
        if self.feather == 0.0 {
            return 1.0;
        }
        let across = (x as f32 + 0.5 - self.center.x) / self.radius_across;
        let down = (y as f32 + 0.5 - self.center.y) / self.radius_down;
        let distance = match self.shape {
            Mask::Ellipse => (across.powi(2) + down.powi(2)).sqrt(),
            Mask::Box => across.abs().max(down.abs()),
        };
        (1.0 - (distance - 1.0) / self.feather).clamp(0.0, 1.0)
    }
}

/// It takes in the middle of every pixel that the box touches at all.
fn touched(bbox: BoundingBox) -> BoundingBox {
    BoundingBox::around(bbox.center(), bbox.width + 1.0, bbox.height + 1.0)
}

/// Whole pixels of a photo.
struct Area {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Area {
    fn touched_by(bbox: BoundingBox, photo: &Photo) -> Result<Self> {
        let [left, top, right, bottom] = Mark::from(bbox).visible_in(photo)?.corners();
        let size = photo.pixels().size();
        Ok(Self {
            columns: left as usize..size.width.min(right.ceil() as usize),
            rows: top as usize..size.height.min(bottom.ceil() as usize),
        })
    }

    fn size(&self) -> Size {
        Size { width: self.columns.len(), height: self.rows.len() }
    }

    fn rect(&self) -> Rect {
        Rect {
            left: self.columns.start as f64,
            top: self.rows.start as f64,
            right: self.columns.end as f64,
            bottom: self.rows.end as f64,
        }
    }
}

/// A kept face's pixels, from before any mask was laid.
struct Spared {
    outline: Outline,
    area: Area,
    data: Vec<u8>,
}

impl Spared {
    fn of(bbox: BoundingBox, photo: &Photo) -> Result<Self> {
        let outline = Outline::within(touched(bbox), Mask::Box, FEATHER);
        let area = Area::touched_by(outline.bounds(), photo)?;
        let channels = photo.order.channels();
        let bytes = area.columns.start * channels..area.columns.end * channels;
        let rows = area.rows.clone().map(|y| &photo.pixels().row(y)[bytes.clone()]);
        Ok(Self { outline, data: rows.collect::<Vec<_>>().concat(), area })
    }

    fn restore(&self, photo: &mut Photo, hidden: &[BoundingBox]) {
        let ovals = hidden
            .iter()
            .map(|&face| Outline::within(touched(face).grown(OVAL), Mask::Ellipse, FEATHER));
        let near: Vec<Outline> =
            ovals.filter(|oval| oval.bounds().shared(&self.outline.bounds()) > 0.0).collect();
        let channels = photo.order.channels();
        let mut originals = self.data.chunks_exact(channels);
        for y in self.area.rows.clone() {
            for (x, original) in self.area.columns.clone().zip(&mut originals) {
                let taken = near.iter().map(|oval| oval.opacity(x, y)).fold(0.0, f32::max);
                let pixel = &mut photo.data[(y * photo.width as usize + x) * channels..];
                blend(pixel, original, self.outline.opacity(x, y) * (1.0 - taken));
            }
        }
    }
}

fn hide(photo: &mut Photo, face: BoundingBox, options: &AnonymizeOptions) -> Result<()> {
    let keeps_alpha = options.method != Method::Solid && is_cut_out(photo, face)?;
    let size = photo.pixels().size();
    let places = if photo.wraps() { around_the_seam(face, size).to_vec() } else { vec![face] };
    for outline in places.into_iter().map(|place| Outline::of_mask(place, options)) {
        if outline.bounds().clipped(size).is_some() {
            paint(photo, &outline, options, keeps_alpha)?;
        }
    }
    Ok(())
}

/// A face of a 360-degree photo: where it is, and a full circle to either side.
fn around_the_seam(mut face: BoundingBox, photo: Size) -> [BoundingBox; 3] {
    let circle = photo.width as f32;
    // A box that ends at the seam, or about there, is only a part of its face.
    let missing = (face.height * FACE_SHAPE - face.width).max(0.0);
    let slack = face.height * NEAR_THE_SEAM;
    if face.x <= slack {
        face.x -= missing;
        face.width += missing;
    } else if face.x + face.width >= circle - slack {
        face.width += missing;
    }
    [0.0, -circle, circle].map(|shift| BoundingBox { x: face.x + shift, ..face })
}

fn paint(
    photo: &mut Photo,
    outline: &Outline,
    options: &AnonymizeOptions,
    keeps_alpha: bool,
) -> Result<()> {
    let area = Area::touched_by(outline.bounds(), photo)?;
    let cover = cover_for(photo, &area, options)?;
    let channels = photo.order.channels();
    let replaced = if keeps_alpha { channels - 1 } else { channels };

    let line_len = area.columns.len() * channels;
    for (y, cover) in area.rows.zip(cover.chunks_exact(line_len)) {
        let start = (y * photo.width as usize + area.columns.start) * channels;
        let line = &mut photo.data[start..start + line_len];
        // Returns whether it is opaque there.
        let mut paint_pixel = |&column: &usize| {
            let opacity = outline.opacity(area.columns.start + column, y);
            if opacity > 0.0 {
                let at = column * channels;
                blend(&mut line[at..at + replaced], &cover[at..], opacity);
            }
            opacity == 1.0 && !keeps_alpha
        };
        // An outline is convex, so all that lies between two opaque pixels is a plain copy.
        let mut columns = 0..area.columns.len();
        let ends = (columns.find(&mut paint_pixel), columns.rfind(paint_pixel));
        if let (Some(first), Some(last)) = ends {
            let middle = first * channels..last * channels;
            line[middle.clone()].copy_from_slice(&cover[middle]);
        }
    }
    Ok(())
}

fn blend(pixel: &mut [u8], cover: &[u8], opacity: f32) {
    for (value, &cover) in pixel.iter_mut().zip(cover) {
        *value = (f32::from(*value) + (f32::from(cover) - f32::from(*value)) * opacity + 0.5) as u8;
    }
}

fn is_cut_out(photo: &Photo, face: BoundingBox) -> Result<bool> {
    if !photo.has_alpha() {
        return Ok(false);
    }
    let middle = BoundingBox::around(face.center(), face.width * MIDDLE, face.height * MIDDLE);
    let Area { columns, mut rows } = Area::touched_by(middle, photo)?;
    let channels = photo.order.channels();
    let is_opaque = |row: &[u8], x: usize| row[(x + 1) * channels - 1] >= OPAQUE;
    Ok(rows.all(|y| columns.clone().all(|x| is_opaque(photo.pixels().row(y), x))))
}

/// The pixels that replace an area.
fn cover_for(photo: &Photo, area: &Area, options: &AnonymizeOptions) -> Result<Vec<u8>> {
    let method = options.method;
    let size = area.size();
    let channels = photo.order.channels();
    if method == Method::Solid {
        let mut black = vec![0; channels];
        black[channels - 1] = if photo.has_alpha() { u8::MAX } else { 0 };
        return Ok(black.repeat(size.area()));
    }
    let longer_side = size.width.max(size.height) as f32;
    let cells = match method {
        Method::Blur => BLUR_CELLS,
        _ => MOSAIC_CELLS.min(longer_side / SMALLEST_CELL),
    } / options.strength;
    let grid = size.map(|side| (side as f32 * cells / longer_side).round().max(1.0) as usize);
    let colours = resample_to_bytes(photo.pixels(), area.rect(), grid);
    if method == Method::Pixelate {
        let mut blocks = Vec::with_capacity(size.area() * channels);
        for y in 0..size.height {
            for x in 0..size.width {
                let cell = y * grid.height / size.height * grid.width + x * grid.width / size.width;
                blocks.extend(&colours[cell * channels..][..channels]);
            }
        }
        return Ok(blocks);
    }
    let enlarge = |data: &[u8], from: Size, to: Size| -> Result<Vec<u8>> {
        let source = Pixels::new(data, from.width as u32, from.height as u32, photo.order)?;
        Ok(resample_to_bytes(source, Rect::of_size(from), to))
    };
    let finer = grid.map(|side| side * SMOOTHING);
    enlarge(&enlarge(&colours, grid, finer)?, finer, size)
}
