//! Judges whether a level of a whole character looks like its full mesh from far away.
//!
//! Each geometry is simplified alone, so only this sees a head that has come through its helmet.
//! Textures have not been decoded yet. But if the same places in them are seen, so are the same
//! colours. So each texture is divided into a grid of *cells*, and what is seen of each is compared.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec2};
use throng_core::{Evaluator, Model, Program};
use throng_gltf::{Geometry, Topology};

use crate::impression::{Camera, Impression};
use crate::levels::LodMeshes;
use crate::skinning;
use crate::vertices::append;

/// How far a level's coverage and brightness may each be from the full mesh's, as a fraction.
const IMPRESSION_TOLERANCE: f32 = 0.04;

/// The share of what is seen of a level that may be of other cells than the full mesh shows.
const CELL_TOLERANCE: f32 = 0.1;

/// The cells along each side of a texture.
const CELLS_PER_SIDE: f32 = 8.0;

/// A part of a material that is taken to be of one colour: a cell of its texture, or all of it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MaterialCell {
    material: Option<usize>,
    place: [i32; 2],
}

/// How many poses a level is judged in, each from the middle of another of the model's clips.
const POSE_COUNT: usize = 4;

/// How a character's full mesh looks, in a few poses.
pub(crate) struct FullViews(Vec<FullView>);

struct FullView {
    model_from_joint: Vec<Affine3A>,
    camera: Camera,
    impression: Impression,
    cell_shares: BTreeMap<MaterialCell, f32>,
}

impl FullViews {
    pub(crate) fn of(meshes: &LodMeshes, model: &Model) -> Self {
        let clip_count = model.clips().len();
        let mut poses = Vec::new();
        for clip in (0..clip_count).step_by(clip_count.div_ceil(POSE_COUNT).max(1)) {
            poses.extend(middle_of_clip(model, clip));
        }
        if poses.is_empty() {
            poses.push(model.rig().rest_pose().to_vec());
        }
        let views = poses
            .into_iter()
            .filter_map(|pose| FullView::new(meshes, pose));
        Self(views.collect())
    }

    /// Whether a level is within the tolerances, on average over the poses.
    pub(crate) fn are_matched_by(&self, meshes: &LodMeshes, level: usize) -> bool {
        let weight = 1.0 / self.0.len() as f32;
        let mut deviations = Vec2::ZERO;
        let mut wrong_share = 0.0;
        for view in &self.0 {
            let whole = WholeLevel::new(meshes, level, &view.model_from_joint);
            let ratios = view
                .camera
                .impression_of(&whole.geometry)
                .ratios_to(view.impression);
            deviations += (ratios - 1.0) * weight;
            for (cell, share) in whole.cell_shares(&view.camera) {
                let full_share = view.cell_shares.get(&cell).copied().unwrap_or(0.0);
                wrong_share += (share - full_share).max(0.0) * weight;
            }
        }
        deviations.abs().max_element() <= IMPRESSION_TOLERANCE && wrong_share <= CELL_TOLERANCE
    }
}

/// Each joint's matrix in model space, half-way through a clip.
fn middle_of_clip(model: &Model, clip: usize) -> Option<Vec<Affine3A>> {
    let time = 0.5 * model.clips()[clip].duration();
    let program = Program::clip(model, model.clip_id(clip).ok()?, time).ok()?;
    let mut evaluator = Evaluator::default();
    let pose = evaluator.evaluate(&program);
    let joints = 0..model.rig().joints().len();
    Some(joints.map(|joint| pose.world_from_joint(joint)).collect())
}

impl FullView {
    /// `None` if the character is too small or too thin in this pose to be seen.
    fn new(meshes: &LodMeshes, model_from_joint: Vec<Affine3A>) -> Option<Self> {
        let full = WholeLevel::new(meshes, 0, &model_from_joint);
        let camera = Camera::around(&full.geometry)?.above_ground();
        let impression = camera.impression_of(&full.geometry);
        (impression.coverage > 0.0).then(|| Self {
            cell_shares: full.cell_shares(&camera),
            model_from_joint,
            camera,
            impression,
        })
    }
}

/// The triangles of all parts at one level, in one pose.
#[derive(Default)]
struct WholeLevel {
    /// In model space. It always has colours, and texture coordinates in widths of a texture.
    geometry: Geometry,
    /// One for each vertex.
    materials: Vec<Option<usize>>,
}

impl WholeLevel {
    fn new(meshes: &LodMeshes, level: usize, model_from_joint: &[Affine3A]) -> Self {
        let mut whole = Self::default();
        for piece in &meshes.pieces {
            let piece_level = &piece.levels[level];
            let geometry = &*piece_level.geometry;
            if geometry.topology != Topology::Triangles || geometry.indices.is_empty() {
                continue;
            }
            let binds = &meshes.rig.binds()[piece_level.palette.clone()];
            let mut posed = skinning::into_rigid(model_from_joint, binds, geometry.clone());

            let vertex_count = posed.positions.len();
            let uv_scale = piece.full.texturing.uv_scales[0].unwrap_or(0.0);
            posed.colors.resize(vertex_count, [1.0; 4]);
            posed.uvs[0].resize(vertex_count, [0.0; 2]);
            for coordinate in posed.uvs[0].as_flattened_mut() {
                *coordinate *= uv_scale;
            }

            if whole.materials.is_empty() {
                whole.geometry = posed;
            } else {
                append(&mut whole.geometry, posed);
            }
            whole
                .materials
                .resize(whole.geometry.positions.len(), piece.full.material);
        }
        whole
    }

    /// The share of each cell in all that is seen.
    fn cell_shares(&self, camera: &Camera) -> BTreeMap<MaterialCell, f32> {
        let mut shares: BTreeMap<MaterialCell, f32> = BTreeMap::new();
        camera.look_at(&self.geometry, |point, _| {
            let [a, b, c] = point
                .vertices
                .map(|vertex| Vec2::from(self.geometry.uvs[0][vertex as usize]));
            let uv = a * point.shares.x + b * point.shares.y + c * point.shares.z;
            let cell = MaterialCell {
                material: self.materials[point.vertices[0] as usize],
                // A texture repeats.
                place: (uv.fract_gl() * CELLS_PER_SIDE).as_ivec2().into(),
            };
            *shares.entry(cell).or_default() += 1.0;
        });
        let pixel_count: f32 = shares.values().sum();
        for share in shares.values_mut() {
            *share /= pixel_count;
        }
        shares
    }
}
