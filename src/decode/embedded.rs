//! The Exif and XMP inside a file of any format.

use std::io::Cursor;

use image::{ImageDecoder, ImageReader};
use memchr::memmem;

#[derive(Default)]
pub(crate) struct Embedded {
    /// Where only a decoder can find it. It starts like a TIFF, perhaps after `Exif\0\0`.
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
    /// Whether it has some that could not be unpacked.
    pub is_damaged: bool,
}

impl Embedded {
    pub fn in_file(file: &[u8]) -> Self {
        let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().ok();
        let mut found = match reader.and_then(|reader| reader.into_decoder().ok()) {
            Some(mut decoder) => Self {
                exif: decoder.exif_metadata().ok().flatten(),
                xmp: decoder.xmp_metadata().ok().flatten(),
                is_damaged: false,
            },
            #[cfg(feature = "jxl")]
            None if matches!(super::sniff::container(file), Ok(super::Container::Jxl)) => {
                Self::in_jxl(file)
            }
            None => Self::default(),
        };
        found.xmp = found.xmp.or_else(|| plain_xmp(file).map(<[u8]>::to_vec));
        found
    }

    /// Its boxes are usually packed with Brotli.
    #[cfg(feature = "jxl")]
    fn in_jxl(file: &[u8]) -> Self {
        let Some(image) = super::jxl::parsed(file) else {
            return Self { is_damaged: true, ..Self::default() };
        };
        let boxes = image.aux_boxes();
        let exif = boxes.first_exif().map(|found| found.map(Some).unwrap_or(None));
        let tiff = |raw: &jxl_oxide::RawExif| {
            Some(raw.payload().get(raw.tiff_header_offset() as usize..)?.to_vec())
        };
        Self {
            exif: exif.as_ref().ok().and_then(|raw| tiff(raw.as_ref()?)),
            xmp: boxes.first_xml().map(|xml| Some(xml.to_vec())).unwrap_or(None),
            is_damaged: exif.is_err(),
        }
    }
}

/// By its own text, as the XMP specification allows.
fn plain_xmp(file: &[u8]) -> Option<&[u8]> {
    const END: &[u8] = b"</x:xmpmeta>";
    let rest = &file[memmem::find(file, b"<x:xmpmeta")?..];
    Some(&rest[..memmem::find(rest, END)? + END.len()])
}
