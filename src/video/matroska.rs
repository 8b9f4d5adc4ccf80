//! Just enough Matroska to hand raw frames to ffmpeg, each with its own time, and to tell it what
//! no option can: their projection and their mastering display.

use super::Clip;
use super::ebml::*;
use super::probe::Fields;
use super::raw::RawFormat;

const UNKNOWN_LENGTH: u64 = (1 << 56) - 1;
const NANOSECONDS_PER_TICK: u64 = 1000;
/// Track 1, at the cluster's own time, and a key frame.
const BLOCK_START: [u8; 4] = [0x81, 0, 0, 0x80];

/// All that comes before the first frame.
pub(super) fn opening(clip: &Clip) -> Vec<u8> {
    let size = clip.layout.stored;
    let picture = [
        number(PIXEL_WIDTH, size.width as u64),
        number(PIXEL_HEIGHT, size.height as u64),
        element(UNCOMPRESSED_FOURCC, &RawFormat::stored(clip).fourcc()),
        projection(clip).unwrap_or_default(),
        clip.side_data.with("inverted").and_then(stereo_mode).unwrap_or_default(),
        mastering(clip),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, (1e9 / clip.frame_rate()).round() as u64),
        element(VIDEO, &picture.concat()),
    ];
    let parts = [
        element(HEADER, &element(DOC_TYPE, b"matroska")),
        start(SEGMENT, UNKNOWN_LENGTH),
        element(INFO, &number(TIMESTAMP_SCALE, NANOSECONDS_PER_TICK)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ];
    parts.concat()
}

/// `None` if it has none, or one that ffmpeg cannot write.
pub(super) fn projection(clip: &Clip) -> Option<Vec<u8>> {
    let fields = clip.side_data.with("projection")?;
    let size = clip.layout.stored;
    // Of the whole sphere, in 32 bits.
    let shares = |side: usize, names: [&str; 2]| {
        let bounds = names.map(|name| fields.number(name));
        bounds.map(|own| (own / (side as f64 + bounds[0] + bounds[1]) * f64::from(u32::MAX)) as u32)
    };
    let [top, bottom] = shares(size.height, ["bound_top", "bound_bottom"]);
    let [left, right] = shares(size.width, ["bound_left", "bound_right"]);
    let (kind, details) = match fields.text("projection") {
        "equirectangular" | "tiled equirectangular" => (1, vec![0, top, bottom, left, right]),
        "cubemap" => (2, vec![0, 0, fields.number("padding") as u32]),
        _ => return None,
    };
    let details: Vec<u8> = details.into_iter().flat_map(u32::to_be_bytes).collect();
    let pose = floats(PROJECTION + 3, fields, &["yaw", "pitch", "roll"]);
    let parts = [number(PROJECTION + 1, kind), element(PROJECTION + 2, &details), pose];
    Some(element(PROJECTION, &parts.concat()))
}

fn stereo_mode(fields: &Fields) -> Option<Vec<u8>> {
    let mode = match (fields.text("type"), fields.number("inverted") > 0.0) {
        ("side by side", false) => 1,
        ("side by side", true) => 11,
        ("top and bottom", false) => 3,
        ("top and bottom", true) => 2,
        _ => return None,
    };
    Some(number(STEREO_MODE, mode))
}

fn mastering(clip: &Clip) -> Vec<u8> {
    let mut parts = Vec::new();
    if let Some(light) = clip.side_data.with("max_content") {
        parts.extend(number(MAX_CLL, light.number("max_content") as u64));
        parts.extend(number(MAX_FALL, light.number("max_average") as u64));
    }
    if let Some(display) = clip.side_data.with("red_x") {
        let names = "red_x red_y green_x green_y blue_x blue_y white_point_x white_point_y max_luminance min_luminance";
        let names: Vec<&str> = names.split(' ').collect();
        parts.extend(element(MASTERING, &floats(MASTERING + 1, display, &names)));
    }
    if parts.is_empty() { parts } else { element(COLOUR, &parts) }
}

fn floats(first_id: u32, fields: &Fields, names: &[&str]) -> Vec<u8> {
    let float = |(id, name): (u32, &&str)| element(id, &fields.number(name).to_be_bytes());
    (first_id..).zip(names).flat_map(float).collect()
}

/// What comes before a frame's `len` bytes.
pub(super) fn before_frame(seconds: f64, len: usize) -> Vec<u8> {
    let ticks = (seconds * 1e9 / NANOSECONDS_PER_TICK as f64).round() as u64;
    let block = start(SIMPLE_BLOCK, (BLOCK_START.len() + len) as u64);
    let inside = [number(TIMESTAMP, ticks), block, BLOCK_START.to_vec()].concat();
    [start(CLUSTER, (inside.len() + len) as u64), inside].concat()
}
