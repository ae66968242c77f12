//! Spring bones in an app. The motion itself is tested with the kernel.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{FullDetail, Wind};
use throng_testing::other_formats;

use crate::harness::*;

fn swinging_cape() -> SpringBones {
    let cape = SpringChain::below("cape_1")
        .with_stiffness(5.0)
        .with_drag(8.0);
    SpringBones::default().with(cape)
}

impl Test {
    /// A drawing app with a strong wind across the picture.
    fn windy() -> Self {
        let mut test = Self::drawing();
        test.insert_resource(Wind(Vec3::X * 6.0));
        test
    }

    fn spawn_caped(&mut self, components: impl Bundle) -> Entity {
        let cape = Outfit::default().with(self.load("cape.glb"));
        self.spawn_squire((frozen_at("Idle", 0.0), cape, components))
    }

    /// A picture once the springs have had time to come to rest.
    fn picture_at_rest(&mut self) -> image::RgbImage {
        self.frames(110);
        self.picture()
    }
}

#[test]
fn a_cape_blows_alike_in_every_way_of_drawing() {
    let mut test = Test::windy();
    let character = test.spawn_caped(());
    let hanging = test.settled_picture();
    test.entity(character).insert(swinging_cape());
    let blown = test.picture_at_rest();
    assert_differs(&blown, &hanging, "in the wind");

    test.use_backend(AnimationBackend::Cpu);
    assert_same(&test.picture_at_rest(), &blown, "on the CPU");
    test.entity(character).insert(Instanced);
    assert_same(&test.picture_at_rest(), &blown, "instanced, on the CPU");
    test.use_backend(AnimationBackend::Gpu);
    assert_same(&test.picture_at_rest(), &blown, "instanced");

    // Changing a setting does not start the bones again.
    test.get_mut::<SpringBones>(character)
        .set_wind(Some(Vec3::X * 6.001));
    assert_same(&test.picture(), &blown, "with its own wind");

    test.entity(character).remove::<SpringBones>();
    assert_same(&test.picture(), &hanging, "instanced, without springs");
    test.entity(character)
        .remove::<Instanced>()
        .insert(swinging_cape());
    test.frames(20);
    test.entity(character).remove::<SpringBones>();
    assert_same(&test.picture(), &hanging, "without springs");
}

#[test]
fn a_distant_character_skips_its_springs() {
    let mut test = Test::windy();
    let character = test.spawn_caped(());
    let hanging = test.settled_picture();
    test.world_mut()
        .resource_mut::<DetailSettings>()
        .spring_pixels = 1000.0;
    test.entity(character).insert(swinging_cape());
    test.frames(10);
    assert_eq!(test.stats().characters(AnimationBackend::Gpu), 0);
    assert_same(&test.picture(), &hanging, "too small to swing");

    test.entity(character).insert(FullDetail);
    test.frames(30);
    assert_differs(&test.picture(), &hanging, "at full detail");
}

#[test]
fn a_wrong_chain_is_refused_and_the_others_swing() {
    let mut test = Test::windy();
    test.record_events::<RequestRefused>();
    let springs = swinging_cape()
        .with(SpringChain::below("plume_3"))
        .with(SpringChain::below("plume_1").with_damping(-1.0));
    let character = test.spawn_caped((springs, TrackedBones::new(["cape_3"])));
    let refusals = test.take_events::<RequestRefused>();
    assert_eq!(refusals.len(), 2);
    assert_mentions(&refusals[0].error, "no bone \"plume_3\"");
    assert_mentions(&refusals[1].error, "spring chain is negative");

    // A tracked bone has the swing, and a query does not.
    test.frames(30);
    let tracked = test.get::<BoneReadback>(character).get(0).unwrap();
    assert!(tracked.translation().x > 0.3, "{tracked:?}");
    assert!(test.position(character, "cape_3").x.abs() < 0.05);
}

#[test]
fn an_avatar_swings_as_its_file_says_unless_it_is_told_not_to() {
    let Some(folder) = other_formats() else {
        return;
    };
    let mut test = Test::server();
    test.insert_resource(Wind(Vec3::X * 6.0));
    let model = test.load(folder.join("godette/Godette_vrm_v4.vrm"));
    let character = test.spawn((Character(model), TrackedBones::new(["Ribbon_end"])));
    let swing = |test: &mut Test| {
        test.frames(30);
        let tracked = test.get::<BoneReadback>(character).get(0).unwrap();
        tracked
            .translation()
            .distance(test.position(character, "Ribbon_end"))
    };
    assert!(swing(&mut test) > 0.02);
    test.entity(character).insert(SpringBones::none());
    assert!(swing(&mut test) < 1e-5);
}
