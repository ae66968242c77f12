// Keeps a character's pose for one more frame, and moves it as its transform has moved.
// Here an instance's matrix takes the last frame's world to this one's.

@compute @workgroup_size(WORKGROUP_SIZE)
fn carry(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = load_work(id).group;
    for (var index = thread; index < group.characters * group.column_count; index += WORKGROUP_SIZE) {
        let character = index / group.column_count;
        let instance = group.first_instance + character;
        let at = (dispatch.palette_base + state_of(instance).palette) * 4u + index - character * group.column_count;
        let column = previous_palettes[at];
        palettes[at] = vec4(apply(instances[instance].world_from_model, column), column.w);
    }
}
