//! Makes a function of each Rust snippet in the manual, for `src/lib.rs` to include.

mod pages;

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

/// The values that a snippet may use without making them, as the parameters of a function.
const GIVEN_VALUES: &str = include_str!("given_values.txt");

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={}", pages::docs_folder().display());
    let mut source = String::new();
    for page in pages::all()? {
        println!("cargo::rerun-if-changed={}", page.display());
        let page_name = page.file_stem().unwrap_or_default().to_string_lossy();
        let page_name = page_name.to_lowercase().replace('-', "_");

        // The function's name is what tells the reader of an error where to look.
        for (line, snippet) in rust_snippets(&std::fs::read_to_string(&page)?) {
            writeln!(
                source,
                "fn {page_name}_line_{line}({GIVEN_VALUES}) -> Result {{"
            )?;
            writeln!(source, "{{\n{snippet}\n}};\nOk(())\n}}")?;
        }
    }
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    Ok(std::fs::write(folder.join("snippets.rs"), source)?)
}

/// Each with the number of the line that it starts on.
fn rust_snippets(markdown: &str) -> Vec<(usize, String)> {
    let mut snippets = Vec::new();
    let mut lines = (1..).zip(markdown.lines());
    while let Some((number, _)) = lines.find(|&(_, line)| line == "```rust") {
        let code = lines.by_ref().take_while(|&(_, line)| line != "```");
        let code: Vec<&str> = code.map(|(_, line)| line).collect();
        snippets.push((number, code.join("\n")));
    }
    snippets
}
