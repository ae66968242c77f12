//! The one module that touches Bevy's skinning.
//!
//! Bevy binds `SkinUniforms::current_buffer` for every skinned mesh, and reads it from the index in
//! the mesh's input uniform. So its two buffers are replaced by larger ones, with our palettes
//! after Bevy's own share, and each part's index is pointed at its palette. Where Bevy builds mesh
//! uniforms on the CPU the index cannot be changed, so palettes are copied into Bevy's own ranges.

use bevy::ecs::entity::EntityHashMap;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::pbr::{
    MAX_JOINTS, MeshInputUniform, MeshUniform, MorphIndices, MorphUniforms, RenderMeshInstances,
    SkinUniforms, collect_meshes_for_gpu_building, extract_skins, prepare_morph_descriptors,
    prepare_skins, set_mesh_motion_vector_flags,
};
use bevy::prelude::*;
use bevy::render::batching::gpu_preprocessing::BatchedInstanceBuffers;
use bevy::render::mesh::{RenderMesh, allocator::MeshAllocator};
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::{MainWorld, Render, RenderSystems};
use bevy::tasks::ComputeTaskPool;
use throng_gpu::Stage;
use wgpu::BufferUsages;

use super::{Drawing, Link, Support};
use crate::profile::Timeline;

pub(super) const MATRIX_BYTES: u64 = size_of::<Mat4>() as u64;

/// Where our palettes are in Bevy's skin buffers.
#[derive(Resource, Default)]
pub(super) struct Palettes {
    /// This frame's and the last frame's, once they have replaced Bevy's own.
    pub(super) buffers: Option<[wgpu::Buffer; 2]>,
    /// The matrix that is slot 0. Those before it are Bevy's.
    pub(super) base: u32,
    /// The slots that fit. One more matrix follows them and stays zero, to draw nothing with.
    pub(super) length: u32,
}

pub(super) fn add_systems(render_app: &mut SubApp, support: &Support) {
    render_app.add_systems(ExtractSchedule, reskin_on_new_device.before(extract_skins));
    if support.copies_palettes() {
        let systems = (
            copy_palettes.before(prepare_skins),
            copy_previous_palettes.after(prepare_skins),
        );
        render_app.add_systems(Render, systems.in_set(RenderSystems::PrepareResources));
    } else {
        render_app.add_systems(
            Render,
            (
                (
                    prepare_buffers
                        .before(collect_meshes_for_gpu_building)
                        .before(super::upload::upload),
                    describe_new_morphs
                        .after(collect_meshes_for_gpu_building)
                        .after(set_mesh_motion_vector_flags),
                )
                    .in_set(RenderSystems::PrepareMeshes),
                // Bevy has much else to run beside it here, and has yet to upload the uniforms.
                point_at_palettes.in_set(RenderSystems::PrepareResources),
            ),
        );
    }
}

pub(super) fn start(mut commands: Commands) {
    commands.insert_resource(Palettes::default());
    commands.insert_resource(Copies::default());
}

/// The palette slots that fit when Bevy has no skins of its own.
pub(super) fn capacity(device: &RenderDevice, support: &Support) -> u32 {
    let bytes = match support {
        Support::Copied { in_uniforms: true } => device.limits().max_buffer_size,
        _ => throng_gpu::transfer::binding_limit(device.wgpu_device()),
    };
    // Bevy counts bytes in a `u32`.
    let matrices = (bytes.min(u32::MAX.into()) / MATRIX_BYTES) as u32;
    // Bevy's own buffer grows by half at a time, and keeps one skin's worth spare.
    if support.copies_palettes() {
        (matrices / 3 * 2).saturating_sub(MAX_JOINTS as u32)
    } else {
        matrices - 1
    }
}

