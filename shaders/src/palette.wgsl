// Writes world-space matrices: the palette, attachments and tracked bones.

fn world_column(centred_from_joint: Affine, column: vec3<f32>, index: u32, centre: vec3<f32>) -> vec4<f32> {
    let w = f32((index & 3u) == 3u);
    return vec4(apply(centred_from_joint, vec4(column, w)) + centre * w, w);
}

fn store_column(index: u32, column: vec4<f32>, is_fresh: bool) {
    palettes[index] = column;
    if is_fresh {
        previous_palettes[index] = column;
    }
}

struct Destination {
    first: u32,
    column_count: u32,
    matrices: u32,
    centre: vec3<f32>,
    is_fresh: bool,
}

fn store_bind(to: Destination, index: u32, bind: BindColumn) {
    if index < to.column_count {
        let column = world_column(load_affine(to.matrices + bind.joint), bind.column, index, to.centre);
        store_column(to.first + index, column, to.is_fresh);
    }
}

// The character's `lanes` threads take turns at the columns, so neighbouring threads write
// neighbouring memory. `matrices` is the slot of its first joint.
fn palette(group: Group, instance: u32, lane: u32, lanes: u32, matrices: u32) {
    let m = instances[instance].world_from_model;
    let centre = vec3(m.x.w, m.y.w, m.z.w);
    let flags = instances[instance].flags | dispatch.flags;
    let is_fresh = (flags & FRESH) != 0u;
    let slot = instances[instance].palette;
    if slot != NONE {
        let first = (dispatch.palette_base + slot) * 4u;
        let to = Destination(first, group.column_count, matrices, centre, is_fresh);
        // Four at a time, so that their loads are all in flight together.
        for (var index = lane; index < group.column_count; index += 4u * lanes) {
            let at = index + vec4(0u, 1u, 2u, 3u) * lanes;
            let source = group.first_column + min(at, vec4(group.column_count - 1u));
            let a = bind_columns[source.x];
            let b = bind_columns[source.y];
            let c = bind_columns[source.z];
            let d = bind_columns[source.w];
            store_bind(to, at.x, a);
            store_bind(to, at.y, b);
            store_bind(to, at.z, c);
            store_bind(to, at.w, d);
        }
    }
    if (flags & HAS_EXTRAS) == 0u {
        return;
    }

    let extras = extras_of(group, instance);
    let attachments = extras + tables[extras - 3u] * STEER_WORDS;
    let attachment_count = tables[extras - 2u];
    for (var index = lane; index < attachment_count * 4u; index += lanes) {
        let at = attachments + (index >> 2u) * 15u;
        let column = world_column(load_affine(matrices + tables[at]), table_vec3(at + 3u + (index & 3u) * 3u), index, centre);
        store_column((dispatch.palette_base + tables[at + 1u]) * 4u + (index & 3u), column, is_fresh || tables[at + 2u] != 0u);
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
