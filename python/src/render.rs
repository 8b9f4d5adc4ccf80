//! Cropping and anonymizing. Neither cares about the order of the colours. An option that is
//! `None` is left at the library's default.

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
    size: Option<[u32; 2]>,
    margin: Option<&str>,
    align: Option<&str>,
    stretch: bool,
) -> PyResult<Vec<Bound<'py, PyArray3<u8>>>> {
    let py = image.py();
    let view = image.as_array();
    let mut options = CropOptions::default();
    options.size = size.unwrap_or(options.size);
    if let Some(margin) = margin {
        options.margin = margin.parse().map_err(raised)?;
    }
    options.stretch = stretch;
    if let Some(name) = align {
        options.align = chosen("align", name)?;
    }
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
    method: Option<&str>,
    shape: Option<&str>,
    grow: Option<f32>,
) -> PyResult<Bound<'py, PyArray3<u8>>> {
    let py = image.py();
    let view = image.as_array();
    let mut options = AnonymizeOptions::default();
    if let Some(name) = method {
        options.method = chosen("method", name)?;
    }
    if let Some(name) = shape {
        options.mask = chosen("shape", name)?;
    }
    options.grow = grow.unwrap_or(options.grow);
    let hidden = py.detach(|| {
        let mut photo = Photo::from_array(view, pixel_order(view.dim().2, false))?;
        render::anonymize(&mut photo, faces.iter().map(mark), &options).map(|()| photo)
    });
    array_of(py, hidden.map_err(raised)?)
}
