//! Matches a scene's meshes to the character's parts, and reads which the game has hidden or painted.
//!
//! Bevy spawns a glTF node that has a mesh as one entity, with a child for each primitive of the
//! mesh. A character calls the node a part, and knows it only by a name, which several may share.

use std::collections::BTreeMap;

use bevy::ecs::entity_disabling::Disabled;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::Face;

use super::entities::SceneEntity;
use crate::asset::CharacterData;
use crate::mesh::mirrors;
use crate::scene::error::SceneError;

/// What the game has done to a part.
#[derive(Clone, PartialEq)]
pub(super) struct PartEdits {
    pub(super) is_hidden: bool,
    /// `None` if it has the file's.
    pub(super) material: Option<Handle<StandardMaterial>>,
}

const HIDDEN: PartEdits = PartEdits {
    is_hidden: true,
    material: None,
};

/// The edits to the parts of each name. `primitives` are the `entities` that have a mesh.
pub(super) fn read_parts<'a>(
    world: &World,
    entities: &[SceneEntity],
    primitives: &[&SceneEntity],
    data: &'a CharacterData,
    reads_materials: bool,
) -> Result<BTreeMap<&'a str, PartEdits>, SceneError> {
    // Group the scene's nodes by the name of their part.
    let part_of_entity = part_names_by_entity_name(data);
    let mut nodes_by_part: HashMap<&str, Vec<MeshNode>> = HashMap::new();
    for siblings in primitives.chunk_by(|first, second| first.parent == second.parent) {
        let node = MeshNode::new(world, entities, siblings);
        node.check_not_moved()?;
        // Some are not drawn as parts: they are levels of detail, or the file hides them.
        if let Some(&part_name) = part_of_entity.get(node.name) {
            nodes_by_part.entry(part_name).or_default().push(node);
        }
    }

    // A character treats all parts of one name alike, so all their meshes must have the same edits.
    let mut part_counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in data.lod_meshes.part_names().iter() {
        *part_counts.entry(name).or_default() += 1;
    }
    let mut edits_by_part = BTreeMap::new();
    for (part_name, part_count) in part_counts {
        let nodes = nodes_by_part.remove(part_name).unwrap_or_default();
        let mut all_edits = Vec::new();
        for node in &nodes {
            node.read_edits(data, reads_materials, &mut all_edits)?;
        }
        // A node that has been despawned, or was never spawned, counts as hidden.
        if nodes.len() < part_count {
            all_edits.push(HIDDEN);
        }
        all_edits.dedup();
        let Ok([mut edits]) = <[PartEdits; 1]>::try_from(all_edits) else {
            let part_name = part_name.to_owned();
            return Err(SceneError::PartsDiffer { part_name });
        };
        if nodes.iter().any(MeshNode::is_mirrored) {
            edits.material = edits.material.map(|material| uninverted(world, material));
        }
        edits_by_part.insert(part_name, edits);
    }
    Ok(edits_by_part)
}

/// Each name that Bevy may have given the entity of a part's node, with the part's name.
fn part_names_by_entity_name(data: &CharacterData) -> HashMap<String, &str> {
    let meshes = &data.lod_meshes;
    let mut part_names = HashMap::new();
    for (name, node) in meshes.part_names().iter().zip(meshes.part_nodes()) {
        // Bevy calls a node without a name `GltfNode` and its index. Its part is named after its mesh.
        for entity_name in [
            name.clone(),
            format!("{name}_LOD0"),
            format!("GltfNode{node}"),
        ] {
            part_names.insert(entity_name, name.as_str());
        }
    }
    part_names
}

/// Bevy has a mirrored node draw back faces, and a game's copy of its material does so too. A
/// character turns the faces round instead, and so needs a material that draws front faces.
fn uninverted(world: &World, handle: Handle<StandardMaterial>) -> Handle<StandardMaterial> {
    match world.resource::<Assets<StandardMaterial>>().get(&handle) {
        Some(material) if material.cull_mode == Some(Face::Front) => {
            world.resource::<AssetServer>().add(StandardMaterial {
                cull_mode: Some(Face::Back),
                ..material.clone()
            })
        }
        _ => handle,
    }
}

/// A node of the scene that has a mesh.
struct MeshNode<'a> {
    world: &'a World,
    /// All of the scene's entities.
    entities: &'a [SceneEntity],
    /// The node's children that have a `Mesh3d`. There is at least one.
    primitives: &'a [&'a SceneEntity],
    /// Empty if it has no `Name`.
    name: &'a str,
    is_joint: bool,
}

impl<'a> MeshNode<'a> {
    fn new(
        world: &'a World,
        entities: &'a [SceneEntity],
        primitives: &'a [&'a SceneEntity],
    ) -> Self {
        let node = primitives[0].parent.map(|parent| &entities[parent]);
        let name = node.and_then(|node| world.get::<Name>(node.entity));
        Self {
            world,
            entities,
            primitives,
            name: name.map_or("", Name::as_str),
            is_joint: node.is_some_and(|node| node.joint.is_some()),
        }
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

    /// Adds the edits of each primitive to `all_edits`.
    fn read_edits(
        &self,
        data: &CharacterData,
        reads_materials: bool,
        all_edits: &mut Vec<PartEdits>,
    ) -> Result<(), SceneError> {
        for primitive in self.primitives {
            if self.is_hidden(primitive) {
                all_edits.push(HIDDEN);
                continue;
            }
            let mut material = None;
            if reads_materials {
                let handle = self.material_of(primitive)?;
                material = (!is_from_file(handle, data)).then(|| handle.clone());
            }
            all_edits.push(PartEdits {
                is_hidden: false,
                material,
            });
        }
        Ok(())
    }

    fn material_of(
        &self,
        primitive: &SceneEntity,
    ) -> Result<&Handle<StandardMaterial>, SceneError> {
        match self
            .world
            .get::<MeshMaterial3d<StandardMaterial>>(primitive.entity)
        {
            Some(material) => Ok(&material.0),
            None => Err(SceneError::UnsupportedMaterial {
                node_name: self.name.to_owned(),
            }),
        }
    }

    /// Whether a primitive is disabled, or is hidden by its own `Visibility` or one that it inherits
    /// from within the scene. The root's does not count, because the character has that too.
    fn is_hidden(&self, primitive: &'a SceneEntity) -> bool {
        let mut visibilities = self
            .up_from(primitive)
            .filter_map(|entity| self.world.get::<Visibility>(entity));
        let deciding = visibilities.find(|&&visibility| visibility != Visibility::Inherited);
        deciding == Some(&Visibility::Hidden)
            || self.world.entity(primitive.entity).contains::<Disabled>()
    }

    /// Whether the transforms within the scene mirror it.
    fn is_mirrored(&self) -> bool {
        let transforms = self
            .up_from(self.primitives[0])
            .filter_map(|entity| self.world.get::<Transform>(entity));
        transforms.filter(|transform| mirrors(transform)).count() % 2 == 1
    }

    /// An entity, then its parent, and so on up to the top of the scene.
    fn up_from(&self, start: &'a SceneEntity) -> impl Iterator<Item = Entity> {
        let parent_of = |child: &&SceneEntity| Some(&self.entities[child.parent?]);
        std::iter::successors(Some(start), parent_of).map(|scene_entity| scene_entity.entity)
    }
}

fn is_from_file(material: &Handle<StandardMaterial>, data: &CharacterData) -> bool {
    let path = material.path();
    path.is_some_and(|path| path.without_label().to_string() == data.model.name())
}
