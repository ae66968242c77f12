//! `--machine`: gives everyone a state machine of six states, and sends 1% to the next on each frame.
//!
//! The states take turns to play the two clips that `--fades` goes between, with the same fade, so the
//! two flags draw much the same picture.

use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{Condition, MachineAsset, MachineState, Model, StateMachine, Transition};
use throng_benches::Outcome;

use crate::crowd::{FADE_SECONDS, Population, Walker};

const STATE_COUNT: usize = 6;
/// The state that blends both clips.
const BLENDED_STATE: usize = 2;
/// The state that has its speed from a parameter.
const PACED_STATE: usize = 4;
/// Each character changes state once in this many frames, so 1% of them do on each.
const FRAMES_BETWEEN_CHANGES: usize = 100;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (fire_next_on_characters, fire_next_on_members));
}

fn build(model: &Model, population: &Population) -> Outcome<StateMachine> {
    let clip_of = |state: usize| model.clips()[population.workload.clip_after(state % 2)].name();
    let name_of = |state: usize| (state % STATE_COUNT).to_string();
    let mut machine = StateMachine::builder("benchmark")
        .float("blend", 0.3)
        .float("pace", 1.0)
        .bool("alive", true)
        .trigger("next");
    for state in 0..STATE_COUNT {
        let plain = MachineState::clip(name_of(state), clip_of(state));
        machine = machine.state(match state {
            BLENDED_STATE => MachineState::line(
                name_of(state),
                "blend",
                [(clip_of(0), 0.0), (clip_of(1), 1.0)],
            ),
            PACED_STATE => plain.speed_by("pace"),
            _ => plain,
        });
        // Only the last transition is ever taken. The other two are there to be tested on every
        // frame, as most of a real machine's are.
        let to_next = || Transition::new(name_of(state), name_of(state + 1)).fade(FADE_SECONDS);
        machine = machine
            .transition(to_next().when(Condition::above("pace", 2.0)))
            .transition(to_next().when(Condition::is_not("alive")).exit_at(1.0))
            .transition(to_next().when(Condition::fired("next")).in_step());
    }
    Ok(machine.build()?)
}

/// Gives the machine to every character and crowd. Each character starts again with an `Animator`
/// that plays nothing, at its own phase.
pub(crate) fn give_to_everyone(world: &mut World, model: &Model) -> Outcome {
    let machine = build(model, world.resource())?;
    let machines = StateMachines::new(world.add_asset::<MachineAsset>(machine));
    let population = world.resource::<Population>().clone();
    let mut characters = world.query::<(&Walker, &mut Animator)>();
    for (walker, mut animator) in characters.iter_mut(world) {
        *animator = Animator::default().with_phase(population.workload.phase(walker.index));
    }
    let mut everyone = world.query_filtered::<Entity, Or<(With<Character>, With<Crowd>)>>();
    let entities: Vec<Entity> = everyone.iter(world).collect();
    world.insert_batch(
        entities
            .into_iter()
            .map(|entity| (entity, machines.clone())),
    );
    Ok(())
}

/// The index of the first character that changes state on this frame.
fn first_due(frame: &FrameCount) -> usize {
    frame.0 as usize % FRAMES_BETWEEN_CHANGES
}

fn fire_next_on_characters(
    mut animators: Query<&mut Animator, With<StateMachines>>,
    frame: Res<FrameCount>,
) {
    let due = animators.iter_mut().skip(first_due(&frame));
    for mut animator in due.step_by(FRAMES_BETWEEN_CHANGES) {
        animator.fire("next");
    }
}

fn fire_next_on_members(
    mut crowd: Single<&mut Crowd, With<StateMachines>>,
    frame: Res<FrameCount>,
) -> Result {
    for index in (first_due(&frame)..crowd.len()).step_by(FRAMES_BETWEEN_CHANGES) {
        if let Some(id) = crowd.id_at(index as u32) {
            crowd.member(id)?.fire("next");
        }
    }
    Ok(())
}
