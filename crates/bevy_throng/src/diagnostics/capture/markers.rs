//! Markers: the labels and debug groups that give GPU work its names in a capture.
//!
//! DX12 and Metal always pass them on. Vulkan and OpenGL do so only under wgpu's `DEBUG` flag. On
//! DX12 that flag turns the optimisation of shaders off, so a capture would time the wrong code.

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::settings::{RenderCreation, WgpuSettings};
use wgpu::{Backend, Backends, InstanceFlags};

const NEED_DEBUG_FLAG: Backends = Backends::VULKAN.union(Backends::GL);

/// A `RenderPlugin` under which GPU debuggers see labels and debug groups. On Vulkan and OpenGL, a
/// release build has none otherwise, unless it is run with `WGPU_DEBUG=1`. With `WGPU_BACKEND=dx12`
/// and on Metal it has them anyway, and its shaders stay optimised.
///
/// ```no_run
/// # use bevy::prelude::*;
/// App::new().add_plugins(DefaultPlugins.set(bevy_throng::enable_gpu_markers()));
/// ```
pub fn enable_gpu_markers() -> RenderPlugin {
    let mut settings = WgpuSettings::default();
    let backends = settings.backends.unwrap_or_default();
    settings.instance_flags = with_markers(settings.instance_flags, backends);
    RenderPlugin {
        render_creation: settings.into(),
        ..default()
    }
}

fn with_markers(mut flags: InstanceFlags, backends: Backends) -> InstanceFlags {
    flags.remove(InstanceFlags::DISCARD_HAL_LABELS);
    if backends.intersects(NEED_DEBUG_FLAG) {
        flags.insert(InstanceFlags::DEBUG);
    }
    flags
}

/// The flags that wgpu is started with. `None` if the game starts it by itself.
pub(super) fn instance_flags(app: &App) -> Option<InstanceFlags> {
    let render_plugins = app.get_added_plugins::<RenderPlugin>();
    match &render_plugins.first()?.render_creation {
        RenderCreation::Automatic(settings) => Some(settings.instance_flags),
        RenderCreation::Manual(_) => None,
    }
}

/// What is wrong with a capture that can still be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Flaw {
    #[error(
        "This capture will have no labels or markers. Use `DefaultPlugins.set(enable_gpu_markers())`."
    )]
    NoMarkers,
    #[error(
        "This capture's shaders are not optimised, so their times are too long. Run a release build with WGPU_BACKEND=dx12, and without WGPU_DEBUG."
    )]
    Unoptimised,
}

impl Flaw {
    pub(super) fn of(backend: Backend, flags: InstanceFlags) -> Option<Self> {
        let is_debug = flags.contains(InstanceFlags::DEBUG);
        let lacks_flag = NEED_DEBUG_FLAG.contains(backend.into()) && !is_debug;
        if lacks_flag || flags.contains(InstanceFlags::DISCARD_HAL_LABELS) {
            Some(Self::NoMarkers)
        } else if backend == Backend::Dx12 && is_debug {
            Some(Self::Unoptimised)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_back_end_gets_markers_and_keeps_its_speed() {
        for backend in [Backend::Vulkan, Backend::Gl, Backend::Dx12, Backend::Metal] {
            let flags = with_markers(InstanceFlags::DISCARD_HAL_LABELS, backend.into());
            assert_eq!(Flaw::of(backend, flags), None, "{backend}");
        }
    }

    #[test]
    fn a_capture_is_warned_of_only_where_it_is_flawed() {
        let release = InstanceFlags::empty();
        assert_eq!(Flaw::of(Backend::Vulkan, release), Some(Flaw::NoMarkers));
        assert_eq!(Flaw::of(Backend::Dx12, release), None);
        assert_eq!(Flaw::of(Backend::Metal, release), None);
        assert_eq!(
            Flaw::of(Backend::Dx12, InstanceFlags::DEBUG),
            Some(Flaw::Unoptimised)
        );
    }
}
