//! `throng inspect`: describes what the importer makes of a file.
//!
//! `report` gathers the facts. They are printed either as JSON, or by `text` for a person to read.

mod report;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use crate::error::Outcome;
use crate::source::Source;
use report::Report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// Prints JSON in place of text
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments, out: &mut impl Write) -> Outcome {
    let imported = arguments.source.load()?;
    let report = Report::new(&imported);
    if arguments.json {
        let json = serde_json::to_string_pretty(&report).map_err(io::Error::from)?;
        writeln!(out, "{}", escape_remaining_controls(&json))?;
    } else {
        text::print(&report, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Escapes what JSON allows in a string but a terminal acts on: the control characters from DEL up,
/// line separators, and overrides of the text's direction. The JSON's value stays the same.
fn escape_remaining_controls(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                escaped += &format!("\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}
