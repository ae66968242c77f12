//! What the player can do: select a red soldier, and have him shoot at a blue one.

use bevy::color::palettes::css::GOLD;
use bevy::prelude::*;
use bevy_throng::Hit;
use bevy_throng::humanoid::Role;
use bevy_throng::prelude::*;
use throng_stage::Caption;

use crate::armies::{Field, Soldier, Team};
use crate::combat::Struck;

/// How far he can shoot, in metres.
const RANGE: f32 = 20.0;
const BODY_DAMAGE: f32 = 4.0;
const HEAD_DAMAGE: f32 = 20.0;

/// The soldier who is selected. He may have fallen since.
#[derive(Resource, Default)]
struct Selected(Option<Entity>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Selected>();
    app.add_systems(Update, (mark_selected, show_score));
    app.add_observer(select_or_shoot);
}

fn select_or_shoot(
    click: On<Pointer<Click>>,
    soldiers: Query<(&Soldier, &Transform, &Animator)>,
    field: Res<Field>,
    mut selected: ResMut<Selected>,
    mut commands: Commands,
) {
    let Ok((clicked, _, animator)) = soldiers.get(click.entity) else {
        return;
    };
    if clicked.team == Team::Red {
        selected.0 = Some(click.entity);
        return;
    }
    let shooter = selected.0.and_then(|shooter| soldiers.get(shooter).ok());
    let (Some((_, place, _)), Some(hit)) = (shooter, click.hit.extra_as::<Hit>()) else {
        return;
    };
    if field.is_decided() || place.translation.distance(hit.point) > RANGE {
        return;
    }

    let model = animator.model();
    let is_head = model.and_then(|model| model.bone_with_role(Role::Head)) == Some(hit.bone);
    commands.trigger(Struck {
        entity: click.entity,
        damage: if is_head { HEAD_DAMAGE } else { BODY_DAMAGE },
        point: hit.point,
    });
}

/// Draws a ring round his feet, and another as far as he can shoot.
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
    let advice = match (field.is_decided(), red > blue) {
        (false, _) => "Click on a red soldier, and then on a blue one to shoot. Aim for the head.",
        (true, true) => "You have won.",
        (true, false) => "Blue holds the field.",
    };
    caption.0 = format!("Red {red}, blue {blue}. {advice}");
}
