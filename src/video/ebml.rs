//! Matroska's elements: their names, and how one is written.

pub(super) const HEADER: u32 = 0x1A45_DFA3;
pub(super) const DOC_TYPE: u32 = 0x4282;
pub(super) const SEGMENT: u32 = 0x1853_8067;
pub(super) const INFO: u32 = 0x1549_A966;
pub(super) const TIMESTAMP_SCALE: u32 = 0x2A_D7B1;
pub(super) const TRACKS: u32 = 0x1654_AE6B;
pub(super) const TRACK_ENTRY: u32 = 0xAE;
pub(super) const TRACK_NUMBER: u32 = 0xD7;
pub(super) const TRACK_TYPE: u32 = 0x83;
pub(super) const CODEC_ID: u32 = 0x86;
pub(super) const DEFAULT_DURATION: u32 = 0x23_E383;
pub(super) const VIDEO: u32 = 0xE0;
pub(super) const PIXEL_WIDTH: u32 = 0xB0;
pub(super) const PIXEL_HEIGHT: u32 = 0xBA;
pub(super) const UNCOMPRESSED_FOURCC: u32 = 0x2E_B524;
pub(super) const STEREO_MODE: u32 = 0x53B8;
pub(super) const COLOUR: u32 = 0x55B0;
pub(super) const MAX_CLL: u32 = 0x55BC;
pub(super) const MAX_FALL: u32 = 0x55BD;
/// The parts of each of these two have the numbers that follow its own.
pub(super) const MASTERING: u32 = 0x55D0;
pub(super) const PROJECTION: u32 = 0x7670;
pub(super) const CLUSTER: u32 = 0x1F43_B675;
pub(super) const TIMESTAMP: u32 = 0xE7;
pub(super) const SIMPLE_BLOCK: u32 = 0xA3;

/// An element's name, and its length in eight bytes.
pub(super) fn start(id: u32, len: u64) -> Vec<u8> {
    let name = id.to_be_bytes().into_iter().skip_while(|&byte| byte == 0);
    name.chain((1 << 56 | len).to_be_bytes()).collect()
}

pub(super) fn element(id: u32, contents: &[u8]) -> Vec<u8> {
    [&start(id, contents.len() as u64), contents].concat()
}

pub(super) fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}
