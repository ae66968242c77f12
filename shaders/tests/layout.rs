//! The WGSL is valid without optional features, and agrees with its Rust twins in `src/layout/`.
//!
//! Each test lists the Rust side, and compares it with naga's view of the whole shader. So a struct
//! or an integer constant that is added to the WGSL fails a test until it has a twin, or is listed
//! as one that never leaves the shader.

use std::collections::BTreeMap;
use std::mem::offset_of;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Expression, Literal, Module, TypeInner};
use throng_shaders::*;

/// Structs that hold only the shader's own working values.
const SHADER_ONLY_STRUCTS: [&str; 13] = [
    "BoneState",
    "Capsule",
    "Cursor",
    "Group",
    "Item",
    "Joint",
    "LimbRotations",
    "Op",
    "ParentSpace",
    "Springs",
    "StackEntry",
    "Trs",
    "Work",
];

/// Integer constants that describe nothing which the CPU writes.
const SHADER_ONLY_CONSTANTS: [&str; 6] = [
    "COLUMN_BITS",
    "F32_EXPONENT_SHIFT",
    "MAX_DOUBLINGS",
    "TRANSLATION_COLUMN",
    "VEC3_WORDS",
    "WORD_BITS",
];

/// The prefixes of the records that the shader steps over, whose size it has as a `_WORDS`
/// constant.
const SIZED_RECORDS: [&str; 9] = [
    "COLLIDER", "EXTRAS", "GROUP", "OP", "SOCKET", "SPRING", "STEERING", "TRACKED", "TRS",
];

/// A record's size and the offsets of its fields, in bytes.
#[derive(Debug, PartialEq)]
struct Layout {
    name: String,
    size: usize,
    fields: Vec<Field>,
}

#[derive(Debug, PartialEq)]
struct Field {
    name: String,
    offset: usize,
}

/// The [`Layout`] of a Rust record. It does not compile unless every field is listed.
macro_rules! layout {
    ($record:ident: $($field:ident),*) => {{
        let $record { $($field: _),* } = bytemuck::Zeroable::zeroed();
        Layout {
            name: stringify!($record).into(),
            size: size_of::<$record>(),
            fields: vec![$(Field {
                name: stringify!($field).into(),
                offset: offset_of!($record, $field),
            }),*],
        }
    }};
}

/// A map from the names of Rust constants to their values.
macro_rules! constants {
    ($($name:ident),* $(,)?) => {
        BTreeMap::from([$((stringify!($name).to_owned(), $name)),*])
    };
}

/// The records whose twin is a WGSL struct.
fn struct_records() -> Vec<Layout> {
    vec![
        layout!(Affine: x, y, z),
        layout!(BindColumn: column, joint_and_last_row),
        layout!(ClipHeader: track_table, first_texel, row_stride, padding),
        layout!(Dispatch: first_group_word, group_count, palette_base, last_cell),
        layout!(Instance: world_from_model, first, header),
        layout!(JointChannel: value, extra),
        layout!(Sample: clip, row, fraction, time),
        layout!(InstanceHeader: palette, flags, op_count, first_op_word),
    ]
}

