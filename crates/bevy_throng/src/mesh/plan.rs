//! Works out which meshes a character should be drawn with: its file's parts that are not hidden,
//! its `clothing` and its props, each with its material. `update` then makes the entities match.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::{AnimationError, Item, Model};

use super::cache::{MergeGroup, MeshSet, MeshSource};
use super::clothing::Clothing;
use super::material::AnyMaterial;
use super::merged::{MergedMesh, Purpose};
use super::mirrors::{Mirrors, mirrors};
use super::overrides::{CharacterMaterial, HiddenParts};
use super::palette_binding::PaletteBinding;
use super::prop::{Prop, PropSource};
use super::tint::{Tint, TintSource};
use super::winding::Reversal;
use crate::asset::{CharacterData, WornGarment};
use crate::character::{CharacterError, CharacterEvents, CharacterFiles, LoadStatus};
use crate::pose::{AttachedTo, Attachments, BoneOffset};

/// What a character should be drawn with.
#[derive(Default)]
pub(crate) struct MeshPlan {
    pub(crate) meshes: Vec<PlannedMesh>,
    /// The sets that they come from.
    pub(super) sets: SmallVec<[Arc<MeshSet>; 1]>,
    /// One for each prop that is drawn, and for each bind of a garment that the body lacks.
    pub(crate) sockets: Vec<PlannedSocket>,
    /// How far the props and garments reach from their bones, in the model's units.
    pub(crate) socket_radius: f32,
    /// A prop is still loading, so the plan must be made again on the next frame.
    pub(super) is_incomplete: bool,
}

pub(crate) struct PlannedMesh {
    pub(crate) mesh: Arc<MergedMesh>,
    pub(crate) material: AnyMaterial,
    /// Whether the material draws back faces, because it was made for a mirrored node.
    is_material_inverted: bool,
    pub(crate) tint: TintSource,
    /// The prop that it is a part of, if any.
    pub(crate) prop: Option<Entity>,
    /// The garment that it is a part of, if any.
    pub(crate) garment: Option<WornGarment>,
    /// If its joint indices refer to sockets, the index of the first in [`MeshPlan::sockets`].
    pub(crate) first_socket: Option<usize>,
}

/// A matrix that follows a joint, and is written after the character's palette.
pub(crate) struct PlannedSocket {
    /// Whether it is a garment's bind. If not, it is the place where a prop sits.
    pub(super) is_bind: bool,
    pub(crate) joint: usize,
    pub(crate) joint_from_socket: Affine3A,
}

/// What a character's plan depends on, besides its file.
#[derive(QueryData)]
pub(super) struct PlannedCharacter {
    pub(super) entity: Entity,
    pub(super) overrides: Overrides,
    pub(super) attachments: Option<&'static Attachments>,
    pub(super) mirrors: &'static Mirrors,
}

/// What the game has said about the parts of a character or a prop.
#[derive(QueryData)]
pub(super) struct Overrides {
    pub(super) hidden: Option<&'static HiddenParts>,
    pub(super) materials: Option<&'static CharacterMaterial>,
    pub(super) tint: Option<&'static Tint>,
}

impl OverridesItem<'_, '_> {
    /// Every part name that they mention.
    fn part_names(&self) -> impl Iterator<Item = &str> {
        let hidden = self.hidden.into_iter().flat_map(HiddenParts::iter);
        let with_material = self.materials.into_iter();
        let with_material = with_material.flat_map(CharacterMaterial::part_names);
        hidden.chain(with_material).chain(self.tinted_parts())
    }

    pub(super) fn tinted_parts(&self) -> impl Iterator<Item = &str> {
        self.tint.into_iter().flat_map(Tint::part_names)
    }

    /// The position of `part` in [`Self::tinted_parts`].
    fn tint_position(&self, part: &str) -> Option<usize> {
        self.tint?.position_of(part)
    }

    pub(super) fn hides(&self, part: &str) -> bool {
        self.hidden.is_some_and(|hidden| hidden.contains(part))
    }

    pub(super) fn merge_group(&self, part: &str) -> MergeGroup {
        MergeGroup {
            material: self
                .materials
                .and_then(|materials| materials.position_of(part)),
            tint: self.tint_position(part),
        }
    }

    fn material_for(&self, part: &str) -> Option<AnyMaterial> {
        self.materials?.material_for(part).cloned()
    }
}

#[derive(QueryData)]
pub(super) struct AttachedProp {
    pub(super) entity: Entity,
    pub(super) prop: &'static Prop,
    pub(super) attached_to: &'static AttachedTo,
    pub(super) offset: Option<&'static BoneOffset>,
    pub(super) visibility: Option<&'static Visibility>,
    pub(super) overrides: Overrides,
}

