//! A game needs no crate but `bevy_throng` to name the types that its functions take and return.

use std::sync::Arc;

// Both are globs, so a name that the two crates share would fail to compile where it is used.
use bevy::prelude::*;
use bevy_throng::*;

#[test]
fn a_model_can_be_built_and_played_through_this_crate_alone() -> Result<(), BuildError> {
    let joint = Joint::new("root", None, Trs::IDENTITY);
    let bind = Bind::new(0, default());
    let morph = Morph::new("Smile", 0, 0.0);
    let rig = Arc::new(Rig::new(vec![joint], vec![bind], vec![morph])?);

    let times = [0.0, 2.0].into();
    let positions = vec![Vec3A::ZERO, Vec3A::X];
    let translation = curves::Curve::new(curves::Interpolation::Linear, times, positions)?;
    let mut slide = curves::ClipCurves::new("Slide");
    let root: &mut curves::JointCurves = slide.joints.entry(0).or_default();
    root.translation = Some(translation);
    let clip = Clip::bake(&rig, &slide, 0.0)?;
    let library = Model::new("library", rig.clone(), vec![Arc::new(clip)]);

    let without_clips = Model::new("slider", rig, Vec::new());
    let borrowed: Retargeted = without_clips.with_clips_from(&library, default(), 0.0)?;
    let mut animator = Animator::playing(ClipRef::Name(SmolStr::new("Slide"))).with_time(1.0);
    animator.bind(&Arc::new(borrowed.model));

    let notices: Vec<Notice> = animator.drain_notices().collect();
    assert!(notices.is_empty(), "{notices:?}");
    let program: Program = animator.program(default()).unwrap();
    assert_eq!(program.world_from_joint(0).translation.x, 0.5);
    let bounds: Bounds = program.bounds(0.0, 0.0);
    assert!(bounds.max.x >= 1.0, "{bounds:?}");
    Ok(())
}

#[test]
fn bevys_curve_is_not_shadowed() {
    let curve = EasingCurve::new(0.0, 2.0, EaseFunction::Linear);
    assert_eq!(Curve::sample(&curve, 0.5), Some(1.0));
}
