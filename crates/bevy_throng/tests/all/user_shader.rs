//! A game's own compute shader that reads tracked bones straight from the plugin's GPU buffer.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy_throng::prelude::*;
use bevy_throng::{ThrongRenderSystems, TrackedBoneBuffer};
use wgpu::BufferUsages;

use crate::harness::*;

/// Finds the tip of a sword that is held by the bone in slot 1.
const SHADER: &str = "
    @group(0) @binding(0) var<storage> bones: array<mat3x4<f32>>;
    @group(0) @binding(1) var<storage, read_write> tip: vec3<f32>;

    @compute @workgroup_size(1)
    fn main() {
        tip = vec4(0.0, 0.0, 0.6, 1.0) * bones[1];
    }";

/// The point that [`SHADER`] transforms, in the bone's space.
const SWORD_TIP: Vec3 = Vec3::new(0.0, 0.0, 0.6);

/// The size of the shader's output: a `vec3<f32>` and its padding.
const TIP_BYTES: u64 = 16;

/// A mapped copy of the shader's latest output. The render world and the test share it.
#[derive(Resource, Clone, Default)]
struct LatestTip(Arc<Mutex<Option<wgpu::Buffer>>>);

impl LatestTip {
    fn read(&self) -> Vec3 {
        let buffer = self.0.lock().unwrap();
        let bytes = buffer.as_ref().unwrap().get_mapped_range(..);
        bytemuck::pod_read_unaligned(&bytes[..size_of::<Vec3>()])
    }
}

fn create_pipeline(device: &wgpu::Device) -> wgpu::ComputePipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: default(),
        cache: None,
    })
}

fn create_tip_buffer(device: &wgpu::Device, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: TIP_BYTES,
        usage,
        mapped_at_creation: false,
    })
}

fn run_shader(mut context: RenderContext, bones: Res<TrackedBoneBuffer>, latest: Res<LatestTip>) {
    let Some(bones) = bones.buffer() else {
        return;
    };
    let device = context.render_device().wgpu_device().clone();
    let pipeline = create_pipeline(&device);
    let tip = create_tip_buffer(&device, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry {
                binding: 0,
                resource: bones.as_entire_binding(),
            },
            wgpu::BindGroupEntry {
                binding: 1,
                resource: tip.as_entire_binding(),
            },
        ],
    });

    let encoder = context.command_encoder();
    let mut pass = encoder.begin_compute_pass(&default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);

    // The harness waits for the GPU after each frame, so the copy is mapped when the test reads it.
    let copy = create_tip_buffer(&device, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    encoder.copy_buffer_to_buffer(&tip, 0, &copy, 0, TIP_BYTES);
    encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
    *latest.0.lock().unwrap() = Some(copy);
}

#[test]
fn a_users_shader_reads_tracked_bones_in_the_same_frame() {
    let latest_tip = LatestTip::default();
    let mut test = Test::drawing_with(plugins(default()), |app| {
        let render_app = app.sub_app_mut(RenderApp);
        render_app.insert_resource(latest_tip.clone());
        render_app.add_systems(
            RenderGraph,
            run_shader
                .after(ThrongRenderSystems::Evaluate)
                .before(ThrongRenderSystems::Readback),
        );
    });
    let model = test.load(squire());
    let character = test.spawn((
        Character(model),
        Animator::playing("Attack"),
        TrackedBones::new(["head", "hand.r"]),
    ));

    for backend in BACKENDS {
        test.use_backend(backend);
        test.frames(2);
        let slot_of_hand = test.get::<BoneReadback>(character).slot(1);
        assert_eq!(slot_of_hand, Some(1), "the shader reads slot 1");
        let expected = test.bone(character, "hand.r").transform_point(SWORD_TIP);
        assert!(latest_tip.read().abs_diff_eq(expected, 1e-4), "{backend:?}");
    }
}
