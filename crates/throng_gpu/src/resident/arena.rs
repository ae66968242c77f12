//! Shares one GPU buffer or texture out as blocks, each of which holds the data of one `Arc`.
//!
//! A block counts its users. One with none is *idle*: it is kept for the next user, until its `Arc`
//! is dropped or the room is needed.
//!
//! Blocks are placed in a range with no end, and the [`Storage`] is then fitted to the part that
//! they use. When it has to be replaced, the blocks are copied on the GPU. They keep their places
//! unless the gaps between them waste too much, in which case they are *compacted*: moved up end to
//! end.
//!
//! In each frame the steps come in this order: [`Arena::acquire`] and [`Arena::release`],
//! [`Arena::free_idle_blocks`] if either was called, [`Arena::place_new_blocks`],
//! [`Arena::fit_storage`], [`Arena::write`], and [`Arena::upload`]. Lengths and positions are in
//! the storage's elements.

use std::any::Any;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use range_alloc::RangeAllocator;

use super::probe::Probe;
use super::storage::{RangeCopy, Storage};
use crate::error::GpuError;

/// The recent peak of the spare room loses one part in this many on each frame. A buffer that grew
/// for one large frame then shrinks after about fifty small ones.
const PEAK_DECAY_DIVISOR: u64 = 32;

/// The address that an `Arc` points to. It identifies the `Arc` for as long as any `Arc` or `Weak`
/// to it is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ArcAddress(usize);

impl<T> From<&Arc<T>> for ArcAddress {
    fn from(arc: &Arc<T>) -> Self {
        Self(Arc::as_ptr(arc).addr())
    }
}

/// Which of the idle blocks to free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IdleBlocks {
    /// Those whose `Arc` has been dropped, which nothing can use again.
    Dropped,
    All,
}

/// What [`Arena::fit_storage`] did to the places of the blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Places {
    Kept,
    Moved,
}

pub(super) struct Arena<S: Storage> {
    storage: S,
    allocator: RangeAllocator<u64>,
    blocks: HashMap<ArcAddress, Block>,
    /// The blocks that have no place yet, in the order in which they were acquired.
    new_blocks: Vec<ArcAddress>,
    /// The blocks that have no users, in the order in which they were released. A block that is
    /// acquired again stays listed until the next [`Self::free_idle_blocks`].
    idle_blocks: Vec<ArcAddress>,
    idle_probe: Probe,
    /// The total length of all blocks, idle ones included.
    used: u64,
    /// The position after the last block. It exceeds `used` by the length of the gaps.
    end: u64,
    /// The most spare room that recent frames have asked for. It rises at once, and falls slowly.
    peak_spare: u64,
    pending_writes: Vec<PendingWrite<S::Element>>,
}

struct Block {
    /// The `Arc` whose data it holds. This keeps the address from being given to anything else,
    /// and does not keep the data alive.
    source: Weak<dyn Any + Send + Sync>,
    /// Zero until the block is placed, and always for an empty block, which takes no range.
    start: u64,
    length: u64,
    users: usize,
    /// Whether it has been given its contents, which a new storage then needs a copy of.
    is_written: bool,
}

impl Block {
    fn is_dropped(&self) -> bool {
        self.source.strong_count() == 0
    }
}

/// The contents of consecutive blocks, which are uploaded together.
struct PendingWrite<Element> {
    start: u64,
    elements: Vec<Element>,
}

impl<S: Storage> Arena<S> {
    pub(super) fn new(storage: S) -> Self {
        Self {
            storage,
            allocator: RangeAllocator::new(0..u64::MAX),
            blocks: HashMap::new(),
            new_blocks: Vec::new(),
            idle_blocks: Vec::new(),
            idle_probe: Probe::default(),
            used: 0,
            end: 0,
            peak_spare: 0,
            pending_writes: Vec::new(),
        }
    }

    pub(super) fn storage(&self) -> &S {
        &self.storage
    }

