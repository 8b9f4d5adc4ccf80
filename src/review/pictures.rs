//! What the page shows of a photo. A browser cannot read every format, or may turn it otherwise,
//! so each is decoded here.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::geometry::Rect;
use crate::imaging::resample_to_bytes;
use crate::render::{self, AnonymizeOptions, EncodeOptions, Format, Mark};
use crate::report::Findings;
use crate::{Detector, Photo, Result};

/// The one in view, and its neighbours.
const MOST_KEPT: usize = 3;
/// Browsers draw a larger picture slowly, or not at all.
const LONGEST_SIDE: usize = 6000;
const QUALITY: u8 = 88;

/// Several requests come for a photo at once, and share one decoding.
type Decoding = Arc<OnceLock<Result<Arc<Photo>>>>;

pub(super) struct Pictures {
    pub detector: Detector,
    preview: AnonymizeOptions,
    recent: Mutex<VecDeque<(PathBuf, Decoding)>>,
}

impl Pictures {
    pub fn new(detector: &Detector, preview: AnonymizeOptions) -> Self {
        Self { detector: detector.clone(), preview, recent: Mutex::default() }
    }

    pub fn load(&self, path: &Path) -> Result<Arc<Photo>> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.iter().position(|(known, _)| known == path);
        let (_, decoding) = place.and_then(|place| recent.remove(place)).unwrap_or_default();
        recent.push_front((path.to_owned(), decoding.clone()));
        recent.truncate(MOST_KEPT);
        drop(recent);
        decoding.get_or_init(|| self.detector.load(path).map(Arc::new)).clone()
    }

    pub fn original(&self, path: &Path) -> Result<Vec<u8>> {
        for_the_browser(&*self.load(path)?)
    }

    pub fn preview(&self, path: &Path, marks: &[Mark]) -> Result<Vec<u8>> {
        let mut photo = Photo::clone(&*self.load(path)?);
        render::anonymize(&mut photo, marks, &self.preview)?;
        for_the_browser(&photo)
    }

    /// A list of faces in JSON.
    pub fn suggestions(&self, path: &Path) -> Result<Vec<u8>> {
        let findings = Findings::from(self.detector.detect_photo(&*self.load(path)?)?);
        Ok(serde_json::to_vec(&findings.faces).map_err(std::io::Error::from)?)
    }
}

fn for_the_browser(photo: &Photo) -> Result<Vec<u8>> {
    let options = EncodeOptions { quality: Some(QUALITY) };
    let size = photo.pixels().size();
    let longer_side = size.width.max(size.height);
    if longer_side <= LONGEST_SIDE {
        return render::encode_with(photo, Format::Jpeg, &options);
    }
    let smaller = size.map(|side| (side * LONGEST_SIDE / longer_side).max(1));
    let data = resample_to_bytes(photo.pixels(), Rect::of_size(size), smaller);
    let shrunk =
        Photo::new(smaller.width as u32, smaller.height as u32, photo.order.channels(), data);
    render::encode_with(&Photo { profile: photo.profile.clone(), ..shrunk }, Format::Jpeg, &options)
}
