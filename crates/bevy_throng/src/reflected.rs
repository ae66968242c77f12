//! Lets types of `throng_core`, which knows nothing of Bevy, be fields of reflected components.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! reflected {
    ($($name:ident),*) => {$(
        #[derive(Clone, Debug, Deref, DerefMut, Reflect, Serialize, Deserialize)]
        #[reflect(opaque, Clone, Debug, Serialize, Deserialize)]
        #[serde(transparent)]
        #[type_path = "bevy_throng"]
        pub(crate) struct $name(pub(crate) throng_core::$name);
    )*};
}

reflected!(Playback, BoneRef, BoneLengths);

/// A relationship's other fields must have a default.
impl Default for BoneRef {
    fn default() -> Self {
        Self(0.into())
    }
}