    /// The storage's label, and its size in bytes.
    pub(super) fn memory(&self) -> (&'static str, u64) {
        let bytes = self.storage.capacity() * size_of::<S::Element>() as u64;
        (self.storage.label(), bytes)
    }

    /// The position after the last block.
    pub(super) fn end(&self) -> u64 {
        self.end
    }

    pub(super) fn start_of(&self, address: ArcAddress) -> u32 {
        self.blocks[&address].start as u32
    }

    pub(super) fn is_written(&self, address: ArcAddress) -> bool {
        self.blocks[&address].is_written
    }

    /// Adds a user to the block of `source`. If there is none, it is made with this length.
    pub(super) fn acquire<T: Any + Send + Sync>(&mut self, source: &Arc<T>, length: usize) {
        let address = ArcAddress::from(source);
        match self.blocks.entry(address) {
            Entry::Occupied(mut block) => block.get_mut().users += 1,
            Entry::Vacant(vacancy) => {
                vacancy.insert(Block {
                    source: Arc::<T>::downgrade(source),
                    start: 0,
                    length: length as u64,
                    users: 1,
                    is_written: false,
                });
                self.new_blocks.push(address);
                self.used += length as u64;
            }
        }
    }

    /// Takes a user from a block, which becomes idle if that was its last.
    pub(super) fn release(&mut self, address: ArcAddress) {
        let block = self.blocks.get_mut(&address).expect("it was acquired");
        block.users -= 1;
        if block.users == 0 {
            self.idle_blocks.push(address);
        }
    }

    /// Looks at a few idle blocks, other ones each time, and says whether any has been dropped.
    pub(super) fn probe_finds_dropped_block(&mut self) -> bool {
        let mut indices = self.idle_probe.next_indices(self.idle_blocks.len());
        indices.any(|index| self.blocks[&self.idle_blocks[index]].is_dropped())
    }

    /// Frees idle blocks, which must have been placed. This takes a step for each idle block.
    pub(super) fn free_idle_blocks(&mut self, selection: IdleBlocks) {
        for address in std::mem::take(&mut self.idle_blocks) {
            let block = &self.blocks[&address];
            if block.users > 0 {
                continue;
            }
            if selection == IdleBlocks::All || block.is_dropped() {
                self.free(address);
            } else {
                self.idle_blocks.push(address);
            }
        }
    }

    fn free(&mut self, address: ArcAddress) {
        let block = self.blocks.remove(&address).expect("it was acquired");
        self.used -= block.length;
        let range = block.start..block.start + block.length;
        if range.is_empty() {
            return;
        }
        let was_last = range.end == self.end;
        self.allocator.free_range(range);
        if was_last {
            let last_range = self.allocator.allocated_ranges().last();
            self.end = last_range.map_or(0, |range| range.end);
        }
    }

    /// Puts each new block in the smallest gap that holds it, or else after the last block.
    pub(super) fn place_new_blocks(&mut self) {
        for address in self.new_blocks.drain(..) {
            let block = self.blocks.get_mut(&address).expect("it was acquired");
            if block.length > 0 {
                block.start = allocate(&mut self.allocator, block.length);
                self.end = self.end.max(block.start + block.length);
            }
        }
    }

    /// Fails if the device could not hold the blocks, even compacted, and `spare` elements more.
    pub(super) fn check_limit(&self, spare: u64) -> Result<(), GpuError> {
        self.storage.check_limit(self.used + spare)
    }

    /// Makes the storage hold every block and `spare` elements after them, without being much too
    /// large. [`Self::check_limit`] must have passed.
    ///
    /// The size follows the recent peak of `spare`, so that large and small frames can alternate
    /// without a new storage for each.
    pub(super) fn fit_storage(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        spare: u64,
    ) -> Places {
        let decayed_peak = self.peak_spare - self.peak_spare.div_ceil(PEAK_DECAY_DIVISOR);
        self.peak_spare = decayed_peak.max(spare);

        let needed_length = self.end + spare;
        let useful_length = self.used + self.peak_spare;
        let is_suitable = |capacity| {
            capacity >= needed_length && !self.storage.is_oversized(capacity, useful_length)
        };
        if is_suitable(self.storage.capacity()) {
            return Places::Kept;
        }

        let mut copies = self.written_ranges();
        let places = if is_suitable(self.new_capacity()) {
            Places::Kept
        } else {
            self.compact(&mut copies);
            Places::Moved
        };
        self.replace_storage(device, queue, &copies);
        places
    }

