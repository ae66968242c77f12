// Puts a canvas of points into one of Bevy's passes, or with LIGHTING defined, lights its samples.
// `canvas.wgsl` and `surface.wgsl` follow this.

#import bevy_pbr::mesh_view_bindings::view

#ifdef PREPASS_PIPELINE
#ifdef MOTION_VECTOR_PREPASS
#import bevy_pbr::prepass_bindings::previous_view_uniforms
#endif
#endif

#ifdef LIGHTING
#import bevy_pbr::{mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT, pbr_functions, pbr_types}
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
#import bevy_pbr::{mesh_view_bindings::screen_space_ambient_occlusion_texture, ssao_utils::ssao_multibounce}
#endif
#endif

@group(2) @binding(0) var<uniform> canvas: CanvasUniform;
@group(2) @binding(1) var<storage> depths: array<f32>;
@group(2) @binding(2) var surfaces: texture_2d_array<u32>;
@group(2) @binding(3) var<storage, read_write> samples: array<u32>;

// Takes a place in pixels to normalised device coordinates.
fn pixels_to_ndc(place: vec2<f32>) -> vec2<f32> {
    return place / vec2<f32>(canvas.size) * vec2(2.0, -2.0) + vec2(-1.0, 1.0);
}

fn world_position_of(pixel: vec2<u32>, sample_number: u32, depth: f32) -> vec4<f32> {
    let ndc = pixels_to_ndc(vec2<f32>(pixel) + sample_place(canvas, sample_number));
    let in_view = view.view_from_clip * vec4(ndc, depth, 1.0);
    return view.world_from_view * (in_view / in_view.w);
}

fn load_surface(pixel: vec2<u32>, sample_number: u32) -> Surface {
    return unpack_surface(textureLoad(surfaces, pixel, sample_number, 0));
}

#ifdef LIGHTING
// A triangle that covers the target, and the number of the entry that its first pixel has.
struct Batch {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) first_entry: u32,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) triangle: u32) -> Batch {
    let place = vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    return Batch(vec4(place, 0.5, 1.0), triangle * LIGHTING_SIDE * LIGHTING_SIDE);
}

@fragment
fn fragment(batch: Batch) {
    // The pixels that a GPU shades together are a small block, and get entries that are near.
    const BLOCK_HEIGHT: u32 = 4u;
    let place = vec2<u32>(batch.position.xy);
    let row_in_block = place.y % BLOCK_HEIGHT;
    let entry = batch.first_entry + (place.y - row_in_block) * LIGHTING_SIDE + place.x * BLOCK_HEIGHT + row_in_block;
    if entry >= samples[SAMPLE_LIST_COUNT] {
        return;
    }

    let address = first_entry_address(canvas) + entry;
    let depth = depths[samples[address]];
    let pixel_and_number = sample_of_depth(canvas, samples[address]);
    let pixel = pixel_and_number.xy;
    let world_position = world_position_of(pixel, pixel_and_number.z, depth);
    let frag_coord = vec4(vec2<f32>(pixel + canvas.origin) + 0.5, depth, 1.0);
    samples[address] = pack_light(light(load_surface(pixel, pixel_and_number.z), world_position, frag_coord).rgb);
}

// Does what `StandardMaterial` does, from where that has read its textures.
fn light(surface: Surface, world_position: vec4<f32>, frag_coord: vec4<f32>) -> vec4<f32> {
    var pbr = pbr_types::pbr_input_new();
    pbr.flags = select(0u, MESH_FLAGS_SHADOW_RECEIVER_BIT, (surface.flags & SURFACE_RECEIVES_SHADOW) != 0u);
    pbr.frag_coord = frag_coord;
    pbr.world_position = world_position;
    pbr.world_normal = surface.normal;
    pbr.N = surface.normal;
    pbr.clearcoat_N = surface.normal;
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    pbr.V = pbr_functions::calculate_view(world_position, pbr.is_orthographic);
    pbr.diffuse_occlusion = vec3(surface.occlusion);
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
    let ambient_occlusion = textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(frag_coord.xy), 0).r;
    pbr.diffuse_occlusion = min(pbr.diffuse_occlusion, ssao_multibounce(ambient_occlusion, surface.base_color));
    pbr.specular_occlusion = ambient_occlusion;
#endif

    pbr.material.base_color = vec4(surface.base_color, 1.0);
    pbr.material.emissive = vec4(surface.emissive, 0.0);
    pbr.material.perceptual_roughness = surface.roughness;
    pbr.material.metallic = surface.metallic;
    pbr.material.reflectance = vec3(surface.reflectance);
    if (surface.flags & SURFACE_FOGGED) != 0u {
        pbr.material.flags |= pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    }

    var color = pbr.material.base_color;
    if (surface.flags & SURFACE_UNLIT) == 0u {
        color = pbr_functions::apply_pbr_lighting(pbr);
    }
    return pbr_functions::main_pass_post_lighting_processing(pbr, color);
}
#else
@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) tile: u32) -> @builtin(position) vec4<f32> {
    // The six corners of two triangles, as a bit for the X and one for the Y of each.
    let offset = (vec2(0x32u, 0x2cu) >> vec2(corner)) & vec2(1u);
    let across = tiles_across(canvas).x;
    let place = (vec2(tile % across, tile / across) + offset) * TILE_SIDE;
    return vec4(pixels_to_ndc(vec2<f32>(place)), 0.5, 1.0);
}

struct FragmentInput {
    @builtin(position) position: vec4<f32>,
#ifdef EACH_SAMPLE
    @builtin(sample_index) sample_number: u32,
#endif
}

struct FragmentOutput {
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS
    @location(0) normal: vec4<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(1) motion_vector: vec2<f32>,
#endif
#else
    @location(0) color: vec4<f32>,
#endif
    @builtin(frag_depth) depth: f32,
}

@fragment
fn fragment(in: FragmentInput) -> FragmentOutput {
    let pixel = vec2<u32>(in.position.xy) - canvas.origin;
#ifdef EACH_SAMPLE
    let sample_number = in.sample_number;
#else
    let sample_number = 0u;
#endif
    var out: FragmentOutput;
    let index = depth_index(canvas, pixel, sample_number);
    out.depth = depths[index];
    if out.depth == 0.0 {
        discard;
    } else {
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS
        out.normal = vec4(load_surface(pixel, sample_number).normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
        let movement = load_surface(pixel, sample_number).extra;
        out.motion_vector = camera_motion(world_position_of(pixel, sample_number, out.depth)) + movement;
#endif
#else
        out.color = lit_color(index);
#endif
    }
    return out;
}

#ifdef PREPASS_PIPELINE
#ifdef MOTION_VECTOR_PREPASS
// The motion vector of something that stands still.
fn camera_motion(world_position: vec4<f32>) -> vec2<f32> {
    let now = view.unjittered_clip_from_world * world_position;
    let before = previous_view_uniforms.clip_from_world * world_position;
    return (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
}
#endif
#else
// The colour that the lighting pass has left in a covered sample's entry.
fn lit_color(index: u32) -> vec4<f32> {
    let mask = mask_address(index);
    let bits_before = extractBits(samples[mask + 1u], 0u, index % SAMPLES_PER_MASK);
    return vec4(unpack_light(samples[samples[mask] + countOneBits(bits_before)]), 1.0);
}
#endif
#endif
