//! Reads a state machine from the text of a RON file.

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::Deserialize;

use super::compile::compile;
use super::definition::{Definition, Lines};
use super::table::StateMachine;
use crate::machine_error::{MachineError, Place, Problem};

const VERSION: u32 = 1;

/// What is read first, since another version may have any other fields.
#[derive(Deserialize)]
#[serde(rename = "Machine")]
struct Header {
    version: u32,
}

/// The text of each item, which shows where in the file it is.
#[derive(Deserialize)]
#[serde(rename = "Machine")]
struct Outline<'a> {
    #[serde(borrow, default)]
    parameters: Vec<&'a RawValue>,
    #[serde(borrow)]
    states: Vec<&'a RawValue>,
    #[serde(borrow, default)]
    transitions: Vec<&'a RawValue>,
}

impl StateMachine {
    /// Reads the text of a file. `name` is what errors will call it.
    pub fn from_ron(name: &str, text: &str) -> Result<Self, MachineError> {
        let text = text.trim_start_matches('\u{feff}');
        let Header { version } = parse(name, text)?;
        if version != VERSION {
            let problem = Problem::Version {
                saved: version,
                known: VERSION,
            };
            return Err(MachineError::new(name, Place::default(), problem));
        }
        let definition: Definition = parse(name, text)?;
        let outline: Outline = parse(name, text)?;

        let line_ends: Vec<usize> = text.match_indices('\n').map(|(index, _)| index).collect();
        let line_of = |item: &&RawValue| {
            let offset = item.trim().get_ron().as_ptr().addr() - text.as_ptr().addr();
            1 + line_ends.partition_point(|&end| end < offset)
        };
        let lines = Lines {
            parameters: outline.parameters.iter().map(line_of).collect(),
            states: outline.states.iter().map(line_of).collect(),
            transitions: outline.transitions.iter().map(line_of).collect(),
        };
        compile(name, &definition, &lines)
    }
}

fn parse<'a, T: Deserialize<'a>>(name: &str, text: &'a str) -> Result<T, MachineError> {
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    options.from_str(text).map_err(|error| {
        let place = Place {
            line: Some(error.span.end.line),
            description: Some(format!("column {}", error.span.end.col)),
        };
        MachineError::new(name, place, Problem::Syntax(error.code.to_string()))
    })
}
