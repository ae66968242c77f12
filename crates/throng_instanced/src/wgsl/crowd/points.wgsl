// Draws the members that have no row into a view's canvas. It runs twice, as `splat` does.
//
// A thread has one member. If that covers many samples, the thread draws its points one by one. But
// most of a large crowd cover fewer samples than they have points, and many none at all. So for
// those it only lists the samples that they may show in. The whole workgroup then casts a ray
// through each sample on that list, with a thread for each ray.

// Past this many samples in a member's box, drawing its points is quicker.
const MAX_RAYS: u32 = 32u;
// A member's samples are the bits of this many words.
const MASK_WORD_COUNT: u32 = 3u;
const MAX_BOX_SAMPLES: u32 = 32u * MASK_WORD_COUNT;

// A member that is larger than this has no row only because all are taken. It is drawn no finer, and
// with points of no more than this radius, so that a million of them in one spot cannot hang the GPU.
const MAX_ROWLESS_PIXELS: f32 = 48.0;
const MAX_ROWLESS_RADIUS: f32 = 3.0;

// The list is worked off once it is half full, which keeps most threads busy.
const RAY_LIST_CAPACITY: u32 = 1024u;

// In each, `x` is the index of a member, and `y` is that of a sample's depth.
var<workgroup> ray_list: array<vec2<u32>, RAY_LIST_CAPACITY>;
// It counts the rays that found no room, too.
var<workgroup> ray_count: atomic<u32>;
var<workgroup> shared_ray_count: u32;

@compute @workgroup_size(WORKGROUP_SIZE)
fn splat_members(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let stride = groups.x * WORKGROUP_SIZE;
    for (var first = group.x * WORKGROUP_SIZE; first < crowd.member_count; first += stride) {
        var samples: BoxSamples;
        if first + thread < crowd.member_count {
            samples = splat_or_find_samples(first + thread);
        }
        let is_last = first + stride >= crowd.member_count;
        // This goes round again only if the list overflowed, so that some samples are still unlisted.
        loop {
            list_rays(first + thread, &samples);
            workgroupBarrier();
            if thread == 0u {
                shared_ray_count = atomicLoad(&ray_count);
            }
            let count = workgroupUniformLoad(&shared_ray_count);
            if count < RAY_LIST_CAPACITY / 2u && !is_last {
                break;
            }
            if thread == 0u {
                atomicStore(&ray_count, 0u);
            }
            for (var ray = thread; ray < min(count, RAY_LIST_CAPACITY); ray += WORKGROUP_SIZE) {
                cast_ray(ray_list[ray].x, ray_list[ray].y);
            }
            workgroupBarrier();
            if count <= RAY_LIST_CAPACITY {
                break;
            }
        }
    }
}

// Some samples of a rectangle of pixels, with a bit for each.
struct BoxSamples {
    first_pixel: vec2<u32>,
    width: u32,
    mask: vec3<u32>,
}

// Draws a member's points, or else returns the samples that need a ray.
fn splat_or_find_samples(index: u32) -> BoxSamples {
    let row = row_of_member(index);
    if row.outfit == NO_OUTFIT {
        return BoxSamples();
    }
    let character = character_of_member(row);
    if !is_in_canvas_view(character) || given_row(index, frame.number) != NONE {
        return BoxSamples();
    }

    let bounds = bounds_of_member(index);
    let linear = linear_part(row);
    let half_axes = mat3x3(linear[0] * bounds.half_size.x, linear[1] * bounds.half_size.y, linear[2] * bounds.half_size.z);
    var samples: BoxSamples;
    let is_for_rays = find_box_samples(linear * bounds.centre + row.translation, half_axes, &samples);
    if is_for_rays {
        return samples;
    }
    let source = splat_source(row, posed_member(character), travel_of_member(index));
    splat_character(source, max_error_of_member(character), MAX_ROWLESS_RADIUS, /* lane */ 0u, /* lane_count */ 1u);
    return BoxSamples();
}

fn is_in_canvas_view(character: Character) -> bool {
    let view = canvas.view;
    if view < frame.camera_count {
        return is_in_frustum(view, character) && is_on_layers_of(view, character) && is_in_range_of(view, character);
    }
    return casts_shadow_in(view, character) && view_from_cameras(character).is_in_range;
}

fn max_error_of_member(character: Character) -> f32 {
    var camera_pixels = 0.0;
    if canvas.view >= frame.camera_count {
        camera_pixels = view_from_cameras(character).pixels;
    }
    let pixels = pixels_for_points(character.row, camera_pixels);
    return max_point_error(min(pixels, MAX_ROWLESS_PIXELS / character.skeleton.size));
}

