//! What one mesh entity draws, and how that is made from a file's parts or from a game's own mesh.

use std::ops::Range;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use throng_mesh::Batch;

use super::convert::{RigidMesh, copy_vertices, mesh_from_geometry};
use super::winding::Reversal;
use crate::asset::{CharacterData, Shift};

/// One or more parts that share a material, at each level of detail.
#[derive(Clone, Debug, Default)]
pub(crate) struct MergedMesh {
    /// From the full mesh down. Never empty.
    levels: Vec<Handle<Mesh>>,
    /// The material that the file gives it.
    pub(crate) material: Handle<StandardMaterial>,
    /// Whether that is one which Bevy's loader has made to draw back faces, for a mirrored node.
    pub(super) is_material_inverted: bool,
    /// The entries of the character's palette that it uses. A prop has one: its socket. A garment's
    /// are those of its own rig, and may be past the character's.
    pub(crate) palette: Range<usize>,
    /// Its morph targets, among all of the character's.
    pub(crate) morphs: Range<usize>,
    /// Its parts, as indices into `names_in_file`. Empty for a prop that was made from a plain mesh.
    parts: Vec<usize>,
    names_in_file: Arc<[String]>,
    /// For a prop, the distance from its origin to its furthest vertex.
    pub(super) radius: f32,
    /// The memory of its vertices and indices, at all levels.
    pub(super) bytes: u64,
}

impl MergedMesh {
    /// The mesh for a level of detail. A prop has only one, for all levels.
    pub(crate) fn at_level(&self, level: usize) -> &Handle<Mesh> {
        &self.levels[level.min(self.levels.len() - 1)]
    }

    /// The mesh of each level that it has, from the full mesh down.
    pub(crate) fn levels(&self) -> &[Handle<Mesh>] {
        &self.levels
    }

    /// The names of its parts.
    pub(super) fn part_names(&self) -> impl Iterator<Item = &str> {
        self.parts
            .iter()
            .map(|&part| self.names_in_file[part].as_str())
    }
}

/// What a file's meshes are wanted for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// Skinned to the file's own skeleton.
    Character,
    /// Skinned to a body that wears it. Its own joints and morph targets have this place there.
    Garment(Shift),
    /// Rigid, in the file's rest pose.
    Prop,
}

/// Makes [`MergedMesh`]es, and adds their levels to Bevy's assets.
#[derive(SystemParam)]
pub(super) struct MeshMaker<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: Res<'w, Assets<StandardMaterial>>,
}

impl MeshMaker<'_> {
    /// Merges a batch of a file's parts. Returns `None` if they draw nothing.
    pub(super) fn merge(
        &mut self,
        data: &CharacterData,
        purpose: Purpose,
        batch: &Batch,
    ) -> Option<MergedMesh> {
        let file_material = data.material(batch.material);
        let material = self.materials.get(&file_material.handle);
        let culls_front = material.is_some_and(|material| material.cull_mode == Some(Face::Front));
        let mut merged = MergedMesh {
            material: file_material.handle.clone(),
            is_material_inverted: file_material.may_be_inverted && culls_front,
            parts: batch.parts.clone(),
            names_in_file: data.lod_meshes.part_names().clone(),
            ..default()
        };

        match purpose {
            Purpose::Character | Purpose::Garment(_) => {
                merged.palette = batch.palette.clone();
                merged.morphs = batch.morphs.clone();
                if let Purpose::Garment(shift) = purpose {
                    merged.morphs = shift.morphs(merged.morphs);
                }
                for geometry in data.lod_meshes.meshes(batch) {
                    merged.bytes += geometry.bytes();
                    merged
                        .levels
                        .push(self.meshes.add(mesh_from_geometry(geometry, material)));
                }
                (!merged.levels.is_empty()).then_some(merged)
            }
            Purpose::Prop => {
                let geometry = data.lod_meshes.rigid_mesh(batch)?;
                merged.bytes = geometry.bytes();
                self.with_rigid_mesh(merged, mesh_from_geometry(geometry, material))
            }
        }
    }

    /// One of the game's meshes, made ready to be a prop. `None` if its vertices are not on the CPU.
    pub(super) fn copy_for_prop(&mut self, id: AssetId<Mesh>) -> Option<MergedMesh> {
        let mesh = copy_vertices(self.meshes.get(id)?)?;
        self.with_rigid_mesh(default(), mesh)
    }

    fn with_rigid_mesh(&mut self, merged: MergedMesh, mesh: Mesh) -> Option<MergedMesh> {
        let rigid = RigidMesh::new(mesh)?;
        Some(MergedMesh {
            levels: vec![self.meshes.add(rigid.mesh)],
            palette: 0..1,
            radius: rigid.radius,
            ..merged
        })
    }

    /// A copy of `original` in which some faces are turned round.
    pub(super) fn reverse(&mut self, original: &MergedMesh, reversal: &Reversal) -> MergedMesh {
        let mut reversed = original.clone();
        for level in &mut reversed.levels {
            if let Some(mut mesh) = self.meshes.get(&*level).cloned() {
                reversal.apply_to(&mut mesh);
                *level = self.meshes.add(mesh);
            }
        }
        reversed
    }
}
