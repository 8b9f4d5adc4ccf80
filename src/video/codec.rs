//! ffmpeg's options for a picture that is as like the input's as the codec allows.

use super::{Clip, Container};
use crate::Result;

/// Hard to tell from the input, at not much over its size.
const USUAL_QUALITY: u8 = 75;

/// The user's choices.
#[derive(Clone, Default)]
pub(crate) struct Encoding {
    /// A codec, or one of ffmpeg's encoders.
    pub codec: Option<String>,
    /// From 1 to 100.
    pub quality: Option<u8>,
}

pub(crate) fn check_codec_name(name: &str) -> Result<()> {
    let is_word = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    ensure!(
        is_word && name != "copy",
        InvalidOption,
        "a codec is h264, hevc, vp9, av1, prores, ffv1 or one of ffmpeg's encoders, not {name:?}"
    );
    Ok(())
}

impl Encoding {
    pub(super) fn options(&self, clip: &Clip, container: Container) -> Vec<String> {
        let codec = self.codec.as_deref().unwrap_or(container.codec_after(&clip.video.codec_name));
        let encoder = match codec {
            "h264" => "libx264",
            "hevc" | "h265" => "libx265",
            "vp9" => "libvpx-vp9",
            "av1" => "libaom-av1",
            "prores" => "prores_ks",
            other => other,
        };
        let mut words = format!("-c:v {encoder} {}", self.tuning(encoder));
        if encoder == "libx265" && matches!(container, Container::Mp4 | Container::QuickTime) {
            // Apple's players know only this tag.
            words += " -tag:v hvc1";
        }
        // AVI has a frame at every tick, and the older codecs count ticks in 16 bits.
        if container != Container::Avi && !encoder.starts_with("mpeg") {
            words += &format!(" -enc_time_base:v {}", clip.video.time_base);
        }
        words += &format!(" -pix_fmt {} -vf {}", pixel_format(clip, encoder), filters(clip));
        words.split_whitespace().map(String::from).collect()
    }

    fn tuning(&self, encoder: &str) -> String {
        let loss = f64::from(100 - self.quality.unwrap_or(USUAL_QUALITY)) / 100.0;
        let level = |best: f64, worst: f64| (best + (worst - best) * loss).round();
        match encoder {
            "libx264" => format!("-preset faster -crf {}", level(10.0, 46.0)),
            "libx265" => {
                format!("-preset veryfast -crf {} -x265-params log-level=error", level(10.0, 46.0))
            }
            "libvpx-vp9" => format!("-cpu-used 4 -row-mt 1 -b:v 0 -crf {}", level(10.0, 63.0)),
            "libaom-av1" => format!("-cpu-used 7 -row-mt 1 -b:v 0 -crf {}", level(10.0, 63.0)),
            "libsvtav1" => format!("-crf {}", level(10.0, 63.0)),
            "libvpx" => format!("-b:v 100M -crf {}", level(4.0, 40.0)),
            "ffv1" | "prores_ks" => String::new(),
            nvidia if nvidia.ends_with("_nvenc") => format!("-cq {}", level(12.0, 48.0)),
            apple if apple.ends_with("_videotoolbox") => format!("-q:v {}", level(90.0, 1.0)),
            _ => format!("-q:v {}", (1.0 + 30.0 * loss * loss).round()),
        }
    }
}

/// ffmpeg takes the nearest one, if the encoder lacks this.
fn pixel_format<'a>(clip: &'a Clip, encoder: &str) -> &'a str {
    let own = &clip.video.pix_fmt;
    let is_even = clip.size.width.is_multiple_of(2) && clip.size.height.is_multiple_of(2);
    if !is_even && encoder.starts_with("libx26") {
        // Colour at half size needs even sides.
        if clip.is_deep() { "yuv444p10le" } else { "yuv444p" }
    } else if clip.is_yuv() || encoder == "ffv1" {
        own
    } else {
        "yuv420p"
    }
}

/// Back from RGB by the input's own matrix and range, and labelled as the input is.
fn filters(clip: &Clip) -> String {
    let video = &clip.video;
    let mut scale = "scale=flags=area+accurate_rnd+full_chroma_inp".to_owned();
    let mut labels =
        vec![("color_primaries", &*video.color_primaries), ("color_trc", &video.color_transfer)];
    if clip.is_yuv() {
        scale += &format!(":out_color_matrix={}:out_range={}", clip.matrix(), clip.range());
        labels.extend([("range", &*video.color_range), ("colorspace", &video.color_space)]);
    } else {
        scale += ":out_color_matrix=bt709";
        labels.push(("colorspace", "bt709"));
    }
    let mut filters =
        format!("{scale},setsar={}:max=10000,setparams=field_mode=prog", clip.pixel_shape());
    for (name, value) in labels {
        if !["", "unknown", "reserved"].contains(&value) {
            filters += &format!(":{name}={value}");
        }
    }
    filters
}
