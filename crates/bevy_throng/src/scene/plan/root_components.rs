//! Reads what the game has changed on a scene's meshes, so that the character looks the same.
//!
//! A character has no entity for each mesh. It takes its settings from components on the root.

use bevy::camera::visibility::RenderLayers;
use bevy::light::{NotShadowCaster, NotShadowReceiver};
use bevy::prelude::*;

use super::entities::SceneEntity;
use super::mesh_nodes::read_parts;
use crate::asset::CharacterData;
use crate::mesh::CharacterMaterial;
use crate::scene::error::SceneError;

/// The components that make a character look as the scene does. `None` for each that is not needed.
pub(in crate::scene) struct RootComponents {
    pub(in crate::scene) hidden_parts: Vec<String>,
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
            hidden_parts: Vec::new(),
            materials: None,
        };

        // Without a renderer the file has no materials, and one on the root overrides the scene's.
        let reads_materials =
            !data.materials.is_empty() && !world.entity(root).contains::<CharacterMaterial>();
        for (name, part) in read_parts(world, entities, &primitives, data, reads_materials)? {
            if part.is_hidden {
                root_components.hidden_parts.push(name.to_owned());
            }
            if let Some(material) = part.material {
                let materials = root_components.materials.take().unwrap_or_default();
                root_components.materials = Some(materials.with_part(name, material));
            }
        }
        Ok(root_components)
    }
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
