//! Looks a spawned scene over: which entity is which joint, which must stay, and what the game
//! has changed on its meshes.

use std::collections::BTreeSet;

use bevy::animation::graph::AnimationNodeType;
use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashSet;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};
use smallvec::SmallVec;

use super::clips;
use super::scene::{KeepJoint, ThrongScene};
use crate::asset::Body;
use crate::parts::{CharacterMaterial, HiddenParts};

/// Why a scene cannot be drawn by the plugin.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unfit {
    #[error(
        "the mesh of {0:?} has a material that is not a `StandardMaterial`, or several new ones. Put a `CharacterMaterial` beside `ThrongScene` instead"
    )]
    Material(String),
    #[error("its meshes differ in `{0}`")]
    Uneven(&'static str),
    #[error("it has no node {0:?} to keep")]
    UnknownName(String),
    #[error("its node {0:?} has another `AnimationTargetId` than the file gives it")]
    Retargeted(String),
    #[error("it has several players, and one of them is outside the scene")]
    SeveralPlayers,
    #[error("its node {0:?} has been moved to another parent")]
    Moved(String),
}

/// One of the scene's own entities. They are listed parents first.
pub(super) struct Member {
    pub(super) entity: Entity,
    /// Its parent's place in the list.
    pub(super) parent: Option<usize>,
    pub(super) joint: Option<usize>,
    /// It stays enabled and in the hierarchy.
    pub(super) is_needed: bool,
    pub(super) has_events: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) members: Vec<Member>,
    pub(super) players: SmallVec<[(Entity, Option<usize>); 1]>,
    pub(super) event_targets: BTreeSet<AnimationTargetId>,
    pub(super) looks: Looks,
}

/// What the game has put on the scene's meshes, in the form that a character takes it.
#[derive(Default)]
pub(super) struct Looks {
    pub(super) hidden: Option<HiddenParts>,
    pub(super) materials: Option<CharacterMaterial>,
    pub(super) layers: Option<RenderLayers>,
    pub(super) not_caster: Option<NotShadowCaster>,
    pub(super) not_receiver: Option<NotShadowReceiver>,
}

pub(super) fn event_targets<'a>(
    handles: impl Iterator<Item = &'a AnimationGraphHandle>,
    graphs: &Assets<AnimationGraph>,
    assets: &Assets<AnimationClip>,
) -> BTreeSet<AnimationTargetId> {
    let nodes = handles
        .filter_map(|handle| graphs.get(handle))
        .flat_map(|graph| graph.graph.node_weights());
    let clips = nodes.filter_map(|node| {
        if let AnimationNodeType::Clip(clip) = &node.node_type {
            assets.get(clip)
        } else {
            None
        }
    });
    clips.flat_map(clips::event_targets).collect()
}

impl Survey {
    pub(super) fn of(world: &World, root: Entity, body: &Body) -> Result<Self, Unfit> {
        let instance = world.get::<WorldInstance>(root).into_iter();
        let own: EntityHashSet = instance
            .flat_map(|instance| {
                world
                    .resource::<WorldInstanceSpawner>()
                    .iter_instance_entities(**instance)
            })
            .collect();
        let mut survey = Self::default();
        survey.list_members(world, root, &own, body);
        survey.find_players(world, body)?;
        let handles = survey
            .players
            .iter()
            .filter_map(|(player, _)| world.get(*player));
        survey.event_targets = event_targets(handles, world.resource(), world.resource());
        survey.mark_needed(world, root, &own)?;
        survey.looks = survey.read_looks(world, root, body)?;
        Ok(survey)
    }

