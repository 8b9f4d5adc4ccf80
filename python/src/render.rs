//! Cropping and anonymizing. Neither cares about the order of the colours.

use mtcnn::render::{self, AnonymizeOptions, CropOptions, Mark};
use mtcnn::{BoundingBox, Photo, Point};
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
    let py = image.py();
    let view = image.as_array();
    let mut options = CropOptions::default();
    options.size = size;
    options.margin = margin.parse().map_err(raised)?;
    options.stretch = stretch;
    options.align = chosen("align", align)?;
    let crops = py.detach(|| {
        let photo = Photo::from_array(view, pixel_order(view.dim().2, false))?;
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
    let py = image.py();
    let view = image.as_array();
    let mut options = AnonymizeOptions::default();
    options.method = chosen("method", method)?;
    options.mask = chosen("shape", shape)?;
    options.grow = grow;
    let hidden = py.detach(|| {
        let mut photo = Photo::from_array(view, pixel_order(view.dim().2, false))?;
        render::anonymize(&mut photo, faces.iter().map(mark), &options).map(|()| photo)
    });
    array_of(py, hidden.map_err(raised)?)
}
