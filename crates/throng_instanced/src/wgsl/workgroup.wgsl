// Each pass loops over its items, so it can have fewer threads than there are of those.
const WORKGROUP_SIZE: u32 = 128u;
