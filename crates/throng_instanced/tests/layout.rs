//! The WGSL is valid without optional features, and agrees with its Rust twins in `src/layout/`.

use std::collections::BTreeMap;
use std::mem::offset_of;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Expression, Literal, Module, TypeInner};
use throng_core::backend::MAX_CHAIN;
use throng_instanced::layout::*;
use throng_instanced::shaders;
use throng_shaders::{Instance, RANKED_JOINTS_SHIFT};

/// A record's name, its size, and the offset of each field, in bytes.
type Layout = (String, usize, Vec<(String, usize)>);

/// The [`Layout`] of a Rust record. It does not compile unless every field is listed.
macro_rules! layout {
    ($record:ident: $($field:ident),*) => {{
        let $record { $($field: _),* } = bytemuck::Zeroable::zeroed();
        let fields = vec![$((stringify!($field).to_owned(), offset_of!($record, $field))),*];
        (stringify!($record).to_owned(), size_of::<$record>(), fields)
    }};
}

macro_rules! constants {
    ($($name:ident),* $(,)?) => {
        [$((stringify!($name), $name)),*]
    };
}

fn validated_modules() -> Vec<(Module, ModuleInfo)> {
    let sources = [
        shaders::frame(),
        shaders::looks(),
        shaders::patch(),
        shaders::simulation(),
        shaders::machine(),
        shaders::crowd_import(),
    ];
    let validate = |source: String| {
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&module)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        (module, info)
    };
    sources.map(validate).into()
}

fn wgsl_structs() -> BTreeMap<String, Layout> {
    let mut structs = BTreeMap::new();
    for (module, _) in validated_modules() {
        for (_, wgsl_type) in module.types.iter() {
            if let (TypeInner::Struct { members, span }, Some(name)) =
                (&wgsl_type.inner, &wgsl_type.name)
            {
                let fields = members
                    .iter()
                    .map(|member| (member.name.clone().unwrap(), member.offset as usize));
                structs.insert(
                    name.clone(),
                    (name.clone(), *span as usize, fields.collect()),
                );
            }
        }
    }
    structs
}

fn wgsl_constants() -> BTreeMap<String, u32> {
    let mut constants = BTreeMap::new();
    for (module, _) in validated_modules() {
        for (_, constant) in module.constants.iter() {
            if let Expression::Literal(Literal::U32(value)) =
                module.global_expressions[constant.init]
            {
                constants.insert(constant.name.clone().unwrap(), value);
            }
        }
    }
    constants
}

