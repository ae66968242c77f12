// Writes world-space matrices: the palette, attachments and tracked bones.

// `last_row` is 1 for the translation, and 0 for the other three columns.
fn world_column(slot: u32, column: vec3<f32>, last_row: f32, centre: vec3<f32>) -> vec4<f32> {
    return vec4(apply(load_affine(slot), vec4(column, last_row)) + centre * last_row, last_row);
}

fn palette_column(group: Group, index: u32, matrices: u32, centre: vec3<f32>) -> vec4<f32> {
    let bind = bind_columns[group.first_column + index];
    return world_column(matrices + (bind.w & 0xffffu), bitcast<vec3<f32>>(bind.xyz), bitcast<f32>(bind.w & 0xffff0000u), centre);
}

// The character's `lanes` threads take turns at the columns, so neighbouring threads write
// neighbouring memory. `matrices` is the slot of its first joint.
fn palette(group: Group, instance: u32, lane: u32, lanes: u32, matrices: u32) {
    let m = instances[instance].world_from_model;
    let centre = vec3(m.x.w, m.y.w, m.z.w);
    let state = state_of(instance);
    let is_fresh = (state.flags & FRESH) != 0u;
    if state.palette != NONE {
        let first = (dispatch.palette_base + state.palette) * 4u;
        for (var index = lane; index < group.column_count; index += lanes) {
            palettes[first + index] = palette_column(group, index, matrices, centre);
        }
        // This is rare, and would slow the loop above.
        if is_fresh {
            for (var index = lane; index < group.column_count; index += lanes) {
                previous_palettes[first + index] = palette_column(group, index, matrices, centre);
            }
        }
    }
    if (state.flags & HAS_EXTRAS) == 0u {
        return;
    }

    let extras = extras_of(group, instance);
    let attachments = extras + tables[extras - 3u] * STEER_WORDS;
    let attachment_count = tables[extras - 2u];
    for (var index = lane; index < attachment_count * 4u; index += lanes) {
        let at = attachments + (index >> 2u) * 15u;
        let column = index & 3u;
        let value = world_column(matrices + tables[at], table_vec3(at + 3u + column * 3u), f32(column == 3u), centre);
        let to = (dispatch.palette_base + tables[at + 1u]) * 4u + column;
        palettes[to] = value;
        if is_fresh || tables[at + 2u] != 0u {
            previous_palettes[to] = value;
        }
    }
    let tracked = attachments + attachment_count * 15u;
    for (var index = lane; index < tables[extras - 1u]; index += lanes) {
        var bone = load_affine(matrices + tables[tracked + index * 2u]);
        bone.x.w += centre.x;
        bone.y.w += centre.y;
        bone.z.w += centre.z;
        tracked_bones[tables[tracked + index * 2u + 1u]] = bone;
    }
}
