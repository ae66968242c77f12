//! What the player can do: select a red soldier, and have him throw a stone at a blue one.

use bevy::color::palettes::css::GOLD;
use bevy::prelude::*;
use bevy_throng::Hit;
use bevy_throng::prelude::*;
use throng_stage::Caption;

use crate::armies::{Field, Soldier, Team};
use crate::combat::Struck;

/// How far he can throw, in metres.
const RANGE: f32 = 20.0;
const BODY_DAMAGE: f32 = 4.0;
const HEAD_DAMAGE: f32 = 20.0;

/// The soldier who is selected. He may have fallen since.
#[derive(Resource, Default)]
struct Selected(Option<Entity>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Selected>();
    app.add_systems(Update, (mark_selected, show_score));
    app.add_observer(select_or_throw);
}

fn select_or_throw(
    click: On<Pointer<Click>>,
    mut soldiers: Query<(&Soldier, &Transform, &mut Animator)>,
    mut selected: ResMut<Selected>,
    mut commands: Commands,
) {
    let (Ok((clicked, ..)), Some(hit)) = (soldiers.get(click.entity), click.hit.extra_as::<Hit>())
    else {
        return;
    };
    if clicked.team == Team::Red {
        selected.0 = Some(click.entity);
        return;
    }

    let Some((_, place, mut animator)) = selected
        .0
        .and_then(|thrower| soldiers.get_mut(thrower).ok())
    else {
        return;
    };
    if place.translation.distance(hit.point) > RANGE || animator.state() == Some("Attack") {
        return;
    }
    animator.fire("attack");
    // The three skeletons name it `head`, `Head` and `mixamorig:Head`.
    let is_head = hit.bone_name.to_lowercase().ends_with("head");
    commands.trigger(Struck {
        entity: click.entity,
        damage: if is_head { HEAD_DAMAGE } else { BODY_DAMAGE },
        point: hit.point,
    });
}

/// Draws a ring round his feet, and another as far as he can throw.
fn mark_selected(
    selected: Res<Selected>,
    soldiers: Query<&Transform, With<Soldier>>,
    mut gizmos: Gizmos,
) {
    if let Some(place) = selected.0.and_then(|soldier| soldiers.get(soldier).ok()) {
        let on_ground = Isometry3d::new(
            place.translation + Vec3::Y * 0.05,
            Quat::from_rotation_arc(Vec3::Z, Vec3::Y),
        );
        gizmos.circle(on_ground, 0.6, GOLD);
        gizmos.circle(on_ground, RANGE, GOLD).resolution(96);
    }
}

fn show_score(field: Res<Field>, mut caption: Single<&mut Text, With<Caption>>) {
    if !field.is_changed() {
        return;
    }
    let [red, blue] = Team::BOTH.map(|team| field.survivors(team));
    let is_over = field
        .lanes
        .iter()
        .all(|lane| lane.iter().any(|column| column.is_empty()));
    let advice = match (is_over, red > blue) {
        (false, _) => {
            "Click on a red soldier, and then on a blue one to throw a stone. Aim for the head."
        }
        (true, true) => "You have won.",
        (true, false) => "Blue holds the field.",
    };
    caption.0 = format!("Red {red}, blue {blue}. {advice}");
}
