// The last stage: writes world-space matrices for the palette, for sockets and for tracked bones.
//
// The hierarchy has left each joint's matrix in a cell, without the character's position. Here
// `matrices` is the cell of the character's first joint, and `centre` is that position. A slot
// is a place in an output: one matrix of the palettes, or one tracked bone.

const TRANSLATION_COLUMN: u32 = 3u;
// In an index that counts columns, these low bits are the column and the others are the matrix.
const COLUMN_BITS: u32 = 2u;
const_assert COLUMNS_PER_MATRIX == 1u << COLUMN_BITS;

// One column of the product of a joint's world matrix and another matrix, of which `column` and
// `last_row` are that column. `last_row` is 1 for the translation, and 0 for the other three.
fn world_column(joint_cell: u32, column: vec3<f32>, last_row: f32, centre: vec3<f32>) -> vec4<f32> {
    let centred = transform(load_affine(joint_cell), vec4(column, last_row));
    return vec4(centred + centre * last_row, last_row);
}

// One column of a character's palette, counted through all of its skinning matrices.
fn palette_column(group: Group, index: u32, matrices: u32, centre: vec3<f32>) -> vec4<f32> {
    let bind = load_bind_column(group, index);
    let joint_cell = matrices + (bind.joint_and_last_row & BIND_JOINT_MASK);
    let last_row = bitcast<f32>(bind.joint_and_last_row & BIND_LAST_ROW_MASK);
    return world_column(joint_cell, bind.column, last_row, centre);
}

// The index in `palettes` of the first column of a palette slot.
fn first_column_of(palette_slot: u32) -> u32 {
    return (dispatch.palette_base + palette_slot) * COLUMNS_PER_MATRIX;
}

// Writes everything for one character. `lane_count` threads share the work, and this is number
// `lane` of them. They take columns in turn, so neighbouring threads write neighbouring memory.
fn palette(group: Group, instance: u32, lane: u32, lane_count: u32, matrices: u32) {
    let centre = translation_of(instances[instance].world_from_model);
    let header = load_instance_header(instance);
    let is_fresh = (header.flags & FRESH) != 0u;

    // Write the skinning matrices, or for an instanced character its ranked pose.
    let ranked_joint_count = header.flags >> RANKED_JOINTS_SHIFT;
    if ranked_joint_count > 0u {
        for (var joint = lane; joint < group.joint_count; joint += lane_count) {
            let rank = load_rank(group, joint);
            if rank < ranked_joint_count {
                scratch[header.palette + rank] = load_affine(matrices + joint);
            }
        }
    } else if header.palette != NONE {
        let first_column = first_column_of(header.palette);
        for (var index = lane; index < group.column_count; index += lane_count) {
            palettes[first_column + index] = palette_column(group, index, matrices, centre);
        }
        // Few characters are fresh, and a test for it would slow the loop above.
        if is_fresh {
            for (var index = lane; index < group.column_count; index += lane_count) {
                previous_palettes[first_column + index] = palette_column(group, index, matrices, centre);
            }
        }
    }
    if (header.flags & HAS_EXTRAS) == 0u {
        return;
    }

    // Write a matrix for each socket. Their records follow those of the steering.
    let extras = find_extras(group, instance);
    let sockets = extras + EXTRAS_WORDS + tables[extras + EXTRAS_STEERING_COUNT] * STEERING_WORDS;
    let socket_count = tables[extras + EXTRAS_SOCKET_COUNT];
    for (var index = lane; index < socket_count * COLUMNS_PER_MATRIX; index += lane_count) {
        let socket = sockets + (index >> COLUMN_BITS) * SOCKET_WORDS;
        let column = index & (COLUMNS_PER_MATRIX - 1u);
        let joint_cell = matrices + tables[socket + SOCKET_JOINT];
        let socket_column = table_vec3(socket + SOCKET_JOINT_FROM_SOCKET + column * VEC3_WORDS);
        let value = world_column(joint_cell, socket_column, f32(column == TRANSLATION_COLUMN), centre);
        let destination = first_column_of(tables[socket + SOCKET_SLOT]) + column;
        palettes[destination] = value;
        if is_fresh || tables[socket + SOCKET_FRESH] != 0u {
            previous_palettes[destination] = value;
        }
    }

    // Write the tracked bones, whose records follow those of the sockets.
    let requests = sockets + socket_count * SOCKET_WORDS;
    for (var index = lane; index < tables[extras + EXTRAS_TRACKED_COUNT]; index += lane_count) {
        let request = requests + index * TRACKED_WORDS;
        var bone = load_affine(matrices + tables[request + TRACKED_JOINT]);
        bone.x.w += centre.x;
        bone.y.w += centre.y;
        bone.z.w += centre.z;
        tracked_bones[tables[request + TRACKED_SLOT]] = bone;
    }
}
