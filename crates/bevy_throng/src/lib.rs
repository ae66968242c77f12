#![doc = include_str!("../GUIDE.md")]

// Small tools that any folder may use.
mod log_once;
mod reflected;
mod schedule;
mod slots;
mod weak_key;

// The folders, each a small plugin. One imports only from those above it in this list.
mod timing;

mod asset;

mod character;

mod playback;

mod pose;

mod mesh;

mod hit;

#[cfg(feature = "avian3d")]
mod ragdoll;

mod builder;

mod instanced;

mod crowd;

#[cfg(feature = "picking")]
mod picking;

#[cfg(feature = "animation_player")]
mod scene;

mod render;

mod diagnostics;

mod plugin;

pub use asset::{
    AnnotatedFiles, CharacterAsset, CharacterLoaderSettings, GltfCharacters, HitShape, MachineAsset,
};
pub use builder::{CharacterBuilder, CharacterBuilderError};
pub use character::{
    Animator, Character, CharacterError, CharacterFailed, CharacterReady, Outfit, RequestRefused,
    StateMachines, SwapFailure,
};
pub use crowd::{
    Crowd, CrowdError, CrowdSettings, Member, MemberHit, MemberId, MemberMut, MemberPlay,
    MembersFinished, MembersReadBack, Promoted, PutBack, QueryId, RayAnswered, SphereAnswered,
    VariantId,
};
pub use diagnostics::{
    BoneErrors, CaptureFrames, Finding, ModelCost, RecordTrace, ThrongStats, TraceFinished, Verify,
    enable_gpu_markers,
};
#[cfg(feature = "gizmos")]
pub use diagnostics::{ShowSkeleton, ThrongGizmoPlugin, ThrongGizmos};
#[cfg(feature = "overlay")]
pub use diagnostics::{ShowState, ThrongOverlay, ThrongOverlayPlugin};
pub use hit::{Hit, HitShapes, HitTests};
pub use instanced::InstancedProxy;
#[doc(hidden)]
pub use mesh::FixedLevel;
pub use mesh::{
    CharacterMaterial, CharacterPart, DetailSettings, FullDetail, HiddenParts, Instanced, Prop,
    Tint, Variant,
};
#[cfg(feature = "picking")]
pub use picking::{ThrongPickingPlugin, ThrongPickingSettings};
pub use playback::{
    ClipEvent, ClipFinished, ClipLooped, ClipWindowBegan, ClipWindowEnded, StateEntered, StateLeft,
};
pub use plugin::ThrongPlugin;
pub use pose::{
    AnimationBackend, AttachedTo, Attachments, BoneError, BoneOffset, BoneReadback, Bones,
    DefaultBackend, GpuStatus, SpringBones, TrackedBones, WholePose, Wind,
};
#[cfg(feature = "avian3d")]
pub use ragdoll::{Ragdoll, RagdollAtRest, RagdollBodies, RagdollBody};
pub use render::{CrowdPage, CrowdPages, TrackedBoneBuffer};
#[cfg(feature = "animation_player")]
pub use scene::{KeepJoint, ThrongScene};
pub use schedule::{ThrongRenderSystems, ThrongSystems};
pub use timing::ProfileSettings;

// Every type of the other crates that a public signature names, so that a game needs only this one.
pub use smol_str::SmolStr;
pub use throng_core::humanoid;
pub use throng_core::{
    Additive, AnimationError, Bind, BlendSpace, BoneId, BoneLengths, BoneMap, BoneRef, Bounds,
    BuildError, Capsule, Clip, ClipAnnotations, ClipId, ClipOptions, ClipRef, Condition, Easing,
    Item, Joint, Layer, LayerState, MAX_LAYERS, MachineBuilder, MachineError, MachineState, Mask,
    Model, Morph, Motion, Notice, Parameter, Play, PlayMode, Playable, Playback, Program, Quantity,
    Retargeted, Rig, RootMotion, SpringChain, StateMachine, Steer, Transition, Trs,
};
pub use throng_gltf::SceneChoice;
pub use throng_gpu::Stage;

/// The keys that [`Clip::bake`] makes a clip from.
///
/// They have a module of their own because Bevy's prelude has a `Curve` too.
pub mod curves {
    pub use throng_core::{ClipCurves, Curve, Interpolation, JointCurves, Keyable};
}

/// What most games use. None of it clashes with Bevy's prelude.
pub mod prelude {
    #[cfg(feature = "avian3d")]
    #[doc(no_inline)]
    pub use crate::Ragdoll;
    #[doc(no_inline)]
    pub use crate::{
        Additive, AnimationBackend, Animator, AnnotatedFiles, AttachedTo, BlendSpace, BoneLengths,
        BoneOffset, BoneReadback, Bones, Capsule, Character, CharacterAsset, CharacterFailed,
        CharacterMaterial, CharacterPart, CharacterReady, ClipAnnotations, ClipEvent, ClipFinished,
        ClipLooped, ClipOptions, ClipWindowBegan, ClipWindowEnded, Crowd, DefaultBackend,
        DetailSettings, Easing, HiddenParts, HitShapes, HitTests, Instanced, Mask, Member,
        MemberId, Outfit, PlayMode, Prop, RequestRefused, RootMotion, SpringBones, SpringChain,
        StateEntered, StateLeft, StateMachines, Steer, ThrongPlugin, ThrongSystems, Tint,
        TrackedBones, Variant,
    };
}
