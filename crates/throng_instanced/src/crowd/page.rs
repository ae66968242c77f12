//! The buffers of as many members as the device allows in one. A large crowd has several.

use std::ops::Range;

use throng_gpu::transfer::{FrameBuffer, caught_error, create_buffer};
use wgpu::BufferUsages;

use crate::layout::{
    Affine, CrowdUniform, MachinePatch, MemberExtras, MemberPatch, MemberRecord, ROW_MASK_UNITS,
    Unit, WORKGROUP_SIZE,
};
use crate::limits::buffer_limit;

pub(super) const MEMBERS_LABEL: &str = "throng/crowd/members";
pub(super) const BONES_LABEL: &str = "throng/crowd/bones";

const RECORD_BYTES: u64 = size_of::<MemberRecord>() as u64;
const EXTRAS_BYTES: u64 = size_of::<MemberExtras>() as u64;
const BONE_BYTES: u64 = size_of::<Affine>() as u64;

/// What each member of a crowd has besides its record.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sections {
    pub(super) has_extras: bool,
    /// The size of its run of a state machine. It is zero without one.
    pub(super) machine_units: u32,
}

impl Sections {
    fn machine_bytes(self) -> u64 {
        u64::from(self.machine_units) * size_of::<Unit>() as u64
    }
}

/// The members of a full page. Without a machine, the most that one takes in any buffer is a patch.
/// With one, it is no more than that and the patches of its whole run.
pub(super) fn page_length(device: &wgpu::Device, sections: Sections) -> u32 {
    /// One dispatch of a game's shader can give a thread to each of this many.
    const MAX_LENGTH: u64 = 65_535 * 256;
    let machine_patches = sections.machine_units as usize * size_of::<MachinePatch>();
    let member_bytes = (size_of::<MemberPatch>() + machine_patches) as u64;
    let length = (buffer_limit(device) / member_bytes).min(MAX_LENGTH) as u32;
    length - length % WORKGROUP_SIZE
}

/// Where things are in a page's buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct PageLayout {
    /// A whole number of workgroups.
    capacity: u32,
    sections: Sections,
}

impl PageLayout {
    pub(super) fn new(capacity: u32, sections: Sections) -> Self {
        Self {
            capacity: capacity.next_multiple_of(WORKGROUP_SIZE),
            sections,
        }
    }

    /// The bytes of some members' records.
    pub(super) fn records(self, members: &Range<u32>) -> Range<u64> {
        u64::from(members.start) * RECORD_BYTES..u64::from(members.end) * RECORD_BYTES
    }

    /// The bytes of their extras. It is empty if they have none.
    pub(super) fn extras(self, members: &Range<u32>) -> Range<u64> {
        let start = u64::from(self.capacity) * RECORD_BYTES;
        let stride = if self.sections.has_extras {
            EXTRAS_BYTES
        } else {
            0
        };
        start + u64::from(members.start) * stride..start + u64::from(members.end) * stride
    }

    /// The bytes of their runs of a state machine. It is empty if they have none.
    pub(super) fn machine_runs(self, members: &Range<u32>) -> Range<u64> {
        let start = self.extras(&(0..self.capacity)).end;
        let stride = self.sections.machine_bytes();
        start + u64::from(members.start) * stride..start + u64::from(members.end) * stride
    }

    fn row_masks(self) -> Range<u64> {
        let start = self.machine_runs(&(0..self.capacity)).end;
        let units = self.capacity / WORKGROUP_SIZE * ROW_MASK_UNITS;
        start..start + u64::from(units) * size_of::<Unit>() as u64
    }

    /// The size of the page's buffers.
    pub(super) fn bytes(self, has_bones: bool) -> u64 {
        let bone_bytes = if has_bones { BONE_BYTES } else { 0 };
        self.row_masks().end + u64::from(self.capacity) * bone_bytes
    }

    /// Fills in the addresses of all that follows the records.
    pub(super) fn describe(self, uniform: &mut CrowdUniform) {
        let address = |bytes: Range<u64>| (bytes.start / size_of::<Unit>() as u64) as u32;
        uniform.extras = 0;
        if self.sections.has_extras {
            uniform.extras = address(self.extras(&(0..0)));
        }
        uniform.machine_runs = address(self.machine_runs(&(0..0)));
        uniform.row_masks = address(self.row_masks());
    }
}

