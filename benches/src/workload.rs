//! What the crowd does in both benchmarks: which clips it plays, on how many layers, with what IK.
//!
//! A [`Workload`] comes from the command line, and names clips and bones loosely so that it fits
//! any humanoid. Looking those up in a model gives a [`ResolvedWorkload`], which drives each
//! character.

use std::path::PathBuf;

use throng_core::glam::Vec3;
use throng_core::{Additive, BoneId, Mask, Model, Notice, Playback, Steer};

use crate::outcome::Outcome;

// The endings that common rigs give each bone's name, as `find_bone` compares them.
const RIGHT_HAND: &[&str] = &["handr", "righthand"];
const SPINE: &[&str] = &["spine", "spine01", "spine001"];
const HEAD: &[&str] = &["head"];
const LEFT_FOOT: &[&str] = &["footl", "leftfoot"];
const RIGHT_FOOT: &[&str] = &["footr", "rightfoot"];

/// The weight of each layer above the first, for the plugin and for Bevy's players alike.
pub const UPPER_LAYER_WEIGHT: f32 = 0.5;

/// Who is in the crowd, and what they do.
#[derive(Clone, Debug, clap::Args)]
pub struct Workload {
    /// A .glb or .gltf file [default: the project's own character]
    #[arg(long, value_name = "FILE", default_value = throng_stage::SQUIRE, hide_default_value = true)]
    pub model: PathBuf,
    /// The clip that everyone plays, each at another phase [default: the first]
    #[arg(long, value_name = "NAME")]
    pub clip: Option<String>,
    /// How many characters
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    pub count: u32,
    /// Clips on each character. Those above the first take turns to be masked to the upper body,
    /// additive, and plain
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=throng_core::MAX_LAYERS as i64))]
    pub layers: u32,
    /// Gives everyone a look-at on the head and IK on both legs. Bevy's own player has no IK, and
    /// does without
    #[arg(long)]
    pub ik: bool,
    /// Finds where everyone's right hand is on every frame, as a game would to attach a weapon. On
    /// the GPU back end, this adds a readback. Ways that use Bevy's player leave it out
    #[arg(long)]
    pub track: bool,
    /// Prints JSON in place of text
    #[arg(long)]
    pub json: bool,
}

/// A [`Workload`] with its clip and bones looked up in a model.
#[derive(Clone, Debug)]
pub struct ResolvedWorkload {
    /// The index of the clip that everyone plays on the first layer.
    pub clip: usize,
    /// The right hand, if the model has one.
    pub hand: Option<BoneId>,
    /// How many clips the model has. At least one.
    clip_count: usize,
    layers: usize,
    /// Where the upper body starts. Without it, the layers that would be masked are plain.
    spine: Option<BoneId>,
    /// `None` without `--ik`.
    steered: Option<SteeredBones>,
    model_size: f32,
}

#[derive(Clone, Copy, Debug)]
struct SteeredBones {
    head: BoneId,
    left_foot: BoneId,
    right_foot: BoneId,
}

impl Workload {
    /// Looks the clip and the bones up. It is an error if one that the flags need is missing.
    pub fn resolve(&self, model: &Model) -> Outcome<ResolvedWorkload> {
        let clip = match &self.clip {
            Some(name) => model.clip_id(name)?,
            None => model.clip_id(0)?,
        };
        let hand = if self.track {
            Some(require_bone(model, RIGHT_HAND, "--track")?)
        } else {
            find_bone(model, RIGHT_HAND)
        };
        let steered = if self.ik {
            Some(SteeredBones {
                head: require_bone(model, HEAD, "--ik")?,
                left_foot: require_bone(model, LEFT_FOOT, "--ik")?,
                right_foot: require_bone(model, RIGHT_FOOT, "--ik")?,
            })
        } else {
            None
        };
        Ok(ResolvedWorkload {
            clip: clip.index(),
            hand,
            clip_count: model.clips().len(),
            layers: self.layers as usize,
            spine: find_bone(model, SPINE),
            steered,
            model_size: model.rig().size(),
        })
    }
}

/// The first bone whose name, cut down to lower-case letters and digits, has one of these endings.
fn find_bone(model: &Model, endings: &[&str]) -> Option<BoneId> {
    let index = model.rig().joints().iter().position(|joint| {
        let mut name = joint.name.to_lowercase();
        name.retain(char::is_alphanumeric);
        endings.iter().any(|ending| name.ends_with(ending))
    })?;
    model.bone_id(index).ok()
}

/// Finds a bone that the command-line `flag` cannot do without.
fn require_bone(model: &Model, endings: &[&str], flag: &str) -> Result<BoneId, String> {
    find_bone(model, endings).ok_or_else(|| {
        format!(
            "{flag} needs a bone whose name ends in one of {endings:?}, ignoring case and \
             punctuation, and {} has none. Leave {flag} out, or choose another --model.",
            model.name()
        )
    })
}

impl ResolvedWorkload {
    /// The point of its clip, from 0 to 1, that the character with this index starts at.
    pub fn phase(&self, character: usize) -> f32 {
        /// Multiples of this spread evenly over 0..1, and put neighbours far apart.
        const INVERSE_GOLDEN_RATIO: f64 = 0.618_033_988_749_895;
        (character as f64 * INVERSE_GOLDEN_RATIO).fract() as f32
    }

    /// The index of the clip that comes `offset` places after [`Self::clip`] in the model's list,
    /// wrapping at its end. Upper layers and fades choose their clips in this way.
    pub fn clip_after(&self, offset: usize) -> usize {
        (self.clip + offset) % self.clip_count
    }

    /// Starts a clip on each layer of the character with this index.
    pub fn start(&self, playback: &mut Playback, character: usize) {
        playback.play(self.clip).start_phase(self.phase(character));
        for index in 1..self.layers {
            // The upper layers take turns to be masked, additive and plain.
            let layer = playback.layer(index).set_weight(UPPER_LAYER_WEIGHT);
            let layer = match (index % 3, self.spine) {
                (1, Some(spine)) => layer.set_mask(&Mask::below(spine)),
                (2, _) => layer.set_additive(Additive::FirstFrame),
                _ => layer,
            };
            layer
                .play(self.clip_after(index))
                .start_phase(self.phase(character + index));
        }
    }

    /// Whether [`Self::steer`] does anything.
    pub fn steers(&self) -> bool {
        self.steered.is_some()
    }

    /// Sets the look-at and IK targets of a character that stands at `position` with this scale.
    pub fn steer(&self, playback: &mut Playback, position: Vec3, scale: f32) {
        let Some(bones) = self.steered else {
            return;
        };
        // Offsets are in units of the model's size, so that they suit any model.
        let offset_point = |x, y, z| position + Vec3::new(x, y, z) * self.model_size * scale;

        let ahead = offset_point(0.5, 0.7, 1.0);
        playback.steer(bones.head, Steer::look_at(ahead).with_limit(1.0));
        for (foot, x) in [(bones.left_foot, 0.05), (bones.right_foot, -0.05)] {
            let target = offset_point(x, 0.05, 0.0);
            let pole = offset_point(x, 0.2, 1.0);
            playback.steer(foot, Steer::reach(target).with_pole(pole));
        }
    }
}

/// An error if any request was refused, so that no figure comes from less work than it claims.
pub fn fail_if_refused(playback: &mut Playback) -> Outcome {
    for notice in playback.drain_notices() {
        if let Notice::Refused(error) = notice {
            return Err(error.into());
        }
    }
    Ok(())
}
