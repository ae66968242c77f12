// The memory in which threads hand joints to each other.
//
// A slot holds one joint's local transform or matrix, and a character's joints are in consecutive
// slots. Slots are in workgroup memory, one for each thread, or in `scratch` when staged.

var<workgroup> rows_x: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_y: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_z: array<vec4<f32>, WORKGROUP_SIZE>;

fn load_affine(slot: u32) -> Affine {
    if STAGED {
        return scratch[slot];
    }
    return Affine(rows_x[slot], rows_y[slot], rows_z[slot]);
}

fn store_affine(slot: u32, matrix: Affine) {
    if STAGED {
        scratch[slot] = matrix;
    } else {
        rows_x[slot] = matrix.x;
        rows_y[slot] = matrix.y;
        rows_z[slot] = matrix.z;
    }
}

fn load_trs(slot: u32) -> Trs {
    let rows = load_affine(slot);
    return Trs(rows.x.xyz, rows.y, rows.z.xyz);
}

fn store_trs(slot: u32, local: Trs) {
    let rows = Affine(vec4(local.translation, 0.0), local.rotation, vec4(local.scale, 0.0));
    store_affine(slot, rows);
}
