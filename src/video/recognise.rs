//! Tells a video from a photo, or from neither.

use std::io::Read;
use std::path::Path;

use super::Clip;
use crate::decode::{HEAD_LEN, has_photo_extension, starts_like_a_photo};
use crate::{Cancel, files};

/// Not `ts` and `mts`, which are also source code. Their content tells.
const EXTENSIONS: &str = "mp4 m4v mov qt mkv webm avi wmv asf flv f4v mpg mpeg m2v vob m2ts \
    3gp 3g2 ogv mxf dv y4m nut ivf h264 264 h265 265 hevc rm rmvb m3u8 mpd ffconcat";
const TRANSPORT_PACKET: usize = 188;

pub(crate) fn has_video_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.split_whitespace().any(|known| extension.eq_ignore_ascii_case(known))
}

/// By its name and its first bytes alone.
pub(crate) fn looks_like_video(path: &Path, head: &[u8]) -> bool {
    let is_known =
        infer::get(head).is_some_and(|kind| kind.matcher_type() == infer::MatcherType::Video);
    let is_apple_double = head.starts_with(b"\0\x05\x16\x07");
    !starts_like_a_photo(head)
        && !is_apple_double
        && (has_video_extension(path) || is_known || is_transport_stream(head))
}

/// For a file that the user named. One of no known kind is a video if ffprobe says so.
pub(crate) fn is_video(path: &Path, cancel: &Cancel) -> bool {
    if has_photo_extension(path) {
        return false;
    }
    let mut head = Vec::new();
    let is_read = files::open_regular(path)
        .is_ok_and(|file| file.take(HEAD_LEN).read_to_end(&mut head).is_ok());
    if !is_read || starts_like_a_photo(&head) {
        return false;
    }
    // ffmpeg would show text as a film of itself, and it reads photos that we do not.
    let is_unknown = head.iter().any(|&byte| byte < b'\t') && infer::get(&head).is_none();
    looks_like_video(path, &head) || is_unknown && Clip::probe(path, cancel).is_ok()
}

/// Its packets start with `G`, and in a camcorder's files after four bytes of time.
fn is_transport_stream(head: &[u8]) -> bool {
    let has_packets = |skipped: usize| {
        let start_of = |packet: usize| head.get(packet * (TRANSPORT_PACKET + skipped) + skipped);
        (0..3).all(|packet| start_of(packet) == Some(&b'G'))
    };
    head.contains(&0) && (has_packets(0) || has_packets(4))
}
