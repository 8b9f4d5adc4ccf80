//! AVIF: AV1 pictures in a HEIF container, alone or as a grid, perhaps with transparency.

use heifer_isobmff::boxes::{ColorInfo, Property};
use heifer_isobmff::{HeifFile, ItemId};
use re_rav1d::{Decoder, Picture, PixelLayout, PlanarImageComponent, Settings, pixel};

use super::colour::Space;
use super::{Stored, corrupt, heif, orient};
use crate::geometry::Size;
use crate::photo::Quality;
use crate::{Photo, Result};

/// Every depth is brought to this one.
const WHITE: u16 = 4095;

/// Red, green and blue, from 0 to [`WHITE`].
struct Canvas {
    size: Size,
    pixels: Vec<[u16; 3]>,
    is_grey: bool,
}

pub(super) fn decode(bytes: &[u8], most_pixels: u64) -> Result<Stored> {
    let file = HeifFile::parse(heif::whole_boxes(bytes)).map_err(corrupt)?;
    let Canvas { size, pixels, is_grey } = image(&file, file.primary_id, most_pixels)?;
    let space = heif::space_of(&file);
    let is_hdr = space.is_some_and(Space::is_hdr);
    let (samples, channels) = match heif::alpha_of(&file, file.primary_id) {
        Some(item) => {
            let alpha = image(&file, item, most_pixels)?;
            ensure!(alpha.size == size, UnsupportedFormat, "its transparency is of another size");
            let joined =
                pixels.iter().zip(alpha.pixels).flat_map(|(&[r, g, b], [a, ..])| [r, g, b, a]);
            (joined.collect(), 4)
        }
        None if is_grey && !is_hdr => (pixels.iter().map(|&[grey, ..]| grey).collect(), 1),
        None => (pixels.into_flattened(), 3),
    };

    let narrowed =
        |&sample: &u16| ((u32::from(sample) * 255 + u32::from(WHITE / 2)) / u32::from(WHITE)) as u8;
    let (data, profile) = match space {
        Some(space) if is_hdr => (space.tone_mapped(&samples, channels, WHITE), None),
        _ => (samples.iter().map(narrowed).collect(), heif::profile_of(&file, space)),
    };
    let mut photo =
        Photo { profile, ..Photo::new(size.width as u32, size.height as u32, channels, data) };
    photo.origin.quality = Quality::Lossy;
    heif::straighten_alpha(&file, &mut photo);
    keep_clean_aperture(&file, &mut photo);
    Ok((photo, heif::orientation_of(&file)))
}

fn image(file: &HeifFile, item: ItemId, most_pixels: u64) -> Result<Canvas> {
    let size =
        file.image_size(item).map_err(corrupt)?.map(|(width, height)| Size::new(width, height));
    let size = size
        .filter(|size| size.pixels() <= most_pixels)
        .ok_or_else(|| corrupt("a part has no sound size"))?;
    let is_grid = file.item(item).map_err(corrupt)?.item_type.0 == *b"grid";
    let (tiles, columns) = if is_grid {
        (
            file.referenced_items(item, b"dimg"),
            usize::from(file.grid(item).map_err(corrupt)?.columns),
        )
    } else {
        (&[item][..], 1)
    };

    let mut canvas = Canvas { size, pixels: vec![[0; 3]; size.area()], is_grey: true };
    let mut covered = 0;
    for (index, &tile) in tiles.iter().enumerate() {
        let picture = picture(file, tile, most_pixels)?;
        let left = index % columns * picture.width() as usize;
        let top = index / columns * picture.height() as usize;
        ensure!(
            left < size.width && top < size.height,
            CorruptImage,
            "a tile lies outside the image"
        );
        canvas.is_grey &= picture.pixel_layout() == PixelLayout::I400;
        let coding = Coding::of(file, [tile, item], &picture);
        covered += coding.paint(&picture, &mut canvas, left, top);
    }
    ensure!(covered == size.area(), CorruptImage, "its pictures do not cover the image");
    Ok(canvas)
}

fn picture(file: &HeifFile, item: ItemId, most_pixels: u64) -> Result<Picture> {
    let kind = file.item(item).map_err(corrupt)?.item_type;
    ensure!(
        kind.0 == *b"av01",
        UnsupportedFormat,
        "an AVIF made of `{kind}` items is not supported"
    );
    let mut settings = Settings::new();
    settings.set_n_threads(1);
    settings.set_max_frame_delay(1);
    settings.set_all_layers(false);
    settings.set_frame_size_limit(most_pixels.try_into().unwrap_or(u32::MAX));
    let mut decoder = Decoder::with_settings(&settings).map_err(corrupt)?;
    let coded = file.item_data(item).map_err(corrupt)?.into_owned();
    ensure!(!coded.is_empty(), CorruptImage, "a picture is empty");
    match decoder.send_data(coded, None, None, None) {
        Err(cause) if !cause.is_again() => Err(corrupt(cause)),
        _ => decoder.get_picture().map_err(corrupt),
    }
}

