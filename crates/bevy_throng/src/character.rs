//! The component that makes an entity a character, and the choice of back end.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::animator::Animator;
use crate::asset::CharacterAsset;
use crate::cull::Appearance;
use crate::frame::History;
use crate::loading::Loaded;
use crate::parts::Outfit;
use crate::touched::Touched;

/// An animated glTF model. The entity is the whole character: it has no joint entities, only a
/// child for each mesh that is drawn.
///
/// It shows its rest pose until its [`Animator`] plays something. While it has Bevy's `Disabled`,
/// it is not drawn and its time stands still.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[require(Transform, Visibility, Animator, Loaded, Outfit, Appearance, History)]
#[type_path = "bevy_throng"]
pub struct Character(pub Handle<CharacterAsset>);

/// Where poses are evaluated. As a component, it overrides [`DefaultBackend`] for one character.
///
/// Both give the same pose, so it can change on any frame. Where the device cannot run the
/// kernel, every character uses the CPU.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[type_path = "bevy_throng"]
pub enum AnimationBackend {
    /// In a compute pass.
    #[default]
    Gpu,
    /// On Bevy's compute threads, with the palettes then uploaded.
    Cpu,
}

impl AnimationBackend {
    /// The CPU for the GPU, and the GPU for the CPU.
    #[must_use]
    pub fn toggled(self) -> Self {
        match self {
            Self::Gpu => Self::Cpu,
            Self::Cpu => Self::Gpu,
        }
    }
}

/// The back end of every character that has no [`AnimationBackend`] component.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct DefaultBackend(pub AnimationBackend);

/// Takes away what `Character` brought, bar the components that are the user's to keep.
pub(crate) fn clean_up(removed: On<Remove, Character>, mut commands: Commands) {
    commands
        .entity(removed.entity)
        .try_remove::<(Loaded, Outfit, Appearance, History)>();
}

/// Bevy would go on drawing the parts, whose palette nothing writes. So they go, with their slots.
pub(crate) fn disable(
    disabled: On<Add, Disabled>,
    characters: Query<(), (With<Character>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if characters.contains(disabled.entity) {
        commands
            .entity(disabled.entity)
            .try_insert((Outfit::default(), History::default()));
    }
}

/// No system has seen what changed while it was disabled, so all of it is looked at again.
pub(crate) fn enable(
    enabled: On<Remove, Disabled>,
    mut characters: Query<(&mut Loaded, &mut Transform, &mut Visibility), Allow<Disabled>>,
    touched: Res<Touched>,
) {
    if let Ok((mut loaded, mut transform, mut visibility)) = characters.get_mut(enabled.entity) {
        loaded.may_be_stale = true;
        transform.set_changed();
        visibility.set_changed();
        touched.noted.borrow_local_mut().push(enabled.entity);
    }
}
