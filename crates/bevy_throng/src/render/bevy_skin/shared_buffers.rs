//! Replaces Bevy's two skin buffers with larger ones, which the plugin's palettes share with the
//! stock skins that Bevy animates itself. Each buffer is laid out like this:
//!
//! ```text
//! | stock skins, and room for more | palette slots | one zero matrix |
//!                                  ^ first_slot
//! ```
//!
//! Bevy goes on writing the first part as before, and the pose pass writes the second.

use bevy::pbr::{MAX_JOINTS, SkinUniforms};
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use wgpu::BufferUsages;

use super::capacity::palette_capacity;
use crate::mesh::PaletteBinding;
use crate::render::feedback::{Feedback, Outbox};
use crate::render::frame::CurrentFrame;
use crate::render::pose_pass::{PaletteBuffers, PalettePair, matrix_bytes};
use crate::render::stock_skins::StockSkin;

/// Bevy replaces a buffer that has less than one whole skin of room after its own matrices.
const BEVY_HEADROOM: u32 = MAX_JOINTS as u32;
/// A part of the buffers shrinks when it is more than this many times too large.
const MAX_OVERSIZE: u32 = 4;
/// A part of up to this many matrices never shrinks.
const SMALL_PART: u32 = 1 << 12;

/// How many matrices the two parts of a buffer need or have.
#[derive(Clone, Copy)]
struct Layout {
    stock: u32,
    slots: u32,
}

/// Makes the buffers large enough, before Bevy's `prepare_skins` fills in its part, and swaps them.
pub(super) fn prepare_shared_buffers(
    current: Res<CurrentFrame>,
    mut palettes: ResMut<PaletteBuffers>,
    mut skins: ResMut<SkinUniforms>,
    mut outbox: ResMut<Outbox>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    let frame = current.0.as_ref();
    if let Some(remaining) = frame.and_then(|frame| frame.remaining_stock_skins.as_ref()) {
        trim_stock_matrices(&mut skins, remaining);
    }

    // Stock skins come first, and characters get the room that they leave.
    let stock = skins.current_staging_buffer.len() as u32;
    let capacity = palette_capacity(&device, PaletteBinding::Shared);
    let slot_capacity = capacity.saturating_sub(stock);
    outbox.push(Feedback::PaletteCapacity(slot_capacity));

    if palettes.pair.is_some() && !has_our_buffers(&skins) {
        palettes.pair = None;
        outbox.push(Feedback::PalettesLost);
    }

    let slots_in_use = frame.map_or(palettes.slot_count, |frame| frame.palette_slot_end);
    let needed = Layout {
        stock,
        slots: slots_in_use.min(slot_capacity),
    };
    let needs_new_buffers = match palettes.pair {
        Some(_) => !Layout::of(&palettes).suits(needed),
        None => needed.slots > 0,
    };
    if needs_new_buffers {
        let layout = needed.with_room_to_grow(capacity);
        replace_buffers(layout, &mut palettes, &mut skins, &device, &queue);
    }
    swap_buffers(&mut palettes, &mut skins);
}

/// Our buffers have COPY_SRC and Bevy's do not, so a missing flag means that Bevy has replaced them.
/// It does that only when its skins outgrow the largest buffer that we can make.
fn has_our_buffers(skins: &SkinUniforms) -> bool {
    skins
        .current_buffer
        .usage()
        .contains(BufferUsages::COPY_SRC)
}

/// Shortens Bevy's list of matrices to what the `remaining` skins use.
fn trim_stock_matrices(skins: &mut SkinUniforms, remaining: &[StockSkin]) {
    let mut end = 0;
    for skin in remaining {
        if let Some(start) = skins.skin_index(skin.entity.into()) {
            end = end.max(start + skin.joint_count);
        }
    }
    skins.current_staging_buffer.truncate(end as usize);
    skins.current_staging_buffer.shrink_to_fit();
}

impl Layout {
    fn of(palettes: &PaletteBuffers) -> Self {
        Self {
            stock: palettes.first_slot,
            slots: palettes.slot_count,
        }
    }

