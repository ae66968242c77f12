use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::pbr::SkinUniforms;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy::render::settings::WgpuSettings;
use bevy_throng::prelude::*;
use bevy_throng::*;
use serde_json::Value;
use throng_testing::Scratch;
use wgpu::util::DeviceExt;

use crate::harness::*;

#[test]
fn a_trace_has_every_stage_on_every_frame() {
    let (mut test, folder) = (Test::drawing(), Scratch::default());
    test.record_events::<TraceFinished>();
    let odd_name = if cfg!(windows) {
        "odd {name}.glb"
    } else {
        "odd \"name\"\\},{.glb"
    };
    let model = test.load(folder.write(odd_name, std::fs::read(squire()).unwrap()));
    test.spawn((
        Character(model),
        Animator::playing("Run"),
        TrackedBones::new(["head"]),
    ));
    let fused = test.settled_picture();
    assert!(fused.pixels().any(|pixel| pixel.0[2] > pixel.0[1]));
    for (breakdown, on_gpu) in [
        (false, "upload evaluate readback"),
        (true, "upload sample blend steer hierarchy palette readback"),
    ] {
        test.world_mut().resource_mut::<ProfileSettings>().breakdown = breakdown;
        test.world_mut()
            .trigger(RecordTrace::new(folder.path("trace.json"), 6));
        assert!(test.wait_for::<TraceFinished>().result.is_ok());
        let trace: Value =
            serde_json::from_slice(&std::fs::read(folder.path("trace.json")).unwrap()).unwrap();
        let spans: Vec<_> = trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["ph"] == "X")
            .collect();
        let frames: std::collections::BTreeSet<_> = spans
            .iter()
            .map(|span| span["args"]["frame"].as_u64())
            .collect();
        assert_eq!(frames.len(), 6);
        for (frame, (side, stages)) in frames.into_iter().flat_map(|frame| {
            [
                ("cpu", "advance cull extract upload evaluate readback"),
                ("gpu", on_gpu),
            ]
            .map(|side| (frame, side))
        }) {
            for stage in stages.split(' ') {
                let is_it = |span: &&&Value| {
                    span["cat"] == side
                        && span["name"] == format!("throng/{stage}")
                        && span["args"]["frame"].as_u64() == frame
                };
                assert!(
                    spans
                        .iter()
                        .filter(is_it)
                        .any(|span| span["dur"].as_f64() > Some(0.0)),
                    "{stage} on the {side}"
                );
            }
        }
        assert_eq!(
            spans.iter().any(|span| span["args"]["model"]
                .as_str()
                .is_some_and(|file| file.ends_with(odd_name))),
            breakdown
        );
        assert_eq!(
            test.stats()
                .models()
                .filter(|model| model.gpu_time(Stage::Sample).is_some())
                .count(),
            usize::from(breakdown)
        );
    }
    assert_eq!(
        (test.stats().joints(), test.stats().bytes_read_back()),
        (56, 48)
    );
    assert!(
        test.world()
            .resource::<DiagnosticsStore>()
            .get_measurement(&DiagnosticPath::new("throng/evaluate/gpu"))
            .is_some()
    );
}

#[test]
fn without_timestamps_gpu_times_are_absent() {
    let missing = wgpu::Features::TIMESTAMP_QUERY
        | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
        | wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES;
    let mut test = Test::drawing_with(
        plugins(WgpuSettings {
            disabled_features: Some(missing),
            ..default()
        }),
        |_| {},
    );
    let model = test.load(squire());
    test.spawn((Character(model), Animator::playing("Run")));
    test.frames(6);
    assert!(
        Stage::ALL
            .iter()
            .all(|&stage| test.stats().gpu_time(stage).is_none())
            && test.stats().cpu_time(Stage::Extract).is_some()
    );
}

#[test]
fn verify_mode_names_the_character_and_bone_of_a_planted_fault() {
    for fault in [0.01, f32::NAN] {
        // The second character's 56 matrices start with its sword's. Its skin follows, in the rig's order.
        let plant = move |mut context: RenderContext, skins: Res<SkinUniforms>| {
            let descriptor = wgpu::util::BufferInitDescriptor {
                label: None,
                contents: &fault.to_le_bytes(),
                usage: wgpu::BufferUsages::COPY_SRC,
            };
            let source = context
                .render_device()
                .wgpu_device()
                .create_buffer_init(&descriptor);
            context.command_encoder().copy_buffer_to_buffer(
                &source,
                0,
                &skins.current_buffer,
                (56 + 1 + 6) * 64,
                4,
            );
        };
        let mut test = Test::drawing_with(plugins(default()), |app| {
            app.sub_app_mut(RenderApp).add_systems(
                RenderGraph,
                plant
                    .after(ThrongRenderSystems::Evaluate)
                    .before(ThrongRenderSystems::Readback),
            );
        });
        test.init_resource::<Verify>();
        let model = test.load(squire());
        let characters = [0, 1, 2].map(|_| {
            (
                test.spawn((Character(model.clone()), Animator::playing("Run"))),
                test.frames(1),
            )
                .0
        });
        test.frames(5);
        let worst = test.world().resource::<Verify>().worst().unwrap().clone();
        assert_eq!(
            (
                worst.character,
                &*worst.bone,
                worst.stage,
                worst.error.is_finite()
            ),
            (characters[1], "head", Stage::Palette, fault.is_finite())
        );
        let wrong_bones = characters.map(|entity| {
            test.world()
                .get::<BoneErrors>(entity)
                .unwrap()
                .errors()
                .iter()
                .filter(|&&error| error > 2e-5)
                .count()
        });
        assert_eq!(wrong_bones, [0, 1, 0]);
    }
}
