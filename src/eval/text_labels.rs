//! Labels in plain text: WIDER's file, and YOLO's folder.

use std::path::Path;

use walkdir::WalkDir;

use super::labelled::Labelled;
use crate::Result;
use crate::error::InFile;
use crate::report::plain_text;

/// After the box come blur, expression and illumination.
const WIDER_INVALID: usize = 7;
/// A class and a box, and then perhaps a confidence, or five keypoints of two or three numbers.
const YOLO_COLUMNS: [usize; 4] = [5, 6, 15, 20];
/// What labelling tools leave among the labels.
const NOT_LABELS: [&str; 5] = ["classes.txt", "train.txt", "val.txt", "test.txt", "README.txt"];

fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

fn numbers(line: &str) -> Option<Vec<f64>> {
    line.split_whitespace().map(|word| word.parse().ok()).collect()
}

/// A photo's path, its number of faces, and then a line for each.
pub(super) fn wider(text: &str) -> Result<Vec<Labelled>> {
    let mut lines = numbered_lines(text).peekable();
    let mut photos = Vec::new();
    while let Some((number, name)) = lines.next() {
        let count = lines.next().and_then(|(_, line)| line.parse::<usize>().ok()).ok_or_else(|| {
            error!(InvalidInput, "line {number}: it is not JSON, nor WIDER's form: a path, then its number of faces")
        })?;
        let mut photo = Labelled { name: name.into(), ..Labelled::default() };
        for _ in 0..count {
            let (number, line) = lines.next().ok_or_else(|| {
                error!(InvalidInput, "it ends before the {count} faces of {name}")
            })?;
            let row = numbers(line).unwrap_or_default();
            let rectangle = row.first_chunk().ok_or_else(|| {
                error!(InvalidInput, "line {number}: a face starts with x, y, width and height")
            })?;
            let is_invalid = row.get(WIDER_INVALID).is_some_and(|&flag| flag != 0.0);
            photo
                .add(*rectangle, is_invalid)
                .map_err(|error| error!(InvalidInput, "line {number}: {error}"))?;
        }
        // A photo with no face may still have a line, of zeros.
        lines.next_if(|(_, line)| count == 0 && numbers(line).is_some());
        photos.push(photo);
    }
    Ok(photos)
}

pub(super) fn yolo(folder: &Path) -> Result<Vec<Labelled>> {
    let mut photos = Vec::new();
    let mut class = None;
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from).in_file(folder)?;
        let path = entry.path();
        let name = entry.file_name().to_string_lossy();
        let is_text =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt"));
        if is_text && !name.starts_with("._") && !NOT_LABELS.contains(&&*name) {
            let mut photo = yolo_file(path, &mut class).in_file(path)?;
            photo.name = path.strip_prefix(folder).unwrap_or(path).to_owned();
            photos.push(photo);
        }
    }
    Ok(photos)
}

/// `class` is the one that all labels so far have had.
fn yolo_file(path: &Path, class: &mut Option<f64>) -> Result<Labelled> {
    let bytes = std::fs::read(path)?;
    let mut photo = Labelled::default();
    for (number, line) in numbered_lines(&String::from_utf8_lossy(&plain_text(&bytes)?)) {
        let row = numbers(line).filter(|row| YOLO_COLUMNS.contains(&row.len())).unwrap_or_default();
        let &[own, x, y, width, height, ..] = &row[..] else {
            return Err(error!(
                InvalidInput,
                "line {number}: a label is a class, a centre, a width and a height"
            ));
        };
        let are_shares = [x, y, width, height].iter().all(|share| (-0.5..=1.5).contains(share));
        ensure!(
            are_shares,
            InvalidInput,
            "line {number}: a box is in shares of the photo, from 0 to 1"
        );
        let first = *class.get_or_insert(own);
        ensure!(
            first == own,
            InvalidInput,
            "line {number}: there are classes {first} and {own}; keep only the faces"
        );
        photo.add([x - width / 2.0, y - height / 2.0, width, height], false)?;
    }
    Ok(photo)
}
