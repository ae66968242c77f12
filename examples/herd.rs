//! Shows a compute shader of the game's own, `herd.wgsl`, steering the members of a `Crowd`.

use bevy::asset::uuid_handle;
use bevy::prelude::*;
use bevy::render::render_resource::{
    CachedComputePipelineId, ComputePipelineDescriptor, PipelineCache,
};
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy::render::{RenderApp, RenderStartup};
use bevy_throng::prelude::*;
use bevy_throng::{CrowdPages, ThrongRenderSystems};
use throng_stage::Scenery;

const SHADER: Handle<Shader> = uuid_handle!("5c1d7a52-93b4-4e57-b0c8-6f2a8d41e9b3");

fn main() {
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, ThrongPlugin::default()))
        // The examples' ground, light, camera and caption. A game does not need this.
        .add_plugins(Scenery {
            caption: "A compute shader steers 3,000 runners. The CPU does not know where they are.",
            distance: 75.0,
        })
        .add_systems(Startup, spawn);
    app.sub_app_mut(RenderApp)
        .add_systems(RenderStartup, queue_pipeline)
        .add_systems(RenderGraph, steer.in_set(ThrongRenderSystems::Members));
    app.run();
}

fn spawn(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut shaders: ResMut<Assets<Shader>>,
) -> Result {
    // A game would more likely load its shader as an asset.
    shaders.insert(
        &SHADER,
        Shader::from_wgsl(include_str!("herd.wgsl"), "herd.wgsl"),
    )?;

    let mut herd = Crowd::new(assets.load("squire.glb")).with_shader_access();
    for _ in 0..3000 {
        let position = Vec3::new(fastrand::f32() - 0.5, 0.0, fastrand::f32() - 0.5) * 80.0;
        let member = Member::at(position)
            .playing("Run")
            .with_phase(fastrand::f32());
        herd.add(member.with_tag(fastrand::u32(..)));
    }
    commands.spawn(herd);
    Ok(())
}

#[derive(Resource)]
struct SteeringPipeline(CachedComputePipelineId);

fn queue_pipeline(mut commands: Commands, pipelines: Res<PipelineCache>) {
    let id = pipelines.queue_compute_pipeline(ComputePipelineDescriptor {
        label: Some("herd".into()),
        layout: vec![CrowdPages::layout()],
        shader: SHADER,
        ..default()
    });
    commands.insert_resource(SteeringPipeline(id));
}

fn steer(
    mut context: RenderContext,
    pages: Res<CrowdPages>,
    pipelines: Res<PipelineCache>,
    steering: Res<SteeringPipeline>,
) {
    let Some(pipeline) = pipelines.get_compute_pipeline(steering.0) else {
        return;
    };
    let mut pass = context.command_encoder().begin_compute_pass(&default());
    pass.set_pipeline(pipeline);
    for page in pages.iter() {
        if let Some(bind_group) = page.bind_group() {
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(page.workgroup_count(), 1, 1);
        }
    }
}
