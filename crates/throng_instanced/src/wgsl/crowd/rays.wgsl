// Finds where a ray meets the points of a member.
//
// A ray is given as a matrix, `ray_from_model`. Its X and Y are zero on the ray, and its Z is the
// *nearness*, which rises towards where the ray comes from.
//
// Most points are missed, so that is made quick. Only the clusters that the ray passes through are
// looked into. The pose is the nearest frame of the clip's table, and each point follows only its
// first joint.

struct Hit {
    // The address of the piece, or NONE if nothing is hit.
    piece: u32,
    // The index of the point in the piece's cloud, and the lean of its tier.
    number: u32,
    lean: f32,
    on_sphere: vec3<f32>,
    nearness: f32,
}

// One ray, and the piece that it is being tried against.
struct Search {
    ray_from_model: Affine,
    max_nearness: f32,
    outfit: u32,
    pose: PoseSource,
    piece_address: u32,
    piece: Piece,
    cloud: CloudHeader,
    tier: TierRecord,
}

// The nearest hit that is no nearer than `max_nearness`. `max_error` is as for `choose_tier`.
fn nearest_hit(outfit: u32, pose: PoseSource, ray_from_model: Affine, max_error: f32, max_nearness: f32) -> Hit {
    var nearest = Hit(NONE, 0u, 0.0, vec3(0.0), -1e30);
    for (var piece_index = 0u; piece_index < load_outfit(outfit).piece_count; piece_index++) {
        let address = piece_address(outfit, piece_index);
        let piece = load_piece(address);
        if piece.cloud != NONE {
            let cloud = load_cloud(piece.cloud);
            let tier = choose_tier(piece.cloud, cloud.tier_count, max_error / piece.cloud_scale);
            search_piece(Search(ray_from_model, max_nearness, outfit, pose, address, piece, cloud, tier), &nearest);
        }
    }
    return nearest;
}

// Threads that run together have rays through different clusters. So each first notes its own in a
// mask, and then they all look into theirs at the same time.
fn search_piece(search: Search, nearest: ptr<function, Hit>) {
    const MASK_BITS: u32 = 32u;
    let first_cluster = search.piece.cloud + search.tier.first_cluster;
    for (var first = 0u; first < search.tier.cluster_count; first += MASK_BITS) {
        var mask = 0u;
        for (var bit = 0u; bit < min(MASK_BITS, search.tier.cluster_count - first); bit++) {
            mask |= u32(may_hit_cluster(search, load_cluster(first_cluster, first + bit))) << bit;
        }
        for (; mask != 0u; mask &= mask - 1u) {
            let cluster = load_cluster(first_cluster, first + countTrailingZeros(mask));
            let ray_from_joint = ray_from_cluster(search, cluster);
            for (var number = cluster.first_point; number < cluster.first_point + cluster.point_count; number++) {
                try_point(search, number, ray_from_joint, nearest);
            }
        }
    }
}

fn may_hit_cluster(search: Search, cluster: ClusterRecord) -> bool {
    let matrix = ray_from_cluster(search, cluster);
    let centre = vec4(cluster.centre, 1.0);
    let miss = vec2(dot(matrix.x, centre), dot(matrix.y, centre));
    let scales_squared = vec2(dot(matrix.x.xyz, matrix.x.xyz), dot(matrix.y.xyz, matrix.y.xyz));
    return all(miss * miss <= scales_squared * (cluster.radius * cluster.radius));
}

// A prop's points are all in the space of its socket, and any other's in that of its joint.
fn ray_from_cluster(search: Search, cluster: ClusterRecord) -> Affine {
    if search.piece.socket == NONE {
        return affine_mul(search.ray_from_model, joint_in_nearest_frames(search.pose, cluster.rank));
    }
    let socket = load_socket(search.outfit, search.piece.socket);
    let ray_from_joint = affine_mul(search.ray_from_model, joint_in_nearest_frames(search.pose, socket.rank));
    return affine_mul(ray_from_joint, socket.matrix);
}

fn joint_in_nearest_frames(pose: PoseSource, rank: u32) -> Affine {
    let current = catalog_affine(nearest_frame(pose.frames) + rank * AFFINE_UNITS);
    if pose.outgoing_weight == 0.0 {
        return current;
    }
    let outgoing = catalog_affine(nearest_frame(pose.outgoing) + rank * AFFINE_UNITS);
    return mix_affine(current, outgoing, pose.outgoing_weight);
}

fn nearest_frame(frames: TableFrames) -> u32 {
    return select(frames.first, frames.next, frames.fraction > 0.5);
}

// Does for one ray what `splat_point` does for each sample, but divides only for a hit.
fn try_point(search: Search, number: u32, ray_from_joint: Affine, nearest: ptr<function, Hit>) {
    let point = load_point(search.cloud, number);
    let axes = axes_of(point);
    let centre = transform(ray_from_joint, vec4(point.first_centre, 1.0));
    let x_slopes = ray_from_joint.x.xyz * axes;
    let y_slopes = ray_from_joint.y.xyz * axes;

    // In the space of the point's sphere, the ray runs along `along`, and passes the centre at a
    // distance of the length of `miss` over the length of that.
    let along = cross(x_slopes, y_slopes);
    let miss = x_slopes * centre.y - y_slopes * centre.x;
    let look = catalog[search.piece.looks + number];
    let height_squared = dot(along, along) * solid_share_of(look) - dot(miss, miss);
    if !(height_squared > 0.0) {
        return;
    }

    let nearness_slopes = ray_from_joint.z.xyz * axes;
    let height = sqrt(height_squared) * select(1.0, -1.0, dot(along, nearness_slopes) < 0.0);
    let place = (cross(miss, along) + along * height) / dot(along, along);
    let nearness = centre.z + dot(nearness_slopes, place);
    if nearness > (*nearest).nearness && nearness <= search.max_nearness && !faces_away(point, look, ray_from_joint) {
        let on_sphere = place * inverseSqrt(solid_share_of(look));
        *nearest = Hit(search.piece_address, number, search.tier.lean, on_sphere, nearness);
    }
}

fn faces_away(point: PointRecord, look: vec4<u32>, ray_from_joint: Affine) -> bool {
    let along_ray = cross(ray_from_joint.x.xyz, ray_from_joint.y.xyz);
    let to_viewer = normalize(along_ray) * sign(dot(along_ray, ray_from_joint.z.xyz));
    let mean_normal = unpack_normal(point.normals.x);
    return can_face_away(mean_normal, look) && dot(normalize(mean_normal), to_viewer) < AWAY_COSINE;
}
