// The memory in which threads hand joints to each other.
//
// A cell holds one joint's local transform or matrix, and a character's joints are in consecutive
// cells. Cells are in workgroup memory, one for each thread, or in `scratch` when staged.

var<workgroup> rows_x: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_y: array<vec4<f32>, WORKGROUP_SIZE>;
var<workgroup> rows_z: array<vec4<f32>, WORKGROUP_SIZE>;

fn load_affine(cell: u32) -> Affine {
    if STAGED {
        return scratch[cell];
    }
    return Affine(rows_x[cell], rows_y[cell], rows_z[cell]);
}

fn store_affine(cell: u32, matrix: Affine) {
    if STAGED {
        scratch[cell] = matrix;
    } else {
        rows_x[cell] = matrix.x;
        rows_y[cell] = matrix.y;
        rows_z[cell] = matrix.z;
    }
}

fn load_trs(cell: u32) -> Trs {
    let rows = load_affine(cell);
    return Trs(rows.x.xyz, rows.y, rows.z.xyz);
}

fn store_trs(cell: u32, local: Trs) {
    let rows = Affine(vec4(local.translation, 0.0), local.rotation, vec4(local.scale, 0.0));
    store_affine(cell, rows);
}
