//! Garments: files whose parts are worn on the pose of another file, which is called the *body*.
//!
//! Each garment is fitted to each body once, whatever it is worn with. Most need nothing more, so
//! any mix of them costs nothing to make. A garment that brings bones or morph targets of its own
//! gives its wearer a longer skeleton, and there is one of those for each mix of such garments.

use std::ops::Range;
use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng_core::backend::{self, Fit};
use throng_core::{BuildError, ClipOptions, Joint, Model, Morph, Rig, Trs};
use throng_mesh::Refit;

use super::character_asset::{CharacterAsset, CharacterData};
use crate::weak_key::WeakKey;

/// A skeleton takes a millisecond or two to get ready. Those past this many wait for another frame.
const MAX_NEW_SKELETONS_PER_FRAME: u32 = 8;

/// A dressed body that nobody has is kept for this many frames, in case it is wanted again.
const IDLE_FRAMES: u32 = 600;

/// Two exports of one bone differ by less than this in each number of its rest transform.
const SAME_BONE_TOLERANCE: f32 = 1e-3;

/// One file, fitted to one body.
#[derive(Debug)]
pub(crate) struct Garment {
    /// Its meshes and materials. The rig has the body's joints, binds and morph targets, and after
    /// each of these the garment's own.
    pub(crate) data: Arc<CharacterData>,
    /// The rig of the body alone.
    body: Arc<Rig>,
    /// How far its vertices reach from their joints, in the model's units.
    pub(crate) radius: f32,
    /// The joint that ranks last among those that move it, by its index in the rig of `data`.
    pub(crate) last_joint: usize,
}

/// A garment on one character.
#[derive(Clone, Debug)]
pub(crate) struct WornGarment {
    pub(crate) file: AssetId<CharacterAsset>,
    pub(crate) garment: Arc<Garment>,
    pub(crate) shift: Shift,
}

/// How many joints and morph targets other garments have put between the body's and a garment's own.
/// Each is zero if it has none of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shift {
    joints: usize,
    morphs: usize,
    body_morph_count: usize,
}

impl Shift {
    /// The wearer's range for the morph targets of one of the garment's meshes.
    pub(crate) fn morphs(self, morphs: Range<usize>) -> Range<usize> {
        if morphs.start < self.body_morph_count {
            return morphs;
        }
        morphs.start + self.morphs..morphs.end + self.morphs
    }
}

impl Garment {
    fn new(body: &CharacterData, file: &CharacterData) -> Result<Self, BuildError> {
        let body_rig = body.model.rig();
        let fit = Fit::new(body_rig, file.model.rig())?;
        let rig = Arc::new(fit.rig);
        let refit = Refit {
            rig: rig.clone(),
            entries: &fit.entries,
            morphs: &fit.morphs,
            scale: fit.scale,
        };
        let lod_meshes = file.lod_meshes.refitted(&body.lod_meshes, &refit);
        // It gets the body's clips, because the points that stand for it at a distance are chosen in
        // their poses.
        let model = extend_model(file.model.name(), &body.model, rig.clone());
        let mut data = CharacterData::new(model, Arc::new(lod_meshes), file.error_bound);
        data.materials.clone_from(&file.materials);

        let own_binds = &rig.binds()[body_rig.binds().len()..];
        let radii = own_binds
            .iter()
            .map(|bind| bind.vertices.radius() * rig.joint_scale(bind.joint));
        let joints = own_binds.iter().map(|bind| bind.joint);
        Ok(Self {
            data: Arc::new(data),
            body: body_rig.clone(),
            radius: radii.fold(0.0, f32::max),
            last_joint: joints
                .max_by_key(|&joint| rank_on_body(body_rig, joint))
                .unwrap_or(0),
        })
    }

    fn own_joints(&self) -> &[Joint] {
        &self.data.model.rig().joints()[self.body.joints().len()..]
    }

    fn own_morphs(&self) -> &[Morph] {
        &self.data.model.rig().morphs()[self.body.morphs().len()..]
    }

    fn extends_skeleton(&self) -> bool {
        !self.own_joints().is_empty() || !self.own_morphs().is_empty()
    }

