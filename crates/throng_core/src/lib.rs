//! Rigs, clips, playback and the CPU evaluator of `bevy_throng`, with no GPU and no engine.
//!
//! A [`Model`] is a [`Rig`] and its baked [`Clip`]s. A [`Playback`] is what one character is
//! playing. Each frame it compiles to a [`Program`], which an [`Evaluator`] runs on the CPU and
//! `throng_gpu` runs in a compute pass.
//!
//! ```
//! # use std::{sync::Arc, time::Duration};
//! # use throng_core::{glam::*, *};
//! let rig = Rig::new(vec![Joint::new("root", None, Trs::IDENTITY)], vec![], vec![])?;
//! let mut slide = ClipCurves::new("Slide");
//! let keys = Curve::new(Interpolation::Linear, [0.0, 2.0].into(), vec![Vec3A::ZERO, Vec3A::X])?;
//! slide.joints.entry(0).or_default().translation = Some(keys);
//! let clip = Clip::bake(&rig, &slide, DEFAULT_ERROR_BOUND)?;
//! let model = Arc::new(Model::new("slider", Arc::new(rig), vec![Arc::new(clip)]));
//!
//! let mut playback = Playback::default();
//! playback.bind(&model);
//! playback.play("Slide");
//! playback.advance(Duration::from_secs(1));
//! let program = playback.program(Affine3A::IDENTITY).unwrap();
//! assert_eq!(Evaluator::default().evaluate(&program).world_from_joint(0).translation.x, 0.5);
//! # Ok::<(), BuildError>(())
//! ```

// Each group of modules imports only from itself and from the groups above it.

// Arithmetic, names and errors.
mod curve;
mod error;
mod id;
mod limits;
mod machine_error;
mod math;
mod name_index;
mod suggestion;
mod weak_map;

// The immutable data that characters share.
mod clip;
mod model;
mod rig;
mod root_path;
mod springs;

// What runs on each frame.
mod bounds;
mod evaluate;
mod playback;
mod program;
mod stages;
mod stretch;

// What runs when a file is loaded.
mod build;

// What the other crates of the workspace need beyond the public API.
#[doc(hidden)]
pub mod backend;
mod deviation;

pub use glam;

/// The names of the parts of a human body, for [`Model::bone_with_role`].
pub mod humanoid {
    pub use crate::rig::{Finger, Limb, Role, Side};
}

pub use build::{
    BoneLengths, BoneMap, ClipAnnotations, ClipCurves, ClipOptions, DEFAULT_ERROR_BOUND,
    JointCurves, Retargeted,
};
pub use clip::Clip;
pub use curve::{Curve, Interpolation, Keyable};
pub use error::{AnimationError, BuildError, Item, Quantity};
pub use evaluate::{Evaluator, Pose};
pub use id::{BoneId, BoneRef, ClipId, ClipRef};
pub use limits::{MAX_JOINTS, MAX_LAYERS};
pub use machine_error::MachineError;
pub use math::{Bounds, Capsule, Trs};
pub use model::Model;
pub use playback::{
    Additive, BlendSpace, Condition, Easing, Layer, LayerState, MachineBuilder, MachineState, Mask,
    Motion, Notice, Parameter, Play, PlayMode, Playable, Playback, RootMotion, StateMachine, Steer,
    Transition,
};
pub use program::Program;
pub use rig::{Bind, Joint, Morph, Rig};
pub use springs::SpringChain;
