//! TIFF, of one page or many.

use std::borrow::Borrow;
use std::io::Cursor;

use tiff::TiffResult;
use tiff::encoder::colortype::{ColorType, Gray8, RGB8, RGBA8};
use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffEncoder};
use tiff::tags::{ExtraSamples, Tag, Type};

use super::{Format, profile_of};
use crate::{Photo, Result};

type Encoder<'a> = TiffEncoder<&'a mut Cursor<Vec<u8>>>;

pub(super) fn encode<P: Borrow<Photo>>(
    pages: impl IntoIterator<Item = Result<P>>,
    compressed: bool,
) -> Result<Vec<u8>> {
    let failure = |cause| Format::Tiff.failure(cause);
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).map_err(failure)?;
    if compressed {
        encoder = encoder.with_compression(Compression::Deflate(DeflateLevel::Balanced));
        encoder = encoder.with_predictor(Predictor::Horizontal);
    }
    for page in pages {
        add(&mut encoder, page?.borrow()).map_err(failure)?;
    }
    Ok(file.into_inner())
}

fn add(encoder: &mut Encoder, photo: &Photo) -> TiffResult<()> {
    match photo.order.channels() {
        1 => add_as::<Gray8>(encoder, photo),
        3 => add_as::<RGB8>(encoder, photo),
        4 => add_as::<RGBA8>(encoder, photo),
        // Few programs read grey with alpha.
        _ => {
            let rgba = photo.clone().into_image().into_rgba8().into_raw();
            add_as::<RGBA8>(encoder, &Photo::new(photo.width, photo.height, 4, rgba))
        }
    }
}

fn add_as<C: ColorType<Inner = u8>>(encoder: &mut Encoder, photo: &Photo) -> TiffResult<()> {
    let mut page = encoder.new_image::<C>(photo.width, photo.height)?;
    if photo.has_alpha() {
        page.encoder().write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    if let Some(profile) = profile_of(photo) {
        let entry = page.encoder().write_entry_bytes(Type::UNDEFINED, profile)?;
        page.encoder().extend_from(&[(Tag::IccProfile, entry)].into_iter().collect());
    }
    page.write_data(&photo.data)
}
