//! Labels in JSON: COCO, records, or boxes with named subsets.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::labels::{Labelled, Rectangle};
use crate::Result;
use crate::report::{Name, Object, each_item, parsed};

const A_BOX: &str = "four numbers: [x, y, width, height]";

#[derive(Deserialize)]
struct Image {
    id: Value,
    file_name: String,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: Value,
    #[serde(default)]
    category_id: Value,
    bbox: Rectangle,
    #[serde(default)]
    iscrowd: Value,
    #[serde(default)]
    ignore: Value,
}

#[derive(Deserialize)]
struct Category {
    id: Value,
    name: String,
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Labelled>> {
    let mut photos = Vec::new();
    each_item(bytes, |_, item| {
        let object: Object =
            parsed(item).ok_or_else(|| error!(InvalidInput, "a label is an object"))?;
        if object.has("annotations") || object.has("images") {
            photos.extend(coco(&object)?);
        } else if object.has("boxes") {
            photos.push(with_subsets(&object)?);
        } else if !object.has("error")
            && object.field("frame", "a whole number")?.unwrap_or(0_u64) == 0
        {
            photos.push(record(&object)?);
        }
        Ok(())
    })?;
    Ok(photos)
}

fn is_set(flag: &Value) -> bool {
    flag.as_bool().unwrap_or_else(|| flag.as_f64().is_some_and(|number| number != 0.0))
}

/// Some tools write zeros for a size that they do not know.
fn size_of(width: Option<f64>, height: Option<f64>) -> Option<[u32; 2]> {
    Some([width? as u32, height? as u32]).filter(|size| !size.contains(&0))
}

fn without_faces(object: &Object) -> Result<Labelled> {
    let name = Name::in_record(object)?;
    let size = size_of(object.field("width", "a number")?, object.field("height", "a number")?);
    Ok(Labelled { name: name.to_path(), size, ..Labelled::default() })
}

fn record(object: &Object) -> Result<Labelled> {
    let mut photo = without_faces(object)?;
    for face in object.required::<Vec<Object>>("faces", "a list of faces")? {
        let invalid = face.field("invalid", "0 or 1")?.unwrap_or_default();
        photo.add(face.required("box", A_BOX)?, is_set(&invalid))?;
    }
    Ok(photo)
}

/// Each further list of whole numbers is a subset, by the boxes' places from 0.
fn with_subsets(object: &Object) -> Result<Labelled> {
    let mut photo = without_faces(object)?;
    for rectangle in
        object.required::<Vec<Rectangle>>("boxes", "a list of [x, y, width, height]")?
    {
        photo.add(rectangle, false)?;
    }
    for name in object.names().filter(|name| *name != "boxes") {
        if let Ok(Some(members)) = object.field::<BTreeSet<usize>>(name, "") {
            let count = photo.boxes.len();
            let is_within = members.last().is_none_or(|&last| last < count);
            ensure!(
                is_within,
                InvalidInput,
                "{name:?} lists a box past the {count} that there are"
            );
            photo.subsets.insert(name.to_owned(), members);
        }
    }
    Ok(photo)
}

fn coco(object: &Object) -> Result<Vec<Labelled>> {
    let images: Vec<Image> =
        object.required("images", "a list, each with an id and a file_name")?;
    let annotations: Vec<Annotation> =
        object.required("annotations", "a list, each with an image_id and a bbox")?;
    let categories: Vec<Category> =
        object.field("categories", "a list, each with an id and a name")?.unwrap_or_default();
    let wanted = face_categories(&categories, &annotations)?;

    let places: HashMap<&Value, usize> = images.iter().map(|image| &image.id).zip(0..).collect();
    ensure!(places.len() == images.len(), InvalidInput, "two images have one id");
    let blank = |image: &Image| Labelled {
        name: image.file_name.clone().into(),
        size: size_of(image.width, image.height),
        ..Labelled::default()
    };
    let mut photos: Vec<Labelled> = images.iter().map(blank).collect();
    for annotation in annotations.iter().filter(|each| wanted.contains(&&each.category_id)) {
        let id = &annotation.image_id;
        let place =
            places.get(id).ok_or_else(|| error!(InvalidInput, "no image has the id {id}"))?;
        photos[*place]
            .add(annotation.bbox, is_set(&annotation.iscrowd) || is_set(&annotation.ignore))?;
    }
    Ok(photos)
}

/// The only one in use, or else those with the word "face" in their name.
fn face_categories<'a>(
    categories: &'a [Category],
    annotations: &'a [Annotation],
) -> Result<Vec<&'a Value>> {
    let mut ids = annotations.iter().map(|annotation| &annotation.category_id);
    let first = ids.next();
    if ids.all(|id| Some(id) == first) {
        return Ok(first.into_iter().collect());
    }
    let is_face = |category: &&Category| {
        let name = category.name.to_lowercase();
        name.split(|letter: char| !letter.is_alphabetic())
            .any(|word| word == "face" || word == "faces")
    };
    let faces: Vec<&Value> =
        categories.iter().filter(is_face).map(|category| &category.id).collect();
    ensure!(!faces.is_empty(), InvalidInput, "it has several categories, and none is named face");
    Ok(faces)
}
