//! Characters that are put together in code. Their reference is a file with the same contents.

use bevy::animation::{AnimationTargetId, animated_field};
use bevy::asset::RenderAssetUsages;
use bevy::mesh::morph::MorphAttributes;
use bevy::mesh::{Indices, PrimitiveTopology, VertexAttributeValues};
use bevy::prelude::*;
use bevy_throng::curves::{ClipCurves, Curve, Interpolation};
use bevy_throng::prelude::*;
use bevy_throng::{CharacterBuilder, Joint, Trs};
use throng_testing::{Limb, Scratch};

use crate::harness::*;

/// The joints of a [`Limb`] that has two.
fn joints() -> Vec<Joint> {
    let half_way_up = Trs::new(Vec3::Y * 0.5, Quat::IDENTITY, Vec3::ONE);
    vec![
        Joint::new("bone0", None, Trs::IDENTITY),
        Joint::new("bone1", Some(0), half_way_up),
    ]
}

/// Its mesh, with no normals, and with weights that do not sum to 1.
fn strip() -> Mesh {
    let rows = [0.0, 0.5, 1.0];
    let positions: Vec<[f32; 3]> = rows
        .iter()
        .flat_map(|&y| [[-0.1, y, 0.0], [0.1, y, 0.0]])
        .collect();
    let joints = [0, 0, 1, 1, 1, 1].map(|joint| [joint, 9, 0, 0]);
    Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::default(),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
    .with_inserted_attribute(
        Mesh::ATTRIBUTE_JOINT_INDEX,
        VertexAttributeValues::Uint16x4(joints.into()),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[2.0, 0.0, 0.0, 0.0]; 6])
    .with_inserted_indices(Indices::U16(vec![0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]))
}

fn turns() -> [Quat; 2] {
    [0.0, 0.6].map(Quat::from_rotation_z)
}

fn bend_as_curves() -> ClipCurves {
    let mut bend = ClipCurves::new("Bend");
    for joint in 0..2 {
        let keys = Curve::new(Interpolation::Linear, [0.0, 1.0].into(), turns().into());
        bend.joints.entry(joint).or_default().rotation = Some(keys.unwrap());
    }
    bend
}

fn bend_as_bevys(paths: &[&[&str]]) -> AnimationClip {
    let mut bend = AnimationClip::default();
    for &path in paths {
        let keys = AnimatableKeyframeCurve::new([0.0, 1.0].into_iter().zip(turns()));
        let curve = AnimatableCurve::new(animated_field!(Transform::rotation), keys.unwrap());
        bend.add_curve_to_target(AnimationTargetId::from_iter(path), curve);
    }
    bend
}

#[test]
fn a_character_from_code_looks_as_its_file_does() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let empty = test.settled_picture();
    let file: Handle<CharacterAsset> =
        test.load(folder.write("limb.glb", Limb::bending(2, 1.2).to_glb()));
    let material = test.asset(&file).materials().next().unwrap().clone();
    let character = test.spawn((Character(file), frozen_at("Bend", 0.8)));
    let expected = test.settled_picture();
    assert_differs(&expected, &empty, "it is drawn");

    let builder = CharacterBuilder::new("limb", joints());
    let at_rest = builder
        .clone()
        .with_part("strip", strip(), material.clone());
    // This mesh is modelled somewhere else, and its skin brings it back.
    let skin = [(0, 0.0), (1, -0.5)]
        .map(|(joint, y)| (joint, Mat4::from_translation(Vec3::new(-3.0, y, 0.0))));
    let skinned = builder.with_skinned_part(
        "strip",
        strip().translated_by(Vec3::X * 3.0),
        material,
        skin,
    );
    let by_path = bend_as_bevys(&[&["bone0"], &["bone0", "bone1"]]);
    let by_name = bend_as_bevys(&[&["bone0"], &["bone1"]]);
    for (builder, context) in [
        (at_rest.clone().with_clip(bend_as_curves()), "curves"),
        (at_rest.with_animation_clip("Bend", by_path), "Bevy's clip"),
        (skinned.with_animation_clip("Bend", by_name), "a skin"),
    ] {
        let built = test.world_mut().add_asset(builder.build().unwrap());
        test.entity(character)
            .insert((Character(built), frozen_at("Bend", 0.8)));
        assert_same(&test.settled_picture(), &expected, context);
    }
}

