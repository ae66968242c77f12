// Chooses the members that get rows in this frame, and among those the ones that may be meshes.
//
// There is only so much room for either, and the nearest should have it. So `count_members` sorts
// those who want it into bins by their nearness, `find_cutoffs` finds the farthest bins that fit, and
// `give_rows` gives rows to those who are that near. The others are drawn by `splat_members`.

const BINDING_MEMBER_ROWS: u32 = 25u;

// The same buffer as `rows`.
@group(0) @binding(BINDING_MEMBER_ROWS) var<storage, read_write> member_rows: array<Row>;

// A member that spans this many pixels has too many points for one thread.
const LARGE_PIXELS: f32 = 24.0;

// Nearness is a size over a distance. Each bin is about 2% nearer than the one before.
const NEARNESS_BINS: u32 = 512u;
const BINS_PER_DOUBLING: f32 = 32.0;
const LEAST_NEARNESS_EXPONENT: f32 = -13.0;

// What the cameras on a member's layers make of it.
struct CameraView {
    // The pixels that one unit of its model covers, in the camera that shows it largest.
    pixels: f32,
    nearness: f32,
    // Whether any of those cameras is within its visibility range. It is true if there are none.
    is_in_range: bool,
    is_seen: bool,
}

fn view_from_cameras(character: Character) -> CameraView {
    var result: CameraView;
    var has_camera = false;
    for (var view = 0u; view < frame.camera_count; view++) {
        if !is_on_layers_of(view, character) {
            continue;
        }
        has_camera = true;
        let gap = max(distance(views[view].position, character.sphere.centre), MIN_DISTANCE);
        result.nearness = max(result.nearness, character.skeleton.size * character.sphere.scale / gap);
        result.pixels = max(result.pixels, pixels_for_detail(view, character));
        if is_in_range_of(view, character) {
            result.is_in_range = true;
            result.is_seen |= is_in_frustum(view, character);
        }
    }
    result.is_in_range |= !has_camera;
    return result;
}

fn casts_shadow_in(view: u32, character: Character) -> bool {
    return has_flag(character.row.flags, ROW_CASTS_SHADOW) && is_on_layers_of(view, character) && is_in_frustum(view, character);
}

// What a member wants. One that is in no view wants nothing.
struct RowRequest {
    has_many_points: bool,
    may_be_mesh: bool,
    is_in_camera: bool,
    bin: u32,
}

fn request_of(row: Row) -> RowRequest {
    var request: RowRequest;
    if row.outfit == NO_OUTFIT {
        return request;
    }
    let character = character_of_member(row);
    let cameras = view_from_cameras(character);
    request.is_in_camera = cameras.is_seen;
    let has_many_points = character.skeleton.size * cameras.pixels >= LARGE_PIXELS;
    let may_be_mesh = !prefers_points(character, cameras.pixels / HYSTERESIS);
    if !has_many_points && !may_be_mesh {
        return request;
    }

    var is_in_view = cameras.is_seen;
    for (var view = frame.camera_count; view < frame.view_count && !is_in_view; view++) {
        is_in_view = cameras.is_in_range && casts_shadow_in(view, character);
    }
    request.has_many_points = has_many_points && is_in_view;
    request.may_be_mesh = may_be_mesh && is_in_view;
    let place = (log2(max(cameras.nearness, 1e-30)) - LEAST_NEARNESS_EXPONENT) * BINS_PER_DOUBLING;
    request.bin = u32(clamp(place, 0.0, f32(NEARNESS_BINS - 1u)));
    return request;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_members(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.member_count; index += groups.x * WORKGROUP_SIZE) {
        let request = request_of(row_of_member(index));
        if request.has_many_points {
            atomicAdd(&counters[COUNTER_LARGE_MEMBERS], 1u);
            atomicAdd(&counters[frame.nearness_counters + request.bin], 1u);
        }
        if request.may_be_mesh {
            atomicAdd(&counters[COUNTER_MESH_MEMBERS], 1u);
            atomicAdd(&counters[frame.nearness_counters + NEARNESS_BINS + request.bin], 1u);
        }
    }
}

@compute @workgroup_size(1)
fn find_cutoffs() {
    if atomicLoad(&counters[COUNTER_LARGE_MEMBERS]) > frame.large_member_capacity {
        atomicStore(&counters[COUNTER_LARGE_CUTOFF], find_cutoff(frame.nearness_counters, frame.large_member_capacity));
    }
    if atomicLoad(&counters[COUNTER_MESH_MEMBERS]) > frame.mesh_member_capacity {
        atomicStore(&counters[COUNTER_MESH_CUTOFF], find_cutoff(frame.nearness_counters + NEARNESS_BINS, frame.mesh_member_capacity));
    }
}

