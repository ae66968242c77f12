//! Works out which top-level modules import which, from the paths that `scan` has collected.
//!
//! A path can reach another top-level module only by way of the crate root. So there are two
//! questions: which name does the path look up in the root, and which module is that name from?

use std::collections::{BTreeMap, BTreeSet};

use crate::paths::{GLOB, SourcePath};
use crate::scan::Module;

/// One top-level module's use of another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: String,
    pub to: String,
}

/// Each import, with one place where it happens, as `file:line`.
pub type Imports = BTreeMap<Import, String>;

/// Finds the imports in a crate, given all its modules.
pub fn between_top_level_modules(modules: &[Module]) -> Imports {
    let root = RootScope::new(modules);
    let mut imports = Imports::new();

    for module in modules {
        // The root may use every module.
        let Some(from) = module.names.first() else {
            continue;
        };
        let mut use_paths = module.use_paths.iter();
        let has_root_glob = use_paths.any(|path| name_in_root(module, path) == Some(GLOB));

        for path in module.use_paths.iter().chain(&module.inline_paths) {
            let name = match (name_in_root(module, path), path.segments.as_slice()) {
                (Some(name), _) => name,
                // After `use crate::*`, `a::B` reaches the top-level module `a` with no prefix.
                (None, [first, _, ..]) if has_root_glob => first,
                (None, _) => continue,
            };
            for to in root.modules_providing(name) {
                if to != from {
                    let import = Import {
                        from: from.clone(),
                        to: to.to_owned(),
                    };
                    let location = format!("{}:{}", module.file.display(), path.line);
                    imports.entry(import).or_insert(location);
                }
            }
        }
    }
    imports
}

/// The name that a path in `module` looks up in the crate root, which may be [`GLOB`]. It is
/// `None` unless the path starts with `crate`, or with enough `super`s to reach the root.
fn name_in_root<'a>(module: &Module, path: &'a SourcePath) -> Option<&'a str> {
    let segments = &path.segments;
    let super_count = segments.iter().take_while(|name| *name == "super").count();
    let name = if segments[0] == "crate" {
        segments.get(1)
    } else if super_count == module.names.len() {
        segments.get(super_count)
    } else {
        None
    };
    name.map(String::as_str)
}

/// The names in the crate root that come from top-level modules.
#[derive(Default)]
struct RootScope<'a> {
    top_level_modules: BTreeSet<&'a str>,
    /// The modules that each name of the root's `use` declarations comes from. Private ones count,
    /// since every module can see them. A name can have several, under different `cfg`s.
    reexports: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> RootScope<'a> {
    fn new(modules: &'a [Module]) -> Self {
        let mut scope = Self::default();
        for module in modules {
            if let [name] = module.names.as_slice() {
                scope.top_level_modules.insert(name);
            }
        }

        let root = modules.iter().find(|module| module.names.is_empty());
        let root = root.expect("a crate has a root");
        for path in &root.use_paths {
            let first_name = name_in_root(root, path);
            // Any other `use` is of another crate.
            if let Some(origin) = first_name
                && scope.top_level_modules.contains(origin)
            {
                scope.add_reexport(path, origin, modules);
            }
        }
        scope
    }

    /// Records the names that the root's `use` of `path` takes from the top-level module `origin`.
    fn add_reexport(&mut self, path: &'a SourcePath, origin: &'a str, modules: &'a [Module]) {
        let names = match path.imported_name() {
            GLOB => names_declared_within(origin, modules),
            name => vec![name],
        };
        for name in names {
            self.reexports.entry(name).or_default().insert(origin);
        }
    }

    /// The top-level modules that `crate::name` leads to. For [`GLOB`], that is every module that
    /// the root re-exports from. There are none for an item of the root or of another crate.
    fn modules_providing(&self, name: &str) -> BTreeSet<&'a str> {
        if name == GLOB {
            return self.reexports.values().flatten().copied().collect();
        }
        if let Some(&module) = self.top_level_modules.get(name) {
            return BTreeSet::from([module]);
        }
        self.reexports.get(name).cloned().unwrap_or_default()
    }
}

/// The names of the items and modules anywhere inside a top-level module. This stands in for what
/// a glob takes from it, and errs towards too many, because it ignores visibility.
fn names_declared_within<'a>(top_level_module: &str, modules: &'a [Module]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for module in modules {
        if let [first, inner_modules @ ..] = module.names.as_slice()
            && first == top_level_module
        {
            names.extend(inner_modules.iter().map(String::as_str));
            names.extend(module.item_names.iter().map(String::as_str));
        }
    }
    names
}
