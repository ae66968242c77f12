// Decides, for each character and each view, whether it is seen there, and as what: one of its
// mesh levels, or points. A thread has one character.
//
// A character that is a mesh in any view gets a palette. If only its clock says what it is doing,
// it also gets an instance, from which the kernel poses it exactly.

// The kernel's record of one character. `first` is its `Sample`, and `header` is its `InstanceHeader`:
// the palette, the flags, the number of ops and the first op. `throng_shaders` describes both.
struct Instance {
    world_from_model: Affine,
    first: vec4<u32>,
    header: vec4<u32>,
}

const RANKED_JOINTS_SHIFT: u32 = 16u;

@group(0) @binding(BINDING_INSTANCES) var<storage, read_write> instances: array<Instance>;

// A character moves to a coarser level only once its error is under this share of the limit.
// Otherwise one that is right on the limit would flicker between two levels. `demand.rs` has
// the same figure.
const HYSTERESIS: f32 = 0.85;

// A shadow's edge is blurred over a few texels, so its mesh may be this many times coarser.
const SHADOW_COARSENESS: f32 = 2.0;

// `RowState.levels` has this many bits for each of the first few cameras.
const LEVEL_BITS: u32 = 4u;
const REMEMBERED_CAMERAS: u32 = 8u;

// The character that this thread has.
struct Character {
    index: u32,
    row: Row,
    outfit: OutfitHeader,
    skeleton: SkeletonHeader,
    sphere: Sphere,
}

// Whether the character has asked for a palette in this frame, which it does once at most.
var<private> has_asked_for_palette: bool;
// Whether any view has it.
var<private> is_seen: bool;
var<private> state: RowState;

@compute @workgroup_size(WORKGROUP_SIZE)
fn cull(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    // The rows of crowds' members lie somewhere after those of the instanced characters.
    let member_row_count = min(atomicLoad(&counters[COUNTER_MEMBER_ROWS]), frame.member_row_capacity);
    for (var number = id.x; number < frame.row_count + member_row_count; number += groups.x * WORKGROUP_SIZE) {
        let index = select(number - frame.row_count + frame.first_member_row, number, number < frame.row_count);
        let row = rows[index];
        start_frame(index, row);
        if row.outfit != NO_OUTFIT {
            let outfit = load_outfit(row.outfit);
            let character = Character(index, row, outfit, load_skeleton(outfit.skeleton), sphere_of(row));
            count_kept_entries(character);
            find_pose(character);
            add_to_views(character);
            if is_seen && row.pose_joint_count == 0u {
                atomicAdd(&counters[COUNTER_ON_CLOCKS], 1u);
            }
        }
        state.outfit = row.outfit;
        states[index] = state;
    }
}

// Loads the row's state, and moves its transform and its palette to their `previous_` fields.
fn start_frame(index: u32, row: Row) {
    let world_from_model = affine_from_columns(linear_part(row), row.translation);
    state = states[index];
    // One that is new, or was not drawn, has no past.
    if state.serial != row.serial || state.outfit == NO_OUTFIT {
        state.serial = row.serial;
        state.world_from_model = world_from_model;
        state.levels = 0u;
        state.palette = NONE;
    }
    state.previous_world_from_model = state.world_from_model;
    state.world_from_model = world_from_model;
    state.previous_palette = state.palette;
    state.palette = NONE;
    has_asked_for_palette = false;
    is_seen = false;
}

// Works out how much of the last frame's palette can be kept for motion vectors: all of it with the
// same outfit, only the binds with another outfit, and nothing with another skeleton.
fn count_kept_entries(character: Character) {
    state.kept_entries = 0u;
    if state.previous_palette != NONE && state.skeleton == character.outfit.skeleton {
        let kept_sockets = select(0u, character.outfit.socket_count, state.outfit == character.row.outfit);
        state.kept_entries = character.skeleton.bind_count + kept_sockets;
    }
    state.skeleton = character.outfit.skeleton;
}

// The pose that the CPU has arranged for, or else its clock's place in the table of its clip.
fn find_pose(character: Character) {
    let row = character.row;
    if has_flag(row.flags, ROW_HAS_STILL_POSE) {
        state.pose = still_pose(row.first_pose_matrix, row.pose_joint_count);
    } else if row.pose_joint_count > 0u {
        state.pose = ranked_pose(row.first_pose_matrix, row.pose_joint_count);
    } else {
        state.pose = pose_from_tables(row, character.skeleton.joint_count);
    }
}

