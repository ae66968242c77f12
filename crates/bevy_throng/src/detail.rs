//! How much detail a character gets for its size on screen.

use std::time::Duration;

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;

/// How mesh detail and the rate of posing fall with a character's size on screen.
#[derive(Resource, Clone, Debug, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub struct DetailSettings {
    /// A character uses the coarsest mesh whose error is under this many pixels, in the camera
    /// that shows it largest. Zero always uses the full mesh.
    pub pixel_error: f32,
    /// A character that spans fewer pixels than this is posed every second frame, and under half
    /// of it every fourth, where that saves time. It still follows its `Transform` on every frame.
    /// Zero poses everyone on every frame.
    pub full_rate_pixels: f32,
    /// While frames take longer than this, both figures above rise, up to eightfold, and they fall
    /// back afterwards. With vertical sync, set it a little above the display's frame time.
    pub frame_budget: Option<Duration>,
}

impl DetailSettings {
    /// Full meshes, posed on every frame.
    pub const OFF: Self = Self {
        pixel_error: 0.0,
        full_rate_pixels: 0.0,
        frame_budget: None,
    };
}

impl Default for DetailSettings {
    fn default() -> Self {
        Self {
            pixel_error: 1.0,
            full_rate_pixels: 48.0,
            frame_budget: None,
        }
    }
}

/// Keeps one character at its full mesh and rate, whatever its size on screen.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Debug, Default)]
#[type_path = "bevy_throng"]
pub struct FullDetail;

/// The factor by which the frame budget has raised the thresholds.
#[derive(Resource)]
pub(crate) struct Pressure {
    pub(crate) factor: f32,
    smoothed_seconds: f32,
}

impl Default for Pressure {
    fn default() -> Self {
        Self {
            factor: 1.0,
            smoothed_seconds: 0.0,
        }
    }
}

impl Pressure {
    fn update(&mut self, frame: Duration, budget: Duration) {
        // One hitch, such as a load, says nothing about the device.
        let (frame, budget) = (
            frame.min(budget.saturating_mul(3)).as_secs_f32(),
            budget.as_secs_f32(),
        );
        self.smoothed_seconds += (frame - self.smoothed_seconds) * 0.1;
        if self.smoothed_seconds > budget {
            self.factor = (self.factor * 1.03).min(8.0);
        } else if self.smoothed_seconds < budget * 0.95 {
            self.factor = (self.factor / 1.01).max(1.0);
        }
    }
}

pub(crate) fn follow_budget(
    settings: Res<DetailSettings>,
    time: Res<Time<Real>>,
    mut pressure: ResMut<Pressure>,
) {
    match settings.frame_budget {
        Some(budget) => pressure.update(time.delta(), budget),
        None => *pressure = default(),
    }
}

/// A camera, as far as detail is concerned.
pub(crate) struct Eye {
    position: Vec3A,
    /// Pixels for one world unit: at a distance of 1, or at any distance if orthographic.
    pixels: f32,
    is_orthographic: bool,
    pub(crate) layers: RenderLayers,
}

impl Eye {
    pub(crate) fn new(
        (camera, transform, layers): (&Camera, &GlobalTransform, Option<&RenderLayers>),
    ) -> Option<Self> {
        let (height, clip_from_view) = (
            camera
                .physical_viewport_size()
                .filter(|_| camera.is_active)?
                .y as f32,
            camera.clip_from_view(),
        );
        Some(Self {
            position: transform.translation_vec3a(),
            pixels: clip_from_view.y_axis.y.abs() * height * 0.5,
            is_orthographic: clip_from_view.w_axis.w == 1.0,
            layers: layers.cloned().unwrap_or_default(),
        })
    }

    /// Pixels for one world unit, at the nearest point of a sphere.
    #[inline]
    pub(crate) fn pixels_at(&self, centre: Vec3A, radius: f32) -> f32 {
        if self.is_orthographic {
            self.pixels
        } else {
            self.pixels / (self.position.distance(centre) - radius).max(1e-6)
        }
    }
}

/// The level to use, given each level's error, the error that is allowed, and the level in use.
#[inline]
pub(crate) fn choose_level(errors: &[f32], allowed: f32, current: usize) -> usize {
    /// A coarser level must be this far inside the limit, so that a character on the edge does not flicker.
    const HYSTERESIS: f32 = 0.85;
    let coarsest_within = |limit: f32| {
        errors
            .iter()
            .rposition(|&error| error <= limit)
            .unwrap_or(0)
    };
    current
        .min(coarsest_within(allowed))
        .max(coarsest_within(allowed * HYSTERESIS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_holds_while_the_allowance_wavers() {
        let errors = [0.0, 1.0, 4.0];
        let walk = [0.5, 1.05, 1.2, 1.05, 0.99, 9.0, 0.0]
            .into_iter()
            .scan(0, |level, allowed| {
                *level = choose_level(&errors, allowed, *level);
                Some(*level)
            });
        assert_eq!(walk.collect::<Vec<_>>(), [0, 0, 1, 1, 0, 2, 0]);
    }

    #[test]
    fn slow_frames_lower_detail_and_fast_ones_restore_it() {
        let mut pressure = Pressure::default();
        let mut run = |frames, millis| {
            (0..frames).for_each(|_| {
                pressure.update(Duration::from_millis(millis), Duration::from_millis(18))
            });
            pressure.factor
        };
        assert_eq!(
            [run(100, 10), run(1, 900), run(200, 30), run(400, 16)],
            [1.0, 1.0, 8.0, 1.0]
        );
    }
}
