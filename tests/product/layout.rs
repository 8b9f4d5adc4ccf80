//! Data flows one way: a module imports only from those above it in this list.

use std::collections::HashMap;

use super::in_repository;

const LAYERS: &str = "array error names random cancel numeric geometry files simd photo decode imaging \
    network model backend cascade detector measure track video render report eval batch review cli internal";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// What each `crate::` path outside the comments starts with, or each item of a `crate::{...}`.
fn imports(source: &str) -> Vec<String> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(list) => names.extend(words(&list[..list.find('}').unwrap()]).map(String::from)),
            None => names.extend(words(path).next().map(String::from)),
        }
    }
    names
}

#[test]
fn no_import_runs_up_the_layout() {
    let mut depths: HashMap<&str, usize> = words(LAYERS).zip(0..).collect();
    let root = std::fs::read_to_string(in_repository("src/lib.rs")).unwrap();
    for export in root.split("pub use ").skip(1) {
        let mut names = words(&export[..export.find(';').unwrap()]);
        let depth = depths[names.next().unwrap()];
        depths.extend(names.map(|name| (name, depth)));
    }

    let source = in_repository("src");
    let files = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    for path in files.filter(|path| path.extension().is_some_and(|kind| kind == "rs")) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.starts_with("//!"), "{path:?} does not open with a line on its job");
        let module = words(path.strip_prefix(&source).unwrap().to_str().unwrap()).next().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        for name in imports(&text) {
            assert!(depths[&*name] <= depths[module], "{path:?} imports {name}");
        }
    }
}
