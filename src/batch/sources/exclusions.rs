//! The files and folders that a job stays out of.

use std::path::{Component, Path};

use glob::Pattern;

use crate::Result;

#[derive(Default)]
pub(in crate::batch) struct Exclusions(Vec<Pattern>);

impl Exclusions {
    pub fn new(globs: &[String]) -> Result<Self> {
        let pattern = |glob: &String| {
            let bare = glob.strip_prefix("./").unwrap_or(glob).trim_end_matches('/');
            Pattern::new(bare)
                .map_err(|cause| error!(InvalidOption, "{glob:?} is no pattern: {}", cause.msg))
        };
        globs.iter().map(pattern).collect::<Result<_>>().map(Self)
    }

    /// By its name, its path, or its path below the folder that is being walked.
    pub fn cover(&self, path: &Path, root: &Path) -> bool {
        let spellings = [
            Path::new(path.file_name().unwrap_or_default()),
            path.strip_prefix(".").unwrap_or(path),
            path.strip_prefix(root).unwrap_or(path),
        ];
        let matches = |pattern: &Pattern| {
            spellings.iter().any(|text| pattern.matches(&text.to_string_lossy()))
        };
        self.0.iter().any(matches)
    }

    /// For a file that was not reached by walking: it, or any folder between it and `root`.
    pub fn cover_any_part(&self, path: &Path, root: &Path) -> bool {
        let is_named =
            |part: &&Path| matches!(part.components().next_back(), Some(Component::Normal(_)));
        let mut parts = path.ancestors().take_while(|part| *part != root).filter(is_named);
        parts.any(|part| self.cover(part, root))
    }
}
