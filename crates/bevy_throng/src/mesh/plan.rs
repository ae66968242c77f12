//! Works out which meshes a character should be drawn with: its file's parts that are not hidden,
//! and its props, each with its material. `update` then makes the entities match.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::{AnimationError, Item, Model};

use super::cache::{MergeGroup, MeshSet, MeshSource};
use super::material::AnyMaterial;
use super::merged::{MergedMesh, Purpose};
use super::mirrors::{Mirrors, mirrors};
use super::overrides::{CharacterMaterial, HiddenParts};
use super::palette_binding::PaletteBinding;
use super::prop::{Prop, PropSource};
use super::tint::{Tint, TintSource};
use super::winding::Reversal;
use crate::asset::CharacterData;
use crate::character::{CharacterError, CharacterEvents, CharacterFiles, LoadStatus};
use crate::pose::{AttachedTo, Attachments, BoneOffset};

/// What a character should be drawn with.
#[derive(Default)]
pub(crate) struct MeshPlan {
    pub(crate) meshes: Vec<PlannedMesh>,
    /// The sets that they come from.
    pub(super) sets: SmallVec<[Arc<MeshSet>; 1]>,
    /// One for each prop that is drawn.
    pub(crate) sockets: Vec<PlannedSocket>,
    /// How far the props reach from their bones, in the model's units.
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
    /// `None` for a part of the character itself.
    pub(crate) prop: Option<PlannedProp>,
}

impl PlannedMesh {
    pub(super) fn prop_entity(&self) -> Option<Entity> {
        self.prop.map(|prop| prop.entity)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlannedProp {
    pub(super) entity: Entity,
    /// Its index in [`MeshPlan::sockets`].
    pub(crate) socket: usize,
}

/// The place on a bone where a prop sits.
pub(crate) struct PlannedSocket {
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

    /// `None` if the part is hidden.
    fn merge_group(&self, part: &str) -> Option<MergeGroup> {
        if self.hidden.is_some_and(|hidden| hidden.contains(part)) {
            return None;
        }
        Some(MergeGroup {
            material: self
                .materials
                .and_then(|materials| materials.position_of(part)),
            tint: self.tint_position(part),
        })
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
    mesh_source: MeshSource<'w>,
    files: CharacterFiles<'w>,
    server: Res<'w, AssetServer>,
    binding: Res<'w, PaletteBinding>,
    pub(crate) events: CharacterEvents<'w, 's>,
}

impl MeshPlanner<'_, '_> {
    pub(super) fn plan(
        &mut self,
        character: &PlannedCharacterItem,
        data: &Arc<CharacterData>,
    ) -> MeshPlan {
        let mut plan = MeshPlan::default();
        let max_joints = self.binding.max_joints();
        let set = self.set_of_file(
            character.entity,
            data,
            Purpose::Character,
            &character.overrides,
        );
        for planned in plan.use_set(set, &character.overrides) {
            let entries = planned.mesh.palette.clone();
            if entries.len() > max_joints {
                let error = CharacterError::SkinTooLarge {
                    file: data.model.name().into(),
                    joints: entries.len(),
                    limit: max_joints,
                };
                self.events.fail(character.entity, error);
                continue;
            }
            let mirrored_joints = character.mirrors.of_palette(data.model.rig(), entries);
            plan.meshes
                .push(self.facing_outwards(planned, character.mirrors, mirrored_joints));
        }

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
        character: Entity,
        data: &Arc<CharacterData>,
        purpose: Purpose,
        overrides: &OverridesItem,
    ) -> Arc<MeshSet> {
        self.refuse_unknown_parts(character, data, overrides);
        let parts = data.lod_meshes.part_names();
        let groups = parts.iter().map(|part| overrides.merge_group(part));
        self.mesh_source
            .meshes_of_file(data, purpose, groups.collect())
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
                    let set = self.set_of_file(character, &data, Purpose::Prop, &prop.overrides);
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
    fn use_set(&mut self, set: Arc<MeshSet>, overrides: &OverridesItem) -> Vec<PlannedMesh> {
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
        let planned_prop = PlannedProp {
            entity: prop,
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
