// Quaternions and affine matrices.

struct Trs {
    translation: vec3<f32>,
    rotation: vec4<f32>,
    scale: vec3<f32>,
}

// The three rows of a 3x4 matrix.
struct Affine {
    x: vec4<f32>,
    y: vec4<f32>,
    z: vec4<f32>,
}

const NO_TURN = vec4(0.0, 0.0, 0.0, 1.0);

fn quat_mul(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return vec4(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn conjugate(q: vec4<f32>) -> vec4<f32> {
    return vec4(-q.xyz, q.w);
}

fn rotate(q: vec4<f32>, v: vec3<f32>) -> vec3<f32> {
    let twice = 2.0 * cross(q.xyz, v);
    return v + q.w * twice + cross(q.xyz, twice);
}

// The same polynomials as on the CPU: `acos` and `sin` are too loose on many GPUs.
fn slerp(a: vec4<f32>, b: vec4<f32>, t: f32) -> vec4<f32> {
    let cosine = dot(a, b);
    let y = 1.0 - abs(cosine);
    let angle_squared = y * (1.9999961 + y * (0.33360425 + y * (0.08591134
        + y * (0.040223096 + y * (-0.009392365 + y * 0.017053513)))));
    let share = vec2(1.0 - t, t);
    let u = share * share * angle_squared;
    let weight = share
        * (1.0 + u * (-0.16666666 + u * (0.0083332425 + u * (-0.00019822762 + u * 2.6348155e-6))));
    return normalize(a * weight.x + b * select(weight.y, -weight.y, cosine < 0.0));
}

fn to_affine(local: Trs) -> Affine {
    let q = local.rotation;
    let twice = 2.0 * q.xyz;
    let squares = q.xyz * twice;
    let diagonal = 1.0 - squares.yzx - squares.zxy;
    let mixed = q.xyz * twice.yzx;
    let turned = twice.zxy * q.w;
    let below = mixed + turned;
    let above = mixed - turned;
    return Affine(
        vec4(vec3(diagonal.x, above.x, below.z) * local.scale, local.translation.x),
        vec4(vec3(below.x, diagonal.y, above.y) * local.scale, local.translation.y),
        vec4(vec3(above.z, below.y, diagonal.z) * local.scale, local.translation.z),
    );
}

fn row_times(row: vec4<f32>, b: Affine) -> vec4<f32> {
    return vec4(row.x * b.x.xyz, row.x * b.x.w + row.w) + row.y * b.y + row.z * b.z;
}

fn affine_mul(a: Affine, b: Affine) -> Affine {
    return Affine(row_times(a.x, b), row_times(a.y, b), row_times(a.z, b));
}

fn apply(matrix: Affine, v: vec4<f32>) -> vec3<f32> {
    return vec3(dot(matrix.x, v), dot(matrix.y, v), dot(matrix.z, v));
}
