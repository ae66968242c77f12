//! Spawns and updates a character's mesh entities.

use std::sync::Arc;

use bevy::asset::LoadState;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoAutoAabb;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::{AnimationError, Item, Model};
use throng_gpu::{PaletteSlot, Socket};

use super::meshes::{Draw, Draws, MeshAssets, Use};
use super::room::{Needs, copy_size};
use super::wanted::Wanted;
use super::{AnyMaterial, CharacterMaterial, CharacterPart, HiddenParts, Outfit, Room, Worn};
use crate::asset::Body;
use crate::bones::{AttachedTo, Attachments, BoneOffset, Prop, PropSource};
use crate::error::CharacterError;
use crate::events::Herald;
use crate::loading::{Arrival, Files, Loaded};
use crate::render::Support;

type Choices = (
    Option<&'static HiddenParts>,
    Option<&'static CharacterMaterial>,
);

#[derive(SystemParam)]
pub(super) struct Tailor<'w, 's> {
    props: Query<
        'w,
        's,
        (
            &'static Prop,
            &'static AttachedTo,
            Option<&'static BoneOffset>,
            Option<&'static Visibility>,
            Choices,
        ),
    >,
    draws: ResMut<'w, Draws>,
    assets: MeshAssets<'w>,
    files: Files<'w>,
    support: Res<'w, Support>,
    herald: Herald<'w, 's>,
}

/// What a character should be wearing.
#[derive(Default)]
struct Design {
    /// Each with its material, and for a prop its entity and the index of its socket.
    meshes: Vec<(Arc<Draw>, AnyMaterial, Option<(Entity, usize)>)>,
    sockets: Vec<(usize, bevy::math::Affine3A)>,
    socket_radius: f32,
    /// A prop is still loading.
    is_incomplete: bool,
}

pub(super) fn dress(
    mut characters: Query<(&Loaded, &mut Outfit, Choices, Option<&Attachments>)>,
    mut wanted: ResMut<Wanted>,
    mut room: ResMut<Room>,
    mut tailor: Tailor,
    mut turned_away: Local<EntityHashSet>,
) {
    let mut try_dress = |entity, room: &mut Room, tailor: &mut Tailor, wanted: &mut Wanted| {
        let Ok((loaded, mut outfit, choices, attachments)) = characters.get_mut(entity) else {
            return Ok(());
        };
        let Some(body) = &loaded.body else {
            room.strip(&mut outfit, &mut tailor.herald.commands);
            return Ok(());
        };
        let design = tailor.design(entity, body, choices, attachments);
        if design.is_incomplete {
            wanted.add(entity);
        }
        tailor
            .fit(entity, body, design, &mut outfit, room)
            .inspect_err(|_| room.strip(&mut outfit, &mut tailor.herald.commands))
    };

    let changed = wanted.take();
    while let Some(&entity) = room.waiting.front()
        && try_dress(entity, &mut room, &mut tailor, &mut wanted).is_ok()
    {
        room.waiting.pop_front();
        turned_away.remove(&entity);
    }
    for entity in changed {
        if let Err(error) = try_dress(entity, &mut room, &mut tailor, &mut wanted)
            && turned_away.insert(entity)
        {
            room.waiting.push_back(entity);
            tailor.herald.fail(entity, error);
        }
    }
    room.end_frame();
}

impl Tailor<'_, '_> {
    fn design(
        &mut self,
        character: Entity,
        body: &Arc<Body>,
        choices: (Option<&HiddenParts>, Option<&CharacterMaterial>),
        attachments: Option<&Attachments>,
    ) -> Design {
        let mut design = Design::default();
        for (draw, material) in self.meshes_of(character, body, Use::Character, choices) {
            if draw.palette.len() <= self.support.most_joints() {
                design.meshes.push((draw, material, None));
            } else {
                let (joints, limit) = (draw.palette.len(), self.support.most_joints());
                self.herald.fail(
                    character,
                    CharacterError::SkinTooLarge {
                        file: body.model.name().into(),
                        joints,
                        limit,
                    },
                );
            }
        }
        for prop in attachments.into_iter().flat_map(Attachments::iter) {
            self.add_prop(character, &body.model, prop, &mut design);
        }
        design
    }

