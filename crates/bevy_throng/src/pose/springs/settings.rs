//! The component and the resource with which a game sets spring bones up.

use bevy::prelude::*;
use throng_core::SpringChain;

use crate::reflected;

/// The bones of a [`Character`](crate::Character) that swing, as a cape, hair or a tail does.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::prelude::*;
/// let back = Capsule::new(Vec3::NEG_Y * 0.4, Vec3::Y * 0.3, 0.17);
/// let springs = SpringBones::default().with(SpringChain::below("cape_1").with_collider("hips", back));
/// ```
///
/// A VRM avatar swings as its file says without this component, and these chains are added to the
/// file's. Where two chains have the same bone, the later one counts. A chain that is wrong is left
/// out, and triggers [`RequestRefused`](crate::RequestRefused).
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct SpringBones {
    // Saved scenes hold these fields by name.
    chains: Vec<reflected::SpringChain>,
    ignores_file: bool,
    wind: Option<Vec3>,
}

impl SpringBones {
    /// That of a character that lacks the component.
    pub(super) const OF_FILE: &Self = &Self {
        chains: Vec::new(),
        ignores_file: false,
        wind: None,
    };

    /// No spring bones, not even the file's, until chains are added.
    pub fn none() -> Self {
        Self {
            ignores_file: true,
            ..default()
        }
    }

    /// Adds a chain.
    #[must_use]
    pub fn with(mut self, chain: SpringChain) -> Self {
        self.chains.push(reflected::SpringChain(chain));
        self
    }

    /// Gives this character a wind of its own in place of the [`Wind`]. `None` goes back to the [`Wind`].
    pub fn set_wind(&mut self, velocity: Option<Vec3>) -> &mut Self {
        self.wind = velocity;
        self
    }

    pub(super) fn wind(&self) -> Option<Vec3> {
        self.wind
    }

    pub(super) fn has_same_chains_as(&self, other: &Self) -> bool {
        self.ignores_file == other.ignores_file && self.chains == other.chains
    }

    /// The chains that apply to a character whose file has `of_file`.
    pub(super) fn chains<'a>(
        &'a self,
        of_file: &'a [SpringChain],
    ) -> impl Iterator<Item = &'a SpringChain> {
        let of_file = if self.ignores_file { &[] } else { of_file };
        let own = self.chains.iter().map(|chain| &chain.0);
        of_file.iter().chain(own)
    }
}

/// The velocity of the air in the world. It moves spring bones by their
/// [drag](SpringChain::with_drag).
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_throng"]
pub struct Wind(pub Vec3);
