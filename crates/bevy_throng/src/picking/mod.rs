//! A back end for `bevy_picking`. Pointers hit characters through [`HitTests`], and the members of
//! `crowds` through the GPU.

mod crowds;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::picking::backend::prelude::*;
use bevy::picking::backend::ray::RayId;
use bevy::prelude::*;

use crate::hit::HitTests;
use crate::instanced::InstancedProxy;
use crate::mesh::CharacterPart;
use crate::schedule::ThrongSystems;

/// Lets pointers hit characters and crowds, so that `On<Pointer<Click>>` and Bevy's other pointer
/// events work on them. Needs the `picking` feature.
///
/// An event's `hit.extra_as::<Hit>()` gives the bone of a character, and `hit.extra_as::<MemberHit>()`
/// the member of a crowd. Bevy's `Pickable` works as usual.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ThrongPickingPlugin {}

/// The settings of [`ThrongPickingPlugin`].
#[derive(Resource, Clone, Debug, Default, Reflect)]
#[reflect(Resource, Clone, Debug, Default)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct ThrongPickingSettings {
    /// Picks characters by their triangles, and not by their hit shapes.
    pub exact: bool,
    /// Picks only the characters and crowds that have a `Pickable`.
    pub require_pickable: bool,
}

impl Plugin for ThrongPickingPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<ThrongPickingSettings>()
            .init_resource::<ThrongPickingSettings>()
            .init_resource::<crowds::CrowdRays>()
            .add_observer(ignore_bind_pose)
            .add_observer(crowds::take_answer)
            .add_systems(
                PreUpdate,
                // A pointer aims at the pose that is on the screen, which is the last frame's.
                (pick_characters, crowds::pick_members)
                    .chain()
                    .in_set(PickingSystems::Backend)
                    .before(ThrongSystems::Advance),
            );
    }
}

/// Bevy's own mesh picking would hit these meshes as they were bound, and not as they are posed.
fn ignore_bind_pose(added: On<Add, (CharacterPart, InstancedProxy)>, mut commands: Commands) {
    commands.entity(added.entity).try_insert(Pickable::IGNORE);
}

/// Says what each pointer's ray may hit.
#[derive(SystemParam)]
struct PickingRules<'w, 's> {
    cameras: Query<'w, 's, (&'static Camera, Option<&'static RenderLayers>), With<Camera3d>>,
    targets: Query<
        'w,
        's,
        (
            &'static InheritedVisibility,
            Option<&'static RenderLayers>,
            Option<&'static Pickable>,
        ),
    >,
    settings: Res<'w, ThrongPickingSettings>,
}

impl PickingRules<'_, '_> {
    /// The order of the ray's hits among those of other back ends. `None` if its camera is not 3D.
    fn order(&self, ray: RayId) -> Option<f32> {
        let (camera, _) = self.cameras.get(ray.camera).ok()?;
        Some(camera.order as f32)
    }

    fn can_hit(&self, ray: RayId, entity: Entity) -> bool {
        let (Ok((_, camera_layers)), Ok((visibility, layers, pickable))) =
            (self.cameras.get(ray.camera), self.targets.get(entity))
        else {
            return false;
        };
        let is_pickable = match pickable {
            Some(pickable) => pickable.is_hoverable || pickable.should_block_lower,
            None => !self.settings.require_pickable,
        };
        let shares_layer = camera_layers
            .unwrap_or_default()
            .intersects(layers.unwrap_or_default());
        is_pickable && shares_layer && visibility.get()
    }

    /// Whether a hit on this entity hides what is behind it.
    fn blocks(&self, entity: Entity) -> bool {
        let pickable = self
            .targets
            .get(entity)
            .ok()
            .and_then(|(.., pickable)| pickable);
        pickable.is_none_or(|pickable| pickable.should_block_lower)
    }
}

fn pick_characters(
    rays: Res<RayMap>,
    rules: PickingRules,
    mut hit_tests: HitTests,
    mut output: MessageWriter<PointerHits>,
) {
    for (&id, &ray) in rays.iter() {
        let Some(order) = rules.order(id) else {
            continue;
        };

        // Each round finds the next character, until one hides the rest.
        let mut picks: Vec<(Entity, HitData)> = Vec::new();
        while picks.last().is_none_or(|&(last, _)| !rules.blocks(last)) {
            let is_new = |character| picks.iter().all(|&(picked, _)| picked != character);
            let filter = |character| rules.can_hit(id, character) && is_new(character);
            let hit = if rules.settings.exact {
                hit_tests.cast_ray_exact(ray, f32::MAX, filter)
            } else {
                hit_tests.cast_ray(ray, f32::MAX, filter)
            };
            let Some(hit) = hit else {
                break;
            };
            let character = hit.character;
            let data = HitData::new_with_extra(
                id.camera,
                hit.distance,
                Some(hit.point),
                Some(hit.normal),
                hit,
            );
            picks.push((character, data));
        }
        if !picks.is_empty() {
            output.write(PointerHits::new(id.pointer, picks, order));
        }
    }
}
