//! Moves the joint entities that a scene has kept, which Bevy does not animate while the scene is
//! taken over. Only those joints are evaluated, on the CPU.

use bevy::prelude::*;
use bevy::utils::Parallel;

use super::record::TakenOver;
use crate::character::{Animator, LoadedModel};
use crate::pose::{Bones, to_transform};

/// A joint's new local transform, which has yet to be written.
pub(super) struct JointMove {
    entity: Entity,
    transform: Transform,
}

pub(super) fn move_kept_joints(
    scenes: Query<(Entity, &TakenOver, &LoadedModel, &Animator)>,
    mut transforms: ParamSet<(Bones, Query<&mut Transform>)>,
    mut moves: Local<Parallel<Vec<JointMove>>>,
) {
    // Evaluate the joints. Steering needs each root's place in the world, which reads transforms.
    let bones = transforms.p0();
    scenes
        .par_iter()
        .for_each(|(root, scene, loaded, animator)| {
            if scene.kept_joints.is_empty() {
                return;
            }
            let world_from_root = bones.world_from_entity(root);
            let Some((model, program)) = loaded.program(animator, world_from_root) else {
                return;
            };

            // For a frame or two after a hot reload, the scene may not match the skeleton.
            let joint_count = model.rig().joints().len();
            let kept_joints = scene
                .kept_joints
                .iter()
                .filter(|kept| kept.joint < joint_count);
            let locals = program.locals(kept_joints.clone().map(|kept| kept.joint));
            let scene_moves = kept_joints.zip(locals).map(|(kept, local)| JointMove {
                entity: kept.entity,
                transform: to_transform(local),
            });
            moves.borrow_local_mut().extend(scene_moves);
        });

    // Write the transforms. Each thread's list is drained in place, so that it keeps its memory.
    let mut transforms = transforms.p1();
    for thread_moves in moves.iter_mut() {
        for joint_move in thread_moves.drain(..) {
            if let Ok(mut transform) = transforms.get_mut(joint_move.entity) {
                transform.set_if_neq(joint_move.transform);
            }
        }
    }
}
