//! TIFF, with the kinds that scanners and instruments write and the `image` crate refuses or
//! misreads: palette, YCbCr, few bits, floats, planes and extra samples.

mod colours;
mod directory;
mod relabelled;
mod samples;

use image::ImageFormat;
use tiff::decoder::{ChunkType, Limits, ifd};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError, TiffResult};

use self::directory::Directory;
use self::relabelled::{Patch, Relabelled};
use self::samples::Layout;
use super::sniff::unsupported;
use super::{Header, Input, Stored, common, corrupt, orientation, partial_warning, salvage};
use crate::decode::depth::undo_premultiplying;
use crate::geometry::Size;
use crate::photo::Quality;
use crate::{Error, Photo, Result};

type Decoder<'a> = tiff::decoder::Decoder<&'a mut dyn Input>;

const XMP: Tag = Tag::Unknown(700);
const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);
const GREY: u64 = 1;
const PALETTE: u64 = 3;
const YCBCR: u64 = 6;
const LAB: [u64; 3] = [8, 9, 10];
const UNCOMPRESSED: u64 = 1;
const JPEG: u64 = 7;
const SEPARATE_PLANES: u64 = 2;
const UNSIGNED: u16 = 1;
const FLOAT: u16 = 3;
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;

/// What a page's samples mean, where relabelling hides that from the decoder.
#[derive(Clone, Copy, PartialEq)]
enum Disguise {
    None,
    Palette,
    /// YCbCr, with one chroma for each block of this size.
    Subsampled(Size),
    /// The decoder drops a sample that is not alpha too early to undo a predictor.
    ExtraAsAlpha,
}

fn refused(cause: TiffError) -> Error {
    match cause {
        TiffError::UnsupportedError(what) => {
            error!(UnsupportedFormat, "this kind of TIFF is not supported: {what}")
        }
        _ => corrupt(cause),
    }
}

fn first_page(input: &mut dyn Input) -> Result<Directory> {
    Directory::first(input).map_err(|_| corrupt("its directory is missing"))
}

pub(super) fn pages(input: &mut dyn Input) -> Result<Vec<Directory>> {
    Directory::pages(input).map_err(|_| corrupt("its directory is missing"))
}

pub(super) fn header(input: &mut dyn Input) -> Result<Header> {
    let page = first_page(input)?;
    if page.is_camera_raw() {
        return Err(unsupported("camera raw"));
    }
    if page.value(Tag::PhotometricInterpretation).is_some_and(|kind| LAB.contains(&kind)) {
        return Err(unsupported("Lab TIFF"));
    }
    // A bit a pixel. Compressed, a blank page takes next to nothing.
    let density =
        (page.value(Tag::Compression).unwrap_or(UNCOMPRESSED) == UNCOMPRESSED).then_some(8);
    input.rewind()?;
    let size = Decoder::new(input).and_then(|mut decoder| decoder.dimensions()).map_err(refused)?;
    Ok(Header::new(size, density))
}

pub(super) fn decode(input: &mut dyn Input, most_pixels: u64) -> Result<Stored> {
    let page = first_page(input)?;
    decode_page(input, &page, most_pixels)
}

pub(super) fn decode_page(
    input: &mut dyn Input,
    page: &Directory,
    most_pixels: u64,
) -> Result<Stored> {
    let mut plain = Relabelled::open(input, vec![page.as_first()])?;
    let mut decoder = Decoder::new(&mut plain).map_err(refused)?;
    let (width, height) = decoder.dimensions().map_err(refused)?;
    let size = Size::new(width, height);
    ensure!(
        size == page.size() && size.pixels() <= most_pixels,
        CorruptImage,
        "a page has no sound size"
    );
    let tag = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
    let orientation =
        orientation::from_tag_or_xmp(tag, decoder.get_tag_u8_vec(XMP).ok().as_deref());
    let disguise = disguise_for(page, &mut decoder).map_err(refused)?;
    let pixels_end = end_of_pixels(&mut decoder);

    let mut file = Relabelled::open(input, patches(page, disguise))?;
    let mut limits = Limits::default();
    limits.decoding_buffer_size = most_pixels.saturating_mul(8) as usize;
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = Decoder::new(&mut file).map_err(refused)?.with_limits(limits);
    let mut photo = match layout_of(page, disguise, &mut decoder).map_err(refused)? {
        Some(layout) => {
            let (across, down) = decoder.chunk_dimensions();
            let is_tiled = decoder.get_chunk_type() == ChunkType::Tile;
            ensure!(
                !is_tiled || Size::new(across, down).pixels() <= most_pixels,
                CorruptImage,
                "its tiles are too large"
            );
            read_page(page, disguise, layout, &mut decoder)?
        }
        None => {
            ensure!(
                matches!(disguise, Disguise::None | Disguise::ExtraAsAlpha),
                UnsupportedFormat,
                "this kind of TIFF is not supported"
            );
            let mut plain = Relabelled::open(input, vec![page.as_first()])?;
            common::decode(&mut plain, ImageFormat::Tiff, most_pixels)?.0
        }
    };
    if page.value(Tag::Compression).is_some_and(|method| method != UNCOMPRESSED) {
        photo.origin.quality = Quality::Compressed;
    }
    if photo.warnings.is_empty() && !page.is_whole(input, pixels_end)? {
        photo.warnings.push(partial_warning("its end is missing"));
    }
    Ok((photo, orientation))
}

