//! Reads what the game has changed on a scene's meshes, so that the character looks the same.
//!
//! Bevy spawns a glTF node that has a mesh as one entity, with a child for each primitive of the
//! mesh. A character has no such entities. It calls the node a part, knows it by its name, and
//! takes its settings from components on the root.

use std::collections::BTreeSet;

use bevy::camera::visibility::RenderLayers;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;

use super::entities::SceneEntity;
use crate::asset::CharacterData;
use crate::mesh::{CharacterMaterial, HiddenParts};
use crate::scene::error::SceneError;

/// The components that make a character look as the scene does. `None` for each that is not needed.
pub(in crate::scene) struct RootComponents {
    pub(in crate::scene) hidden_parts: Option<HiddenParts>,
    pub(in crate::scene) materials: Option<CharacterMaterial>,
    pub(in crate::scene) render_layers: Option<RenderLayers>,
    pub(in crate::scene) not_shadow_caster: Option<NotShadowCaster>,
    pub(in crate::scene) not_shadow_receiver: Option<NotShadowReceiver>,
}

impl RootComponents {
    pub(super) fn read(
        world: &World,
        root: Entity,
        entities: &[SceneEntity],
        data: &CharacterData,
    ) -> Result<Self, SceneError> {
        let primitives: Vec<&SceneEntity> = entities
            .iter()
            .filter(|scene_entity| world.entity(scene_entity.entity).contains::<Mesh3d>())
            .collect();

        // A character has one of each of these for all of its parts.
        let mut root_components = Self {
            render_layers: common_component(world, &primitives, "RenderLayers", PartialEq::eq)?,
            not_shadow_caster: common_marker(world, &primitives, "NotShadowCaster")?,
            not_shadow_receiver: common_marker(world, &primitives, "NotShadowReceiver")?,
            hidden_parts: None,
            materials: None,
        };

        // Without a renderer the file has no materials, and one on the root overrides the scene's.
        let uses_scene_materials =
            !data.materials.is_empty() && !world.entity(root).contains::<CharacterMaterial>();
        let mut despawned_nodes = mesh_nodes_in_file(world, root);
        for siblings in primitives.chunk_by(|first, second| first.parent == second.parent) {
            let node = MeshNode::new(world, entities, siblings, data);
            despawned_nodes.remove(node.name);
            node.check_not_moved()?;
            if node.is_part() && node.is_hidden() {
                root_components.hide_part(node.name);
            }
            if uses_scene_materials && let Some(material) = node.changed_material()? {
                root_components.set_material(node.name, material);
            }
        }

        for part_name in data.lod_meshes.part_names() {
            if despawned_nodes.contains(part_name.as_str()) {
                root_components.hide_part(part_name);
            }
        }
        Ok(root_components)
    }

    fn hide_part(&mut self, name: &str) {
        self.hidden_parts.get_or_insert_default().hide(name);
    }

    fn set_material(&mut self, part_name: &str, material: Handle<StandardMaterial>) {
        let materials = self.materials.take().unwrap_or_default();
        self.materials = Some(materials.with_part(part_name, material));
    }
}

/// A node of the scene that has a mesh.
struct MeshNode<'a> {
    world: &'a World,
    /// All of the scene's entities.
    entities: &'a [SceneEntity],
    /// The node's children that have a `Mesh3d`. There is at least one.
    primitives: &'a [&'a SceneEntity],
    data: &'a CharacterData,
    /// Empty if it has no `Name`.
    name: &'a str,
    is_joint: bool,
}

