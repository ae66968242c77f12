//! The tools for looking inside the plugin: statistics, traces and verify mode.

use std::collections::BTreeSet;
use std::path::Path;

use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::pbr::SkinUniforms;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy::render::settings::WgpuSettings;
use bevy_throng::prelude::*;
use bevy_throng::{
    BoneErrors, ProfileSettings, RecordTrace, Stage, ThrongRenderSystems, TraceFinished, Verify,
};
use serde_json::Value;
use throng_testing::Scratch;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::harness::*;

const CPU_STAGES: &[&str] = &[
    "advance", "cull", "extract", "upload", "evaluate", "readback",
];
const GPU_STAGES: &[&str] = &["upload", "evaluate", "readback"];
/// Breakdown mode splits "evaluate" into its five stages.
const GPU_STAGES_IN_BREAKDOWN: &[&str] = &[
    "upload",
    "sample",
    "blend",
    "steer",
    "hierarchy",
    "palette",
    "readback",
];

/// A file name that breaks a trace's JSON unless it is escaped. Windows allows fewer characters.
const ODD_FILE_NAME: &str = if cfg!(windows) {
    "odd {name}.glb"
} else {
    "odd \"name\"\\},{.glb"
};

/// The timed spans of a recorded trace, in the JSON format that Perfetto and Chrome read.
struct Trace {
    spans: Vec<Value>,
}

impl Trace {
    const FRAMES: u32 = 6;

    fn record(test: &mut Test, file: &Path) -> Self {
        test.world_mut()
            .trigger(RecordTrace::new(file, Self::FRAMES));
        assert!(test.wait_for::<TraceFinished>().result.is_ok());

        let json: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let mut spans = json["traceEvents"].as_array().unwrap().clone();
        // The phase "X" marks an event that has a duration.
        spans.retain(|event| event["ph"] == "X");
        Self { spans }
    }

    /// Asserts that each of the frames spent time in each stage. `processor` is "cpu" or "gpu".
    #[track_caller]
    fn assert_every_frame_has(&self, processor: &str, stages: &[&str]) {
        let frames: BTreeSet<_> = self.spans.iter().map(frame_of).collect();
        assert_eq!(frames.len(), Self::FRAMES as usize);
        for frame in frames {
            for stage in stages {
                let name = format!("throng/{stage}");
                let took_time = self.spans.iter().any(|span| {
                    span["cat"] == processor
                        && span["name"] == name
                        && frame_of(span) == frame
                        && span["dur"].as_f64() > Some(0.0)
                });
                assert!(took_time, "{stage} on the {processor}, frame {frame:?}");
            }
        }
    }

    fn names_model(&self, file_name: &str) -> bool {
        self.spans
            .iter()
            .filter_map(|span| span["args"]["model"].as_str())
            .any(|path| path.ends_with(file_name))
    }
}

fn frame_of(span: &Value) -> Option<u64> {
    span["args"]["frame"].as_u64()
}

/// How many models the statistics have a time for the sample stage of.
fn models_timed(test: &Test) -> usize {
    test.stats()
        .models()
        .filter(|model| model.gpu_time(Stage::Sample).is_some())
        .count()
}

#[test]
fn a_trace_has_every_stage_on_every_frame() {
    let mut test = Test::drawing();
    let folder = Scratch::default();
    let trace_file = folder.path("trace.json");
    test.record_events::<TraceFinished>();
    let model = test.load(folder.write(ODD_FILE_NAME, std::fs::read(squire()).unwrap()));
    test.spawn((
        Character(model),
        Animator::playing("Run"),
        TrackedBones::new(["head"]),
    ));
    assert_shows_squire(&test.settled_picture());

    test.world_mut().resource_mut::<ProfileSettings>().breakdown = false;
    let trace = Trace::record(&mut test, &trace_file);
    trace.assert_every_frame_has("cpu", CPU_STAGES);
    trace.assert_every_frame_has("gpu", GPU_STAGES);
    assert!(!trace.names_model(ODD_FILE_NAME));
    assert_eq!(models_timed(&test), 0);

    // Breakdown mode also times each model on its own.
    test.world_mut().resource_mut::<ProfileSettings>().breakdown = true;
    let trace = Trace::record(&mut test, &trace_file);
    trace.assert_every_frame_has("cpu", CPU_STAGES);
    trace.assert_every_frame_has("gpu", GPU_STAGES_IN_BREAKDOWN);
    assert!(trace.names_model(ODD_FILE_NAME));
    assert_eq!(models_timed(&test), 1);

    // The squire has 56 joints, and its one tracked bone comes back as a 3x4 matrix.
    assert_eq!(test.stats().joints(), 56);
    assert_eq!(test.stats().bytes_read_back(), 48);
    let diagnostics = test.world().resource::<DiagnosticsStore>();
    let kernel_time = DiagnosticPath::new("throng/evaluate/gpu");
    assert!(diagnostics.get_measurement(&kernel_time).is_some());
}

