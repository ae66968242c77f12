//! `Crowd`s. The reference for each member is a `Character` on the CPU back end that does the same.

mod gameplay;
mod limits;
mod machines;
mod members;
mod pictures;
mod poses;
mod promotion;
mod saving;
mod shaders;

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy_throng::prelude::*;
use bevy_throng::{CrowdPages, MembersReadBack};
use image::RgbImage;
use wgpu::BufferUsages;

use crate::harness::*;

/// A member that stays at a phase of a clip, however many frames run.
fn held(clip: &str, phase: f32) -> Member {
    Member::default()
        .playing(clip)
        .with_phase(phase)
        .with_speed(0.0)
}

/// The same at a place.
fn held_at(position: Vec3, clip: &str, phase: f32) -> Member {
    Member::at(position)
        .playing(clip)
        .with_phase(phase)
        .with_speed(0.0)
}

/// The animator of a character that is like [`held`].
fn holding(clip: &str, phase: f32) -> Animator {
    Animator::playing(clip).with_phase(phase).with_speed(0.0)
}

impl Test {
    /// A drawing app whose characters are on the CPU back end, with the squire loaded.
    fn with_squire() -> (Self, Handle<CharacterAsset>) {
        let mut test = Self::drawing();
        test.use_backend(AnimationBackend::Cpu);
        let model = test.load("squire.glb");
        (test, model)
    }

    #[track_caller]
    fn crowd(&mut self, entity: Entity) -> Mut<'_, Crowd> {
        self.get_mut(entity)
    }

    #[track_caller]
    fn member(&self, crowd: Entity, id: MemberId) -> Member {
        self.get::<Crowd>(crowd).get(id).unwrap()
    }

    fn set_paused(&mut self, is_paused: bool) {
        let mut time = self.world_mut().resource_mut::<Time<Virtual>>();
        if is_paused {
            time.pause();
        } else {
            time.unpause();
        }
    }

    /// Turns the camera off, which makes a long run of frames quick.
    fn stop_drawing(&mut self) {
        let camera = self.camera;
        self.get_mut::<Camera>(camera).is_active = false;
    }

    /// The picture after [`Self::show_only`].
    fn picture_of<C: Component>(&mut self) -> RgbImage {
        self.show_only::<C>();
        self.settled_picture()
    }

    /// Hides every crowd and character that lacks this component, and shows the others.
    fn show_only<C: Component>(&mut self) {
        for entity in self.matching::<Or<(With<Crowd>, With<Character>)>>() {
            let is_shown = self.has::<C>(entity);
            let visibility = if is_shown {
                Visibility::Inherited
            } else {
                Visibility::Hidden
            };
            self.entity(entity).insert(visibility);
        }
    }

    /// Asserts that the crowds look as the characters do, at this moment. Returns their picture.
    #[track_caller]
    fn assert_members_look_like_characters(&mut self, context: &str) -> RgbImage {
        self.set_paused(true);
        let nobody = self.picture_of::<Camera>();
        let characters = self.picture_of::<Character>();
        let members = self.picture_of::<Crowd>();
        self.set_paused(false);
        assert_differs(&members, &nobody, context);
        assert_same(&members, &characters, context);
        members
    }

    /// Runs frames until the CPU's copy of every member is what the GPU has.
    fn read_back(&mut self, crowd: Entity) {
        self.record_events::<MembersReadBack>();
        self.crowd(crowd).read_back_all();
        self.wait_for::<MembersReadBack>();
    }

    /// The tracked bone of each member of each crowd, in the frame that has just run.
    fn tracked_bones(&self) -> Vec<GlobalTransform> {
        let world = self.sub_app(RenderApp).world();
        let mut bones = Vec::new();
        for page in world.resource::<CrowdPages>().iter() {
            let bytes = read_buffer(world, page.tracked_bones().unwrap());
            let matrices: Vec<[Vec4; 3]> = bytemuck::pod_collect_to_vec(&bytes);
            for &[x, y, z] in &matrices[..page.members().len()] {
                bones.push(Mat4::from_cols(x, y, z, Vec4::W).transpose().into());
            }
        }
        bones
    }
}

fn read_buffer(render_world: &World, source: &wgpu::Buffer) -> Vec<u8> {
    let device = render_world.resource::<RenderDevice>().wgpu_device();
    let copy = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: source.size(),
        usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let mut encoder = device.create_command_encoder(&default());
    encoder.copy_buffer_to_buffer(source, 0, &copy, 0, source.size());
    encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
    render_world
        .resource::<RenderQueue>()
        .submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    copy.get_mapped_range(..).to_vec()
}
