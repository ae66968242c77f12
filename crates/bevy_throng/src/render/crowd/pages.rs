//! The buffers of each crowd, as a game's own shaders get them.

use std::ops::Range;

use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized, uniform_buffer_sized,
};
use bevy::render::render_resource::{
    BindGroup, BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries, Buffer,
    PipelineCache, ShaderStages,
};
use bevy::render::renderer::RenderDevice;
use throng_instanced::layout::Binding;

use super::update::CrowdPass;

/// In the render world: the members of every [`Crowd`](crate::Crowd), for your own compute shaders.
///
/// A crowd is one [`CrowdPage`], or several if it is too large for one buffer. Read this in the
/// `RenderGraph` schedule, from [`ThrongRenderSystems::Members`](crate::ThrongRenderSystems::Members)
/// on, since the buffers may be others on any frame.
#[derive(Resource, Default)]
pub struct CrowdPages(Vec<CrowdPage>);

/// Members of one crowd that share a buffer.
pub struct CrowdPage {
    crowd: Entity,
    members: Range<u32>,
    bind_group: Option<BindGroup>,
    tracked_bones: Option<Buffer>,
}

impl CrowdPages {
    /// The layout of [`CrowdPage::bind_group`]. It must be group 0 of a pipeline whose shader imports
    /// `bevy_throng::crowd`.
    pub fn layout() -> BindGroupLayoutDescriptor {
        let entries = BindGroupLayoutEntries::with_indices(
            ShaderStages::COMPUTE,
            (
                (Binding::Crowd as u32, uniform_buffer_sized(false, None)),
                (Binding::Page as u32, storage_buffer_sized(false, None)),
                (
                    Binding::Directory as u32,
                    storage_buffer_read_only_sized(false, None),
                ),
            ),
        );
        BindGroupLayoutDescriptor::new("throng/crowd", &entries)
    }

    /// The pages of all crowds. Those of one crowd follow each other, in the order of their members.
    pub fn iter(&self) -> impl Iterator<Item = &CrowdPage> {
        self.0.iter()
    }
}

impl CrowdPage {
    /// The entity that its crowd has in the main world.
    pub fn crowd(&self) -> Entity {
        self.crowd
    }

    /// The [`MemberId::index`](crate::MemberId::index) of its members. In its buffers, they count from 0.
    pub fn members(&self) -> Range<u32> {
        self.members.clone()
    }

    /// How many workgroups of 256 threads give a thread to each member. A dispatch can have that many.
    pub fn workgroup_count(&self) -> u32 {
        (self.members.len() as u32).div_ceil(256)
    }

    /// What `bevy_throng::crowd` reads and writes. `None` unless the crowd was made
    /// [`with_shader_access`](crate::Crowd::with_shader_access).
    pub fn bind_group(&self) -> Option<&BindGroup> {
        self.bind_group.as_ref()
    }

    /// The world matrix of each member's bone, if the crowd [tracks one](crate::Crowd::track_bone).
    ///
    /// Bind it as `array<mat3x4<f32>>`, as for [`TrackedBoneBuffer`](crate::TrackedBoneBuffer). It
    /// holds this frame's poses after [`ThrongRenderSystems::Evaluate`](crate::ThrongRenderSystems::Evaluate).
    /// The matrix of a member that is hidden or gone is all zeros.
    pub fn tracked_bones(&self) -> Option<&Buffer> {
        self.tracked_bones.as_ref()
    }
}

pub(super) fn list_pages(
    pass: Res<CrowdPass>,
    mut pages: ResMut<CrowdPages>,
    pipeline_cache: Res<PipelineCache>,
    device: Res<RenderDevice>,
) {
    pages.0.clear();
    for (&entity, crowd) in &pass.crowds {
        for page in crowd.buffers.pages() {
            let make_bind_group = || {
                let layout = pipeline_cache.get_bind_group_layout(&CrowdPages::layout());
                let entries = BindGroupEntries::with_indices((
                    (Binding::Crowd as u32, page.uniform.as_entire_binding()),
                    (Binding::Page as u32, page.buffer.as_entire_binding()),
                    (
                        Binding::Directory as u32,
                        crowd.buffers.directory().as_entire_binding(),
                    ),
                ));
                device.create_bind_group("throng/crowd", &layout, &entries)
            };
            pages.0.push(CrowdPage {
                crowd: entity,
                members: page.members.clone(),
                bind_group: crowd.is_shader_driven.then(make_bind_group),
                tracked_bones: page.bones.clone().map(Buffer::from),
            });
        }
    }
}