// Finds the samples in which a box may change the canvas. Returns false if it covers too many for rays.
fn find_box_samples(centre: vec3<f32>, half_axes: mat3x3<f32>, samples: ptr<function, BoxSamples>) -> bool {
    let projection = project(centre, half_axes);
    let half_size = abs(projection.axes[0]) + abs(projection.axes[1]) + abs(projection.axes[2]);
    let size = vec2<f32>(canvas.size);
    let first_pixel = clamp(floor(projection.centre.xy - half_size.xy), vec2(0.0), size);
    let pixels = clamp(floor(projection.centre.xy + half_size.xy) + 1.0, vec2(0.0), size) - first_pixel;
    let cell_count = pixels.x * pixels.y * f32(canvas.sample_count);
    let covered_count = 4.0 * half_size.x * half_size.y * f32(canvas.sample_count);
    let is_small = cell_count <= f32(MAX_BOX_SAMPLES) && covered_count <= f32(MAX_RAYS);
    if !projection.is_in_front || !is_small {
        return false;
    }

    *samples = BoxSamples(vec2<u32>(first_pixel), u32(pixels.x), vec3(0u));
    for (var sample_number = 0u; sample_number < canvas.sample_count; sample_number++) {
        let middle = projection.centre.xy - sample_place(canvas, sample_number);
        let first = vec2<u32>(clamp(ceil(middle - half_size.xy), first_pixel, first_pixel + pixels));
        let end = vec2<u32>(clamp(floor(middle + half_size.xy) + 1.0, first_pixel, first_pixel + pixels));
        for (var y = first.y; y < end.y; y++) {
            for (var x = first.x; x < end.x; x++) {
                let is_inside = is_in_box_outline(projection.axes, vec2(f32(x), f32(y)) - middle);
                if is_inside && may_win(depth_index(canvas, vec2(x, y), sample_number), projection.centre.z, half_size.z) {
                    let in_box = vec2(x, y) - (*samples).first_pixel;
                    let bit = (in_box.y * (*samples).width + in_box.x) * canvas.sample_count + sample_number;
                    // Sets that bit of the mask's three words.
                    (*samples).mask |= select(vec3(0u), vec3(1u << (bit % 32u)), vec3(0u, 1u, 2u) == vec3(bit / 32u));
                }
            }
        }
    }
    return true;
}

// Whether a place at `offset` from a box's centre is inside its outline. That is a hexagon, with two
// parallel sides along each of the box's axes.
fn is_in_box_outline(axes: mat3x3<f32>, offset: vec2<f32>) -> bool {
    let slopes = transpose(axes);
    let across = abs(slopes[0] * offset.y - slopes[1] * offset.x);
    let areas = abs(cross(slopes[0], slopes[1]));
    return all(across <= areas.yzx + areas.zxy);
}

// Whether something within `reach` of `depth` may be the nearest at a sample.
fn may_win(slot: u32, depth: f32, reach: f32) -> bool {
    let margin = 1.5 * reach + depth * 1e-6;
    let nearest_so_far = bitcast<f32>(atomicLoad(&depths[slot]));
    // In the second run, the winner is known to have exactly that depth.
    let is_too_near = canvas.writes_surfaces != 0u && nearest_so_far < depth - margin;
    return nearest_so_far <= depth + margin && !is_too_near;
}

// Moves as many of a member's samples to the list as it has room for.
fn list_rays(index: u32, samples: ptr<function, BoxSamples>) {
    while any((*samples).mask != vec3(0u)) {
        let place = atomicAdd(&ray_count, 1u);
        if place >= RAY_LIST_CAPACITY {
            return;
        }
        // Find the lowest bit that is set, and clear it.
        let mask = (*samples).mask;
        let word = select(select(2u, 1u, mask.y != 0u), 0u, mask.x != 0u);
        let bit = 32u * word + countTrailingZeros(mask[word]);
        (*samples).mask = select(mask, mask & (mask - 1u), vec3(0u, 1u, 2u) == vec3(word));

        let cell = bit / canvas.sample_count;
        let pixel = (*samples).first_pixel + vec2(cell % (*samples).width, cell / (*samples).width);
        ray_list[place] = vec2(index, depth_index(canvas, pixel, bit % canvas.sample_count));
    }
}

// Draws a member in the sample that has the depth with the index `slot`.
fn cast_ray(index: u32, slot: u32) {
    let row = row_of_member(index);
    let character = character_of_member(row);
    let pixel_and_number = sample_of_depth(canvas, slot);
    let pixel = pixel_and_number.xy;
    let sample_number = pixel_and_number.z;

    let projection = project(row.translation, linear_part(row));
    let offset = projection.centre.xy - vec2<f32>(pixel) - sample_place(canvas, sample_number);
    let ray_from_model = affine_from_columns(projection.axes, vec3(offset, 0.0));
    let pose = pose_from_tables(row, character.skeleton.joint_count);
    let hit = nearest_hit(row.outfit, pose, ray_from_model, max_error_of_member(character), /* max_nearness */ 1e30);

    if hit.piece == NONE {
        return;
    }
    let has_won = test_depth(pixel, sample_number, projection.centre.z + hit.nearness);
    if has_won {
        // Reading the member again spares the registers that would have kept it through the search.
        write_surface(index, hit, pixel, sample_number);
    }
}

fn write_surface(index: u32, hit: Hit, pixel: vec2<u32>, sample_number: u32) {
    let row = row_of_member(index);
    let source = splat_source(row, posed_member(character_of_member(row)), travel_of_member(index));
    let piece = load_piece(hit.piece);
    let point = skin_point(source, piece, load_cloud(piece.cloud), hit.lean, hit.number);
    textureStore(surfaces, pixel, sample_number, pack_surface(surface_at(source, piece, point, hit.on_sphere)));
}

// How far its velocity and its crowd have taken it through the world since the last frame.
fn travel_of_member(index: u32) -> vec3<f32> {
    if frame.has_motion == 0u {
        return vec3(0.0);
    }
    let record = load_record(index);
    let last_position = record.position - record.velocity * crowd.delta_seconds;
    return vec4(record.position, 1.0) * crowd.world_from_crowd - vec4(last_position, 1.0) * crowd.previous_world_from_crowd;
}
