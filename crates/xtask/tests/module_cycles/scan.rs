//! Follows a crate's `mod` declarations from file to file, and collects the paths in each module.
//!
//! It looks inside every bracket, so it finds the paths in macro calls and attributes too.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use crate::paths::{self, SourcePath, is_punctuation, name_of};

/// The keywords that are followed by the name of a new item.
const ITEM_KEYWORDS: [&str; 8] = [
    "const", "enum", "fn", "static", "struct", "trait", "type", "union",
];

/// Returns the text of a file, or `None` if there is no such file.
pub type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// A module's own code, without that of the modules inside it.
#[derive(Default)]
pub struct Module {
    /// The names that lead to it from the crate root. It is empty for the root itself.
    pub names: Vec<String>,
    pub file: PathBuf,
    /// The paths in its `use` declarations.
    pub use_paths: Vec<SourcePath>,
    /// The paths in the rest of its code. A lone identifier is a path of one segment.
    pub inline_paths: Vec<SourcePath>,
    /// The names of the items that it declares, at any depth of braces.
    pub item_names: Vec<String>,
    /// Where the files of its child modules are.
    child_folder: PathBuf,
}

/// Returns every module of the crate that starts at `root_file`. Panics if a file is missing or
/// is not Rust, because a module that went unread could hide a cycle.
pub fn scan_crate(root_file: &Path, read_file: ReadFile) -> Vec<Module> {
    let mut scanner = Scanner {
        read_file,
        modules: Vec::new(),
    };
    scanner.scan_file(Module {
        file: root_file.to_owned(),
        child_folder: folder_of(root_file),
        ..Module::default()
    });
    scanner.modules
}

struct Scanner<'a> {
    read_file: ReadFile<'a>,
    /// The modules that have been read to their end.
    modules: Vec<Module>,
}

impl Scanner<'_> {
    fn scan_file(&mut self, module: Module) {
        let file = module.file.display();
        let Some(text) = (self.read_file)(&module.file) else {
            panic!("{file} cannot be read");
        };
        match text.parse() {
            Ok(tokens) => self.scan_module(module, tokens),
            Err(error) => panic!("{file} is not Rust: {error}"),
        }
    }

    fn scan_module(&mut self, mut module: Module, tokens: TokenStream) {
        self.scan_tokens(&mut module, tokens);
        self.modules.push(module);
    }

    fn scan_tokens(&mut self, module: &mut Module, stream: TokenStream) {
        use TokenTree::{Group, Ident};

        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut remaining = tokens.as_slice();
        // The value of a `#[path]` attribute, until the `mod` that it belongs to is reached.
        let mut explicit_file = None;

        while !remaining.is_empty() {
            remaining = match remaining {
                [Ident(keyword), name @ Ident(_), Group(body), rest @ ..] if keyword == "mod" => {
                    self.scan_module(module.inline_child(&name_of(name)), body.stream());
                    rest
                }
                [Ident(keyword), name @ Ident(_), rest @ ..] if keyword == "mod" => {
                    let child = self.file_child(module, &name_of(name), explicit_file.take());
                    self.scan_file(child);
                    rest
                }
                [Ident(keyword), rest @ ..] if keyword == "use" => {
                    paths::read(rest, &mut module.use_paths)
                }
                [Ident(keyword), name @ Ident(_), ..] if is_item_keyword(keyword) => {
                    module.item_names.push(name_of(name));
                    // The name is read again, because it may be the `fn` of a `const fn`, or
                    // start the path of a `*const crate::a::B`.
                    &remaining[1..]
                }
                [Ident(_), ..] => paths::read(remaining, &mut module.inline_paths),
                [Group(group), rest @ ..] => {
                    explicit_file = path_attribute(group).or(explicit_file);
                    self.scan_tokens(module, group.stream());
                    rest
                }
                _ => &remaining[1..],
            };
        }
    }

    /// The module that `mod name;` declares in `parent`, not yet scanned.
    fn file_child(&self, parent: &Module, name: &str, explicit_file: Option<String>) -> Module {
        let mut child = parent.inline_child(name);
        if let Some(explicit_file) = explicit_file {
            child.file = folder_of(&parent.file).join(explicit_file);
            child.child_folder = folder_of(&child.file);
            return child;
        }

        let flat_file = parent.child_folder.join(format!("{name}.rs"));
        child.file = match (self.read_file)(&flat_file) {
            Some(_) => flat_file,
            None => child.child_folder.join("mod.rs"),
        };
        child
    }
}

impl Module {
    /// The module that `mod name { .. }` declares in this one, not yet scanned.
    fn inline_child(&self, name: &str) -> Self {
        let mut names = self.names.clone();
        names.push(name.to_owned());
        Self {
            names,
            file: self.file.clone(),
            child_folder: self.child_folder.join(name),
            ..Self::default()
        }
    }
}

fn is_item_keyword(word: &proc_macro2::Ident) -> bool {
    ITEM_KEYWORDS.iter().any(|keyword| word == keyword)
}

/// The file that `group` names, if it is the brackets of `#[path = "file"]`.
fn path_attribute(group: &Group) -> Option<String> {
    if group.delimiter() != Delimiter::Bracket {
        return None;
    }
    let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
    let [TokenTree::Ident(name), equals, TokenTree::Literal(file)] = tokens.as_slice() else {
        return None;
    };
    let is_path_attribute = name == "path" && is_punctuation(equals, '=');
    is_path_attribute.then(|| file.to_string().trim_matches('"').to_owned())
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().expect("a file is in a folder").to_owned()
}