/// The records that the shader reads word by word, by the prefix of their constants.
fn word_records() -> BTreeMap<&'static str, Layout> {
    BTreeMap::from([
        (
            "EXTRAS",
            layout!(ExtrasHeader: steering_count, socket_count, tracked_count, springs),
        ),
        (
            "GROUP",
            layout!(GroupRecord: run, first_instance, counts, scratch),
        ),
        (
            "LOOK_AT",
            layout!(LookAtArguments: target, forward, half_limit),
        ),
        ("OFFSET", layout!(OffsetArguments: by)),
        ("OP", layout!(OpRecord: code, weight, mask, sample)),
        (
            "TRACK_RECORD",
            layout!(TrackRecord: first_texel, key_count, first_time),
        ),
        ("REACH", layout!(ReachArguments: target, pole, has_pole)),
        ("REPLACE", layout!(ReplaceArguments: to, channels)),
        (
            "RUN",
            layout!(RunRecord: first_joint, first_column, column_count, directory, list_words,
                rounds, scratch_poses, first_parent_word),
        ),
        ("SAMPLE", layout!(Sample: clip, row, fraction, time)),
        (
            "SOCKET",
            layout!(SocketRecord: joint, slot, fresh, joint_from_socket),
        ),
        (
            "COLLIDER",
            layout!(ColliderRecord: joint, start, end, radius),
        ),
        (
            "SPRING",
            layout!(SpringJointRecord: joint, tip, stiffness, damping, drag, gravity, radius_share,
                collider_list, collider_count),
        ),
        (
            "SPRING_RIG",
            layout!(SpringRigRecord: joints, joint_count, trees, tree_count, colliders,
                collider_count),
        ),
        (
            "SPRING_STEP",
            layout!(SpringStepRecord: rig, state, substep_count, substep_seconds,
                frames_per_second, travel, wind, weight, starts_afresh),
        ),
        (
            "STEERING",
            layout!(SteeringRecord: kind, joint, weight, arguments),
        ),
        ("TRACKED", layout!(TrackedBoneRecord: joint, slot)),
        ("TRS", layout!(TrsRecord: translation, rotation, scale)),
    ])
}

/// The codes, flags and sizes that have one name on both sides.
fn shared_constants() -> BTreeMap<String, u32> {
    constants! {
        // From `bindings.rs`.
        WORKGROUP_SIZE, GROUPS_PER_ROW, KEY_TEXTURE_SIDE_BITS, NONE,
        BINDING_DISPATCH, BINDING_KEYS, BINDING_JOINTS_AND_DIRECTORIES, BINDING_BIND_COLUMNS,
        BINDING_INSTANCES, BINDING_TABLES, BINDING_SCRATCH, BINDING_PALETTES,
        BINDING_PREVIOUS_PALETTES, BINDING_TRACKED_BONES,
        // From `resident.rs`.
        CHANNEL_TRANSLATION, CHANNEL_ROTATION, CHANNEL_SCALE,
        STEP_BITS, STEP_MASK, STEPS_PER_WORD,
        COLUMNS_PER_MATRIX, BIND_JOINT_MASK, BIND_LAST_ROW_MASK,
        // From `track.rs`.
        TRACK_KIND_MASK, TRACK_PACKED, TRACK_OWN_TIMES, TRACK_OFFSET_SHIFT,
        KIND_UNKEYED, KIND_REST, KIND_CONSTANT, KIND_STEP, KIND_LINEAR, KIND_CUBIC,
        TEXELS_PER_PACKED_VALUE, TEXELS_PER_FULL_VALUE,
        TEXELS_PER_CUBIC_KEY, CUBIC_IN_TANGENT, CUBIC_VALUE, CUBIC_OUT_TANGENT,
        PACKED_ROTATION_BITS, PACKED_VECTOR_BITS, PACKED_EXPONENT_MASK, PACKED_MIN_EXPONENT,
        // From `work.rs`.
        COUNTS_CHARACTERS_SHIFT, COUNTS_JOINTS_MASK,
        SCRATCH_LOCALS, SCRATCH_MATRICES, SCRATCH_SAMPLES,
        FRESH, HAS_EXTRAS, RANKED_JOINTS_SHIFT,
        // From `program.rs`.
        CODE_OPERAND_SHIFT, CODE_ACTION_MASK,
        ACTION_PUSH, ACTION_BLEND, ACTION_ADD, ACTION_SUBTRACT, ACTION_MIX, ACTION_SUM,
        OPERAND_CLIP, OPERAND_FROZEN, OPERAND_TOP, OPERAND_UNDER,
        STEER_REPLACE, STEER_OFFSET, STEER_LOOK_AT, STEER_REACH,
    }
}

fn parse_shader() -> Module {
    naga::front::wgsl::parse_str(SOURCE)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(SOURCE)))
}

