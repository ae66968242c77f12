// Writes every column of the palettes once, in order, and reads nothing.

@group(0) @binding(0) var<storage, read_write> palettes: array<vec4<f32>>;

@compute @workgroup_size(256)
fn write(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let first = (id.y * groups.x + id.x) * 1024u + thread;
    for (var index = first; index < min(first + 1024u, arrayLength(&palettes)); index += 256u) {
        // Values that differ, so that no memory compression flatters it.
        palettes[index] = f32(index) * vec4(0.37, 1.13, -0.71, 0.29);
    }
}
