//! What one character can be hit on: the files and the parts that it shows, and their capsules.

use bevy::ecs::query::QueryData;
use smallvec::SmallVec;
use throng_core::{Capsule, Model};

use super::shapes::{HitShapes, JointEdit};
use crate::asset::{CharacterData, WornGarment};
use crate::character::{LoadedModel, WornParts};
use crate::mesh::{HiddenParts, shows_worn_part};

#[derive(QueryData)]
pub(crate) struct Body {
    pub(crate) loaded: &'static LoadedModel,
    hidden: Option<&'static HiddenParts>,
    shapes: Option<&'static HitShapes>,
}

/// A character's own file, or one that it wears.
#[derive(Clone, Copy)]
pub(super) struct ShownFile<'a> {
    pub(super) data: &'a CharacterData,
    body: &'a CharacterData,
    /// `None` for its own file.
    garment: Option<(&'a WornGarment, WornParts<'a>)>,
    hidden: Option<&'a HiddenParts>,
}

impl ShownFile<'_> {
    pub(super) fn shows_part(&self, part: usize) -> bool {
        let name = &self.data.lod_meshes.part_names()[part];
        match self.garment {
            Some((_, worn_parts)) => shows_worn_part(name, worn_parts, self.hidden, self.body),
            None => !self.hidden.is_some_and(|hidden| hidden.contains(name)),
        }
    }

    /// The character's index for one of the file's joints.
    pub(super) fn joint(&self, joint: usize) -> usize {
        self.garment.map_or(joint, |(worn, _)| worn.joint(joint))
    }

    /// The same for a morph target.
    pub(super) fn morph(&self, morph: usize) -> usize {
        match self.garment {
            Some((worn, _)) => worn.shift.morphs(morph..morph + 1).start,
            None => morph,
        }
    }
}

impl BodyItem<'_, '_> {
    /// The character's own file, and then those that it wears. There are none until it has loaded.
    pub(super) fn files(&self) -> impl Iterator<Item = ShownFile<'_>> {
        self.loaded.data.iter().flat_map(move |body| {
            let own = ShownFile {
                data: body,
                body,
                garment: None,
                hidden: self.hidden,
            };
            let worn = self.loaded.garments.iter().filter_map(move |worn| {
                Some(ShownFile {
                    data: &worn.garment.data,
                    garment: Some((worn, self.loaded.outfit.parts_of(worn.file)?)),
                    ..own
                })
            });
            std::iter::once(own).chain(worn)
        })
    }

    /// Passes on each capsule, with the joint in whose space it is.
    pub(crate) fn for_each_shape(&self, model: &Model, mut take: impl FnMut(usize, Capsule)) {
        let margin = self.shapes.map_or(0.0, HitShapes::margin);
        let mut take_with_margin = |joint: usize, mut capsule: Capsule| {
            capsule.radius += margin / model.rig().joint_scale(joint);
            if capsule.radius >= 0.0 {
                take(joint, capsule);
            }
        };

        let edits: SmallVec<[JointEdit; 8]> = self.edits(model).collect();
        for edit in &edits {
            if let Some(shape) = edit.shape {
                take_with_margin(edit.joint, shape);
            }
        }
        if self.shapes.is_some_and(HitShapes::ignores_fitted) {
            return;
        }
        for file in self.files() {
            for shape in file.data.hit_shapes.shapes() {
                let joint = file.joint(shape.joint);
                let is_edited = edits.iter().any(|edit| edit.joint == joint);
                if !is_edited && file.shows_part(shape.part) {
                    take_with_margin(joint, shape.capsule);
                }
            }
        }
    }

    pub(super) fn has_edited_shapes(&self) -> bool {
        self.shapes.is_some()
    }

    fn edits(&self, model: &Model) -> impl Iterator<Item = JointEdit> {
        let shapes = self.shapes.into_iter();
        shapes.flat_map(|shapes| shapes.edits(model)).flatten()
    }

    /// How far its capsules and garments can be outside the bounds of its own mesh, in model units.
    #[inline]
    pub(super) fn reach(&self, body: &CharacterData) -> f32 {
        let mut reach = body.hit_shapes.overhang();
        for WornGarment { garment, .. } in &self.loaded.garments {
            reach = reach.max(garment.radius + garment.data.hit_shapes.overhang());
        }
        let Some(shapes) = self.shapes else {
            return reach;
        };
        for edit in self.edits(&body.model) {
            let in_joint_units = edit.shape.map_or(0.0, |shape| shape.reach());
            reach = reach.max(in_joint_units * body.model.rig().joint_scale(edit.joint));
        }
        reach + shapes.margin().max(0.0)
    }
}