impl<'a> MeshNode<'a> {
    fn new(
        world: &'a World,
        entities: &'a [SceneEntity],
        primitives: &'a [&'a SceneEntity],
        data: &'a CharacterData,
    ) -> Self {
        let node = primitives[0].parent.map(|parent| &entities[parent]);
        let name = node.and_then(|node| world.get::<Name>(node.entity));
        Self {
            world,
            entities,
            primitives,
            data,
            name: name.map_or("", Name::as_str),
            is_joint: node.is_some_and(|node| node.joint.is_some()),
        }
    }

    /// Whether the character has a part with this node's name.
    fn is_part(&self) -> bool {
        let part_names = self.data.lod_meshes.part_names();
        part_names.iter().any(|part_name| part_name == self.name)
    }

    /// A mesh without a skin moves with its node. If that matches no joint, the game has given it
    /// another parent, and the character would draw it in the old place.
    fn check_not_moved(&self) -> Result<(), SceneError> {
        let first_primitive = self.world.entity(self.primitives[0].entity);
        if self.is_joint || first_primitive.contains::<SkinnedMesh>() {
            return Ok(());
        }
        Err(SceneError::MovedNode {
            node_name: self.name.to_owned(),
        })
    }

    /// Whether the first primitive is hidden, by its own `Visibility` or one that it inherits from
    /// within the scene. The root's does not count, because the character has that too.
    fn is_hidden(&self) -> bool {
        let mut next = Some(self.primitives[0]);
        while let Some(scene_entity) = next {
            match self.world.get::<Visibility>(scene_entity.entity) {
                Some(Visibility::Hidden) => return true,
                Some(Visibility::Visible) => return false,
                Some(Visibility::Inherited) | None => {}
            }
            next = scene_entity.parent.map(|parent| &self.entities[parent]);
        }
        false
    }

    /// The material that the game has given the node, or `None` if it has the file's. A part can be
    /// given only one, so all of the primitives must have the same.
    fn changed_material(&self) -> Result<Option<Handle<StandardMaterial>>, SceneError> {
        let unsupported = || SceneError::UnsupportedMaterial {
            node_name: self.name.to_owned(),
        };
        let mut materials = Vec::new();
        for primitive in self.primitives {
            let material = self
                .world
                .get::<MeshMaterial3d<StandardMaterial>>(primitive.entity);
            materials.push(&material.ok_or_else(unsupported)?.0);
        }

        if materials.iter().all(|material| self.is_from_file(material)) {
            return Ok(None);
        }
        let first = materials[0];
        if self.is_part() && materials.iter().all(|&material| material == first) {
            return Ok(Some(first.clone()));
        }
        Err(unsupported())
    }

    fn is_from_file(&self, material: &Handle<StandardMaterial>) -> bool {
        let file_name = self.data.model.name();
        let path = material.path();
        path.is_some_and(|path| path.without_label().to_string() == file_name)
    }
}

/// The names of the nodes that had meshes when the scene was spawned.
fn mesh_nodes_in_file(world: &World, root: Entity) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    if let Some(scene) = world.get::<WorldAssetRoot>(root)
        && let Some(file) = world.resource::<Assets<WorldAsset>>().get(&scene.0)
        && let Some(mut primitives) = file.world.try_query_filtered::<&ChildOf, With<Mesh3d>>()
    {
        for child_of in primitives.iter(&file.world) {
            if let Some(name) = file.world.get::<Name>(child_of.parent()) {
                names.insert(name.as_str());
            }
        }
    }
    names
}

/// The value of `C` that every primitive has, or `None` if none has one. Fails if they differ.
fn common_component<C: Component + Clone>(
    world: &World,
    primitives: &[&SceneEntity],
    component_name: &'static str,
    are_equal: fn(&C, &C) -> bool,
) -> Result<Option<C>, SceneError> {
    let Some((first_primitive, other_primitives)) = primitives.split_first() else {
        return Ok(None);
    };
    let first = world.get::<C>(first_primitive.entity);
    for primitive in other_primitives {
        let is_same = match (first, world.get::<C>(primitive.entity)) {
            (Some(first), Some(other)) => are_equal(first, other),
            (None, None) => true,
            (Some(_), None) | (None, Some(_)) => false,
        };
        if !is_same {
            return Err(SceneError::MeshesDiffer {
                component: component_name,
            });
        }
    }
    Ok(first.cloned())
}

/// Like [`common_component`], for a component that has no data to compare.
fn common_marker<C: Component + Clone>(
    world: &World,
    primitives: &[&SceneEntity],
    component_name: &'static str,
) -> Result<Option<C>, SceneError> {
    common_component(world, primitives, component_name, |_, _| true)
}
