// Quaternions and affine matrices, which every stage uses. A quaternion is a vec4 with `w` last.

// A transform as translation, rotation and scale.
struct Trs {
    translation: vec3<f32>,
    rotation: vec4<f32>,
    scale: vec3<f32>,
}

// The three rows of a 3x4 matrix. The translation is their `w`.
struct Affine {
    x: vec4<f32>,
    y: vec4<f32>,
    z: vec4<f32>,
}

const QUAT_IDENTITY: vec4<f32> = vec4(0.0, 0.0, 0.0, 1.0);
const AFFINE_IDENTITY: Affine = Affine(
    vec4(1.0, 0.0, 0.0, 0.0),
    vec4(0.0, 1.0, 0.0, 0.0),
    vec4(0.0, 0.0, 1.0, 0.0),
);

fn quat_mul(left: vec4<f32>, right: vec4<f32>) -> vec4<f32> {
    let vector = left.w * right.xyz + right.w * left.xyz + cross(left.xyz, right.xyz);
    return vec4(vector, left.w * right.w - dot(left.xyz, right.xyz));
}

fn conjugate(rotation: vec4<f32>) -> vec4<f32> {
    return vec4(-rotation.xyz, rotation.w);
}

fn rotate(rotation: vec4<f32>, vector: vec3<f32>) -> vec3<f32> {
    let twice_cross = 2.0 * cross(rotation.xyz, vector);
    return vector + rotation.w * twice_cross + cross(rotation.xyz, twice_cross);
}

// Interpolates along the shorter arc, by a `fraction` in 0..=1. It uses the same polynomials as the
// CPU back end, because `acos` and `sin` are too loose on many GPUs.
fn slerp(start: vec4<f32>, end: vec4<f32>, fraction: f32) -> vec4<f32> {
    let cosine = dot(start, end);
    // This polynomial is the square of acos(1 - gap).
    let gap = 1.0 - abs(cosine);
    let angle_squared = gap * (1.9999961 + gap * (0.33360425 + gap * (0.08591134
        + gap * (0.040223096 + gap * (-0.009392365 + gap * 0.017053513)))));
    // This one is sin(share * angle) / angle, for both ends at once. Normalising the result takes
    // the place of the usual division by sin(angle).
    let shares = vec2(1.0 - fraction, fraction);
    let squares = shares * shares * angle_squared;
    let weights = shares * (1.0 + squares * (-0.16666666 + squares * (0.0083332425
        + squares * (-0.00019822762 + squares * 2.6348155e-6))));
    return normalize(start * weights.x + end * select(weights.y, -weights.y, cosine < 0.0));
}

fn to_affine(local: Trs) -> Affine {
    let rotation = local.rotation;
    let twice = 2.0 * rotation.xyz;
    let squares = rotation.xyz * twice;
    let diagonal = 1.0 - squares.yzx - squares.zxy;
    // Off its diagonal, a rotation matrix is a symmetric part plus or minus a skew part.
    let symmetric = rotation.xyz * twice.yzx;
    let skew = twice.zxy * rotation.w;
    let sums = symmetric + skew;
    let differences = symmetric - skew;
    return Affine(
        vec4(vec3(diagonal.x, differences.x, sums.z) * local.scale, local.translation.x),
        vec4(vec3(sums.x, diagonal.y, differences.y) * local.scale, local.translation.y),
        vec4(vec3(differences.z, sums.y, diagonal.z) * local.scale, local.translation.z),
    );
}

// One row of a product. The fourth row of `right` is (0, 0, 0, 1), so it only adds `row.w`.
fn row_mul(row: vec4<f32>, right: Affine) -> vec4<f32> {
    return vec4(row.x * right.x.xyz, row.x * right.x.w + row.w) + row.y * right.y + row.z * right.z;
}

fn affine_mul(left: Affine, right: Affine) -> Affine {
    return Affine(row_mul(left.x, right), row_mul(left.y, right), row_mul(left.z, right));
}

// `vector.w` is 1 for a point, and 0 for a direction.
fn transform(matrix: Affine, vector: vec4<f32>) -> vec3<f32> {
    return vec3(dot(matrix.x, vector), dot(matrix.y, vector), dot(matrix.z, vector));
}

fn translation_of(matrix: Affine) -> vec3<f32> {
    return vec3(matrix.x.w, matrix.y.w, matrix.z.w);
}
