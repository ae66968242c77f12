//! Characters that follow an `AnimationPlayer`, against Bevy's own joints.

use std::time::Duration;

use bevy::animation::{AnimationTargetId, animated_field};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use fastrand::Rng;
use throng_testing::{corpus, mismatch};

use crate::harness::*;

/// One model twice: as a scene on Bevy's player, and as a character on each back end.
struct Twins {
    clips: Vec<Handle<AnimationClip>>,
    player: Entity,
    /// Each of Bevy's joints, with its rest transform, its target and its index in our rig.
    joints: Vec<(Entity, Transform, AnimationTargetId, usize)>,
    characters: [Entity; 2],
    size: f32,
}

impl Twins {
    fn new(test: &mut Test, file: &std::path::Path) -> Self {
        let (handle, gltf) = (test.load(file), test.load::<Gltf>(file));
        let (model, root) = (
            test.model(&handle),
            test.spawn_bevy_scene(file, None, 0.0, Transform::IDENTITY),
        );
        test.entity(root).insert(Visibility::Hidden);
        let world = test.world_mut();
        let player = world
            .query_filtered::<Entity, With<AnimationPlayer>>()
            .single(world)
            .unwrap();
        let mut targets = world.query::<(Entity, &Transform, &AnimationTargetId, &Name)>();
        let joints: Vec<_> = targets
            .iter(world)
            .filter_map(|(entity, rest, target, name)| {
                Some((
                    entity,
                    *rest,
                    *target,
                    model.bone_id(name.as_str()).ok()?.index(),
                ))
            })
            .collect();
        let characters = BACKENDS.map(|backend| {
            test.spawn((
                Character(handle.clone()),
                backend,
                Visibility::Hidden,
                TrackedBones::new(joints.iter().map(|joint| joint.3)),
            ))
        });
        Self {
            clips: test
                .world()
                .resource::<Assets<Gltf>>()
                .get(&gltf)
                .unwrap()
                .animations
                .clone(),
            player,
            joints,
            characters,
            size: model.rig().size(),
        }
    }

    /// Gives all three the same player, and compares them while time stands still.
    fn check(
        &self,
        test: &mut Test,
        graph: &Handle<AnimationGraph>,
        player: &AnimationPlayer,
        transitions: &AnimationTransitions,
        context: &str,
    ) {
        test.world_mut().resource_mut::<Time<Virtual>>().unpause();
        for entity in self.characters.into_iter().chain([self.player]) {
            test.entity(entity).insert((
                AnimationGraphHandle(graph.clone()),
                player.clone(),
                transitions.clone(),
            ));
        }
        test.frames(3);
        test.world_mut().resource_mut::<Time<Virtual>>().pause();
        self.joints
            .iter()
            .for_each(|&(entity, rest, ..)| _ = test.entity(entity).insert(rest));
        test.frames(4);
        let expected: Vec<_> = self
            .joints
            .iter()
            .map(|joint| {
                test.world()
                    .get::<GlobalTransform>(joint.0)
                    .unwrap()
                    .to_matrix()
            })
            .collect();
        // An add node sums scales too, so a pose can be many times the model's size.
        let size = expected
            .iter()
            .map(|joint| joint.w_axis.length())
            .fold(self.size, f32::max);
        let nodes = test
            .world()
            .resource::<Assets<AnimationGraph>>()
            .get(graph)
            .unwrap()
            .graph
            .node_weights();
        let adds = nodes
            .into_iter()
            .any(|node| matches!(node.node_type, AnimationNodeType::Add));
        for character in self.characters {
            for (index, ours) in test
                .world()
                .get::<BoneReadback>(character)
                .unwrap()
                .iter()
                .enumerate()
            {
                if adds && self.hangs_from_a_half_turn(test.world(), self.joints[index].0) {
                    continue;
                }
                assert_eq!(
                    mismatch(expected[index], ours.to_matrix(), size),
                    None,
                    "{context}, joint {}",
                    self.joints[index].3
                );
            }
            assert_eq!(
                test.world()
                    .get::<BoneReadback>(character)
                    .unwrap()
                    .iter()
                    .count(),
                expected.len()
            );
        }
    }

    /// A fraction of exactly half a turn can go either way round, and rounding picks which.
    fn hangs_from_a_half_turn(&self, world: &World, joint: Entity) -> bool {
        std::iter::successors(Some(joint), |&joint| {
            Some(world.get::<ChildOf>(joint)?.parent())
        })
        .any(|above| {
            self.joints
                .iter()
                .any(|(entity, rest, ..)| *entity == above && rest.rotation.w.abs() < 1e-6)
        })
    }