// Returns the cutoff, as the bits of a float. Going from the nearest bin to the farthest, it stops at
// the first that does not fit whole. The cutoff is the top of that bin, less the share of it that fits.
fn find_cutoff(first_counter: u32, capacity: u32) -> u32 {
    var room = capacity;
    for (var bin = NEARNESS_BINS; bin > 0u; bin--) {
        let count = atomicLoad(&counters[first_counter + bin - 1u]);
        if count > room {
            // The share is picked by a hash, so three standard deviations of room are left spare.
            let expected = max(f32(room) - 3.0 * sqrt(f32(room)), 0.0);
            return bitcast<u32>(f32(bin) - expected / f32(count));
        }
        room -= count;
    }
    return 0u;
}

// Each member has its own fixed place in a bin, so that the same ones are picked on every frame.
fn makes_cutoff(index: u32, bin: u32, counter: u32) -> bool {
    const GOLDEN_STEP: u32 = 0x9e3779b9u;
    const PLACE_BITS: u32 = 14u;
    let hash = (crowd.first_member + index) * GOLDEN_STEP;
    let place_in_bin = f32(hash >> (32u - PLACE_BITS)) / f32(1u << PLACE_BITS);
    return f32(bin) + place_in_bin >= bitcast<f32>(atomicLoad(&counters[counter]));
}

// The row masks of one workgroup, as they are gathered.
var<workgroup> chosen_masks: array<atomic<u32>, 4>;
var<workgroup> group_masks: vec4<u32>;
var<workgroup> group_first_row: u32;
var<workgroup> rowless_in_camera: atomic<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn give_rows(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    for (var first = group.x * WORKGROUP_SIZE; first < crowd.member_count; first += groups.x * WORKGROUP_SIZE) {
        let index = first + thread;
        var row: Row;
        if index < crowd.member_count {
            row = row_of_member(index);
        }

        // Choose, and look up the last frame's row before the row masks are written again.
        let request = request_of(row);
        let is_mesh = request.may_be_mesh && makes_cutoff(index, request.bin, COUNTER_MESH_CUTOFF);
        let is_chosen = is_mesh || (request.has_many_points && makes_cutoff(index, request.bin, COUNTER_LARGE_CUTOFF));
        var last_row = NONE;
        if is_chosen {
            atomicOr(&chosen_masks[thread / ROW_MASK_BITS], 1u << (thread % ROW_MASK_BITS));
            last_row = given_row(index, frame.number - 1u);
        } else if request.is_in_camera {
            atomicAdd(&rowless_in_camera, 1u);
        }
        storageBarrier();
        workgroupBarrier();
        if thread == 0u {
            take_rows(first / WORKGROUP_SIZE);
        }
        workgroupBarrier();

        let place = row_in_group(group_masks, group_first_row, thread);
        if place != NONE {
            row.flags |= select(ROW_ONLY_POINTS, 0u, is_mesh);
            member_rows[place] = row;
            // The last frame's rows are in another range, so they are all still there.
            if last_row != NONE {
                states[place] = states[last_row];
            } else {
                states[place].outfit = NO_OUTFIT;
            }
        }
    }

    // Those with rows are counted when they are culled.
    if thread == 0u && atomicLoad(&rowless_in_camera) > 0u {
        let count = atomicLoad(&rowless_in_camera);
        if frame.point_capacity > 0u {
            atomicAdd(&counters[COUNTER_LEVELS + LEVEL_POINTS], count);
            atomicAdd(&counters[COUNTER_ON_CLOCKS], count);
        } else {
            atomicAdd(&counters[COUNTER_LEFT_OUT], count);
        }
    }
}

// Takes rows for the chosen members of a workgroup, and writes its row masks.
fn take_rows(group: u32) {
    var masks: vec4<u32>;
    for (var word = 0u; word < 4u; word++) {
        masks[word] = atomicExchange(&chosen_masks[word], 0u);
    }
    let count = dot(countOneBits(masks), vec4(1u));
    if count > 0u {
        let first_place = atomicAdd(&counters[COUNTER_MEMBER_ROWS], count);
        // Too many may be chosen, by rare chance or because this pass rounds differently from
        // `count_members`. The whole workgroup then goes without, and blanks the rows that it took.
        if first_place + count > frame.member_row_capacity {
            for (var place = first_place; place < frame.member_row_capacity; place++) {
                member_rows[frame.first_member_row + place].outfit = NO_OUTFIT;
            }
            masks = vec4(0u);
        }
        group_first_row = frame.first_member_row + first_place;
        let address = crowd.row_masks + group * ROW_MASK_UNITS;
        page[address] = masks;
        page[address + 1u] = vec4(group_first_row, frame.number, 0u, 0u);
    }
    group_masks = masks;
}
