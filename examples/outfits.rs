//! Shows how to dress one body in parts from other files, and change them as it plays.
//!
//! The hats are rigid and the armour is skinned. The cape brings three bones that the squire lacks,
//! and a clip that moves them.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_throng::prelude::*;
use throng_stage::Scenery;

/// Holding the files keeps them loaded, so that a change shows in the same frame.
#[derive(Resource)]
struct Clothes {
    hats: Handle<CharacterAsset>,
    armour: Handle<CharacterAsset>,
    cape: Handle<CharacterAsset>,
}

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "Hats, armour and a cape from three other files, changed every second.",
            distance: 6.0,
        })
        .add_systems(Startup, spawn)
        .add_systems(Update, change.run_if(on_timer(Duration::from_secs(1))))
        .run();
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let clothes = Clothes {
        hats: assets.load("hats.glb"),
        armour: assets.load("armour.glb"),
        cape: assets.load("cape.glb"),
    };
    for (x, yaw) in [(-1.8, 1.9), (-0.6, 0.8), (0.6, 0.0), (1.8, -1.2)] {
        // "Flutter" keys only the cape's bones, so a layer plays it over the walk.
        let mut animator = Animator::playing("Walk");
        animator.add_clips(clothes.cape.clone(), BoneLengths::Keep);
        animator
            .layer(1)
            .set_additive(Additive::RestPose)
            .play("Flutter");
        commands.spawn((
            Character(assets.load("squire.glb")),
            animator,
            HiddenParts::new(["Helmet"]),
            random_outfit(&clothes),
            Transform::from_xyz(x, 0.0, 0.0).with_rotation(Quat::from_rotation_y(yaw)),
        ));
    }
    commands.insert_resource(clothes);
}

fn change(mut outfits: Query<&mut Outfit>, clothes: Res<Clothes>) {
    for mut outfit in &mut outfits {
        *outfit = random_outfit(&clothes);
    }
}

fn random_outfit(clothes: &Clothes) -> Outfit {
    let hat = fastrand::choice(["WizardHat", "Crown"]);
    let mut outfit = Outfit::default().with_parts(clothes.hats.clone(), hat);
    if fastrand::bool() {
        outfit.wear(clothes.armour.clone());
    }
    if fastrand::bool() {
        outfit.wear(clothes.cape.clone());
    }
    outfit
}
