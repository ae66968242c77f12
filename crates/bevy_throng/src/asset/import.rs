//! Turns a parsed glTF file into a character's skeleton, clips and meshes.
//!
//! Materials are left to the caller, which gets them from Bevy's glTF loader.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::prelude::*;
use throng_core::Model;
use throng_core::backend::ClipPool;
use throng_gltf::{Document, ImportError, ImportOptions};
use throng_mesh::LodMeshes;

use super::buffers::BufferRules;
use super::character_asset::CharacterData;
use super::images::warn_of_missing_features;
use super::settings::CharacterLoaderSettings;
use super::tangents::add_missing_tangents;

/// What every import in this app has in common.
#[derive(Clone)]
pub(super) struct Importer {
    /// Whether the app draws characters. If not, they get no materials and no LODs.
    pub(super) is_drawn: bool,
    /// Bevy's setting, for the files whose own settings leave it open.
    pub(super) face_negative_z: bool,
    pub(super) buffer_rules: BufferRules,
    /// Files that hold the same clips share them through this.
    pub(super) clip_pool: Arc<ClipPool>,
}

/// A character that still lacks its materials.
pub(super) struct ImportedCharacter {
    pub(super) data: CharacterData,
    /// The materials that it needs, by their index in the file, with `None` for glTF's default.
    pub(super) used_materials: BTreeSet<Option<usize>>,
}

impl Importer {
    /// `buffers` holds the contents of the document's external buffers, in order.
    pub(super) fn import(
        &self,
        document: &Document,
        buffers: &[Vec<u8>],
        settings: &CharacterLoaderSettings,
    ) -> Result<ImportedCharacter, ImportError> {
        let mut options = ImportOptions::default();
        options.error_bound = settings.error_bound;
        options.scene = settings.scene.clone();
        options.face_negative_z = settings.face_negative_z.unwrap_or(self.face_negative_z);
        let mut imported = document.import(buffers, &options)?;
        for warning in &imported.warnings {
            warn!("{}: {warning}.", imported.model.name());
        }

        let mut used_materials = BTreeSet::new();
        let mut lod_errors = Vec::new();
        if self.is_drawn {
            let pieces = imported.parts.iter().flat_map(|part| &part.pieces);
            used_materials.extend(pieces.map(|piece| piece.material));
            lod_errors = settings.usable_detail_errors();
            add_missing_tangents(&mut imported);
            warn_of_missing_features(document, imported.model.name());
        }
        let lod_meshes = LodMeshes::new(
            &imported.model,
            &imported.parts,
            imported.geometries,
            &lod_errors,
            imported.spare_bytes,
        );
        for warning in lod_meshes.warnings() {
            warn!("{}: {warning}.", imported.model.name());
        }

        let model = self.with_shared_clips(&imported.model);
        let data = CharacterData {
            springs: imported.springs.into(),
            #[cfg(feature = "animation_player")]
            nodes: imported.nodes,
            ..CharacterData::new(model, Arc::new(lod_meshes), settings.error_bound)
        };
        Ok(ImportedCharacter {
            data,
            used_materials,
        })
    }

    /// The same model, with each clip replaced by an equal one that is already loaded, if there is
    /// one. The characters of one pack often each carry the same clips.
    fn with_shared_clips(&self, model: &Model) -> Arc<Model> {
        let clips = model.clips().iter().cloned();
        let shared = clips.map(|clip| self.clip_pool.share(clip)).collect();
        Arc::new(Model::new(model.name(), model.rig().clone(), shared))
    }
}

/// The label that Bevy's loader gives the `StandardMaterial` with this index in the file. It
/// makes an inverted form, which draws back faces, for the nodes that are mirrored.
pub(super) fn material_label(index: Option<usize>, is_scale_inverted: bool) -> String {
    let label = match index {
        Some(index) => GltfAssetLabel::Material {
            index,
            is_scale_inverted,
        },
        None => GltfAssetLabel::DefaultMaterial,
    };
    format!("{label}/std")
}
