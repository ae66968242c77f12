//! Tests of the checker itself, on small crates with and without cycles.

use std::path::Path;

use crate::cycles::{self, Cycle};
use crate::{imports, scan};

/// Finds the cycles of a crate, given the name and text of each file. Its root is `src/lib.rs`.
fn cycles_in(files: &[(&str, &str)]) -> Vec<Cycle> {
    let read_file = |wanted: &Path| {
        let (_, text) = files.iter().find(|(name, _)| Path::new(name) == wanted)?;
        Some(text.to_string())
    };
    let modules = scan::scan_crate(Path::new("src/lib.rs"), &read_file);
    cycles::find(&imports::between_top_level_modules(&modules))
}

/// Whether a crate has a cycle, when `high` imports `low` and `low` holds `code_in_low`. The module
/// `base` imports nothing, and `code_in_root` follows the three `mod` declarations.
fn has_cycle(code_in_root: &str, code_in_low: &str) -> bool {
    let root = format!("mod base; mod high; mod low; {code_in_root}");
    let cycles = cycles_in(&[
        ("src/lib.rs", &root),
        ("src/base.rs", "pub struct Base;"),
        ("src/high.rs", "use crate::low::Low; pub struct High;"),
        ("src/low.rs", code_in_low),
    ]);
    !cycles.is_empty()
}

#[test]
fn every_way_of_writing_a_path_closes_a_cycle() {
    let cases = [
        "use crate::high::High;",
        "pub(crate) use crate::high;",
        "use crate::high as other;",
        "use crate::r#high::High;",
        "use crate::{base::{self, Base}, high::*,};",
        "use crate::{base::Base, {high}};",
        "use {std::fmt, crate::high::High};",
        "fn make() { use crate::high::High; }",
        "fn make() -> Vec<crate::high::High> {}",
        "fn make() { Vec::<crate::high::High>::new(); }",
        "fn make() { <Low as crate::high::Trait>::make(); }",
        "fn make() { crate::high::make::<u8>(); }",
        "struct Low { field:crate::high::High }",
        "struct Low(*const crate::high::High);",
        "struct Low(&'static crate::high::High);",
        "fn make() { assert!(matches!(value, crate::high::High)); }",
        "macro_rules! make { () => { $crate::high::High } }",
        "#[require(crate::high::High)] struct Low;",
        "#[cfg(test)] mod tests { use crate::high::High; }",
        "use super::high::High;",
        "use self::super::high::High;",
        "mod inner { use super::super::high::High; }",
        "mod inner { use super::{super::high::High}; }",
        "use crate::*; struct Low(high::High);",
    ];
    for code in cases {
        assert!(has_cycle("", code), "{code}");
    }
}

#[test]
fn code_that_only_looks_like_an_import_closes_no_cycle() {
    let cases = [
        "",
        "use crate::base::Base;",
        "use crate::low::Low;",
        "//! See [`crate::high::High`].",
        "/// See [`crate::high::High`].\nstruct Low;",
        "// use crate::high::High;\n/* crate::high */",
        r##"const TEXTS: [&str; 2] = ["crate::high::High", r#"crate::high"#];"##,
        "pub(crate) fn high() {} pub(super) struct High;",
        "use other_crate::high::High;",
        "use crate::base::high;",
        "mod high {} use self::high::High;",
        "mod high {} mod inner { use super::high::High; }",
        "mod tests { use super::*; struct Low(high::High); }",
        "use crate::*; fn make(high: u8) {}",
    ];
    for code in cases {
        assert!(!has_cycle("", code), "{code}");
    }
}

#[test]
fn names_are_followed_through_the_roots_reexports() {
    let reexports = [
        "pub use high::High;",
        "use self::high::High;",
        "pub use crate::{base::Base, high::{High}};",
        "pub use high::Other as High;",
        "pub use high::{self as High};",
        "pub use high::*;",
        "#[cfg(unix)] pub use high::High; #[cfg(windows)] pub use base::High;",
    ];
    let uses = [
        "use crate::High;",
        "use super::{High};",
        "fn make() { crate::High::new(); }",
        "use crate::*;",
        "use super::*;",
    ];
    for reexport in reexports {
        for code in uses {
            assert!(has_cycle(reexport, code), "{reexport} {code}");
        }
    }
}

#[test]
fn a_root_name_from_elsewhere_closes_no_cycle() {
    assert!(!has_cycle(
        "pub use base::Base; pub use high::High;",
        "use crate::Base;"
    ));
    assert!(!has_cycle(
        "pub use base::*; pub use high::*;",
        "use crate::Base;"
    ));
    assert!(!has_cycle("pub use base::Base;", "use crate::*;"));
    assert!(!has_cycle("pub use other_crate::High;", "use crate::High;"));
    assert!(!has_cycle("type Outcome = ();", "use crate::Outcome;"));
}

#[test]
fn a_prelude_is_a_module_like_any_other() {
    let root = "pub use high::High; pub mod prelude { pub use crate::High; }";
    assert!(!has_cycle(root, ""));
    assert!(has_cycle(root, "use crate::prelude::*;"));
}

#[test]
fn a_cycle_inside_one_top_level_module_is_not_reported() {
    let code = "mod left { use super::right; } mod right { use crate::low::left; }";
    assert!(!has_cycle("", code));
}

#[test]
fn a_report_gives_the_circle_and_a_place_for_each_import() {
    let cycles = cycles_in(&[
        (
            "src/lib.rs",
            r#"mod a; mod b; #[path = "other.rs"] pub(crate) mod c; mod user;"#,
        ),
        ("src/a/mod.rs", "mod inner;"),
        ("src/a/inner.rs", "\nuse super::super::b::B;"),
        ("src/b.rs", "mod inner;"),
        ("src/b/inner.rs", "use crate::{\n    b::B,\n    c::C,\n};"),
        ("src/other.rs", "use crate::a::A;"),
        ("src/user.rs", "use crate::a::A;"),
    ]);
    let [cycle] = cycles.as_slice() else {
        panic!("{} cycles were found", cycles.len());
    };

    let expected = "\
3 top-level modules import each other: a, b, c.
The shortest circle is a -> b -> c -> a.
The imports among them, with one place for each:
  a -> b at src/a/inner.rs:2
  b -> c at src/b/inner.rs:3
  c -> a at src/other.rs:1
";
    let report = cycle.to_string().replace(std::path::MAIN_SEPARATOR, "/");
    assert_eq!(report, expected);
}

#[test]
fn separate_cycles_are_each_reported_with_their_shortest_circle() {
    let root = "
        mod a { use crate::b; } mod b { use crate::c; } mod c { use crate::{a, b}; }
        mod x { use crate::{a, y}; } mod y { use crate::x; }";
    let cycles = cycles_in(&[("src/lib.rs", root)]);

    let mut circles: Vec<&str> = cycles.iter().map(|cycle| &*cycle.shortest_circle).collect();
    circles.sort_unstable();
    assert_eq!(circles, ["b -> c -> b", "x -> y -> x"]);
}

#[test]
#[should_panic(expected = "cannot be read")]
fn a_missing_module_file_is_a_failure() {
    cycles_in(&[("src/lib.rs", "mod missing;")]);
}