    /// Whether a library with this rig could move one of the garment's own bones or morph targets.
    pub(crate) fn may_be_moved_by(&self, rig: &Rig, options: &ClipOptions) -> bool {
        let has_joint = |own: &Joint| backend::may_move_bone(rig, options, &own.name);
        let has_morph = |own: &Morph| rig.morphs().iter().any(|morph| morph.name == own.name);
        self.own_joints().iter().any(has_joint) || self.own_morphs().iter().any(has_morph)
    }
}

/// Joints that are added to a body move none of its vertices, so they rank last, in their order.
fn rank_on_body(body: &Rig, joint: usize) -> usize {
    if joint < body.joints().len() {
        backend::ranking(body).rank_of(joint)
    } else {
        joint
    }
}

impl WornGarment {
    /// The wearer's index for a joint of the garment's rig.
    pub(crate) fn joint(&self, joint: usize) -> usize {
        let is_own = joint >= self.garment.body.joints().len();
        if is_own {
            joint + self.shift.joints
        } else {
            joint
        }
    }

    /// The rank that a joint of the garment's rig has in the wearer's.
    pub(crate) fn rank_of(&self, joint: usize) -> usize {
        rank_on_body(&self.garment.body, self.joint(joint))
    }

    /// Whether an entry of the garment's palette is one that the wearer's lacks.
    pub(crate) fn is_own_entry(&self, entry: usize) -> bool {
        entry >= self.garment.body.binds().len()
    }
}

impl PartialEq for WornGarment {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.garment, &other.garment) && self.shift == other.shift
    }
}

/// Every garment that has been fitted, and the bodies that have been dressed in them.
#[derive(Resource, Default)]
pub(crate) struct Garments {
    fits: HashMap<FitKey, Result<Arc<Garment>, BuildError>>,
    bodies: HashMap<BodyKey, DressedBody>,
    /// How many have been made in this frame.
    new_skeletons: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct FitKey {
    body: WeakKey<CharacterData>,
    file: WeakKey<CharacterData>,
}

#[derive(PartialEq, Eq, Hash)]
struct BodyKey {
    body: WeakKey<CharacterData>,
    /// The garments that extend its skeleton, in order.
    extensions: Vec<WeakKey<Garment>>,
}

struct DressedBody {
    data: Result<Arc<CharacterData>, BuildError>,
    idle_frames: u32,
}

impl Garments {
    /// The parts of `file`, fitted to `body`.
    pub(crate) fn fit(
        &mut self,
        body: &Arc<CharacterData>,
        file: &Arc<CharacterData>,
    ) -> Result<Arc<Garment>, BuildError> {
        let key = FitKey {
            body: WeakKey::new(body),
            file: WeakKey::new(file),
        };
        let fit = self.fits.entry(key);
        fit.or_insert_with(|| Garment::new(body, file).map(Arc::new))
            .clone()
    }

    /// `body` with the bones and morph targets that `worn` bring, and levels of detail for them. This
    /// sorts `worn` and sets their shifts. `None` if it must be asked again on a later frame.
    pub(crate) fn dress(
        &mut self,
        body: &Arc<CharacterData>,
        worn: &mut [WornGarment],
    ) -> Option<Result<Arc<CharacterData>, BuildError>> {
        if worn.is_empty() {
            return Some(Ok(body.clone()));
        }
        // The order in which garments were put on must not make another skeleton.
        worn.sort_by(|a, b| a.garment.data.model.name().cmp(b.garment.data.model.name()));
        assign_shifts(worn);
        let garments = worn.iter().map(|worn| &worn.garment);
        let extensions = garments.filter(|garment| garment.extends_skeleton());
        let key = BodyKey {
            body: WeakKey::new(body),
            extensions: extensions.map(WeakKey::new).collect(),
        };

        let needs_new_skeleton = !key.extensions.is_empty() && !self.bodies.contains_key(&key);
        if needs_new_skeleton {
            if self.new_skeletons == MAX_NEW_SKELETONS_PER_FRAME {
                return None;
            }
            self.new_skeletons += 1;
        }
        let dressed = self.bodies.entry(key).or_insert_with(|| DressedBody {
            data: dressed_data(body, worn).map(Arc::new),
            idle_frames: 0,
        });
        dressed.idle_frames = 0;
        Some(dressed.data.clone())
    }