fn add_to_views(character: Character) {
    // The cameras come first. A character has a level in each, even where it is out of the picture.
    var finest_level = NONE;
    var finest_seen_level = NONE;
    var is_in_range = false;
    state.camera_pixels = 0.0;
    for (var view = 0u; view < frame.camera_count; view++) {
        if !is_on_layers_of(view, character) {
            continue;
        }
        let pixels = pixels_for_detail(view, character);
        let level = choose_camera_level(view, character, pixels);
        state.camera_pixels = max(state.camera_pixels, pixels);
        finest_level = min(finest_level, level);

        if is_in_range_of(view, character) {
            is_in_range = true;
            if is_in_frustum(view, character) {
                let drawn_level = add_to_view(view, character, level);
                finest_seen_level = min(finest_seen_level, drawn_level);
            }
        }
    }
    if finest_seen_level != NONE {
        atomicAdd(&counters[COUNTER_LEVELS + finest_seen_level], 1u);
    }

    // A shadow is never finer than the character is in the cameras.
    let has_camera = finest_level != NONE;
    if !has_flag(character.row.flags, ROW_CASTS_SHADOW) || (has_camera && !is_in_range) {
        return;
    }
    let least_level = select(0u, LEVEL_POINTS, has_flag(character.row.flags, ROW_ONLY_POINTS));
    for (var view = frame.camera_count; view < frame.view_count; view++) {
        if is_on_layers_of(view, character) && is_in_frustum(view, character) {
            let pixels = pixels_for_detail(view, character);
            let own_level = coarsest_mesh_level(character, pixels / SHADOW_COARSENESS);
            let finest_allowed = select(least_level, finest_level, has_camera);
            add_to_view(view, character, max(own_level, finest_allowed));
        }
    }
}

// The pixels that one unit of the model is taken to cover, in choosing its level of detail. They count
// for more in a pose that stretches the errors of its levels.
fn pixels_for_detail(view: u32, character: Character) -> f32 {
    return pixels_per_model_unit(view, character.sphere) * character.row.error_growth;
}

fn is_on_layers_of(view: u32, character: Character) -> bool {
    return tables[frame.layer_table + view * frame.layer_set_count + character.outfit.layer_set] != 0u;
}

fn is_in_range_of(view: u32, character: Character) -> bool {
    let gap = distance(views[view].position, character.row.translation);
    return gap >= character.outfit.visible_from && gap < character.outfit.visible_until;
}

fn is_in_frustum(view: u32, character: Character) -> bool {
    var is_inside = true;
    for (var plane = 0u; plane < 6u; plane++) {
        is_inside &= dot(views[view].planes[plane], vec4(character.sphere.centre, 1.0)) > -character.sphere.radius;
    }
    return is_inside || has_flag(character.row.flags, ROW_NEVER_CULLED);
}

// `pixels` is how many one unit of the model covers.
fn coarsest_mesh_level(character: Character, pixels: f32) -> u32 {
    var level = 0u;
    if !has_flag(character.row.flags, ROW_FULL_DETAIL) {
        for (var coarser = 1u; coarser < character.skeleton.level_count; coarser++) {
            let error = catalog_float(character.outfit.skeleton + SKELETON_ERRORS, coarser);
            level = select(level, coarser, error * pixels <= frame.pixel_error);
        }
    }
    return level;
}

fn prefers_points(character: Character, pixels: f32) -> bool {
    let is_allowed = frame.point_capacity > 0u && !has_flag(character.row.flags, ROW_FULL_DETAIL);
    let is_small = character.skeleton.size * pixels < frame.point_pixels;
    // Points have no morph targets.
    let keeps_its_shape = character.row.morph_error * pixels <= frame.pixel_error;
    return is_allowed && is_small && keeps_its_shape && character.outfit.can_be_points != 0u;
}

fn coarsest_level(character: Character, pixels: f32) -> u32 {
    if has_flag(character.row.flags, ROW_ONLY_POINTS) || prefers_points(character, pixels) {
        return LEVEL_POINTS;
    }
    return coarsest_mesh_level(character, pixels);
}

// Any level between the finest and the coarsest that will do is kept from the last frame.
fn choose_camera_level(view: u32, character: Character, pixels: f32) -> u32 {
    let finest = coarsest_level(character, pixels / HYSTERESIS);
    if view >= REMEMBERED_CAMERAS {
        return finest;
    }
    let coarsest = coarsest_level(character, pixels);
    let last_level = extractBits(state.levels, view * LEVEL_BITS, LEVEL_BITS);
    let level = max(min(last_level, coarsest), finest);
    state.levels = insertBits(state.levels, level, view * LEVEL_BITS, LEVEL_BITS);
    return level;
}

// Returns the level that it is drawn at. If there is no room for its meshes it falls back to points,
// and if it cannot be those either, it is left out and this returns NONE.
fn add_to_view(view: u32, character: Character, level: u32) -> u32 {
    is_seen = true;
    if level != LEVEL_POINTS {
        let has_palette = claim_palette(character);
        if has_palette {
            let has_room = add_meshes(view, character, level);
            if has_room {
                return level;
            }
        }
    }
    if frame.point_capacity > 0u && character.outfit.has_points != 0u {
        let place = atomicAdd(&counters[frame.point_counters + view], 1u);
        if place < frame.point_capacity {
            lists[frame.point_lists + view * frame.point_capacity + place] = character.index;
            return LEVEL_POINTS;
        }
    }
    atomicAdd(&counters[COUNTER_LEFT_OUT], 1u);
    return NONE;
}

