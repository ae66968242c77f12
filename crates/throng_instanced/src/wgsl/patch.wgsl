// Writes scattered units of a buffer. A thread has one patch.

struct Patch {
    address: u32,
    words: array<u32, 4>,
}

@group(0) @binding(0) var<storage> patches: array<Patch>;
@group(0) @binding(1) var<storage, read_write> units: array<vec4<u32>>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn apply_patches(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < arrayLength(&patches); index += groups.x * WORKGROUP_SIZE) {
        let words = patches[index].words;
        units[patches[index].address] = vec4(words[0], words[1], words[2], words[3]);
    }
}
