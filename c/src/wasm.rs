//! What only the npm package needs: memory for its arguments, and hiding.

use std::alloc::{self, Layout};
use std::mem::offset_of;
use std::slice;

use mtcnn::render::{self, AnonymizeOptions, Mark, Mask, Method};
use mtcnn::{BoundingBox, Photo};

use crate::detector::mtcnn_options;
use crate::faces::mtcnn_face;
use crate::image::mtcnn_image;
use crate::status::{guarded, mtcnn_status};

// `web/src/module.js` reads and writes these by their offsets.
const _: () = {
    assert!(size_of::<mtcnn_options>() == 60 && offset_of!(mtcnn_options, any_rotation) == 16);
    assert!(offset_of!(mtcnn_options, model_files) == 24);
    assert!(size_of::<mtcnn_image>() == 52 && offset_of!(mtcnn_image, layout) == 16);
    assert!(size_of::<mtcnn_face>() == 72 && offset_of!(mtcnn_face, rotation) == 60);
    assert!(offset_of!(mtcnn_face, filled) == 62 && offset_of!(mtcnn_face, track) == 64);
};

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), align_of::<f64>()).ok()
}

/// NULL if there is no room.
#[unsafe(no_mangle)]
pub extern "C" fn mtcnn_allocate(size: usize) -> *mut u8 {
    // SAFETY: the size is not zero.
    layout(size).map_or(std::ptr::null_mut(), |layout| unsafe { alloc::alloc(layout) })
}

/// # Safety
/// It was allocated with this size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_deallocate(memory: *mut u8, size: usize) {
    if let Some(layout) = layout(size) {
        // SAFETY: the caller's promise.
        unsafe { alloc::dealloc(memory, layout) }
    }
}

/// Hides faces in an RGBA image. Each is a box, its confidence or else 0, and 1 to spare it.
///
/// # Safety
/// The pointers are valid, and the image has no padding and can be written to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mtcnn_anonymize(
    image: &mtcnn_image,
    faces: *const [f32; 6],
    count: usize,
    method: usize,
    shape: usize,
    grow: f32,
    strength: f32,
) -> mtcnn_status {
    guarded(|| {
        let mut options = AnonymizeOptions::default();
        options.method = [Method::Blur, Method::Pixelate, Method::Solid][method];
        options.mask = [Mask::Ellipse, Mask::Box][shape];
        (options.grow, options.strength) = (grow, strength);
        let mark = |&[x, y, width, height, confidence, keep]: &[f32; 6]| {
            let mut mark = Mark::from(BoundingBox { x, y, width, height });
            mark.confidence = (confidence > 0.0).then_some(confidence);
            mark.keep = keep > 0.0;
            mark
        };
        // SAFETY: the caller's promise.
        unsafe {
            let mut photo = image.with_pixels(|pixels| Ok(Photo::from(pixels)))?;
            render::anonymize(
                &mut photo,
                slice::from_raw_parts(faces, count).iter().map(mark),
                &options,
            )?;
            image.data.cast_mut().copy_from(photo.as_bytes().as_ptr(), photo.as_bytes().len());
        }
        Ok(())
    })
}