#[test]
fn each_record_has_the_layout_of_its_twin() {
    let records: [Layout; 34] = [
        layout!(Row: translation, error_growth, x_axis, tag, y_axis, flags, z_axis, outfit, centre,
            radius, clock, tint, extras, morph_error, first_pose_matrix, pose_joint_count, serial,
            morph_count, morph_weights, outgoing_clip, outgoing_time, outgoing_weight),
        layout!(Clock: clip, origin, rate),
        layout!(Patch: address, words),
        layout!(Link: matrix, rank, padding),
        layout!(SkeletonHeader: joint_count, bind_count, level_count, size),
        layout!(ClipHeader: index, duration, run, row_count, first_frame, frame_count, padding),
        layout!(OutfitHeader: skeleton, piece_count, socket_count, layer_set, visible_from,
            visible_until, can_be_points, has_points),
        layout!(Piece: first_draw, level_count, first_entry, socket, cloud, looks, cloud_scale,
            first_morph, tint, tint_source, morph_count),
        layout!(CloudHeader: tier_count, point_count, first_point, first_swatch),
        layout!(TierRecord: first_point, point_count, error, lean, first_cluster, cluster_count, padding),
        layout!(ClusterRecord: centre, radius, rank, first_point, point_count, padding),
        layout!(PointRecord: first_centre, ranks, second_centre, second_weight, x_axis, first_swatch,
            y_axis, swatch_count, z_axis, padding, normals),
        layout!(SwatchRecord: uvs, color),
        layout!(FrameUniform: clock, row_count, view_count, camera_count, draw_count, pixel_error,
            point_pixels, has_motion, first_listed_pose, pose_capacity, palette_capacity,
            mesh_capacity, entry_capacity, point_capacity, layer_set_count, layer_table, run_table,
            run_counters, point_counters, bucket_counters, bucket_list, point_lists, entry_list,
            order_list, number, first_member_row, member_row_capacity, large_member_capacity,
            mesh_member_capacity, nearness_counters, padding),
        layout!(ViewRecord: clip_from_world, planes, eye, position, pixels_per_unit),
        layout!(CanvasUniform: origin, size, sample_places, sample_count, view, writes_surfaces,
            clamps_depth),
        layout!(MaterialUniform: base_color, emissive, alpha_cutoff, u_from_uv, roughness, v_from_uv,
            metallic, uv_sets, reflectance, flags, cloud, looks),
        layout!(Instance: world_from_model, first, header),
        layout!(MemberRecord: position, color, velocity, rotation_low, scale, rotation_high, clock),
        layout!(MemberExtras: outgoing, fade_length, fade_remaining, flash, tag),
        layout!(MemberClock: flags, origin, rate),
        layout!(MemberPatch: record, extras, index, fields, padding),
        layout!(CrowdUniform: world_from_crowd, previous_world_from_crowd, clock, previous_clock,
            delta_seconds, dither, first_member, member_count, kept_count, extras, row_masks, clip_count,
            variant_count, row_flags, tracked_rank, finished_capacity, query_count, machine, machine_runs,
            padding),
        layout!(MachineHeader: state_count, parameter_count, triggers, member_units),
        layout!(MachineStateRecord: first_point, point_count, first_transition, transition_count, mode,
            speed, speed_by, blend_by, first_marker, marker_count, triggers, padding),
        layout!(BlendPoint: clip, position, offset, is_pose),
        layout!(SyncMarker: phase, name, padding),
        layout!(TransitionRecord: destination, first_condition, condition_count, triggers, fade, exit_at,
            run_flags, is_in_step),
        layout!(ConditionRecord: parameter, cases, threshold, padding),
        layout!(MachineRun: flags, position, outgoing_position, outgoing_rate, fade_length,
            fade_remaining, outgoing_blend, padding),
        layout!(MachinePatch: words, index, unit, mask, padding),
        layout!(ClipEntry: centre, radius, duration, table, path, sample_count, loose_radius,
            error_growth, morph_error, morph_count, morph_weights, morph_stride, padding, half_size),
        layout!(VariantEntry: outfit, mirrored_outfit, padding),
        layout!(QueryRecord: origin, reach, direction, answer, capacity, padding),
    ];
    // A record that the shader puts together from units needs no padding at its end.
    let unpadded = |(name, size, mut fields): Layout| {
        fields.retain(|(field, _)| field != "padding");
        (name, size.next_multiple_of(16), fields)
    };
    let structs = wgsl_structs();
    for record in records {
        assert_eq!(unpadded(structs[&record.0].clone()), unpadded(record));
    }

    assert_eq!(structs["Patch"].1, size_of::<Patch>());
    assert_eq!(structs["RowState"].1 as u64, ROW_STATE_BYTES);
    assert_eq!(structs["MeshUniform"].1 as u64, MESH_UNIFORM_BYTES);
    assert_eq!(structs["MorphDescriptor"].1 as u64, MORPH_DESCRIPTOR_BYTES);
}

