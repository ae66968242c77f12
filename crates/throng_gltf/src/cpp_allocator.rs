//! Gives meshopt's C++ its `operator new` and `operator delete` on the web.
//!
//! `wasm32-unknown-unknown` has no C++ library. Without these the module links, but then asks the
//! browser for them, and cannot start.

use std::alloc::{self, Layout};

/// The alignment that C++ expects. Each block starts with a header this long, which holds its size.
const ALIGNMENT: usize = 16;

fn layout_with_header(size: usize) -> Layout {
    let layout = Layout::from_size_align(size.saturating_add(ALIGNMENT), ALIGNMENT);
    layout.expect("meshopt asks for no more memory than there are addresses")
}

// SAFETY: this is C++'s name for `operator new(size_t)`, which nothing else defines on this target.
#[unsafe(export_name = "_Znwm")]
extern "C" fn operator_new(size: usize) -> *mut u8 {
    let layout = layout_with_header(size);
    // SAFETY: with its header, the layout is never empty.
    let block = unsafe { alloc::alloc(layout) };
    if block.is_null() {
        alloc::handle_alloc_error(layout);
    }
    // SAFETY: the header is inside the block, and is long enough and aligned for a `usize`.
    unsafe {
        block.cast::<usize>().write(size);
        block.add(ALIGNMENT)
    }
}

/// # Safety
///
/// `memory` is null, or is from [`operator_new`] and has not been freed.
// SAFETY: this is C++'s name for `operator delete(void*)`, which nothing else defines on this target.
#[unsafe(export_name = "_ZdlPv")]
unsafe extern "C" fn operator_delete(memory: *mut u8) {
    if memory.is_null() {
        return;
    }
    // SAFETY: `operator_new` has put the header just before `memory`, and allocated this same layout.
    unsafe {
        let block = memory.sub(ALIGNMENT);
        let size = block.cast::<usize>().read();
        alloc::dealloc(block, layout_with_header(size));
    }
}
