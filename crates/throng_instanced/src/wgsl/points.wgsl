// Draws the characters that are points into a view's canvas.
//
// A point is an ellipsoid, and covers exactly the samples that lie inside its outline, as a
// triangle would. So a limb that is thinner than a pixel hides its true share of the background.
//
// There are no 64-bit atomics to hold a depth and a surface together. So `splat` runs twice: once
// to find the nearest depth at each sample, and once for the point with that depth to write its
// surface. Both runs use one pipeline, which makes them round alike.

@group(0) @binding(BINDING_CANVAS) var<uniform> canvas: CanvasUniform;
@group(0) @binding(BINDING_DEPTHS) var<storage, read_write> depths: array<atomic<u32>>;
@group(0) @binding(BINDING_SURFACES) var surfaces: texture_storage_2d_array<rgba32uint, write>;

// The threads that share one character's points.
const LANES: u32 = 32u;

// No point reaches further than this many pixels from its centre.
const MAX_POINT_RADIUS: f32 = 32.0;

// In a shadow, a character has the points that the camera shows, so that they do not shade each
// other. But it has finer ones where those would be this many times too large.
const MAX_SHADOW_COARSENESS: f32 = 12.0;

// A point is culled as a back face if its mean normal is long enough for its patch to count as flat,
// and the cosine between that normal and the direction to the viewer is below AWAY_COSINE.
const FLAT_NORMAL_LENGTH: f32 = 0.9;
const AWAY_COSINE: f32 = -0.6;

fn point_character_count() -> u32 {
    return min(atomicLoad(&counters[frame.point_counters + canvas.view]), frame.point_capacity);
}

// What it takes to draw one character's points.
struct SplatSource {
    posed: Posed,
    translation: vec3<f32>,
    // How far it has moved through the world since the last frame.
    travel: vec3<f32>,
    outfit: u32,
    tint: vec2<u32>,
    extras: u32,
    flags: u32,
}