/// Some codecs make up what is missing from a strip, and say nothing.
fn end_of_pixels(decoder: &mut Decoder) -> u64 {
    let mut numbers =
        |tag| decoder.find_tag_unsigned_vec::<u64>(tag).ok().flatten().unwrap_or_default();
    let starts = [numbers(Tag::StripOffsets), numbers(Tag::TileOffsets)].concat();
    let lengths = [numbers(Tag::StripByteCounts), numbers(Tag::TileByteCounts)].concat();
    starts.into_iter().zip(lengths).map(|(start, len)| start.saturating_add(len)).max().unwrap_or(0)
}

fn disguise_for(page: &Directory, decoder: &mut Decoder) -> TiffResult<Disguise> {
    let is_planar = page.value(Tag::PlanarConfiguration) == Some(SEPARATE_PLANES);
    let is_plain =
        page.value(Tag::Compression) != Some(JPEG) && !is_planar && !page.has(Tag::TileWidth);
    Ok(match page.value(Tag::PhotometricInterpretation) {
        Some(PALETTE) => Disguise::Palette,
        Some(YCBCR) if is_plain && decoder.colortype()? == ColorType::YCbCr(8) => {
            let steps = decoder.find_tag_unsigned_vec::<u32>(Tag::ChromaSubsampling)?;
            match steps.unwrap_or(vec![2, 2])[..] {
                [across @ (2 | 4), down @ (1 | 2 | 4)] | [across @ 1, down @ (2 | 4)] => {
                    Disguise::Subsampled(Size::new(across, down))
                }
                _ => Disguise::None,
            }
        }
        _ if page.value(Tag::ExtraSamples) == Some(0) && decoder.colortype()?.num_samples() < 4 => {
            Disguise::ExtraAsAlpha
        }
        _ => Disguise::None,
    })
}

fn patches(page: &Directory, disguise: Disguise) -> Vec<Patch> {
    let changes = match disguise {
        Disguise::None => Vec::new(),
        Disguise::Palette => vec![(Tag::PhotometricInterpretation, GREY)],
        Disguise::ExtraAsAlpha => vec![(Tag::ExtraSamples, STRAIGHT_ALPHA.into())],
        Disguise::Subsampled(block) => {
            let Size { width, height } = page.size();
            let strip_rows = page.value(Tag::RowsPerStrip).unwrap_or(u32::MAX.into());
            vec![
                (Tag::PhotometricInterpretation, GREY),
                (Tag::SamplesPerPixel, 1),
                (Tag::BitsPerSample, 8),
                (Tag::SampleFormat, UNSIGNED.into()),
                (Tag::ImageWidth, (width.div_ceil(block.width) * (block.area() + 2)) as u64),
                (Tag::ImageLength, height.div_ceil(block.height) as u64),
                (Tag::RowsPerStrip, strip_rows.div_ceil(block.height as u64)),
            ]
        }
    };
    let changes = changes.into_iter().filter_map(|(tag, value)| page.with(tag, value));
    changes.chain([page.as_first()]).collect()
}

/// `None` for a kind that is left to the `image` crate.
fn layout_of(
    page: &Directory,
    disguise: Disguise,
    decoder: &mut Decoder,
) -> TiffResult<Option<Layout>> {
    use ColorType::{CMYK, Gray, Multiband, RGB, RGBA, YCbCr};
    let formats = decoder.find_tag_unsigned_vec::<u16>(Tag::SampleFormat)?.unwrap_or_default();
    let colour = decoder.colortype()?;
    let is_known = match (formats.first().copied().unwrap_or(UNSIGNED), colour) {
        (format, _) if disguise == Disguise::Palette => {
            format == UNSIGNED && matches!(colour, Gray(1 | 2 | 4 | 8))
        }
        (UNSIGNED, YCbCr(8) | CMYK(8) | Gray(2 | 4 | 8 | 16) | RGB(8 | 16) | RGBA(8 | 16)) => true,
        (UNSIGNED, Multiband { bit_depth: 8 | 16, num_samples: 2..=4 }) => true,
        (FLOAT, Gray(32 | 64) | RGB(32 | 64) | RGBA(32 | 64)) => true,
        _ => false,
    };
    let (width, height) = decoder.dimensions()?;
    let channels = usize::from(colour.num_samples());
    let is_planar = page.value(Tag::PlanarConfiguration) == Some(SEPARATE_PLANES) && channels > 1;
    let layout = Layout {
        size: Size::new(width, height),
        channels,
        bits: colour.bit_depth().into(),
        is_planar,
    };
    Ok(is_known.then_some(layout))
}

