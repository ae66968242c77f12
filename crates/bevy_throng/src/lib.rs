#![doc = include_str!("../GUIDE.md")]

mod advance;
mod animator;
mod asset;
mod bones;
mod character;
mod cull;
mod detail;
mod error;
mod events;
mod frame;
#[cfg(feature = "gizmos")]
mod gizmos;
mod loading;
mod parts;
#[cfg(feature = "animation_player")]
mod player;
mod plugin;
mod profile;
mod reflected;
mod render;
mod schedule;
mod slots;
mod touched;
mod verify;

pub use animator::Animator;
pub use asset::{CharacterAsset, CharacterLoaderSettings, GltfCharacters};
pub use bones::{
    AttachedTo, Attachments, BoneError, BoneOffset, BoneReadback, Bones, Prop, TrackedBones,
};
pub use character::{AnimationBackend, Character, DefaultBackend};
pub use detail::{DetailSettings, FullDetail};
pub use error::CharacterError;
pub use events::{
    CharacterFailed, CharacterReady, ClipEvent, ClipFinished, ClipLooped, RequestRefused,
};
#[cfg(feature = "gizmos")]
pub use gizmos::{ShowSkeleton, ThrongGizmoPlugin, ThrongGizmos};
pub use parts::{CharacterMaterial, CharacterPart, HiddenParts};
#[cfg(feature = "animation_player")]
pub use player::{KeepJoint, ThrongScene};
pub use plugin::ThrongPlugin;
pub use profile::{
    CaptureFrames, ModelCost, ProfileSettings, RecordTrace, ThrongStats, TraceFinished,
    enable_gpu_markers,
};
#[cfg(feature = "overlay")]
pub use profile::{ThrongOverlay, ThrongOverlayPlugin};
pub use render::TrackedBoneBuffer;
pub use schedule::{ThrongRenderSystems, ThrongSystems};
pub use throng_core::{
    Additive, AnimationError, BlendSpace, BoneId, BoneLengths, BoneRef, ClipId, ClipRef, Easing,
    Item, Layer, LayerState, MAX_LAYERS, Mask, Model, Motion, Play, PlayMode, Playable, Playback,
    Quantity, RootMotion, Steer,
};
pub use throng_gltf::SceneChoice;
pub use throng_gpu::Stage;
pub use verify::{BoneErrors, Finding, Verify};

/// What most games use. None of it clashes with Bevy's prelude.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Additive, AnimationBackend, Animator, AttachedTo, BlendSpace, BoneLengths, BoneOffset,
        BoneReadback, Bones, Character, CharacterAsset, CharacterFailed, CharacterMaterial,
        CharacterPart, CharacterReady, ClipEvent, ClipFinished, ClipLooped, DefaultBackend,
        DetailSettings, Easing, HiddenParts, Mask, PlayMode, Prop, RequestRefused, RootMotion,
        Steer, ThrongPlugin, ThrongSystems, TrackedBones,
    };
}
