//! One photo's labels, whatever file they came from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::Result;

/// x, y, width and height.
pub(super) type Rectangle = [f64; 4];

#[derive(Debug, Clone, Default)]
pub(super) struct Labelled {
    pub name: PathBuf,
    pub size: Option<[u32; 2]>,
    pub boxes: Vec<Rectangle>,
    /// The boxes that are neither faces to find nor background.
    pub ignored: BTreeSet<usize>,
    pub subsets: BTreeMap<String, BTreeSet<usize>>,
}

impl Labelled {
    pub fn add(&mut self, rectangle: Rectangle, is_ignored: bool) -> Result<()> {
        let [.., width, height] = rectangle;
        ensure!(
            rectangle.iter().all(|value| value.is_finite()) && width >= 0.0 && height >= 0.0,
            InvalidInput,
            "a box is x, y, width and height, with no size under 0, not {rectangle:?}"
        );
        if is_ignored {
            self.ignored.insert(self.boxes.len());
        }
        self.boxes.push(rectangle);
        Ok(())
    }
}