fn read_page(
    page: &Directory,
    disguise: Disguise,
    layout: Layout,
    decoder: &mut Decoder,
) -> Result<Photo> {
    let mut data = vec![0; layout.stride() * layout.size.height];
    let (brightening, outcome) = samples::read(decoder, layout, &mut data);
    let warnings = match outcome {
        Err(cause @ TiffError::UnsupportedError(_)) => return Err(refused(cause)),
        outcome => salvage(outcome, &data)?,
    };
    let size = page.size();
    let channels = match (disguise, decoder.colortype().map_err(refused)?) {
        (Disguise::Palette, _) => {
            data = colours::from_palette(
                &data,
                layout,
                &decoder.get_tag_u16_vec(Tag::ColorMap).map_err(refused)?,
            )?;
            3
        }
        (Disguise::Subsampled(block), _) => {
            let is_whole = layout.size.area()
                == size.width.div_ceil(block.width)
                    * size.height.div_ceil(block.height)
                    * (block.area() + 2);
            ensure!(is_whole && layout.bits == 8, CorruptImage, "its tags contradict each other");
            data = colours::from_units(&data, block, size);
            colours::from_ycbcr(&mut data, reference(page, decoder));
            3
        }
        (_, ColorType::YCbCr(_)) => {
            colours::from_ycbcr(&mut data, reference(page, decoder));
            3
        }
        (_, ColorType::CMYK(_)) => {
            colours::from_cmyk(&mut data);
            3
        }
        _ if layout.bits < 8 => {
            data = colours::from_few_bits(&data, layout);
            1
        }
        (_, colour) => {
            let colours =
                if matches!(colour, ColorType::RGB(_) | ColorType::RGBA(_)) { 3 } else { 1 };
            let extras = decoder.find_tag_unsigned_vec(Tag::ExtraSamples).ok().flatten();
            let extra = if disguise == Disguise::ExtraAsAlpha {
                Some(0)
            } else {
                extras.and_then(|all| all.first().copied())
            };
            with_straight_alpha(&mut data, layout, colours, extra)
        }
    };
    let profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    let mut photo = Photo::new(size.width as u32, size.height as u32, channels, data);
    // A sensor's file may say where its white is, and then it is not dark.
    let white = decoder.find_tag_unsigned_vec::<u16>(Tag::MaxSampleValue).ok().flatten();
    if white.iter().flatten().all(|&white| white == u16::MAX) {
        photo.origin.brightening = brightening;
    }
    Ok(Photo { profile, warnings, ..photo })
}

/// Drops the samples that are neither colour nor alpha, and returns how many are left.
/// One extra sample that is not described is alpha.
fn with_straight_alpha(
    data: &mut [u8],
    layout: Layout,
    colours: usize,
    extra: Option<u16>,
) -> usize {
    let has_alpha = match extra {
        Some(kind) => {
            layout.channels > colours && matches!(kind, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA)
        }
        None => layout.channels == colours + 1,
    };
    let kept = colours + usize::from(has_alpha);
    if kept < layout.channels {
        colours::keep_channels(data, layout.size.area(), layout.channels, kept);
    }
    if has_alpha && extra == Some(PREMULTIPLIED_ALPHA) {
        undo_premultiplying(&mut data[..layout.size.area() * kept], kept);
    }
    kept
}

/// JPEG's own samples always use the full range.
fn reference(page: &Directory, decoder: &mut Decoder) -> colours::Reference {
    let Ok(ifd::Value::List(values)) = decoder.get_tag(REFERENCE_BLACK_WHITE) else {
        return colours::FULL_RANGE;
    };
    let numbers = values.into_iter().filter_map(|value| match value {
        ifd::Value::Rational(count, per @ 1..) => Some(count as f32 / per as f32),
        _ => None,
    });
    let stated = numbers.collect::<Vec<f32>>().try_into().ok();
    stated.filter(|_| page.value(Tag::Compression) != Some(JPEG)).unwrap_or(colours::FULL_RANGE)
}
