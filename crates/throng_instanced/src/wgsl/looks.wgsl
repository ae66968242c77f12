// Gives each point of a cloud its look in one material: the mean of that material over the point's
// swatches. It runs when the two first meet, and whenever the material changes.

// The twin of `layout/material.rs`, which describes every field.
struct MaterialUniform {
    base_color: vec4<f32>,
    emissive: vec3<f32>,
    alpha_cutoff: f32,
    u_from_uv: vec3<f32>,
    roughness: f32,
    v_from_uv: vec3<f32>,
    metallic: f32,
    uv_sets: vec4<u32>,
    reflectance: f32,
    flags: u32,
    cloud: u32,
    looks: u32,
}

@group(0) @binding(0) var<uniform> material: MaterialUniform;
@group(0) @binding(1) var<storage, read_write> catalog: array<vec4<u32>>;
@group(0) @binding(2) var base_color_texture: texture_2d<f32>;
@group(0) @binding(3) var base_color_sampler: sampler;
@group(0) @binding(4) var emissive_texture: texture_2d<f32>;
@group(0) @binding(5) var emissive_sampler: sampler;
@group(0) @binding(6) var metallic_roughness_texture: texture_2d<f32>;
@group(0) @binding(7) var metallic_roughness_sampler: sampler;
@group(0) @binding(8) var occlusion_texture: texture_2d<f32>;
@group(0) @binding(9) var occlusion_sampler: sampler;

fn texel_of(image: texture_2d<f32>, image_sampler: sampler, swatch: SwatchRecord, uv_set: u32) -> vec4<f32> {
    let uv = vec3(select(swatch.uvs.xy, swatch.uvs.zw, uv_set != 0u), 1.0);
    return textureSampleLevel(image, image_sampler, vec2(dot(material.u_from_uv, uv), dot(material.v_from_uv, uv)), 0.0);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn paint_looks(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let cloud = load_cloud(material.cloud);
    for (var index = id.x; index < cloud.point_count; index += groups.x * WORKGROUP_SIZE) {
        catalog[material.looks + index] = pack_surface(look_of(cloud, load_point(cloud, index)));
    }
}

fn look_of(cloud: CloudHeader, point: PointRecord) -> Surface {
    // Add up the swatches that an alpha mask leaves.
    var total: Surface;
    var solid_count = 0.0;
    for (var index = 0u; index < point.swatch_count; index++) {
        let swatch = load_swatch(cloud, point.first_swatch + index);
        let sets = material.uv_sets;
        let color = material.base_color * swatch.color * texel_of(base_color_texture, base_color_sampler, swatch, sets.x);
        if color.a < material.alpha_cutoff {
            continue;
        }
        let finish = texel_of(metallic_roughness_texture, metallic_roughness_sampler, swatch, sets.z);
        total.base_color += color.rgb;
        total.emissive += material.emissive * texel_of(emissive_texture, emissive_sampler, swatch, sets.y).rgb;
        total.roughness += material.roughness * finish.g;
        total.metallic += material.metallic * finish.b;
        total.occlusion += texel_of(occlusion_texture, occlusion_sampler, swatch, sets.w).r;
        solid_count += 1.0;
    }

    let share = 1.0 / max(solid_count, 1.0);
    var look: Surface;
    look.base_color = total.base_color * share;
    look.emissive = total.emissive * share;
    look.roughness = total.roughness * share;
    look.metallic = total.metallic * share;
    look.occlusion = total.occlusion * share;
    look.reflectance = material.reflectance;
    look.flags = material.flags;
    look.extra.x = solid_count / f32(point.swatch_count);
    return look;
}
