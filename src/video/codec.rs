//! ffmpeg's options for a picture that is as like the input's as the codec allows.

use super::raw::RawFormat;
use super::{Clip, Container, encoders};
use crate::{Cancel, Result};

/// Hard to tell from the input, at not much over its size.
const USUAL_QUALITY: u8 = 75;
/// At the best quality and the worst, for the encoders that go by a bit rate on some machines.
const MOST_BITS_A_PIXEL: f64 = 0.8;
const FEWEST_BITS_A_PIXEL: f64 = 0.01;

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
    /// Adds to `notices` where the copy cannot be as usual.
    pub(super) fn options(
        &self,
        clip: &Clip,
        container: Container,
        cancel: &Cancel,
        notices: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let codec = self.codec.as_deref().unwrap_or(container.codec_after(&clip.video.codec_name));
        let [encoder, usual] = encoders::choose(codec, self.codec.is_some(), container, cancel)?;
        if encoder != usual {
            notices.push(format!(
                "this ffmpeg has no {usual}, so the copy was encoded with {encoder}"
            ));
        }
        let mut words = format!("-c:v {encoder} {}", self.tuning(encoder, clip));
        let is_hevc = encoder == "libx265" || encoder.starts_with("hevc");
        if is_hevc && matches!(container, Container::Mp4 | Container::QuickTime) {
            // Apple's players know only this tag.
            words += " -tag:v hvc1";
        }
        // AVI has a frame at every tick, and the older codecs count ticks in 16 bits.
        if container != Container::Avi && !encoder.starts_with("mpeg") {
            words += &format!(" -enc_time_base:v {}", clip.video.time_base);
        }

        // Phones and browsers play no other H.264.
        let is_new_h264 = encoder.contains("264") && clip.video.codec_name != "h264";
        let colour = if is_new_h264 { &clip.colour.as_broadcast() } else { &clip.colour };
        // ffmpeg takes the nearest one, if the encoder lacks this.
        let is_kept = colour.is_yuv() || encoder == "ffv1";
        let mut format = if is_kept { &colour.pixel_format } else { "yuv420p" }.to_owned();
        if is_hevc {
            // ffmpeg 4.4 hands x265 every full-range format as 4:2:0. The range is labelled anyway.
            format = format.replace("yuvj", "yuv");
        }
        let is_given_yuv = RawFormat::stored(clip).is_yuv();
        let input = if is_given_yuv { clip.colour.scale_options("in") } else { String::new() };
        let mut filters =
            vec![colour.writing(&input), format!("setsar={}:max=10000", clip.layout.pixel_shape)];
        let size = clip.layout.stored;
        let even = size.map(|side| side.next_multiple_of(2));
        // These need even sides for colour at half size.
        if (is_hevc || encoder.contains("264")) && !format.contains("444") && even != size {
            filters.insert(0, format!("pad={}:{}", even.width, even.height));
            notices.push(format!("this codec cannot hold {size}, so the copy is padded to {even}"));
        }
        words += &format!(" -pix_fmt {format} -vf {}", filters.join(","));
        Ok(words.split_whitespace().map(String::from).collect())
    }

    fn tuning(&self, encoder: &str, clip: &Clip) -> String {
        let loss = f64::from(100 - self.quality.unwrap_or(USUAL_QUALITY)) / 100.0;
        let level = |best: f64, worst: f64| (best + (worst - best) * loss).round();
        match encoder {
            "libx264" => format!("-preset faster -crf {}", level(10.0, 46.0)),
            "libx265" => {
                let (crf, mastering) = (level(10.0, 46.0), x265_mastering(clip));
                format!("-preset veryfast -crf {crf} -x265-params log-level=error{mastering}")
            }
            "libvpx-vp9" => format!("-cpu-used 4 -row-mt 1 -b:v 0 -crf {}", level(10.0, 63.0)),
            "libaom-av1" => format!("-cpu-used 7 -row-mt 1 -b:v 0 -crf {}", level(10.0, 63.0)),
            "libsvtav1" => format!("-crf {}", level(10.0, 63.0)),
            "libvpx" => format!("-b:v 100M -crf {}", level(4.0, 40.0)),
            "ffv1" | "prores_ks" => String::new(),
            "libopenh264" | "h264_mf" | "h264_videotoolbox" | "hevc_videotoolbox" => {
                let pixels_a_second = clip.layout.stored.area() as f64 * clip.frame_rate();
                let bits_a_pixel =
                    MOST_BITS_A_PIXEL * (FEWEST_BITS_A_PIXEL / MOST_BITS_A_PIXEL).powf(loss);
                format!("-b:v {}", (pixels_a_second * bits_a_pixel).round())
            }
            nvidia if nvidia.ends_with("_nvenc") => format!("-cq {}", level(12.0, 48.0)),
            _ => format!("-q:v {}", (1.0 + 30.0 * loss * loss).round()),
        }
    }
}

/// HEVC has these in its pictures too, and older releases of ffmpeg do not put them there.
fn x265_mastering(clip: &Clip) -> String {
    let mut options = String::new();
    if let Some(display) = clip.side_data.with("red_x") {
        let whole = |field: &str, steps: f64| (display.number(field) * steps).round();
        options += ":master-display=";
        for (letter, name) in [("G", "green"), ("B", "blue"), ("R", "red"), ("WP", "white_point")] {
            let [x, y] = ["x", "y"].map(|axis| whole(&format!("{name}_{axis}"), 50_000.0));
            options += &format!("{letter}({x},{y})");
        }
        let [most, least] = ["max_luminance", "min_luminance"].map(|field| whole(field, 10_000.0));
        options += &format!("L({most},{least})");
    }
    if let Some(light) = clip.side_data.with("max_content") {
        options +=
            &format!(":max-cll={},{}", light.number("max_content"), light.number("max_average"));
    }
    options
}
