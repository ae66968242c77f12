// What a point looks like, and how that is packed into four words.
//
// The same record is used twice. In the catalog it is a point's look, which has no normal yet. In
// a canvas it is the surface that one sample shows, which the engine's shader then lights.

struct Surface {
    base_color: vec3<f32>,
    roughness: f32,
    normal: vec3<f32>,
    metallic: f32,
    emissive: vec3<f32>,
    reflectance: f32,
    // In a look, `x` is the share of its patch that an alpha mask leaves. In a canvas, this is how
    // far the surface has moved across the picture since the last frame, in widths and heights.
    extra: vec2<f32>,
    occlusion: f32,
    flags: u32,
}

const SURFACE_UNLIT: u32 = 1u;
const SURFACE_FOGGED: u32 = 2u;
// In a canvas only.
const SURFACE_RECEIVES_SHADOW: u32 = 4u;
// In a look only.
const SURFACE_TWO_SIDED: u32 = 4u;

// The second word has the two halves of a normal, then metalness, reflectance and occlusion, and then
// the flags.
const SURFACE_NORMAL_BITS: u32 = 9u;
const SURFACE_METALLIC_SHIFT: u32 = 18u;
const SURFACE_METALLIC_BITS: u32 = 4u;
const SURFACE_REFLECTANCE_SHIFT: u32 = 22u;
const SURFACE_REFLECTANCE_BITS: u32 = 4u;
const SURFACE_OCCLUSION_SHIFT: u32 = 26u;
const SURFACE_OCCLUSION_BITS: u32 = 3u;
const SURFACE_FLAGS_SHIFT: u32 = 29u;

// The largest value that is stored in each. They are even, so that a half is exact.
const NORMAL_STEPS: f32 = 510.0;
const PROPERTY_STEPS: vec3<f32> = vec3(14.0, 14.0, 6.0);

// `extra` is stored as two signed 16-bit fractions.
fn pack_surface(surface: Surface) -> vec4<u32> {
    let normal = vec2<u32>(round(fold_normal(surface.normal) * NORMAL_STEPS));
    let properties = saturate(vec3(surface.metallic, surface.reflectance, surface.occlusion));
    let steps = vec3<u32>(round(properties * PROPERTY_STEPS));
    return vec4(
        pack4x8unorm(vec4(sqrt(surface.base_color), surface.roughness)),
        normal.x
            | (normal.y << SURFACE_NORMAL_BITS)
            | (steps.x << SURFACE_METALLIC_SHIFT)
            | (steps.y << SURFACE_REFLECTANCE_SHIFT)
            | (steps.z << SURFACE_OCCLUSION_SHIFT)
            | (surface.flags << SURFACE_FLAGS_SHIFT),
        pack_light(surface.emissive),
        pack2x16snorm(surface.extra),
    );
}

fn unpack_surface(words: vec4<u32>) -> Surface {
    let color = unpack4x8unorm(words.x);
    let normal = vec2(
        extractBits(words.y, 0u, SURFACE_NORMAL_BITS),
        extractBits(words.y, SURFACE_NORMAL_BITS, SURFACE_NORMAL_BITS),
    );
    let steps = vec3(
        extractBits(words.y, SURFACE_METALLIC_SHIFT, SURFACE_METALLIC_BITS),
        extractBits(words.y, SURFACE_REFLECTANCE_SHIFT, SURFACE_REFLECTANCE_BITS),
        extractBits(words.y, SURFACE_OCCLUSION_SHIFT, SURFACE_OCCLUSION_BITS),
    );
    let properties = vec3<f32>(steps) / PROPERTY_STEPS;
    return Surface(
        color.rgb * color.rgb,
        color.a,
        unfold_normal(vec2<f32>(normal) / NORMAL_STEPS),
        properties.x,
        unpack_light(words.z),
        properties.y,
        unpack2x16snorm(words.w),
        properties.z,
        words.y >> SURFACE_FLAGS_SHIFT,
    );
}

// Projects a direction onto an octahedron, and folds the lower half of that out into a unit square.
fn fold_normal(normal: vec3<f32>) -> vec2<f32> {
    let on_octahedron = normal.xy / max(abs(normal.x) + abs(normal.y) + abs(normal.z), 1e-20);
    return select(on_octahedron, mirror_lower_half(on_octahedron), normal.z < 0.0) * 0.5 + 0.5;
}

fn unfold_normal(in_square: vec2<f32>) -> vec3<f32> {
    let folded = in_square * 2.0 - 1.0;
    let height = 1.0 - abs(folded.x) - abs(folded.y);
    return normalize(vec3(select(folded, mirror_lower_half(folded), height < 0.0), height));
}

fn mirror_lower_half(place: vec2<f32>) -> vec2<f32> {
    return (1.0 - abs(place.yx)) * select(vec2(1.0), vec2(-1.0), place < vec2(0.0));
}

// Light of any brightness is three fractions, and the power of two that they share.
const LIGHT_EXPONENT_BIAS: f32 = 64.0;

fn pack_light(light: vec3<f32>) -> u32 {
    let exponent = ceil(log2(clamp(max(light.r, max(light.g, light.b)), 1e-9, 1e18)));
    return pack4x8unorm(vec4(light * exp2(-exponent), (exponent + LIGHT_EXPONENT_BIAS) / 255.0));
}

fn unpack_light(word: u32) -> vec3<f32> {
    return unpack4x8unorm(word).rgb * exp2(f32(word >> 24u) - LIGHT_EXPONENT_BIAS);
}
