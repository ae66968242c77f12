//! What can go wrong for a character. Each error reaches the game in a
//! [`CharacterFailed`](crate::CharacterFailed) event, and is logged once.

use std::sync::Arc;

use bevy::asset::AssetLoadError;
use throng_core::{BuildError, MachineError};

/// Why a character, or something that it asked for, cannot be shown.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CharacterError {
    /// A file is missing or broken.
    #[error("{file} cannot be used: {cause}")]
    #[non_exhaustive]
    Load {
        /// The file.
        file: String,
        /// What the asset server reported.
        cause: Arc<AssetLoadError>,
    },
    /// A `.meta` file hands the file to another loader, so it would never arrive.
    #[error(
        "{file} has a .meta file that names another loader, so it cannot be loaded as a character. Load it as a `Gltf`, and pass that to `GltfCharacters::get`."
    )]
    #[non_exhaustive]
    OtherLoader {
        /// The file.
        file: String,
    },
    /// The path names something inside the file, as `Knight.glb#Scene0` does.
    #[error(
        "{file} cannot be used: a character is a whole file. Leave out the label, and choose a scene with `CharacterLoaderSettings::scene`."
    )]
    #[non_exhaustive]
    Labelled {
        /// The path, with its label.
        file: String,
    },
    /// A handle is the default one, as it is in a saved scene whose asset had no path.
    #[error(
        "A character, prop or set of clips has no file. A handle from `GltfCharacters` has no path, so a scene cannot save it."
    )]
    NoFile,
    /// A file's clips cannot be played on the character.
    #[error("The clips of {clips} cannot be played on {file}: {}", why_clips_fail(cause.as_ref()))]
    #[non_exhaustive]
    Clips {
        /// The character's file.
        file: String,
        /// The clips' file.
        clips: String,
        /// Why they could not be baked, or `None` if next to no bone matched.
        cause: Option<BuildError>,
    },
    /// A file of an [`Outfit`](crate::Outfit) is left out. The character is still drawn.
    #[error("The parts of {parts} cannot be worn by {file}: {cause}")]
    #[non_exhaustive]
    Outfit {
        /// The character's file.
        file: String,
        /// The parts' file.
        parts: String,
        /// Why they do not fit.
        cause: BuildError,
    },
    /// The character is hidden until others make room.
    #[error(
        "There is no room for more characters on this device, whose skin buffer holds {matrices} matrices. The rest are hidden until others are despawned."
    )]
    #[non_exhaustive]
    PalettesFull {
        /// How many skinning matrices fit.
        matrices: u32,
    },
    /// The character is hidden until others make room.
    #[error(
        "Bevy can draw at most {meshes} skinned meshes. Further characters are hidden until others are despawned."
    )]
    #[non_exhaustive]
    TooManyMeshes {
        /// The limit, which ordinary skinned meshes count towards.
        meshes: usize,
    },
    /// The character is hidden until others make room.
    #[error(
        "There is no room for more instanced characters on this device, which holds {characters} of them, and {shared_bytes} bytes of their clips, points and outfits. The rest are hidden until others are despawned."
    )]
    #[non_exhaustive]
    TooManyInstanced {
        /// The most that there can be.
        characters: u32,
        /// The most memory for what they share.
        shared_bytes: u64,
    },
    /// The device cannot draw a [`Crowd`](crate::Crowd) at all.
    #[error(
        "The crowd of {members} members of {file} is not drawn, because {reason}. Spawn a `Character` for each member on this device."
    )]
    #[non_exhaustive]
    CrowdUnsupported {
        /// The crowd's file.
        file: String,
        /// How many members it has.
        members: usize,
        /// What the device lacks.
        reason: String,
    },
    /// A [`Crowd`](crate::Crowd) is not drawn until it is smaller. It keeps its members.
    #[error(
        "The crowd of {members} members of {file} needs {bytes} bytes of GPU memory, which is more than the device has free or than `CrowdSettings::max_bytes`. It is not drawn until its last members are removed."
    )]
    #[non_exhaustive]
    CrowdTooLarge {
        /// The crowd's file.
        file: String,
        /// How many members it has, counting the gaps that removed ones have left.
        members: usize,
        /// What they would take.
        bytes: u64,
    },
    /// A [`Crowd`](crate::Crowd) is not drawn until its variants or its model change. It keeps its members.
    #[error(
        "The crowd of {file} is not drawn, because this device holds only {shared_bytes} bytes of the clips, points and outfits of all crowds and instanced characters."
    )]
    #[non_exhaustive]
    NoRoomForClips {
        /// The crowd's file.
        file: String,
        /// The most memory for those.
        shared_bytes: u64,
    },
    /// A [`Promoted`](crate::Promoted) entity has no member to take the place of, or to go back to.
    #[error("Member {index} cannot be swapped with a character, because {cause}.")]
    #[non_exhaustive]
    NoMember {
        /// The [`MemberId::index`](crate::MemberId::index).
        index: u32,
        /// Why not.
        cause: SwapFailure,
    },
    /// A skin is too large for the device, so its parts are hidden.
    #[error(
        "{file} has a skin of {joints} joints, and this device can draw at most {limit}. Its parts are hidden."
    )]
    #[non_exhaustive]
    SkinTooLarge {
        /// The file.
        file: String,
        /// The joints in the skin.
        joints: usize,
        /// The most that a skin can have.
        limit: usize,
    },
    /// A prop's mesh has no vertices on the CPU to attach.
    #[error(
        "The mesh {mesh} cannot be attached to a bone: it needs positions, and `RenderAssetUsages::MAIN_WORLD`."
    )]
    #[non_exhaustive]
    PropMesh {
        /// The mesh's path or id.
        mesh: String,
    },
    /// A state machine is left out, because it does not fit the model, or a crowd cannot run it.
    #[error(transparent)]
    Machine(MachineError),
    /// The handle of a state machine is the default one, as it is in a saved scene if it had no path.
    #[error(
        "A state machine has no file. One that was built in code has no path, so a scene cannot save it."
    )]
    NoMachineFile,
}

/// Why a member cannot be promoted, or its character put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SwapFailure {
    /// The crowd's entity is gone, or has no `Crowd`.
    #[error("the entity that `Promoted` names is gone or is not a `Crowd`")]
    NoCrowd,
    /// The crowd's model has failed to load.
    #[error("its crowd has failed to load")]
    CrowdFailed,
    /// The id is stale.
    #[error("it has been removed, or is of another crowd")]
    StaleMember,
    /// The member to promote is hidden.
    #[error("it is hidden, or has been promoted already")]
    Hidden,
}

fn why_clips_fail(cause: Option<&BuildError>) -> String {
    match cause {
        Some(error) => error.to_string(),
        None => "the two have next to no bone name in common. If they are different skeletons, retarget the clips: add them with `Animator::with_library` and `ClipOptions::retargeted()`.".into(),
    }
}
