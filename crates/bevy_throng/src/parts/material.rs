//! A material of any type.

use bevy::asset::{ReflectAsset, ReflectHandle};
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use bevy::reflect::tuple_struct::DynamicTupleStruct;

/// A material's handle, with the means to put it on an entity and take it off.
#[derive(Clone, Debug, Reflect)]
pub(crate) struct AnyMaterial {
    handle: UntypedHandle,
    /// Absent in one that was loaded from a scene, which goes through reflection instead.
    #[reflect(ignore, clone)]
    set: Option<fn(&mut EntityWorldMut, Option<UntypedHandle>)>,
}

impl AnyMaterial {
    pub(crate) fn new<M: Material>(handle: Handle<M>) -> Self {
        let set = |entity: &mut EntityWorldMut, handle: Option<UntypedHandle>| match handle {
            Some(handle) => _ = entity.insert(MeshMaterial3d(handle.typed::<M>())),
            None => _ = entity.remove::<MeshMaterial3d<M>>(),
        };
        Self {
            handle: handle.untyped(),
            set: Some(set),
        }
    }

    pub(super) fn put_on(&self, entity: &mut EntityCommands, in_place_of: Option<&Self>) {
        match in_place_of.cloned() {
            Some(old) if old.handle == self.handle => return,
            Some(old) if old.handle.type_id() != self.handle.type_id() => {
                _ = entity.queue_silenced(move |entity: EntityWorldMut| old.apply(entity, false))
            }
            _ => {}
        }
        let new = self.clone();
        entity.queue_silenced(move |entity: EntityWorldMut| new.apply(entity, true));
    }

    fn apply(self, mut entity: EntityWorldMut, is_on: bool) {
        if let Some(set) = self.set {
            return set(&mut entity, is_on.then_some(self.handle));
        }
        let registry = entity.resource::<AppTypeRegistry>().clone();
        if self
            .apply_reflected(&mut entity, is_on, &registry.read())
            .is_none()
        {
            error_once!(
                "The saved material {:?} is not used: its type needs `register_asset_reflect`.",
                self.handle.path()
            );
        }
    }

    fn apply_reflected(
        &self,
        entity: &mut EntityWorldMut,
        is_on: bool,
        registry: &TypeRegistry,
    ) -> Option<()> {
        let asset = registry.get(self.handle.type_id())?;
        let path = MeshMaterial3d::<StandardMaterial>::type_path()
            .replace(StandardMaterial::type_path(), asset.type_info().type_path());
        let component = registry
            .get_with_type_path(&path)?
            .data::<ReflectComponent>()?;
        let handle = registry
            .get_type_data::<ReflectHandle>(asset.data::<ReflectAsset>()?.handle_type_id())?
            .typed(self.handle.clone());
        let value: DynamicTupleStruct = [handle.into_partial_reflect()].into_iter().collect();
        if is_on {
            component.insert(entity, &value, registry)
        } else {
            component.remove(entity)
        }
        Some(())
    }
}
