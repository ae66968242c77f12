//! Finds where Bevy keeps each level of each draw's mesh, and its material.

use bevy::ecs::system::SystemParam;
use bevy::material::RenderPhaseType;
use bevy::pbr::PreparedMaterial;
use bevy::prelude::*;
use bevy::render::erased_render_asset::ErasedRenderAssets;
use bevy::render::mesh::allocator::{MeshAllocator, MeshBufferSlice};
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::IndexFormat;
use throng_instanced::layout::{DrawRecord, NONE};

use crate::instanced::{FrameDraw, InstancedFrame};

#[derive(SystemParam)]
pub(super) struct MeshLevels<'w> {
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    allocator: Res<'w, MeshAllocator>,
    materials: Res<'w, ErasedRenderAssets<PreparedMaterial>>,
}

/// One level of a mesh, on the GPU.
pub(super) struct MeshLevel<'a> {
    vertex_count: u32,
    pub(super) vertices: MeshBufferSlice<'a>,
    pub(super) indices: Option<Indices<'a>>,
    pub(super) morph_targets: Option<MeshBufferSlice<'a>>,
}

pub(super) struct Indices<'a> {
    count: u32,
    pub(super) slice: MeshBufferSlice<'a>,
    pub(super) format: IndexFormat,
}

impl MeshLevels<'_> {
    /// Each level of a draw, from the full mesh down. There are none until that is on the GPU.
    ///
    /// All are drawn with the full mesh's pipeline. So a level that has other attributes, as one
    /// which the file supplies may, gives way to the one before.
    pub(super) fn of(&self, draw: &FrameDraw) -> Vec<MeshLevel<'_>> {
        let handles = draw.mesh.levels();
        let Some(full_mesh) = self.meshes.get(&handles[0]) else {
            return Vec::new();
        };
        let mut levels = Vec::new();
        let mut last_fitting = handles[0].id();
        for handle in handles {
            let mesh = self.meshes.get(handle);
            if mesh.is_some_and(|mesh| mesh.layout == full_mesh.layout) {
                last_fitting = handle.id();
            }
            let Some(level) = self.level(last_fitting) else {
                break;
            };
            levels.push(level);
        }
        levels
    }

    fn level(&self, id: AssetId<Mesh>) -> Option<MeshLevel<'_>> {
        let mesh = self.meshes.get(id)?;
        let indices = match mesh.buffer_info {
            RenderMeshBufferInfo::Indexed {
                count,
                index_format,
            } => Some(Indices {
                count,
                slice: self.allocator.mesh_index_slice(&id)?,
                format: index_format,
            }),
            RenderMeshBufferInfo::NonIndexed => None,
        };
        Some(MeshLevel {
            vertex_count: mesh.vertex_count,
            vertices: self.allocator.mesh_vertex_slice(&id)?,
            indices,
            morph_targets: self.allocator.mesh_morph_target_slice(&id),
        })
    }

    /// A record for each number that a draw can have.
    pub(super) fn records(&self, frame: &InstancedFrame) -> Vec<DrawRecord> {
        let mut records = vec![DrawRecord::default(); frame.draw_number_count as usize];
        for draw in &frame.draws {
            let Some(material) = self.materials.get(draw.material) else {
                continue;
            };
            let phase = &material.properties.render_phase_type;
            let is_sorted = matches!(
                phase,
                RenderPhaseType::Transparent | RenderPhaseType::Transmissive
            );
            for (record, level) in records[draw.first_number as usize..]
                .iter_mut()
                .zip(self.of(draw))
            {
                let indices = level.indices.as_ref();
                *record = DrawRecord {
                    index_count: indices.map_or(0, |indices| indices.count),
                    first_index: indices.map_or(NONE, |indices| indices.slice.range.start),
                    first_vertex: level.vertices.range.start,
                    vertex_count: level.vertex_count,
                    first_morph_target: level
                        .morph_targets
                        .map_or(0, |targets| targets.range.start),
                    material_slot: material.binding.slot.0,
                    is_sorted: is_sorted.into(),
                };
            }
        }
        records
    }
}
