//! How each sound stream gets into a copy.

use std::process::Command;

use super::probe::Stream;
use super::{Clip, Container};
use crate::{Cancel, Result};

/// In seconds. Every encoder leaves a little at the ends that is not played.
const PADDING: f64 = 0.12;

/// Whether an edit list leaves some of it out. A plain copy would hold that, and might play it.
pub(super) fn is_edited(clip: &Clip, sound: &Stream, cancel: &Cancel) -> Result<bool> {
    if !clip.may_have_edit_lists() {
        return Ok(false);
    }
    let packets = sound.packets(&clip.path, cancel)?;
    let unplayed: f64 =
        packets.iter().filter(|own| own.is_discarded()).map(|own| own.seconds()).sum();
    let runs = packets.chunk_by(|a, b| a.is_discarded() == b.is_discarded());
    Ok(unplayed > PADDING || runs.filter(|run| !run[0].is_discarded()).count() > 1)
}

/// The codecs to try, the best first.
pub(super) fn codecs(sound: &Stream, container: Container, is_edited: bool) -> Vec<&str> {
    let own = &*sound.codec_name;
    let is_lossless = own.starts_with("pcm_") || ["alac", "flac"].contains(&own);
    let best = if is_edited { is_lossless.then_some(own) } else { Some("copy") };
    let best = best.filter(|_| container.may_hold(own));
    best.into_iter().chain(container.sound_encoders().iter().copied()).collect()
}

/// From the second input. `number` is its place among the copy's sound streams.
pub(super) fn add(command: &mut Command, sound: &Stream, number: usize, codec: &str) {
    command.args(["-map", &format!("1:{}", sound.index), &format!("-c:a:{number}"), codec]);
    if codec == "copy" {
        command.arg(format!("-copyinkf:a:{number}"));
    }
    let is_code =
        |text: &&String| text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_lowercase());
    if let Some(language) = sound.tags.get("language").filter(is_code) {
        command.args([format!("-metadata:s:a:{number}"), format!("language={language}")]);
    }
}
