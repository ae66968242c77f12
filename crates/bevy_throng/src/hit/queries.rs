//! The system parameter through which a game tests rays and spheres against characters.

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::math::FloatOrd;
use bevy::math::bounding::RayCast3d;
use bevy::prelude::*;
use smol_str::SmolStr;
use throng_core::backend::{self, SurfacePoint};
use throng_core::{BoneId, Capsule, Evaluator, Model, Pose};

use super::box_tree::{Search, Surface};
use super::index::HitIndex;
use super::target::{Target, TargetItem};
use crate::asset::HitShape;
use crate::pose::Bones;

/// Tests rays and spheres against the posed bodies of characters, at once and on the CPU.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// fn shoot(mut hits: HitTests, shooter: Single<(Entity, &GlobalTransform), With<Camera>>) {
///     let (shooter, place) = *shooter;
///     let ray = Ray3d::new(place.translation(), place.forward());
///     if let Some(hit) = hits.cast_ray(ray, 100.0, |character| character != shooter) {
///         info!("{} is hit on the {}", hit.character, hit.bone_name);
///     }
/// }
/// ```
///
/// It works off screen and with no renderer. Each test takes a `filter`, which says whether a
/// character can be hit. The first test in each run of a system notes where everyone is, so make a
/// frame's tests in one system. One who is moved later in that run may be missed.
///
/// It reads what [`Bones`] does. To write an `Animator` or a `Transform` in the same system, use a
/// `ParamSet` or `Commands`.
#[derive(SystemParam)]
pub struct HitTests<'w, 's> {
    targets: Query<'w, 's, Target>,
    bones: Bones<'w, 's>,
    index: Local<'s, HitIndex>,
    ticks: SystemChangeTick,
}

/// Where a test meets a character.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The character.
    pub character: Entity,
    /// The bone whose shape it is.
    pub bone: BoneId,
    /// That bone's name.
    pub bone_name: SmolStr,
    /// The place on the body, in the world.
    pub point: Vec3,
    /// The unit vector that points out of the body there.
    pub normal: Vec3,
    /// How far the ray or the sphere has gone. For an overlap, how far the body is from the centre.
    /// It is zero for a test that starts inside a hit shape.
    pub distance: f32,
}

/// One character, evaluated for a test.
struct PosedTarget<'a, 'w, 's> {
    target: &'a TargetItem<'w, 's>,
    model: &'a Model,
    pose: Pose<'a>,
}

impl HitTests<'_, '_> {
    /// The first hit shape on a ray, within `max_distance`.
    pub fn cast_ray(
        &mut self,
        ray: Ray3d,
        max_distance: f32,
        filter: impl Fn(Entity) -> bool,
    ) -> Option<Hit> {
        self.cast_sphere(ray, 0.0, max_distance, filter)
    }

    /// The first hit shape that a sphere touches as its centre moves along a ray, within `max_distance`.
    pub fn cast_sphere(
        &mut self,
        ray: Ray3d,
        radius: f32,
        max_distance: f32,
        filter: impl Fn(Entity) -> bool,
    ) -> Option<Hit> {
        let search = self.search(ray, radius, max_distance, Surface::Shapes)?;
        self.first_hit(search, max_distance, |tests, character| {
            if !filter(character) || tests.is_sure_miss(character, ray, radius) {
                return None;
            }
            tests.with_pose(character, |posed| posed.cast_sphere(ray, radius))
        })
    }

    /// Like [`Self::cast_ray`], but on the triangles of the full mesh, with its morph targets. It
    /// skins each character whose bounds the ray enters, which takes a hundred times as long. A
    /// triangle is hit from either side, and its normal faces the ray.
    pub fn cast_ray_exact(
        &mut self,
        ray: Ray3d,
        max_distance: f32,
        filter: impl Fn(Entity) -> bool,
    ) -> Option<Hit> {
        let search = self.search(ray, 0.0, max_distance, Surface::Triangles)?;
        self.first_hit(search, max_distance, |tests, character| {
            if !filter(character) {
                return None;
            }
            tests.with_pose(character, |posed| posed.cast_at_triangles(ray))
        })
    }

    /// A hit for each character that a sphere touches, on the shape that is nearest to its centre.
    /// The nearest character comes first.
    pub fn overlap_sphere(
        &mut self,
        centre: Vec3,
        radius: f32,
        filter: impl Fn(Entity) -> bool,
    ) -> Vec<Hit> {
        let mut hits = Vec::new();
        // An overlap is a cast of no length, in any direction.
        let ray = Ray3d::new(centre, Dir3::X);
        let Some(mut search) = self.search(ray, radius, 0.0, Surface::Shapes) else {
            return hits;
        };
        while let Some(character) = self.index.tree.next_within(&mut search, 0.0) {
            if filter(character) {
                let nearest = self.with_pose(character, |posed| posed.nearest_to(centre));
                hits.extend(nearest.filter(|hit| hit.distance <= radius));
            }
        }
        hits.sort_by_key(Hit::rank);
        hits
    }

    /// A character's hit shapes as they are now, in the world. There are none until it has loaded.
    pub fn shapes(&self, character: Entity) -> Vec<HitShape> {
        let mut shapes = Vec::new();
        self.with_pose(character, |posed| {
            posed.for_each_shape(|joint, capsule| {
                shapes.push(HitShape::new(posed.model, joint, capsule))
            });
            Some(())
        });
        shapes
    }

