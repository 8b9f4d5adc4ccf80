//! Tells what a file is from its first bytes.

use std::path::Path;

use image::ImageFormat;

use crate::Result;

pub(crate) const HEAD_LEN: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Container {
    Jpeg,
    Png,
    Tiff,
    #[cfg(feature = "avif")]
    Avif,
    #[cfg(feature = "heic")]
    Heic,
    #[cfg(feature = "jxl")]
    Jxl,
    /// One that the `image` crate reads well as it is.
    Common(ImageFormat),
}

const PHOTO_EXTENSIONS: &str = "jpg jpeg jpe jfif jif mpo png apng webp tif tiff gif bmp dib pbm pgm ppm pnm pam \
    heic heif hif avif jxl jp2 j2k jpf jpx jxr psd tga exr hdr qoi pcx \
    3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f";

pub(super) fn container(head: &[u8]) -> Result<Container> {
    ensure!(!head.is_empty(), UnsupportedFormat, "not an image: the file is empty");
    if let Some(name) = unreadable_photo(head) {
        return Err(unsupported(name));
    }
    readable(head).ok_or_else(|| error!(UnsupportedFormat, "not an image: {}", describe(head)))
}

pub(super) fn unsupported(name: &str) -> crate::Error {
    error!(UnsupportedFormat, "{name} images are not supported; convert this one to JPEG or PNG")
}

/// Whether a file met in a folder can be passed over: neither its name nor its content says photo.
pub(crate) fn is_plainly_not_a_photo(path: &Path, head: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    if name.starts_with(b"._") {
        return true;
    }
    !has_photo_extension(path) && head().is_some_and(|head| !starts_like_a_photo(&head))
}

pub(crate) fn starts_like_a_photo(head: &[u8]) -> bool {
    readable(head).is_some() || unreadable_photo(head).is_some()
}

pub(crate) fn has_photo_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    PHOTO_EXTENSIONS.split_whitespace().any(|known| extension.eq_ignore_ascii_case(known))
}

fn has_brand(head: &[u8], brands: &[&[u8; 4]]) -> bool {
    let [_, _, a, b, b'f', b't', b'y', b'p', rest @ ..] = head else { return false };
    let len = usize::from(u16::from_be_bytes([*a, *b])).saturating_sub(8).min(rest.len());
    rest[..len].as_chunks().0.iter().any(|brand| brands.contains(&brand))
}

pub(super) fn is_image_sequence(head: &[u8]) -> bool {
    has_brand(head, &[b"avis", b"msf1"])
}

fn is_avif(head: &[u8]) -> bool {
    has_brand(head, &[b"avif", b"avis"])
}

fn is_heic(head: &[u8]) -> bool {
    !is_avif(head) && has_brand(head, &[b"heic", b"heix", b"heim", b"heis", b"mif1"])
}

fn readable(head: &[u8]) -> Option<Container> {
    Some(match head {
        [0xFF, 0xD8, 0xFF, ..] => Container::Jpeg,
        [0x89, b'P', b'N', b'G', ..] => Container::Png,
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Container::Tiff,
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Container::Common(ImageFormat::Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => {
            Container::Common(ImageFormat::WebP)
        }
        // Text can start with these two letters too, so a little more must fit.
        [b'B', b'M', ..] if head.get(15..18) == Some(&[0; 3]) => {
            Container::Common(ImageFormat::Bmp)
        }
        [b'P', b'1'..=b'7', b'\n' | b'\r' | b' ' | b'\t', next, ..]
            if head[1] == b'7' || !next.is_ascii_alphabetic() =>
        {
            Container::Common(ImageFormat::Pnm)
        }
        #[cfg(feature = "heic")]
        _ if is_heic(head) => Container::Heic,
        #[cfg(feature = "avif")]
        _ if is_avif(head) => Container::Avif,
        #[cfg(feature = "jxl")]
        _ if infer::image::is_jxl(head) => Container::Jxl,
        _ => return None,
    })
}

fn unreadable_photo(head: &[u8]) -> Option<&'static str> {
    let starts = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| head.starts_with(prefix));
    let is_canon_raw = infer::image::is_cr2(head) || has_brand(head, &[b"crx "]);
    let kinds = [
        (!cfg!(feature = "avif") && is_avif(head), "Without the `avif` feature, AVIF"),
        (!cfg!(feature = "heic") && is_heic(head), "Without the `heic` feature, HEIC"),
        (
            !cfg!(feature = "jxl") && infer::image::is_jxl(head),
            "Without the `jxl` feature, JPEG XL",
        ),
        (infer::image::is_jpeg2000(head) || starts(&[b"\xFF\x4F\xFF\x51"]), "JPEG 2000"),
        (infer::image::is_jxr(head), "JPEG XR"),
        (infer::image::is_psd(head), "Photoshop"),
        (starts(&[b"\x76\x2F\x31\x01"]), "OpenEXR"),
        (starts(&[b"qoif"]), "QOI"),
        (
            is_canon_raw || starts(&[b"FUJIFILMCCD", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FOVb"]),
            "camera raw",
        ),
    ];
    kinds.into_iter().find_map(|(is, name)| is.then_some(name))
}

fn describe(head: &[u8]) -> String {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    match infer::get(head) {
        _ if text.contains("<html") || text.contains("<!doctype html") => {
            "it is an HTML page".into()
        }
        _ if text.contains("<svg") => "it is an SVG drawing".into(),
        Some(kind) if kind.matcher_type() == infer::MatcherType::Video => {
            format!("it is a video ({})", kind.extension())
        }
        Some(kind) if kind.extension() == "pdf" => "it starts like a PDF".into(),
        _ if head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
            && std::str::from_utf8(head).is_ok() =>
        {
            "it is text".into()
        }
        Some(kind) => format!("it starts like a .{} file ({})", kind.extension(), kind.mime_type()),
        None if head.iter().all(|&byte| byte == 0) => "it starts with nothing but zeros".into(),
        None => "its first bytes match no known format".into(),
    }
}
