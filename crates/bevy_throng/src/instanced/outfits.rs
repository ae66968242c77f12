//! Turns a character's plan of meshes into a [`GpuOutfit`], which all who have the same plan share.
//! In this folder and the shaders, an *outfit* is one of those: body, garments and props together.

use std::sync::{Arc, Weak};

use bevy::camera::visibility::{RenderLayers, VisibilityRange};
use bevy::ecs::system::SystemParam;
use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use smallvec::SmallVec;
use throng_core::backend;
use throng_instanced::catalog;
use throng_instanced::layout::{
    COLOR_OF_PIECE, NONE, OutfitHeader, Piece, TINT_OF_PIECE, TINT_OF_ROW,
};

use super::catalog::{Block, Catalog, CatalogFull};
use super::clouds::PointNeed;
use super::draws::{Draw, DrawSource};
use crate::asset::CharacterData;
use crate::character::CharacterError;
use crate::mesh::{MeshPlan, PackedTint, PlannedMesh, TintSource};
use crate::weak_key::WeakKey;

/// All that an instanced character is drawn with.
pub(crate) struct GpuOutfit {
    pub(crate) address: u32,
    pub(super) draws: SmallVec<[Arc<Draw>; 1]>,
    pub(super) layers: RenderLayers,
    pub(super) can_be_points: bool,
    /// The diagonal of the model's box.
    pub(super) size: f32,
    /// The entries of its palette: the skeleton's binds, and then its sockets.
    pub(super) palette_length: u32,
    /// How far its props and garments reach from their bones, in the model's units.
    pub(crate) socket_radius: f32,
    /// The fewest joints that a ranked pose may have, and still move its props and garments.
    pub(super) min_joint_count: usize,
    /// The parts of a character's `Tint` that it uses.
    pub(super) tint_count: usize,
    /// For each of the rig's morph targets, how far it moves a vertex at weight 1.
    pub(crate) morph_reaches: Vec<f32>,
    /// Its own block and its skeleton's, which are held so that they are not freed.
    _blocks: [Arc<Block>; 2],
}

/// Finds outfits, and makes those that are lacking.
#[derive(SystemParam)]
pub(crate) struct OutfitSource<'w> {
    draws: DrawSource<'w>,
    outfits: ResMut<'w, Outfits>,
    pub(super) catalog: ResMut<'w, Catalog>,
}

impl OutfitSource<'_> {
    /// `data` is the file of the character that `plan` is for.
    pub(crate) fn get(
        &mut self,
        data: &Arc<CharacterData>,
        plan: &MeshPlan,
        layers: &RenderLayers,
        visibility_range: Option<&VisibilityRange>,
        need: PointNeed,
    ) -> Result<Arc<GpuOutfit>, CatalogFull> {
        let draw_of = |planned| self.draws.get(planned, data, need, &mut self.catalog);
        let request = OutfitRequest {
            data,
            plan,
            draws: plan.meshes.iter().map(draw_of).collect::<Result<_, _>>()?,
            layers,
            visibility_range,
            need,
        };
        self.outfits.get(request, &mut self.catalog)
    }

    /// It changes whenever any outfit may have become out of date.
    pub(crate) fn replaced_draw_count(&self) -> u32 {
        self.draws.replaced_count()
    }

    /// The error for a crowd of this file that has met [`CatalogFull`].
    pub(crate) fn full_error(&self, file: &str) -> CharacterError {
        self.catalog.full_error_for_crowd(file)
    }
}

/// What an outfit is made from.
struct OutfitRequest<'a> {
    data: &'a Arc<CharacterData>,
    plan: &'a MeshPlan,
    /// The draw of each of the plan's meshes.
    draws: SmallVec<[Arc<Draw>; 1]>,
    layers: &'a RenderLayers,
    visibility_range: Option<&'a VisibilityRange>,
    need: PointNeed,
}

#[derive(PartialEq, Eq, Hash)]
struct OutfitKey {
    data: WeakKey<CharacterData>,
    pieces: SmallVec<[PieceKey; 1]>,
    sockets: Vec<SocketKey>,
    layer_set: usize,
    visible_distances: [FloatOrd; 2],
}

