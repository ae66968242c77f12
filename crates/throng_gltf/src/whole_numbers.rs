//! Rewrites whole numbers such as `81.0` and `8.1e1` as `81`.
//!
//! glTF allows an integer to be written in any of these ways, but `serde_json`, and so the `gltf`
//! crate, reads only the last. A float reads the same either way, so every number can be rewritten
//! without knowing what it is for.

use std::fmt::Write;

/// Above this, an `f64` does not hold every integer.
const MAX_EXACT_INTEGER: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Returns `json`, which must be valid, with each whole number that is not negative as an integer.
pub(crate) fn as_integers(json: &str) -> String {
    let mut rewritten = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find(|first: char| matches!(first, '"' | '-' | '0'..='9')) {
        rewritten.push_str(&rest[..start]);
        rest = &rest[start..];
        let length = if rest.starts_with('"') {
            string_length(rest)
        } else {
            number_length(rest)
        };
        let (token, after_token) = rest.split_at(length);
        match whole_number(token) {
            // Padding keeps the columns that a parser's errors give. A `String` takes any write.
            Some(integer) => write!(rewritten, "{integer:<length$}").unwrap_or_default(),
            None => rewritten.push_str(token),
        }
        rest = after_token;
    }
    rewritten + rest
}

/// The length, with both quotes, of the string that `json` starts with.
fn string_length(json: &str) -> usize {
    let mut is_escaped = false;
    for (index, byte) in json.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return index + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    json.len()
}

/// The length of the number that `json` starts with.
fn number_length(json: &str) -> usize {
    let is_in_number = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    json.bytes().take_while(is_in_number).count()
}

fn whole_number(token: &str) -> Option<u64> {
    let value: f64 = token.parse().ok()?;
    let is_whole = value.is_sign_positive() && value.fract() == 0.0;
    (is_whole && value < MAX_EXACT_INTEGER).then_some(value as u64)
}