/// How a picture's planes stand for colours.
struct Coding {
    /// A code point of ITU-T H.273.
    matrix: u16,
    is_full_range: bool,
}

impl Coding {
    /// The container has the last word.
    fn of(file: &HeifFile, items: [ItemId; 2], picture: &Picture) -> Self {
        let mut properties = items.into_iter().flat_map(|item| heif::properties(file, item));
        let stated = properties.find_map(|property| match *property {
            Property::Color(ColorInfo::Nclx { matrix, full_range, .. }) => {
                Some(Self { matrix, is_full_range: full_range })
            }
            _ => None,
        });
        stated.unwrap_or_else(|| Self {
            matrix: picture.matrix_coefficients() as u16,
            is_full_range: picture.color_range() == pixel::YUVRange::Full,
        })
    }

    /// Returns how many of the canvas's pixels it set.
    fn paint(&self, picture: &Picture, canvas: &mut Canvas, left: usize, top: usize) -> usize {
        use PlanarImageComponent::{U, V, Y};
        let bits = picture.bits_per_component().map_or(8, |bits| bits.0);
        let plane = |component| Plane {
            bytes: picture.plane(component),
            stride: picture.stride(component) as usize,
            is_wide: bits > 8,
        };
        let layout = picture.pixel_layout();
        let luma = plane(Y);
        let chroma = (layout != PixelLayout::I400).then(|| (plane(U), plane(V)));
        let step_across = if layout == PixelLayout::I444 { 1 } else { 2 };
        let step_down = if layout == PixelLayout::I420 { 2 } else { 1 };

        let width = (picture.width() as usize).min(canvas.size.width - left);
        let height = (picture.height() as usize).min(canvas.size.height - top);
        for y in 0..height {
            let row = &mut canvas.pixels[(top + y) * canvas.size.width + left..][..width];
            for (x, pixel) in row.iter_mut().enumerate() {
                let at = |plane: &Plane| plane.at(x / step_across, y / step_down);
                let colours =
                    self.colours(bits, luma.at(x, y), chroma.as_ref().map(|(u, v)| (at(u), at(v))));
                *pixel =
                    colours.map(|value| (value.clamp(0.0, 1.0) * f32::from(WHITE) + 0.5) as u16);
            }
        }
        width * height
    }

    fn colours(&self, bits: usize, luma: f32, chroma: Option<(f32, f32)>) -> [f32; 3] {
        let unit = (1 << (bits - 8)) as f32;
        let (black, luma_span, chroma_span) = if self.is_full_range {
            (0.0, 256.0 * unit - 1.0, 256.0 * unit - 1.0)
        } else {
            (16.0 * unit, 219.0 * unit, 224.0 * unit)
        };
        let level = |sample: f32| (sample - black) / luma_span;
        let y = level(luma);
        let Some((u, v)) = chroma else { return [y; 3] };
        let cb = (u - 128.0 * unit) / chroma_span;
        let cr = (v - 128.0 * unit) / chroma_span;
        let (red_share, blue_share) = match self.matrix {
            0 => return [level(v), y, level(u)],
            8 => return [y - cb + cr, y + cb, y - cb - cr],
            1 => (0.2126, 0.0722),
            9 | 10 => (0.2627, 0.0593),
            _ => (0.299, 0.114),
        };
        let red = y + 2.0 * (1.0 - red_share) * cr;
        let blue = y + 2.0 * (1.0 - blue_share) * cb;
        [red, (y - red_share * red - blue_share * blue) / (1.0 - red_share - blue_share), blue]
    }
}

struct Plane {
    bytes: re_rav1d::Plane,
    stride: usize,
    is_wide: bool,
}

impl Plane {
    fn at(&self, x: usize, y: usize) -> f32 {
        let row = &self.bytes[y * self.stride..];
        if self.is_wide {
            u16::from_ne_bytes([row[2 * x], row[2 * x + 1]]).into()
        } else {
            row[x].into()
        }
    }
}

/// An aperture that does not fit the image is ignored.
fn keep_clean_aperture(file: &HeifFile, photo: &mut Photo) {
    for property in heif::properties(file, file.primary_id) {
        let &Property::CleanAperture { width, height, horiz_offset, vert_offset } = property else {
            continue;
        };
        let span = |whole: u32, (count, per): (u32, u32), (shift, shift_per): (i32, u32)| {
            let len = count.checked_div(per).filter(|len| (1..=whole).contains(len))?;
            let start = f64::from(whole - len) / 2.0 + f64::from(shift) / f64::from(shift_per);
            (0.0..=f64::from(whole - len))
                .contains(&start)
                .then(|| start as usize..start as usize + len as usize)
        };
        if let (Some(columns), Some(rows)) =
            (span(photo.width, width, horiz_offset), span(photo.height, height, vert_offset))
        {
            orient::keep_only(photo, columns, rows);
        }
    }
}
