//! Black-box tests of the library and the command.

mod detection;
mod fidelity;
mod formats;
mod golden;
#[cfg(feature = "gpu")]
mod gpu;
mod jobs;
mod layout;
mod models;
mod portraits;
mod rendering;
mod suppression;
mod tracking;
mod yuv;

#[cfg(feature = "cli")]
mod command {
    mod batches;
    mod choosing;
    mod detect;
    mod evaluating;
    mod exposure;
    mod frames;
    mod histories;
    mod image_commands;
    mod libraries;
    mod lists;
    mod migration;
    mod paths;
    mod reference_data;
    mod resuming;
    mod safety;
    pub mod sandbox;
}

use std::path::{Path, PathBuf};

use image::RgbImage;
use mtcnn::{BoundingBox, Photo};

/// A model of format 1: the one that release 0.1 had built in.
const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/v1");

fn v1() -> mtcnn::Model {
    mtcnn::Model::load(V1).unwrap()
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> Vec<u8> {
    std::fs::read(in_repository(path)).unwrap()
}

fn astronaut() -> RgbImage {
    image::load_from_memory(&read("assets/astronaut.png")).unwrap().into_rgb8()
}

fn photo(image: impl Into<image::DynamicImage>) -> Photo {
    image.into().into()
}

fn encoded(image: impl Into<image::DynamicImage>, format: image::ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

#[cfg(feature = "cli")]
fn blank_png() -> Vec<u8> {
    encoded(RgbImage::new(30, 30), image::ImageFormat::Png)
}

/// The folder of labelled photos and of the authors' weights, for the ignored tests.
fn test_data(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("MTCNN_TEST_DATA").expect("MTCNN_TEST_DATA is set")).join(path)
}

fn bbox([x, y, width, height]: [f32; 4]) -> BoundingBox {
    BoundingBox { x, y, width, height }
}

fn iou(a: BoundingBox, b: BoundingBox) -> f32 {
    let width = (a.x + a.width).min(b.x + b.width) - a.x.max(b.x);
    let height = (a.y + a.height).min(b.y + b.height) - a.y.max(b.y);
    let shared = width.max(0.0) * height.max(0.0);
    shared / (a.area() + b.area() - shared)
}

/// The astronaut's face, as the authors' weights place it.
const ASTRONAUT_FACE: [f32; 4] = [182.0, 64.0, 84.0, 108.0];

/// Seeded bytes with no pattern.
fn noise(seed: u32) -> impl FnMut() -> u8 {
    let mut state = seed;
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    }
}
