//! The order of the plugin's systems. Two systems are ambiguous when one writes what the other
//! uses and nothing orders them, so that the result may differ from run to run.

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::RenderApp;

use bevy_throng::ThrongPlugin;

use crate::devices::plugins_without_gpu_preprocessing;
use crate::harness::*;

/// These systems of Bevy's take the whole world, so they are ambiguous with whatever is not ordered
/// against them. They only choose pipelines, and use nothing that the plugin writes. Waiting for
/// them would keep the upload from running beside Bevy's own work.
const BEVYS_EXCLUSIVE_SYSTEMS: [&str; 3] = [
    "::specialize_material_meshes",
    "::specialize_prepass_material_meshes",
    "::specialize_shadows",
];

#[test]
fn our_systems_have_one_order() {
    let mut test = Test::new(MinimalPlugins.build().add(AssetPlugin::default()), |app| {
        app.configure_schedules(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..default()
        });
        // The plugin has no system here, and Bevy's own are ambiguous.
        app.edit_schedule(First, |first| {
            first.set_build_settings(default());
        });
    });
    test.frames(1);
    let schedules = test.world().resource::<Schedules>();
    let post_update = schedules.get(PostUpdate).unwrap();
    assert!(post_update.graph().conflicting_systems().is_empty());
}

#[test]
fn with_a_renderer_our_systems_have_one_order_among_themselves() {
    let test = Test::drawing();
    let ambiguities = Ambiguities::of(test.world());
    assert!(ambiguities.schedules.contains(&"PostUpdate".to_string()));
    assert_none(&ambiguities.between_ours);
}

#[test]
fn at_a_fixed_step_they_have_too() {
    let plugin = ThrongPlugin::default().with_fixed_step();
    let test = Test::drawing_with_plugin(plugins(default()), plugin, |_| {});
    let ambiguities = Ambiguities::of(test.world());
    assert!(
        ambiguities
            .schedules
            .contains(&"FixedPostUpdate".to_string())
    );
    assert_none(&ambiguities.between_ours);
}

#[test]
fn our_render_systems_have_one_order_among_themselves_and_with_bevys() {
    // The plugin has other render systems where Bevy's GPU mesh preprocessing is off.
    for plugins in [plugins(default()), plugins_without_gpu_preprocessing()] {
        let test = Test::drawing_with(plugins, |_| {});
        let ambiguities = Ambiguities::of(test.sub_app(RenderApp).world());
        let expected = [
            "Core3d",
            "ExtractSchedule",
            "Render",
            "RenderGraph",
            "RenderStartup",
        ];
        assert_eq!(ambiguities.schedules, expected);
        assert_none(&ambiguities.between_ours);
        assert_none(&ambiguities.with_bevys);
    }
}

/// Whether a system is one of [`BEVYS_EXCLUSIVE_SYSTEMS`], or was added by these tests.
fn is_exempt(system_name: &str) -> bool {
    let mut known = BEVYS_EXCLUSIVE_SYSTEMS.iter();
    let is_of_tests = system_name.starts_with(concat!(env!("CARGO_CRATE_NAME"), "::"));
    is_of_tests || known.any(|suffix| system_name.ends_with(suffix))
}

#[track_caller]
fn assert_none(ambiguities: &[String]) {
    assert!(ambiguities.is_empty(), "{}", ambiguities.join("\n"));
}

/// The ambiguities in a world's schedules that involve a system of the plugin.
#[derive(Default)]
struct Ambiguities {
    /// The names of the schedules that have any system of the plugin, sorted.
    schedules: Vec<String>,
    between_ours: Vec<String>,
    with_bevys: Vec<String>,
}

impl Ambiguities {
    fn of(world: &World) -> Self {
        let mut ambiguities = Self::default();
        for (_, schedule) in world.resource::<Schedules>().iter() {
            ambiguities.add(schedule, world);
        }
        ambiguities.schedules.sort();
        ambiguities
    }

    fn add(&mut self, schedule: &Schedule, world: &World) {
        // A schedule that has never run has no order yet.
        let Ok(systems) = schedule.systems() else {
            return;
        };
        let names: HashMap<_, _> = systems
            .map(|(key, system)| (key, system.name().to_string()))
            .collect();
        let is_ours = |name: &String| name.starts_with("bevy_throng::");
        let label = format!("{:?}", schedule.label());
        if names.values().any(is_ours) {
            self.schedules.push(label.clone());
        }

        for (first, second, contested) in schedule.graph().conflicting_systems().iter() {
            let (first, second) = (&names[first], &names[second]);
            if is_exempt(first) || is_exempt(second) {
                continue;
            }
            let contested: Vec<_> = contested
                .iter()
                .filter_map(|&id| world.components().get_name(id))
                .map(|name| name.shortname().to_string())
                .collect();
            let ambiguity = format!("{label}: {first} and {second}, over {contested:?}");
            if is_ours(first) && is_ours(second) {
                self.between_ours.push(ambiguity);
            } else if is_ours(first) || is_ours(second) {
                self.with_bevys.push(ambiguity);
            }
        }
    }
}
