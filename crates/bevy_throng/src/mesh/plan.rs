//! Works out which meshes a character should be drawn with: its file's parts that are not hidden,
//! and its props, each with its material. `update` then makes the entities match.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{AnimationError, Item, Model};

use super::cache::{MergeGroup, MergedMesh, MeshSource, Purpose};
use super::material::AnyMaterial;
use super::overrides::{CharacterMaterial, HiddenParts};
use super::palette_binding::PaletteBinding;
use super::prop::{Prop, PropSource};
use crate::asset::CharacterData;
use crate::character::{CharacterError, CharacterEvents, CharacterFiles, LoadStatus};
use crate::pose::{AttachedTo, Attachments, BoneOffset};

/// What a character should be drawn with.
#[derive(Default)]
pub(super) struct MeshPlan {
    pub(super) meshes: Vec<PlannedMesh>,
    /// One for each prop that is drawn.
    pub(super) sockets: Vec<PlannedSocket>,
    /// How far the props reach from their bones, in the model's units.
    pub(super) socket_radius: f32,
    /// A prop is still loading, so the plan must be made again on the next frame.
    pub(super) is_incomplete: bool,
}

pub(super) struct PlannedMesh {
    pub(super) mesh: Arc<MergedMesh>,
    pub(super) material: AnyMaterial,
    /// `None` for a part of the character itself.
    pub(super) prop: Option<PlannedProp>,
}

impl PlannedMesh {
    pub(super) fn prop_entity(&self) -> Option<Entity> {
        self.prop.map(|prop| prop.entity)
    }
}

#[derive(Clone, Copy)]
pub(super) struct PlannedProp {
    pub(super) entity: Entity,
    /// Its index in [`MeshPlan::sockets`].
    pub(super) socket: usize,
}

/// The place on a bone where a prop sits.
pub(super) struct PlannedSocket {
    pub(super) joint: usize,
    pub(super) joint_from_socket: Affine3A,
}

/// What the game has said about the parts of a character or a prop.
#[derive(QueryData)]
pub(super) struct Overrides {
    hidden: Option<&'static HiddenParts>,
    materials: Option<&'static CharacterMaterial>,
}

impl OverridesItem<'_, '_> {
    /// Every part name that they mention.
    fn part_names(&self) -> impl Iterator<Item = &str> {
        let hidden = self.hidden.into_iter().flat_map(HiddenParts::iter);
        let with_material = self.materials.into_iter();
        hidden.chain(with_material.flat_map(CharacterMaterial::part_names))
    }

    /// `None` if the part is hidden.
    fn merge_group(&self, part: &str) -> Option<MergeGroup> {
        if self.hidden.is_some_and(|hidden| hidden.contains(part)) {
            return None;
        }
        let position = self
            .materials
            .and_then(|materials| materials.position_of(part));
        Some(position.map_or(MergeGroup::Common, MergeGroup::Named))
    }

    fn material_for(&self, part: &str) -> Option<AnyMaterial> {
        self.materials?.material_for(part).cloned()
    }
}

#[derive(QueryData)]
pub(super) struct AttachedProp {
    entity: Entity,
    prop: &'static Prop,
    attached_to: &'static AttachedTo,
    offset: Option<&'static BoneOffset>,
    visibility: Option<&'static Visibility>,
    overrides: Overrides,
}

/// Makes plans, and reports whatever has to be left out of them.
#[derive(SystemParam)]
pub(super) struct MeshPlanner<'w, 's> {
    props: Query<'w, 's, AttachedProp>,
    mesh_source: MeshSource<'w>,
    files: CharacterFiles<'w>,
    server: Res<'w, AssetServer>,
    binding: Res<'w, PaletteBinding>,
    pub(super) events: CharacterEvents<'w, 's>,
}

