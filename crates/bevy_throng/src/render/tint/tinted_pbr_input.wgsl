// Appended to Bevy's `pbr_fragment.wgsl`, in place of the function that has been renamed there.

fn pbr_input_from_standard_material(in: VertexOutput, is_front: bool) -> pbr_types::PbrInput {
    var pbr_input = untinted_pbr_input(in, is_front);
#ifdef SKINNED
    if (pbr_input.flags & MESH_TINTED) != 0u {
        var words = mesh[in.instance_index].lightmap_uv_rect;
        if TINT_IS_IN_TRANSFORM {
            // The matrix is stored by rows.
            let halves = mesh[in.instance_index].previous_world_from_local;
            words = vec2<u32>(halves[0].xy) | (vec2<u32>(halves[1].xy) << vec2(16u));
        }
        let material = pbr_input.material;
        let is_unlit = (material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT) != 0u;
        let untinted = Tintable(material.base_color, material.emissive.rgb, material.reflectance);
        let tinted = apply_tint(untinted, is_unlit, unpack_tint_word(words.x), unpack_tint_word(words.y));
        pbr_input.material.base_color = tinted.base_color;

        // A mask is also applied in passes that know of no tint, and must agree with them.
        let alpha_mode = material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_RESERVED_BITS;
        if alpha_mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK
            || alpha_mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_ALPHA_TO_COVERAGE {
            pbr_input.material.base_color.a = material.base_color.a;
        }
        pbr_input.material.emissive = vec4(tinted.emissive, material.emissive.a);
        pbr_input.material.reflectance = tinted.reflectance;
    }
#endif
    return pbr_input;
}
