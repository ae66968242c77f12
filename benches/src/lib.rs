//! The work that both benchmarks give a crowd, and how they sum up times.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use throng_core::glam::Vec3;
use throng_core::{Additive, BoneId, Mask, Model, Notice, Playback, Steer};

/// The result of a benchmark, or why there is none.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// One frame at 60 Hz.
pub const FRAME: Duration = Duration::from_nanos(16_666_667);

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
    /// Gives everyone a look-at on the head and IK on both legs
    #[arg(long)]
    pub ik: bool,
    /// Tracks everyone's right hand
    #[arg(long)]
    pub track: bool,
    /// Prints JSON in place of text
    #[arg(long)]
    pub json: bool,
}

/// A [`Workload`] with its names looked up.
#[derive(Clone, Debug)]
pub struct Cast {
    /// The clip that everyone plays.
    pub clip: usize,
    /// The right hand, if the model has one.
    pub hand: Option<BoneId>,
    clip_count: usize,
    layers: usize,
    spine: Option<BoneId>,
    /// The head and the feet.
    steered: Option<[BoneId; 3]>,
    size: f32,
}

/// The first bone whose name, in lower-case letters and digits, ends with one of these.
fn bone(model: &Model, endings: &[&str]) -> Option<BoneId> {
    let plain = |name: &str| {
        name.to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "")
    };
    let index = model.rig().joints().iter().position(|joint| {
        endings
            .iter()
            .any(|ending| plain(&joint.name).ends_with(ending))
    })?;
    model.bone_id(index).ok()
}

impl Workload {
    /// Looks the clip and the bones up.
    pub fn cast(&self, model: &Model) -> Outcome<Cast> {
        let need = |endings: &[&str]| {
            bone(model, endings)
                .ok_or_else(|| format!("{} has no bone named like {endings:?}", model.name()))
        };
        let hands = ["handr", "righthand"];
        Ok(Cast {
            clip: self
                .clip
                .as_ref()
                .map_or_else(|| model.clip_id(0), |name| model.clip_id(name))?
                .index(),
            hand: if self.track {
                Some(need(&hands)?)
            } else {
                bone(model, &hands)
            },
            clip_count: model.clips().len(),
            layers: self.layers as usize,
            spine: bone(model, &["spine", "spine01", "spine001"]),
            steered: if self.ik {
                Some([
                    need(&["head"])?,
                    need(&["footl", "leftfoot"])?,
                    need(&["footr", "rightfoot"])?,
                ])
            } else {
                None
            },
            size: model.rig().size(),
        })
    }
}

impl Cast {
    /// The phase that a character starts at. Neighbours are far apart.
    pub fn phase(&self, character: usize) -> f32 {
        (character as f64 * 0.618_033_988_749_895).fract() as f32
    }

    /// The clip that is `steps` after the main one.
    pub fn other_clip(&self, steps: usize) -> usize {
        (self.clip + steps) % self.clip_count
    }

    /// Starts a character's clips.
    pub fn start(&self, playback: &mut Playback, character: usize) {
        playback.play(self.clip).start_phase(self.phase(character));
        for index in 1..self.layers {
            let layer = playback.layer(index).set_weight(0.5);
            let layer = match (index % 3, self.spine) {
                (1, Some(spine)) => layer.set_mask(&Mask::below(spine)),
                (2, _) => layer.set_additive(Additive::FirstFrame),
                _ => layer,
            };
            layer
                .play(self.other_clip(index))
                .start_phase(self.phase(character + index));
        }
    }

    /// Sets the steering targets of a character that stands at `position` with this scale.
    pub fn steer(&self, playback: &mut Playback, position: Vec3, scale: f32) {
        let Some([head, left, right]) = self.steered else {
            return;
        };
        let near = |x, y, z| position + Vec3::new(x, y, z) * self.size * scale;
        playback.steer(head, Steer::look_at(near(0.5, 0.7, 1.0)).with_limit(1.0));
        for (foot, side) in [(left, 0.05), (right, -0.05)] {
            playback.steer(
                foot,
                Steer::reach(near(side, 0.05, 0.0)).with_pole(near(side, 0.2, 1.0)),
            );
        }
    }

    /// Whether [`Self::steer`] does anything.
    pub fn steers(&self) -> bool {
        self.steered.is_some()
    }
}

/// An error if any request was refused, so that no figure comes from less work than it claims.
pub fn check(playback: &mut Playback) -> Outcome {
    playback.drain_notices().try_for_each(|notice| {
        if let Notice::Refused(error) = notice {
            Err(error.into())
        } else {
            Ok(())
        }
    })
}

/// The median, or `None` of nothing.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) * 0.5)
}

/// The median in milliseconds.
pub fn median_ms(times: impl IntoIterator<Item = Duration>) -> Option<f64> {
    median(times.into_iter().map(|time| time.as_secs_f64() * 1e3))
}

/// Prints the error, if there is one.
pub fn exit(outcome: Outcome) -> ExitCode {
    outcome.map_or_else(
        |error| (eprintln!("error: {error}"), ExitCode::from(2)).1,
        |()| ExitCode::SUCCESS,
    )
}
