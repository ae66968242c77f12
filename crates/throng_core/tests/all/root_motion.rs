//! Root motion takes the root bone's movement out of the pose, and hands exactly that to the game.

use throng_core::RootMotion;
use throng_core::backend::play_graph;
use throng_core::glam::Vec3;

use crate::fixtures::{bound_playback, hand_position, seconds};

#[test]
fn root_motion_moves_the_character_to_where_the_pose_would_have_been() {
    let mut plain = bound_playback();
    let mut with_root_motion = bound_playback();
    with_root_motion.set_root_motion(RootMotion::of("root").with_turn());
    for playback in [&mut plain, &mut with_root_motion] {
        playback.play("Run");
        playback.advance(seconds(0.4));
    }

    // The pose stays in place, and the motion carries it to where the plain pose is.
    let motion = with_root_motion.take_root_motion();
    let hand_in_place = hand_position(&with_root_motion);
    assert!(hand_in_place.abs_diff_eq(Vec3::X, 1e-6));
    let moved_hand = motion.translation + motion.rotation * hand_in_place;
    assert!(moved_hand.abs_diff_eq(hand_position(&plain), 1e-5));

    // One step can cover a thousand loops.
    let along_z = RootMotion::of("root").with_axes(false, false, true);
    with_root_motion.set_root_motion(along_z).restart("Walk");
    with_root_motion.advance(seconds(1000.5));
    let travel = with_root_motion.take_root_motion().translation;
    assert!(travel.abs_diff_eq(Vec3::Z * 1000.5, 1e-3));
}

#[test]
fn new_settings_keep_the_motion_that_waits_while_a_graph_plays() {
    let mut playback = bound_playback();
    playback
        .set_root_motion(RootMotion::of("root"))
        .play("Walk");
    playback.advance(seconds(0.5));

    let model = playback.model().unwrap().clone();
    play_graph(&mut playback, &model, None).unwrap();
    playback.set_root_motion(RootMotion::of("root").with_turn());
    assert_eq!(playback.take_root_motion().translation, Vec3::Z * 0.5);
}