    fn meshes_of(
        &mut self,
        character: Entity,
        body: &Arc<Body>,
        used_as: Use,
        (hidden, materials): (Option<&HiddenParts>, Option<&CharacterMaterial>),
    ) -> Vec<(Arc<Draw>, AnyMaterial)> {
        let parts = body.wardrobe.part_names();
        let named = hidden.into_iter().flat_map(HiddenParts::iter).chain(
            materials
                .into_iter()
                .flat_map(CharacterMaterial::part_names),
        );
        for name in named.filter(|name| !parts.iter().any(|part| part == name)) {
            self.herald.refuse(
                character,
                AnimationError::unknown_name(
                    body.model.name(),
                    Item::Part,
                    name,
                    parts.iter().map(String::as_str),
                ),
            );
        }
        let grouping = parts.iter().map(|part| {
            let group = materials
                .and_then(|materials| materials.group_of(part))
                .map_or(0, |group| group + 1);
            (!hidden.is_some_and(|hidden| hidden.contains(part))).then_some(group)
        });
        let draws = self.draws.of_body(
            body,
            used_as,
            grouping.collect(),
            self.support.most_joints(),
            &mut self.assets,
        );
        let with_material = |draw: &Arc<Draw>| {
            let chosen = materials.and_then(|materials| materials.of(&draw.names[0]));
            (
                draw.clone(),
                chosen
                    .cloned()
                    .unwrap_or_else(|| AnyMaterial::new(draw.material.clone())),
            )
        };
        draws.iter().map(with_material).collect()
    }

    fn add_prop(&mut self, character: Entity, model: &Model, entity: Entity, design: &mut Design) {
        let props = self.props;
        let Ok((prop, attached, offset, visibility, choices)) = props.get(entity) else {
            return;
        };
        if visibility == Some(&Visibility::Hidden) {
            return;
        }
        let joint = match model.bone_id(attached.bone()) {
            Ok(bone) => bone.index(),
            Err(error) => return self.herald.refuse(character, error),
        };
        let meshes = match &prop.0 {
            PropSource::Mesh(mesh, material) => {
                let material = choices
                    .1
                    .and_then(|materials| materials.of(""))
                    .unwrap_or(material);
                match (
                    self.draws.of_mesh(mesh.id(), &mut self.assets),
                    self.files.server.load_state(mesh),
                ) {
                    (Some(draw), _) => vec![(draw, material.clone())],
                    (None, LoadState::Loading) => return design.is_incomplete = true,
                    (None, _) => {
                        let mesh = mesh
                            .path()
                            .map_or_else(|| mesh.id().to_string(), ToString::to_string);
                        return self.herald.fail_prop(
                            character,
                            entity,
                            CharacterError::PropMesh { mesh },
                        );
                    }
                }
            }
            PropSource::Gltf(file) => match self.files.arrival(file) {
                Arrival::Loaded(body) => self.meshes_of(character, &body, Use::Prop, choices),
                Arrival::Waiting => return design.is_incomplete = true,
                Arrival::Failed(error) => return self.herald.fail_prop(character, entity, error),
            },
        };
        let offset = offset.map(|offset| offset.0).unwrap_or_default();
        for (draw, material) in meshes {
            let reach =
                offset.translation.length() + draw.radius * offset.scale.abs().max_element();
            design.socket_radius = design
                .socket_radius
                .max(reach * model.rig().joint_scale(joint));
            design
                .meshes
                .push((draw, material, Some((entity, design.sockets.len()))));
        }
        design.sockets.push((joint, offset.compute_affine()));
    }

