//! The WGSL is valid without optional features, and agrees with its Rust mirror.

use std::mem::offset_of;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use throng_shaders::*;

const OP_WORDS: u32 = words_in::<OpRecord>() as u32;
const STEER_WORDS: u32 = words_in::<SteeringRecord>() as u32;

fn module() -> naga::Module {
    naga::front::wgsl::parse_str(SOURCE)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(SOURCE)))
}

#[test]
fn the_shader_is_valid_on_any_device() {
    if let Err(error) =
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module())
    {
        panic!("{}", error.emit_to_string(SOURCE));
    }
}

#[test]
fn structs_have_the_same_layout() {
    let module = module();
    macro_rules! check {
        ($name:ident: $($field:ident),*) => {{
            let (_, found) = module.types.iter().find(|(_, found)| found.name.as_deref() == Some(stringify!($name))).unwrap();
            let naga::TypeInner::Struct { members, span } = &found.inner else { panic!("not a struct") };
            let members: Vec<_> = members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)).collect();
            assert_eq!(members, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(*span as usize, size_of::<$name>());
        }};
    }
    check!(Dispatch: groups, group_count, palette_base);
    check!(Sample: clip, key, fraction, time);
    check!(State: palette, flags, op_count, words);
    check!(Instance: world_from_model, first, state);
    for (name, size) in [
        ("joints", size_of::<JointPart>()),
        ("bind_columns", size_of::<BindColumn>()),
    ] {
        let (_, found) = module
            .global_variables
            .iter()
            .find(|(_, found)| found.name.as_deref() == Some(name))
            .unwrap();
        assert!(
            matches!(module.types[found.ty].inner, naga::TypeInner::Array { stride, .. } if stride as usize == size)
        );
    }
}

#[test]
fn constants_have_the_same_values() {
    let module = module();
    macro_rules! check {
        ($($name:ident),*) => {$(
            let (_, found) = module.constants.iter().find(|(_, found)| found.name.as_deref() == Some(stringify!($name))).unwrap();
            assert_eq!(module.global_expressions[found.init], naga::Expression::Literal(naga::Literal::U32($name)));
        )*};
    }
    check!(
        WORKGROUP_SIZE,
        GROUPS_PER_ROW,
        KEY_PAGE_BITS,
        NONE,
        FRESH,
        HAS_EXTRAS,
        OP_WORDS,
        STEER_WORDS
    );
}
