//! Finds the levels of detail that a file supplies itself, by the names of its parts.
//!
//! A part named `Body_LOD2` is not drawn on its own. It is level 2 of the part `Body` or
//! `Body_LOD0`, and takes that part's place from level 2 until a coarser level is supplied. If the
//! file has no such part, `Body_LOD2` is an ordinary part.

use std::collections::HashMap;

use throng_gltf::Part;

/// The parts of a file that are drawn, each with the coarser levels that the file supplies for it.
pub(crate) struct PartsWithLevels<'a> {
    /// The parts that are drawn at full detail, in the file's order.
    pub(crate) full_parts: Vec<&'a Part>,
    /// The supplied levels of each part, by its [`base_name`]. Most parts have an empty list.
    levels_by_name: HashMap<&'a str, Vec<SuppliedLevel<'a>>>,
}

/// A part that is a coarser level of another.
pub(crate) struct SuppliedLevel<'a> {
    /// The number in the part's name, which is 1 or more.
    level: usize,
    pub(crate) part: &'a Part,
}

impl<'a> PartsWithLevels<'a> {
    pub(crate) fn new(parts: &'a [Part]) -> Self {
        // Every name goes in first, since a level may come before its part in the file.
        let mut levels_by_name = HashMap::new();
        for part in parts {
            levels_by_name.insert(base_name(part), Vec::new());
        }

        let mut full_parts = Vec::new();
        for part in parts {
            if let Some((name, level)) = split_lod_suffix(&part.name)
                && level > 0
                && let Some(levels) = levels_by_name.get_mut(name)
            {
                levels.push(SuppliedLevel { level, part });
            } else {
                full_parts.push(part);
            }
        }
        Self {
            full_parts,
            levels_by_name,
        }
    }

    /// The levels that the file supplies for one of the full parts, in the file's order.
    pub(crate) fn levels_of(&self, part: &Part) -> &[SuppliedLevel<'a>] {
        &self.levels_by_name[base_name(part)]
    }
}

/// The part to draw at `level`: the coarsest of `supplied` that is not coarser than that. `None`
/// means that they all are, so the full part is drawn.
pub(crate) fn part_at_level<'a>(supplied: &[SuppliedLevel<'a>], level: usize) -> Option<&'a Part> {
    supplied
        .iter()
        .filter(|candidate| candidate.level <= level)
        .max_by_key(|candidate| candidate.level)
        .map(|coarsest| coarsest.part)
}

/// The name that a game knows a part by, which leaves out any `_LOD0`.
pub(crate) fn base_name(part: &Part) -> &str {
    match split_lod_suffix(&part.name) {
        Some((name, 0)) => name,
        _ => &part.name,
    }
}

/// Splits `Body_LOD2` into `Body` and 2.
fn split_lod_suffix(full_name: &str) -> Option<(&str, usize)> {
    let (name, digits) = full_name.rsplit_once("_LOD")?;
    let level = digits.parse().ok()?;
    Some((name, level))
}
