//! Generates the project's own models.

mod body;
mod clips;
mod props;
mod shapes;
mod skeleton;

use std::path::Path;

use glam::Mat4;
use serde_json::json;
use throng_writer::Gltf;

use crate::Outcome;
use skeleton::Skeleton;

pub(crate) fn write(folder: &Path) -> Outcome {
    let files = [
        ("squire.glb", squire()),
        ("more_clips.glb", more_clips()),
        ("shield.glb", props::shield_file()),
        ("slime.glb", props::slime_file()),
    ];
    for (name, file) in files {
        std::fs::write(folder.join(name), file.to_glb())?;
        println!("Wrote assets/{name}");
    }
    Ok(())
}

fn squire() -> Gltf {
    let (mut file, skeleton) = (Gltf::default(), Skeleton::new());
    skeleton.write(&mut file);
    let material = shapes::material(&mut file, 0.65);
    let inverse_binds: Vec<_> = skeleton
        .joints
        .iter()
        .map(|joint| Mat4::from_translation(-joint.at).to_cols_array())
        .collect();
    let inverse_binds = file.floats(&inverse_binds);
    let skin = file.push(
        "skins",
        json!({"joints": (0..skeleton.joints.len()).collect::<Vec<_>>(), "inverseBindMatrices": inverse_binds}),
    );
    for (name, shapes) in [
        ("Body", body::body(&skeleton)),
        ("Helmet", body::helmet(&skeleton)),
    ] {
        let mesh = shapes.write(&mut file, material, true);
        file.node(None, json!({"name": name, "mesh": mesh, "skin": skin}));
    }
    let sword = props::sword().write(&mut file, material, false);
    file.node(
        Some(skeleton.index("hand.r")),
        json!({"name": "Sword", "mesh": sword, "translation": [0.03, -0.085, 0.0]}),
    );
    clips::write(&mut file, &skeleton, clips::OWN);
    file
}

/// The same skeleton with no mesh, as animation packs come.
fn more_clips() -> Gltf {
    let (mut file, skeleton) = (Gltf::default(), Skeleton::new());
    skeleton.write(&mut file);
    clips::write(&mut file, &skeleton, clips::MORE);
    file
}