#[test]
fn each_constant_has_the_value_of_its_twin() {
    let named_alike = constants![
        NONE,
        NO_OUTFIT,
        MAX_LEVELS,
        LEVEL_POINTS,
        WORKGROUP_SIZE,
        LANES,
        RANKED_JOINTS_SHIFT,
        ROW_CASTS_SHADOW,
        ROW_RECEIVES_SHADOW,
        ROW_RECEIVES_TRANSMITTED_SHADOW,
        ROW_FULL_DETAIL,
        ROW_NEVER_CULLED,
        CLOCK_HELD,
        CLOCK_TURNS_ROUND,
        CLOCK_CLIP_MASK,
        SKELETON_ERRORS,
        SKELETON_JOINTS,
        TINT_OF_ROW,
        TINT_OF_PIECE,
        SECOND_RANK_SHIFT,
        COUNTER_LEFT_OUT,
        COUNTER_ON_CLOCKS,
        COUNTER_POSE_MATRICES,
        COUNTER_LEVELS,
        ENTRY_WORDS,
        ORDER_WORDS,
        ARGUMENT_WORDS,
        MESH_TINTED,
        TILE_SIDE,
        TILE_LIST_HEADER,
        TILE_LIST_LIGHTING,
        SAMPLES_PER_MASK,
        SAMPLE_LIST_HEADER,
        MASK_WORDS,
        LIGHTING_SIDE,
        SURFACE_UNLIT,
        SURFACE_FOGGED,
        SURFACE_TWO_SIDED,
        COLOR_OF_PIECE,
        ROW_ONLY_POINTS,
        ROW_HAS_STILL_POSE,
        COUNTER_LARGE_MEMBERS,
        COUNTER_MESH_MEMBERS,
        NEARNESS_BINS,
        ROW_MASK_UNITS,
        REPORT_FINISHED,
        MEMBER_CLIP_MASK,
        REST_POSE,
        UNKNOWN_CLIP,
        MEMBER_MODE_SHIFT,
        MODE_LOOP,
        MODE_ONCE,
        MODE_PING_PONG,
        MEMBER_FINISHED,
        MEMBER_UNREPORTED,
        MEMBER_FADING,
        MEMBER_VARIANT_SHIFT,
        MEMBER_VARIANT_BITS,
        MEMBER_EASING_SHIFT,
        EASING_LINEAR,
        EASING_IN,
        EASING_OUT,
        EASING_IN_OUT,
        MEMBER_HIDDEN,
        MEMBER_PRESENT,
        MEMBER_SERIAL_SHIFT,
        ROTATION_BITS,
        ROTATION_INVALID,
        RUN_STATE_BITS,
        RUN_EASING_SHIFT,
        RUN_LOCKED,
        HOLDS_BELOW,
        HOLDS_AT,
        HOLDS_ABOVE,
        MAX_CHAIN,
    ];
    let sizes = [
        ("AFFINE_UNITS", units_in::<Affine>()),
        ("LINK_UNITS", units_in::<Link>()),
        ("PIECE_UNITS", units_in::<Piece>()),
        ("POINT_UNITS", units_in::<PointRecord>()),
        ("SWATCH_UNITS", units_in::<SwatchRecord>()),
        ("CLIP_ROW_TIMES", units_in::<ClipHeader>()),
        ("OUTFIT_PIECES", units_in::<OutfitHeader>()),
        ("RECORD_UNITS", units_in::<MemberRecord>()),
        ("EXTRAS_UNITS", units_in::<MemberExtras>()),
        ("CLIP_ENTRY_UNITS", units_in::<ClipEntry>()),
        ("RUN_UNITS", units_in::<MachineRun>()),
        ("MACHINE_STATE_UNITS", units_in::<MachineStateRecord>()),
        ("TRANSITION_UNITS", units_in::<TransitionRecord>()),
        ("NO_PARAMETER", NONE),
        ("BINDING_MACHINE_PATCHES", Binding::MachinePatches as u32),
        ("TIER_UNITS", units_in::<TierRecord>()),
        ("CLUSTER_UNITS", units_in::<ClusterRecord>()),
        ("DRAW_WORDS", size_of::<DrawRecord>() as u32 / 4),
    ];
    let constants = wgsl_constants();
    for (name, value) in named_alike.into_iter().chain(sizes) {
        assert_eq!(constants[name], value, "{name}");
    }

    for (name, field) in Fields::all().iter_names() {
        assert_eq!(constants[&format!("FIELD_{name}")], field.bits(), "{name}");
    }

    let (_, _, draw_fields): Layout = layout!(DrawRecord: index_count, first_index, first_vertex,
        vertex_count, first_morph_target, material_slot, is_sorted);
    for (field, offset) in draw_fields {
        assert_eq!(
            constants[&format!("DRAW_{}", field.to_uppercase())] as usize,
            offset / 4
        );
    }
}

#[test]
fn no_pass_needs_more_storage_buffers_than_the_default_limits_allow() {
    let limit = wgpu::Limits::default().max_storage_buffers_per_shader_stage;
    for (module, info) in validated_modules() {
        for (index, entry_point) in module.entry_points.iter().enumerate() {
            let uses = info.get_entry_point(index);
            let storage_buffers = module
                .global_variables
                .iter()
                .filter(|&(handle, variable)| {
                    matches!(variable.space, AddressSpace::Storage { .. })
                        && !uses[handle].is_empty()
                });
            assert!(
                storage_buffers.count() as u32 <= limit,
                "{}",
                entry_point.name
            );
        }
    }
}
