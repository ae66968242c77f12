//! How a [`Playback`] is saved and loaded.
//!
//! Clips, bones, states and parameters are saved by the names that they were given, so what is saved
//! fits any model that has them. Notices and root motion that have yet to be taken are left out,
//! because loading must not repeat them.
//!
//! `Request`, `Mask`, `Steer`, `RootMotion`, `Fade` and the types named `Saved…` are part of the format,
//! private fields included. To change one, first give the versions that use it a copy. The tests that
//! read `tests/all/playback_v*.json` fail if that is forgotten.

mod v1;
mod v2;
mod v3;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::state::Playback;
use v1::V1;
use v2::V2;
use v3::V3;

/// The versions of the format. One that has been released never changes, and a new one gets a variant.
#[derive(Serialize, Deserialize)]
enum Saved {
    V1(V1),
    V2(V2),
    V3(V3),
}

impl Serialize for Playback {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = match V3::save(self) {
            Some(with_written_pose) => Saved::V3(with_written_pose),
            None => Saved::V2(V2::save(self)),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Playback {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Saved::deserialize(deserializer)? {
            Saved::V1(saved) => Ok(saved.load()),
            Saved::V2(saved) => saved.load().map_err(de::Error::custom),
            Saved::V3(saved) => saved.load().map_err(de::Error::custom),
        }
    }
}
