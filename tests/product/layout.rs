//! Imports run one way: down the list of layers, and in no circle among the parts of one module.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use super::in_repository;

/// A module imports only from those before it.
const LAYERS: &str = "array error names random cancel numeric geometry files simd photo imaging \
    network model backend cascade detector measure track \
    decode render \
    video report eval batch \
    review cli internal";

/// Its names from the crate's root, such as `["batch", "sinks"]`.
type ModulePath = Vec<String>;

/// The paths that one file names, outside its tests.
#[derive(Default)]
struct Imports {
    /// What each name in a `use` stands for.
    names: BTreeMap<String, Vec<String>>,
    paths: Vec<Vec<String>>,
}

impl Imports {
    fn add_use(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let name = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree));
            }
            UseTree::Name(own) => own.ident.to_string(),
            UseTree::Rename(own) => own.ident.to_string(),
            UseTree::Glob(_) => "self".to_owned(),
        };
        path.extend((name != "self").then_some(name));
        self.names.insert(path[path.len() - 1].clone(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Imports {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(own) => self.add_use(Vec::new(), &own.tree),
            Item::Mod(_) => {}
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<ModulePath, Imports>);

impl Crate {
    fn read() -> Self {
        let source = in_repository("src");
        let files =
            walkdir::WalkDir::new(&source).into_iter().map(|file| file.unwrap().into_path());
        let files = files.filter(|path| path.extension().is_some_and(|kind| kind == "rs"));
        Self::of(files.map(|path| {
            let name = path.strip_prefix(&source).unwrap().to_str().unwrap().to_owned();
            (name, std::fs::read_to_string(path).unwrap())
        }))
    }

    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut modules = BTreeMap::new();
        for (name, text) in files {
            assert!(text.starts_with("//!"), "{name} does not open with a line on its job");
            let parts = name.trim_end_matches(".rs").split(['/', '\\']);
            let module = parts.filter(|part| !["mod", "lib"].contains(part)).map(String::from);
            if name != "main.rs" && !name.ends_with("tests.rs") {
                let mut imports = Imports::default();
                imports.visit_file(&syn::parse_file(&text).unwrap());
                modules.insert(module.collect(), imports);
            }
        }
        Self(modules)
    }

    /// The module that defines what `path` names, through any re-exports.
    fn home_of(&self, from: &[String], path: &[String]) -> ModulePath {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    // One that starts with its own name is another crate's.
                    let used = self.0[&module].names.get(name).filter(|used| used[0] != *name);
                    let Some(used) = used else { break };
                    return self.home_of(&module, &[used, &path[index + 1..]].concat());
                }
            }
        }
        module
    }

    /// Each pair of parts of one module, where something in the first uses something in the second.
    /// What a module's own file holds is shared by its parts.
    fn uses(&self) -> BTreeSet<(ModulePath, ModulePath)> {
        let mut pairs = BTreeSet::new();
        for (user, imports) in &self.0 {
            for used in imports.paths.iter().map(|path| self.home_of(user, path)) {
                if let Some(fork) = user.iter().zip(&used).position(|(a, b)| a != b) {
                    pairs.insert((user[..=fork].to_vec(), used[..=fork].to_vec()));
                }
            }
        }
        pairs
    }

    /// The uses that are left when all that cannot be on a circle are taken away.
    fn circles(&self) -> Vec<String> {
        let mut pairs = self.uses();
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().cloned().unzip();
            let before = pairs.len();
            pairs.retain(|(from, to)| used.contains(from) && users.contains(to));
            if pairs.len() == before {
                let shown = |(from, to): (ModulePath, ModulePath)| {
                    format!("{} uses {}", from.join("/"), to.join("/"))
                };
                return pairs.into_iter().map(shown).collect();
            }
        }
    }
}

#[test]
fn no_import_runs_up_the_layers() {
    let depth = |name: &str| LAYERS.split_whitespace().position(|layer| layer == name).unwrap();
    for (user, used) in Crate::read().uses().iter().filter(|(user, _)| user.len() == 1) {
        assert!(depth(&used[0]) < depth(&user[0]), "{user:?} uses {used:?}");
    }
}

#[test]
fn no_parts_of_a_module_import_each_other() {
    assert_eq!(Crate::read().circles(), [""; 0]);
}

#[test]
fn a_circle_is_seen_through_a_folder_and_a_re_export() {
    let files = [
        ("lib.rs", "pub use top::Second;"),
        ("top/mod.rs", "pub use second::Second;"),
        ("top/first/mod.rs", ""),
        ("top/first/inner.rs", "use crate::{Second, Other};"),
        ("top/second.rs", "fn run() { super::first::run() }"),
        ("top/third.rs", "use super::Second;"),
    ];
    let looped = Crate::of(files.map(|(name, code)| (name.to_owned(), format!("//!\n{code}"))));
    assert_eq!(looped.circles(), ["top/first uses top/second", "top/second uses top/first"]);
}
