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
        serde_json::to_writer_pretty(&mut *out, &report).map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        text::print(&report, out)?;
    }
    Ok(ExitCode::SUCCESS)
}
