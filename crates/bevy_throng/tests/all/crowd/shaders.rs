//! A game's own compute shaders that read and write members, and reading back what they have done.

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{
    CachedComputePipelineId, ComputePipelineDescriptor, PipelineCache,
};
use bevy::render::renderer::{RenderContext, RenderGraph};
use bevy_throng::prelude::*;
use bevy_throng::{CrowdPages, MembersFinished, MembersReadBack, ThrongRenderSystems};

use super::{held, held_at, holding};
use crate::harness::*;

/// In the render world: the pipeline to run in the next frame only.
#[derive(Resource, Default)]
struct DueShader(Option<CachedComputePipelineId>);

fn run_due_shader(
    mut context: RenderContext,
    mut due: ResMut<DueShader>,
    pages: Res<CrowdPages>,
    pipelines: Res<PipelineCache>,
) {
    let Some(id) = due.0.take() else {
        return;
    };
    let mut pass = context.command_encoder().begin_compute_pass(&default());
    pass.set_pipeline(pipelines.get_compute_pipeline(id).unwrap());
    for page in pages.iter() {
        pass.set_bind_group(0, page.bind_group().unwrap(), &[]);
        pass.dispatch_workgroups(page.workgroup_count(), 1, 1);
    }
}

impl Test {
    /// Runs one frame in which a shader does `body` to each `member`, whose index is `index`. Time
    /// stands still from before that.
    pub(super) fn shade_members(&mut self, body: &str) {
        self.run_shader(&format!(
            "#import bevy_throng::crowd as herd
            @compute @workgroup_size(256)
            fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
                let index = herd::index_in_crowd(id.x);
                let nan = bitcast<f32>(0x7fc00000u | id.y);
                var member = herd::load_member(id.x);
                {body}
                herd::store_member(id.x, member);
            }}"
        ));
    }

    fn run_shader(&mut self, source: &str) {
        self.set_paused(true);
        let path = format!("test_{}.wgsl", self.next_frame_number());
        let shader = self
            .world_mut()
            .add_asset(Shader::from_wgsl(source.to_owned(), path));
        let render_app = self.sub_app_mut(RenderApp);
        if !render_app.world().contains_resource::<DueShader>() {
            render_app.init_resource::<DueShader>();
            render_app.add_systems(
                RenderGraph,
                run_due_shader.in_set(ThrongRenderSystems::Members),
            );
        }
        let pipelines = render_app.world().resource::<PipelineCache>();
        let id = pipelines.queue_compute_pipeline(ComputePipelineDescriptor {
            layout: vec![CrowdPages::layout()],
            shader,
            ..default()
        });
        self.frames(3);
        self.sub_app_mut(RenderApp)
            .insert_resource(DueShader(Some(id)));
        self.frames(1);
    }
}

#[test]
fn a_shader_changes_every_field_and_a_readback_brings_that_to_the_cpu() {
    let (mut test, model) = Test::with_squire();
    test.record_events::<MembersFinished>();
    let mut crowd = Crowd::new(model.clone()).with_shader_access();
    let bare = crowd
        .add_variant(Variant::default().hiding(["Helmet"]))
        .unwrap();
    let id = crowd.add(held("Run", 0.2).with_tag(6));
    let crowd = test.spawn(crowd);
    test.frames(2);

    test.shade_members(&format!(
        "member.position += vec3(0.4, 0.0, 0.1);
        member.rotation = herd::rotation_from_yaw(2.0);
        member.scale *= 0.9;
        member.color = vec4(1.0, 0.25, 1.0, 1.0);
        member.flash = vec4(0.0, 1.0, 0.0, 0.2);
        member.tag += herd::clip_of(member);
        member.variant = {};
        herd::play(&member, {WAVE_CLIP}u, herd::MODE_ONCE, 0.25);
        herd::seek_phase(&member, 0.5);
        herd::set_speed(&member, 1.5);",
        format_args!("{}u", bare.index()),
    ));
    assert_eq!(test.member(crowd, id).transform(), Transform::IDENTITY);

    let place = Transform::from_xyz(0.4, 0.0, 0.1)
        .with_rotation(Quat::from_rotation_y(2.0))
        .with_scale(Vec3::splat(0.9));
    let tint = Tint::color(LinearRgba::rgb(1.0, 0.25, 1.0)).with_flash(LinearRgba::GREEN, 0.2);
    let character = test.spawn((
        Character(model),
        holding("Run", 0.2),
        place,
        tint,
        HiddenParts::new(["Helmet"]),
    ));
    test.frames(1);
    test.animator(character)
        .play("Wave")
        .once()
        .fade_in(0.25)
        .start_phase(0.5)
        .speed(1.5);
    test.set_paused(false);
    test.frames(6);
    test.assert_members_look_like_characters("changed by a shader");

    test.read_back(crowd);
    let member = test.member(crowd, id);
    assert_near(member.transform().into(), place.into(), 50.0);
    assert_eq!(
        (member.tag(), member.variant()),
        (6 + RUN_CLIP as u32, bare)
    );
    assert!((member.time() - test.get::<Animator>(character).time()).abs() < 1e-5);
    assert!((member.speed() - 1.5).abs() < 1e-6 && member.is_fading());

    test.stop_drawing();
    assert_eq!(test.wait_for::<MembersFinished>().members[0].0, id);
}

