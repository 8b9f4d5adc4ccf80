//! A detector's methods for files.

use std::path::Path;

use super::Encoded;
use crate::cascade::Phase;
use crate::error::{InFile, contain_panic};
use crate::{Detection, Detector, Photo, Result, Timings};

impl Detector {
    /// Detects in an image file.
    pub fn detect_path(&self, path: impl AsRef<Path>) -> Result<Detection> {
        let path = path.as_ref();
        self.detect_encoded(Encoded::open(path, self.options.max_pixels)).in_file(path)
    }

    /// Detects in the contents of an image file.
    pub fn detect_bytes(&self, bytes: &[u8]) -> Result<Detection> {
        self.detect_encoded(Encoded::from_bytes(bytes, self.options.max_pixels))
    }

    /// Decodes a file within this detector's pixel limit, to detect in it and then use its pixels.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Photo> {
        let path = path.as_ref();
        self.in_pool(|| Encoded::open(path, self.options.max_pixels)?.decode()).in_file(path)
    }

    /// Like [`load`](Self::load), for the contents of a file.
    pub fn load_bytes(&self, bytes: &[u8]) -> Result<Photo> {
        self.in_pool(|| Encoded::from_bytes(bytes, self.options.max_pixels)?.decode())
    }

    fn detect_encoded(&self, encoded: Result<Encoded>) -> Result<Detection> {
        self.in_pool(|| contain_panic(|| Ok(self.decode_and_detect(encoded?)?.1)))
    }

    pub(crate) fn decode_and_detect(&self, encoded: Encoded) -> Result<(Photo, Detection)> {
        // A search that is too large is refused before the work of decoding.
        self.check_size(encoded.size())?;
        self.cancel.check()?;
        self.prepare_in_background();
        let (photo, decode) = self.timed_decode(encoded)?;
        let mut detection = self.detect_photo(&photo)?;
        detection.timings.decode = decode;
        Ok((photo, detection))
    }

    pub(crate) fn timed_decode(&self, encoded: Encoded) -> Result<(Photo, Phase)> {
        let mut decode = Timings::start(self.options.is_timed).decode;
        let photo = decode.measure(|| encoded.decode())?;
        Ok((photo, decode))
    }
}
