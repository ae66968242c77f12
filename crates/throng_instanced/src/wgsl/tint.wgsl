// What a tint does to a surface. It is two words: a colour with its alpha, and a flash with its
// strength. Each has 8 bits a channel, and holds the square roots of its linear colour.

// A flag of a mesh's uniform, in a bit that Bevy leaves free: the uniform has a tint.
const MESH_TINTED: u32 = 0x100000u;

fn unpack_tint_word(word: u32) -> vec4<f32> {
    let channels = unpack4x8unorm(word);
    return vec4(channels.rgb * channels.rgb, channels.a);
}

// The parts of a material that a tint changes.
struct Tintable {
    base_color: vec4<f32>,
    emissive: vec3<f32>,
    reflectance: vec3<f32>,
}

// A flash makes the surface glow in place of reflecting, so that it shows in the dark too.
fn apply_tint(material: Tintable, is_unlit: bool, color: vec4<f32>, flash: vec4<f32>) -> Tintable {
    let tinted = material.base_color * color;
    let flashed_color = select(vec3(0.0), flash.rgb, is_unlit);
    return Tintable(
        vec4(mix(tinted.rgb, flashed_color, flash.a), tinted.a),
        mix(material.emissive, flash.rgb, flash.a),
        material.reflectance * (1.0 - flash.a),
    );
}
