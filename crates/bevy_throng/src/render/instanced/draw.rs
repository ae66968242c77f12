//! Takes over the draw calls of the proxy entities, in every pass that Bevy draws materials in.
//!
//! Each of Bevy's draw functions is wrapped, so that a proxy takes the commands here and anything
//! else takes Bevy's. These are Bevy's own, with the mesh's bind group and the draw call replaced.

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d, Transparent3d};
use bevy::core_pipeline::deferred::{AlphaMask3dDeferred, Opaque3dDeferred};
use bevy::core_pipeline::prepass::{AlphaMask3dPrepass, MotionVectorPrepass, Opaque3dPrepass};
use bevy::ecs::query::ROQueryItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::ecs::system::{ReadOnlySystemParam, SystemParamItem};
use bevy::pbr::{
    DrawDepthOnlyPrepass, DrawMaterial, DrawPrepass, MATERIAL_BIND_GROUP_INDEX,
    SetMaterialBindGroup, SetMeshViewBindGroup, SetMeshViewBindingArrayBindGroup,
    SetPrepassEmptyMaterialBindGroup, SetPrepassViewBindGroup, SetPrepassViewEmptyBindGroup,
    Shadow, Transmissive3d,
};
use bevy::prelude::*;
use bevy::render::render_phase::{
    Draw, DrawError, DrawFunctions, PhaseItem, RenderCommand, RenderCommandResult,
    RenderCommandState, SetItemPipeline, TrackedRenderPass,
};
use bevy::render::render_resource::Buffer;
use throng_gpu::Stage;
use throng_instanced::layout::TILE_LIST_HEADER;

use super::points::MESH_BIND_GROUP;
use super::proxies::{BoundCanvas, BoundLevel, BoundView, Proxies};

type ProxyMaterial = (
    SetItemPipeline,
    SetMeshViewBindGroup<0>,
    SetMeshViewBindingArrayBindGroup<1>,
    SetMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>,
    DrawProxy<true>,
);

type ProxyPrepass = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>,
    DrawProxy<false>,
);

type ProxyDepthOnlyPrepass = (
    SetItemPipeline,
    SetPrepassViewBindGroup<0>,
    SetPrepassViewEmptyBindGroup<1>,
    SetPrepassEmptyMaterialBindGroup<MATERIAL_BIND_GROUP_INDEX>,
    DrawProxy<false>,
);

pub(super) fn wrap_draw_functions(world: &mut World) {
    wrap::<Opaque3d, DrawMaterial, ProxyMaterial>(world);
    wrap::<AlphaMask3d, DrawMaterial, ProxyMaterial>(world);
    wrap::<Transmissive3d, DrawMaterial, ProxyMaterial>(world);
    wrap::<Transparent3d, DrawMaterial, ProxyMaterial>(world);

    wrap::<Shadow, DrawPrepass, ProxyPrepass>(world);
    wrap::<Opaque3dPrepass, DrawPrepass, ProxyPrepass>(world);
    wrap::<AlphaMask3dPrepass, DrawPrepass, ProxyPrepass>(world);
    wrap::<Opaque3dDeferred, DrawPrepass, ProxyPrepass>(world);
    wrap::<AlphaMask3dDeferred, DrawPrepass, ProxyPrepass>(world);

    wrap::<Shadow, DrawDepthOnlyPrepass, ProxyDepthOnlyPrepass>(world);
    wrap::<Opaque3dPrepass, DrawDepthOnlyPrepass, ProxyDepthOnlyPrepass>(world);
}

/// Has proxies take `Ours` where anything else in phase `P` takes `Stock`. A game may have left the
/// phase's plugin out.
fn wrap<P: PhaseItem, Stock: 'static, Ours: RenderCommand<P> + Send + Sync + 'static>(
    world: &mut World,
) where
    Ours::Param: ReadOnlySystemParam,
{
    let ours = Box::new(RenderCommandState::<P, Ours>::new(world));
    let Some(functions) = world.get_resource::<DrawFunctions<P>>() else {
        return;
    };
    let mut functions = functions.write();
    let Some(id) = functions.get_id::<Stock>() else {
        return;
    };
    let index = id.0 as usize;
    let stock = functions.draw_functions.remove(index);
    let wrapped = StockOrOurs {
        stock,
        ours,
        has_proxies: false,
    };
    functions.draw_functions.insert(index, Box::new(wrapped));
}