/// Makes plans, and reports whatever has to be left out of them.
#[derive(SystemParam)]
pub(crate) struct MeshPlanner<'w, 's> {
    props: Query<'w, 's, AttachedProp>,
    pub(super) mesh_source: MeshSource<'w>,
    files: CharacterFiles<'w>,
    server: Res<'w, AssetServer>,
    binding: Res<'w, PaletteBinding>,
    pub(crate) events: CharacterEvents<'w, 's>,
}

impl MeshPlanner<'_, '_> {
    pub(super) fn plan(
        &mut self,
        character: &PlannedCharacterItem,
        data: &CharacterData,
        clothing: Clothing,
    ) -> MeshPlan {
        let overrides = &character.overrides;
        let known_parts = data
            .lod_meshes
            .part_names()
            .iter()
            .chain(clothing.part_names());
        self.refuse_unknown_parts(character.entity, data, overrides.part_names(), known_parts);

        let mut plan = MeshPlan::default();
        let set = self.set_of_file(data, Purpose::Character, overrides);
        for planned in plan.use_set(set, overrides) {
            let binds = &data.model.rig().binds()[planned.mesh.palette.clone()];
            let joints = binds.iter().map(|bind| bind.joint);
            plan.meshes
                .extend(self.drawable(character, data, planned, joints));
        }
        self.add_clothing(character, data, clothing, &mut plan);

        // A copy of the query leaves `self` free to be borrowed in the loop.
        let props = self.props;
        let attached = character
            .attachments
            .into_iter()
            .flat_map(Attachments::iter);
        for prop in props.iter_many(attached) {
            if prop.visibility != Some(&Visibility::Hidden) {
                self.add_prop(character, &data.model, &prop, &mut plan);
            }
        }
        plan
    }

    /// The meshes for the parts of `data` that are not hidden.
    fn set_of_file(
        &mut self,
        data: &CharacterData,
        purpose: Purpose,
        overrides: &OverridesItem,
    ) -> Arc<MeshSet> {
        let group_of =
            |part: &String| (!overrides.hides(part)).then(|| overrides.merge_group(part));
        let groups = data.lod_meshes.part_names().iter().map(group_of);
        self.mesh_source
            .meshes_of_file(data, purpose, groups.collect())
    }

    /// A skinned mesh of the file `data`, as the character needs it. `joints` has the joint of each
    /// entry of its palette. `None`, with an error, if the device cannot draw it.
    pub(super) fn drawable(
        &mut self,
        character: &PlannedCharacterItem,
        data: &CharacterData,
        planned: PlannedMesh,
        joints: impl ExactSizeIterator<Item = usize>,
    ) -> Option<PlannedMesh> {
        let limit = self.binding.max_joints();
        if joints.len() > limit {
            let error = CharacterError::SkinTooLarge {
                file: data.model.name().into(),
                joints: joints.len(),
                limit,
            };
            self.events.fail(character.entity, error);
            return None;
        }
        let mirrored_joints = character.mirrors.of_joints(joints);
        Some(self.facing_outwards(planned, character.mirrors, mirrored_joints))
    }

    /// Turns round the faces that would be drawn inside out. `mirrored_joints` is as in [`Reversal`].
    fn facing_outwards(
        &mut self,
        planned: PlannedMesh,
        mirrors: &Mirrors,
        mirrored_joints: Vec<bool>,
    ) -> PlannedMesh {
        let reversal = Reversal {
            all_faces: mirrors.by_transform != planned.is_material_inverted,
            mirrored_joints,
        };
        PlannedMesh {
            mesh: self.mesh_source.reversed(planned.mesh, reversal),
            ..planned
        }
    }