/// Every integer constant of the shader, by name.
fn integer_constants(module: &Module) -> BTreeMap<String, u32> {
    let mut constants = BTreeMap::new();
    for (_, constant) in module.constants.iter() {
        let value = match module.global_expressions[constant.init] {
            Expression::Literal(Literal::U32(value)) => value,
            Expression::Literal(Literal::I32(value)) => value as u32,
            _ => continue,
        };
        constants.insert(constant.name.clone().unwrap(), value);
    }
    constants
}

/// Every struct of the shader, by name.
fn structs(module: &Module) -> BTreeMap<String, Layout> {
    let mut structs = BTreeMap::new();
    for (_, wgsl_type) in module.types.iter() {
        let TypeInner::Struct { members, span } = &wgsl_type.inner else {
            continue;
        };
        let fields = members.iter().map(|member| Field {
            name: member.name.clone().unwrap(),
            offset: member.offset as usize,
        });
        let layout = Layout {
            name: wgsl_type.name.clone().unwrap(),
            size: *span as usize,
            fields: fields.collect(),
        };
        structs.insert(layout.name.clone(), layout);
    }
    structs
}

#[test]
fn the_shader_is_valid_on_any_device() {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::empty());
    if let Err(error) = validator.validate(&parse_shader()) {
        panic!("{}", error.emit_to_string(SOURCE));
    }
}

#[test]
fn structs_have_the_same_layout() {
    let mut unmatched = structs(&parse_shader());
    for record in struct_records() {
        assert_eq!(unmatched.remove(&record.name), Some(record));
    }
    let unmatched: Vec<_> = unmatched.keys().collect();
    assert_eq!(unmatched, SHADER_ONLY_STRUCTS, "a struct has no Rust twin");
}

#[test]
fn constants_have_the_same_values() {
    let in_words = |bytes: usize| (bytes / size_of::<u32>()) as u32;
    let mut unmatched = integer_constants(&parse_shader());
    for (name, value) in shared_constants() {
        assert_eq!(unmatched.remove(&name), Some(value), "{name}");
    }
    let records = word_records();
    for (prefix, record) in &records {
        for field in &record.fields {
            let name = format!("{prefix}_{}", field.name.to_uppercase());
            assert_eq!(
                unmatched.remove(&name),
                Some(in_words(field.offset)),
                "{name}"
            );
        }
    }
    for prefix in SIZED_RECORDS {
        let name = format!("{prefix}_WORDS");
        let words = in_words(records[prefix].size);
        assert_eq!(unmatched.remove(&name), Some(words), "{name}");
    }
    let unmatched: Vec<_> = unmatched.keys().collect();
    assert_eq!(
        unmatched, SHADER_ONLY_CONSTANTS,
        "a constant has no Rust twin"
    );
}

/// naga folds away a constant that has no type, so the test above would not see it.
#[test]
fn every_constant_has_a_type() {
    let module = parse_shader();
    let declarations = SOURCE
        .lines()
        .filter_map(|line| line.trim().strip_prefix("const "));
    for declaration in declarations {
        let name = declaration.split([':', ' ']).next();
        let mut constants = module.constants.iter();
        let is_seen = constants.any(|(_, constant)| constant.name.as_deref() == name);
        assert!(
            is_seen,
            "this needs a type, at the top level: {declaration}"
        );
    }
}

#[test]
fn arrays_have_the_stride_of_their_records() {
    let module = parse_shader();
    let stride_of = |name: &str| {
        let mut variables = module.global_variables.iter();
        let (_, variable) = variables
            .find(|(_, variable)| variable.name.as_deref() == Some(name))
            .unwrap();
        match module.types[variable.ty].inner {
            TypeInner::Array { stride, .. } => stride as usize,
            _ => panic!("{name} is not an array"),
        }
    };
    assert_eq!(
        stride_of("joints_and_directories"),
        size_of::<JointChannel>()
    );
    assert_eq!(stride_of("joints_and_directories"), size_of::<ClipHeader>());
    assert_eq!(stride_of("bind_columns"), size_of::<BindColumn>());
    assert_eq!(stride_of("instances"), size_of::<Instance>());
    assert_eq!(stride_of("scratch"), size_of::<Affine>());
    assert_eq!(stride_of("tracked_bones"), size_of::<Affine>());
}