    fn list_members(&mut self, world: &World, root: Entity, own: &EntityHashSet, body: &Body) {
        let joints = body.model.rig().joints();
        let mut unclaimed: Vec<_> = (0..joints.len())
            .filter(|&joint| body.nodes[joint].is_some())
            .collect();
        let parent_of = |joint: usize| {
            joints[joint]
                .parent
                .filter(|&parent| body.nodes[parent].is_some())
        };
        let children = |entity| {
            world
                .get::<Children>(entity)
                .into_iter()
                .flat_map(|children| children.iter().rev())
                .filter(|child| own.contains(child))
        };
        let mut waiting: Vec<_> = children(root).map(|child| (child, None::<usize>)).collect();
        while let Some((entity, parent)) = waiting.pop() {
            // The scene's top entity and its primitives are no nodes.
            let name = world
                .get::<Name>(entity)
                .filter(|_| parent.is_some() && !world.entity(entity).contains::<Mesh3d>());
            let above = parent.and_then(|parent| self.members[parent].joint);
            let found = name.and_then(|name| {
                unclaimed.iter().position(|&joint| {
                    parent_of(joint) == above
                        && clips::entity_name(body, joint).as_deref() == Some(name)
                })
            });
            waiting.extend(children(entity).map(|child| (child, Some(self.members.len()))));
            self.members.push(Member {
                entity,
                parent,
                joint: found.map(|place| unclaimed.remove(place)),
                is_needed: false,
                has_events: false,
            });
        }
    }

    fn find_players(&mut self, world: &World, body: &Body) -> Result<(), Unfit> {
        let has_player =
            |member: &&Member| world.entity(member.entity).contains::<AnimationPlayer>();
        self.players = self
            .members
            .iter()
            .filter(has_player)
            .map(|member| (member.entity, member.joint))
            .collect();
        let (own_players, targets) = (self.players.len(), clips::target_ids(body));
        for (entity, joint) in self
            .members
            .iter()
            .filter_map(|member| Some((world.entity(member.entity), member.joint?)))
        {
            if entity
                .get()
                .is_some_and(|&target| Some(target) != targets[joint])
            {
                return Err(Unfit::Retargeted(
                    body.model.rig().joints()[joint].name.clone(),
                ));
            }
            if let Some(&AnimatedBy(player)) = entity.get()
                && self.players.iter().all(|&(known, _)| known != player)
            {
                self.players.push((player, None));
            }
        }
        match &mut self.players[..] {
            [(_, under)] => *under = None,
            players if players.len() > own_players => return Err(Unfit::SeveralPlayers),
            _ => {}
        }
        Ok(())
    }

    fn mark_needed(
        &mut self,
        world: &World,
        root: Entity,
        own: &EntityHashSet,
    ) -> Result<(), Unfit> {
        let named = world
            .get::<ThrongScene>(root)
            .map_or(&[][..], |scene| &scene.kept);
        let has_name = |entity, name: &String| {
            world
                .get::<Name>(entity)
                .is_some_and(|own| own.as_str() == name)
        };
        if let Some(name) = named.iter().find(|name| {
            !self
                .members
                .iter()
                .any(|member| has_name(member.entity, name))
        }) {
            return Err(Unfit::UnknownName(name.clone()));
        }
        for place in (0..self.members.len()).rev() {
            let member = &mut self.members[place];
            let entity = world.entity(member.entity);
            member.has_events = entity
                .get()
                .is_some_and(|target| self.event_targets.contains(target));
            member.is_needed |= member.has_events
                || entity.contains::<KeepJoint>()
                || entity.contains::<AnimationPlayer>()
                || entity.contains::<Camera>()
                || entity.contains::<PointLight>()
                || entity.contains::<SpotLight>()
                || entity.contains::<DirectionalLight>()
                || entity
                    .get::<Children>()
                    .is_some_and(|children| children.iter().any(|child| !own.contains(&child)))
                || named.iter().any(|name| has_name(member.entity, name));
            if let (true, Some(parent)) = (member.is_needed, member.parent) {
                self.members[parent].is_needed = true;
            }
        }
        Ok(())
    }

