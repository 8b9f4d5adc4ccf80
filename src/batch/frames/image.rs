//! The frames of image files: photos, animations and pages. This runs on any thread.

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::Picture;
use super::pass::Pass;
use crate::batch::pipeline::Pipeline;
use crate::batch::sinks::Medium;
use crate::batch::sources::Source;
use crate::batch::work::Work;
use crate::cascade::Phase;
use crate::decode::Encoded;
use crate::error::contain_panic;
use crate::report::Findings;
use crate::{Detection, Photo, Result};

const MORE_FRAMES: &str = "it has more frames or pages, and only the first was used";

/// `None` for a video, which is still to be done.
pub(in crate::batch) fn process_images(
    pipeline: &Arc<Pipeline>,
    sources: &[Source],
) -> Vec<Result<Option<Work>>> {
    let one = |source: &Source, searched| {
        contain_panic(|| {
            (!source.is_video()).then(|| process(pipeline, source, searched)).transpose()
        })
    };
    match sources {
        [only] => vec![one(only, None)],
        _ => sources
            .par_iter()
            .zip(search_together(pipeline, sources))
            .map(|(source, searched)| one(source, searched))
            .collect(),
    }
}

/// Whatever goes wrong here is left to go wrong again, for its own photo alone.
fn search_together(pipeline: &Pipeline, sources: &[Source]) -> Vec<Option<(Photo, Detection)>> {
    let detector = &pipeline.config.detector;
    let decoded = |source: &Source| {
        let mut encoded = source.open(detector.options.max_pixels).ok()?;
        let is_wanted = pipeline.faces.is_none() && !encoded.has_more_frames();
        (is_wanted && detector.check_size(encoded.size()).is_ok())
            .then(|| detector.timed_decode(encoded).ok())?
    };
    let photos: Vec<Option<(Photo, Phase)>> = sources.par_iter().map(decoded).collect();
    let pixels: Vec<_> = photos.iter().flatten().map(|(photo, _)| photo.pixels()).collect();
    let mut detections = detector.detect_together(&pixels).into_iter().flatten();
    let with_detection = |decoded: Option<(Photo, Phase)>| {
        let (photo, decode) = decoded?;
        let mut detection = detector.completed(&photo, detections.next()?).ok()?;
        detection.timings.decode = decode;
        Some((photo, detection))
    };
    photos.into_iter().map(with_detection).collect()
}

fn process(
    pipeline: &Arc<Pipeline>,
    source: &Source,
    searched: Option<(Photo, Detection)>,
) -> Result<Work> {
    let config = &pipeline.config;
    let mut encoded = source.open(config.detector.options.max_pixels)?;
    let mut pass = Pass::open(pipeline, source, Medium::Image(&mut encoded))?;
    let has_more = encoded.has_more_frames();
    if has_more && pass.takes_every_frame() {
        let damage = push_every_frame(encoded, &mut pass)?;
        let mut work = pass.finish(true)?;
        work.warn(damage);
        if !config.frames.records_each && work.findings.len() > 1 {
            work.findings = vec![as_one_record(std::mem::take(&mut work.findings))];
        }
        return Ok(work);
    }

    if pass.given_faces().is_some() {
        pass.push(Picture::still(encoded.decode()?))?;
    } else {
        let search = || config.detector.decode_and_detect(encoded);
        let (photo, detection) = searched.map_or_else(search, Ok)?;
        pass.push_detected(Picture::still(photo), &detection)?;
    }
    let mut work = pass.finish(!has_more)?;
    work.warn(has_more.then(|| MORE_FRAMES.to_owned()));
    Ok(work)
}

/// Returns a warning if the later ones could not be read.
fn push_every_frame(encoded: Encoded, pass: &mut Pass) -> Result<Option<String>> {
    let mut elapsed = Duration::ZERO;
    encoded.each_frame(&mut |photo, duration| {
        let time = duration.map(|_| (elapsed.as_secs_f64() * 1e6).round() / 1e6);
        elapsed += duration.unwrap_or_default();
        pass.push(Picture { number: Some(pass.frames), time, duration, ..Picture::still(photo) })
    })
}

/// The first frame's record, with the faces of the others.
fn as_one_record(mut frames: Vec<Findings>) -> Findings {
    let count = frames.len() as u64;
    let mut warnings: Vec<String> =
        frames.iter().flat_map(|frame| frame.warnings.clone()).collect();
    warnings.dedup();
    let first = frames.remove(0);
    let later_faces = frames.into_iter().map(|frame| frame.faces).collect();
    Findings { frame: None, time: None, frames: Some(count), later_faces, warnings, ..first }
}
