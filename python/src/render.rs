//! Cropping and anonymizing. Neither cares about the order of the colours.

use mtcnn::render::{self, Align, AnonymizeOptions, CropOptions, Mark, Mask, Method};
use mtcnn::{BoundingBox, Point, internal};
use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::convert::{array_of, chosen, pixel_order, raised};

/// x, y, width and height, and perhaps keypoints.
type FaceRow = ([f32; 4], Option<[[f32; 2]; 5]>);

fn mark(&([x, y, width, height], points): &FaceRow) -> Mark {
    let mut mark = Mark::from(BoundingBox { x, y, width, height });
    mark.keypoints = points.map(|points| points.map(|[x, y]| Point { x, y }).into());
    mark
}

#[pyfunction]
pub fn crop<'py>(
    image: PyReadonlyArray3<'py, u8>,
    faces: Vec<FaceRow>,
    size: [u32; 2],
    margin: &str,
    align: &str,
    stretch: bool,
) -> PyResult<Vec<Bound<'py, PyArray3<u8>>>> {
    let (py, view, mut options) = (image.py(), image.as_array(), CropOptions::default());
    (options.size, options.margin, options.stretch) =
        (size, margin.parse().map_err(raised)?, stretch);
    options.align = chosen(
        "align",
        align,
        &[("none", Align::None), ("eyes", Align::Eyes), ("arcface", Align::ArcFace)],
    )?;
    let crops = py.detach(|| {
        let photo = internal::photo_from_array(view, pixel_order(view.dim().2, false))?;
        faces
            .iter()
            .map(|face| render::crop(&photo, mark(face), &options))
            .collect::<mtcnn::Result<Vec<_>>>()
    });
    crops.map_err(raised)?.into_iter().map(|crop| array_of(py, crop.photo)).collect()
}

#[pyfunction]
pub fn anonymize<'py>(
    image: PyReadonlyArray3<'py, u8>,
    faces: Vec<FaceRow>,
    method: &str,
    shape: &str,
    grow: f32,
) -> PyResult<Bound<'py, PyArray3<u8>>> {
    let (py, view, mut options) = (image.py(), image.as_array(), AnonymizeOptions::default());
    options.method = chosen(
        "method",
        method,
        &[("blur", Method::Blur), ("pixelate", Method::Pixelate), ("solid", Method::Solid)],
    )?;
    (options.mask, options.grow) =
        (chosen("shape", shape, &[("ellipse", Mask::Ellipse), ("box", Mask::Box)])?, grow);
    let hidden = py.detach(|| {
        let mut photo = internal::photo_from_array(view, pixel_order(view.dim().2, false))?;
        render::anonymize(&mut photo, faces.iter().map(mark), &options).map(|()| photo)
    });
    array_of(py, hidden.map_err(raised)?)
}
