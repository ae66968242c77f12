//! Makes text from a file safe to print.
//!
//! A name can hold control characters, which would send commands to a terminal or forge a line of a
//! log. Errors and warnings print such text either quoted, with `{:?}`, or through [`Escaped`].

use std::fmt::{self, Display, Write};

/// Displays text with its control characters written as escapes, such as `\n`. Quotes and
/// backslashes are left alone, so it suits whole sentences, and text that is escaped already.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for character in self.0.chars() {
            if character.is_control() || changes_layout(character) {
                write!(formatter, "{}", character.escape_default())?;
            } else {
                formatter.write_char(character)?;
            }
        }
        Ok(())
    }
}

/// Whether this is one of Unicode's line separators, or of its overrides of the text's direction.
fn changes_layout(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