#[test]
fn the_cpu_overwrites_only_what_it_changes_and_a_readback_undoes_none_of_that() {
    let (mut test, model) = Test::with_squire();
    test.record_events::<MembersReadBack>();
    let mut crowd = Crowd::new(model.clone()).with_shader_access();
    let id = crowd.add(held("Run", 0.2));
    let crowd = test.spawn(crowd);
    test.shade_members(&format!(
        "member.position.x = 0.5;
        herd::restart(&member, {WAVE_CLIP}u, herd::MODE_LOOP, 0.0);
        herd::seek_phase(&member, 0.4);"
    ));

    // A fade from the CPU starts from the shader's clip, which the CPU knows nothing of.
    test.crowd(crowd)
        .member(id)
        .unwrap()
        .play("Attack")
        .fade_in(1.0);
    test.spawn((
        Character(model),
        holding("Wave", 0.4),
        Transform::from_xyz(0.5, 0.0, 0.0),
    ));
    test.assert_members_look_like_characters("the start of a fade");

    test.set_paused(true);
    test.crowd(crowd).read_back(id).unwrap();
    test.frames(1);
    test.crowd(crowd).member(id).unwrap().set_tag(7);
    test.wait_for::<MembersReadBack>();
    let member = test.member(crowd, id);
    assert_eq!((member.transform().translation.x, member.tag()), (0.5, 7));

    // A game that asks on every frame hears of each.
    let mut asked = Vec::new();
    for _ in 0..6 {
        asked.push(test.crowd(crowd).read_back(id).unwrap());
        test.frames(1);
    }
    let arrived: Vec<_> = test
        .take_events::<MembersReadBack>()
        .iter()
        .map(|event| event.query)
        .collect();
    assert!(!arrived.is_empty() && asked.starts_with(&arrived));
}

#[test]
fn a_nan_or_an_unknown_clip_hides_that_member_and_harms_no_other() {
    let (mut test, model) = Test::with_squire();
    test.insert_resource(DetailSettings::default());
    test.look_from(Vec3::new(1.2, 1.8, 3.2), Vec3::Y);
    let mut crowd = Crowd::new(model).with_shader_access();
    crowd.add(held_at(Vec3::NEG_X, "Run", 0.2));
    crowd.add(held_at(Vec3::new(-9.0, 0.0, -20.0), "Run", 0.2));
    let crowd = test.spawn(crowd);
    let only_the_good = test.settled_picture();

    let faults = [
        "member.position.y = nan;",
        "member.position.x = bitcast<f32>(0x7f800000u | id.y);",
        "member.rotation.z = nan;",
        "member.rotation = vec4(0.0);",
        "member.scale.x = nan;",
        "member.scale = vec3(1e30);",
        "member.velocity.z = nan;",
        "member.variant = 1025u;",
        "herd::play(&member, 99u, herd::MODE_LOOP, 0.0);",
        "herd::play(&member, 0xffffffffu, 77u, nan);",
        "herd::set_speed(&member, nan);",
        "herd::seek_phase(&member, nan);",
    ];
    // One near and one far for each fault.
    let mut body = String::new();
    for (number, fault) in faults.iter().enumerate() {
        test.crowd(crowd).add(held("Wave", 0.2));
        test.crowd(crowd)
            .add(held_at(Vec3::new(-3.0, 0.0, -20.0), "Wave", 0.2));
        body += &format!("if index / 2u == {}u {{ {fault} }}\n", number + 1);
    }
    assert_differs(&test.picture(), &only_the_good, "before the shader");
    test.shade_members(&body);
    test.set_paused(false);
    assert_same(&test.settled_picture(), &only_the_good, "after it");

    // The CPU can take them in, and the shader can mend them.
    test.read_back(crowd);
    test.shade_members(&format!(
        "if index / 2u == 11u {{ herd::play(&member, {WAVE_CLIP}u, herd::MODE_LOOP, 0.5); }}"
    ));
    assert_differs(&test.picture(), &only_the_good, "mended");
}

#[test]
fn the_shader_of_the_herd_example_sets_its_members_going() {
    let (mut test, model) = Test::with_squire();
    test.stop_drawing();
    let mut crowd = Crowd::new(model).with_shader_access();
    let id = crowd.add(
        Member::at(Vec3::X * 40.0)
            .playing("Run")
            .with_velocity(Vec3::NEG_X * 6.0),
    );
    let crowd = test.spawn(crowd);
    test.run_shader(include_str!("../../../../../examples/herd.wgsl"));
    test.read_back(crowd);
    let member = test.member(crowd, id);
    assert!((member.speed() - 2.0).abs() < 1e-5);
    assert!(member.transform().back().abs_diff_eq(Vec3::NEG_X, 1e-3));
}
