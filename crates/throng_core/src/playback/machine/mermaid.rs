//! Draws a state machine as a [Mermaid](https://mermaid.js.org) diagram.

use super::table::{Comparison, MachineTable, Parameter, StateMachine, TransitionEntry};

impl StateMachine {
    /// The text of a Mermaid state diagram. Transitions are numbered in the order in which they are tried.
    pub fn to_mermaid(&self) -> String {
        let table = self.table();
        let mut lines = Vec::new();
        for (index, state) in table.states.iter().enumerate() {
            lines.push(format!("state \"{}\" as s{index}", escape(&state.name)));
        }
        if table
            .transitions
            .iter()
            .any(|transition| transition.from.is_none())
        {
            lines.push("state \"Any state\" as any".into());
        }
        lines.push("[*] --> s0".into());
        for (number, transition) in (1..).zip(&table.transitions) {
            let from = transition
                .from
                .map_or("any".into(), |index| format!("s{index}"));
            let label = escape(&describe(transition, table));
            lines.push(format!("{from} --> s{}: ({number}) {label}", transition.to));
        }
        format!("stateDiagram-v2\n    {}\n", lines.join("\n    "))
    }
}

fn describe(transition: &TransitionEntry, table: &MachineTable) -> String {
    let mut words = Vec::new();
    for &(parameter, comparison, threshold) in &transition.conditions {
        let (name, value) = &table.parameters[parameter];
        words.push(match (value, comparison) {
            (Parameter::Float(_), Comparison::Above) => format!("{name} above {threshold}"),
            (Parameter::Float(_), Comparison::Below) => format!("{name} below {threshold}"),
            (Parameter::Float(_), Comparison::AtLeast) => format!("{name} at least {threshold}"),
            (Parameter::Float(_), Comparison::AtMost) => format!("{name} at most {threshold}"),
            (_, Comparison::Below) => format!("not {name}"),
            _ => name.to_string(),
        });
    }
    if let Some(share) = transition.exit_at {
        words.push(format!("exit at {share}"));
    }
    if transition.fade > 0.0 {
        words.push(format!("fade {} s", transition.fade));
    }
    if transition.is_in_step {
        words.push("in step".into());
    }
    if transition.is_uninterruptible {
        words.push("uninterruptible".into());
    }
    words.join(", ")
}

/// Writes all that Mermaid could take for its own syntax, or for HTML, as numbered characters.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_alphanumeric() || " .,".contains(character) {
            escaped.push(character);
        } else {
            escaped += &format!("#{};", u32::from(character));
        }
    }
    // Mermaid looks for this word anywhere in a line, and takes it to turn the whole diagram.
    escaped.replace("direction ", "direction#32;")
}
