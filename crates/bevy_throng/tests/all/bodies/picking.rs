//! Pointer events on characters and crowds.

use bevy::picking::pointer::{Location, PointerAction, PointerId, PointerInput, PointerLocation};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{Hit, MemberHit, RayAnswered, ThrongPickingPlugin};

use crate::harness::*;

const POINTER: PointerId = PointerId::Touch(7);
const HEAD: Vec3 = Vec3::new(0.0, 1.55, 0.0);

impl Test {
    fn picking() -> Self {
        let mut test = Self::drawing_with(plugins(default()), |app| {
            app.add_plugins(ThrongPickingPlugin::default());
        });
        test.look_from(Vec3::new(0.0, 1.55, 4.0), HEAD);
        // Bevy casts no rays in an app that has no window.
        test.spawn(bevy::window::PrimaryWindow);
        test.spawn((POINTER, PointerLocation::default()));
        test.record_events::<Pointer<Click>>();
        test
    }

    /// Rests the pointer on a point of the world, and clicks. Returns the events that this gives.
    fn click_on(&mut self, point: Vec3) -> Vec<Pointer<Click>> {
        self.frames(2);
        let camera = self.get::<Camera>(self.camera);
        let location = Location {
            target: self.offscreen().target().normalize(None).unwrap(),
            position: camera
                .world_to_viewport(self.get(self.camera), point)
                .unwrap(),
        };
        let button = PointerButton::Primary;
        let moved = PointerAction::Move { delta: Vec2::ONE };
        for action in [
            moved,
            PointerAction::Press(button),
            PointerAction::Release(button),
        ] {
            self.world_mut()
                .write_message(PointerInput::new(POINTER, location.clone(), action));
            self.frames(6);
        }
        self.take_events()
    }
}

#[test]
fn a_click_reaches_the_nearest_character_that_can_be_picked() {
    let mut test = Test::picking();
    let front = test.spawn_squire(());
    let behind = test.spawn_squire((Instanced, Transform::from_xyz(0.0, 0.0, -2.0)));
    let clicked = |test: &mut Test| -> Vec<Entity> {
        let mut entities: Vec<Entity> = test
            .click_on(HEAD)
            .iter()
            .map(|click| click.entity)
            .collect();
        entities.sort_by_key(|&entity| entity != front);
        entities
    };

    let click = test.click_on(HEAD).remove(0);
    assert_eq!(click.entity, front);
    assert_eq!(click.hit.extra_as::<Hit>().unwrap().bone_name, "head");
    assert!(click.hit.position.unwrap().distance(HEAD) < 0.25);
    assert!(test.click_on(HEAD + Vec3::X).is_empty());

    test.entity(front).insert(Pickable::IGNORE);
    assert_eq!(clicked(&mut test), [behind]);
    test.get_mut::<Pickable>(front).is_hoverable = true;
    assert_eq!(clicked(&mut test), [front, behind]);
    test.entity(front)
        .remove::<Pickable>()
        .insert(Visibility::Hidden);
    assert_eq!(clicked(&mut test), [behind]);
}

#[test]
fn a_click_on_a_crowd_tells_the_member() {
    let mut test = Test::picking();
    test.record_events::<RayAnswered>();
    let mut crowd = Crowd::new(test.load(squire()));
    let members = crowd.add_all([-1.0, 0.0, 1.0].map(|x| Member::at(Vec3::X * x)));
    let crowd = test.spawn(crowd);
    test.frames(4);

    let click = test.click_on(HEAD + Vec3::X).remove(0);
    assert_eq!(click.entity, crowd);
    assert_eq!(
        click.hit.extra_as::<MemberHit>().unwrap().member,
        members[2]
    );
    assert!(test.click_on(HEAD + Vec3::X * 0.5).is_empty());
    assert!(test.take_events::<RayAnswered>().is_empty());

    let in_front = test.spawn_squire(Transform::from_xyz(0.0, 0.0, 1.0));
    assert_eq!(test.click_on(HEAD)[0].entity, in_front);
}
