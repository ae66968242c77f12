//! What Bevy's glTF loader calls each joint of a character's skeleton.
//!
//! The plugin knows a joint by its index. Bevy knows it by the `Name` of its entity, and by an
//! `AnimationTargetId`, which is a hash of the names on the way from the root to the joint.

use bevy::animation::AnimationTargetId;

use crate::asset::CharacterData;

/// The name that Bevy gives a joint's entity. `None` for a joint that the importer added, which is
/// not a node of the file.
pub(crate) fn entity_name(data: &CharacterData, joint: usize) -> Option<String> {
    let node = data.nodes[joint]?;
    let name = &data.model.rig().joints()[joint].name;
    if name.is_empty() {
        Some(format!("GltfNode{node}"))
    } else {
        Some(name.clone())
    }
}

/// For each joint, its id in Bevy's clips. `None` for a joint that is not a node of the file.
pub(crate) fn target_ids(data: &CharacterData) -> &[Option<AnimationTargetId>] {
    data.target_ids.get_or_init(|| {
        let joint_count = data.model.rig().joints().len();
        (0..joint_count)
            .map(|joint| target_id(data, joint))
            .collect()
    })
}

fn target_id(data: &CharacterData, joint: usize) -> Option<AnimationTargetId> {
    data.nodes[joint]?;
    let up_to_root = data.model.rig().chain(joint);
    let names: Vec<String> = up_to_root
        .filter_map(|ancestor| entity_name(data, ancestor))
        .collect();
    Some(AnimationTargetId::from_iter(names.iter().rev()))
}
