//! Finds the name that a wrong one was probably meant to be, for the "Did you mean" of an error.
//!
//! A game repeats its mistakes on every frame and for every character, and a search costs as much
//! as posing hundreds of them. So each thread remembers its answers. They are kept by hash, which
//! needs no owner for the list of names, and takes the same memory for a name of any length.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// A thread that has this many answers forgets them all, and starts again.
const MAX_REMEMBERED: usize = 4096;
/// Names are compared by this many of their first characters, because the cost is quadratic.
const MAX_COMPARED_CHARS: usize = 128;
/// One search compares at most this many names in full: those with the most letters in common.
const MAX_COMPARISONS: usize = 64;

thread_local! {
    /// The index of the nearest name, for each question that this thread has answered.
    static ANSWERS: RefCell<HashMap<Question, Option<usize>>> = RefCell::default();
}

#[derive(PartialEq, Eq, Hash)]
struct Question {
    names: NamesHash,
    wanted_hash: u64,
}

/// Stands for a list of names. Two lists with one hash could only get a poor suggestion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NamesHash(u64);

impl NamesHash {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut hasher = DefaultHasher::new();
        for name in names {
            name.hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}

/// The index of the first of the `names` that are most like `wanted`, ignoring case and empty
/// names. `names_hash` must be the hash of `names`, which are read only for a new question.
pub(crate) fn nearest_name<'a>(
    wanted: &str,
    names_hash: NamesHash,
    names: impl Iterator<Item = &'a str>,
) -> Option<usize> {
    let mut hasher = DefaultHasher::new();
    wanted.hash(&mut hasher);
    let question = Question {
        names: names_hash,
        wanted_hash: hasher.finish(),
    };
    if let Some(answer) = ANSWERS.with_borrow(|answers| answers.get(&question).copied()) {
        return answer;
    }

    let answer = search(wanted, names);
    ANSWERS.with_borrow_mut(|answers| {
        if answers.len() >= MAX_REMEMBERED {
            answers.clear();
        }
        answers.insert(question, answer);
    });
    answer
}

/// [`nearest_name`] for a list whose hash is not at hand. It returns the name itself.
pub(crate) fn nearest_among<'a>(wanted: &str, names: &[&'a str]) -> Option<&'a str> {
    let names_hash = NamesHash::new(names.iter().copied());
    let index = nearest_name(wanted, names_hash, names.iter().copied())?;
    names.get(index).copied()
}

/// A name that may be the nearest.
struct Candidate<'a> {
    index: usize,
    name: &'a str,
    /// Its similarity to the wanted name is no higher than this, which is in 0..=1.
    max_similarity: f64,
}

fn search<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<usize> {
    let wanted: String = compared_chars(wanted).collect();
    let wanted_letters = LetterCounts::new(wanted.chars());
    let mut candidates: Vec<Candidate> = names
        .enumerate()
        .filter(|(_, name)| !name.is_empty())
        .map(|(index, name)| Candidate {
            index,
            name,
            max_similarity: wanted_letters.max_similarity(compared_chars(name)),
        })
        .collect();
    candidates.sort_by(|left, right| right.max_similarity.total_cmp(&left.max_similarity));

    let mut nearest = None;
    let mut best_similarity = f64::NEG_INFINITY;
    for candidate in candidates.iter().take(MAX_COMPARISONS) {
        if candidate.max_similarity < best_similarity {
            break;
        }
        let name: String = compared_chars(candidate.name).collect();
        let similarity = strsim::normalized_damerau_levenshtein(&wanted, &name);
        let wins_tie = similarity == best_similarity && Some(candidate.index) < nearest;
        if similarity > best_similarity || wins_tie {
            nearest = Some(candidate.index);
            best_similarity = similarity;
        }
    }
    nearest
}

fn compared_chars(name: &str) -> impl Iterator<Item = char> {
    let lowercase = name.chars().flat_map(char::to_lowercase);
    lowercase.take(MAX_COMPARED_CHARS)
}

/// How often each letter occurs in a name. Letters with the same lowest byte count as one.
struct LetterCounts {
    counts: [u8; 256],
    length: usize,
}

impl LetterCounts {
    fn new(letters: impl Iterator<Item = char>) -> Self {
        let mut counts = [0; 256];
        let mut length = 0;
        for letter in letters {
            counts[usize::from(letter as u8)] += 1;
            length += 1;
        }
        Self { counts, length }
    }

    /// An upper bound on the similarity to another name, which must not be empty. Each letter of
    /// the longer name that the other lacks takes one edit, whatever their order.
    fn max_similarity(&self, letters: impl Iterator<Item = char>) -> f64 {
        let other = Self::new(letters);
        let pairs = self.counts.iter().zip(&other.counts);
        let shared: u8 = pairs.map(|(&left, &right)| left.min(right)).sum();
        let longer = self.length.max(other.length);
        let min_edits = longer - usize::from(shared);
        1.0 - min_edits as f64 / longer as f64
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn nearest(wanted: &str, names: &[&str]) -> Option<usize> {
        let names = names.iter().copied();
        nearest_name(wanted, NamesHash::new(names.clone()), names)
    }

    #[test]
    fn a_repeated_question_reads_no_name() {
        let names = ["Idle", "Walk"];
        assert_eq!(nearest("Wlak", &names), Some(1));
        let unread = iter::from_fn(|| panic!("the names were searched again"));
        let names_hash = NamesHash::new(names.into_iter());
        assert_eq!(nearest_name("Wlak", names_hash, unread), Some(1));

        assert_eq!(nearest("Wlak", &["Walk", "Idle"]), Some(0));
    }

    #[test]
    fn answers_do_not_pile_up() {
        for number in 0..2 * MAX_REMEMBERED + 1 {
            assert_eq!(nearest(&number.to_string(), &[""]), None);
        }
        assert!(ANSWERS.with_borrow(HashMap::len) <= MAX_REMEMBERED);
    }

    #[test]
    fn long_names_are_compared_by_their_start() {
        let [first, second, wanted] = ["ab", "éc", "Éd"].map(|text| text.repeat(100_000));
        assert_eq!(nearest(&wanted, &[&first, &second]), Some(1));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn skipping_unlikely_names_does_not_change_the_answer(
            wanted in "[a-e]{0,8}",
            names in prop::collection::vec("[a-e]{1,8}", 1..20),
        ) {
            let similarity = |index: usize| {
                strsim::normalized_damerau_levenshtein(&wanted, &names[index])
            };
            let first_of_best = (0..names.len())
                .min_by(|&left, &right| similarity(right).total_cmp(&similarity(left)));
            prop_assert_eq!(search(&wanted, names.iter().map(String::as_str)), first_of_best);
        }
    }
}