fn splat_source(row: Row, posed: Posed, travel: vec3<f32>) -> SplatSource {
    return SplatSource(posed, row.translation, travel, row.outfit, row.tint, row.extras, row.flags);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn splat(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let count = point_character_count();
    for (var place = id.x / LANES; place < count; place += groups.x * (WORKGROUP_SIZE / LANES)) {
        let index = lists[frame.point_lists + canvas.view * frame.point_capacity + place];
        let row = rows[index];
        let travel = row.translation - translation_of(states[index].previous_world_from_model);
        let source = splat_source(row, posed_character(index), travel);
        let max_error = max_point_error(pixels_for_points(row, states[index].camera_pixels));
        splat_character(source, max_error, MAX_POINT_RADIUS, id.x % LANES, LANES);
    }
}

// The pixels that one unit of the model is taken to cover, in choosing how many points it gets.
fn pixels_for_points(row: Row, camera_pixels: f32) -> f32 {
    let pixels = pixels_per_model_unit(canvas.view, sphere_of(row)) * row.error_growth;
    if canvas.view < frame.camera_count {
        return pixels;
    }
    return clamp(camera_pixels, pixels / MAX_SHADOW_COARSENESS, pixels);
}

// How large a point may be in the model's units, where one of those covers this many pixels.
fn max_point_error(pixels: f32) -> f32 {
    // With detail levels off, `pixel_error` is zero. The members of a crowd that find no room as
    // meshes are still points then, and get a radius of one pixel.
    return select(1.0, frame.pixel_error, frame.pixel_error > 0.0) / max(pixels, 1e-20);
}

// The first tier whose points are no larger than `max_error`, or else the last.
fn choose_tier(address: u32, tier_count: u32, max_error: f32) -> TierRecord {
    var tier = load_tier(address, 0u);
    for (var finer = 1u; finer < tier_count && tier.error > max_error; finer++) {
        tier = load_tier(address, finer);
    }
    return tier;
}

// `lane_count` threads share the points, and this is number `lane` of them.
fn splat_character(source: SplatSource, max_error: f32, max_radius: f32, lane: u32, lane_count: u32) {
    for (var piece_index = 0u; piece_index < load_outfit(source.outfit).piece_count; piece_index++) {
        let piece = load_piece(piece_address(source.outfit, piece_index));
        if piece.cloud == NONE {
            continue;
        }
        let cloud = load_cloud(piece.cloud);
        let tier = choose_tier(piece.cloud, cloud.tier_count, max_error / piece.cloud_scale);
        for (var number = tier.first_point + lane; number < tier.first_point + tier.point_count; number += lane_count) {
            splat_point(source, piece, skin_point(source, piece, cloud, tier.lean, number), max_radius);
        }
    }
}

fn skin_point(source: SplatSource, piece: Piece, cloud: CloudHeader, lean: f32, number: u32) -> SkinnedPoint {
    let point = load_point(cloud, number);
    // A prop's points are all in the space of its socket.
    var matrix: Affine;
    if piece.socket == NONE {
        matrix = centred_from_joint(source.posed, extractBits(point.ranks, 0u, SECOND_RANK_SHIFT));
    } else {
        matrix = centred_from_link(source.posed, load_socket(source.outfit, piece.socket));
    }
    var centre = transform(matrix, vec4(point.first_centre, 1.0));
    if point.second_weight > 0.0 {
        let second = centred_from_joint(source.posed, point.ranks >> SECOND_RANK_SHIFT);
        centre = mix(centre, transform(second, vec4(point.second_centre, 1.0)), point.second_weight);
    }
    let linear = transpose(mat3x3(matrix.x.xyz, matrix.y.xyz, matrix.z.xyz));
    return SkinnedPoint(point, catalog[piece.looks + number], centre + source.translation, linear, lean);
}

struct SkinnedPoint {
    record: PointRecord,
    // A packed `Surface`.
    look: vec4<u32>,
    centre: vec3<f32>,
    // Takes a direction from the space of its joint to the world.
    linear: mat3x3<f32>,
    lean: f32,
}

fn unpack_normal(word: u32) -> vec3<f32> {
    return unpack4x8snorm(word).xyz * NORMAL_RANGE;
}

// The direction to the viewer, whose eye is a point, or a direction if it is orthographic.
fn to_viewer(place: vec3<f32>) -> vec3<f32> {
    let eye = views[canvas.view].eye;
    return normalize(eye.xyz - place * eye.w);
}

fn is_two_sided(look: vec4<u32>) -> bool {
    return has_flag(look.y >> SURFACE_FLAGS_SHIFT, SURFACE_TWO_SIDED);
}

fn can_face_away(mean_normal: vec3<f32>, look: vec4<u32>) -> bool {
    return length(mean_normal) >= FLAT_NORMAL_LENGTH && !is_two_sided(look);
}

fn is_back_face(point: SkinnedPoint) -> bool {
    let mean_normal = unpack_normal(point.record.normals.x);
    if !can_face_away(mean_normal, point.look) {
        return false;
    }
    return dot(normalize(normal_matrix(point.linear) * mean_normal), to_viewer(point.centre)) < AWAY_COSINE;
}

fn axes_of(point: PointRecord) -> mat3x3<f32> {
    return mat3x3(point.x_axis, point.y_axis, point.z_axis);
}

// A point shrinks to the area that an alpha mask leaves of its patch.
fn solid_share_of(look: vec4<u32>) -> f32 {
    return unpack2x16snorm(look.w).x;
}

// A place and three axes in the canvas, where x and y are pixels and z is depth.
struct Projection {
    is_in_front: bool,
    centre: vec3<f32>,
    axes: mat3x3<f32>,
}

// The axes must be small in the picture, since the projection is taken to be the same all along them.
fn project(centre: vec3<f32>, axes: mat3x3<f32>) -> Projection {
    var projection: Projection;
    let clip_from_world = views[canvas.view].clip_from_world;
    let clip = clip_from_world * vec4(centre, 1.0);
    if clip.w <= 0.0 {
        return projection;
    }
    let ndc = clip.xyz / clip.w;
    let to_pixels = vec3(vec2(0.5, -0.5) * vec2<f32>(canvas.size), 1.0);
    projection.is_in_front = true;
    projection.centre = (ndc + vec3(1.0, -1.0, 0.0)) * to_pixels;
    for (var axis = 0; axis < 3; axis++) {
        let change = clip_from_world * vec4(axes[axis], 0.0);
        projection.axes[axis] = (change.xyz - ndc * change.w) * to_pixels / clip.w;
    }
    return projection;
}

// An ellipsoid in a picture. It is the image of a sphere of radius 1.
struct Footprint {
    centre: vec3<f32>,
    half_size: vec2<f32>,
    // Takes an offset from the centre to the place where its ray is nearest to the sphere's centre.
    sphere_from_offset: mat2x3<f32>,
    // The direction of those rays in the sphere's space, towards the viewer.
    ray: vec3<f32>,
    // The depth that a place in the sphere's space adds to the centre's is its dot product with this.
    depth_slopes: vec3<f32>,
}

// `axes` takes the sphere to the picture. The footprint has no size if nothing is seen of it.
fn footprint_of(centre: vec3<f32>, axes: mat3x3<f32>) -> Footprint {
    var footprint: Footprint;
    footprint.centre = centre;
    let slopes = transpose(axes);
    let ray = cross(slopes[0], slopes[1]);
    let area_squared = dot(ray, ray);
    if area_squared > 1e-20 {
        footprint.half_size = vec2(length(slopes[0]), length(slopes[1]));
        footprint.sphere_from_offset = mat2x3(cross(slopes[1], ray), cross(ray, slopes[0])) * (1.0 / area_squared);
        footprint.ray = ray * inverseSqrt(area_squared) * select(1.0, -1.0, dot(ray, slopes[2]) < 0.0);
        footprint.depth_slopes = slopes[2];
    }
    return footprint;
}

fn splat_point(source: SplatSource, piece: Piece, point: SkinnedPoint, max_radius: f32) {
    if is_back_face(point) {
        return;
    }
    let axes = axes_of(point.record) * sqrt(solid_share_of(point.look));
    let projection = project(point.centre, point.linear * axes);
    var footprint = footprint_of(projection.centre, projection.axes);
    footprint.half_size = min(footprint.half_size, vec2(max_radius));
    if !(footprint.half_size.x > 0.0) {
        return;
    }

    for (var sample_number = 0u; sample_number < canvas.sample_count; sample_number++) {
        let centre = footprint.centre.xy - sample_place(canvas, sample_number);
        let first = vec2<u32>(clamp(ceil(centre - footprint.half_size), vec2(0.0), vec2<f32>(canvas.size)));
        let end = vec2<u32>(clamp(floor(centre + footprint.half_size) + 1.0, vec2(0.0), vec2<f32>(canvas.size)));
        for (var y = first.y; y < end.y; y++) {
            for (var x = first.x; x < end.x; x++) {
                let nearest = footprint.sphere_from_offset * (vec2(f32(x), f32(y)) - centre);
                let height_squared = 1.0 - dot(nearest, nearest);
                if height_squared < 0.0 {
                    continue;
                }
                let on_sphere = nearest + footprint.ray * sqrt(height_squared);
                let depth = footprint.centre.z + dot(footprint.depth_slopes, on_sphere);
                let has_won = test_depth(vec2(x, y), sample_number, depth);
                if has_won {
                    let surface = surface_at(source, piece, point, on_sphere);
                    textureStore(surfaces, vec2(x, y), sample_number, pack_surface(surface));
                }
            }
        }
    }
}

// In the first run, keeps the depth if it is the sample's nearest so far, and returns false. In the
// second, returns whether it is the one that was kept.
fn test_depth(pixel: vec2<u32>, sample_number: u32, depth: f32) -> bool {
    if !(depth > 0.0) || (depth > 1.0 && canvas.clamps_depth == 0u) {
        return false;
    }
    // Positive floats are in the same order as their bits.
    let bits = bitcast<u32>(min(depth, 1.0));
    let slot = depth_index(canvas, pixel, sample_number);
    if canvas.writes_surfaces == 0u {
        atomicMax(&depths[slot], bits);
        return false;
    }
    return atomicLoad(&depths[slot]) == bits;
}

fn surface_at(source: SplatSource, piece: Piece, point: SkinnedPoint, on_sphere: vec3<f32>) -> Surface {
    var surface = unpack_surface(point.look);

    let normals = point.record.normals;
    let slopes = mat3x3(unpack_normal(normals.y), unpack_normal(normals.z), unpack_normal(normals.w));
    surface.normal = normal_matrix(point.linear) * (unpack_normal(normals.x) + slopes * on_sphere);

    // No mesh shows a surface that faces away. The back of a sheet has the opposite normal, and the
    // far side of a body stands in for the near side.
    let viewer = to_viewer(point.centre);
    let facing = dot(surface.normal, viewer);
    if is_two_sided(point.look) && facing < AWAY_COSINE * length(surface.normal) {
        surface.normal = -surface.normal;
    } else if facing < 0.0 {
        surface.normal = reflect(surface.normal, viewer);
    }
    surface.normal += viewer * (point.lean * length(surface.normal));

    let tint = tint_of(source.tint, source.extras, piece);
    let untinted = Tintable(vec4(surface.base_color, 1.0), surface.emissive, vec3(surface.reflectance));
    let is_unlit = has_flag(surface.flags, SURFACE_UNLIT);
    let tinted = apply_tint(untinted, is_unlit, unpack_tint_word(tint.x), unpack_tint_word(tint.y));
    surface.base_color = tinted.base_color.rgb;
    surface.emissive = tinted.emissive;
    surface.reflectance = tinted.reflectance.x;

    surface.flags &= SURFACE_UNLIT | SURFACE_FOGGED;
    surface.flags |= select(0u, SURFACE_RECEIVES_SHADOW, has_flag(source.flags, ROW_RECEIVES_SHADOW));
    surface.extra = vec2(0.0);
    if frame.has_motion != 0u {
        surface.extra = movement_of(point.centre, source.travel);
    }
    return surface;
}

// How far the character's travel has taken a place across the picture, in widths and heights.
fn movement_of(place: vec3<f32>, travel: vec3<f32>) -> vec2<f32> {
    let now = views[canvas.view].clip_from_world * vec4(place, 1.0);
    let before = views[canvas.view].clip_from_world * vec4(place - travel, 1.0);
    return (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
}
