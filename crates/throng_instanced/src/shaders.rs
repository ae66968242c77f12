//! The WGSL, which is plain and needs no preprocessor. Each source is a few files end to end.

/// Applies a tint to a material.
pub const TINT: &str = include_str!("wgsl/tint.wgsl");

/// All that an engine's shader needs to read a [`Canvas`](crate::Canvas).
pub const CANVAS: &str = concat!(
    include_str!("wgsl/canvas.wgsl"),
    include_str!("wgsl/surface.wgsl"),
);

const WORKGROUP: &str = include_str!("wgsl/workgroup.wgsl");

/// All that it takes to read the members of a crowd.
const MEMBERS: &str = concat!(
    include_str!("wgsl/clock.wgsl"),
    include_str!("wgsl/crowd/records.wgsl"),
    include_str!("wgsl/crowd/playback.wgsl"),
);

const MACHINE_RECORDS: &str = include_str!("wgsl/crowd/machine/records.wgsl");

/// What the passes over members share besides.
const MEMBER_PASSES: &str = concat!(
    include_str!("wgsl/crowd/root_motion.wgsl"),
    include_str!("wgsl/crowd/report.wgsl"),
);

/// Writes [`Patches`](crate::Patches) to their buffer.
pub fn patch() -> String {
    [WORKGROUP, include_str!("wgsl/patch.wgsl")].concat()
}

/// Culls the rows and the crowds, and makes meshes and points of them.
pub fn frame() -> String {
    let files = [
        WORKGROUP,
        throng_shaders::MATH,
        MEMBERS,
        MEMBER_PASSES,
        include_str!("wgsl/catalog.wgsl"),
        include_str!("wgsl/frame.wgsl"),
        include_str!("wgsl/pose.wgsl"),
        include_str!("wgsl/cull.wgsl"),
        include_str!("wgsl/palettes.wgsl"),
        include_str!("wgsl/draws.wgsl"),
        TINT,
        CANVAS,
        include_str!("wgsl/points.wgsl"),
        include_str!("wgsl/tiles.wgsl"),
        include_str!("wgsl/crowd/rows.wgsl"),
        include_str!("wgsl/crowd/select.wgsl"),
        include_str!("wgsl/crowd/rays.wgsl"),
        include_str!("wgsl/crowd/points.wgsl"),
        include_str!("wgsl/crowd/bones.wgsl"),
        include_str!("wgsl/crowd/queries.wgsl"),
    ];
    files.concat()
}

/// Gives a cloud's points the look of a material.
pub fn looks() -> String {
    let files = [
        WORKGROUP,
        throng_shaders::MATH,
        include_str!("wgsl/catalog.wgsl"),
        include_str!("wgsl/surface.wgsl"),
        include_str!("wgsl/looks.wgsl"),
    ];
    files.concat()
}

/// Moves the members of a crowd on, and writes the CPU's changes to them.
pub fn simulation() -> String {
    let files = [
        WORKGROUP,
        throng_shaders::MATH,
        MEMBERS,
        MEMBER_PASSES,
        include_str!("wgsl/crowd/advance.wgsl"),
        include_str!("wgsl/crowd/patch.wgsl"),
    ];
    files.concat()
}

/// Runs the state machine of a crowd's members.
pub fn machine() -> String {
    let files = [
        WORKGROUP,
        MEMBERS,
        MACHINE_RECORDS,
        include_str!("wgsl/crowd/machine/states.wgsl"),
        include_str!("wgsl/crowd/machine/gait.wgsl"),
        include_str!("wgsl/crowd/machine/run.wgsl"),
        include_str!("wgsl/crowd/machine/show.wgsl"),
    ];
    files.concat()
}

/// What a game's own shader imports, to read and write the members of a crowd.
pub fn crowd_import() -> String {
    [
        MEMBERS,
        MACHINE_RECORDS,
        TINT,
        include_str!("wgsl/crowd/import.wgsl"),
    ]
    .concat()
}
