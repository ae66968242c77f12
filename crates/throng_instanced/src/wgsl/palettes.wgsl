// Writes the skinning matrices of the characters that are meshes, with a workgroup for each.
//
// A character's palette is somewhere else in each frame. Motion vectors need the last frame's at
// the same place in a second buffer, so it is copied there before the new ones overwrite it.

@group(0) @binding(BINDING_PALETTES) var<storage, read_write> palettes: array<mat4x4<f32>>;
@group(0) @binding(BINDING_PREVIOUS_PALETTES) var<storage, read_write> previous_palettes: array<mat4x4<f32>>;

fn mesh_count() -> u32 {
    return min(atomicLoad(&counters[COUNTER_MESHES]), frame.mesh_capacity);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn keep_palettes(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    for (var mesh = group.x; mesh < mesh_count(); mesh += groups.x) {
        let index = lists[mesh];
        for (var entry = thread; entry < states[index].kept_entries; entry += WORKGROUP_SIZE) {
            previous_palettes[states[index].palette + entry] = palettes[states[index].previous_palette + entry];
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn write_palettes(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    for (var mesh = group.x; mesh < mesh_count(); mesh += groups.x) {
        let index = lists[mesh];
        let character = posed_character(index);
        let entry_count = load_skeleton(character.skeleton).bind_count + load_outfit(rows[index].outfit).socket_count;
        for (var entry = thread; entry < entry_count; entry += WORKGROUP_SIZE) {
            let centred = centred_from_link(character, link_of_entry(index, entry));
            let slot = states[index].palette + entry;
            palettes[slot] = placed_at(centred, rows[index].translation);

            // With no earlier matrix, it is taken to have moved as the character did.
            if frame.has_motion != 0u && entry >= states[index].kept_entries {
                previous_palettes[slot] = placed_at(centred, translation_of(states[index].previous_world_from_model));
            }
        }
    }
}

// A palette has the skeleton's binds, and then the outfit's sockets.
fn link_of_entry(index: u32, entry: u32) -> Link {
    let address = states[index].skeleton;
    let skeleton = load_skeleton(address);
    if entry < skeleton.bind_count {
        return load_link(address + SKELETON_JOINTS, skeleton.joint_count + entry);
    }
    return load_socket(rows[index].outfit, entry - skeleton.bind_count);
}

fn placed_at(centred: Affine, centre: vec3<f32>) -> mat4x4<f32> {
    var matrix = transpose(mat4x4(centred.x, centred.y, centred.z, vec4(0.0, 0.0, 0.0, 1.0)));
    matrix[3] += vec4(centre, 0.0);
    return matrix;
}
