//! The WGSL, which is plain and needs no preprocessor. Each source is a few files end to end.

/// Applies a tint to a material.
pub const TINT: &str = include_str!("wgsl/tint.wgsl");

/// All that an engine's shader needs to read a [`Canvas`](crate::Canvas).
pub const CANVAS: &str = concat!(
    include_str!("wgsl/canvas.wgsl"),
    include_str!("wgsl/surface.wgsl"),
);

/// Writes [`Patches`](crate::Patches) to their buffer.
pub const PATCH: &str = include_str!("wgsl/patch.wgsl");

/// Culls the rows, and makes meshes and points of them.
pub fn frame() -> String {
    let files = [
        throng_shaders::MATH,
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
    ];
    files.concat()
}

/// Gives a cloud's points the look of a material.
pub fn looks() -> String {
    let files = [
        throng_shaders::MATH,
        include_str!("wgsl/catalog.wgsl"),
        include_str!("wgsl/surface.wgsl"),
        include_str!("wgsl/looks.wgsl"),
    ];
    files.concat()
}
