//! Unpacks the primitives of `KHR_draco_mesh_compression`.

use std::collections::BTreeMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder, PointAttribute, PointIndex};
use gltf::json::Index;
use gltf::json::accessor::{ComponentType, GenericComponentType};
use gltf::json::validation::Checked;
use serde::Deserialize;

use crate::accessor::Accessors;
use crate::document::Document;
use crate::error::{Cause, inconsistent, look_up};

/// About what the decoder holds for each triangle and each vertex while it works.
const WORKING_BYTES: u64 = 128;

#[derive(Deserialize)]
struct Mesh {
    primitives: Vec<Primitive>,
}

#[derive(Deserialize)]
struct Primitive {
    /// The accessor of each attribute.
    attributes: BTreeMap<String, usize>,
    indices: Option<usize>,
    extensions: Option<PrimitiveExtensions>,
}

#[derive(Deserialize)]
struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    packed: Option<Packed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packed {
    buffer_view: usize,
    /// The id of each attribute in the compressed data.
    attributes: BTreeMap<String, u32>,
}

pub(super) fn unpack_primitives(
    document: &Document,
    accessors: &mut Accessors,
) -> Result<(), Cause> {
    let meshes: Vec<Mesh> = document.section("meshes")?;
    for (index, mesh) in meshes.iter().enumerate() {
        for primitive in &mesh.primitives {
            let extensions = primitive.extensions.as_ref();
            if let Some(packed) = extensions.and_then(|extensions| extensions.packed.as_ref()) {
                unpack_primitive(index, primitive, packed, accessors)?;
            }
        }
    }
    Ok(())
}

fn unpack_primitive(
    mesh: usize,
    primitive: &Primitive,
    packed: &Packed,
    accessors: &mut Accessors,
) -> Result<(), Cause> {
    let culprit = || format!("the Draco data of mesh {mesh}");
    let decoded = decode(accessors, packed.buffer_view, culprit)?;
    let point_count = decoded.num_points();

    for (name, &id) in &packed.attributes {
        let Some(&accessor) = primitive.attributes.get(name) else {
            continue;
        };
        let lacks = || inconsistent!("{} lacks its attribute {name:?}", culprit());
        let attribute = decoded.attribute_by_unique_id(id).ok_or_else(lacks)?;
        let component_type = component_type_of(attribute).ok_or_else(lacks)?;
        let element_bytes = component_type.size() * usize::from(attribute.num_components());
        accessors
            .budget
            .charge_for::<u8>(point_count.saturating_mul(element_bytes), culprit)?;
        let bytes = values_by_point(attribute, point_count, element_bytes).ok_or_else(lacks)?;
        fill_accessor(accessors, accessor, bytes, point_count, component_type)?;
    }

    if let Some(accessor) = primitive.indices {
        let corners = decoded.faces().iter().flatten();
        let bytes = corners.flat_map(|corner| corner.0.to_le_bytes()).collect();
        fill_accessor(
            accessors,
            accessor,
            bytes,
            3 * decoded.num_faces(),
            ComponentType::U32,
        )?;
    }
    Ok(())
}

fn decode(
    accessors: &Accessors,
    view: usize,
    culprit: impl Fn() -> String,
) -> Result<draco_core::Mesh, Cause> {
    let budget = &accessors.budget;
    let encoded = accessors.view_bytes(view)?;
    // Any number of primitives can name one view.
    budget.charge_for::<u8>(encoded.len(), &culprit)?;

    // The vertices and the triangles may each take half of what is left.
    let max_count = budget.remaining() / WORKING_BYTES / 2;
    let limits = DecodeLimits::default()
        .with_max_points(max_count)
        .with_max_faces(max_count)
        .with_max_decoded_bytes(budget.remaining());
    let mut decoded = draco_core::Mesh::new();
    let mut input = DecoderBuffer::new(encoded).with_limits(limits);
    if let Err(error) = MeshDecoder::new().decode(&mut input, &mut decoded) {
        return Err(inconsistent!("{} cannot be unpacked: {error}", culprit()));
    }
    budget.charge_for::<[u32; 3]>(decoded.num_faces() + decoded.num_points(), culprit)?;
    Ok(decoded)
}

fn component_type_of(attribute: &PointAttribute) -> Option<ComponentType> {
    match attribute.data_type() {
        DataType::Int8 => Some(ComponentType::I8),
        DataType::Uint8 => Some(ComponentType::U8),
        DataType::Int16 => Some(ComponentType::I16),
        DataType::Uint16 => Some(ComponentType::U16),
        DataType::Uint32 => Some(ComponentType::U32),
        DataType::Float32 => Some(ComponentType::F32),
        _ => None,
    }
}

/// Draco stores each distinct value once, and glTF has one for each vertex.
fn values_by_point(
    attribute: &PointAttribute,
    point_count: usize,
    element_bytes: usize,
) -> Option<Vec<u8>> {
    let stride = usize::try_from(attribute.byte_stride()).ok()?;
    let mut bytes = Vec::with_capacity(point_count * element_bytes);
    for point in 0..point_count as u32 {
        let value_index = attribute.mapped_index(PointIndex(point));
        let start = stride.checked_mul(value_index.0 as usize)?;
        let from_start = attribute.buffer().data().get(start..)?;
        bytes.extend_from_slice(from_start.get(..element_bytes)?);
    }
    Some(bytes)
}

/// Points the accessor at `index` at a new buffer of these bytes.
fn fill_accessor(
    accessors: &mut Accessors,
    index: usize,
    bytes: Vec<u8>,
    count: usize,
    component_type: ComponentType,
) -> Result<(), Cause> {
    look_up(&accessors.accessors, index, "accessor")?;
    let view = accessors.add_buffer(bytes);
    let accessor = &mut accessors.accessors[index];
    accessor.buffer_view = Some(Index::push(&mut accessors.views, view));
    accessor.byte_offset = None;
    accessor.count = count.into();
    accessor.component_type = Checked::Valid(GenericComponentType(component_type));
    Ok(())
}
