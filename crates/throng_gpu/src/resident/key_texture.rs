//! The texture that holds clip keys, addressed as one long array of texels.
//!
//! Texels are numbered along each row, then down each layer, then through the layers. A clip's keys
//! can start anywhere in a row and run on over rows and layers, so every write or copy is split
//! into [`Rectangle`]s.

use throng_core::backend::Texel;
use throng_shaders::KEY_TEXTURE_SIDE_BITS;

use super::storage::{RangeCopy, Storage};
use crate::buffer::check_size;
use crate::error::GpuError;

const LABEL: &str = "throng/clip_keys";
/// The texels in a row, and the rows in a full layer.
const SIDE: u64 = 1 << KEY_TEXTURE_SIDE_BITS;
const LAYER_TEXELS: u64 = SIDE * SIDE;
const TEXEL_BYTES: u64 = size_of::<Texel>() as u64;
/// With more layers than this, the number of texels would not fit the shader's `u32`.
const MAX_LAYERS: u64 = u32::MAX as u64 / LAYER_TEXELS;

/// It has one layer of any height, or several full layers.
pub(super) struct KeyTexture {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
    /// The most layers that it can have on this device.
    max_layers: u64,
}

impl KeyTexture {
    /// A texture of one row.
    pub(super) fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let max_layers = MAX_LAYERS.min(device.limits().max_texture_array_layers.into());
        check_layers(1, max_layers)?;
        Ok(Self::with_rows(device, 1, max_layers))
    }

    pub(super) fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    fn with_rows(device: &wgpu::Device, rows: u64, max_layers: u64) -> Self {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: Some(LABEL),
            size: wgpu::Extent3d {
                width: SIDE as u32,
                height: rows.min(SIDE) as u32,
                depth_or_array_layers: rows.div_ceil(SIDE) as u32,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rg32Uint,
            usage: wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::COPY_SRC
                | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
        });
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            label: Some(LABEL),
            dimension: Some(wgpu::TextureViewDimension::D2Array),
            ..Default::default()
        });
        Self {
            texture,
            view,
            max_layers,
        }
    }

    /// One end of a copy or a write, whose top left corner is this texel.
    fn corner_at(&self, texel: u64) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d {
                x: column_of(texel) as u32,
                y: row_of(texel) as u32,
                z: (texel / LAYER_TEXELS) as u32,
            },
            ..self.texture.as_image_copy()
        }
    }
}

impl Storage for KeyTexture {
    type Element = Texel;

    fn label(&self) -> &'static str {
        LABEL
    }

    fn capacity(&self) -> u64 {
        let rows = self.texture.height() * self.texture.depth_or_array_layers();
        u64::from(rows) * SIDE
    }

    fn check_limit(&self, length: u64) -> Result<(), GpuError> {
        check_layers(length.div_ceil(LAYER_TEXELS), self.max_layers)
    }

    /// Keys are most of the resident data, so they get less headroom than buffers do: a quarter.
    fn capacity_for(&self, length: u64) -> u64 {
        let needed_rows = length.div_ceil(SIDE).max(1);
        let mut rows = needed_rows + needed_rows / 4;
        if rows > SIDE {
            rows = rows.next_multiple_of(SIDE);
        }
        rows.min(self.max_layers * SIDE) * SIDE
    }

    fn is_oversized(&self, capacity: u64, length: u64) -> bool {
        // A new texture is worth its copy if it saves one part in this many of the memory.
        const MIN_SAVING_DIVISOR: u64 = 3;
        let saving = capacity.saturating_sub(self.capacity_for(length));
        saving * MIN_SAVING_DIVISOR >= capacity
    }

    fn with_capacity(&self, device: &wgpu::Device, capacity: u64) -> Self {
        Self::with_rows(device, capacity / SIDE, self.max_layers)
    }

    fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, destination: &Self, copy: RangeCopy) {
        for rectangle in split_into_rectangles(copy) {
            encoder.copy_texture_to_texture(
                self.corner_at(copy.source + rectangle.offset),
                destination.corner_at(copy.destination + rectangle.offset),
                rectangle.extent(),
            );
        }
    }

    fn write(&self, queue: &wgpu::Queue, start: u64, texels: &[Texel]) {
        // The slice has no rows to respect, so only those of the texture split the write.
        let range = RangeCopy {
            source: start,
            destination: start,
            length: texels.len() as u64,
        };
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some((SIDE * TEXEL_BYTES) as u32),
            rows_per_image: None,
        };
        for rectangle in split_into_rectangles(range) {
            queue.write_texture(
                self.corner_at(start + rectangle.offset),
                bytemuck::cast_slice(&texels[rectangle.offset as usize..]),
                layout,
                rectangle.extent(),
            );
        }
    }
}

