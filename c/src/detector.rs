//! Making a detector, and detecting.

use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::{ptr, slice};

use mtcnn::{Detector, DetectorBuilder, FaceSize, Model};

use crate::faces::{self, mtcnn_faces};
use crate::image::mtcnn_image;
use crate::status::{
    Failure, MTCNN_ERROR_OPTION, Outcome, answered, mtcnn_status, needed, release,
};
use crate::threads::Threads;

/// The contents of a file.
#[repr(C)]
pub struct mtcnn_bytes {
    /// Its first byte.
    pub data: *const u8,
    /// How many there are.
    pub size: usize,
}

/// Zero is the default of every field.
#[repr(C)]
pub struct mtcnn_options {
    /// The smallest face to look for, in pixels: by default 12. A larger one is much faster.
    pub min_face: f32,
    /// The largest face to look for, in pixels.
    pub max_face: f32,
    /// Faces are reported from this confidence up: by default the model's own.
    pub threshold: f32,
    /// How many threads it starts: by default one for each core. All of its calls share them.
    pub threads: u32,
    /// Also searches at 90, 180 and 270 degrees.
    pub any_rotation: bool,
    /// Leans the defaults towards finding more faces: smaller, less sure, and at any turn.
    pub for_anonymizing: bool,
    /// Other weights: the path in UTF-8 of a folder with pnet.onnx, rnet.onnx and onet.onnx.
    pub model_folder: *const c_char,
    /// Or the contents of those three files, in that order. They are copied.
    pub model_files: *const mtcnn_bytes,
    /// For later releases.
    pub reserved: [u32; 8],
}

/// Finds faces. Any number of threads may use one at once.
pub struct mtcnn_detector {
    pub(crate) detector: Detector,
    pub(crate) threads: Arc<Threads>,
}

impl mtcnn_options {
    /// # Safety
    /// Its pointers are NULL, or lead to what their fields say.
    unsafe fn builder(&self) -> Outcome<DetectorBuilder> {
        let mut builder = Detector::builder().for_anonymizing(self.for_anonymizing);
        if self.min_face != 0.0 {
            builder = builder.min_face(FaceSize::Pixels(self.min_face.into()));
        }
        if self.max_face != 0.0 {
            builder = builder.max_face(FaceSize::Pixels(self.max_face.into()));
        }
        if self.threshold != 0.0 {
            builder = builder.threshold(self.threshold);
        }
        if self.any_rotation {
            builder = builder.any_rotation(true);
        }
        let refused = |reason: &str| Failure(MTCNN_ERROR_OPTION, reason.to_owned());
        // SAFETY: the caller's promise.
        let (folder, files) = unsafe {
            let folder = (!self.model_folder.is_null()).then(|| CStr::from_ptr(self.model_folder));
            (folder, self.model_files.cast::<[mtcnn_bytes; 3]>().as_ref())
        };
        Ok(match (folder, files) {
            (None, None) => builder,
            (Some(folder), None) => {
                builder.model_from(folder.to_str().map_err(|_| refused("the folder is not UTF-8"))?)
            }
            (None, Some(files)) => {
                needed(
                    files.iter().all(|file| !file.data.is_null()).then_some(()),
                    "a file's data",
                )?;
                // SAFETY: the caller's promise.
                let bytes =
                    |file: &mtcnn_bytes| unsafe { slice::from_raw_parts(file.data, file.size) };
                builder.model(Model::from_onnx(files.each_ref().map(bytes))?)
            }
            (Some(_), Some(_)) => {
                return Err(refused("give a model's folder or its files, not both"));
            }
        })
    }
}

/// Makes a detector, or sets it to NULL and fails. `options` may be NULL, for the defaults.
///
/// # Safety
/// Each pointer is NULL or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_detector_new(
    options: *const mtcnn_options,
    detector: *mut *mut mtcnn_detector,
) -> mtcnn_status {
    // SAFETY: the caller's promise.
    unsafe {
        answered(detector, ptr::null_mut(), || {
            let options = options.as_ref();
            let builder = options.map_or_else(|| Ok(Detector::builder()), |own| own.builder())?;
            let threads = Arc::new(Threads::start(options.map_or(0, |own| own.threads))?);
            let detector = threads.run(|| builder.build())?;
            Ok(Box::into_raw(Box::new(mtcnn_detector { detector, threads })))
        })
    }
}

/// Finds the faces in an image. After a failure, `faces` is empty.
///
/// # Safety
/// Each pointer is NULL or valid, and the image has as many bytes as its fields say.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_detect(
    detector: *const mtcnn_detector,
    image: *const mtcnn_image,
    faces: *mut mtcnn_faces,
) -> mtcnn_status {
    // SAFETY: the caller's promise.
    unsafe {
        answered(faces, faces::NONE, || {
            let mtcnn_detector { detector, threads } = needed(detector.as_ref(), "the detector")?;
            needed(image.as_ref(), "the image")?.with_pixels(|pixels| {
                Ok(threads.run(|| detector.detect_pixels(pixels))?.into_iter().collect())
            })
        })
    }
}

/// Frees a detector. Its trackers and faces outlive it. NULL is allowed.
///
/// # Safety
/// No other call is using it, or does so afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_detector_free(detector: *mut mtcnn_detector) {
    // SAFETY: the caller's promise.
    unsafe { release(detector) }
}
