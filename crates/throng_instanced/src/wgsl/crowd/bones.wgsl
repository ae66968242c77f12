// Writes the world matrix of one bone of every member, as it is drawn. A thread has one member.

const BINDING_BONES: u32 = 26u;

@group(0) @binding(BINDING_BONES) var<storage, read_write> bones: array<Affine>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn track_bones(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.member_count; index += groups.x * WORKGROUP_SIZE) {
        let row = row_of_member(index);
        if row.outfit == NO_OUTFIT {
            bones[index] = Affine();
            continue;
        }
        var posed = posed_member(character_of_member(row));
        // The kernel has posed it exactly if it is a mesh.
        let place = given_row(index, frame.number);
        if place != NONE {
            posed.pose = states[place].pose;
        }
        var bone = centred_from_joint(posed, crowd.tracked_rank);
        bone.x.w += row.translation.x;
        bone.y.w += row.translation.y;
        bone.z.w += row.translation.z;
        bones[index] = bone;
    }
}