// Returns whether the character has a palette.
fn claim_palette(character: Character) -> bool {
    if has_asked_for_palette {
        return state.palette != NONE;
    }
    has_asked_for_palette = true;

    let entry_count = character.skeleton.bind_count + character.outfit.socket_count;
    let palette = atomicAdd(&counters[COUNTER_PALETTE_ENTRIES], entry_count);
    if palette + entry_count > frame.palette_capacity {
        return false;
    }
    let place = atomicAdd(&counters[COUNTER_MESHES], 1u);
    if place >= frame.mesh_capacity {
        return false;
    }
    lists[place] = character.index;
    state.palette = palette;
    if character.row.pose_joint_count == 0u {
        ask_for_exact_pose(character);
    }
    return true;
}

// Has the kernel pose the character at its clock's time. With no room for that, it keeps its table.
fn ask_for_exact_pose(character: Character) {
    let joint_count = character.skeleton.joint_count;
    let first_matrix = frame.first_listed_pose + atomicAdd(&counters[COUNTER_POSE_MATRICES], joint_count);
    if first_matrix + joint_count > frame.pose_capacity {
        return;
    }
    let address = character.row.clock.clip & CLOCK_CLIP_MASK;
    let clip = load_clip(address);
    // `tables[run]` is the first instance of the model's listed run, and the next word is their end.
    let run = frame.run_table + 2u * clip.run;
    let instance = tables[run] + atomicAdd(&counters[frame.run_counters + clip.run], 1u);
    if instance >= tables[run + 1u] {
        return;
    }

    let row = character.row;
    let current = sample_at(address, clip, time_of(row.clock, clip.duration));
    var record = Instance(state.world_from_model, current, vec4(first_matrix, joint_count << RANKED_JOINTS_SHIFT, 0u, 0u));
    if row.outgoing_weight > 0.0 {
        // The program starts from the outgoing clip, and has one op that blends the current clip in.
        // That op is kept in a spare instance, with its weight in place of a palette. The spares
        // follow the run's own instances.
        let spare = instance + (tables[run + 1u] - tables[run]);
        instances[spare].first = current;
        instances[spare].header.x = bitcast<u32>(1.0 - row.outgoing_weight);
        record.first = sample_at(row.outgoing_clip, load_clip(row.outgoing_clip), row.outgoing_time);
        record.header = vec4(record.header.xy, /* op_count */ 1u, spare);
    }
    instances[instance] = record;
    state.pose = ranked_pose(first_matrix, joint_count);
}

// The words of the kernel's `Sample`: a clip, the row of keys at or before the time, how far the
// time is towards the next row, and the time itself.
fn sample_at(address: u32, clip: ClipHeader, time: f32) -> vec4<u32> {
    let times = address + CLIP_ROW_TIMES;
    var row = 0u;
    var later_row = clip.row_count;
    while later_row > row + 1u {
        let middle = (row + later_row) >> 1u;
        if catalog_float(times, middle) <= time {
            row = middle;
        } else {
            later_row = middle;
        }
    }
    var fraction = 0.0;
    if later_row < clip.row_count {
        let row_time = catalog_float(times, row);
        fraction = saturate((time - row_time) / (catalog_float(times, later_row) - row_time));
    }
    return vec4(clip.index, row, bitcast<u32>(fraction), bitcast<u32>(time));
}

// Makes an entry for each of its pieces, and counts that in its bucket. Returns whether they fit.
fn add_meshes(view: u32, character: Character, level: u32) -> bool {
    let piece_count = character.outfit.piece_count;
    let first_entry = atomicAdd(&counters[COUNTER_ENTRIES], piece_count);
    let has_room = first_entry + piece_count <= frame.entry_capacity;
    for (var index = 0u; index < piece_count && first_entry + index < frame.entry_capacity; index++) {
        let entry = frame.entry_list + (first_entry + index) * ENTRY_WORDS;
        lists[entry + ENTRY_ROW] = select(NONE, character.index, has_room);
        if has_room {
            let address = piece_address(character.row.outfit, index);
            let piece = load_piece(address);
            let bucket = view * frame.draw_count + piece.first_draw + min(level, piece.level_count - 1u);
            lists[entry + ENTRY_PIECE] = address;
            lists[entry + ENTRY_BUCKET] = bucket;
            lists[entry + ENTRY_PLACE] = atomicAdd(&counters[frame.bucket_counters + bucket], 1u);
        }
    }
    return has_room;
}
