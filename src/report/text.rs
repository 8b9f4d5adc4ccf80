//! Text files as people save them, and lists of paths.

use std::borrow::Cow;
use std::path::PathBuf;

use encoding_rs::Encoding;

use crate::Result;

/// The lines that are not blank, numbered from 1 and trimmed. A byte-order mark picks the encoding.
pub(super) fn lines(bytes: &[u8]) -> Result<Vec<(usize, Vec<u8>)>> {
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
        // Left as bytes, since a Unix path need not be UTF-8.
        None => Cow::Borrowed(bytes),
    };
    ensure!(
        !text.contains(&0),
        InvalidInput,
        "it is not text, or is UTF-16 without a byte-order mark: save it as UTF-8"
    );
    let end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let numbered =
        (1..).zip(text.split(|&byte| byte == end).map(|line| line.trim_ascii().to_vec()));
    Ok(numbered.filter(|(_, line)| !line.is_empty()).collect())
}

/// One path a line. Quotes around a path are dropped, and keep any spaces at its ends.
pub(crate) fn path_list(bytes: &[u8]) -> Result<Vec<PathBuf>> {
    let path = |line: &[u8]| match line {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => path_from(inner),
        _ => path_from(line),
    };
    Ok(lines(bytes)?.iter().map(|(_, line)| path(line)).collect())
}

pub(super) fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// serde's message, without its position in what is only one line of the file.
pub(super) fn json_error(line: usize, cause: &serde_json::Error) -> crate::Error {
    let message = cause.to_string();
    let message = message.split(" at line ").next().unwrap_or_default();
    error!(InvalidInput, "line {line}, column {}: {message}", cause.column())
}
