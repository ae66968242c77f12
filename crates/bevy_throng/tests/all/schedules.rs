//! The order of the plugin's systems.

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::prelude::*;

use crate::harness::*;

#[test]
fn our_systems_have_one_order() {
    let mut test = Test::new(MinimalPlugins.build().add(AssetPlugin::default()), |app| {
        app.configure_schedules(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..default()
        });
        app.edit_schedule(First, |first| _ = first.set_build_settings(default()));
    });
    test.frames(1);
    let schedules = test.world().resource::<Schedules>();
    assert!(
        schedules
            .get(PostUpdate)
            .unwrap()
            .graph()
            .conflicting_systems()
            .is_empty()
    );
}
