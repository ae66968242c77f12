//! Finds where a material refers to textures.
//!
//! A *slot* is such a place, like `baseColorTexture`. Extensions add many more, but glTF's naming
//! convention gives them all the same ending, so they can be found without knowing them.

use serde_json::Value;

pub(super) struct Slot<'a> {
    pub(super) name: &'a str,
    /// glTF's `textureInfo`: the texture's `index`, its `texCoord`, and any transform.
    pub(super) info: &'a mut Value,
}

/// The slots of a material, or of any object inside one.
pub(super) fn slots_of(object: &mut Value) -> Vec<Slot<'_>> {
    let mut slots = Vec::new();
    for (name, value) in object.as_object_mut().into_iter().flatten() {
        if is_slot(name, value) {
            slots.push(Slot { name, info: value });
        } else if may_hold_slots(name, value) {
            slots.extend(slots_of(value));
        }
    }
    slots
}

/// Removes the slots for whose `info` the test is true.
pub(super) fn remove_slots(object: &mut Value, is_unwanted: &impl Fn(&Value) -> bool) {
    let Some(members) = object.as_object_mut() else {
        return;
    };
    members.retain(|name, value| !(is_slot(name, value) && is_unwanted(value)));
    for (name, value) in members {
        if may_hold_slots(name, value) {
            remove_slots(value, is_unwanted);
        }
    }
}

fn is_slot(name: &str, value: &Value) -> bool {
    name.ends_with("Texture") && value.get("index").is_some()
}

/// Whether to search inside a member. `extras` is a game's own data, so it is left alone.
fn may_hold_slots(name: &str, value: &Value) -> bool {
    !is_slot(name, value) && name != "extras"
}
