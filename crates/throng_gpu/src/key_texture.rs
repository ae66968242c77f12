//! The texture that holds clip keys, addressed as one long run of texels.

use throng_core::backend::Texel;
use throng_shaders::KEY_PAGE_BITS;

use crate::error::GpuError;

pub(crate) const LABEL: &str = "throng/clip_keys";
/// Texels in a row, and rows in a layer.
pub(crate) const SIDE: u32 = 1 << KEY_PAGE_BITS;
const ROW_BYTES: u32 = SIDE * size_of::<Texel>() as u32;

pub(crate) struct KeyTexture {
    texture: wgpu::Texture,
    pub(crate) view: wgpu::TextureView,
}

impl KeyTexture {
    pub(crate) fn new(device: &wgpu::Device, rows: u32) -> Result<Self, GpuError> {
        let (layers, most_layers) = (
            rows.div_ceil(SIDE).max(1),
            device.limits().max_texture_array_layers.min(1023),
        );
        if layers > most_layers {
            let bytes = |layers| u64::from(layers) * u64::from(SIDE * ROW_BYTES);
            return Err(GpuError::TooLarge {
                label: LABEL,
                bytes: bytes(layers),
                limit: bytes(most_layers),
            });
        }
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some(LABEL),
            size: wgpu::Extent3d {
                width: SIDE,
                height: rows.clamp(1, SIDE),
                depth_or_array_layers: layers,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rg32Uint,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            label: Some(LABEL),
            dimension: Some(wgpu::TextureViewDimension::D2Array),
            ..Default::default()
        });
        Ok(Self { texture, view })
    }

    pub(crate) fn rows(&self) -> u32 {
        self.texture.height() * self.texture.depth_or_array_layers()
    }

    pub(crate) fn bytes(&self) -> u64 {
        u64::from(self.rows()) * u64::from(ROW_BYTES)
    }

    /// Writes whole rows, which may run on over several layers.
    pub(crate) fn write(&self, queue: &wgpu::Queue, mut row: u32, mut texels: &[Texel]) {
        while !texels.is_empty() {
            let rows = (SIDE - row % SIDE).min((texels.len() / SIDE as usize) as u32);
            let (these, others) = texels.split_at((rows * SIDE) as usize);
            queue.write_texture(
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d {
                        x: 0,
                        y: row % SIDE,
                        z: row / SIDE,
                    },
                    ..self.texture.as_image_copy()
                },
                bytemuck::cast_slice(these),
                wgpu::TexelCopyBufferLayout {
                    offset: 0,
                    bytes_per_row: Some(ROW_BYTES),
                    rows_per_image: None,
                },
                wgpu::Extent3d {
                    width: SIDE,
                    height: rows,
                    depth_or_array_layers: 1,
                },
            );
            (row, texels) = (row + rows, others);
        }
    }
}