#[test]
fn without_timestamps_gpu_times_are_absent() {
    let timestamps = wgpu::Features::TIMESTAMP_QUERY
        | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS
        | wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES;
    let settings = WgpuSettings {
        disabled_features: Some(timestamps),
        ..default()
    };
    let mut test = Test::drawing_with(plugins(settings), |_| {});
    let model = test.load(squire());
    test.spawn((Character(model), Animator::playing("Run")));
    test.frames(6);

    for &stage in Stage::ALL.iter() {
        assert_eq!(test.stats().gpu_time(stage), None, "{stage:?}");
    }
    assert!(test.stats().cpu_time(Stage::Extract).is_some());
}

/// The number that [`plant_fault`] writes.
#[derive(Resource)]
struct Fault(f32);

/// Overwrites the first number in the matrix of the second squire's head, in Bevy's skin buffer.
fn plant_fault(mut context: RenderContext, skins: Res<SkinUniforms>, fault: Res<Fault>) {
    const MATRICES_PER_SQUIRE: u64 = 56;
    /// A squire's palette starts with its sword's matrix. Its skin follows, in the rig's order.
    const HEAD_MATRIX: u64 = 1 + 6;
    const OFFSET: u64 = (MATRICES_PER_SQUIRE + HEAD_MATRIX) * size_of::<Mat4>() as u64;

    let device = context.render_device().wgpu_device();
    let source = device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: &fault.0.to_le_bytes(),
        usage: wgpu::BufferUsages::COPY_SRC,
    });
    let encoder = context.command_encoder();
    encoder.copy_buffer_to_buffer(&source, 0, &skins.current_buffer, OFFSET, source.size());
}

/// How many of a character's bones verify mode found to be off by more than rounding.
fn count_wrong_bones(test: &Test, character: Entity) -> usize {
    let errors = test.get::<BoneErrors>(character).errors();
    errors.iter().filter(|&&error| error > 2e-5).count()
}

#[test]
fn verify_mode_names_the_character_and_bone_of_a_planted_fault() {
    for fault in [0.01, f32::NAN] {
        let mut test = Test::drawing_with(plugins(default()), |app| {
            let render_app = app.sub_app_mut(RenderApp);
            render_app.insert_resource(Fault(fault));
            render_app.add_systems(
                RenderGraph,
                plant_fault
                    .after(ThrongRenderSystems::Evaluate)
                    .before(ThrongRenderSystems::Readback),
            );
        });
        test.init_resource::<Verify>();
        let model = test.load(squire());

        // Each is spawned in a frame of its own, so that their palettes are in this order.
        let mut characters = Vec::new();
        for _ in 0..3 {
            characters.push(test.spawn((Character(model.clone()), Animator::playing("Run"))));
            test.frames(1);
        }
        test.frames(5);

        let worst = test.world().resource::<Verify>().worst().unwrap();
        assert_eq!(worst.character, characters[1]);
        assert_eq!(worst.bone, "head");
        assert_eq!(worst.stage, Stage::Palette);
        assert_eq!(worst.error.is_finite(), fault.is_finite());
        assert_eq!(count_wrong_bones(&test, characters[0]), 0);
        assert_eq!(count_wrong_bones(&test, characters[1]), 1);
        assert_eq!(count_wrong_bones(&test, characters[2]), 0);
    }
}