    /// Reports each of `names` that is not among `parts`, as a part that the file `data` lacks.
    pub(super) fn refuse_unknown_parts<'a>(
        &mut self,
        character: Entity,
        data: &CharacterData,
        names: impl Iterator<Item = &'a str>,
        parts: impl Iterator<Item = &'a String> + Clone,
    ) {
        for name in names {
            if !parts.clone().any(|part| part == name) {
                let part_names = parts.clone().map(String::as_str);
                let error =
                    AnimationError::unknown_name(data.model.name(), Item::Part, name, part_names);
                self.events.refuse(character, error);
            }
        }
    }

    /// See [`MeshCache::prop_change_count`](super::cache::MeshCache::prop_change_count).
    pub(crate) fn prop_change_count(&self) -> u32 {
        self.mesh_source.prop_change_count()
    }

    pub(super) fn add_prop(
        &mut self,
        character: &PlannedCharacterItem,
        model: &Model,
        prop: &AttachedPropItem,
        plan: &mut MeshPlan,
    ) {
        let joint = match model.bone_id(prop.attached_to.bone()) {
            Ok(bone) => bone.index(),
            Err(error) => {
                self.events.refuse(character.entity, error);
                return;
            }
        };
        match self.meshes_of_prop(character.entity, prop, plan) {
            LoadStatus::Waiting => plan.is_incomplete = true,
            LoadStatus::Failed(error) => {
                self.events.fail_prop(character.entity, prop.entity, error)
            }
            LoadStatus::Loaded(mut meshes) => {
                if let Some(tint) = prop.overrides.tint {
                    for planned in &mut meshes {
                        planned.tint = TintSource::Fixed(planned.tint.read(Some(tint)));
                    }
                }
                let BoneOffset(offset) = prop.offset.copied().unwrap_or_default();
                let is_mirrored =
                    character.mirrors.is_joint_mirrored(model.rig(), joint) != mirrors(&offset);
                let face_outwards =
                    |planned| self.facing_outwards(planned, character.mirrors, vec![is_mirrored]);
                let meshes = meshes.into_iter().map(face_outwards).collect();
                plan.add_prop(prop.entity, offset, meshes, model, joint);
            }
        }
    }

    fn meshes_of_prop(
        &mut self,
        character: Entity,
        prop: &AttachedPropItem,
        plan: &mut MeshPlan,
    ) -> LoadStatus<Vec<PlannedMesh>> {
        match &prop.prop.0 {
            PropSource::Mesh(mesh, material) => {
                // A plain mesh is one part, which has no name.
                let replacement = prop.overrides.material_for("");
                self.plain_prop_mesh(mesh, replacement.unwrap_or_else(|| material.clone()))
            }
            PropSource::Gltf(handle) => match self.files.status(handle) {
                LoadStatus::Waiting => LoadStatus::Waiting,
                LoadStatus::Failed(error) => LoadStatus::Failed(error),
                LoadStatus::Loaded(data) => {
                    let parts = data.lod_meshes.part_names().iter();
                    self.refuse_unknown_parts(character, &data, prop.overrides.part_names(), parts);
                    let set = self.set_of_file(&data, Purpose::Prop, &prop.overrides);
                    LoadStatus::Loaded(plan.use_set(set, &prop.overrides))
                }
            },
        }
    }

    fn plain_prop_mesh(
        &mut self,
        handle: &Handle<Mesh>,
        material: AnyMaterial,
    ) -> LoadStatus<Vec<PlannedMesh>> {
        if let Some(mesh) = self.mesh_source.prop_mesh(handle.id()) {
            return LoadStatus::Loaded(vec![PlannedMesh {
                mesh,
                material,
                is_material_inverted: false,
                tint: TintSource::Whole,
                prop: None,
                garment: None,
                first_socket: None,
            }]);
        }
        if self.server.load_state(handle).is_loading() {
            return LoadStatus::Waiting;
        }
        let mesh = match handle.path() {
            Some(path) => path.to_string(),
            None => handle.id().to_string(),
        };
        LoadStatus::Failed(CharacterError::PropMesh { mesh })
    }
}

impl MeshPlan {
    /// Whether every prop has loaded or failed.
    pub(crate) fn is_complete(&self) -> bool {
        !self.is_incomplete
    }

    /// Holds on to a set, and returns its meshes, each with its material.
    pub(super) fn use_set(
        &mut self,
        set: Arc<MeshSet>,
        overrides: &OverridesItem,
    ) -> Vec<PlannedMesh> {
        let with_material = |mesh: &Arc<MergedMesh>| {
            // Parts that are merged have the same override, so the first speaks for all.
            let first_part = mesh.part_names().next();
            let replacement = first_part.and_then(|part| overrides.material_for(part));
            let tint_position = first_part.and_then(|part| overrides.tint_position(part));
            PlannedMesh {
                mesh: mesh.clone(),
                is_material_inverted: mesh.is_material_inverted && replacement.is_none(),
                material: replacement.unwrap_or_else(|| AnyMaterial::new(mesh.material.clone())),
                tint: tint_position.map_or(TintSource::Whole, TintSource::Part),
                prop: None,
                garment: None,
                first_socket: None,
            }
        };
        let meshes = set.meshes.iter().map(with_material).collect();
        self.sets.push(set);
        meshes
    }

    /// Adds a socket at `offset` from `joint`, and the prop's meshes in it.
    fn add_prop(
        &mut self,
        prop: Entity,
        offset: Transform,
        meshes: Vec<PlannedMesh>,
        model: &Model,
        joint: usize,
    ) {
        let socket = self.sockets.len();
        self.sockets.push(PlannedSocket {
            is_bind: false,
            joint,
            joint_from_socket: offset.compute_affine(),
        });

        for mut planned in meshes {
            let scaled_radius = planned.mesh.radius * offset.scale.abs().max_element();
            let reach_in_joint_units = offset.translation.length() + scaled_radius;
            let reach = reach_in_joint_units * model.rig().joint_scale(joint);
            self.socket_radius = self.socket_radius.max(reach);
            planned.prop = Some(prop);
            planned.first_socket = Some(socket);
            self.meshes.push(planned);
        }
    }
}
