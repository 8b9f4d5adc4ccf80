//! What is done with faces. Colours stay in the order in which they come. An option that is
//! `None` is left at the library's default.

use std::path::PathBuf;

use mtcnn::measure::{Pose, sharpness};
use mtcnn::render::{self, AnonymizeOptions, CropOptions, Format, Mark};
use mtcnn::{BoundingBox, Photo, Point};
use numpy::{PyArray3, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{array_of, chosen, pixel_order, raised};

/// x, y, width and height, perhaps keypoints, and whether to keep it.
pub type MarkRow = ([f32; 4], Option<[[f32; 2]; 5]>, bool);

pub fn mark(&([x, y, width, height], points, keep): &MarkRow) -> Mark {
    let mut mark = Mark::from(BoundingBox { x, y, width, height });
    mark.keypoints = points.map(|points| points.map(|[x, y]| Point { x, y }).into());
    mark.keep = keep;
    mark
}

/// Lends a copy of the image to `work`, with the interpreter released.
fn with_photo<T: Send>(
    image: &PyReadonlyArray3<u8>,
    work: impl FnOnce(Photo) -> mtcnn::Result<T> + Send,
) -> PyResult<T> {
    let view = image.as_array();
    image
        .py()
        .detach(|| work(Photo::from_array(view, pixel_order(view.dim().2, false))?))
        .map_err(raised)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Framing {
    size: Option<[u32; 2]>,
    stretch: bool,
    #[pyo3(default)]
    margin: Option<String>,
    #[pyo3(default)]
    align: Option<String>,
    #[pyo3(default)]
    head: Option<f32>,
    #[pyo3(default)]
    eye_line: Option<f32>,
    #[pyo3(default)]
    fit: Option<String>,
    #[pyo3(default)]
    fill: Option<String>,
    #[pyo3(default)]
    bgr: bool,
}

impl Framing {
    fn options(&self) -> PyResult<CropOptions> {
        let mut options = CropOptions::default();
        options.size = self.size.unwrap_or(options.size);
        options.stretch = self.stretch;
        options.head = self.head;
        options.eye_line = self.eye_line;
        if let Some(margin) = &self.margin {
            options.margin = margin.parse().map_err(raised)?;
        }
        if let Some(name) = &self.align {
            options.align = chosen("align", name)?;
        }
        if let Some(name) = &self.fit {
            options.fit = chosen("fit", name)?;
        }
        if let Some(text) = &self.fill {
            let [red, green, blue, alpha] = render::parse_colour(text).map_err(raised)?;
            options.fill =
                Some(if self.bgr { [blue, green, red, alpha] } else { [red, green, blue, alpha] });
        }
        Ok(options)
    }
}

#[pyfunction]
pub fn crop<'py>(
    image: PyReadonlyArray3<'py, u8>,
    faces: Vec<MarkRow>,
    framing: Framing,
) -> PyResult<Vec<Bound<'py, PyArray3<u8>>>> {
    let options = framing.options()?;
    let crops: Vec<render::Crop> = with_photo(&image, |photo| {
        faces.iter().map(|face| render::crop(&photo, mark(face), &options)).collect()
    })?;
    crops.into_iter().map(|crop| array_of(image.py(), crop.photo)).collect()
}

#[pyfunction]
pub fn draw<'py>(
    image: PyReadonlyArray3<'py, u8>,
    faces: Vec<MarkRow>,
) -> PyResult<Bound<'py, PyArray3<u8>>> {
    let drawn = with_photo(&image, |mut photo| {
        render::draw(&mut photo, faces.iter().map(mark)).map(|()| photo)
    })?;
    array_of(image.py(), drawn)
}

/// Each face's yaw, pitch and roll, and its sharpness.
#[pyfunction]
pub fn measure(
    image: PyReadonlyArray3<u8>,
    faces: Vec<MarkRow>,
) -> PyResult<Vec<(Option<[f32; 3]>, f32)>> {
    with_photo(&image, |photo| {
        let measured = faces.iter().map(mark).map(|face| {
            let pose = face.keypoints.as_ref().map(Pose::of);
            (
                pose.map(|pose| [pose.yaw, pose.pitch, pose.roll]),
                sharpness(photo.pixels(), face.bbox),
            )
        });
        Ok(measured.collect())
    })
}

/// Missing folders are made.
#[pyfunction]
pub fn save(image: PyReadonlyArray3<u8>, path: PathBuf) -> PyResult<()> {
    let format = Format::from_path(&path).ok_or_else(|| {
        PyValueError::new_err(format!(
            "{}: it must end in png, jpg, webp, tif, gif, bmp or npy",
            path.display()
        ))
    })?;
    let bytes = with_photo(&image, |photo| render::encode(&photo, format))?;
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(&path, bytes));
    Ok(written.map_err(|cause| {
        std::io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
    })?)
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Masks {
    method: Option<String>,
    shape: Option<String>,
    grow: Option<f32>,
    strength: Option<f32>,
}

impl Masks {
    pub fn options(&self) -> PyResult<AnonymizeOptions> {
        let mut options = AnonymizeOptions::default();
        if let Some(name) = &self.method {
            options.method = chosen("method", name)?;
        }
        if let Some(name) = &self.shape {
            options.mask = chosen("shape", name)?;
        }
        options.grow = self.grow.unwrap_or(options.grow);
        options.strength = self.strength.unwrap_or(options.strength);
        Ok(options)
    }
}
