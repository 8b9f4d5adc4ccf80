//! Boxes, keypoints and confidences on a photo. Sizes follow the photo and the face.

use ab_glyph::FontRef;
use image::{Rgba, RgbaImage};
use imageproc::drawing::{draw_filled_rect_mut, draw_text_mut, text_size};
use imageproc::rect::Rect;

use super::Mark;
use crate::{BoundingBox, Photo, Point, Result};

const GREEN: Rgba<u8> = Rgba([46, 230, 110, 255]);
const INK: Rgba<u8> = Rgba([10, 24, 16, 255]);
const EYE: Rgba<u8> = Rgba([0, 210, 255, 255]);
const NOSE: Rgba<u8> = Rgba([255, 225, 0, 255]);
const MOUTH: Rgba<u8> = Rgba([255, 70, 150, 255]);
const SMALLEST_TEXT: f32 = 11.0;

/// Draws on the photo, which becomes colour if it was grey. A label is left out where it would be
/// much wider than its face.
pub fn draw(photo: &mut Photo, faces: impl IntoIterator<Item: Into<Mark>>) -> Result<()> {
    draw_labelled(photo, faces, false)
}

/// Like [`draw`], but each label is the face's track, or else its place in the list, from 1.
pub fn draw_numbered(photo: &mut Photo, faces: impl IntoIterator<Item: Into<Mark>>) -> Result<()> {
    draw_labelled(photo, faces, true)
}

fn draw_labelled(
    photo: &mut Photo,
    faces: impl IntoIterator<Item: Into<Mark>>,
    is_numbered: bool,
) -> Result<()> {
    let marks = faces
        .into_iter()
        .map(Into::into)
        .map(|mark: Mark| Ok(Mark { bbox: mark.visible_in(photo)?, ..mark }));
    let marks = marks.collect::<Result<Vec<_>>>()?;
    let font = FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)
        .map_err(|cause| error!(Internal, "{cause}"))?;
    photo.restore_brightness();
    let width = photo.width;
    let height = photo.height;
    let channels = if photo.has_alpha() { 4 } else { 3 };
    let pixels = Photo::new(width, height, photo.order.channels(), std::mem::take(&mut photo.data));
    let mut canvas = pixels.into_image().into_rgba8();

    let extent = (width as f32 * height as f32).sqrt();
    let stroke_for =
        |bbox: BoundingBox| (extent / 260.0).min(bbox.area().sqrt() / 22.0).round().max(1.0);
    // The most confident face is drawn last, on top.
    for &Mark { bbox, confidence, keypoints, .. } in marks.iter().rev() {
        let side = bbox.area().sqrt();
        outline(&mut canvas, bbox, stroke_for(bbox));
        let points = keypoints.into_iter().flat_map(|keypoints| keypoints.to_array());
        for (point, colour) in points.zip([EYE, EYE, NOSE, MOUTH, MOUTH]) {
            dot(&mut canvas, point, (side / 30.0).min(extent / 130.0).max(0.8), colour);
        }
        if let Some(confidence) = confidence.filter(|_| !is_numbered) {
            let text_height = (extent / 28.0).min(bbox.width / 2.6).max(SMALLEST_TEXT);
            // Rounding down keeps a mere 0.996 from reading as certainty.
            let text = format!("{:.2}", (confidence * 100.0).floor().min(99.0) / 100.0);
            if label_width(&text, &font, text_height) <= 1.8 * bbox.width {
                label(&mut canvas, bbox, stroke_for(bbox), &text, &font, text_height);
            }
        }
    }
    // Numbers are there to be read, so none is left out or drawn over.
    for (place, mark) in (1..).zip(&marks).filter(|_| is_numbered) {
        let text = mark.track.unwrap_or(place).to_string();
        let text_height = (extent / 22.0).min(mark.bbox.width / 1.5).max(SMALLEST_TEXT);
        label(&mut canvas, mark.bbox, stroke_for(mark.bbox), &text, &font, text_height);
    }
    let data = if channels == 4 {
        canvas.into_raw()
    } else {
        image::DynamicImage::from(canvas).into_rgb8().into_raw()
    };
    let Photo { order, data, .. } = Photo::new(width, height, channels, data);
    photo.order = order;
    photo.data = data;
    Ok(())
}

fn fill(canvas: &mut RgbaImage, x: f32, y: f32, width: f32, height: f32) {
    let rect = Rect::at(x as i32, y as i32).of_size((width as u32).max(1), (height as u32).max(1));
    draw_filled_rect_mut(canvas, rect, GREEN);
}

/// The line lies outside the box, unless the image ends there.
fn outline(canvas: &mut RgbaImage, bbox: BoundingBox, stroke: f32) {
    let [left, top, right, bottom] = bbox.corners().map(f32::round);
    let left = (left - stroke).max(0.0);
    let top = (top - stroke).max(0.0);
    let right = right.min(canvas.width() as f32 - stroke);
    let bottom = bottom.min(canvas.height() as f32 - stroke);
    for y in [top, bottom] {
        fill(canvas, left, y, right - left + stroke, stroke);
    }
    for x in [left, right] {
        fill(canvas, x, top, stroke, bottom - top);
    }
}

/// Anti-aliased, which imageproc's circles are not.
fn dot(canvas: &mut RgbaImage, center: Point, radius: f32, colour: Rgba<u8>) {
    let span = |middle: f32, len: u32| {
        (middle - radius - 1.0) as u32..((middle + radius + 2.0) as u32).min(len)
    };
    for y in span(center.y, canvas.height()) {
        for x in span(center.x, canvas.width()) {
            let distance = (x as f32 + 0.5 - center.x).hypot(y as f32 + 0.5 - center.y);
            let share = (radius + 0.5 - distance).clamp(0.0, 1.0);
            let pixel = canvas.get_pixel_mut(x, y);
            *pixel = imageproc::pixelops::interpolate(colour, *pixel, share);
        }
    }
}

fn padding_for(height: f32) -> f32 {
    (height / 6.0).round()
}

fn label_width(text: &str, font: &FontRef, height: f32) -> f32 {
    text_size(height, font, text).0 as f32 + 2.0 * padding_for(height)
}

fn label(
    canvas: &mut RgbaImage,
    bbox: BoundingBox,
    stroke: f32,
    text: &str,
    font: &FontRef,
    height: f32,
) {
    let padding = padding_for(height);
    let width = label_width(text, font, height);
    let x = (bbox.x.round() - stroke).min(canvas.width() as f32 - width).max(0.0);
    let y = (bbox.y.round() - height.round()).max(0.0);
    fill(canvas, x, y, width, height.round());
    draw_text_mut(
        canvas,
        INK,
        (x + padding) as i32,
        (y + height / 24.0) as i32,
        height,
        font,
        text,
    );
}
