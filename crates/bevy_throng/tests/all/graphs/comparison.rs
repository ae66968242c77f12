//! Gives the same `AnimationPlayer` to a Bevy scene and to a character on each back end, and
//! compares the characters' bones with the scene's joint entities.

use std::path::Path;

use bevy::animation::AnimationTargetId;
use bevy::prelude::*;
use bevy_throng::Model;
use bevy_throng::prelude::*;
use throng_stage::BevyPlayersPlugin;
use throng_testing::mismatch;

use crate::harness::*;

/// The components that say what a graph's nodes are doing.
#[derive(Clone, Default)]
pub struct PlayerState {
    pub player: AnimationPlayer,
    pub transitions: AnimationTransitions,
}

/// A joint entity of the Bevy scene.
struct Joint {
    entity: Entity,
    rest: Transform,
    target: AnimationTargetId,
    /// The index of the same joint in the plugin's rig.
    bone: usize,
}

/// An app that holds one file three times: as a Bevy scene, and as a character on each back end.
pub struct Comparison {
    pub test: Test,
    /// The file's clips, as Bevy loaded them.
    pub clips: Vec<Handle<AnimationClip>>,
    /// The entity of the scene that has its `AnimationPlayer`.
    scene_player: Entity,
    /// Never empty. The characters track these bones, in this order.
    joints: Vec<Joint>,
    characters: [Entity; 2],
    /// The size of the model at rest, which tolerances are relative to.
    rest_size: f32,
}

impl Comparison {
    pub fn new(file: &Path) -> Self {
        // There is a renderer for the GPU back end, but nothing is drawn.
        let mut test = Test::new((plugins(default()), BevyPlayersPlugin), |_| {});
        let handle = test.load(file);
        let gltf = test.load::<Gltf>(file);
        let model = test.model(&handle);
        let scene = test.spawn_bevy_scene(file, None, 0.0, Transform::IDENTITY);
        test.entity(scene).insert(Visibility::Hidden);
        let scene_player = test.single::<With<AnimationPlayer>>();

        let joints = find_joints(&mut test, &model);
        assert!(!joints.is_empty(), "{file:?} has no joints to compare");
        let tracked = TrackedBones::new(joints.iter().map(|joint| joint.bone));
        let character = (Character(handle), Visibility::Hidden, tracked);
        let characters = BACKENDS.map(|backend| test.spawn((character.clone(), backend)));
        Self {
            clips: test.asset(&gltf).animations.clone(),
            test,
            scene_player,
            joints,
            characters,
            rest_size: model.rig().size(),
        }
    }

    /// What Bevy's clips and masks call each of the joints.
    pub fn targets(&self) -> Vec<AnimationTargetId> {
        self.joints.iter().map(|joint| joint.target).collect()
    }

    /// What Bevy's clips call the joint with this index in the plugin's rig.
    pub fn target_of_bone(&self, bone: usize) -> AnimationTargetId {
        let joint = self.joints.iter().find(|joint| joint.bone == bone);
        joint.unwrap().target
    }

    /// Plays a graph on all three for a few frames, and asserts that they end in the same pose.
    pub fn check(&mut self, graph: &Handle<AnimationGraph>, state: &PlayerState, context: &str) {
        self.play_briefly(graph, state);
        self.settle();

        let expected: Vec<Mat4> = self
            .joints
            .iter()
            .map(|joint| self.test.get::<GlobalTransform>(joint.entity).to_matrix())
            .collect();
        // An add node sums scales too, so a pose can be many times the model's size.
        let size = expected
            .iter()
            .map(|matrix| matrix.w_axis.length())
            .fold(self.rest_size, f32::max);
        let has_add_node = has_add_node(self.test.asset(graph));

        for character in self.characters {
            let actual: Vec<_> = self.test.get::<BoneReadback>(character).iter().collect();
            assert_eq!(actual.len(), expected.len(), "{context}");
            self.assert_bounds_hold(character, &actual, context);
            for (index, joint) in self.joints.iter().enumerate() {
                // An add node takes a fraction of a joint's rotation. A fraction of exactly half a
                // turn can go either way round, and rounding picks which.
                if has_add_node && self.is_at_or_below_half_turn(joint.entity) {
                    continue;
                }
                let problem = mismatch(expected[index], actual[index].to_matrix(), size);
                assert_eq!(problem, None, "{context}, joint {}", joint.bone);
            }
        }
    }

    /// Asserts that the box that a character is culled by holds its bones.
    fn assert_bounds_hold(&self, character: Entity, bones: &[GlobalTransform], context: &str) {
        let program = self.test.get::<Animator>(character).program(default());
        let bounds = program.unwrap().bounds(0.0, 0.0);
        for bone in bones {
            let position = bone.translation();
            let is_inside = position.clamp(bounds.min, bounds.max) == position;
            assert!(is_inside, "{context}: {position} is outside {bounds:?}");
        }
    }

    fn clock(&mut self) -> Mut<'_, Time<Virtual>> {
        self.test.world_mut().resource_mut()
    }

    fn play_briefly(&mut self, graph: &Handle<AnimationGraph>, state: &PlayerState) {
        self.clock().unpause();
        let [first, second] = self.characters;
        for entity in [first, second, self.scene_player] {
            self.test.entity(entity).insert((
                AnimationGraphHandle(graph.clone()),
                state.player.clone(),
                state.transitions.clone(),
            ));
        }
        self.test.frames(3);
    }

    /// Stops time, and waits for the readbacks to catch up.
    fn settle(&mut self) {
        self.clock().pause();
        // Bevy leaves a joint that nothing animates as it last was, and the plugin puts it at rest.
        for joint in &self.joints {
            self.test.entity(joint.entity).insert(joint.rest);
        }
        self.test.frames(4);
    }

    /// Whether this joint or one of its ancestors is turned by exactly half a turn at rest.
    fn is_at_or_below_half_turn(&self, entity: Entity) -> bool {
        let is_half_turn = self
            .joints
            .iter()
            .any(|joint| joint.entity == entity && joint.rest.rotation.w.abs() < 1e-6);
        if is_half_turn {
            return true;
        }
        let child_of = self.test.world().get::<ChildOf>(entity);
        child_of.is_some_and(|child_of| self.is_at_or_below_half_turn(child_of.parent()))
    }
}

/// The animation targets of the app's one scene that are bones of `model`. It must be at rest.
fn find_joints(test: &mut Test, model: &Model) -> Vec<Joint> {
    let world = test.world_mut();
    let mut targets = world.query::<(Entity, &Transform, &AnimationTargetId, &Name)>();
    let mut joints = Vec::new();
    for (entity, &rest, &target, name) in targets.iter(world) {
        if let Ok(bone) = model.bone_id(name.as_str()) {
            joints.push(Joint {
                entity,
                rest,
                target,
                bone: bone.index(),
            });
        }
    }
    joints
}

fn has_add_node(graph: &AnimationGraph) -> bool {
    let mut nodes = graph.graph.node_weights();
    nodes.any(|node| matches!(node.node_type, AnimationNodeType::Add))
}
