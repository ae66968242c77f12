//! Everything that one crowd has on the GPU, and the upload of a frame's changes to that.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, bytes_of, cast_slice};
use throng_gpu::transfer::{FrameBuffer, to_rows};
use wgpu::BufferUsages;

use super::directory::Directory;
use super::page::{
    BONES_LABEL, MEMBERS_LABEL, Page, PageLayout, PageRequest, Sections, page_length,
};
use super::reports::{CrowdReport, Reports};
use super::update::CrowdUpdate;
use crate::clock::FrameClock;
use crate::layout::{Binding, CrowdUniform, MachinePatch, MemberPatch};

/// Multiples of this have fractions that are spread as evenly as any can be.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// Keeps the dither under 1, which a fraction could round up to as an `f32`.
const MAX_DITHER: f64 = 0.999;

/// The device has no room for a crowd, or the game allows it none.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory {
    /// The records that it has.
    pub members: u32,
    /// What they would take.
    pub bytes: u64,
}

/// One crowd on the GPU.
pub struct CrowdBuffers {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pages: Vec<Page>,
    directory: FrameBuffer,
    /// What that holds.
    sent_directory: Option<Arc<Directory>>,
    /// The time and the place of the latest frame.
    latest: Option<(FrameClock, glam::Affine3A)>,
    is_visible: bool,
    pub(super) reports: Reports,
}

impl CrowdBuffers {
    /// A crowd with no members yet. Its first update must keep none.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pages: Vec::new(),
            directory: FrameBuffer::new(device, "throng/crowd/directory", BufferUsages::STORAGE),
            sent_directory: None,
            latest: None,
            is_visible: false,
            reports: Reports::new(device),
        }
    }

    /// Its pages, in the order of their members.
    pub fn pages(&self) -> &[Page] {
        &self.pages
    }

    /// The buffer of its [`Directory`].
    pub fn directory(&self) -> &wgpu::Buffer {
        self.directory.buffer()
    }

    /// Its pages, or none if it is not drawn.
    pub(crate) fn visible_pages(&self) -> &[Page] {
        if self.is_visible { &self.pages } else { &[] }
    }

    /// Whether this frame has queries for the renderer to answer.
    pub(crate) fn has_queries(&self) -> bool {
        self.reports.query_count() > 0
    }

    /// Whether it has those, or a tracked bone.
    pub(crate) fn is_inspected(&self) -> bool {
        self.has_queries() || self.pages.iter().any(|page| page.bones.is_some())
    }

    /// What a pass over one of its pages binds. `None` for a binding that is not a crowd's.
    pub(crate) fn buffer_of<'a>(
        &'a self,
        page: &'a Page,
        binding: Binding,
    ) -> Option<&'a wgpu::Buffer> {
        match binding {
            Binding::Crowd => Some(&page.uniform),
            Binding::Page => Some(&page.buffer),
            Binding::Bones => page.bones.as_ref(),
            Binding::Directory => Some(self.directory()),
            Binding::Report => Some(self.reports.report_buffer()),
            Binding::Queries => Some(self.reports.query_buffer()),
            _ => None,
        }
    }

    /// Makes room for a frame, and sends all of it. Returns the bytes uploaded.
    pub(super) fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        update: &CrowdUpdate,
    ) -> Result<u64, OutOfMemory> {
        let layout = PageLayout::new(update.member_count(), sections_of(update));
        let out_of_memory = OutOfMemory {
            members: update.member_count(),
            bytes: layout.bytes(update.tracked_rank.is_some()),
        };
        if out_of_memory.bytes > update.max_bytes {
            return Err(out_of_memory);
        }
        self.fit_pages(encoder, update).ok_or(out_of_memory)?;

        let mut bytes = self
            .upload_directory(&update.directory)
            .ok_or(out_of_memory)?;
        bytes += self
            .reports
            .start_frame(&self.device, &self.queue, encoder, update);
        let uniform = self.uniform(update);
        for page in &mut self.pages {
            bytes += write_page(&self.device, &self.queue, page, update, uniform)
                .ok_or(out_of_memory)?;
        }
        self.latest = Some((update.clock, update.world_from_crowd));
        self.is_visible = update.is_visible;
        Ok(bytes)
    }

    /// `None` if the device is out of memory.
    fn fit_pages(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        update: &CrowdUpdate,
    ) -> Option<()> {
        let length = page_length(&self.device, sections_of(update));
        let member_count = update.member_count();
        let page_count = member_count.div_ceil(length) as usize;
        self.pages
            .resize_with(page_count, || Page::new(&self.device));
        for (page, first) in self.pages.iter_mut().zip((0..).step_by(length as usize)) {
            let members = first..member_count.min(first + length);
            let request = PageRequest {
                kept_count: kept_in(&members, update).len() as u32,
                members,
                sections: sections_of(update),
                has_bones: update.tracked_rank.is_some(),
            };
            page.fit(&self.device, encoder, request)?;
        }
        Some(())
    }

    /// Returns the bytes uploaded, or `None` if it is too large for a buffer.
    fn upload_directory(&mut self, directory: &Arc<Directory>) -> Option<u64> {
        let sent = self.sent_directory.replace(directory.clone());
        if sent.is_some_and(|sent| Arc::ptr_eq(&sent, directory)) {
            return Some(0);
        }
        let bytes = size_of_val(&directory.units[..]) as u64;
        self.directory.fit(&self.device, bytes).ok()?;
        Some(write(
            &self.queue,
            self.directory.buffer(),
            0,
            &directory.units,
        ))
    }

    /// All that is the same in the uniform of every page.
    fn uniform(&self, update: &CrowdUpdate) -> CrowdUniform {
        let (last_clock, last_place) = self
            .latest
            .unwrap_or((update.clock, update.world_from_crowd));
        CrowdUniform {
            world_from_crowd: to_rows(update.world_from_crowd),
            previous_world_from_crowd: to_rows(last_place),
            clock: update.clock.words(),
            previous_clock: last_clock.words(),
            delta_seconds: update.clock.since(last_clock).as_secs_f32(),
            dither: (update.number as f64 * GOLDEN_RATIO)
                .fract()
                .min(MAX_DITHER) as f32,
            clip_count: update.directory.clip_count,
            variant_count: update.directory.variant_count,
            machine: update.directory.machine,
            row_flags: update.row_flags,
            tracked_rank: update.tracked_rank.unwrap_or(0),
            finished_capacity: self.reports.finished_capacity(),
            query_count: self.reports.query_count(),
            ..bytemuck::Zeroable::zeroed()
        }
    }

    /// Records the copies that bring this frame's reports back, and returns their size in bytes.
    /// `is_drawn` says whether the renderer has had the frame, and so has answered its queries.
    pub fn request_reports(&mut self, encoder: &mut wgpu::CommandEncoder, is_drawn: bool) -> u64 {
        self.reports
            .request(&self.device, encoder, &self.pages, is_drawn)
    }

    /// The reports that have arrived since the last call.
    pub fn collect_reports(&mut self) -> Vec<CrowdReport> {
        self.reports.collect()
    }

    /// The label and size in bytes of each GPU object that it holds.
    pub fn memory(&self) -> Vec<(&'static str, u64)> {
        let mut memory = vec![self.directory.memory()];
        memory.extend(self.reports.memory());
        for page in &self.pages {
            memory.push((MEMBERS_LABEL, page.buffer.size()));
            memory.extend([page.patches.memory(), page.machine_patches.memory()]);
            memory.extend(page.bones.iter().map(|bones| (BONES_LABEL, bones.size())));
        }
        memory
    }
}

