// A canvas is what one view's points are drawn into. This is the twin of `layout/canvas.rs`, which
// describes every field.
//
// It has a depth for each sample of each pixel, which is zero where there is no point, and larger
// for a nearer one. The depths are stored a tile at a time. A camera's canvas also has a texture of
// surfaces, with a layer for each sample, and a list of the samples that points cover.
//
// That list lets the engine light those samples side by side, and waste no work on the gaps between
// them. It has their number, then a mask for every 32 depths, and then an entry for each covered
// sample. A mask is the place of its first entry, and a bit for each sample. An entry is at first the
// index of its sample's depth, and once that has been lit, its colour.

struct CanvasUniform {
    origin: vec2<u32>,
    size: vec2<u32>,
    sample_places: vec2<u32>,
    sample_count: u32,
    view: u32,
    writes_surfaces: u32,
    clamps_depth: u32,
}

const TILE_SIDE: u32 = 8u;

// The words before the first tile in a canvas's list of tiles are the arguments of two draws. One
// has a quad for each tile. The other lights the samples: each of its triangles covers a small
// target, and lights one sample for each pixel of that.
const TILE_LIST_COUNT: u32 = 1u;
const TILE_LIST_LIGHTING: u32 = 4u;
const TILE_LIST_HEADER: u32 = 8u;

const SAMPLE_LIST_COUNT: u32 = 0u;
const SAMPLE_LIST_HEADER: u32 = 1u;
const SAMPLES_PER_MASK: u32 = 32u;
const MASK_WORDS: u32 = 2u;
const LIGHTING_SIDE: u32 = 128u;

fn tiles_across(shape: CanvasUniform) -> vec2<u32> {
    return (shape.size + (TILE_SIDE - 1u)) / TILE_SIDE;
}

fn samples_per_tile(shape: CanvasUniform) -> u32 {
    return TILE_SIDE * TILE_SIDE * shape.sample_count;
}

fn depth_index(shape: CanvasUniform, pixel: vec2<u32>, sample_number: u32) -> u32 {
    let tile = pixel / TILE_SIDE;
    let in_tile = pixel % TILE_SIDE;
    let first_of_tile = (tile.y * tiles_across(shape).x + tile.x) * samples_per_tile(shape);
    return first_of_tile + (in_tile.y * TILE_SIDE + in_tile.x) * shape.sample_count + sample_number;
}

// The reverse of `depth_index`: a pixel's X and Y, and a sample's number.
fn sample_of_depth(shape: CanvasUniform, index: u32) -> vec3<u32> {
    // The number of samples is a power of two.
    let pixel_index = index >> countTrailingZeros(shape.sample_count);
    let tile = pixel_index / (TILE_SIDE * TILE_SIDE);
    let in_tile = vec2(pixel_index, pixel_index / TILE_SIDE) % TILE_SIDE;
    let across = tiles_across(shape).x;
    return vec3(vec2(tile % across, tile / across) * TILE_SIDE + in_tile, index & (shape.sample_count - 1u));
}

// Where the mask of a depth is in the list of samples.
fn mask_address(index: u32) -> u32 {
    return SAMPLE_LIST_HEADER + index / SAMPLES_PER_MASK * MASK_WORDS;
}

fn first_entry_address(shape: CanvasUniform) -> u32 {
    let across = tiles_across(shape);
    return mask_address(across.x * across.y * samples_per_tile(shape));
}

// Where a sample is within its pixel.
fn sample_place(shape: CanvasUniform, sample_number: u32) -> vec2<f32> {
    let sixteenths = (shape.sample_places >> vec2(4u * sample_number)) & vec2(15u);
    return vec2<f32>(sixteenths) / 16.0;
}
