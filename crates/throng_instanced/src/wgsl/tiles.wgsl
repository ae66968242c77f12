// Keeps a canvas's lists of the tiles and the samples that have points, so that no other pass has to
// go over the empty ones.

@group(0) @binding(BINDING_TILES) var<storage, read_write> tiles: array<atomic<u32>>;
@group(0) @binding(BINDING_SAMPLES) var<storage, read_write> samples: array<atomic<u32>>;

// Two more words of the arguments in the header of `tiles`.
const TILE_VERTEX_COUNT: u32 = 0u;
const LIGHTING_TRIANGLE_COUNT: u32 = TILE_LIST_LIGHTING + 1u;

// Empties the tiles that the last frame drew in.
@compute @workgroup_size(WORKGROUP_SIZE)
fn clear_tiles(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let sample_count = samples_per_tile(canvas);
    for (var place = group.x; place < atomicLoad(&tiles[TILE_LIST_COUNT]); place += groups.x) {
        let tile = atomicLoad(&tiles[TILE_LIST_HEADER + place]);
        for (var index = thread; index < sample_count; index += WORKGROUP_SIZE) {
            atomicStore(&depths[tile * sample_count + index], 0u);
        }
    }
}

// Starts both lists again, with the arguments of draws of nothing.
@compute @workgroup_size(1)
fn forget_tiles() {
    const VERTICES_PER_QUAD: u32 = 6u;
    const VERTICES_PER_TRIANGLE: u32 = 3u;
    atomicStore(&tiles[TILE_VERTEX_COUNT], VERTICES_PER_QUAD);
    atomicStore(&tiles[TILE_LIST_COUNT], 0u);
    atomicStore(&tiles[TILE_LIST_LIGHTING], VERTICES_PER_TRIANGLE);
    atomicStore(&tiles[LIGHTING_TRIANGLE_COUNT], 0u);
    atomicStore(&samples[SAMPLE_LIST_COUNT], 0u);
}

// Lists the tiles that have any point in them, which are all that the engine has to draw.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_tiles(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let has_crowds = frame.member_row_capacity > 0u;
    if point_character_count() == 0u && !has_crowds {
        return;
    }
    let across = tiles_across(canvas);
    let sample_count = samples_per_tile(canvas);
    for (var tile = id.x; tile < across.x * across.y; tile += groups.x * WORKGROUP_SIZE) {
        for (var index = 0u; index < sample_count; index++) {
            if atomicLoad(&depths[tile * sample_count + index]) != 0u {
                let place = atomicAdd(&tiles[TILE_LIST_COUNT], 1u);
                atomicStore(&tiles[TILE_LIST_HEADER + place], tile);
                break;
            }
        }
    }
}

// Lists the covered samples of the listed tiles. A thread has one mask.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_samples(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let masks_per_tile = samples_per_tile(canvas) / SAMPLES_PER_MASK;
    let mask_count = atomicLoad(&tiles[TILE_LIST_COUNT]) * masks_per_tile;
    for (var place = id.x; place < mask_count; place += groups.x * WORKGROUP_SIZE) {
        let tile = atomicLoad(&tiles[TILE_LIST_HEADER + place / masks_per_tile]);
        let first_depth = (tile * masks_per_tile + place % masks_per_tile) * SAMPLES_PER_MASK;
        var mask = 0u;
        for (var bit = 0u; bit < SAMPLES_PER_MASK; bit++) {
            mask |= u32(atomicLoad(&depths[first_depth + bit]) != 0u) << bit;
        }

        let first_entry = atomicAdd(&samples[SAMPLE_LIST_COUNT], countOneBits(mask));
        var address = first_entry_address(canvas) + first_entry;
        atomicStore(&samples[mask_address(first_depth)], address);
        atomicStore(&samples[mask_address(first_depth) + 1u], mask);
        for (var left = mask; left != 0u; left &= left - 1u) {
            atomicStore(&samples[address], first_depth + countTrailingZeros(left));
            address++;
        }

        // A triangle lights a fixed number of entries. The thread whose entries spill past the last
        // triangle adds another.
        const PER_TRIANGLE: u32 = LIGHTING_SIDE * LIGHTING_SIDE;
        let triangles = (vec2(first_entry, first_entry + countOneBits(mask)) + (PER_TRIANGLE - 1u)) / PER_TRIANGLE;
        if triangles.y > triangles.x {
            atomicAdd(&tiles[LIGHTING_TRIANGLE_COUNT], 1u);
        }
    }
}
