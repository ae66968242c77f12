//! State machines, which decide what a layer plays from parameters that the game sets.
//!
//! - `definition` is a machine as it is written, by names, and `builder` and `file` are the two ways
//!   to write one.
//! - `compile` checks that, and turns it into a `table`, which has indices. A [`StateMachine`] shares
//!   one of those. `mermaid` draws it.
//! - `run` is one character's progress through one machine, and `set` holds a character's runs.

mod builder;
mod compile;
mod definition;
mod file;
mod mermaid;
mod run;
mod set;
mod table;

pub use builder::{Condition, MachineBuilder, MachineState, Transition};
pub use run::MAX_CHAIN;
pub(super) use run::{Entry, MachineRun, Target};
pub use set::no_machine;
pub(super) use set::{Machines, SavedMachines};
pub use table::{
    Comparison, LinePoint, MachineTable, Parameter, StateEntry, StateMachine, TransitionEntry,
};
