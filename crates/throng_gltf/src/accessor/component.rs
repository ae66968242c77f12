//! Decodes a single little-endian number of an accessor, which glTF calls a component.
//!
//! Each function reads from the start of `bytes`, which must hold at least one component.

use gltf::json::accessor::ComponentType;

/// Reads a component as a float of the same value.
pub(super) fn to_float(component_type: ComponentType, bytes: &[u8]) -> f32 {
    match component_type {
        ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        ComponentType::I8 => f32::from(bytes[0] as i8),
        ComponentType::I16 => f32::from(i16::from_le_bytes([bytes[0], bytes[1]])),
        ComponentType::U8 | ComponentType::U16 | ComponentType::U32 => {
            to_integer(component_type, bytes) as f32
        }
    }
}

/// Reads a component as a float, scaling 8-bit and 16-bit integers to 0..=1, or to -1..=1 if they
/// are signed.
pub(super) fn to_normalised_float(component_type: ComponentType, bytes: &[u8]) -> f32 {
    let value = to_float(component_type, bytes);
    match component_type {
        // A signed type has one more negative value than positive ones, which also stands for -1.
        ComponentType::I8 => (value / f32::from(i8::MAX)).max(-1.0),
        ComponentType::I16 => (value / f32::from(i16::MAX)).max(-1.0),
        ComponentType::U8 => value / f32::from(u8::MAX),
        ComponentType::U16 => value / f32::from(u16::MAX),
        ComponentType::U32 | ComponentType::F32 => value,
    }
}

/// Reads a component as an index. glTF allows only unsigned types for these, so a signed one is
/// read as if it were unsigned, and a float is truncated.
pub(super) fn to_integer(component_type: ComponentType, bytes: &[u8]) -> u32 {
    match component_type {
        ComponentType::U8 | ComponentType::I8 => bytes[0].into(),
        ComponentType::U16 | ComponentType::I16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        ComponentType::F32 => to_float(component_type, bytes) as u32,
    }
}
