// Turns the entries that culling has made into indirect draws, and into the record that Bevy's
// shaders read for each instance.
//
// A bucket is one draw in one view. Its instances have to lie together, so each bucket first takes
// a range of slots. The order list then says which entry is in each slot, and its depth.

// Bevy's `Mesh`.
struct MeshUniform {
    world_from_local: Affine,
    previous_world_from_local: Affine,
    local_from_world_transpose_a: mat2x4<f32>,
    local_from_world_transpose_b: f32,
    flags: u32,
    lightmap_uv_rect: vec2<u32>,
    first_vertex_index: u32,
    current_skin_index: u32,
    material_and_lightmap_bind_group_slot: u32,
    tag: u32,
    morph_descriptor_index: u32,
}

const MESH_NO_VISIBILITY_RANGE: u32 = 0xffffu;
const MESH_SHADOW_RECEIVER: u32 = 0x20000000u;
const MESH_TRANSMITTED_SHADOW_RECEIVER: u32 = 0x40000000u;
const MESH_POSITIVE_DETERMINANT: u32 = 0x80000000u;

// Bevy's `MorphDescriptor`.
struct MorphDescriptor {
    current_weights_offset: u32,
    prev_weights_offset: u32,
    targets_offset: u32,
    vertex_count: u32,
    weight_count: u32,
}

@group(0) @binding(BINDING_ARGUMENTS) var<storage, read_write> arguments: array<array<u32, ARGUMENT_WORDS>>;
@group(0) @binding(BINDING_MESH_UNIFORMS) var<storage, read_write> mesh_uniforms: array<MeshUniform>;
@group(0) @binding(BINDING_MORPH_DESCRIPTORS) var<storage, read_write> morph_descriptors: array<MorphDescriptor>;

const ARGUMENT_WORDS: u32 = 5u;

// The words of a slot in the order list.
const ORDER_ENTRY: u32 = 0u;
const ORDER_DEPTH: u32 = 1u;
const ORDER_WORDS: u32 = 2u;

