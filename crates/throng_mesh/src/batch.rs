//! Merges pieces that can be drawn as one mesh.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use throng_gltf::Geometry;

use crate::levels::{Leveled, Wardrobe};
use crate::swell::swell;

/// Pieces that are drawn as one mesh.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The index of their material in the file.
    pub material: Option<usize>,
    /// The entries of the palette that the merged mesh's joint indices count from.
    pub palette: Range<usize>,
    /// The rig's morph targets that weight the mesh's own.
    pub morphs: Range<usize>,
    /// The parts that the pieces belong to, in order.
    pub parts: Vec<usize>,
    pieces: Vec<usize>,
}

fn union(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl Leveled {
    fn palette(&self) -> Range<usize> {
        self.levels
            .iter()
            .fold(self.levels[0].piece.palette.clone(), |all, level| {
                union(&all, &level.piece.palette)
            })
    }
}

impl Wardrobe {
    /// Groups the pieces of the parts for which `group_of` gives the same value, and leaves out
    /// those for which it gives none.
    ///
    /// Merged pieces have the same material and attributes, and span at most `most_joints` of the
    /// palette. A piece with morph targets stays alone, since each target covers a whole mesh.
    pub fn batches<G: Eq + Hash>(
        &self,
        group_of: impl Fn(usize) -> Option<G>,
        most_joints: usize,
    ) -> Vec<Batch> {
        let (mut batches, mut open) = (Vec::<Batch>::new(), HashMap::new());
        for (index, leveled) in self.pieces.iter().enumerate() {
            let Some(group) = group_of(leveled.part) else {
                continue;
            };
            let (piece, palette) = (&leveled.levels[0].piece, leveled.palette());
            let geometry = &self.geometries[piece.geometry];
            let lacks = [
                geometry.normals.len(),
                geometry.tangents.len(),
                geometry.uvs[0].len(),
                geometry.uvs[1].len(),
                geometry.colors.len(),
            ]
            .map(|count| count == 0);
            let key = (
                group,
                piece.material,
                geometry.topology,
                lacks,
                (!piece.morphs.is_empty()).then_some(index),
            );
            match open.get(&key).map(|&batch: &usize| &mut batches[batch]) {
                Some(batch)
                    if union(&batch.palette, &palette).len() <= most_joints.min(1 << 16) =>
                {
                    batch.palette = union(&batch.palette, &palette);
                    batch.pieces.push(index);
                    batch.parts.push(leveled.part);
                    batch.parts.dedup();
                }
                _ => {
                    open.insert(key, batches.len());
                    batches.push(Batch {
                        material: piece.material,
                        palette,
                        morphs: piece.morphs.clone(),
                        parts: vec![leveled.part],
                        pieces: vec![index],
                    });
                }
            }
        }
        batches
    }

    /// A batch's mesh at a level. `None` if nothing of it is left there.
    pub fn mesh(&self, batch: &Batch, level: usize) -> Option<Geometry> {
        let (mut merged, error) = (None::<Geometry>, self.errors()[level]);
        for level in batch
            .pieces
            .iter()
            .map(|&piece| &self.pieces[piece].levels[level])
        {
            let full = &self.geometries[level.piece.geometry];
            let mut piece = compacted(full, self.indices(level));
            if (1..full.indices.len()).contains(&piece.indices.len()) {
                let bind =
                    &self.rig.binds()[level.piece.palette.start + usize::from(piece.joints[0][0])];
                let model_from_mesh = self.rig.rest_pose()[bind.joint] * bind.joint_from_bind;
                swell(
                    &mut piece,
                    full,
                    0.5 * error / model_from_mesh.matrix3.determinant().abs().cbrt(),
                );
            }
            let shift = (level.piece.palette.start - batch.palette.start) as u16;
            piece
                .joints
                .iter_mut()
                .flatten()
                .for_each(|joint| *joint += shift);
            match &mut merged {
                _ if piece.indices.is_empty() => {}
                Some(merged) => append(merged, piece),
                None => merged = Some(piece),
            }
        }
        merged
    }

    /// A batch's full mesh as it looks at rest, with one joint and no morph targets.
    pub fn rigid_mesh(&self, batch: &Batch) -> Option<Geometry> {
        Some(crate::rest::baked(
            &self.rig,
            &self.rig.binds()[batch.palette.clone()],
            self.mesh(batch, 0)?,
        ))
    }
}

/// Just the vertices that `indices` use, in the order of first use.
fn compacted(geometry: &Geometry, indices: &[u32]) -> Geometry {
    let (mut places, mut used) = (vec![None; geometry.positions.len()], Vec::new());
    let place = |&vertex: &u32| {
        *places[vertex as usize].get_or_insert_with(|| {
            used.push(vertex);
            used.len() as u32 - 1
        })
    };
    let indices = indices.iter().map(place).collect();
    let mut compacted = geometry.gather(&used);
    compacted.indices = indices;
    compacted
}

fn append(merged: &mut Geometry, piece: Geometry) {
    // A supplied level may have other attributes than its full mesh. Those not all have are dropped.
    fn join<T>(all: &mut Vec<T>, more: Vec<T>) {
        if all.is_empty() || more.is_empty() {
            all.clear()
        } else {
            all.extend(more)
        }
    }
    let first = merged.positions.len() as u32;
    merged
        .indices
        .extend(piece.indices.iter().map(|index| first + index));
    join(&mut merged.positions, piece.positions);
    join(&mut merged.normals, piece.normals);
    join(&mut merged.tangents, piece.tangents);
    merged
        .uvs
        .iter_mut()
        .zip(piece.uvs)
        .for_each(|(all, more)| join(all, more));
    join(&mut merged.colors, piece.colors);
    join(&mut merged.joints, piece.joints);
    join(&mut merged.weights, piece.weights);
}