#[derive(PartialEq, Eq, Hash)]
struct PieceKey {
    draw: WeakKey<Draw>,
    socket: Option<usize>,
    tint: TintSource,
}

#[derive(PartialEq, Eq, Hash)]
struct SocketKey {
    joint: usize,
    joint_from_socket: [FloatOrd; 12],
}

#[derive(Resource, Default)]
pub(super) struct Outfits {
    by_key: HashMap<OutfitKey, Weak<GpuOutfit>>,
    skeletons: HashMap<WeakKey<CharacterData>, Arc<Block>>,
    /// Each set of render layers that any outfit has had. It is emptied when no outfit is left.
    pub(super) layer_sets: Vec<RenderLayers>,
}

impl Outfits {
    fn get(
        &mut self,
        request: OutfitRequest,
        catalog: &mut Catalog,
    ) -> Result<Arc<GpuOutfit>, CatalogFull> {
        let layer_set = self.find_or_add_layer_set(request.layers);
        let key = request.key(layer_set);
        if let Some(outfit) = self.by_key.get(&key).and_then(Weak::upgrade) {
            return Ok(outfit);
        }
        let skeleton = self.skeleton(request.data, catalog)?;
        let outfit = Arc::new(request.build(layer_set, skeleton, catalog)?);
        self.by_key.insert(key, Arc::downgrade(&outfit));
        Ok(outfit)
    }

    /// Returns its index in `layer_sets`.
    fn find_or_add_layer_set(&mut self, layers: &RenderLayers) -> usize {
        if let Some(index) = self.layer_sets.iter().position(|set| set == layers) {
            return index;
        }
        self.layer_sets.push(layers.clone());
        self.layer_sets.len() - 1
    }

    fn skeleton(
        &mut self,
        data: &Arc<CharacterData>,
        catalog: &mut Catalog,
    ) -> Result<Arc<Block>, CatalogFull> {
        let key = WeakKey::new(data);
        if let Some(block) = self.skeletons.get(&key) {
            return Ok(block.clone());
        }
        let block = catalog.add(catalog::skeleton(
            data.model.rig(),
            &data.level_errors,
            data.lod_meshes.size(),
        ))?;
        self.skeletons.insert(key, block.clone());
        Ok(block)
    }

    pub(super) fn free_unused(&mut self) {
        self.by_key.retain(|_, outfit| outfit.strong_count() > 0);
        self.skeletons.retain(|data, _| data.is_alive());
        if self.by_key.is_empty() {
            self.layer_sets.clear();
        }
    }
}

