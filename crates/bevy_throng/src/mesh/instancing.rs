//! The component that has a character drawn without mesh entities, and the hand-over of its plan to
//! the `instanced` folder, which does that.

use bevy::prelude::*;

use super::plan::MeshPlan;
use crate::log_once::LogOnce;

/// Draws a [`Character`](crate::Character) without mesh entities, which is many times faster for a
/// large crowd. The GPU culls it, picks its level of detail, and draws it as points when it is far
/// away.
///
/// It can be added and removed on any frame, and the character keeps its whole
/// [`Animator`](crate::Animator). On a device that cannot draw this way, such as WebGL2, it does
/// nothing but log that once.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct Instanced;

/// Whether [`Instanced`] has any effect. The `render` folder sets this once the device is known.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub(crate) enum Instancing {
    #[default]
    Available,
    /// The text says why not, and follows "because".
    Unavailable(String),
}

impl Instancing {
    /// Returns whether it is available, and logs once why it is not.
    pub(super) fn check(&self, log: &LogOnce) -> bool {
        if let Self::Unavailable(reason) = self {
            log.warn(format_args!(
                "`Instanced` characters are drawn with mesh entities, because {reason}."
            ));
        }
        *self == Self::Available
    }
}

/// The characters whose instanced meshes have changed in this frame. `None` is for one that no
/// longer has any.
#[derive(Resource, Default)]
pub(crate) struct InstancedPlans(pub(crate) Vec<(Entity, Option<MeshPlan>)>);
