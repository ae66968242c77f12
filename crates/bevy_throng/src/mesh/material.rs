//! A handle to a material of any type.
//!
//! Bevy's `MeshMaterial3d<M>` is another component for each type of material. The plugin is not
//! generic over those types, so it keeps a way to insert the right component beside each handle.

use bevy::asset::{ReflectAsset, ReflectHandle, UntypedAssetId};
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use bevy::reflect::tuple_struct::DynamicTupleStruct;

#[derive(Clone, Debug, Reflect)]
pub(crate) struct AnyMaterial {
    handle: UntypedHandle,
    /// Edits the component for the handle's type. A scene cannot save it, so a material that was
    /// loaded from one goes through reflection instead.
    #[reflect(ignore, clone)]
    edit_typed: Option<fn(&mut EntityWorldMut, Edit, UntypedHandle)>,
}

/// What to do with an entity's `MeshMaterial3d`.
#[derive(Clone, Copy)]
enum Edit {
    Insert,
    Remove,
}

impl AnyMaterial {
    pub(crate) fn new<M: Material>(handle: Handle<M>) -> Self {
        Self {
            handle: handle.untyped(),
            edit_typed: Some(edit_typed::<M>),
        }
    }

    pub(crate) fn id(&self) -> UntypedAssetId {
        self.handle.id()
    }

    /// Gives the entity this material. `previous` is the one that it has, if it has one.
    pub(crate) fn insert_into(&self, entity: &mut EntityCommands, previous: Option<&Self>) {
        if let Some(previous) = previous {
            if previous.handle == self.handle {
                return;
            }
            // A material of the same type is the same component, which inserting replaces.
            if previous.handle.type_id() != self.handle.type_id() {
                previous.queue(entity, Edit::Remove);
            }
        }
        self.queue(entity, Edit::Insert);
    }

    fn queue(&self, entity: &mut EntityCommands, edit: Edit) {
        let material = self.clone();
        entity.queue_silenced(move |mut entity: EntityWorldMut| material.apply(&mut entity, edit));
    }

    fn apply(self, entity: &mut EntityWorldMut, edit: Edit) {
        if let Some(edit_typed) = self.edit_typed {
            edit_typed(entity, edit, self.handle);
            return;
        }
        let registry = entity.resource::<AppTypeRegistry>().clone();
        let applied = self.apply_by_reflection(entity, edit, &registry.read());
        if applied.is_none() {
            error_once!(
                "The saved material {:?} is not used: its type needs `register_asset_reflect`.",
                self.handle.path()
            );
        }
    }

    /// `None` if the material's type is not registered for reflection.
    fn apply_by_reflection(
        &self,
        entity: &mut EntityWorldMut,
        edit: Edit,
        registry: &TypeRegistry,
    ) -> Option<()> {
        // The registry knows `MeshMaterial3d<M>` only by its type path, which is made here from the
        // one for `StandardMaterial`.
        let material_type = registry.get(self.handle.type_id())?;
        let component_path = MeshMaterial3d::<StandardMaterial>::type_path().replace(
            StandardMaterial::type_path(),
            material_type.type_info().type_path(),
        );
        let component_type = registry.get_with_type_path(&component_path)?;
        let component = component_type.data::<ReflectComponent>()?;

        let handle_type_id = material_type.data::<ReflectAsset>()?.handle_type_id();
        let handle_type = registry.get_type_data::<ReflectHandle>(handle_type_id)?;
        let typed_handle = handle_type.typed(self.handle.clone());
        let value = DynamicTupleStruct::from_iter([typed_handle.into_partial_reflect()]);
        match edit {
            Edit::Insert => component.insert(entity, &value, registry),
            Edit::Remove => component.remove(entity),
        }
        Some(())
    }
}

fn edit_typed<M: Material>(entity: &mut EntityWorldMut, edit: Edit, handle: UntypedHandle) {
    match edit {
        Edit::Insert => entity.insert(MeshMaterial3d(handle.typed::<M>())),
        Edit::Remove => entity.remove::<MeshMaterial3d<M>>(),
    };
}
