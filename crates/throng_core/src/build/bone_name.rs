//! Takes the names of bones apart, whatever the habits of the program that wrote them.

use crate::rig::Side;

/// The name without its namespace. `mixamorig7:Hips`, `mixamorig_Hips` and `Armature|Hips` are all
/// `Hips`.
pub(super) fn without_namespace(name: &str) -> &str {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    // Some exporters drop the colon, or write an underscore for it.
    match name.strip_prefix("mixamorig") {
        Some(rest) => rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_'),
        None => name,
    }
}

/// A name as words. `LeftUpLeg`, `upleg.L` and `Bip01 L UpLeg` all have the left side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BoneName {
    pub(super) side: Option<Side>,
    /// In lower case, without the one for the side. A run of digits is a word.
    pub(super) words: Vec<String>,
}

impl BoneName {
    pub(super) fn new(name: &str) -> Self {
        let mut side = None;
        let mut words = Vec::new();
        for word in split_into_words(without_namespace(name)) {
            let (word_side, rest) = match word.as_str() {
                "l" => (Some(Side::Left), ""),
                "r" => (Some(Side::Right), ""),
                word if word.starts_with("left") => (Some(Side::Left), &word["left".len()..]),
                word if word.starts_with("right") => (Some(Side::Right), &word["right".len()..]),
                word => (None, word),
            };
            side = side.or(word_side);
            if !rest.is_empty() {
                words.push(rest.to_owned());
            }
        }
        Self { side, words }
    }

    /// The name of its twin on the other side, if it has a side.
    pub(super) fn on_other_side(&self) -> Option<Self> {
        Some(Self {
            side: Some(self.side?.other()),
            words: self.words.clone(),
        })
    }
}

pub(super) fn is_number(word: &str) -> bool {
    word.starts_with(char::is_numeric)
}

fn split_into_words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for piece in name.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = piece.chars().collect();
        let mut word = String::new();
        for (index, letter) in letters.iter().enumerate() {
            if index > 0 && starts_word(&letters, index) {
                words.push(std::mem::take(&mut word));
            }
            word.extend(letter.to_lowercase());
        }
        words.push(word);
    }
    words
}

/// `LUpperArm2` has words that start at `U`, `A` and `2`.
fn starts_word(letters: &[char], index: usize) -> bool {
    let (before, letter) = (letters[index - 1], letters[index]);
    let is_before_lower_case = letters.get(index + 1).is_some_and(|c| c.is_lowercase());
    let is_capital = letter.is_uppercase() && (before.is_lowercase() || is_before_lower_case);
    is_capital || before.is_numeric() != letter.is_numeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_apart_in_any_style() {
        for (name, side, words) in [
            ("mixamorig7:LeftUpLeg", Some(Side::Left), "up leg"),
            ("mixamorigRightHand", Some(Side::Right), "hand"),
            ("DEF-upper_arm.L.001", Some(Side::Left), "def upper arm 001"),
            ("Bip01 R Finger02", Some(Side::Right), "bip 01 finger 02"),
            ("LUpperArm", Some(Side::Left), "upper arm"),
            ("RIGHTFOOT", Some(Side::Right), "foot"),
            ("spine_01", None, "spine 01"),
            ("", None, ""),
        ] {
            let parsed = BoneName::new(name);
            assert_eq!(parsed.side, side, "{name}");
            assert_eq!(parsed.words.join(" "), words);
        }
    }
}
