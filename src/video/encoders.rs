//! Which of its encoders this build of ffmpeg is to use.

use super::Container;
use super::ffmpeg::{self, Process};
use crate::{Cancel, Result};

/// For each codec, the best first. None needs hardware that a machine may lack.
fn encoders_of(codec: &str) -> &'static [&'static str] {
    match codec {
        "h264" => &["libx264", "h264_videotoolbox", "libopenh264", "h264_mf"],
        "hevc" | "h265" => &["libx265", "hevc_videotoolbox"],
        "vp9" => &["libvpx-vp9"],
        "av1" => &["libaom-av1", "libsvtav1"],
        "prores" => &["prores_ks"],
        _ => &[],
    }
}

/// An encoder, and the usual one for the codec. If the user did not choose it, another codec will do.
pub(super) fn choose<'a>(
    codec: &'a str,
    is_chosen: bool,
    container: Container,
    cancel: &Cancel,
) -> Result<[&'a str; 2]> {
    let own = encoders_of(codec);
    let Some(&usual) = own.first() else { return Ok([codec; 2]) };
    let others = match container {
        _ if is_chosen => Vec::new(),
        Container::WebM => [encoders_of("vp9"), encoders_of("av1"), &["libvpx"]].concat(),
        _ => [encoders_of("h264"), &["mpeg4"]].concat(),
    };
    let (_, listing) = Process::output(ffmpeg::command("ffmpeg").arg("-encoders"), cancel)?;
    let names: Vec<&str> =
        listing.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    let present = own.iter().chain(&others).find(|name| names.contains(name));
    let encoder = present.ok_or_else(|| {
        error!(UnsupportedFormat, "this ffmpeg has no encoder for {codec}, such as {usual}")
    })?;
    Ok([encoder, usual])
}