    /// Whether buffers of this layout hold what is `needed`, without being far too large.
    fn suits(self, needed: Self) -> bool {
        let fits = needed.stock <= self.stock && needed.slots <= self.slots;
        let leaves_headroom = needed.stock + BEVY_HEADROOM <= self.stock + self.slots;
        let is_oversized = |has: u32, needs: u32| has > SMALL_PART.max(MAX_OVERSIZE * needs);
        let is_wasteful =
            is_oversized(self.stock, needed.stock) || is_oversized(self.slots, needed.slots);
        fits && leaves_headroom && !is_wasteful
    }

    /// Half as much again for stock skins and a quarter for slots, as far as `capacity` allows.
    fn with_room_to_grow(self, capacity: u32) -> Self {
        let roomy_stock = (self.stock + self.stock / 2).min(capacity - self.slots);
        let stock = roomy_stock.max(self.stock.min(capacity));
        let roomy_slots = (self.slots + self.slots / 4).max(BEVY_HEADROOM);
        Self {
            stock,
            slots: roomy_slots.min(capacity - stock),
        }
    }
}

/// Makes new buffers with the contents of the old ones, and gives them to the pose pass and to Bevy.
fn replace_buffers(
    layout: Layout,
    palettes: &mut PaletteBuffers,
    skins: &mut SkinUniforms,
    device: &RenderDevice,
    queue: &RenderQueue,
) {
    let current = create_buffer(device, "throng/palettes/a", layout);
    let previous = create_buffer(device, "throng/palettes/b", layout);

    let mut copied_stock = 0;
    if let Some(old) = &palettes.pair {
        let old_layout = Layout::of(palettes);
        let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
            label: Some("throng/grow_palettes"),
        });
        copy_contents(&mut encoder, &old.current, old_layout, &current, layout);
        copy_contents(&mut encoder, &old.previous, old_layout, &previous, layout);
        queue.submit([encoder.finish()]);
        copied_stock = old_layout.stock.min(layout.stock);
    }

    // The other stock skins have no previous matrices here, so they get their current ones, as they
    // would in Bevy. These go in `current`, which the swap is about to make the previous buffer.
    let stock_matrices = &skins.current_staging_buffer;
    let end = stock_matrices.len().min(layout.stock as usize);
    if let Some(matrices) = stock_matrices.get(copied_stock as usize..end) {
        queue.write_buffer(
            &current,
            matrix_bytes(copied_stock),
            bytemuck::cast_slice(matrices),
        );
    }

    *palettes = PaletteBuffers {
        pair: Some(PalettePair {
            current: wgpu::Buffer::clone(&current),
            previous: wgpu::Buffer::clone(&previous),
        }),
        first_slot: layout.stock,
        slot_count: layout.slots,
    };
    skins.current_buffer = current;
    skins.prev_buffer = previous;
}

fn create_buffer(device: &RenderDevice, label: &str, layout: Layout) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        // The one more is the zero matrix.
        size: matrix_bytes(layout.stock + layout.slots + 1),
        usage: BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    })
}

/// Copies as much of each part as both buffers have.
fn copy_contents(
    encoder: &mut wgpu::CommandEncoder,
    old: &wgpu::Buffer,
    old_layout: Layout,
    new: &wgpu::Buffer,
    new_layout: Layout,
) {
    let stock_bytes = matrix_bytes(old_layout.stock.min(new_layout.stock));
    encoder.copy_buffer_to_buffer(old, 0, new, 0, stock_bytes);

    let slot_bytes = matrix_bytes(old_layout.slots.min(new_layout.slots));
    let old_start = matrix_bytes(old_layout.stock);
    let new_start = matrix_bytes(new_layout.stock);
    encoder.copy_buffer_to_buffer(old, old_start, new, new_start, slot_bytes);
}

/// Makes the buffer that was last drawn the previous one, for the pose pass and for Bevy alike.
fn swap_buffers(palettes: &mut PaletteBuffers, skins: &mut SkinUniforms) {
    let Some(pair) = &mut palettes.pair else {
        return;
    };
    std::mem::swap(&mut pair.current, &mut pair.previous);
    // Bevy's `prepare_skins` swaps its own handles, but only if it has skins of its own.
    if skins.current_staging_buffer.is_empty() {
        std::mem::swap(&mut skins.current_buffer, &mut skins.prev_buffer);
    }
}