/// Some of a crowd's members, on the GPU.
pub struct Page {
    /// The indices in the crowd of the records in use.
    pub members: Range<u32>,
    /// Its [`CrowdUniform`].
    pub uniform: wgpu::Buffer,
    /// Its records, and all that follows them.
    pub buffer: wgpu::Buffer,
    /// The world matrix of each member's tracked bone, if the crowd has one.
    pub bones: Option<wgpu::Buffer>,
    pub(super) layout: PageLayout,
    pub(super) patches: FrameBuffer,
    pub(super) machine_patches: FrameBuffer,
}

/// What a page must hold in one frame.
pub(super) struct PageRequest {
    pub(super) members: Range<u32>,
    /// How many of its records are kept from the last frame.
    pub(super) kept_count: u32,
    pub(super) sections: Sections,
    pub(super) has_bones: bool,
}

impl Page {
    /// A page with no room yet.
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let uniform_bytes = size_of::<CrowdUniform>() as u64;
        let uniform_usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Self {
            members: 0..0,
            uniform: create_buffer(device, "throng/crowd/uniform", uniform_bytes, uniform_usage),
            buffer: create_buffer(device, MEMBERS_LABEL, 0, usage),
            bones: None,
            layout: PageLayout::default(),
            patches: FrameBuffer::new(device, "throng/crowd/patches", BufferUsages::STORAGE),
            machine_patches: FrameBuffer::new(
                device,
                "throng/crowd/machine patches",
                BufferUsages::STORAGE,
            ),
        }
    }

    /// The number of its records in use.
    pub fn member_count(&self) -> u32 {
        self.members.len() as u32
    }

    /// Makes room, and moves the kept records there. `None` if the device is out of memory.
    pub(super) fn fit(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        request: PageRequest,
    ) -> Option<()> {
        /// A page that has more than this many times the room that it needs is made smaller.
        const MAX_OVERSIZE: u32 = 4;

        self.members = request.members;
        let tight = PageLayout::new(self.member_count(), request.sections);
        let good_capacities = tight.capacity..=MAX_OVERSIZE * tight.capacity;
        let is_good = good_capacities.contains(&self.layout.capacity);
        if !is_good || self.layout.sections != request.sections {
            // A crowd that is filled at once gets no headroom. One that grows bit by bit does.
            let grown_capacity = self.layout.capacity + self.layout.capacity / 4;
            let mut capacity = tight.capacity;
            if capacity > self.layout.capacity {
                capacity = capacity
                    .max(grown_capacity)
                    .min(page_length(device, request.sections));
            }
            let layout = PageLayout::new(capacity, request.sections);
            self.move_to(device, encoder, layout, request.kept_count)?;
        }

        if !request.has_bones {
            self.bones = None;
        } else if self.bones.is_none() {
            let bytes = u64::from(self.layout.capacity) * BONE_BYTES;
            self.bones = Some(try_create_buffer(
                device,
                BONES_LABEL,
                bytes,
                self.buffer.usage(),
            )?);
        }
        Some(())
    }

    fn move_to(
        &mut self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        layout: PageLayout,
        kept_count: u32,
    ) -> Option<()> {
        let bytes = layout.bytes(false);
        let buffer = try_create_buffer(device, MEMBERS_LABEL, bytes, self.buffer.usage())?;
        for section in [
            PageLayout::records,
            PageLayout::extras,
            PageLayout::machine_runs,
        ] {
            let source = section(self.layout, &(0..kept_count));
            let target = section(layout, &(0..kept_count));
            if !source.is_empty() && !target.is_empty() {
                let size = source.end - source.start;
                encoder.copy_buffer_to_buffer(
                    &self.buffer,
                    source.start,
                    &buffer,
                    target.start,
                    size,
                );
            }
        }
        self.buffer = buffer;
        self.layout = layout;
        self.bones = None;
        Some(())
    }
}

/// `None` if the device is out of memory. A browser says so only later, and to the engine.
fn try_create_buffer(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: BufferUsages,
) -> Option<wgpu::Buffer> {
    let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let buffer = create_buffer(device, label, size, usage);
    caught_error(scope).is_none().then_some(buffer)
}
