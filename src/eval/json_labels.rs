//! Labels in JSON: COCO, records, or boxes with named subsets.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::labelled::{Labelled, Rectangle};
use crate::Result;
use crate::report::{Name, Object, each_item, parsed};

const A_BOX: &str = "four numbers: [x, y, width, height]";

struct Image {
    id: Value,
    photo: Labelled,
}

struct Annotation {
    image_id: Value,
    category_id: Value,
    bbox: Rectangle,
    is_ignored: bool,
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

fn is_set(object: &Object, flag: &str) -> Result<bool> {
    match object.field(flag, "0 or 1")? {
        None => Ok(false),
        Some(Value::Bool(is_set)) => Ok(is_set),
        Some(Value::Number(number)) => Ok(number.as_f64() != Some(0.0)),
        Some(other) => Err(error!(InvalidInput, "{flag:?} should be 0 or 1, not {other}")),
    }
}

/// Some tools write zeros for a size that they do not know.
fn size_in(object: &Object) -> Result<Option<[u32; 2]>> {
    let width: f64 = object.field("width", "a number")?.unwrap_or_default();
    let height: f64 = object.field("height", "a number")?.unwrap_or_default();
    Ok(Some([width as u32, height as u32]).filter(|size| !size.contains(&0)))
}

fn without_faces(object: &Object) -> Result<Labelled> {
    let name = Name::in_record(object)?;
    Ok(Labelled { name: name.to_path(), size: size_in(object)?, ..Labelled::default() })
}

fn record(object: &Object) -> Result<Labelled> {
    let mut photo = without_faces(object)?;
    for face in object.required::<Vec<Object>>("faces", "a list of faces")? {
        photo.add(face.required("box", A_BOX)?, is_set(&face, "invalid")?)?;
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
        if let Some(members) = whole_numbers(object, name) {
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

/// A table's export may write them as `2.0`.
fn whole_numbers(object: &Object, name: &str) -> Option<BTreeSet<usize>> {
    let numbers: Vec<f64> = object.field(name, "a list of numbers").ok()??;
    let are_whole = numbers.iter().all(|number| *number >= 0.0 && number.fract() == 0.0);
    are_whole.then(|| numbers.iter().map(|&number| number as usize).collect())
}

/// An error names the entry's place, since a COCO file is often a single line.
fn entries<T>(object: &Object, list: &str, read: fn(&Object) -> Result<T>) -> Result<Vec<T>> {
    let mut entries = Vec::new();
    for entry in object.required::<Vec<Object>>(list, "a list of objects")? {
        let place = entries.len() + 1;
        let placed = |error| error!(InvalidInput, "entry {place} of {list:?}: {error}");
        entries.push(read(&entry).map_err(placed)?);
    }
    Ok(entries)
}

fn image(entry: &Object) -> Result<Image> {
    let name: String = entry.required("file_name", "text")?;
    let photo = Labelled { name: name.into(), size: size_in(entry)?, ..Labelled::default() };
    Ok(Image { id: entry.required("id", "a number")?, photo })
}

fn annotation(entry: &Object) -> Result<Annotation> {
    Ok(Annotation {
        image_id: entry.required("image_id", "an image's id")?,
        category_id: entry.field("category_id", "a category's id")?.unwrap_or_default(),
        bbox: entry.required("bbox", A_BOX)?,
        is_ignored: is_set(entry, "iscrowd")? || is_set(entry, "ignore")?,
    })
}

fn coco(object: &Object) -> Result<Vec<Labelled>> {
    let mut images = entries(object, "images", image)?;
    let annotations = entries(object, "annotations", annotation)?;
    let categories: Vec<Category> =
        object.field("categories", "a list, each with an id and a name")?.unwrap_or_default();
    let wanted = face_categories(&categories, &annotations)?;

    let places: HashMap<Value, usize> =
        images.iter().map(|image| image.id.clone()).zip(0..).collect();
    ensure!(places.len() == images.len(), InvalidInput, "two images have one id");
    for annotation in annotations.iter().filter(|each| wanted.contains(&&each.category_id)) {
        let id = &annotation.image_id;
        let place =
            places.get(id).ok_or_else(|| error!(InvalidInput, "no image has the id {id}"))?;
        images[*place].photo.add(annotation.bbox, annotation.is_ignored)?;
    }
    Ok(images.into_iter().map(|image| image.photo).collect())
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