fn check_layers(layers: u64, max_layers: u64) -> Result<(), GpuError> {
    let layer_bytes = LAYER_TEXELS * TEXEL_BYTES;
    check_size(LABEL, layers * layer_bytes, max_layers * layer_bytes)
}

fn column_of(texel: u64) -> u64 {
    texel % SIDE
}

/// The row within its layer.
fn row_of(texel: u64) -> u64 {
    texel / SIDE % SIDE
}

/// A part of a copy that lies within one layer, at its source and at its destination.
#[derive(Clone, Copy)]
struct Rectangle {
    /// Its top left texel, counted from the start of the copy.
    offset: u64,
    width: u64,
    height: u64,
}

impl Rectangle {
    fn extent(self) -> wgpu::Extent3d {
        wgpu::Extent3d {
            width: self.width as u32,
            height: self.height as u32,
            depth_or_array_layers: 1,
        }
    }
}

/// Covers a copy with a few rectangles for each layer, however many rows it has.
///
/// Think of the copied texels as rows of their own. Those are cut into upright strips, at the
/// columns where the source wraps, where the destination wraps, and where the last row ends. Each
/// strip is then cut wherever the source or the destination passes into another layer.
fn split_into_rectangles(copy: RangeCopy) -> Vec<Rectangle> {
    let mut cuts = [
        0,
        SIDE - column_of(copy.source),
        SIDE - column_of(copy.destination),
        copy.length % SIDE,
        SIDE,
    ];
    cuts.sort_unstable();

    let mut rectangles = Vec::new();
    for &[left, right] in cuts.array_windows() {
        let width = right - left;
        let mut offset = left;
        while width > 0 && offset < copy.length {
            let rows_left_in_strip = (copy.length - offset).div_ceil(SIDE);
            let height = rows_left_in_strip
                .min(SIDE - row_of(copy.source + offset))
                .min(SIDE - row_of(copy.destination + offset));
            rectangles.push(Rectangle {
                offset,
                width,
                height,
            });
            offset += height * SIDE;
        }
    }
    rectangles
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A number of texels, which is often at or near the edge of a row or of a layer.
    fn texel_count() -> impl Strategy<Value = u64> {
        let near_edges = || prop_oneof![0..2u64, SIDE - 2..SIDE, 0..SIDE];
        (0..2u64, near_edges(), near_edges())
            .prop_map(|(layers, rows, columns)| layers * LAYER_TEXELS + rows * SIDE + columns)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn rectangles_cover_a_copy_once_and_stay_inside_their_layers(
            source in texel_count(),
            destination in texel_count(),
            length in texel_count(),
        ) {
            let mut spans = Vec::new();
            for rectangle in split_into_rectangles(RangeCopy { source, destination, length }) {
                for corner in [source + rectangle.offset, destination + rectangle.offset] {
                    prop_assert!(column_of(corner) + rectangle.width <= SIDE);
                    prop_assert!(row_of(corner) + rectangle.height <= SIDE);
                }
                for row in 0..rectangle.height {
                    let start = rectangle.offset + row * SIDE;
                    spans.push(start..start + rectangle.width);
                }
            }

            spans.sort_by_key(|span| span.start);
            let mut covered = 0;
            for span in spans {
                prop_assert_eq!(span.start, covered);
                covered = span.end;
            }
            prop_assert_eq!(covered, length);
        }
    }
}
