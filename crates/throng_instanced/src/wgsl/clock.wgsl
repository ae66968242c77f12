// The arithmetic of a clock, whose position is an origin, plus a rate times the time. `clock.rs`
// does the same sums on the CPU.

// The share of a cycle that one step of a clock's position stands for.
const CYCLES_PER_STEP: f32 = 1.0 / 4294967296.0;

// The upper 32 bits of a product.
fn multiply_high(left: u32, right: u32) -> u32 {
    let left_halves = vec2(left & 0xffffu, left >> 16u);
    let right_halves = vec2(right & 0xffffu, right >> 16u);
    let first_middle = left_halves.y * right_halves.x + ((left_halves.x * right_halves.x) >> 16u);
    let second_middle = left_halves.x * right_halves.y + (first_middle & 0xffffu);
    return left_halves.y * right_halves.y + (first_middle >> 16u) + (second_middle >> 16u);
}

// How far a clock of this rate has moved by a time in nanoseconds, less whole cycles. It is the
// upper half of a 64-bit product.
fn steps_at(rate: vec2<u32>, now: vec2<u32>) -> u32 {
    return multiply_high(rate.x, now.x) + rate.x * now.y + rate.y * now.x;
}

// The place in its clip that a position shows, in 0..=1.
fn phase_of_position(position: u32, turns_round: bool) -> f32 {
    if turns_round {
        return f32(min(position, ~position)) * (2.0 * CYCLES_PER_STEP);
    }
    return f32(position) * CYCLES_PER_STEP;
}

fn has_flag(flags: u32, flag: u32) -> bool {
    return (flags & flag) != 0u;
}
