// The buffer of what one frame tells the CPU about a crowd. `layout/crowd.rs` describes it.

const BINDING_REPORT: u32 = 23u;

@group(0) @binding(BINDING_REPORT) var<storage, read_write> report: array<atomic<u32>>;

const REPORT_FINISHED_COUNT: u32 = 0u;
const REPORT_FINISHED: u32 = 1u;
