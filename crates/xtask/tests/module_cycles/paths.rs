//! Reads paths such as `crate::a::B` from tokens, for `scan`.
//!
//! One reader serves both `use` declarations and the paths in other code, since the second are a
//! simple case of the first.

use proc_macro2::{Delimiter, TokenTree};

/// The last segment of a path that imports everything in a module.
pub const GLOB: &str = "*";

/// A path as the source spells it, with any braces multiplied out.
#[derive(Clone, Default)]
pub struct SourcePath {
    /// The names between the `::`s. The last may be [`GLOB`].
    pub segments: Vec<String>,
    /// The name after `as`, if there is one.
    pub alias: Option<String>,
    /// The line of the last segment, counted from 1.
    pub line: usize,
}

impl SourcePath {
    /// The name that a `use` of this path brings into scope.
    pub fn imported_name(&self) -> &str {
        let last_segment = self.segments.last();
        let name = self.alias.as_ref().or(last_segment);
        name.expect("a path has a segment")
    }

    fn joined_with(&self, segment: &TokenTree) -> Self {
        let mut path = self.clone();
        path.line = segment.span().start().line;

        // `a::{self}` means `a`, and `self::a` means the same as `a`.
        let name = name_of(segment);
        if name != "self" {
            path.segments.push(name);
        }
        path
    }
}

/// Reads the paths at the start of `tokens` into `paths`, and returns the tokens after them.
pub fn read<'a>(tokens: &'a [TokenTree], paths: &mut Vec<SourcePath>) -> &'a [TokenTree] {
    read_after(&SourcePath::default(), tokens, paths)
}

/// The text of an identifier, without the `r#` of a raw one.
pub fn name_of(token: &TokenTree) -> String {
    token.to_string().trim_start_matches("r#").to_owned()
}

pub fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// Reads what follows `prefix` and its `::`, and returns the remaining tokens.
fn read_after<'a>(
    prefix: &SourcePath,
    tokens: &'a [TokenTree],
    paths: &mut Vec<SourcePath>,
) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Group(braces), rest @ ..] if braces.delimiter() == Delimiter::Brace => {
            let contents: Vec<TokenTree> = braces.stream().into_iter().collect();
            for branch in contents.split(|token| is_punctuation(token, ',')) {
                // A trailing comma leaves an empty branch.
                if !branch.is_empty() {
                    read_after(prefix, branch, paths);
                }
            }
            rest
        }
        [star, rest @ ..] if is_punctuation(star, '*') => {
            add(prefix.joined_with(star), paths);
            rest
        }
        [name @ TokenTree::Ident(_), rest @ ..] => {
            read_after_name(prefix.joined_with(name), rest, paths)
        }
        // Something else ends the path, such as the `<` of `Vec::<u8>`.
        _ => {
            add(prefix.clone(), paths);
            tokens
        }
    }
}

/// Reads what follows the last name in `path`, and returns the remaining tokens.
fn read_after_name<'a>(
    mut path: SourcePath,
    tokens: &'a [TokenTree],
    paths: &mut Vec<SourcePath>,
) -> &'a [TokenTree] {
    match tokens {
        [first, second, rest @ ..] if is_punctuation(first, ':') && is_punctuation(second, ':') => {
            return read_after(&path, rest, paths);
        }
        // The alias is left unread, because in `<T as crate::a::Trait>` it starts another path.
        [TokenTree::Ident(keyword), alias, ..] if keyword == "as" => {
            path.alias = Some(name_of(alias));
        }
        _ => {}
    }
    add(path, paths);
    tokens
}

/// Keeps a path unless it is empty, as it is for a lone `self`.
fn add(path: SourcePath, paths: &mut Vec<SourcePath>) {
    if !path.segments.is_empty() {
        paths.push(path);
    }
}
