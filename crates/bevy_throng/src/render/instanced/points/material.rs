//! The two materials of the points, which share a shader and a bind group. Both are forward
//! materials, which a deferred camera draws too.

use bevy::asset::uuid_handle;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized, texture_2d_array, uniform_buffer_sized,
};
use bevy::render::render_resource::{
    AsBindGroup, BindGroup, BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries,
    BindingResource, ColorTargetState, ColorWrites, FragmentState, PipelineCache,
    RenderPipelineDescriptor, ShaderStages, SpecializedMeshPipelineError, TextureFormat,
    TextureSampleType, VertexFormat, VertexStepMode,
};
use bevy::render::renderer::RenderDevice;
use bevy::shader::ShaderRef;
use throng_instanced::Canvas;

use crate::instanced::{PointsMaterials, PointsPair};
use crate::mesh::AnyMaterial;

/// The index of the bind group that Bevy has for a mesh. A canvas takes its place.
pub(crate) const MESH_BIND_GROUP: usize = 2;

/// That of the target which the samples are lit on.
pub(super) const LIGHTING_FORMAT: TextureFormat = TextureFormat::R8Unorm;

const SHADER: Handle<Shader> = uuid_handle!("6f0d7b0e-52c1-4a57-9d43-0c7a3be1f6a2");

/// Draws a quad over each tile, and gives each sample the depth and the colour of its point.
#[derive(Asset, AsBindGroup, Clone, TypePath)]
struct TileMaterial {}

/// Lights the samples. It is drawn in a pass of its own, and in none of Bevy's.
#[derive(Asset, AsBindGroup, Clone, TypePath)]
struct LightingMaterial {}

pub(super) fn build(app: &mut App) {
    let source = [
        include_str!("points.wgsl"),
        throng_instanced::shaders::CANVAS,
    ]
    .concat();
    let shader = Shader::from_wgsl(source, "bevy_throng/points.wgsl");
    let inserted = app
        .world_mut()
        .resource_mut::<Assets<Shader>>()
        .insert(&SHADER, shader);
    inserted.expect("an asset can always be inserted by its UUID");

    app.add_plugins(MaterialPlugin::<TileMaterial>::default());
    app.add_plugins(MaterialPlugin::<LightingMaterial>::default());
    let tiles = app.world_mut().add_asset::<TileMaterial>(TileMaterial {});
    let lighting = app
        .world_mut()
        .add_asset::<LightingMaterial>(LightingMaterial {});
    app.insert_resource(PointsMaterials(PointsPair {
        tiles: AnyMaterial::new(tiles),
        lighting: AnyMaterial::new(lighting),
    }));
}

impl Material for TileMaterial {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn prepass_fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        use_canvas(descriptor);
        let tile_list = VertexBufferLayout::from_vertex_formats(
            VertexStepMode::Instance,
            [VertexFormat::Uint32],
        );
        descriptor.vertex.buffers = vec![tile_list];

        // Bevy gives a pass that only writes depth no fragment shader, but here the depth comes from it.
        let fragment = descriptor.fragment.get_or_insert_with(|| FragmentState {
            shader: SHADER,
            shader_defs: descriptor.vertex.shader_defs.clone(),
            ..default()
        });
        if key.mesh_key.msaa_samples() > 1 {
            fragment.shader_defs.push("EACH_SAMPLE".into());
        }
        Ok(())
    }
}

impl Material for LightingMaterial {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        use_canvas(descriptor);
        descriptor.layout.truncate(MESH_BIND_GROUP + 1);
        descriptor.depth_stencil = None;
        descriptor.multisample = default();

        // Bevy insists on a vertex buffer, so there is one that has no attributes.
        descriptor.vertex.buffers = vec![VertexBufferLayout::default()];
        descriptor.vertex.shader_defs.push("LIGHTING".into());
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.push("LIGHTING".into());
            fragment.targets = vec![Some(ColorTargetState {
                write_mask: ColorWrites::empty(),
                ..LIGHTING_FORMAT.into()
            })];
        }
        Ok(())
    }
}

fn use_canvas(descriptor: &mut RenderPipelineDescriptor) {
    descriptor.label = Some("throng/points".into());
    descriptor.layout[MESH_BIND_GROUP] = canvas_layout();
    descriptor.primitive.cull_mode = None;
}

fn canvas_layout() -> BindGroupLayoutDescriptor {
    let entries = (
        uniform_buffer_sized(false, None).visibility(ShaderStages::VERTEX_FRAGMENT),
        storage_buffer_read_only_sized(false, None),
        texture_2d_array(TextureSampleType::Uint),
        storage_buffer_sized(false, None),
    );
    let entries = BindGroupLayoutEntries::sequential(ShaderStages::FRAGMENT, entries);
    BindGroupLayoutDescriptor::new("throng/points/canvas", &entries)
}

pub(crate) fn bind_canvas(
    canvas: &Canvas,
    device: &RenderDevice,
    pipeline_cache: &PipelineCache,
) -> BindGroup {
    let entries = BindGroupEntries::sequential((
        canvas.uniform.as_entire_binding(),
        canvas.depths.as_entire_binding(),
        BindingResource::TextureView(&canvas.surfaces),
        canvas.samples.as_entire_binding(),
    ));
    let layout = pipeline_cache.get_bind_group_layout(&canvas_layout());
    device.create_bind_group("throng/points/canvas", &layout, &entries)
}