    fn read_looks(&self, world: &World, root: Entity, body: &Body) -> Result<Looks, Unfit> {
        let meshes: Vec<_> = self
            .members
            .iter()
            .filter(|member| world.entity(member.entity).contains::<Mesh3d>())
            .collect();
        let mut looks = Looks {
            layers: shared(world, &meshes, "RenderLayers", PartialEq::eq)?,
            not_caster: shared(world, &meshes, "NotShadowCaster", |_, _| true)?,
            not_receiver: shared(world, &meshes, "NotShadowReceiver", |_, _| true)?,
            ..default()
        };
        let mut gone = mesh_nodes_in_file(world, root);
        for pieces in meshes.chunk_by(|a, b| a.parent == b.parent) {
            let name = pieces[0]
                .parent
                .and_then(|node| world.get::<Name>(self.members[node].entity))
                .map_or("", Name::as_str);
            let is_part = body.wardrobe.part_names().iter().any(|part| part == name);
            gone.remove(name);
            let is_on_a_joint = pieces[0]
                .parent
                .is_some_and(|node| self.members[node].joint.is_some());
            if !is_on_a_joint && !world.entity(pieces[0].entity).contains::<SkinnedMesh>() {
                return Err(Unfit::Moved(name.into()));
            }
            let chain = std::iter::successors(Some(pieces[0]), |member| {
                Some(&self.members[member.parent?])
            });
            let mut visibilities =
                chain.filter_map(|member| world.get::<Visibility>(member.entity));
            if is_part
                && visibilities.find(|&&visibility| visibility != Visibility::Inherited)
                    == Some(&Visibility::Hidden)
            {
                looks.hidden.get_or_insert_default().hide(name);
            }
            let materials: Vec<_> = pieces
                .iter()
                .map(|piece| world.get::<MeshMaterial3d<StandardMaterial>>(piece.entity))
                .collect();
            let is_from_file = |material: &MeshMaterial3d<_>| {
                material
                    .0
                    .path()
                    .is_some_and(|path| path.without_label().to_string() == body.model.name())
            };
            match materials[0] {
                _ if body.materials.is_empty()
                    || world.entity(root).contains::<CharacterMaterial>() => {}
                _ if materials
                    .iter()
                    .all(|material| material.is_some_and(is_from_file)) => {}
                Some(first)
                    if is_part && materials.iter().all(|material| *material == Some(first)) =>
                {
                    looks.materials = Some(
                        looks
                            .materials
                            .unwrap_or_default()
                            .with_part(name, first.0.clone()),
                    );
                }
                _ => return Err(Unfit::Material(name.into())),
            }
        }
        for part in body
            .wardrobe
            .part_names()
            .iter()
            .filter(|part| gone.contains(part.as_str()))
        {
            looks.hidden.get_or_insert_default().hide(part);
        }
        Ok(looks)
    }
}

/// The names of the nodes that had meshes when the scene was spawned.
fn mesh_nodes_in_file(world: &World, root: Entity) -> BTreeSet<&str> {
    let file = world
        .get::<WorldAssetRoot>(root)
        .and_then(|scene| world.resource::<Assets<WorldAsset>>().get(&scene.0));
    let names = file.and_then(|WorldAsset { world, .. }| {
        let mut meshes = world.try_query_filtered::<&ChildOf, With<Mesh3d>>()?;
        Some(
            meshes
                .iter(world)
                .filter_map(|mesh| world.get::<Name>(mesh.parent()))
                .map(Name::as_str)
                .collect(),
        )
    });
    names.unwrap_or_default()
}

/// The component that all meshes have alike, if they have it.
fn shared<C: Component + Clone>(
    world: &World,
    meshes: &[&Member],
    name: &'static str,
    are_alike: fn(&C, &C) -> bool,
) -> Result<Option<C>, Unfit> {
    let mut components = meshes.iter().map(|mesh| world.get::<C>(mesh.entity));
    let first = components.next().flatten();
    let is_like_first = |other: Option<&C>| {
        first
            .zip(other)
            .map_or(first.is_some() == other.is_some(), |(first, other)| {
                are_alike(first, other)
            })
    };
    if components.all(is_like_first) {
        Ok(first.cloned())
    } else {
        Err(Unfit::Uneven(name))
    }
}
