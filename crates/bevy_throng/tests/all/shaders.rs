//! Gathers every shader of the plugin as plain WGSL, and validates it. If `THRONG_SHADERS` names a
//! folder, each is also written there, for `cargo xtask shaders` to pass through other compilers.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{PipelineCache, PipelineDescriptor};
use bevy::render::settings::{WgpuFeatures, WgpuLimits, WgpuSettings, WgpuSettingsPriority};
use bevy::shader::{ShaderCache, ShaderCacheSource, ShaderDefVal};
use bevy_throng::prelude::*;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use throng_instanced::shaders;

use crate::harness::*;

const STORAGE_BUFFER_COUNT: u32 = 16;

fn validate(module: &naga::Module) -> ModuleInfo {
    let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    validator.validate(module).unwrap()
}

/// The kernel, with each of its switches on and off.
fn kernel_variants() -> Vec<String> {
    let mut variants = vec![throng_shaders::SOURCE.to_owned()];
    for line in throng_shaders::SOURCE.lines() {
        if line.starts_with("override ") {
            let (declaration, _default) = line.split_once('=').unwrap();
            let with_value = |value: bool| {
                let sources = variants.iter();
                sources.map(move |source| source.replace(line, &format!("{declaration}= {value};")))
            };
            variants = with_value(false).chain(with_value(true)).collect();
        }
    }
    variants
}

/// Draws tinted meshes and points on a device like a browser's, with each kind of camera.
fn draw_everything() -> Test {
    let settings = WgpuSettings {
        priority: WgpuSettingsPriority::WebGPU,
        features: WgpuFeatures::INDIRECT_FIRST_INSTANCE,
        limits: WgpuLimits {
            max_storage_buffers_per_shader_stage: STORAGE_BUFFER_COUNT,
            ..default()
        },
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    test.insert_resource(DetailSettings::default());
    test.spawn_squire(Tint::color(Color::BLACK));
    test.spawn_squire((Instanced, Transform::from_scale(Vec3::splat(0.2))));
    test.run_until("points", |world| {
        world
            .resource::<bevy_throng::ThrongStats>()
            .characters_as_points()
            > 0
    });
    test.frames(3);

    let camera = test.camera;
    test.entity(camera)
        .insert((Msaa::Off, DepthPrepass, MotionVectorPrepass));
    test.frames(3);
    test.entity(camera).insert(DeferredPrepass);
    test.frames(3);
    test
}

/// Puts shaders together from their imports, as Bevy does for a browser.
fn new_composer(shaders: &Assets<Shader>) -> ShaderCache<String, ()> {
    let mut composer = ShaderCache::new(
        (),
        WgpuFeatures::empty(),
        wgpu::DownlevelFlags::all(),
        |_, source, _| {
            let ShaderCacheSource::Naga(module) = source else {
                panic!("the shader is not a module of naga's");
            };
            let flags = naga::back::wgsl::WriterFlags::empty();
            Ok(naga::back::wgsl::write_string(&module, &validate(&module), flags).unwrap())
        },
    );
    for (id, shader) in shaders.iter() {
        let mut shader = shader.clone();
        let name = "AVAILABLE_STORAGE_BUFFER_BINDINGS".into();
        shader
            .shader_defs
            .push(ShaderDefVal::UInt(name, STORAGE_BUFFER_COUNT));
        composer.set_shader(id, shader);
    }
    composer
}

/// The shaders of points, Bevy's own with a tint in them, and a game's that steers a crowd.
fn composed_shaders() -> [(&'static str, Vec<String>); 3] {
    let mut test = draw_everything();
    let herd = Shader::from_wgsl(include_str!("../../../../examples/herd.wgsl"), "herd.wgsl");
    let herd = test.world_mut().add_asset::<Shader>(herd);
    let shaders = test.world().resource::<Assets<Shader>>();
    let mut composer = new_composer(shaders);
    let herd_source = composer.get(0, herd.id(), &[]).unwrap().to_string();

    let pipelines = test.sub_app(RenderApp).world().resource::<PipelineCache>();
    let mut variants_of = |file: &str| -> Vec<String> {
        let mut sources = BTreeSet::new();
        for pipeline in pipelines.pipelines() {
            let PipelineDescriptor::RenderPipelineDescriptor(descriptor) = &pipeline.descriptor
            else {
                continue;
            };
            let vertex = (&descriptor.vertex.shader, &descriptor.vertex.shader_defs);
            let fragment = descriptor
                .fragment
                .as_ref()
                .map(|stage| (&stage.shader, &stage.shader_defs));
            for (shader, definitions) in fragment.into_iter().chain([vertex]) {
                if shaders
                    .get(shader)
                    .is_some_and(|shader| shader.path.ends_with(file))
                {
                    sources.insert(
                        composer
                            .get(0, shader.id(), definitions)
                            .unwrap()
                            .to_string(),
                    );
                }
            }
        }
        sources.into_iter().collect()
    };
    [
        ("points", variants_of("bevy_throng/points.wgsl")),
        ("tinted", variants_of("render/pbr.wgsl")),
        ("herd", vec![herd_source]),
    ]
}

#[test]
fn every_shader_is_valid() {
    let plain = [
        ("kernel", kernel_variants()),
        ("patch", vec![shaders::patch()]),
        ("looks", vec![shaders::looks()]),
        ("frame", vec![shaders::frame()]),
        ("simulation", vec![shaders::simulation()]),
        ("machine", vec![shaders::machine()]),
    ];
    let folder = std::env::var_os("THRONG_SHADERS").map(PathBuf::from);
    for (name, variants) in plain.into_iter().chain(composed_shaders()) {
        assert!(!variants.is_empty(), "{name}");
        for (index, source) in variants.iter().enumerate() {
            validate(&naga::front::wgsl::parse_str(source).unwrap());
            if let Some(folder) = &folder {
                std::fs::write(folder.join(format!("{name}_{index}.wgsl")), source).unwrap();
            }
        }
    }
}
