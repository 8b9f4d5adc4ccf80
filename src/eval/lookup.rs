//! Finds the photo that a label means. Labels are often made in another folder, or on another system.

use std::collections::HashMap;
use std::path::Path;

use crate::Result;

pub(super) struct Lookup {
    /// Each path's parts, last first.
    paths: Vec<Vec<String>>,
    by_name: HashMap<String, Vec<usize>>,
    has_extensions: bool,
}

impl Lookup {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>, has_extensions: bool) -> Self {
        let mut lookup = Self { paths: Vec::new(), by_name: HashMap::new(), has_extensions };
        for (index, path) in paths.enumerate() {
            let parts = lookup.parts(path);
            lookup.by_name.entry(parts[0].clone()).or_default().push(index);
            lookup.paths.push(parts);
        }
        lookup
    }

    fn parts(&self, path: &Path) -> Vec<String> {
        let path = if self.has_extensions { path.to_owned() } else { path.with_extension("") };
        path.to_string_lossy().rsplit(['/', '\\']).map(String::from).collect()
    }

    /// Of the paths with this file name, the one that ends most like it.
    pub fn find(&self, name: &Path) -> Result<Option<usize>> {
        let parts = self.parts(name);
        let Some(namesakes) = self.by_name.get(&parts[0]) else { return Ok(None) };
        let likeness = |index: usize| {
            let own = &self.paths[index];
            (own.iter().zip(&parts).take_while(|(a, b)| a == b).count(), *own == parts)
        };
        let best = namesakes.iter().map(|&index| likeness(index)).max();
        let closest: Vec<usize> =
            namesakes.iter().copied().filter(|&index| Some(likeness(index)) == best).collect();
        let count = closest.len();
        ensure!(
            count == 1,
            InvalidInput,
            "{} could be any of {count} photos: name its folder too",
            name.display()
        );
        Ok(Some(closest[0]))
    }
}
