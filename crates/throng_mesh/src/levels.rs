//! A character's pieces, each at every level of detail.

use std::collections::HashMap;
use std::sync::Arc;

use throng_core::Rig;
use throng_gltf::{Geometry, Part, Piece};

/// The error of each level below the full mesh, as a fraction of the model's size.
pub const DEFAULT_DETAIL_ERRORS: [f32; 5] = [0.002, 0.0045, 0.009, 0.016, 0.028];

/// A generated level is kept only if it has at most this share of the triangles of the last.
const WORTHWHILE_SHARE: f32 = 0.8;
/// No level is generated below one with this few triangles. Limbs would thin to nothing, and a
/// distant crowd would look fainter than it is.
const FEW_TRIANGLES: usize = 650;

/// All that a character can be drawn with.
#[derive(Debug)]
pub struct Wardrobe {
    pub(crate) rig: Arc<Rig>,
    pub(crate) geometries: Vec<Geometry>,
    pub(crate) pieces: Vec<Leveled>,
    part_names: Vec<String>,
    errors: Vec<f32>,
}

#[derive(Debug)]
pub(crate) struct Leveled {
    pub(crate) part: usize,
    /// The full mesh, then each coarser level.
    pub(crate) levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub(crate) piece: Piece,
    /// What is left of the geometry, or `None` for all of it.
    pub(crate) indices: Option<Vec<u32>>,
}

/// Splits `Body_LOD2` into `Body` and 2.
fn split_level(name: &str) -> Option<(&str, usize)> {
    let (base, level) = name.rsplit_once("_LOD")?;
    Some((base, level.parse().ok()?))
}

impl Wardrobe {
    /// Builds a level for each of `errors`, which are increasing fractions of the model's size.
    ///
    /// A part named `X_LOD1`, `X_LOD2` and so on is not a part of its own, but that level of the
    /// part `X` or `X_LOD0`. Other parts have their levels generated.
    pub fn new(rig: Arc<Rig>, parts: &[Part], geometries: Vec<Geometry>, errors: &[f32]) -> Self {
        let base_name = |part: &Part| {
            split_level(&part.name)
                .filter(|(_, level)| *level == 0)
                .map_or(part.name.clone(), |(base, _)| base.into())
        };
        let mut supplied: HashMap<String, Vec<(usize, &Part)>> = parts
            .iter()
            .map(|part| (base_name(part), Vec::new()))
            .collect();
        let mut shown = Vec::new();
        for part in parts {
            match split_level(&part.name)
                .filter(|(_, level)| *level > 0)
                .and_then(|(base, level)| Some((supplied.get_mut(base)?, level)))
            {
                Some((levels, level)) => levels.push((level, part)),
                None => shown.push(part),
            }
        }
        let errors: Vec<_> = errors.iter().map(|error| error * rig.size()).collect();
        let part_names: Vec<_> = shown.iter().map(|part| base_name(part)).collect();
        let mut wardrobe = Self {
            rig,
            geometries,
            pieces: Vec::new(),
            part_names,
            errors: [&[0.0], &errors[..]].concat(),
        };
        for (index, part) in shown.iter().enumerate() {
            for piece in 0..part.pieces.len() {
                let levels = match &supplied[&wardrobe.part_names[index]][..] {
                    [] => wardrobe.generated(&part.pieces[piece], &errors),
                    supplied => (0..=errors.len())
                        .map(|level| wardrobe.supplied(part, piece, supplied, level))
                        .collect(),
                };
                wardrobe.pieces.push(Leveled {
                    part: index,
                    levels,
                });
            }
        }
        if shown.len() == parts.len() {
            wardrobe.drop_idle_levels();
        }
        wardrobe
    }

    fn generated(&self, piece: &Piece, errors: &[f32]) -> Vec<Level> {
        let (binds, geometry) = (
            &self.rig.binds()[piece.palette.clone()],
            &self.geometries[piece.geometry],
        );
        let coarser = if errors.is_empty() {
            Vec::new()
        } else {
            crate::simplify::simplify(&self.rig, binds, geometry, errors)
        };
        std::iter::once(None)
            .chain(coarser.into_iter().map(Some))
            .map(|indices| Level {
                piece: piece.clone(),
                indices,
            })
            .collect()
    }

    /// The piece that stands in for `part.pieces[index]` in the coarsest supplied part up to `level`.
    fn supplied(
        &self,
        part: &Part,
        index: usize,
        supplied: &[(usize, &Part)],
        level: usize,
    ) -> Level {
        let own = &part.pieces[index];
        let Some((_, coarser)) = supplied
            .iter()
            .filter(|(number, _)| *number <= level)
            .max_by_key(|(number, _)| *number)
        else {
            return Level {
                piece: own.clone(),
                indices: None,
            };
        };
        let shape = |piece: &Piece| (self.geometries[piece.geometry].topology, piece.morphs.len());
        match coarser.pieces.get(index) {
            Some(piece) if shape(piece) == shape(own) => Level {
                piece: piece.clone(),
                indices: None,
            },
            Some(_) => Level {
                piece: own.clone(),
                indices: None,
            },
            None => Level {
                piece: own.clone(),
                indices: Some(Vec::new()),
            },
        }
    }

    fn drop_idle_levels(&mut self) {
        let mut level = 1;
        while level < self.errors.len() {
            let (finer, own) = (self.triangles(level - 1), self.triangles(level));
            if finer > FEW_TRIANGLES && own > 0 && own as f32 <= finer as f32 * WORTHWHILE_SHARE {
                level += 1;
            } else {
                self.errors.remove(level);
                self.pieces
                    .iter_mut()
                    .for_each(|piece| drop(piece.levels.remove(level)));
            }
        }
    }

    /// The names of the parts that can be shown or hidden.
    pub fn part_names(&self) -> &[String] {
        &self.part_names
    }

    /// For each level, about how far it strays from the full mesh, in model units. The first is 0.
    pub fn errors(&self) -> &[f32] {
        &self.errors
    }

    /// The triangles of all parts at a level.
    pub fn triangles(&self, level: usize) -> usize {
        self.pieces
            .iter()
            .map(|piece| self.indices(&piece.levels[level]).len() / 3)
            .sum()
    }

    pub(crate) fn indices<'a>(&'a self, level: &'a Level) -> &'a [u32] {
        level
            .indices
            .as_deref()
            .unwrap_or(&self.geometries[level.piece.geometry].indices)
    }
}
