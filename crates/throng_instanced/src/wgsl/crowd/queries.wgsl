// Answers a frame's rays and spheres. A thread has one member, and tries every query on it.
//
// There are no 64-bit atomics to hold a distance and a member together. So `answer_queries` finds
// each ray's nearest distance, and `name_nearest` then finds the member that is there.

const BINDING_QUERIES: u32 = 27u;

@group(0) @binding(BINDING_QUERIES) var<storage> queries: array<QueryRecord>;

// The twin of the record in `layout/crowd.rs`.
struct QueryRecord {
    origin: vec3<f32>,
    reach: f32,
    direction: vec3<f32>,
    answer: u32,
    capacity: u32,
}

// A ray is tried against points of up to this share of the model's size, which on a person is 5 cm.
const RAY_POINT_ERROR: f32 = 0.02;
// The two passes may round a distance differently by this factor, plus this many world units.
const DISTANCE_MARGIN: f32 = 1.00001;
const DISTANCE_SLACK: f32 = 1e-4;
const NO_HIT: f32 = -1.0;

fn is_ray(query: QueryRecord) -> bool {
    return any(query.direction != vec3(0.0));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn answer_queries(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.member_count; index += groups.x * WORKGROUP_SIZE) {
        let row = row_of_member(index);
        if row.outfit == NO_OUTFIT {
            continue;
        }
        let character = character_of_member(row);
        let position = vec4(load_record(index).position, 1.0) * crowd.world_from_crowd;
        for (var number = 0u; number < crowd.query_count; number++) {
            let query = queries[number];
            if is_ray(query) {
                let hit = distance_to_body(query, character);
                if hit != NO_HIT {
                    // Positive floats are in the same order as their bits, so inverted, the nearest is largest.
                    atomicMax(&report[query.answer], ~bitcast<u32>(hit));
                }
            } else if distance(position, query.origin) <= query.reach {
                let place = atomicAdd(&report[query.answer], 1u);
                if place < query.capacity {
                    atomicStore(&report[query.answer + 1u + place], crowd.first_member + index);
                }
            }
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn name_nearest(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.member_count; index += groups.x * WORKGROUP_SIZE) {
        let row = row_of_member(index);
        if row.outfit == NO_OUTFIT {
            continue;
        }
        let character = character_of_member(row);
        for (var number = 0u; number < crowd.query_count; number++) {
            var query = queries[number];
            let nearest = atomicLoad(&report[query.answer]);
            if is_ray(query) && nearest != 0u {
                query.reach = bitcast<f32>(~nearest) * DISTANCE_MARGIN + DISTANCE_SLACK;
                if distance_to_body(query, character) != NO_HIT {
                    atomicMax(&report[query.answer + 1u], ~(crowd.first_member + index));
                }
            }
        }
    }
}

// The distance to the nearest of a member's points that a ray hits within its reach, or NO_HIT.
fn distance_to_body(ray: QueryRecord, character: Character) -> f32 {
    let to_centre = character.sphere.centre - ray.origin;
    let along = dot(to_centre, ray.direction);
    let radius = character.sphere.radius;
    let is_near_ray = length(to_centre - ray.direction * along) <= radius && along >= -radius && along <= ray.reach + radius;
    if !is_near_ray {
        return NO_HIT;
    }

    let not_along = select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), abs(ray.direction.x) > 0.5);
    let right = normalize(cross(ray.direction, not_along));
    let ray_from_world = transpose(mat3x3(right, cross(ray.direction, right), -ray.direction));
    let row = character.row;
    let ray_from_model = affine_from_columns(ray_from_world * linear_part(row), ray_from_world * (row.translation - ray.origin));

    let pose = pose_from_tables(row, character.skeleton.joint_count);
    let hit = nearest_hit(row.outfit, pose, ray_from_model, RAY_POINT_ERROR * character.skeleton.size, /* max_nearness */ 0.0);
    return select(NO_HIT, abs(hit.nearness), hit.piece != NONE && -hit.nearness <= ray.reach);
}
