//! A state machine as an asset, and the loader of its file.

use std::string::FromUtf8Error;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use throng_core::{MachineError, StateMachine};

/// A [`StateMachine`] that [`StateMachines`](crate::StateMachines) can refer to. Load one from a
/// `.machine.ron` file, or add one that you have built with `assets.add(machine.into())`.
#[derive(Asset, Clone, Debug, Deref, Reflect)]
#[reflect(opaque, Clone, Debug)]
#[type_path = "bevy_throng"]
pub struct MachineAsset(StateMachine);

impl From<StateMachine> for MachineAsset {
    fn from(machine: StateMachine) -> Self {
        Self(machine)
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum LoadError {
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it must be saved as UTF-8: {0}")]
    NotText(#[from] FromUtf8Error),
    #[error(transparent)]
    Machine(#[from] MachineError),
}

#[derive(TypePath)]
#[type_path = "bevy_throng"]
pub(super) struct MachineLoader;

impl AssetLoader for MachineLoader {
    type Asset = MachineAsset;
    type Settings = ();
    type Error = LoadError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<MachineAsset, LoadError> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let text = String::from_utf8(bytes)?;
        Ok(StateMachine::from_ron(&context.path().to_string(), &text)?.into())
    }

    fn extensions(&self) -> &[&str] {
        &["machine.ron"]
    }
}
