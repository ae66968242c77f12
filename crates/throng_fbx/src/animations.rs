//! Writes each *take*, which is FBX's word for a clip, as a glTF animation. `ufbx` bakes its layers,
//! pivots and Euler angles to plain keys.

use serde_json::json;

use crate::error::FbxError;
use crate::meshes::Morphs;
use crate::output::{OBJECT_BYTES, Output, allocator, quaternion, vector};

/// A channel is two accessors, their views, a sampler and a target.
const CHANNEL_BYTES: usize = 4 * OBJECT_BYTES;
/// The largest key is a time and a quaternion.
const KEY_BYTES: usize = 20;

/// How many samples a second are taken of a curve, where it is not linear between its keys.
const SAMPLE_RATE: f64 = 60.0;

pub(crate) fn add_animations(
    output: &mut Output,
    scene: &ufbx::Scene,
    morphs: &Morphs,
) -> Result<(), FbxError> {
    for stack in &scene.anim_stacks {
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(output.spare_bytes),
            result_allocator: allocator(output.spare_bytes),
            trim_start_time: true,
            resample_rate: SAMPLE_RATE,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(scene, &stack.anim, options)?;
        // Mixamo adds an empty take to each file.
        if baked.nodes.is_empty() && baked.elements.is_empty() {
            continue;
        }

        // Blender names a take `Armature|Walk`.
        let name = stack.element.name.rsplit('|').next();
        let animation = json!({"name": name, "channels": [], "samplers": []});
        let index = output.file.push("animations", animation);

        // A take that states no time range lasts until its last key.
        let seconds = if baked.playback_duration > 0.0 {
            baked.playback_duration
        } else {
            baked.key_time_max.max(0.0)
        };
        let mut take = Take {
            output,
            index,
            seconds,
        };
        for node in &baked.nodes {
            take.add_node(scene, node)?;
        }
        for element in &baked.elements {
            take.add_morphs(element, morphs)?;
        }
    }
    Ok(())
}

struct Take<'a> {
    output: &'a mut Output,
    /// The index of its animation in the glTF file.
    index: usize,
    /// Its length.
    seconds: f64,
}

impl Take<'_> {
    fn add_node(&mut self, scene: &ufbx::Scene, baked: &ufbx::BakedNode) -> Result<(), FbxError> {
        let node = scene.nodes.get(baked.typed_id as usize);
        let Some(node) = node.and_then(|node| self.output.index_of(node)) else {
            return Ok(());
        };
        for (path, keys) in [
            ("translation", &baked.translation_keys),
            ("scale", &baked.scale_keys),
        ] {
            let times = keys.iter().map(|key| key.time);
            self.add_channel(node, path, times, |time| {
                vector(ufbx::evaluate_baked_vec3(keys, time))
            })?;
        }
        let keys = &baked.rotation_keys;
        let times = keys.iter().map(|key| key.time);
        self.add_channel(node, "rotation", times, |time| {
            quaternion(ufbx::evaluate_baked_quat(keys, time))
        })
    }

    /// Adds a `KHR_animation_pointer` channel for each morph target that `element` drives. In FBX
    /// each target has its own key times, and a plain `weights` channel has one list for all.
    fn add_morphs(
        &mut self,
        element: &ufbx::BakedElement,
        morphs: &Morphs,
    ) -> Result<(), FbxError> {
        let percent = element
            .props
            .iter()
            .find(|prop| &*prop.name == "DeformPercent" && !prop.keys.is_empty());
        let (Some(percent), Some(targets)) = (percent, morphs.get(&element.element_id)) else {
            return Ok(());
        };
        for morph in targets {
            let times = percent.keys.iter().map(|key| key.time);
            let weight_at =
                |time| [ufbx::evaluate_baked_vec3(&percent.keys, time).x as f32 / 100.0];
            self.add_channel(morph.node, "pointer", times, weight_at)?;

            // The channel was written with a node as its target. Replace that with the pointer.
            let pointer = format!("/nodes/{}/weights/{}", morph.node, morph.target);
            let channels =
                self.output.file.json["animations"][self.index]["channels"].as_array_mut();
            if let Some(channel) = channels.and_then(|channels| channels.last_mut()) {
                channel["target"] = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
            }
        }
        Ok(())
    }

    /// Adds a channel with keys at the two ends of the take, and at those of `times` that lie
    /// between. With no `times` it adds nothing.
    fn add_channel<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        times: impl ExactSizeIterator<Item = f64>,
        value_at: impl Fn(f64) -> [f32; N],
    ) -> Result<(), FbxError> {
        if times.len() == 0 {
            return Ok(());
        }
        self.output
            .charge(1, CHANNEL_BYTES + times.len() * KEY_BYTES)?;
        let mut kept = vec![0.0];
        kept.extend(times.filter(|&time| 0.0 < time && time < self.seconds));
        kept.push(self.seconds);
        kept.dedup_by_key(|time| *time as f32);

        let file = &mut self.output.file;
        let values: Vec<[f32; N]> = kept.iter().map(|&time| value_at(time)).collect();
        let times: Vec<[f32; 1]> = kept.iter().map(|&time| [time as f32]).collect();
        let times = file.floats(&times);
        let values = file.floats(&values);
        file.channel(self.index, node, path, "LINEAR", times, values);
        Ok(())
    }
}