    /// Starts to look for those whose bounds a sphere touches along a ray. `None` if a number is wrong.
    fn search(
        &mut self,
        ray: Ray3d,
        radius: f32,
        max_distance: f32,
        surface: Surface,
    ) -> Option<Search> {
        let is_valid = ray.origin.is_finite() && radius >= 0.0 && max_distance >= 0.0;
        if !is_valid {
            return None;
        }
        self.index
            .update(&self.targets, &self.bones, self.ticks.this_run());
        let ray = RayCast3d::from_ray(ray, max_distance);
        Some(self.index.tree.search(ray, radius, surface))
    }

    /// Tests those that the search finds, until the rest are further away than a hit.
    fn first_hit(
        &mut self,
        mut search: Search,
        max_distance: f32,
        test: impl Fn(&mut Self, Entity) -> Option<Hit>,
    ) -> Option<Hit> {
        let mut first: Option<Hit> = None;
        let mut limit = max_distance;
        while let Some(character) = self.index.tree.next_within(&mut search, limit) {
            if let Some(hit) = test(self, character).filter(|hit| hit.distance <= limit)
                && first.as_ref().is_none_or(|first| hit.rank() < first.rank())
            {
                limit = hit.distance;
                first = Some(hit);
            }
        }
        first
    }

    fn is_sure_miss(&mut self, character: Entity, ray: Ray3d, radius: f32) -> bool {
        let Ok(target) = self.targets.get(character) else {
            return true;
        };
        let world_from_character = target.world_from_character(&self.bones);
        self.index
            .swept
            .is_sure_miss(&target, world_from_character, ray, radius)
    }

    /// `None` for an entity that is no character, or has not loaded.
    fn with_pose<R>(
        &self,
        character: Entity,
        work: impl FnOnce(&PosedTarget) -> Option<R>,
    ) -> Option<R> {
        let target = self.targets.get(character).ok()?;
        let world_from_character = target.world_from_character(&self.bones);
        let (model, program) = target
            .body
            .loaded
            .program(&target.animator, world_from_character)?;
        Evaluator::with_shared(|evaluator| {
            work(&PosedTarget {
                target: &target,
                model,
                pose: evaluator.evaluate(&program),
            })
        })
    }
}

impl Hit {
    /// Nearer hits come first. The order of a search depends on the threads, so ties go by entity.
    fn rank(&self) -> (FloatOrd, Entity) {
        (FloatOrd(self.distance), self.character)
    }
}

impl PosedTarget<'_, '_, '_> {
    /// Passes on each capsule in the world, with its joint.
    fn for_each_shape(&self, mut take: impl FnMut(usize, Capsule)) {
        self.target
            .body
            .for_each_shape(self.model, |joint, capsule| {
                take(
                    joint,
                    capsule.transformed(self.pose.world_from_joint(joint)),
                );
            });
    }

    /// The shape for which `measure` is least, with its joint and that measure.
    fn nearest_shape(
        &self,
        measure: impl Fn(&Capsule) -> Option<f32>,
    ) -> Option<(usize, Capsule, f32)> {
        let mut nearest = None;
        let mut least = f32::INFINITY;
        self.for_each_shape(|joint, capsule| {
            if let Some(distance) = measure(&capsule).filter(|&distance| distance < least) {
                least = distance;
                nearest = Some((joint, capsule, distance));
            }
        });
        nearest
    }

    fn cast_sphere(&self, ray: Ray3d, radius: f32) -> Option<Hit> {
        let cast_at = |capsule: &Capsule| capsule.cast(ray.origin, *ray.direction, radius);
        let (joint, capsule, distance) = self.nearest_shape(cast_at)?;
        let SurfacePoint { point, normal, .. } =
            capsule.nearest_on_surface(ray.get_point(distance), -*ray.direction);
        Some(self.hit(joint, point, normal, distance))
    }

    fn nearest_to(&self, centre: Vec3) -> Option<Hit> {
        let surface_of = |capsule: &Capsule| capsule.nearest_on_surface(centre, Vec3::Y);
        let (joint, capsule, distance) =
            self.nearest_shape(|capsule| Some(surface_of(capsule).distance))?;
        let SurfacePoint { point, normal, .. } = surface_of(&capsule);
        Some(self.hit(joint, point, normal, distance.max(0.0)))
    }

    fn cast_at_triangles(&self, ray: Ray3d) -> Option<Hit> {
        let morph_weights: Vec<f32> = self.target.animator.morph_weights().collect();
        let hit = self
            .target
            .body
            .cast_at_triangles(&self.pose, &morph_weights, ray)?;
        Some(self.hit(
            hit.joint,
            ray.get_point(hit.distance),
            hit.normal,
            hit.distance,
        ))
    }

    fn hit(&self, joint: usize, point: Vec3, normal: Vec3, distance: f32) -> Hit {
        Hit {
            character: self.target.entity,
            bone: backend::bone_at(self.model, joint),
            bone_name: self.model.rig().joints()[joint].name.as_str().into(),
            point,
            normal,
            distance,
        }
    }
}