    /// Frees what was made from files that have gone, and what nobody has used for long.
    pub(crate) fn begin_frame(&mut self) {
        self.new_skeletons = 0;
        self.fits
            .retain(|key, _| key.body.is_alive() && key.file.is_alive());
        self.bodies.retain(|key, dressed| {
            let is_used = matches!(&dressed.data, Ok(data) if Arc::strong_count(data) > 1);
            dressed.idle_frames = if is_used { 0 } else { dressed.idle_frames + 1 };
            key.body.is_alive() && dressed.idle_frames < IDLE_FRAMES
        });
    }
}

fn assign_shifts(worn: &mut [WornGarment]) {
    let mut total = Shift::default();
    for WornGarment { garment, shift, .. } in worn {
        if !garment.own_joints().is_empty() {
            shift.joints = total.joints;
        }
        if !garment.own_morphs().is_empty() {
            shift.morphs = total.morphs;
            shift.body_morph_count = garment.body.morphs().len();
        }
        total.joints += garment.own_joints().len();
        total.morphs += garment.own_morphs().len();
    }
}

/// The joints that garments add to a body, in order. Where two bring the same bone, as a cape and its
/// trim do, the second is fixed to the first, so that both move as one.
fn added_joints(body: &Rig, worn: &[WornGarment]) -> Vec<Joint> {
    let first_added = body.joints().len();
    let mut joints: Vec<Joint> = Vec::new();
    // For each joint of the dressed rig, the first one that is the same bone.
    let mut originals: Vec<usize> = (0..first_added).collect();
    for worn in worn {
        let earlier_count = joints.len();
        for joint in worn.garment.own_joints() {
            let parent = joint.parent.map(|parent| originals[worn.joint(parent)]);
            let is_same_bone = |other: &Joint| {
                let rest = other.rest.to_affine();
                other.name == joint.name
                    && other.parent == parent
                    && rest.abs_diff_eq(joint.rest.to_affine(), SAME_BONE_TOLERANCE)
            };
            let same = joints[..earlier_count].iter().position(is_same_bone);
            let original = same.map(|index| first_added + index);
            originals.push(original.unwrap_or(originals.len()));
            joints.push(match original {
                Some(_) => Joint::new("", original, Trs::IDENTITY),
                None => Joint::new(&joint.name, parent, joint.rest),
            });
        }
    }
    joints
}

fn dressed_data(body: &CharacterData, worn: &[WornGarment]) -> Result<CharacterData, BuildError> {
    let joints = added_joints(body.model.rig(), worn);
    let mut morphs = Vec::new();
    for worn in worn {
        for morph in worn.garment.own_morphs() {
            morphs.push(Morph::new(&morph.name, worn.joint(morph.joint), morph.rest));
        }
    }
    let model = if joints.is_empty() && morphs.is_empty() {
        body.model.clone()
    } else {
        let rig = backend::extend_rig(body.model.rig(), &joints, &morphs)?;
        extend_model(body.model.name(), &body.model, Arc::new(rig))
    };

    Ok(CharacterData {
        level_errors: body.lod_meshes.errors_when_dressed(),
        #[cfg(feature = "animation_player")]
        nodes: {
            let mut nodes = body.nodes.clone();
            nodes.resize(model.rig().joints().len(), None);
            nodes
        },
        #[cfg(feature = "animation_player")]
        target_ids: default(),
        model,
        ..body.clone()
    })
}

/// The clips of `model` on `rig`, which starts with the joints and morph targets of that model.
fn extend_model(name: &str, model: &Model, rig: Arc<Rig>) -> Arc<Model> {
    let clips = model.clips().iter();
    let extended = clips.map(|clip| Arc::new(backend::extend_clip(clip, model.rig(), &rig)));
    Arc::new(Model::new(name, rig.clone(), extended.collect()))
}