/// Makes the buffers large enough, before `prepare_skins` fills in Bevy's share, and swaps them.
fn prepare_buffers(
    drawing: Res<Drawing>,
    mut palettes: ResMut<Palettes>,
    mut skins: ResMut<SkinUniforms>,
    (device, queue, support, link): (Res<RenderDevice>, Res<RenderQueue>, Res<Support>, Res<Link>),
) {
    // Bevy uploads its whole staging vector on every frame, and never shortens it.
    if let Some(left) = drawing
        .0
        .as_ref()
        .and_then(|frame| frame.stock_skins.as_ref())
    {
        let ends = left
            .iter()
            .filter_map(|&(entity, joints)| Some(skins.skin_index(entity.into())? + joints));
        let end = ends.max().unwrap_or(0);
        skins.current_staging_buffer.truncate(end as usize);
        skins.current_staging_buffer.shrink_to_fit();
    }
    let (stock, capacity) = (
        skins.current_staging_buffer.len() as u32,
        capacity(&device, &support),
    );
    link.lock().palette_capacity = capacity.saturating_sub(stock);
    // Bevy makes its own buffers again only if it outgrows even the largest that we can make.
    if !skins
        .current_buffer
        .usage()
        .contains(BufferUsages::COPY_SRC)
        && palettes.buffers.take().is_some()
    {
        link.lock().lose_palettes();
    }
    let wanted = drawing
        .0
        .as_ref()
        .map_or(palettes.length, |frame| frame.palette_end)
        .min(capacity.saturating_sub(stock));
    let fits = stock <= palettes.base
        && stock + MAX_JOINTS as u32 <= palettes.base + palettes.length
        && wanted <= palettes.length;
    let is_wasteful =
        palettes.length > (4 * wanted).max(1 << 12) || palettes.base > (4 * stock).max(1 << 12);
    if if palettes.buffers.is_some() {
        !fits || is_wasteful
    } else {
        wanted > 0
    } {
        let base = (stock + stock / 2)
            .min(capacity - wanted)
            .max(stock.min(capacity));
        let length = (wanted + wanted / 4)
            .max(MAX_JOINTS as u32)
            .min(capacity - base);
        palettes.replace(base, length, &mut skins, &device, &queue);
    }

    let Some(buffers) = &mut palettes.buffers else {
        return;
    };
    buffers.swap(0, 1);
    // `prepare_skins` swaps Bevy's handles, but only if it has skins of its own.
    if stock == 0 {
        let skins = &mut *skins;
        std::mem::swap(&mut skins.current_buffer, &mut skins.prev_buffer);
    }
}

impl Palettes {
    fn replace(
        &mut self,
        base: u32,
        length: u32,
        skins: &mut SkinUniforms,
        device: &RenderDevice,
        queue: &RenderQueue,
    ) {
        let bytes = |matrices: u32| u64::from(matrices) * MATRIX_BYTES;
        let new = ["throng/palettes/a", "throng/palettes/b"].map(|label| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some(label),
                size: bytes(base + length + 1),
                usage: BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
                mapped_at_creation: false,
            })
        });
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
            label: Some("throng/grow_palettes"),
        });
        for (old, new) in self.buffers.iter().flatten().zip(&new) {
            encoder.copy_buffer_to_buffer(old, 0, new, 0, bytes(self.base.min(base)));
            encoder.copy_buffer_to_buffer(
                old,
                bytes(self.base),
                new,
                bytes(base),
                bytes(self.length.min(length)),
            );
        }
        queue.submit([encoder.finish()]);
        // Stock skins that have no previous matrices here get their current ones, as in Bevy.
        let copied = if self.buffers.is_some() {
            self.base.min(base)
        } else {
            0
        };
        let others = skins
            .current_staging_buffer
            .get(copied as usize..)
            .unwrap_or_default();
        queue.write_buffer(
            &new[0],
            bytes(copied),
            bytemuck::cast_slice(&others[..others.len().min((base - copied) as usize)]),
        );

        *self = Self {
            buffers: Some(new.each_ref().map(|buffer| wgpu::Buffer::clone(buffer))),
            base,
            length,
        };
        [skins.current_buffer, skins.prev_buffer] = new;
    }
}

/// Bevy describes a mesh's morph targets before it has collected the mesh, so on a part's first
/// visible frame there is no descriptor yet.
fn describe_new_morphs(
    drawing: Res<Drawing>,
    indices: ResMut<MorphIndices>,
    uniforms: ResMut<MorphUniforms>,
    (instances, meshes, allocator): (
        Res<RenderMeshInstances>,
        Res<RenderAssets<RenderMesh>>,
        Res<MeshAllocator>,
    ),
) {
    if drawing
        .0
        .iter()
        .flat_map(|frame| &frame.shares)
        .any(|share| share.has_morphs)
    {
        prepare_morph_descriptors(indices, uniforms, instances, meshes, allocator);
    }
}

