//! Tells Bevy what it needs before it checks visibility: bounds, meshes and morph weights.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::RenderLayers;
use bevy::math::Affine3A;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;
use bevy::utils::Parallel;
use throng_core::{Program, backend};
use throng_gpu::Stage;

use crate::animator::Animator;
use crate::detail::{DetailSettings, Eye, FullDetail, Pressure, choose_level};
use crate::loading::Loaded;
use crate::parts::{CharacterPart, Outfit};
use crate::profile::Timeline;

#[derive(Component, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Appearance {
    /// In the character's own space.
    pub(crate) bounds: Aabb,
    level: usize,
    /// It may be posed just once in `1 << slowdown` frames.
    pub(crate) slowdown: u8,
    morph_weights: Vec<f32>,
    /// The address of a model and one of its clips, if `bounds` are that clip's alone.
    bounded_clip: Option<(usize, usize)>,
}

impl Loaded {
    /// The pose to show: the animator's, or the rest pose until that is bound to this rig.
    #[inline]
    pub(crate) fn program<'a>(
        &'a self,
        animator: &'a Animator,
        world_from_character: Affine3A,
    ) -> Option<(&'a std::sync::Arc<throng_core::Model>, Program<'a>)> {
        let own = self.model.as_ref()?;
        match animator
            .model()
            .filter(|bound| std::sync::Arc::ptr_eq(bound.rig(), own.rig()))
        {
            Some(bound) => Some((bound, animator.program(world_from_character)?)),
            None => Some((own, Program::rest(own).placed(world_from_character))),
        }
    }

    /// [`Self::program`] for the passes over every character, lent in place of moved.
    #[inline]
    pub(crate) fn with_program(
        &self,
        animator: &Animator,
        world_from_character: Affine3A,
        work: impl FnOnce(&std::sync::Arc<throng_core::Model>, &Program),
    ) {
        match animator
            .model()
            .zip(self.model.as_ref())
            .filter(|(bound, own)| std::sync::Arc::ptr_eq(bound.rig(), own.rig()))
        {
            Some((bound, _)) => {
                _ = backend::with_program(animator, world_from_character, |program| {
                    work(bound, program)
                })
            }
            None => {
                _ = self
                    .program(animator, world_from_character)
                    .map(|(model, program)| work(model, &program))
            }
        }
    }
}

pub(crate) fn cull(
    mut characters: Query<(
        Entity,
        &Loaded,
        Ref<Animator>,
        Ref<Outfit>,
        &GlobalTransform,
        Has<FullDetail>,
        Option<&RenderLayers>,
        &mut Appearance,
    )>,
    mut parts: Query<(&mut Aabb, &mut Mesh3d, Option<&mut MeshMorphWeights>), With<CharacterPart>>,
    cameras: Query<(&Camera, &GlobalTransform, Option<&RenderLayers>), With<Camera3d>>,
    (settings, pressure, timeline): (Res<DetailSettings>, Res<Pressure>, Res<Timeline>),
    mut changed: Local<Parallel<Vec<Entity>>>,
    mut eyes: Local<Vec<Eye>>,
) {
    let _span = timeline.span(Stage::Cull);
    eyes.clear();
    eyes.extend(cameras.iter().filter_map(Eye::new));
    let (pixel_error, full_rate_pixels) = (
        settings.pixel_error * pressure.factor,
        settings.full_rate_pixels * pressure.factor,
    );

    characters
        .par_iter_mut()
        .batching_strategy(crate::schedule::light_work())
        .for_each(
            |(entity, loaded, animator, outfit, transform, is_full, layers, appearance)| {
                let (Some(body), false) = (&loaded.body, outfit.worn.is_empty()) else {
                    return;
                };
                let (appearance, rig) = (appearance.into_inner(), body.model.rig());
                let mut is_changed = outfit.is_changed();
                let clip = animator
                    .model()
                    .zip(backend::sole_clip(&animator))
                    .filter(|_| appearance.morph_weights.is_empty());
                let clip = clip.map(|(model, clip)| (std::sync::Arc::as_ptr(model).addr(), clip));
                let has_same_clip =
                    std::mem::replace(&mut appearance.bounded_clip, clip) == clip && clip.is_some();
                if is_changed || (animator.is_changed() && !has_same_clip) {
                    is_changed |= appearance.follow_pose(loaded, &animator, outfit.socket_radius);
                }

                let matrix = transform.affine();
                let scale = [matrix.x_axis, matrix.y_axis, matrix.z_axis]
                    .map(Vec3A::length_squared)
                    .into_iter()
                    .fold(0.0, f32::max)
                    .sqrt();
                let (centre, size) = (
                    matrix.transform_point3a(appearance.bounds.center),
                    rig.size(),
                );
                let seeing = eyes
                    .iter()
                    .filter(|eye| eye.layers.intersects(layers.unwrap_or_default()));
                let in_any_eye = seeing
                    .map(|eye| eye.pixels_at(centre, 0.5 * size * scale) * scale)
                    .reduce(f32::max);
                let pixels = in_any_eye.filter(|_| !is_full).unwrap_or(f32::INFINITY);
                let level = choose_level(
                    body.wardrobe.errors(),
                    pixel_error / pixels,
                    appearance.level,
                );
                is_changed |= std::mem::replace(&mut appearance.level, level) != level;
                appearance.slowdown = u8::from(size * pixels < full_rate_pixels)
                    + u8::from(size * pixels < 0.5 * full_rate_pixels);
                if is_changed {
                    changed.borrow_local_mut().push(entity);
                }
            },
        );

    for (.., outfit, _, _, _, appearance) in
        characters.iter_many(changed.iter_mut().flat_map(|entities| entities.drain(..)))
    {
        for worn in &outfit.worn {
            let Ok((mut bounds, mut mesh, morphs)) = parts.get_mut(worn.entity) else {
                continue;
            };
            bounds.set_if_neq(appearance.bounds);
            if mesh.0 != *worn.draw.mesh(appearance.level) {
                mesh.0 = worn.draw.mesh(appearance.level).clone();
            }
            if let (Some(MeshMorphWeights::Value { weights }), Some(own)) = (
                morphs.map(Mut::into_inner),
                appearance.morph_weights.get(worn.draw.morphs.clone()),
            ) {
                own.clone_into(weights);
            }
        }
    }
}

impl Appearance {
    /// Returns whether the parts need to hear of it.
    #[inline]
    fn follow_pose(&mut self, loaded: &Loaded, animator: &Animator, socket_radius: f32) -> bool {
        let Some((model, program)) = loaded.program(animator, Affine3A::IDENTITY) else {
            return false;
        };
        let mut is_changed = false;
        let morphs = model.rig().morphs();
        self.morph_weights.resize(morphs.len(), 0.0);
        if !morphs.is_empty() {
            let played = animator
                .morph_weights()
                .map(Some)
                .chain(std::iter::repeat(None));
            for ((weight, morph), played) in self.morph_weights.iter_mut().zip(morphs).zip(played) {
                is_changed |= std::mem::replace(weight, played.unwrap_or(morph.rest)) != *weight;
            }
        }
        let bounds = program.bounds(
            self.morph_weights
                .iter()
                .fold(0.0, |peak, weight| weight.abs().max(peak)),
            socket_radius,
        );
        let bounds = Aabb::from_min_max(bounds.min, bounds.max);
        is_changed | (std::mem::replace(&mut self.bounds, bounds) != bounds)
    }
}
