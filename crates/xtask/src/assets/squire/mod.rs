//! Builds the files of the squire, a small soldier with a sword.
//!
//! `skeleton` has his joints, and `body` the meshes that are skinned to them. His `clips` are
//! functions that set a `pose`, and `keyframes` samples those into the file's keys. His
//! `garments` are files of their own.

mod body;
mod clips;
pub(super) mod garments;
mod keyframes;
mod pose;
mod skeleton;

use serde_json::json;
use throng_writer::Gltf;

use super::export::add_material;
use super::props;
use skeleton::Skeleton;

const ROUGHNESS: f32 = 0.65;

/// Where the sword's grip is, relative to the right wrist.
const SWORD_OFFSET: [f64; 3] = [0.03, -0.085, 0.0];

/// Builds squire.glb: a skinned body and helmet, a rigid sword, and the main clips.
pub(super) fn squire_file() -> Gltf {
    let skeleton = Skeleton::new();
    let mut file = Gltf::default();
    skeleton.write_nodes(&mut file);
    let material = add_material(&mut file, ROUGHNESS);
    let skin = skeleton.write_skin(&mut file);

    let body = body::body(&skeleton).write_skinned(&mut file, material);
    file.node(None, json!({"name": "Body", "mesh": body, "skin": skin}));

    let helmet = body::helmet(&skeleton).write_skinned(&mut file, material);
    let helmet_node = json!({"name": "Helmet", "mesh": helmet, "skin": skin});
    file.node(None, helmet_node);

    let sword = props::sword().write_rigid(&mut file, material);
    let sword_node = json!({"name": "Sword", "mesh": sword, "translation": SWORD_OFFSET});
    file.node(Some(skeleton.index("hand.r")), sword_node);

    for clip in clips::MAIN_CLIPS {
        keyframes::write_clip(&mut file, &skeleton, clip);
    }
    file
}

/// Builds more_clips.glb: the same skeleton with other clips and no mesh, as animation packs come.
pub(super) fn more_clips_file() -> Gltf {
    let skeleton = Skeleton::new();
    let mut file = Gltf::default();
    skeleton.write_nodes(&mut file);
    for clip in clips::MORE_CLIPS {
        keyframes::write_clip(&mut file, &skeleton, clip);
    }
    file
}
