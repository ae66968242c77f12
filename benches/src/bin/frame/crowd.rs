//! The game logic of the benchmark, which keeps the crowd moving, fading and steering.
//!
//! Here "the crowd" is everyone in the scene. Only the way `crowd` uses the plugin's `Crowd`, and
//! `members` has its logic.
//!
//! The same systems run in every way, so that they cost each way the same. Those for an `Animator`
//! or an `AnimationPlayer` find nothing to do in a way that has none.
//!
//! Clips are chosen by *offset*, which counts along the model's list from the clip that everyone
//! starts with: offset 0 is that clip, and offset 1 is the next in the file.

use std::time::Duration;

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{BoneId, ThrongScene};
use throng_benches::ResolvedWorkload;
use throng_stage::Grid;

pub(crate) const FADE_SECONDS: f32 = 0.25;

/// How far each [`Walker`] moves to either side of its home, in metres.
const SWAY_DISTANCE: f32 = 0.2;
const SWAY_RADIANS_PER_SECOND: f32 = 2.0;

/// Who is in the crowd, where they stand and what they do.
#[derive(Resource, Clone)]
pub(crate) struct Population {
    pub(crate) count: usize,
    pub(crate) grid: Grid,
    pub(crate) workload: ResolvedWorkload,
    /// How many clips each character plays at once.
    pub(crate) layers: usize,
    /// The bone that every `Character` tracks, with `--track`.
    pub(crate) tracked_bone: Option<BoneId>,
    /// The percentage of the crowd that starts a cross-fade on each frame.
    pub(crate) fade_percent: f64,
}

/// On the root entity of each character.
#[derive(Component)]
pub(crate) struct Walker {
    pub(crate) index: usize,
    /// The point that it moves to and fro about.
    pub(crate) home: Vec3,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(
        Update,
        (move_walkers, (fade_animators, fade_players), steer).chain(),
    );
}

/// The node that plays the clip at `offset`, in the `AnimationGraph` that Bevy's players share.
///
/// The graph's root is node 0, and its clips follow in the order of their offsets.
pub(crate) fn clip_node(offset: usize) -> AnimationNodeIndex {
    AnimationNodeIndex::new(offset + 1)
}

/// Changes every transform on every frame, as in a game whose crowd is walking.
fn move_walkers(mut walkers: Query<(&Walker, &mut Transform)>, time: Res<Time>) {
    walkers.par_iter_mut().for_each(|(walker, mut transform)| {
        let angle = time.elapsed_secs() * SWAY_RADIANS_PER_SECOND + walker.index as f32;
        transform.translation = walker.home + Vec3::Z * SWAY_DISTANCE * angle.sin();
    });
}

/// A cross-fade that starts on this frame.
pub(crate) struct DueFade {
    /// The index of the character.
    pub(crate) position: usize,
    /// The offset of the clip that it fades to.
    pub(crate) offset: usize,
}

impl Population {
    fn fades(&self) -> bool {
        self.fade_percent > 0.0
    }

    /// The offset of the clip that the character at this position in a query starts to fade to, or
    /// `None` if it starts no fade on this frame. A character's fades alternate between two clips,
    /// those at offsets 0 and 1.
    fn fade_target(&self, position: usize, frame: &FrameCount) -> Option<usize> {
        let frames_between_fades = self.frames_between_fades();
        // Adding the position spreads the characters' fades evenly over the frames.
        let own_frame = position + frame.0 as usize;
        let is_due = own_frame.is_multiple_of(frames_between_fades);
        is_due.then_some(own_frame / frames_between_fades % 2)
    }

    /// The fades that [`Self::fade_target`] gives on this frame, found without asking it about
    /// every character.
    pub(crate) fn due_fades(&self, frame: &FrameCount) -> impl Iterator<Item = DueFade> {
        let step = self.frames_between_fades();
        let first = (step - frame.0 as usize % step) % step;
        let end = if self.fades() { self.count } else { 0 };
        let positions = (first..end).step_by(step);
        positions.filter_map(|position| {
            let offset = self.fade_target(position, frame)?;
            Some(DueFade { position, offset })
        })
    }

    fn frames_between_fades(&self) -> usize {
        ((100.0 / self.fade_percent) as usize).max(1)
    }
}

/// Starts the fades of the characters that are driven through their `Animator`.
///
/// A `ThrongScene` is a glTF scene that the plugin poses from the scene's own `AnimationPlayer`. It
/// has an `Animator` too, but the player decides what it plays, so it is left to [`fade_players`].
fn fade_animators(
    mut animators: Query<&mut Animator, Without<ThrongScene>>,
    population: Res<Population>,
    frame: Res<FrameCount>,
) {
    if !population.fades() {
        return;
    }
    for (position, mut animator) in animators.iter_mut().enumerate() {
        if let Some(offset) = population.fade_target(position, &frame) {
            let clip = population.workload.clip_after(offset);
            animator.restart(clip).fade_in(FADE_SECONDS);
        }
    }
}

fn fade_players(
    mut players: Query<(&mut AnimationPlayer, &mut AnimationTransitions)>,
    population: Res<Population>,
    frame: Res<FrameCount>,
) {
    if !population.fades() {
        return;
    }
    for (position, (mut player, mut transitions)) in players.iter_mut().enumerate() {
        if let Some(offset) = population.fade_target(position, &frame) {
            let fade = Duration::from_secs_f32(FADE_SECONDS);
            transitions
                .play(&mut player, clip_node(offset), fade)
                .repeat();
        }
    }
}

fn steer(mut animators: Query<(&mut Animator, &Transform)>, population: Res<Population>) {
    let workload = &population.workload;
    if !workload.steers() {
        return;
    }
    animators
        .par_iter_mut()
        .for_each(|(mut animator, transform)| {
            workload.steer(&mut animator, transform.translation, transform.scale.x);
        });
}
