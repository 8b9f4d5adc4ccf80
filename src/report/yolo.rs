//! A record as a YOLO label file.

use super::Findings;

/// A line for each face: class 0, then its centre and size as shares of the image.
pub(crate) fn yolo_labels(image: &Findings) -> String {
    let across = f64::from(image.width);
    let down = f64::from(image.height);
    let mut text = String::new();
    for face in &image.faces {
        let [left, top, width, height] = face.bbox;
        let x = (left + width / 2.0) / across;
        let y = (top + height / 2.0) / down;
        text += &format!("0 {x:.6} {y:.6} {:.6} {:.6}\n", width / across, height / down);
    }
    text
}
