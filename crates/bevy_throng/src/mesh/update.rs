//! Spawns, changes and despawns the mesh entities of each outdated character, so that they match
//! its [`MeshPlan`], and tells posing where the character's matrices must go.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::Rig;
use throng_gpu::{PaletteSlot, Socket};

use super::clothing::Clothing;
use super::entities::{MeshEntities, MeshEntity};
use super::instancing::{Instanced, InstancedPlans, Instancing};
use super::outdated::OutdatedCharacters;
use super::palette_binding::PaletteBinding;
use super::part::{CharacterPart, MeshSlots};
use super::plan::{MeshPlan, MeshPlanner, PlannedCharacter, PlannedMesh};
use super::skin_allocator::{MeshUsage, Resized, SkinAllocation, SkinAllocator, SkinRequest};
use super::tint::PackedTint;
use crate::character::{CharacterError, LoadedModel};
use crate::pose::{PoseDemand, PoseTarget};
use crate::weak_key::WeakKey;

/// The characters that are hidden because there was no room for them.
#[derive(Default)]
pub(super) struct WaitingList {
    /// The longest waiting is first.
    queue: VecDeque<Entity>,
    /// The same characters, for looking one up.
    members: EntityHashSet,
}

pub(super) fn update_mesh_entities(
    mut builder: MeshEntityBuilder,
    mut waiting: Local<WaitingList>,
) {
    let outdated = builder.outdated.take();

    // Those who have waited get the first chance at any room that has come free.
    while let Some(&character) = waiting.queue.front() {
        if builder.update(character).is_err() {
            break;
        }
        waiting.queue.pop_front();
        waiting.members.remove(&character);
    }

    for character in outdated {
        let Err(error) = builder.update(character) else {
            continue;
        };
        let is_newly_hidden = waiting.members.insert(character);
        if is_newly_hidden {
            waiting.queue.push_back(character);
            builder.planner.events.fail(character, error);
        }
    }
    builder.allocator.end_frame();
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct DrawnCharacter {
    entity: Entity,
    loaded: &'static LoadedModel,
    for_plan: PlannedCharacter,
    meshes: &'static mut MeshEntities,
    target: &'static mut PoseTarget,
    demand: &'static mut PoseDemand,
    wants_instancing: Has<Instanced>,
}

#[derive(SystemParam)]
pub(super) struct MeshEntityBuilder<'w, 's> {
    characters: Query<'w, 's, DrawnCharacter>,
    outdated: ResMut<'w, OutdatedCharacters>,
    allocator: ResMut<'w, SkinAllocator>,
    binding: Res<'w, PaletteBinding>,
    instancing: Res<'w, Instancing>,
    instanced_plans: ResMut<'w, InstancedPlans>,
    planner: MeshPlanner<'w, 's>,
}

impl MeshEntityBuilder<'_, '_> {
    /// Brings one character up to date. If there is no room for it, it is left with no meshes.
    fn update(&mut self, entity: Entity) -> Result<(), CharacterError> {
        let Ok(mut character) = self.characters.get_mut(entity) else {
            return Ok(());
        };
        let is_instanced = character.wants_instancing
            && character.loaded.data.is_some()
            && self.instancing.check(&self.planner.events.log);
        if character.meshes.is_instanced && !is_instanced {
            self.instanced_plans.0.push((entity, None));
        }
        character.meshes.is_instanced = is_instanced;

        let Some(data) = &character.loaded.data else {
            character.stop_drawing(&mut self.allocator, &mut self.planner.events.commands);
            return Ok(());
        };
        let clothing = Clothing {
            outfit: &character.loaded.outfit,
            garments: &character.loaded.garments,
        };
        let mut plan = self.planner.plan(&character.for_plan, data, clothing);
        character.meshes.tinted_parts = character
            .for_plan
            .overrides
            .tinted_parts()
            .map(String::from)
            .collect();
        if plan.is_incomplete {
            self.outdated.mark(entity);
        }

        let commands = &mut self.planner.events.commands;
        if is_instanced {
            character.stop_drawing(&mut self.allocator, commands);
            character.meshes.sets = std::mem::take(&mut plan.sets);
            self.instanced_plans.0.push((entity, Some(plan)));
            return Ok(());
        }
        let rig = data.model.rig();
        if let Err(error) = character.allocate(&plan, rig, &mut self.allocator, *self.binding) {
            character.stop_drawing(&mut self.allocator, commands);
            return Err(error);
        }
        character.match_entities_to(plan, *self.binding, commands);
        Ok(())
    }
}

impl DrawnCharacterItem<'_, '_> {
    fn stop_drawing(&mut self, allocator: &mut SkinAllocator, commands: &mut Commands) {
        allocator.free(&mut self.meshes.allocation);
        self.meshes.despawn_all(commands);
        self.target.palette = 0..0;
        self.target.sockets.clear();
        self.demand.is_visible = false;
    }

    /// Finds room for the plan, and points the character's [`PoseTarget`] at it.
    fn allocate(
        &mut self,
        plan: &MeshPlan,
        rig: &Arc<Rig>,
        allocator: &mut SkinAllocator,
        binding: PaletteBinding,
    ) -> Result<(), CharacterError> {
        let meshes = &mut *self.meshes;
        let resized =
            allocator.resize(&mut meshes.allocation, &skin_request(plan, rig), binding)?;

        let target = &mut *self.target;
        let rig = Some(WeakKey::new(rig));
        let still_holds_its_pose = target.palette == meshes.allocation.palette && meshes.rig == rig;
        if !still_holds_its_pose {
            target.generation = target.generation.wrapping_add(1);
        }
        target.palette = meshes.allocation.palette.clone();
        let old_sockets: &[Socket] = match resized {
            Resized::InPlace => &target.sockets,
            Resized::Moved => &[],
        };
        target.sockets = place_sockets(plan, meshes.allocation.sockets.start, old_sockets);
        meshes.rig = rig;
        meshes.socket_radius = plan.socket_radius;
        Ok(())
    }

    /// Gives each planned mesh an entity, and despawns the entities that are left over.
    fn match_entities_to(
        &mut self,
        plan: MeshPlan,
        binding: PaletteBinding,
        commands: &mut Commands,
    ) {
        // An entity stays with the parts that it drew, since the game may have put components on it.
        let mut unmatched = std::mem::take(&mut self.meshes.list);
        let mut matches: SmallVec<[Option<MeshEntity>; 1]> = SmallVec::new();
        for planned in &plan.meshes {
            let position = unmatched.iter().position(|old| shares_a_part(old, planned));
            match position {
                Some(position) => matches.push(Some(unmatched.remove(position))),
                None => matches.push(None),
            }
        }

        self.meshes.sets = plan.sets;

        // A mesh without a match takes a spare entity, if there is one.
        let mut spares = unmatched.into_iter();
        for (planned, matched) in std::iter::zip(plan.meshes, matches) {
            let old = matched.or_else(|| spares.next());
            let slots = slots_of(&planned, &self.meshes.allocation);
            let entity = spawn_or_reuse(self.entity, &planned, &slots, old, binding, commands);
            self.meshes.list.push(MeshEntity {
                entity,
                slots,
                prop: planned.prop,
                mesh: planned.mesh,
                material: planned.material,
                tint: planned.tint,
            });
        }
        for spare in spares {
            commands.entity(spare.entity).try_despawn();
        }
        // `mark_visible_characters` finds a character through its meshes, so it would miss this one.
        if self.meshes.list.is_empty() {
            self.demand.is_visible = false;
        }
    }
}

fn skin_request(plan: &MeshPlan, rig: &Rig) -> SkinRequest {
    let mut usage = MeshUsage::default();
    for planned in &plan.meshes {
        usage.add_mesh(planned.mesh.palette.len());
    }
    SkinRequest {
        palette_length: rig.binds().len() as u32,
        socket_count: plan.sockets.len() as u32,
        usage,
    }
}

/// Gives the plan's sockets the slots from `first_slot` on. `old_sockets` had those slots before.
fn place_sockets(plan: &MeshPlan, first_slot: u32, old_sockets: &[Socket]) -> Vec<Socket> {
    let mut sockets = Vec::with_capacity(plan.sockets.len());
    for (index, planned) in plan.sockets.iter().enumerate() {
        let slot = PaletteSlot(first_slot + index as u32);
        let mut socket = Socket::new(planned.joint, planned.joint_from_socket, slot);
        // Motion vectors must not start from a matrix that belonged to another bone or garment.
        let is_same = |old: &Socket| {
            let is_other_bind =
                planned.is_bind && old.joint_from_socket != planned.joint_from_socket;
            old.joint == planned.joint && !is_other_bind
        };
        socket.fresh = !old_sockets.get(index).is_some_and(is_same);
        sockets.push(socket);
    }
    sockets
}

/// The slots of the palette buffer that a mesh's joint indices refer to.
fn slots_of(planned: &PlannedMesh, allocation: &SkinAllocation) -> MeshSlots {
    let start = match planned.first_socket {
        Some(socket) => allocation.sockets.start + socket as u32,
        None => allocation.palette.start + planned.mesh.palette.start as u32,
    };
    MeshSlots {
        slots: start..start + planned.mesh.palette.len() as u32,
        has_morphs: !planned.mesh.morphs.is_empty(),
        // `tint_mesh_entities` fills this in.
        tint: PackedTint::NONE,
    }
}

fn shares_a_part(old: &MeshEntity, planned: &PlannedMesh) -> bool {
    if old.prop != planned.prop {
        return false;
    }
    // A prop that is a plain mesh has no part names.
    let is_plain = planned.mesh.part_names().next().is_none();
    let is_planned = |old_name| planned.mesh.part_names().any(|name| name == old_name);
    is_plain || old.mesh.part_names().any(is_planned)
}

/// Makes the `old` entity draw `planned`, or a new one if there is none or the game has despawned it.
fn spawn_or_reuse(
    character: Entity,
    planned: &PlannedMesh,
    slots: &MeshSlots,
    old: Option<MeshEntity>,
    binding: PaletteBinding,
    commands: &mut Commands,
) -> Entity {
    let old = old.filter(|old| commands.get_spawned_entity(old.entity).is_ok());
    let Some(old) = old else {
        // `cull` sets the bounds, from the pose.
        let bounds = (Aabb::default(), NoAutoAabb);
        let components = mesh_components(character, planned, binding);
        let mut entity = commands.spawn((components, slots.clone(), ChildOf(character), bounds));
        insert_morph_weights(&mut entity, planned);
        planned.material.insert_into(&mut entity, None);
        return entity.id();
    };

    let mut entity = commands.entity(old.entity);
    if old.slots != *slots {
        entity.try_insert(slots.clone());
    }
    let has_same_mesh = Arc::ptr_eq(&old.mesh, &planned.mesh) && old.prop == planned.prop;
    if !has_same_mesh {
        entity.try_insert(mesh_components(character, planned, binding));
        entity.try_remove::<MeshMorphWeights>();
        insert_morph_weights(&mut entity, planned);
    }
    planned
        .material
        .insert_into(&mut entity, Some(&old.material));
    old.entity
}

fn mesh_components(
    character: Entity,
    planned: &PlannedMesh,
    binding: PaletteBinding,
) -> impl Bundle {
    let full_mesh = Mesh3d(planned.mesh.at_level(0).clone());
    let skin = binding.skinned_mesh(planned.mesh.palette.len());
    let part = CharacterPart {
        character,
        mesh: planned.mesh.clone(),
        prop: planned.prop,
    };
    (full_mesh, skin, part)
}

fn insert_morph_weights(entity: &mut EntityCommands, planned: &PlannedMesh) {
    let morph_count = planned.mesh.morphs.len();
    if morph_count > 0 {
        let weights = vec![0.0; morph_count];
        entity.try_insert(MeshMorphWeights::Value { weights });
    }
}
