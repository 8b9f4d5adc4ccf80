//! Hiding faces.

mod cover;
mod outline;
mod spared;

use std::ops::Range;

use self::cover::cover_for;
use self::outline::{Area, Outline, blend};
use self::spared::Spared;
use super::Mark;
use crate::geometry::Size;
use crate::track::doubt;
use crate::{BoundingBox, Photo, Result};

/// The box of a detection that is in full doubt grows by this share.
const MARGIN: f32 = 0.15;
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
/// that is hidden. If the kept face is sure and that one doubtful, the kept face's own oval is in front.
///
/// A detector misses some faces: look at the result before you publish it.
pub fn anonymize(
    photo: &mut Photo,
    faces: impl IntoIterator<Item: Into<Mark>>,
    options: &AnonymizeOptions,
) -> Result<()> {
    options.check()?;
    let mut hidden = Vec::new();
    let mut kept = Vec::new();
    for mark in faces.into_iter().map(Into::<Mark>::into) {
        let mark = Mark { bbox: with_margin(mark.visible_in(photo)?, &mark), ..mark };
        if mark.keep { kept.push(mark) } else { hidden.push(mark) }
    }
    photo.restore_brightness();
    let spared: Vec<Spared> =
        kept.into_iter().map(|face| Spared::of(face, photo)).collect::<Result<_>>()?;
    // Small faces go first, so that their finer grids never redraw part of a large face's mask.
    hidden.sort_by(|a, b| a.bbox.area().total_cmp(&b.bbox.area()));
    hidden.iter().try_for_each(|face| hide(photo, face.bbox, options))?;
    spared.iter().for_each(|face| face.restore(photo, &hidden));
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

    let mut opacities = Vec::new();
    let line_len = area.columns.len() * channels;
    for (y, cover) in area.rows.zip(cover.chunks_exact(line_len)) {
        let start = (y * photo.width as usize + area.columns.start) * channels;
        let line = &mut photo.data[start..start + line_len];
        let bytes_of = |columns: &Range<usize>| {
            let offset = |x: usize| (x - area.columns.start) * channels;
            offset(columns.start)..offset(columns.end)
        };
        let mut blend_in = |columns: Range<usize>| {
            let pixels = &mut line[bytes_of(&columns)];
            let covers = &cover[bytes_of(&columns)];
            opacities.clear();
            opacities.extend(outline.opacities(y, columns));
            // With a constant count, the usual case unrolls.
            match (channels, replaced) {
                (3, 3) => blend_all(pixels, covers, &opacities, 3, 3),
                _ => blend_all(pixels, covers, &opacities, channels, replaced),
            }
        };
        let [left, middle, right] = outline.parts_of_row(y, &area.columns);
        blend_in(left);
        blend_in(right);
        if keeps_alpha {
            blend_in(middle);
        } else {
            line[bytes_of(&middle)].copy_from_slice(&cover[bytes_of(&middle)]);
        }
    }
    Ok(())
}

#[inline(always)]
fn blend_all(line: &mut [u8], cover: &[u8], opacities: &[f32], channels: usize, replaced: usize) {
    let pairs = line.chunks_exact_mut(channels).zip(cover.chunks_exact(channels));
    for ((pixel, cover), &opacity) in pairs.zip(opacities) {
        blend(&mut pixel[..replaced], cover, opacity);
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
