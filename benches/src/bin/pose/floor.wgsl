// Writes every column of the palettes once, in order, and reads nothing. floor.rs dispatches it.

const THREADS: u32 = 256u;
// Four columns make a matrix, so a workgroup writes as many matrices as it has threads.
const COLUMNS_PER_WORKGROUP: u32 = 4u * THREADS;

@group(0) @binding(0) var<storage, read_write> palettes: array<vec4<f32>>;

@compute @workgroup_size(THREADS)
fn write(
    @builtin(workgroup_id) workgroup_id: vec3<u32>,
    @builtin(num_workgroups) workgroups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let workgroup_index = workgroup_id.y * workgroups.x + workgroup_id.x;
    let first = workgroup_index * COLUMNS_PER_WORKGROUP + thread;
    // Neighbouring threads write neighbouring columns, so that the writes coalesce.
    for (
        var column = first;
        column < min(first + COLUMNS_PER_WORKGROUP, arrayLength(&palettes));
        column += THREADS
    ) {
        // The values all differ, so that memory compression cannot make the writes cheaper.
        palettes[column] = f32(column) * vec4(0.37, 1.13, -0.71, 0.29);
    }
}
