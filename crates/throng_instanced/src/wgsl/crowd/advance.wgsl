// Takes each member from the last frame's time to this one's. A thread has one member.
//
// A clock needs no help to go on. What is left is to move the member, to stop a clip that has
// played once, and to count a fade down.

@compute @workgroup_size(WORKGROUP_SIZE)
fn advance_members(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var index = id.x; index < crowd.kept_count; index += groups.x * WORKGROUP_SIZE) {
        var record = load_record(index);
        if !has_flag(record.clock.flags, MEMBER_PRESENT) {
            continue;
        }
        let before = record;
        record.clock = stopped_at_end(before.clock);
        var motion = motion_of_frame(before.clock, record.clock);
        if has_flag(record.clock.flags, MEMBER_FADING) {
            motion = advance_fade(index, &record, motion);
        }
        if has_flag(record.clock.flags, MEMBER_UNREPORTED) {
            let is_reported = report_finished(index, record.clock);
            if is_reported {
                record.clock.flags &= ~MEMBER_UNREPORTED;
            }
        }
        move_member(&record, motion);

        // Most members have only moved, or not even that, so only what has changed is written.
        if record.clock.flags != before.clock.flags || motion.w != 0.0 {
            store_record(index, record);
        } else if any(record.position != before.position) {
            page[index * RECORD_UNITS] = vec4(bitcast<vec3<u32>>(record.position), record.color);
        }
    }
}

// The clock, finished if it plays once and has reached its end in this frame.
fn stopped_at_end(clock: MemberClock) -> MemberClock {
    if clock_mode(clock) != MODE_ONCE || has_flag(clock.flags, MEMBER_FINISHED) || clock_clip(clock) == REST_POSE {
        return clock;
    }
    let end = select(HALF_CYCLE, 0u, runs_backwards(clock));
    let position = clock_position(clock, crowd.clock);
    let has_passed_end = position == end || position > HALF_CYCLE;
    // In a long frame, it may have come all the way round.
    let has_played_whole_clip = abs(cycles_per_second(clock)) * crowd.delta_seconds >= 0.5;
    let has_no_length = load_clip_entry(clock_clip(clock)).duration == 0.0;
    if has_passed_end || has_played_whole_clip || has_no_length {
        return MemberClock(clock.flags | MEMBER_FINISHED | MEMBER_UNREPORTED, end, clock.rate);
    }
    return clock;
}

// The root motion of one clip, whose clock was `before` and is now `after`.
fn motion_of_frame(before: MemberClock, after: MemberClock) -> vec4<f32> {
    let clip = load_clip_entry(clock_clip(after));
    if clip.path == 0u {
        return vec4(0.0);
    }
    let start = clock_phase(before, crowd.previous_clock);
    let end = clock_phase(after, crowd.clock);
    var loop_count = 0;
    if clock_mode(after) == MODE_LOOP {
        loop_count = i32(round(start + cycles_per_second(after) * crowd.delta_seconds - end));
    }
    if start == end && loop_count == 0 {
        return vec4(0.0);
    }
    // Go back to the first frame, through the whole clip once for each loop, and on to the end.
    let back = inverse_motion(motion_up_to(clip, start));
    let loops = repeat_motion(motion_up_to(clip, 1.0), loop_count);
    return chain_motions(chain_motions(back, loops), motion_up_to(clip, end));
}

// Returns the root motion of both clips together.
fn advance_fade(index: u32, record: ptr<function, MemberRecord>, incoming_motion: vec4<f32>) -> vec4<f32> {
    var extras = load_extras(index);
    let before = extras;
    extras.outgoing = stopped_at_end(before.outgoing);
    extras.fade_remaining -= crowd.delta_seconds;
    store_extras(index, extras);

    // The outgoing clip's mean weight over the frame, of which the fade may take only a part.
    let fading_seconds = min(before.fade_remaining, crowd.delta_seconds);
    var midway = before;
    midway.fade_remaining -= 0.5 * fading_seconds;
    let share_of_frame = fading_seconds / max(crowd.delta_seconds, 1e-9);
    let outgoing_weight = (1.0 - incoming_weight((*record).clock, midway)) * share_of_frame;

    if extras.fade_remaining <= 0.0 {
        (*record).clock.flags &= ~MEMBER_FADING;
    }
    return mix(incoming_motion, motion_of_frame(before.outgoing, extras.outgoing), outgoing_weight);
}

// Returns whether the report had room.
fn report_finished(index: u32, clock: MemberClock) -> bool {
    if atomicLoad(&report[REPORT_FINISHED_COUNT]) >= crowd.finished_capacity {
        return false;
    }
    let place = atomicAdd(&report[REPORT_FINISHED_COUNT], 1u);
    if place >= crowd.finished_capacity {
        return false;
    }
    atomicStore(&report[REPORT_FINISHED + 2u * place], crowd.first_member + index);
    atomicStore(&report[REPORT_FINISHED + 2u * place + 1u], clock_clip(clock));
    return true;
}

fn move_member(record: ptr<function, MemberRecord>, motion: vec4<f32>) {
    var travel = (*record).velocity * crowd.delta_seconds;
    if any(motion != vec4(0.0)) {
        let scale = (*record).scale;
        let rotation = unpack_rotation((*record).rotation_low, (*record).rotation_high);
        travel += rotate(rotation, scale * motion.xyz);
        if motion.w != 0.0 {
            // In a mirror, a turn goes the other way.
            let half_turn = 0.5 * motion.w * select(1.0, -1.0, scale.x * scale.z < 0.0);
            let packed = pack_rotation(quat_mul(rotation, vec4(0.0, sin(half_turn), 0.0, cos(half_turn))));
            (*record).rotation_low = packed.x;
            (*record).rotation_high = packed.y;
        }
    }
    // A member with a bad velocity is hidden, and is still in its place once that is mended.
    if is_finite(travel) {
        (*record).position = add_without_bias((*record).position, travel);
    }
}

// Far from the origin an `f32` is too coarse for one frame's travel, and rounding to the nearest
// would err the same way on every frame. This rounds up on just the right share of them.
fn add_without_bias(position: vec3<f32>, travel: vec3<f32>) -> vec3<f32> {
    let leading_power = bitcast<vec3<f32>>(bitcast<vec3<u32>>(position) & vec3(FLOAT_EXPONENT_MASK));
    // The distance from one `f32` to the next, which has 23 bits after its leading one.
    let gap = max(leading_power, vec3(1.0)) * exp2(-23.0);
    return position + floor(travel / gap + crowd.dither) * gap;
}