impl OutfitRequest<'_> {
    fn key(&self, layer_set: usize) -> OutfitKey {
        let pieces = self
            .plan
            .meshes
            .iter()
            .zip(&self.draws)
            .map(|(planned, draw)| PieceKey {
                draw: WeakKey::new(draw),
                socket: planned.first_socket,
                tint: planned.tint,
            });
        let sockets = self.plan.sockets.iter().map(|socket| SocketKey {
            joint: socket.joint,
            joint_from_socket: socket.joint_from_socket.to_cols_array().map(FloatOrd),
        });
        OutfitKey {
            data: WeakKey::new(self.data),
            pieces: pieces.collect(),
            sockets: sockets.collect(),
            layer_set,
            visible_distances: self.visible_distances().map(FloatOrd),
        }
    }

    /// An instanced character does not fade in and out. It changes half-way through each margin.
    fn visible_distances(&self) -> [f32; 2] {
        let Some(range) = self.visibility_range else {
            return [0.0, f32::MAX];
        };
        [&range.start_margin, &range.end_margin].map(|margin| margin.start.midpoint(margin.end))
    }

    fn build(
        self,
        layer_set: usize,
        skeleton: Arc<Block>,
        catalog: &mut Catalog,
    ) -> Result<GpuOutfit, CatalogFull> {
        let rig = self.data.model.rig();
        let meshes = self.plan.meshes.iter().zip(&self.draws);
        let pieces: Vec<Piece> = meshes
            .map(|(planned, draw)| self.piece(planned, draw))
            .collect();
        let mut sockets = Vec::new();
        let mut min_joint_count = 1;
        for socket in &self.plan.sockets {
            sockets.push(catalog::link(rig, socket.joint, socket.joint_from_socket));
            min_joint_count = min_joint_count.max(backend::ranking(rig).rank_of(socket.joint) + 1);
        }
        for worn in self.plan.meshes.iter().flat_map(|planned| &planned.garment) {
            min_joint_count = min_joint_count.max(worn.rank_of(worn.garment.last_joint) + 1);
        }

        let can_be_points = self.draws.iter().all(|draw| draw.can_be_points);
        let tint_count = self.tint_count();
        let [visible_from, visible_until] = self.visible_distances();
        let header = OutfitHeader {
            skeleton: skeleton.address(),
            piece_count: pieces.len() as u32,
            socket_count: sockets.len() as u32,
            layer_set: layer_set as u32,
            visible_from,
            visible_until,
            can_be_points: can_be_points.into(),
            has_points: (can_be_points || self.need == PointNeed::Always).into(),
        };
        let block = catalog.add(catalog::outfit(header, &pieces, &sockets))?;
        Ok(GpuOutfit {
            address: block.address(),
            layers: self.layers.clone(),
            can_be_points,
            size: self.data.lod_meshes.size(),
            palette_length: (rig.binds().len() + sockets.len()) as u32,
            socket_radius: self.plan.socket_radius,
            min_joint_count,
            tint_count,
            morph_reaches: self.morph_reaches(),
            draws: self.draws,
            _blocks: [block, skeleton],
        })
    }

    fn piece(&self, planned: &PlannedMesh, draw: &Draw) -> Piece {
        let (tint_source, tint) = match planned.tint {
            TintSource::Whole => (TINT_OF_ROW, PackedTint::NONE),
            TintSource::Part(position) => (position as u32, PackedTint::NONE),
            TintSource::Fixed(tint) => (TINT_OF_PIECE, tint),
            TintSource::FixedColor(color) => (COLOR_OF_PIECE, PackedTint([color, 0])),
        };
        let points = draw.points.as_ref();
        let mut piece = Piece {
            first_draw: draw.numbers.start,
            level_count: draw.numbers.len() as u32,
            first_entry: planned.mesh.palette.start as u32,
            socket: NONE,
            cloud: points.map_or(NONE, |points| points.cloud.block.address()),
            looks: points.map_or(NONE, |points| points.looks.address()),
            cloud_scale: 1.0,
            first_morph: planned.mesh.morphs.start as u32,
            tint: tint.0,
            tint_source,
            morph_count: planned.mesh.morphs.len() as u32,
        };
        let rig = self.data.model.rig();
        if let Some(index) = planned.first_socket {
            piece.first_entry = (rig.binds().len() + index) as u32;
        }
        // Only a prop's points follow a socket. A garment's follow its joints, as the body's do.
        if let (Some(index), Some(_)) = (planned.first_socket, planned.prop) {
            let socket = &self.plan.sockets[index];
            let (socket_scale, _, _) = socket.joint_from_socket.to_scale_rotation_translation();
            piece.socket = index as u32;
            piece.cloud_scale = rig.joint_scale(socket.joint) * socket_scale.abs().max_element();
        }
        piece
    }

    fn tint_count(&self) -> usize {
        let mut count = 0;
        for planned in &self.plan.meshes {
            if let TintSource::Part(position) = planned.tint {
                count = count.max(position + 1);
            }
        }
        count
    }

    fn morph_reaches(&self) -> Vec<f32> {
        let mut reaches = vec![0.0f32; self.data.model.rig().morphs().len()];
        for draw in &self.draws {
            let own_reaches = draw
                .points
                .iter()
                .flat_map(|points| &points.cloud.morph_reaches);
            for (reach, &own_reach) in reaches[draw.mesh.morphs.clone()]
                .iter_mut()
                .zip(own_reaches)
            {
                *reach = reach.max(own_reach);
            }
        }
        reaches
    }
}
