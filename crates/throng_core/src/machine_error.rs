//! What can be wrong with a state machine, and where.

use std::fmt;

use smol_str::SmolStr;

use crate::suggestion::nearest_among;

/// A state machine that cannot be read or built, does not fit a model, or lacks what a request names.
/// Its message has the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct MachineError(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    file: SmolStr,
    place: Place,
    problem: Problem,
}

/// Somewhere in a machine. The default is the whole of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    /// Counted from 1. A machine that was built in code has no lines.
    pub(crate) line: Option<usize>,
    /// Such as `state "Run"`.
    pub(crate) description: Option<String>,
}

/// The kinds of thing that a machine names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Noun {
    State,
    Transition,
    Parameter,
    Clip,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error("{}", .0.replace(char::is_control, "\u{fffd}"))]
    Syntax(String),
    #[error("it is in version {saved} of its format, and this bevy_throng reads version {known}")]
    Version { saved: u32, known: u32 },
    #[error("it has no states")]
    NoStates,
    #[error("it has more than {limit} {noun}s")]
    TooMany { noun: Noun, limit: usize },
    #[error("there is another {0} with this name")]
    Duplicate(Noun),
    #[error("{} no {noun} {name:?}{}", owner(model.as_deref()), suggest(nearest.as_deref()))]
    Unknown {
        /// The file that lacks it, if that is not the machine's.
        model: Option<SmolStr>,
        noun: Noun,
        name: SmolStr,
        nearest: Option<SmolStr>,
    },
    #[error("the parameter {name:?} is a {actual}, and is used as a {expected}")]
    WrongType {
        name: SmolStr,
        actual: &'static str,
        expected: &'static str,
    },
    /// Holds what the number is, and what it must be.
    #[error("its {0} must be {1}")]
    BadNumber(&'static str, &'static str),
    #[error("its blend space needs at least one clip, and finite positions")]
    BadBlendSpace,
    #[error("it has no state machine, so {0:?} means nothing to it")]
    NoMachine(SmolStr),
    /// Holds the reason.
    #[error("a crowd cannot run it, because {0}")]
    NotForCrowds(String),
}

/// The words that go before "no clip" in a message: "Knight.glb has", or "there is".
fn owner(model: Option<&str>) -> String {
    model.map_or("there is".into(), |model| {
        format!("{} has", model.escape_debug())
    })
}

fn suggest(nearest: Option<&str>) -> String {
    nearest.map_or(String::new(), |nearest| {
        format!(". Did you mean {nearest:?}?")
    })
}

impl Problem {
    /// That `name` is not among `names`, with the nearest of those as a suggestion.
    pub(crate) fn unknown<'a>(
        noun: Noun,
        name: &str,
        names: impl Iterator<Item = &'a str>,
    ) -> Self {
        let names: Vec<&str> = names.collect();
        Self::Unknown {
            model: None,
            noun,
            name: name.into(),
            nearest: nearest_among(name, &names).map(SmolStr::new),
        }
    }
}

impl MachineError {
    pub(crate) fn new(file: &str, place: Place, problem: Problem) -> Self {
        Self(Box::new(Details {
            file: file.into(),
            place,
            problem,
        }))
    }

    /// The line of the file, counted from 1, where the fault has one.
    pub fn line(&self) -> Option<usize> {
        self.0.place.line
    }
}

impl fmt::Display for MachineError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Details {
            file,
            place,
            problem,
        } = &*self.0;
        f.write_str(&file.replace(char::is_control, "\u{fffd}"))?;
        if let Some(line) = place.line {
            write!(f, ", line {line}")?;
        }
        if let Some(description) = &place.description {
            write!(f, ", {description}")?;
        }
        write!(f, ": {problem}")
    }
}

impl fmt::Display for Noun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::State => "state",
            Self::Transition => "transition",
            Self::Parameter => "parameter",
            Self::Clip => "clip",
        })
    }
}
