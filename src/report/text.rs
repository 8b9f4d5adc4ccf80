//! Text files as people save them, and lists of paths.

use std::borrow::Cow;
use std::path::PathBuf;

use encoding_rs::Encoding;

use crate::Result;

/// UTF-8 with `\n` in each line's end. A byte-order mark picks the encoding. Without one the bytes
/// are left as they are, since a Unix path need not be UTF-8.
pub(crate) fn plain_text(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    };
    ensure!(
        !text.contains(&0),
        InvalidInput,
        "it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8"
    );
    if !text.contains(&b'\n') {
        text = text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    Ok(text)
}

/// For a file that we wrote as UTF-8, and that an editor may have saved since.
pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    &bytes[Encoding::for_bom(bytes).map_or(0, |(_, len)| len)..]
}

/// One path a line. Quotes around a path are dropped, and keep any spaces at its ends.
pub(crate) fn path_list(bytes: &[u8]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for line in plain_text(bytes)?.split(|&byte| byte == b'\n') {
        match line.trim_ascii() {
            [] => {}
            [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => paths.push(path_from(inner)),
            bare => paths.push(path_from(bare)),
        }
    }
    Ok(paths)
}

/// As `find -print0` writes them, with every byte part of a name.
pub(crate) fn nul_separated_paths(bytes: &[u8]) -> Result<Vec<PathBuf>> {
    let is_lines = !bytes.contains(&0) && bytes.contains(&b'\n');
    ensure!(!is_lines, InvalidInput, "its paths are on lines, and not separated by NUL");
    Ok(bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(path_from).collect())
}

pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