    /// Makes the outfit match the design, keeping the entities that it can.
    fn fit(
        &mut self,
        character: Entity,
        body: &Body,
        design: Design,
        outfit: &mut Outfit,
        room: &mut Room,
    ) -> Result<(), CharacterError> {
        let rig = body.model.rig();
        let needs = Needs {
            palette: rig.binds().len() as u32,
            sockets: design.sockets.len() as u32,
            meshes: design.meshes.len(),
            copies: design
                .meshes
                .iter()
                .map(|(draw, ..)| copy_size(draw.palette.len()))
                .sum(),
        };
        let (palette, tenancy) = (outfit.palette.clone(), outfit.tenancy);
        room.admit(outfit, &needs, &self.support)?;
        let sockets_moved = outfit.tenancy != tenancy;
        let is_same_tenant =
            outfit.palette == palette && std::ptr::eq(outfit.rig.as_ptr(), Arc::as_ptr(rig));
        outfit.tenancy = tenancy.wrapping_add(u32::from(!is_same_tenant));
        outfit.rig = Arc::downgrade(rig);

        let sockets = design
            .sockets
            .into_iter()
            .zip(outfit.socket_slots.clone())
            .enumerate()
            .map(|(index, ((joint, offset), slot))| {
                let mut socket = Socket::new(joint, offset, PaletteSlot(slot));
                socket.fresh = sockets_moved
                    || outfit
                        .sockets
                        .get(index)
                        .is_none_or(|old| old.joint != joint);
                socket
            });
        (outfit.sockets, outfit.socket_radius) = (sockets.collect(), design.socket_radius);

        let commands = &mut self.herald.commands;
        // An entity stays with its parts, since the game may have put components on it.
        let mut old = std::mem::take(&mut outfit.worn);
        let same = design.meshes.iter().map(|(draw, _, prop)| {
            let shares_a_part = |worn: &Worn| {
                worn.prop == prop.map(|(entity, _)| entity)
                    && (draw.names.is_empty()
                        || worn.draw.names.iter().any(|name| draw.names.contains(name)))
            };
            old.iter()
                .position(shares_a_part)
                .map(|place| old.remove(place))
        });
        let same: SmallVec<[_; 1]> = same.collect();
        let mut old = old.into_iter();
        for ((draw, material, prop), same) in design.meshes.into_iter().zip(same) {
            let first = prop.map_or(
                outfit.palette.start + draw.palette.start as u32,
                |(_, socket)| outfit.socket_slots.start + socket as u32,
            );
            let part = CharacterPart {
                character,
                draw: draw.clone(),
                prop: prop.map(|(entity, _)| entity),
            };
            let (slots, prop) = (first..first + draw.palette.len() as u32, part.prop);
            let entity = put_on(
                commands,
                part,
                &material,
                same.or_else(|| old.next()),
                &self.support,
            );
            outfit.worn.push(Worn {
                entity,
                slots,
                draw,
                material,
                prop,
            });
        }
        old.for_each(|worn| commands.entity(worn.entity).try_despawn());
        Ok(())
    }
}

fn put_on(
    commands: &mut Commands,
    part: CharacterPart,
    material: &AnyMaterial,
    old: Option<Worn>,
    support: &Support,
) -> Entity {
    let old = old.filter(|old| commands.get_spawned_entity(old.entity).is_ok());
    let is_same = old
        .as_ref()
        .is_some_and(|old| Arc::ptr_eq(&old.draw, &part.draw) && old.prop == part.prop);
    let morph_count = part.draw.morphs.len();
    let (parent, mesh) = (
        ChildOf(part.character),
        (
            Mesh3d(part.draw.mesh(0).clone()),
            support.skinned_mesh(part.draw.palette.len()),
            part,
        ),
    );
    let mut entity = match &old {
        None => commands.spawn((mesh, parent, Aabb::default(), NoAutoAabb)),
        Some(old) => {
            let mut entity = commands.entity(old.entity);
            if !is_same {
                entity.try_insert(mesh).try_remove::<MeshMorphWeights>();
            }
            entity
        }
    };
    if !is_same && morph_count > 0 {
        entity.try_insert(MeshMorphWeights::Value {
            weights: vec![0.0; morph_count],
        });
    }
    material.put_on(&mut entity, old.as_ref().map(|old| &old.material));
    entity.id()
}
