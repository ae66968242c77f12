//! The memory that one view's points are drawn into.

use glam::UVec2;
use throng_gpu::transfer::create_buffer;
use wgpu::BufferUsages;

use crate::layout::{
    CanvasUniform, MASK_WORDS, SAMPLE_LIST_HEADER, SAMPLES_PER_MASK, TILE_LIST_HEADER, TILE_SIDE,
    WORD_BYTES,
};
use crate::limits::{Unsupported, buffer_limit};
use crate::view::{View, ViewKind};

const SURFACE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
const SURFACE_BYTES: u64 = 16;

/// One view's points, for the engine to light and to test against its scene. `canvas.wgsl` says how
/// to read it.
pub struct Canvas {
    shape: CanvasUniform,
    has_surfaces: bool,
    /// Its [`CanvasUniform`].
    pub uniform: wgpu::Buffer,
    /// The same, for the run that writes the surfaces.
    pub(super) surface_uniform: wgpu::Buffer,
    /// The depth of each sample.
    pub depths: wgpu::Buffer,
    /// The arguments of its two draws, and then the tiles that have points.
    pub tiles: wgpu::Buffer,
    /// The samples that points cover, to be lit. A shadow map has only the header.
    pub samples: wgpu::Buffer,
    /// The surface of each sample, as a 2D array. A shadow map has one texel that nothing reads.
    pub surfaces: wgpu::TextureView,
}

/// The uniform of the canvas for the view with this index.
fn shape_for(index: usize, view: &View) -> CanvasUniform {
    let sample_count = match view.kind {
        ViewKind::Camera { sample_count } => sample_count,
        ViewKind::Cascade | ViewKind::LocalShadow => 1,
    };
    // The standard MSAA sample positions, which every graphics API uses. One word has the Xs and the
    // other the Ys, with a hex digit for each sample. Sample 0 is the lowest digit.
    let sample_places = match sample_count {
        2 => [0x4c, 0x4c],
        4 => [0xa2e6, 0xea62],
        8 => [0xfb13_5d79, 0x1f7d_39b5],
        _ => [0x8, 0x8],
    };
    CanvasUniform {
        origin: view.origin.into(),
        size: view.size.into(),
        sample_places,
        sample_count,
        view: index as u32,
        writes_surfaces: 0,
        clamps_depth: (view.kind == ViewKind::Cascade).into(),
    }
}

fn tile_count(shape: &CanvasUniform) -> u32 {
    shape
        .size
        .map(|pixels| pixels.div_ceil(TILE_SIDE))
        .iter()
        .product()
}

impl Canvas {
    /// Gives each view a canvas. One of `old` that has the right size is used again.
    pub(super) fn for_views(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        views: &[View],
        mut old: Vec<Self>,
    ) -> Result<Vec<Self>, Unsupported> {
        let mut canvases = Vec::with_capacity(views.len());
        for (index, view) in views.iter().enumerate() {
            let shape = shape_for(index, view);
            let fits = |canvas: &Self| {
                let is_same_size = canvas.shape.size == shape.size
                    && canvas.shape.sample_count == shape.sample_count;
                is_same_size && canvas.has_surfaces == view.is_camera()
            };
            let canvas = match old.iter().position(fits) {
                Some(position) => old.remove(position).reshaped(queue, shape),
                None => Self::new(device, queue, shape, view.is_camera())?,
            };
            canvases.push(canvas);
        }
        Ok(canvases)
    }

    fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        shape: CanvasUniform,
        has_surfaces: bool,
    ) -> Result<Self, Unsupported> {
        let tile_count = u64::from(tile_count(&shape));
        let samples_per_tile = u64::from(TILE_SIDE * TILE_SIDE * shape.sample_count);
        let sample_count = tile_count * samples_per_tile;
        let depth_bytes = sample_count * WORD_BYTES;
        let listed_count = if has_surfaces { sample_count } else { 0 };
        let mask_words = listed_count / u64::from(SAMPLES_PER_MASK) * u64::from(MASK_WORDS);
        let list_bytes = (u64::from(SAMPLE_LIST_HEADER) + mask_words + listed_count) * WORD_BYTES;
        if depth_bytes.max(list_bytes) > buffer_limit(device) {
            let [width, height] = shape.size;
            return Err(Unsupported::ViewSize { width, height });
        }

        let tile_bytes = (u64::from(TILE_LIST_HEADER) + tile_count) * WORD_BYTES;
        let tile_usage = BufferUsages::STORAGE | BufferUsages::INDIRECT | BufferUsages::VERTEX;
        let uniform_bytes = size_of::<CanvasUniform>().next_multiple_of(16) as u64;
        let uniform_usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let new_uniform =
            || create_buffer(device, "throng/points/canvas", uniform_bytes, uniform_usage);
        let surfaces = if has_surfaces {
            create_surfaces(device, shape.size.into(), shape.sample_count)
        } else {
            create_surfaces(device, UVec2::ONE, 1)
        };
        let canvas = Self {
            shape,
            has_surfaces,
            uniform: new_uniform(),
            surface_uniform: new_uniform(),
            depths: create_buffer(
                device,
                "throng/points/depths",
                depth_bytes,
                BufferUsages::STORAGE,
            ),
            tiles: create_buffer(device, "throng/points/tiles", tile_bytes, tile_usage),
            samples: create_buffer(
                device,
                "throng/points/samples",
                list_bytes,
                BufferUsages::STORAGE,
            ),
            surfaces,
        };
        canvas.write_uniforms(queue);
        Ok(canvas)
    }

    fn reshaped(mut self, queue: &wgpu::Queue, shape: CanvasUniform) -> Self {
        if self.shape != shape {
            self.shape = shape;
            self.write_uniforms(queue);
        }
        self
    }

    fn write_uniforms(&self, queue: &wgpu::Queue) {
        let for_surfaces = CanvasUniform {
            writes_surfaces: 1,
            ..self.shape
        };
        queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&self.shape));
        queue.write_buffer(&self.surface_uniform, 0, bytemuck::bytes_of(&for_surfaces));
    }

    pub(super) fn has_surfaces(&self) -> bool {
        self.has_surfaces
    }

    pub(super) fn tile_count(&self) -> u32 {
        tile_count(&self.shape)
    }

    pub(super) fn mask_count(&self) -> u32 {
        (self.depths.size() / WORD_BYTES) as u32 / SAMPLES_PER_MASK
    }

    /// The size of its depths and its tiles.
    pub(super) fn depth_bytes(&self) -> u64 {
        self.depths.size() + self.tiles.size()
    }

    /// The size of its surfaces and its list of samples.
    pub(super) fn surface_bytes(&self) -> u64 {
        let size = self.surfaces.texture().size();
        let texels = u64::from(size.width * size.height) * u64::from(size.depth_or_array_layers);
        texels * SURFACE_BYTES + self.samples.size()
    }
}

fn create_surfaces(device: &wgpu::Device, size: UVec2, sample_count: u32) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("throng/points/surfaces"),
        size: wgpu::Extent3d {
            width: size.x,
            height: size.y,
            depth_or_array_layers: sample_count,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: SURFACE_FORMAT,
        usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    })
}
