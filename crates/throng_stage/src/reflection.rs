//! Type registration, for the plugins here whose apps spawn glTF scenes.

use bevy::prelude::*;

/// Registers every type that derives `Reflect`.
///
/// Bevy spawns a glTF scene through reflection, and this workspace builds it without the
/// `reflect_auto_register` feature, which would do the same.
pub(crate) fn register_types(app: &App) {
    let registry = app.world().resource::<AppTypeRegistry>();
    registry.write().register_derived_types();
}
