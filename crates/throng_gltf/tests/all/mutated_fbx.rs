//! Damages FBX files at random, and checks that nothing panics. `mutated` does that for the others.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use throng_testing::other_formats;

use crate::harness::{sample, seeded_runner};
use crate::mutated::{import_and_pose, mutant_count};

/// What a number in a text file is replaced by.
const AWKWARD_NUMBERS: [&str; 9] = [
    "0",
    "1",
    "2",
    "7",
    "-1",
    "1e38",
    "1e300",
    "4294967295",
    "nan",
];

/// Imports `count` mutants that `mutate` makes from the values of `edits`.
fn check_mutants<Edits: Strategy>(
    count: u32,
    edits: Edits,
    mutate: impl Fn(Edits::Value) -> Vec<u8>,
) {
    let accepted = Cell::new(0);
    let outcome = seeded_runner(0, count).run(&edits, |edits| {
        if import_and_pose(&mutate(edits)).is_ok() {
            accepted.set(accepted.get() + 1);
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let accepted = accepted.get();
    assert!(
        accepted > 0 && accepted < count,
        "{accepted} of {count} were accepted"
    );
}

#[test]
fn text_with_other_numbers_is_refused_or_posed_without_a_panic() {
    let text = std::fs::read_to_string(sample("strip.fbx")).unwrap();
    let is_in_number = |letter: char| letter.is_ascii_digit();
    let letters: Vec<char> = text.chars().collect();
    let runs = letters.chunk_by(|&first, &second| is_in_number(first) == is_in_number(second));
    let words: Vec<String> = runs.map(String::from_iter).collect();
    let numbers: Vec<usize> = (0..words.len())
        .filter(|&word| words[word].starts_with(is_in_number))
        .collect();

    let edits = vec((select(numbers), select(&AWKWARD_NUMBERS[..])), 1..=3);
    check_mutants(mutant_count() / 4, edits, |edits| {
        let mut words = words.clone();
        for (word, number) in edits {
            words[word] = number.into();
        }
        words.concat().into_bytes()
    });
}

#[test]
fn a_binary_file_with_other_bytes_is_refused_or_posed_without_a_panic() {
    let Some(folder) = other_formats() else {
        return;
    };
    let original = std::fs::read(folder.join("kenney/characterMedium.fbx")).unwrap();
    check_mutants(
        mutant_count() / 40,
        vec(any::<(Index, u8)>(), 1..=3),
        |edits| {
            let mut bytes = original.clone();
            for (position, value) in edits {
                *position.get_mut(&mut bytes) = value;
            }
            bytes
        },
    );
}
