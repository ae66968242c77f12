//! Puts a [`CharacterAsset`] together from a skeleton, meshes and clips that a program has made.

#[cfg(feature = "animation_player")]
mod bevy_clip;
mod error;

use std::error::Error;
use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use throng_core::{Bind, Clip, ClipCurves, Joint, Model, Rig};
use throng_gltf::{Assembly, LoosePart};
use throng_mesh::LodMeshes;

pub use error::CharacterBuilderError;

use crate::asset::{CharacterAsset, CharacterData, CharacterLoaderSettings, FileMaterial};
use crate::mesh::geometry_from_mesh;

/// Makes a [`CharacterAsset`] with no file. It can be used wherever a loaded one can.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::curves::{ClipCurves, Curve, Interpolation};
/// # use bevy_throng::{CharacterBuilder, Joint, Trs, prelude::*};
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) -> Result {
///     let top = Trs::new(Vec3::Y, Quat::IDENTITY, Vec3::ONE);
///     let joints = [Joint::new("base", None, Trs::IDENTITY), Joint::new("top", Some(0), top)];
///
///     let mut sway = ClipCurves::new("Sway");
///     let turns = [-0.5, 0.5, -0.5].map(Quat::from_rotation_z);
///     let keys = Curve::new(Interpolation::Linear, [0.0, 1.0, 2.0].into(), turns.into())?;
///     sway.joints.entry(0).or_default().rotation = Some(keys);
///
///     let material = assets.add(StandardMaterial::default());
///     let flower = CharacterBuilder::new("flower", joints)
///         .with_rigid_part("Blossom", Sphere::new(0.2), material, 1)
///         .with_clip(sway)
///         .build()?;
///     commands.spawn((Character(assets.add(flower)), Animator::playing("Sway")));
///     Ok(())
/// }
/// ```
///
/// Joints go by their indices in the list that [`Self::new`] is given. Morph targets go by theirs
/// among those of all meshes, in the order in which the parts were added.
#[derive(Clone, Debug)]
pub struct CharacterBuilder {
    name: String,
    joints: Vec<Joint>,
    parts: Vec<PartSource>,
    clips: Vec<ClipSource>,
    settings: CharacterLoaderSettings,
}

#[derive(Clone, Debug)]
struct PartSource {
    name: String,
    mesh: Mesh,
    material: Handle<StandardMaterial>,
    skin: Skin,
}

#[derive(Clone, Debug)]
enum Skin {
    /// Every joint, as it is in the rest pose.
    AtRest,
    Binds(Vec<Bind>),
    /// One joint, which moves the mesh as a whole.
    Rigid(usize),
}

#[derive(Clone, Debug)]
enum ClipSource {
    Curves(ClipCurves),
    #[cfg(feature = "animation_player")]
    Bevy(String, AnimationClip),
}

impl CharacterBuilder {
    /// Starts from a skeleton, in which each joint comes after its parent. Errors call it `name`.
    pub fn new(name: impl Into<String>, joints: impl Into<Vec<Joint>>) -> Self {
        Self {
            name: name.into(),
            joints: joints.into(),
            parts: Vec::new(),
            clips: Vec::new(),
            settings: default(),
        }
    }

    /// Adds a mesh that is modelled around the rest pose. Its `ATTRIBUTE_JOINT_INDEX` holds indices
    /// of joints, and its `ATTRIBUTE_JOINT_WEIGHT` their weights.
    #[must_use]
    pub fn with_part(
        self,
        name: impl Into<String>,
        mesh: impl Into<Mesh>,
        material: Handle<StandardMaterial>,
    ) -> Self {
        self.with_any_part(name.into(), mesh.into(), material, Skin::AtRest)
    }

    /// Adds a mesh whose joint indices refer to `skin`: a list of joints, each with its inverse bind
    /// matrix, as Bevy's `SkinnedMesh` has.
    #[must_use]
    pub fn with_skinned_part(
        self,
        name: impl Into<String>,
        mesh: impl Into<Mesh>,
        material: Handle<StandardMaterial>,
        skin: impl IntoIterator<Item = (usize, Mat4)>,
    ) -> Self {
        let bind = |(joint, matrix)| Bind::new(joint, Affine3A::from_mat4(matrix));
        let binds = skin.into_iter().map(bind).collect();
        self.with_any_part(name.into(), mesh.into(), material, Skin::Binds(binds))
    }

    /// Adds a mesh that is modelled in the space of one joint, and moves with it. It needs no weights.
    #[must_use]
    pub fn with_rigid_part(
        self,
        name: impl Into<String>,
        mesh: impl Into<Mesh>,
        material: Handle<StandardMaterial>,
        joint: usize,
    ) -> Self {
        self.with_any_part(name.into(), mesh.into(), material, Skin::Rigid(joint))
    }

    /// Adds a clip.
    #[must_use]
    pub fn with_clip(mut self, curves: ClipCurves) -> Self {
        self.clips.push(ClipSource::Curves(curves));
        self
    }

    /// Adds one of Bevy's clips, without its events.
    ///
    /// A joint follows the target whose id is made from the names on the way from its root to it, as
    /// in a glTF file's clips, or else from its own name alone. Other targets are ignored. The curve
    /// for a part's morph targets needs a joint that has the part's name.
    #[cfg(feature = "animation_player")]
    #[must_use]
    pub fn with_animation_clip(mut self, name: impl Into<String>, clip: AnimationClip) -> Self {
        self.clips.push(ClipSource::Bevy(name.into(), clip));
        self
    }

    /// Uses the `error_bound` and `detail_errors` of these settings in place of the defaults.
    #[must_use]
    pub fn with_settings(mut self, settings: CharacterLoaderSettings) -> Self {
        self.settings = settings;
        self
    }

    /// Checks everything, bakes the clips and generates the levels of detail. That takes as long as
    /// loading a file does, so a game that is running should call it from a task.
    pub fn build(self) -> Result<CharacterAsset, CharacterBuilderError> {
        let skeleton_error = |cause| CharacterBuilderError::Skeleton {
            model: self.name.clone(),
            cause,
        };
        let skeleton = Rig::new(self.joints.clone(), Vec::new(), Vec::new());
        let skeleton = skeleton.map_err(skeleton_error)?;
        let (assembly, materials) = self.assemble(&skeleton)?;
        let rig = Rig::new(self.joints.clone(), assembly.binds, assembly.morphs);
        let rig = Arc::new(rig.map_err(skeleton_error)?);
        let clips = self.bake_clips(&rig)?;

        let model = Arc::new(Model::new(&self.name, rig, clips));
        let errors = self.settings.usable_detail_errors();
        // Only a file has a limit on the memory that it may unpack to.
        let spare_bytes = u64::MAX;
        let lod_meshes = LodMeshes::new(
            &model,
            &assembly.parts,
            assembly.geometries,
            &errors,
            spare_bytes,
        );
        for warning in lod_meshes.warnings() {
            warn!("{}: {warning}.", self.name);
        }
        let mut data = CharacterData::new(model, Arc::new(lod_meshes), self.settings.error_bound);
        for (index, handle) in materials.into_iter().enumerate() {
            let material = FileMaterial {
                handle,
                may_be_inverted: false,
            };
            data.materials.insert(Some(index), material);
        }
        Ok(CharacterAsset(Arc::new(data)))
    }

    fn with_any_part(
        mut self,
        name: String,
        mesh: Mesh,
        material: Handle<StandardMaterial>,
        skin: Skin,
    ) -> Self {
        self.parts.push(PartSource {
            name,
            mesh,
            material,
            skin,
        });
        self
    }

    /// The parts, and the distinct materials that they refer to by index.
    fn assemble(
        &self,
        skeleton: &Rig,
    ) -> Result<(Assembly, Vec<Handle<StandardMaterial>>), CharacterBuilderError> {
        let mut assembly = Assembly::default();
        let mut materials = Vec::new();
        for part in &self.parts {
            let known = materials.iter().position(|known| *known == part.material);
            let material = known.unwrap_or(materials.len());
            if known.is_none() {
                materials.push(part.material.clone());
            }
            let result = part.add_to(&mut assembly, skeleton, material);
            result.map_err(|reason| CharacterBuilderError::Part {
                model: self.name.clone(),
                part: part.name.clone(),
                reason: reason.to_string(),
            })?;
        }
        Ok((assembly, materials))
    }

    fn bake_clips(&self, rig: &Rig) -> Result<Vec<Arc<Clip>>, CharacterBuilderError> {
        let error_bound = self.settings.error_bound;
        let mut clips = Vec::new();
        for source in &self.clips {
            let (name, baked): (_, Result<Clip, Box<dyn Error>>) = match source {
                ClipSource::Curves(curves) => {
                    let baked = Clip::bake(rig, curves, error_bound);
                    (&curves.name, baked.map_err(Into::into))
                }
                #[cfg(feature = "animation_player")]
                ClipSource::Bevy(name, clip) => {
                    (name, bevy_clip::bake(name, clip, rig, error_bound))
                }
            };
            let clip = baked.map_err(|reason| CharacterBuilderError::Clip {
                model: self.name.clone(),
                clip: name.clone(),
                reason: reason.to_string(),
            })?;
            clips.push(Arc::new(clip));
        }
        Ok(clips)
    }
}

impl PartSource {
    fn add_to(
        &self,
        assembly: &mut Assembly,
        skeleton: &Rig,
        material: usize,
    ) -> Result<(), Box<dyn Error>> {
        let mut geometry = geometry_from_mesh(&self.mesh)?;
        let binds = match &self.skin {
            Skin::AtRest => {
                let rest_pose = skeleton.rest_pose().iter().enumerate();
                let binds = rest_pose.map(|(joint, matrix)| Bind::new(joint, matrix.inverse()));
                binds.collect()
            }
            Skin::Binds(binds) => binds.clone(),
            Skin::Rigid(joint) => {
                let vertex_count = geometry.positions.len();
                geometry.joints = vec![[0; 4]; vertex_count];
                geometry.weights = vec![[1.0, 0.0, 0.0, 0.0]; vertex_count];
                vec![Bind::new(*joint, Affine3A::IDENTITY)]
            }
        };
        let mut morph_names = self.mesh.morph_target_names().unwrap_or_default().to_vec();
        // As in a file, a target with no name goes by its index.
        morph_names.truncate(geometry.morphs.len());
        let unnamed = morph_names.len()..geometry.morphs.len();
        morph_names.extend(unnamed.map(|index| index.to_string()));

        let part = LoosePart {
            name: self.name.clone(),
            geometry,
            binds,
            morph_names,
            material,
        };
        Ok(assembly.add(skeleton, part)?)
    }
}