fn draw_word(bucket: u32, word: u32) -> u32 {
    return tables[(bucket % frame.draw_count) * DRAW_WORDS + word];
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn place_buckets(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var bucket = id.x; bucket < frame.view_count * frame.draw_count; bucket += groups.x * WORKGROUP_SIZE) {
        let count = atomicLoad(&counters[frame.bucket_counters + bucket]);
        let first_slot = atomicAdd(&counters[COUNTER_INSTANCES], count);
        lists[frame.bucket_list + bucket] = first_slot;

        // These are wgpu's `DrawIndirectArgs` for a mesh with no indices, or else `DrawIndexedIndirectArgs`.
        let first_index = draw_word(bucket, DRAW_FIRST_INDEX);
        let first_vertex = draw_word(bucket, DRAW_FIRST_VERTEX);
        if first_index == NONE {
            arguments[bucket] = array(draw_word(bucket, DRAW_VERTEX_COUNT), count, first_vertex, first_slot, 0u);
        } else {
            arguments[bucket] = array(draw_word(bucket, DRAW_INDEX_COUNT), count, first_index, first_vertex, first_slot);
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn place_entries(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let entry_count = min(atomicLoad(&counters[COUNTER_ENTRIES]), frame.entry_capacity);
    for (var index = id.x; index < entry_count; index += groups.x * WORKGROUP_SIZE) {
        let entry = frame.entry_list + index * ENTRY_WORDS;
        let row = lists[entry + ENTRY_ROW];
        if row == NONE {
            continue;
        }
        let bucket = lists[entry + ENTRY_BUCKET];
        let slot = lists[frame.bucket_list + bucket] + lists[entry + ENTRY_PLACE];

        // This rises towards the viewer, in a perspective view by `w` and in any other by `z`.
        let view = bucket / frame.draw_count;
        let clip = views[view].clip_from_world * vec4(rows[row].translation, 1.0);
        let nearness = select(-clip.w, clip.z, views[view].eye.w == 0.0);
        lists[frame.order_list + slot * ORDER_WORDS + ORDER_ENTRY] = entry;
        lists[frame.order_list + slot * ORDER_WORDS + ORDER_DEPTH] = bitcast<u32>(nearness);
    }
}

var<workgroup> count_to_sort: u32;

// Puts the instances of each see-through draw in order from back to front, with a workgroup for
// each bucket. It is a bitonic sort in the form whose every swap goes the same way, which lets the
// count be any number.
@compute @workgroup_size(WORKGROUP_SIZE)
fn sort_buckets(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    for (var bucket = group.x; bucket < frame.view_count * frame.draw_count; bucket += groups.x) {
        if thread == 0u {
            let is_in_camera = bucket < frame.camera_count * frame.draw_count;
            let is_sorted = draw_word(bucket, DRAW_IS_SORTED) != 0u && is_in_camera;
            count_to_sort = select(0u, atomicLoad(&counters[frame.bucket_counters + bucket]), is_sorted);
        }
        let count = workgroupUniformLoad(&count_to_sort);
        let first_slot = lists[frame.bucket_list + bucket];
        for (var block = 1u; block < count; block *= 2u) {
            swap_pairs(first_slot, count, 2u * block - 1u, thread);
            for (var gap = block / 2u; gap > 0u; gap /= 2u) {
                swap_pairs(first_slot, count, gap, thread);
            }
        }
    }
}

// Puts in order each pair of slots whose places differ in exactly the bits of `pairing`.
fn swap_pairs(first_slot: u32, count: u32, pairing: u32, thread: u32) {
    for (var place = thread; place < count; place += WORKGROUP_SIZE) {
        let partner = place ^ pairing;
        if partner < place || partner >= count {
            continue;
        }
        let first = frame.order_list + (first_slot + place) * ORDER_WORDS;
        let second = frame.order_list + (first_slot + partner) * ORDER_WORDS;
        if bitcast<f32>(lists[first + ORDER_DEPTH]) > bitcast<f32>(lists[second + ORDER_DEPTH]) {
            for (var word = 0u; word < ORDER_WORDS; word++) {
                let kept = lists[first + word];
                lists[first + word] = lists[second + word];
                lists[second + word] = kept;
            }
        }
    }
    storageBarrier();
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn write_instances(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var slot = id.x; slot < atomicLoad(&counters[COUNTER_INSTANCES]); slot += groups.x * WORKGROUP_SIZE) {
        let entry = lists[frame.order_list + slot * ORDER_WORDS + ORDER_ENTRY];
        let index = lists[entry + ENTRY_ROW];
        let bucket = lists[entry + ENTRY_BUCKET];
        let piece = load_piece(lists[entry + ENTRY_PIECE]);
        mesh_uniforms[slot] = mesh_uniform(index, piece, bucket, slot);
        if piece.morph_count > 0u {
            morph_descriptors[slot] = morph_descriptor(rows[index], piece, bucket);
        }
    }
}

fn mesh_uniform(index: u32, piece: Piece, bucket: u32, slot: u32) -> MeshUniform {
    let row = rows[index];
    var flags = MESH_NO_VISIBILITY_RANGE | MESH_TINTED;
    flags |= select(0u, MESH_SHADOW_RECEIVER, has_flag(row.flags, ROW_RECEIVES_SHADOW));
    flags |= select(0u, MESH_TRANSMITTED_SHADOW_RECEIVER, has_flag(row.flags, ROW_RECEIVES_TRANSMITTED_SHADOW));
    flags |= select(0u, MESH_POSITIVE_DETERMINANT, determinant(linear_part(row)) >= 0.0);

    let normals = normal_matrix(linear_part(row));
    return MeshUniform(
        states[index].world_from_model,
        states[index].previous_world_from_model,
        mat2x4(vec4(normals[0], normals[1].x), vec4(normals[1].yz, normals[2].xy)),
        normals[2].z,
        flags,
        // With MESH_TINTED, `lightmap_uv_rect` holds the tint.
        tint_of(row.tint, row.extras, piece),
        draw_word(bucket, DRAW_FIRST_VERTEX),
        states[index].palette + piece.first_entry,
        draw_word(bucket, DRAW_MATERIAL_SLOT),
        row.tag,
        slot,
    );
}

// Bevy reads the weights out of the catalog, as an array of floats: this frame's, and then the last
// frame's.
fn morph_descriptor(row: Row, piece: Piece, bucket: u32) -> MorphDescriptor {
    let first_weight = 4u * row.morph_weights + piece.first_morph;
    return MorphDescriptor(
        first_weight,
        first_weight + row.morph_count,
        draw_word(bucket, DRAW_FIRST_MORPH_TARGET),
        draw_word(bucket, DRAW_VERTEX_COUNT),
        piece.morph_count,
    );
}
