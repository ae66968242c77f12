//! The third version of the saved format: the second, and a written pose. A playback that has no
//! written pose is still saved in the second.

use serde::{Deserialize, Serialize};

use super::v2::{Damage, V2};
use crate::playback::state::Playback;
use crate::playback::steering::SavedWrittenPose;

#[derive(Serialize, Deserialize)]
pub(super) struct V3 {
    playback: V2,
    written_pose: SavedWrittenPose,
}

impl V3 {
    /// `None` if it has no written pose.
    pub(super) fn save(playback: &Playback) -> Option<Self> {
        Some(Self {
            written_pose: playback.written_pose()?.save(),
            playback: V2::save(playback),
        })
    }

    /// A new playback, which has no model yet.
    pub(super) fn load(self) -> Result<Playback, Damage> {
        let mut playback = self.playback.load()?;
        let written_pose = self.written_pose.load().ok_or(Damage::WrittenPose)?;
        playback.extras_mut().written_pose = Some(written_pose);
        Ok(playback)
    }
}
