//! Wrappers that let types of `throng_core`, which knows nothing of Bevy, be fields of reflected
//! components. Each has the name of the type that it wraps, and is saved as that type is.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! wrap_for_reflection {
    ($name:ident $(: $further_trait:ident)?) => {
        #[derive(Clone, Debug, Deref, DerefMut, Reflect, Serialize, Deserialize $(, $further_trait)?)]
        #[reflect(opaque, Clone, Debug, Serialize, Deserialize)]
        #[serde(transparent)]
        #[type_path = "bevy_throng"]
        pub(crate) struct $name(pub(crate) throng_core::$name);
    };
}

wrap_for_reflection!(Playback);
wrap_for_reflection!(BoneRef: PartialEq);
wrap_for_reflection!(Capsule: PartialEq);
wrap_for_reflection!(SpringChain: PartialEq);

/// `AttachedTo` is a relationship, and Bevy asks a default of a relationship's other fields.
impl Default for BoneRef {
    fn default() -> Self {
        Self(throng_core::BoneRef::Index(0))
    }
}
