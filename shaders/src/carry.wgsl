// Keeps a character's pose for one more frame, and moves it as its transform has moved.
//
// It runs none of the stages. It reads the previous palette, a column to a thread, and multiplies
// it by the instance's matrix, which here takes the last frame's world to this one's.

@compute @workgroup_size(WORKGROUP_SIZE)
fn carry(@builtin(workgroup_id) workgroup_id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = load_work(workgroup_id).group;
    for (var index = thread; index < group.character_count * group.column_count; index += WORKGROUP_SIZE) {
        let character = index / group.column_count;
        let instance = group.first_instance + character;
        let column = first_column_of(load_instance_header(instance).palette) + index - character * group.column_count;
        let previous = previous_palettes[column];
        palettes[column] = vec4(transform(instances[instance].world_from_model, previous), previous.w);
    }
}