fn sections_of(update: &CrowdUpdate) -> Sections {
    Sections {
        has_extras: update.has_extras,
        machine_units: update.directory.machine_units,
    }
}

/// Those of `members` that are kept from the last frame.
pub(super) fn kept_in(members: &Range<u32>, update: &CrowdUpdate) -> Range<u32> {
    members.start..update.kept_count.clamp(members.start, members.end)
}

/// The patches of one page.
pub(super) fn patches_in<'a>(members: &Range<u32>, update: &'a CrowdUpdate) -> &'a [MemberPatch] {
    let count_before = |index| update.patches.partition_point(|patch| patch.index < index);
    &update.patches[count_before(members.start)..count_before(members.end)]
}

/// The patches of one page's state machines.
pub(super) fn machine_patches_in<'a>(
    members: &Range<u32>,
    update: &'a CrowdUpdate,
) -> &'a [MachinePatch] {
    let patches = &update.machine_patches;
    let count_before = |index| patches.partition_point(|patch| patch.index < index);
    &patches[count_before(members.start)..count_before(members.end)]
}

/// Sends a page its uniform, its patches and its new members. Returns their size in bytes, or `None`
/// if the patches are too large for a buffer.
fn write_page(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    page: &mut Page,
    update: &CrowdUpdate,
    mut uniform: CrowdUniform,
) -> Option<u64> {
    let kept = kept_in(&page.members, update);
    uniform.first_member = page.members.start;
    uniform.member_count = page.member_count();
    uniform.kept_count = kept.len() as u32;
    page.layout.describe(&mut uniform);
    let mut bytes = write(queue, &page.uniform, 0, bytes_of(&uniform));

    let patches = patches_in(&page.members, update);
    page.patches.fit(device, size_of_val(patches) as u64).ok()?;
    bytes += write(queue, page.patches.buffer(), 0, patches);

    let patches = machine_patches_in(&page.members, update);
    page.machine_patches
        .fit(device, size_of_val(patches) as u64)
        .ok()?;
    bytes += write(queue, page.machine_patches.buffer(), 0, patches);

    let new_in_page = uniform.kept_count..uniform.member_count;
    if new_in_page.is_empty() {
        return Some(bytes);
    }
    let first_new = (kept.end - update.kept_count) as usize;
    let new_in_update = first_new..first_new + new_in_page.len();
    let records = &update.new_records[new_in_update.clone()];
    bytes += write(
        queue,
        &page.buffer,
        page.layout.records(&new_in_page).start,
        records,
    );
    let stride = update.directory.machine_units as usize;
    let runs = &update.new_machine_units[new_in_update.start * stride..new_in_update.end * stride];
    bytes += write(
        queue,
        &page.buffer,
        page.layout.machine_runs(&new_in_page).start,
        runs,
    );
    if update.has_extras {
        let extras = &update.new_extras[new_in_update];
        bytes += write(
            queue,
            &page.buffer,
            page.layout.extras(&new_in_page).start,
            extras,
        );
    }
    Some(bytes)
}

/// Returns the size of `items` in bytes.
fn write<T: Pod>(queue: &wgpu::Queue, buffer: &wgpu::Buffer, offset: u64, items: &[T]) -> u64 {
    if !items.is_empty() {
        queue.write_buffer(buffer, offset, cast_slice(items));
    }
    size_of_val(items) as u64
}
