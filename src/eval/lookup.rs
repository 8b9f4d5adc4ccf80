//! Finds the photo that a label means. Labels are often made in another folder, or on another system.

use std::collections::HashMap;
use std::path::Path;

use crate::Result;

/// The paths, as a tree of their parts from the last to the first.
pub(super) struct Lookup {
    /// The first is the root.
    nodes: Vec<Node>,
    has_extensions: bool,
}

#[derive(Default)]
struct Node {
    children: HashMap<String, usize>,
    /// The paths that end like this, and those that are nothing more.
    alike: Tally,
    equal: Tally,
}

#[derive(Default, Clone, Copy)]
struct Tally {
    count: usize,
    latest: usize,
}

impl Tally {
    fn add(&mut self, index: usize) {
        *self = Self { count: self.count + 1, latest: index };
    }
}

impl Lookup {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>, has_extensions: bool) -> Self {
        let mut lookup = Self { nodes: vec![Node::default()], has_extensions };
        for (index, path) in paths.enumerate() {
            let mut at = 0;
            for part in lookup.parts(path) {
                let new = lookup.nodes.len();
                at = *lookup.nodes[at].children.entry(part).or_insert(new);
                if at == new {
                    lookup.nodes.push(Node::default());
                }
                lookup.nodes[at].alike.add(index);
            }
            lookup.nodes[at].equal.add(index);
        }
        lookup
    }

    fn parts(&self, path: &Path) -> Vec<String> {
        let path = if self.has_extensions { path.to_owned() } else { path.with_extension("") };
        path.to_string_lossy().rsplit(['/', '\\']).map(String::from).collect()
    }

    /// Of the paths with this file name, the one that ends most like it.
    pub fn find(&self, name: &Path) -> Result<Option<usize>> {
        let mut node = &self.nodes[0];
        let is_whole = self
            .parts(name)
            .iter()
            .all(|part| node.children.get(part).map(|&child| node = &self.nodes[child]).is_some());
        let Tally { count, latest } =
            if is_whole && node.equal.count > 0 { node.equal } else { node.alike };
        ensure!(
            count <= 1,
            InvalidInput,
            "{} could be any of {count} photos: name its folder too",
            name.display()
        );
        Ok((count == 1).then_some(latest))
    }
}