/// Bevy resets a mesh's skin index whenever it extracts the mesh again, for many reasons, so
/// every visible part is compared on every frame.
fn point_at_palettes(
    (drawing, palettes, timeline): (Res<Drawing>, Res<Palettes>, Res<Timeline>),
    (instances, morphs): (Res<RenderMeshInstances>, Res<MorphIndices>),
    buffers: Res<BatchedInstanceBuffers<MeshUniform, MeshInputUniform>>,
) {
    let _span = timeline.span(Stage::Upload);
    let (Some(frame), RenderMeshInstances::GpuBuilding(instances)) = (&drawing.0, &*instances)
    else {
        return;
    };
    let (inputs, palettes, morphs) = (&buffers.current_input_buffer, &*palettes, &*morphs);
    ComputeTaskPool::get().scope(|scope| {
        for share in frame.shares.iter().filter(|share| !share.meshes.is_empty()) {
            scope.spawn(async move {
                for mesh in &share.meshes {
                    let Some(instance) =
                        instances.get(&bevy::render::sync_world::MainEntity::from(mesh.entity))
                    else {
                        continue;
                    };
                    let index = instance.gpu_specific.current_uniform_index();
                    let mut input = inputs.get_unchecked(index);
                    let before = (input.current_skin_index, input.morph_descriptor_index);
                    input.current_skin_index = palettes.base
                        + if mesh.slots.end <= palettes.length {
                            mesh.slots.start
                        } else {
                            palettes.length
                        };
                    if share.has_morphs
                        && let Some(descriptor) = morphs.morph_descriptor_index(mesh.entity.into())
                    {
                        input.morph_descriptor_index = descriptor.0;
                    }
                    if before != (input.current_skin_index, input.morph_descriptor_index) {
                        inputs.set(index, input);
                    }
                }
            });
        }
    });
}

/// Where each part's palette was in Bevy's buffer, and the ranges that have no previous palette.
#[derive(Resource, Default)]
struct Copies {
    places: EntityHashMap<u32>,
    last_places: EntityHashMap<u32>,
    fresh: Vec<std::ops::Range<usize>>,
}

fn copy_palettes(
    drawing: Res<Drawing>,
    mut skins: ResMut<SkinUniforms>,
    copies: ResMut<Copies>,
    timeline: Res<Timeline>,
) {
    let _span = timeline.span(Stage::Upload);
    let copies = copies.into_inner();
    std::mem::swap(&mut copies.places, &mut copies.last_places);
    copies.places.clear();
    for share in drawing.0.iter().flat_map(|frame| &frame.shares) {
        for mesh in &share.meshes {
            let Some(place) = skins.skin_index(mesh.entity.into()) else {
                continue;
            };
            let range = place as usize..place as usize + mesh.slots.len();
            let from = share
                .matrices
                .get(mesh.slots.start as usize..mesh.slots.end as usize);
            if let (Some(to), Some(from)) =
                (skins.current_staging_buffer.get_mut(range.clone()), from)
            {
                to.copy_from_slice(from);
                copies.places.insert(mesh.entity, place);
                if mesh.is_fresh || copies.last_places.get(&mesh.entity) != Some(&place) {
                    copies.fresh.push(range);
                }
            }
        }
    }
}

fn copy_previous_palettes(
    skins: Res<SkinUniforms>,
    mut copies: ResMut<Copies>,
    queue: Res<RenderQueue>,
) {
    for range in copies.fresh.drain(..) {
        queue.write_buffer(
            &skins.prev_buffer,
            range.start as u64 * MATRIX_BYTES,
            bytemuck::cast_slice(&skins.current_staging_buffer[range]),
        );
    }
}

/// On a new device, Bevy has forgotten its skins until each is marked as changed, and drawing one
/// that it has forgotten is an error.
fn reskin_on_new_device(mut main_world: ResMut<MainWorld>, link: Res<Link>, mut known: Local<u32>) {
    let devices = link.lock().devices;
    if std::mem::replace(&mut *known, devices) != devices {
        main_world
            .query::<&mut SkinnedMesh>()
            .iter_mut(&mut main_world)
            .for_each(|mut mesh| mesh.set_changed());
    }
}