    fn random_graph(
        &self,
        random: &mut Rng,
    ) -> (AnimationGraph, AnimationPlayer, AnimationTransitions) {
        let (mut graph, mut player, mut transitions) = (
            AnimationGraph::new(),
            AnimationPlayer::default(),
            AnimationTransitions::new(),
        );
        for joint in &self.joints {
            (0..3)
                .filter(|_| random.u8(..3) == 0)
                .for_each(|group| graph.add_target_to_mask_group(joint.2, group));
        }
        let mut parents = vec![graph.root];
        let (mask, weight) = (
            |random: &mut Rng| random.u64(..8) * u64::from(random.u8(..3) == 0),
            |random: &mut Rng| 0.1 + 1.2 * random.f32(),
        );
        for _ in 0..random.u8(..7) {
            let (parent, mask, weight) = (
                parents[random.usize(parents.len() / 2..parents.len())],
                mask(random),
                weight(random),
            );
            parents.push(if random.u8(..4) == 0 {
                graph.add_additive_blend_with_mask(mask, weight, parent)
            } else {
                graph.add_blend_with_mask(mask, weight, parent)
            });
        }
        for _ in 0..random.u8(1..12) {
            let node = graph.add_clip_with_mask(
                random.choice(&self.clips).unwrap().clone(),
                mask(random),
                weight(random),
                *random.choice(&parents).unwrap(),
            );
            let active = if random.bool() {
                transitions.play(
                    &mut player,
                    node,
                    Duration::from_secs_f32(0.1 + random.f32()),
                )
            } else {
                player.play(node).set_weight(weight(random))
            };
            active
                .set_seek_time(random.f32())
                .set_speed(random.f32() * 4.0 - 2.0);
            match random.u8(..3) {
                0 => _ = active.repeat(),
                1 => _ = active.pause(),
                _ => {}
            }
        }
        (graph, player, transitions)
    }
}

#[test]
fn random_graphs_match_bevys_own_joints() {
    let others = corpus().into_iter().flat_map(|corpus| {
        ["khronos-fox/Fox.glb", "kaykit-adventurers/Knight.glb"].map(|file| corpus.join(file))
    });
    for file in [squire()].into_iter().chain(others) {
        let mut test = Test::new((plugins(default()), throng_stage::StockPlayers), |_| {});
        let twins = Twins::new(&mut test, &file);
        for seed in 0..60 {
            let (graph, player, transitions) = twins.random_graph(&mut Rng::with_seed(seed));
            let graph = test.world_mut().add_asset(graph);
            twins.check(
                &mut test,
                &graph,
                &player,
                &transitions,
                &format!("{file:?}, seed {seed}"),
            );
        }
    }
}

#[test]
fn clips_and_graphs_made_or_edited_in_code_take_effect() {
    let mut test = Test::new((plugins(default()), throng_stage::StockPlayers), |_| {});
    let twins = Twins::new(&mut test, &squire());
    let sway = |rate: f32| {
        AnimatableCurve::new(
            animated_field!(Transform::rotation),
            EasingCurve::new(
                Quat::IDENTITY,
                Quat::from_rotation_z(rate),
                EaseFunction::BounceOut,
            ),
        )
    };
    let target = |joint| {
        twins
            .joints
            .iter()
            .find(|known| known.3 == joint)
            .unwrap()
            .2
    };
    let mut clip = AnimationClip::default();
    clip.add_curve_to_target(target(2), sway(1.0));
    let clip = test.world_mut().add_asset::<AnimationClip>(clip);
    let (graph, nodes) = AnimationGraph::from_clips([clip.clone(), twins.clips[2].clone()]);
    let (graph, mut player) = (
        test.world_mut().add_asset::<AnimationGraph>(graph),
        AnimationPlayer::default(),
    );
    nodes
        .iter()
        .for_each(|&node| _ = player.play(node).set_seek_time(0.31));
    twins.check(&mut test, &graph, &player, &default(), "built");

    test.world_mut()
        .resource_mut::<Assets<AnimationClip>>()
        .get_mut(&clip)
        .unwrap()
        .add_curve_to_target(target(4), sway(-2.0));
    test.world_mut()
        .resource_mut::<Assets<AnimationClip>>()
        .get_mut(&twins.clips[2])
        .unwrap()
        .curves_mut()
        .remove(&target(1));
    twins.check(&mut test, &graph, &player, &default(), "clips edited");
    test.world_mut()
        .resource_mut::<Assets<AnimationGraph>>()
        .get_mut(&graph)
        .unwrap()[nodes[0]]
        .weight = 5.0;
    twins.check(&mut test, &graph, &player, &default(), "graph edited");
}

#[test]
fn layers_wait_unharmed_while_a_player_drives_the_character() {
    let mut test = Test::without_renderer();
    test.record_events::<RequestRefused>();
    test.record_events::<ClipEvent>();
    let (model, clips) = (
        test.load(squire()),
        test.load(throng_testing::asset("more_clips.glb")),
    );
    let mut animator = Animator::playing("Cheer").with_clips(clips, BoneLengths::Keep);
    animator.add_event("Cheer", 0.2, "shout");
    let character = test.spawn((Character(model), animator));
    test.frames(2);
    let graph = test.world_mut().add_asset(AnimationGraph::new());
    test.entity(character)
        .insert((AnimationPlayer::default(), AnimationGraphHandle(graph)));
    test.frames(20);
    assert!(test.take_events::<ClipEvent>().is_empty());
    test.entity(character).remove::<AnimationPlayer>();
    test.frames(20);
    assert_eq!(
        (
            test.take_events::<ClipEvent>().len(),
            test.take_events::<RequestRefused>().len()
        ),
        (1, 0)
    );
}
