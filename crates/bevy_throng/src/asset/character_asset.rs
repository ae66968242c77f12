//! The asset that a character is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::asset::{UntypedAssetId, VisitAssetDependencies};
use bevy::prelude::*;
use throng_core::{BoneId, Capsule, Model, SpringChain, backend};
use throng_mesh::{FittedShapes, LodMeshes};

/// A file's rig, clips, meshes and materials. Load one with `asset_server.load("Knight.glb")`,
/// make one from a `Handle<Gltf>` with [`GltfCharacters`](crate::GltfCharacters), or put one together
/// with a [`CharacterBuilder`](crate::CharacterBuilder).
#[derive(Clone, Debug, Reflect)]
#[reflect(opaque, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct CharacterAsset(pub(crate) Arc<CharacterData>);

/// What a [`CharacterAsset`] holds. Characters keep an `Arc` of it, so the passes over them need
/// no lookup in `Assets`, and a hot reload does not change it under them.
#[derive(Clone, Debug)]
pub(crate) struct CharacterData {
    /// The skeleton, and the file's own clips.
    pub(crate) model: Arc<Model>,
    /// The geometry of each part, at each level of detail.
    pub(crate) lod_meshes: Arc<LodMeshes>,
    /// The capsules that stand for those parts in hit tests.
    pub(crate) hit_shapes: Arc<FittedShapes>,
    /// The spring bones of a VRM avatar.
    pub(crate) springs: Arc<[SpringChain]>,
    /// The error of each level, in model units. A body that wears garments may have more levels here
    /// than `lod_meshes` has.
    pub(crate) level_errors: Vec<f32>,
    /// By their index in the file, with `None` for glTF's default. Empty without a renderer.
    pub(crate) materials: BTreeMap<Option<usize>, FileMaterial>,
    /// The error bound that the clips were baked to, and that borrowed clips will be.
    pub(crate) error_bound: f32,
    /// For each joint, its node in the file. `None` for a joint that the importer added.
    #[cfg(feature = "animation_player")]
    pub(crate) nodes: Vec<Option<usize>>,
    /// For each joint, its id in Bevy's clips. Worked out when a player first needs them.
    #[cfg(feature = "animation_player")]
    pub(crate) target_ids: std::sync::OnceLock<Vec<Option<bevy::animation::AnimationTargetId>>>,
}

/// One of a file's materials.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileMaterial {
    pub(crate) handle: Handle<StandardMaterial>,
    /// It is shared with a Bevy scene, whose loader may have made it draw back faces for the sake
    /// of a mirrored node.
    pub(crate) may_be_inverted: bool,
}

/// A capsule that a character is hit on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HitShape {
    /// The bone that it moves with.
    pub bone: BoneId,
    /// Whatever gave this says which space it is in.
    pub capsule: Capsule,
}

impl HitShape {
    pub(crate) fn new(model: &Model, joint: usize, capsule: Capsule) -> Self {
        Self {
            bone: backend::bone_at(model, joint),
            capsule,
        }
    }
}

impl CharacterData {
    /// It has no materials yet, and none of its joints is a node of a file.
    pub(crate) fn new(model: Arc<Model>, lod_meshes: Arc<LodMeshes>, error_bound: f32) -> Self {
        Self {
            level_errors: lod_meshes.errors().to_vec(),
            hit_shapes: Arc::new(FittedShapes::new(&model, &lod_meshes)),
            springs: Arc::default(),
            lod_meshes,
            materials: BTreeMap::new(),
            error_bound,
            #[cfg(feature = "animation_player")]
            nodes: vec![None; model.rig().joints().len()],
            #[cfg(feature = "animation_player")]
            target_ids: default(),
            model,
        }
    }

    /// The material with this index in the file, or glTF's default one for `None`.
    pub(crate) fn material(&self, index: Option<usize>) -> FileMaterial {
        self.materials.get(&index).cloned().unwrap_or_default()
    }
}

impl CharacterAsset {
    /// The rig and clips, for listing them or resolving ids.
    pub fn model(&self) -> &Arc<Model> {
        &self.0.model
    }

    /// The names of the parts that can be hidden or given another material.
    pub fn part_names(&self) -> impl Iterator<Item = &str> {
        self.0.lod_meshes.part_names().iter().map(String::as_str)
    }

    /// The materials that the file's parts use, in the file's order. Editing one in
    /// `Assets<StandardMaterial>` changes every character that has it. There are none without a
    /// renderer.
    pub fn materials(&self) -> impl Iterator<Item = &Handle<StandardMaterial>> {
        self.0.materials.values().map(|material| &material.handle)
    }

    /// The materials of the parts with this name. A part has one for each of its glTF primitives.
    pub fn materials_of_part<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = &'a Handle<StandardMaterial>> + use<'a> {
        let lod_meshes = &self.0.lod_meshes;
        let is_named = |part: usize| (lod_meshes.part_names()[part] == name).then_some(());
        let batches = lod_meshes.batches(is_named, usize::MAX);
        let indices: BTreeSet<Option<usize>> = batches.iter().map(|batch| batch.material).collect();
        indices
            .into_iter()
            .filter_map(|index| Some(&self.0.materials.get(&index)?.handle))
    }

    /// The capsules that were fitted to the skin, each in its bone's space. A bone has one for each
    /// part that it moves. [`HitShapes`](crate::HitShapes) changes them for one character.
    pub fn hit_shapes(&self) -> impl Iterator<Item = HitShape> {
        let shapes = self.0.hit_shapes.shapes().iter();
        shapes.map(|shape| HitShape::new(&self.0.model, shape.joint, shape.capsule))
    }

    /// The number of triangles at each level of detail, from the full mesh down.
    pub fn triangles(&self) -> impl Iterator<Item = usize> {
        let lod_meshes = &self.0.lod_meshes;
        let level_count = lod_meshes.errors().len();
        (0..level_count).map(|level| lod_meshes.triangles(level))
    }
}

impl Asset for CharacterAsset {}

impl VisitAssetDependencies for CharacterAsset {
    fn visit_dependencies(&self, visit: &mut impl FnMut(UntypedAssetId)) {
        for material in self.0.materials.values() {
            visit(material.handle.id().untyped());
        }
    }
}
