//! Just enough Matroska to hand raw frames to ffmpeg, each with its own time.

use crate::geometry::Size;

const HEADER: u32 = 0x1A45_DFA3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_A966;
const TIMESTAMP_SCALE: u32 = 0x2A_D7B1;
const TRACKS: u32 = 0x1654_AE6B;
const TRACK_ENTRY: u32 = 0xAE;
const TRACK_NUMBER: u32 = 0xD7;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_E383;
const VIDEO: u32 = 0xE0;
const PIXEL_WIDTH: u32 = 0xB0;
const PIXEL_HEIGHT: u32 = 0xBA;
const UNCOMPRESSED_FOURCC: u32 = 0x2E_B524;
const CLUSTER: u32 = 0x1F43_B675;
const TIMESTAMP: u32 = 0xE7;
const SIMPLE_BLOCK: u32 = 0xA3;

const UNKNOWN_LENGTH: u64 = (1 << 56) - 1;
const NANOSECONDS_PER_TICK: u64 = 1000;
/// Track 1, at the cluster's own time, and a key frame.
const BLOCK_START: [u8; 4] = [0x81, 0, 0, 0x80];

/// All that comes before the first frame.
pub(super) fn opening(size: Size, bits_per_pixel: u8, frame_rate: f64) -> Vec<u8> {
    let picture = [
        number(PIXEL_WIDTH, size.width as u64),
        number(PIXEL_HEIGHT, size.height as u64),
        element(UNCOMPRESSED_FOURCC, &[b'R', b'G', b'B', bits_per_pixel]),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, (1e9 / frame_rate).round() as u64),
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

/// What comes before a frame's `len` bytes.
pub(super) fn before_frame(seconds: f64, len: usize) -> Vec<u8> {
    let ticks = (seconds * 1e9 / NANOSECONDS_PER_TICK as f64).round() as u64;
    let block = start(SIMPLE_BLOCK, (BLOCK_START.len() + len) as u64);
    let inside = [number(TIMESTAMP, ticks), block, BLOCK_START.to_vec()].concat();
    [start(CLUSTER, (inside.len() + len) as u64), inside].concat()
}

/// An element's name, and its length in eight bytes.
fn start(id: u32, len: u64) -> Vec<u8> {
    let name = id.to_be_bytes().into_iter().skip_while(|&byte| byte == 0);
    name.chain((1 << 56 | len).to_be_bytes()).collect()
}

fn element(id: u32, contents: &[u8]) -> Vec<u8> {
    [&start(id, contents.len() as u64), contents].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}