struct StockOrOurs<P> {
    stock: Box<dyn Draw<P>>,
    ours: Box<dyn Draw<P>>,
    /// Spares a game that has no instanced characters a lookup for each of its draw calls.
    has_proxies: bool,
}

impl<P: PhaseItem> Draw<P> for StockOrOurs<P> {
    fn prepare(&mut self, world: &World) {
        self.stock.prepare(world);
        let proxies = world.resource::<Proxies>();
        self.has_proxies = !proxies.meshes.is_empty() || proxies.points.is_some();
        if self.has_proxies {
            self.ours.prepare(world);
        }
    }

    fn draw<'w>(
        &mut self,
        world: &'w World,
        pass: &mut TrackedRenderPass<'w>,
        view: Entity,
        item: &P,
    ) -> Result<(), DrawError> {
        if !self.has_proxies {
            return self.stock.draw(world, pass, view, item);
        }
        let proxies = world.resource::<Proxies>();
        let entity = item.main_entity();
        match proxies.points {
            // The lighting proxy is drawn only by `light_points`, in a pass of its own.
            Some(points) if points.lighting == entity.id() => Ok(()),
            Some(points) if points.tiles == entity.id() => self.ours.draw(world, pass, view, item),
            _ if proxies.meshes.contains_key(&entity) => self.ours.draw(world, pass, view, item),
            _ => self.stock.draw(world, pass, view, item),
        }
    }
}

/// Draws all that a proxy stands for in one view. `IN_COLOR` is false in prepasses and shadow maps,
/// which can draw points that have not been lit.
struct DrawProxy<const IN_COLOR: bool>;

impl<P: PhaseItem, const IN_COLOR: bool> RenderCommand<P> for DrawProxy<IN_COLOR> {
    type Param = SRes<Proxies>;
    type ViewQuery = (Entity, Has<MotionVectorPrepass>);
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        (view, has_motion_vectors): ROQueryItem<'w, '_, Self::ViewQuery>,
        _: Option<()>,
        proxies: SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let proxies = proxies.into_inner();
        let Some(view) = proxies.views.get(&view) else {
            return RenderCommandResult::Skip;
        };
        if let Some(levels) = proxies.meshes.get(&item.main_entity()) {
            if let Some(arguments) = &proxies.arguments {
                draw_meshes(pass, view, levels, arguments, has_motion_vectors);
            }
        } else if let Some(canvas) = &view.canvas
            && (canvas.is_lit() || !IN_COLOR)
        {
            // The only other proxy that comes here is that of the points' tiles.
            draw_points(pass, canvas);
        }
        RenderCommandResult::Success
    }
}

fn draw_meshes<'w>(
    pass: &mut TrackedRenderPass<'w>,
    view: &BoundView,
    levels: &'w [BoundLevel],
    arguments: &'w Buffer,
    has_motion_vectors: bool,
) {
    pass.push_debug_group(Stage::Meshes.name());
    // Coarser levels are further away, so a see-through material needs them first.
    for level in levels.iter().rev() {
        let groups = &level.groups;
        let group = if has_motion_vectors {
            &groups.with_motion
        } else {
            &groups.plain
        };
        pass.set_bind_group(MESH_BIND_GROUP, group, &[]);
        pass.set_vertex_buffer(0, level.vertices.slice(..));
        let offset = view.argument_offset + level.argument_offset;
        if let Some((indices, format)) = &level.indices {
            pass.set_index_buffer(indices.slice(..), *format);
            pass.draw_indexed_indirect(arguments, offset);
        } else {
            pass.draw_indirect(arguments, offset);
        }
    }
    pass.pop_debug_group();
}

fn draw_points<'w>(pass: &mut TrackedRenderPass<'w>, canvas: &'w BoundCanvas) {
    pass.push_debug_group(Stage::Points.name());
    pass.set_bind_group(MESH_BIND_GROUP, &canvas.group, &[]);
    let header_bytes = u64::from(TILE_LIST_HEADER) * size_of::<u32>() as u64;
    pass.set_vertex_buffer(0, canvas.tiles.slice(header_bytes..));
    pass.draw_indirect(&canvas.tiles, 0);
    pass.pop_debug_group();
}