/// A ball on the top joint, which its morph target "Swell" makes twice as large.
fn with_swelling_ball(
    builder: CharacterBuilder,
    material: Handle<StandardMaterial>,
) -> CharacterBuilder {
    let mut ball = Sphere::new(0.2).mesh().uv(32, 24);
    let positions = ball
        .attribute(Mesh::ATTRIBUTE_POSITION)
        .unwrap()
        .as_float3()
        .unwrap();
    let swell =
        |&position: &[f32; 3]| MorphAttributes::new(position.into(), Vec3::ZERO, Vec3::ZERO);
    ball.set_morph_targets(positions.iter().map(swell).collect());
    ball.set_morph_target_names(vec!["Swell".into()]);
    builder.with_rigid_part("ball", ball, material, 1)
}

#[test]
fn a_rigid_part_has_levels_and_morphs_also_when_it_is_worn() {
    let mut test = Test::drawing();
    let blue = test.add_material(Color::srgb(0.0, 0.0, 1.0));
    let bare = CharacterBuilder::new("stalk", joints());
    let whole = with_swelling_ball(bare.clone(), blue).build().unwrap();
    assert!(whole.triangles().count() > 1);
    let whole: Handle<CharacterAsset> = test.world_mut().add_asset(whole);
    let character = test.spawn(Character(whole.clone()));
    let small = test.settled_picture();
    test.animator(character).set_morph("Swell", 1.0);
    let swollen = test.picture();
    assert_differs(&swollen, &small, "it swells");
    test.entity(character).despawn();

    let bare = test.world_mut().add_asset(bare.build().unwrap());
    let wearer = test.spawn((Character(bare), Outfit::default().with(whole)));
    assert_same(&test.settled_picture(), &small, "worn");
    test.animator(wearer).set_morph("Swell", 1.0);
    assert_same(&test.picture(), &swollen, "worn and swollen");
    test.entity(wearer).insert(Instanced);
    assert_same(&test.picture(), &swollen, "instanced");
}

#[test]
fn what_is_wrong_is_named() {
    let builder = || CharacterBuilder::new("limb", joints());
    let with_mesh = |mesh: Mesh| builder().with_part("strip", mesh, default());
    let with_weights = |weights: Vec<[f32; 4]>| {
        with_mesh(strip().with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights))
    };
    let mut stray = ClipCurves::new("Stray");
    stray.joints.entry(7).or_default();

    for (builder, cause) in [
        (
            CharacterBuilder::new("limb", []),
            "The skeleton of limb cannot be built",
        ),
        (
            with_mesh(Sphere::new(1.0).into()),
            r#"The part "strip" of limb cannot be used: its mesh has no joint"#,
        ),
        (
            with_mesh(strip().with_inserted_indices(Indices::U16(vec![0, 1, 6]))),
            "past its last vertex",
        ),
        (with_mesh(strip().translated_by(Vec3::NAN)), "NaN"),
        (with_weights(vec![[0.0; 4]; 6]), "a vertex has the weights"),
        (
            with_weights(vec![[1.0; 4]; 6]),
            "uses joint 9 of a skin that has 2",
        ),
        (with_weights(vec![[1.0; 4]; 5]), "Vertex_JointWeight"),
        (
            builder().with_rigid_part("ball", Sphere::new(1.0), default(), 2),
            "its skin has joint 2",
        ),
        (
            builder().with_skinned_part("strip", strip(), default(), []),
            "a skin that has 0",
        ),
        (
            builder().with_clip(stray),
            r#"The clip "Stray" of limb cannot be used: index 7"#,
        ),
        (
            builder().with_animation_clip("Bend", bend_as_bevys(&[&["tail"]])),
            "none of its targets",
        ),
    ] {
        assert_mentions(&builder.build().unwrap_err(), cause);
    }
}
