//! Adds the parts that a character wears to its plan.
//!
//! A garment's meshes are merged and cached as those of any file are. One whose binds are all the
//! body's reads the body's palette. Any other gets a socket for each of its binds.

use std::ops::Range;

use super::merged::Purpose;
use super::overrides::HiddenParts;
use super::plan::{MeshPlan, MeshPlanner, PlannedCharacterItem, PlannedMesh, PlannedSocket};
use crate::asset::{CharacterData, WornGarment};
use crate::character::{Outfit, WornParts};

/// An outfit, and the garments that are ready for it. Either may have files that the other lacks.
#[derive(Clone, Copy)]
pub(super) struct Clothing<'a> {
    pub(super) outfit: &'a Outfit,
    pub(super) garments: &'a [WornGarment],
}

impl<'a> Clothing<'a> {
    /// The name of every part of the garments, whether or not it is worn.
    pub(super) fn part_names(self) -> impl Iterator<Item = &'a String> + Clone {
        let garments = self.garments.iter();
        garments.flat_map(|worn| worn.garment.data.lod_meshes.part_names().iter())
    }
}

/// Whether a character shows a part of a garment, of which it wears `parts`.
pub(crate) fn shows_worn_part(
    part: &String,
    parts: WornParts,
    hidden: Option<&HiddenParts>,
    body: &CharacterData,
) -> bool {
    let is_worn = match parts {
        WornParts::All => true,
        WornParts::Named(names) => names.contains(part),
    };
    // Hiding the body's "Head" must leave the "Head" that is worn in its place.
    let is_named = hidden.is_some_and(|hidden| hidden.contains(part));
    is_worn && (!is_named || body.lod_meshes.part_names().contains(part))
}

impl MeshPlanner<'_, '_> {
    /// `body` is the character's own file.
    pub(super) fn add_clothing(
        &mut self,
        character: &PlannedCharacterItem,
        body: &CharacterData,
        clothing: Clothing,
        plan: &mut MeshPlan,
    ) {
        for worn in clothing.garments {
            if let Some(parts) = clothing.outfit.parts_of(worn.file) {
                let meshes = self.meshes_of_garment(character, body, worn, parts, plan);
                plan.add_garment(worn, meshes);
            }
        }
    }

    fn meshes_of_garment(
        &mut self,
        character: &PlannedCharacterItem,
        body: &CharacterData,
        worn: &WornGarment,
        parts: WornParts,
        plan: &mut MeshPlan,
    ) -> Vec<PlannedMesh> {
        let data = &worn.garment.data;
        let part_names = data.lod_meshes.part_names();
        if let WornParts::Named(names) = parts {
            let names = names.iter().map(String::as_str);
            self.refuse_unknown_parts(character.entity, data, names, part_names.iter());
        }

        let overrides = &character.overrides;
        let group_of = |part: &String| {
            let is_shown = shows_worn_part(part, parts, overrides.hidden, body);
            is_shown.then(|| overrides.merge_group(part))
        };
        let groups = part_names.iter().map(group_of).collect();
        let purpose = Purpose::Garment(worn.shift);
        let set = self.mesh_source.meshes_of_file(data, purpose, groups);

        let mut meshes = Vec::new();
        for planned in plan.use_set(set, overrides) {
            let binds = &data.model.rig().binds()[planned.mesh.palette.clone()];
            let joints = binds.iter().map(|bind| worn.joint(bind.joint));
            meshes.extend(self.drawable(character, data, planned, joints));
        }
        meshes
    }
}

impl MeshPlan {
    /// Adds a garment's meshes, and one run of sockets for all that need any.
    fn add_garment(&mut self, worn: &WornGarment, meshes: Vec<PlannedMesh>) {
        let palettes = meshes.iter().map(|planned| planned.mesh.palette.clone());
        let own_entries: Range<usize> = palettes
            .filter(|palette| worn.is_own_entry(palette.start))
            .reduce(|all, palette| all.start.min(palette.start)..all.end.max(palette.end))
            .unwrap_or_default();
        let first_socket = self.sockets.len();
        for bind in &worn.garment.data.model.rig().binds()[own_entries.clone()] {
            self.sockets.push(PlannedSocket {
                is_bind: true,
                joint: worn.joint(bind.joint),
                joint_from_socket: bind.joint_from_bind,
            });
        }

        for mut planned in meshes {
            let first_entry = planned.mesh.palette.start;
            if worn.is_own_entry(first_entry) {
                planned.first_socket = Some(first_socket + first_entry - own_entries.start);
            }
            planned.garment = Some(worn.clone());
            self.socket_radius = self.socket_radius.max(worn.garment.radius);
            self.meshes.push(planned);
        }
    }
}