    /// The capacity that a new storage would get, with the blocks where they are.
    fn new_capacity(&self) -> u64 {
        self.storage.capacity_for(self.end + self.peak_spare)
    }

    /// The copies that take the written blocks to the same places in a new storage, in order.
    fn written_ranges(&self) -> Vec<RangeCopy> {
        let mut blocks: Vec<&Block> = self.blocks.values().collect();
        blocks.retain(|block| block.is_written && block.length > 0);
        blocks.sort_unstable_by_key(|block| block.start);

        // One copy serves a row of neighbours, which stay neighbours if they are compacted.
        let mut copies: Vec<RangeCopy> = Vec::new();
        for block in blocks {
            match copies.last_mut() {
                Some(last) if last.source + last.length == block.start => {
                    last.length += block.length;
                }
                _ => copies.push(RangeCopy {
                    source: block.start,
                    destination: block.start,
                    length: block.length,
                }),
            }
        }
        copies
    }

    /// Closes the gaps, keeping the blocks in order, and points `copies` to the new places.
    fn compact(&mut self, copies: &mut [RangeCopy]) {
        let mut blocks: Vec<&mut Block> = self.blocks.values_mut().collect();
        blocks.retain(|block| block.length > 0);
        blocks.sort_unstable_by_key(|block| block.start);

        self.allocator.reset();
        let mut copies = copies.iter_mut().peekable();
        for block in blocks {
            let new_start = allocate(&mut self.allocator, block.length);
            if let Some(copy) = copies.next_if(|copy| copy.source == block.start) {
                copy.destination = new_start;
            }
            block.start = new_start;
        }
        self.end = self.used;
    }

    /// The copies are submitted at once. A queue runs its writes at the start of the next
    /// submission, so this puts them after every earlier write and before every later one.
    fn replace_storage(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        copies: &[RangeCopy],
    ) {
        let new_storage = self.storage.with_capacity(device, self.new_capacity());
        if !copies.is_empty() {
            let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
                label: Some(self.storage.label()),
            });
            for &copy in copies {
                self.storage.copy_to(&mut encoder, &new_storage, copy);
            }
            queue.submit([encoder.finish()]);
        }
        self.storage = new_storage;
    }

    /// Sets all of a block's contents, which the next [`Self::upload`] sends.
    pub(super) fn write(&mut self, address: ArcAddress, contents: &[impl Pod]) {
        let elements: &[S::Element] = bytemuck::cast_slice(contents);
        let block = self.blocks.get_mut(&address).expect("it was acquired");
        debug_assert_eq!(elements.len() as u64, block.length);
        block.is_written = true;
        if elements.is_empty() {
            return;
        }
        // Every write to a queue makes a staging buffer, so those of neighbours are joined.
        match self.pending_writes.last_mut() {
            Some(last) if last.start + last.elements.len() as u64 == block.start => {
                last.elements.extend_from_slice(elements);
            }
            _ => self.pending_writes.push(PendingWrite {
                start: block.start,
                elements: elements.to_vec(),
            }),
        }
    }

    /// Hands the pending writes to the queue, and returns their size in bytes.
    pub(super) fn upload(&mut self, queue: &wgpu::Queue) -> u64 {
        let mut bytes = 0;
        for PendingWrite { start, elements } in self.pending_writes.drain(..) {
            self.storage.write(queue, start, &elements);
            bytes += size_of_val(elements.as_slice()) as u64;
        }
        bytes
    }
}

/// Takes a range whose length is not zero, and returns its start.
fn allocate(allocator: &mut RangeAllocator<u64>, length: u64) -> u64 {
    let range = allocator.allocate_range(length);
    range.expect("the allocator's range has no end").start
}