impl MeshPlanner<'_, '_> {
    pub(super) fn plan(
        &mut self,
        character: Entity,
        data: &Arc<CharacterData>,
        overrides: &OverridesItem,
        attachments: Option<&Attachments>,
    ) -> MeshPlan {
        let mut plan = MeshPlan::default();
        let max_joints = self.binding.max_joints();
        for planned in self.meshes_of_file(character, data, Purpose::Character, overrides) {
            let joint_count = planned.mesh.palette.len();
            if joint_count <= max_joints {
                plan.meshes.push(planned);
                continue;
            }
            let error = CharacterError::SkinTooLarge {
                file: data.model.name().into(),
                joints: joint_count,
                limit: max_joints,
            };
            self.events.fail(character, error);
        }

        let props = self.props;
        let attached = attachments.into_iter().flat_map(Attachments::iter);
        for prop in props.iter_many(attached) {
            if prop.visibility != Some(&Visibility::Hidden) {
                self.add_prop(character, &data.model, &prop, &mut plan);
            }
        }
        plan
    }

    /// The meshes for the parts of `data` that are not hidden, each with its material.
    fn meshes_of_file(
        &mut self,
        character: Entity,
        data: &Arc<CharacterData>,
        purpose: Purpose,
        overrides: &OverridesItem,
    ) -> Vec<PlannedMesh> {
        self.refuse_unknown_parts(character, data, overrides);
        let parts = data.lod_meshes.part_names();
        let groups = parts.iter().map(|part| overrides.merge_group(part));
        let meshes = self
            .mesh_source
            .meshes_of_file(data, purpose, groups.collect());

        let with_material = |mesh: &Arc<MergedMesh>| {
            // Parts that are merged have the same override, so the first speaks for all.
            let replacement = overrides.material_for(&mesh.part_names[0]);
            PlannedMesh {
                mesh: mesh.clone(),
                material: replacement.unwrap_or_else(|| AnyMaterial::new(mesh.material.clone())),
                prop: None,
            }
        };
        meshes.iter().map(with_material).collect()
    }

    fn refuse_unknown_parts(
        &mut self,
        character: Entity,
        data: &CharacterData,
        overrides: &OverridesItem,
    ) {
        let parts = data.lod_meshes.part_names();
        for name in overrides.part_names() {
            if !parts.iter().any(|part| part == name) {
                let part_names = parts.iter().map(String::as_str);
                let error =
                    AnimationError::unknown_name(data.model.name(), Item::Part, name, part_names);
                self.events.refuse(character, error);
            }
        }
    }

    fn add_prop(
        &mut self,
        character: Entity,
        model: &Model,
        prop: &AttachedPropItem,
        plan: &mut MeshPlan,
    ) {
        let joint = match model.bone_id(prop.attached_to.bone()) {
            Ok(bone) => bone.index(),
            Err(error) => {
                self.events.refuse(character, error);
                return;
            }
        };
        match self.meshes_of_prop(character, prop) {
            LoadStatus::Waiting => plan.is_incomplete = true,
            LoadStatus::Failed(error) => self.events.fail_prop(character, prop.entity, error),
            LoadStatus::Loaded(meshes) => plan.add_prop(prop, meshes, model, joint),
        }
    }

    fn meshes_of_prop(
        &mut self,
        character: Entity,
        prop: &AttachedPropItem,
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
                    let meshes =
                        self.meshes_of_file(character, &data, Purpose::Prop, &prop.overrides);
                    LoadStatus::Loaded(meshes)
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
                prop: None,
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
    /// Adds a socket on `joint`, and the prop's meshes in it.
    fn add_prop(
        &mut self,
        prop: &AttachedPropItem,
        meshes: Vec<PlannedMesh>,
        model: &Model,
        joint: usize,
    ) {
        let BoneOffset(offset) = prop.offset.copied().unwrap_or_default();
        let planned_prop = PlannedProp {
            entity: prop.entity,
            socket: self.sockets.len(),
        };
        self.sockets.push(PlannedSocket {
            joint,
            joint_from_socket: offset.compute_affine(),
        });

        for mut planned in meshes {
            let scaled_radius = planned.mesh.radius * offset.scale.abs().max_element();
            let reach_in_joint_units = offset.translation.length() + scaled_radius;
            let reach = reach_in_joint_units * model.rig().joint_scale(joint);
            self.socket_radius = self.socket_radius.max(reach);
            planned.prop = Some(planned_prop);
            self.meshes.push(planned);
        }
    }
}
