// Writes the fields that the CPU has changed, and leaves the others as the GPU has them. A thread
// has one patch. This is the twin of the patches in `layout/member.rs`.

const BINDING_MEMBER_PATCHES: u32 = 24u;

@group(0) @binding(BINDING_MEMBER_PATCHES) var<storage> member_patches: array<MemberPatch>;

struct MemberPatch {
    record: MemberRecord,
    extras: MemberExtras,
    index: u32,
    fields: u32,
}

const FIELD_POSITION: u32 = 0x1u;
const FIELD_ROTATION: u32 = 0x2u;
const FIELD_SCALE: u32 = 0x4u;
const FIELD_VELOCITY: u32 = 0x8u;
const FIELD_PLAYBACK: u32 = 0x10u;
const FIELD_NEW_FADE: u32 = 0x20u;
const FIELD_COLOR: u32 = 0x40u;
const FIELD_FLASH: u32 = 0x80u;
const FIELD_TAG: u32 = 0x100u;
const FIELD_VARIANT: u32 = 0x200u;
const FIELD_HIDDEN: u32 = 0x400u;
const FIELD_WHOLE_RECORD: u32 = 0x800u;
const FIELD_MACHINE: u32 = 0x1000u;

@compute @workgroup_size(WORKGROUP_SIZE)
fn patch_members(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var number = id.x; number < arrayLength(&member_patches); number += groups.x * WORKGROUP_SIZE) {
        let change = member_patches[number];
        let index = change.index - crowd.first_member;
        if has_flag(change.fields, FIELD_WHOLE_RECORD) {
            store_record(index, change.record);
            store_extras(index, change.extras);
        } else {
            let record = load_record(index);
            store_extras(index, patched_extras(record.clock, load_extras(index), change));
            store_record(index, patched_record(record, change));
        }
    }
}

fn patched_record(old: MemberRecord, change: MemberPatch) -> MemberRecord {
    let source = change.record;
    let fields = change.fields;
    var record = old;
    record.position = select(old.position, source.position, has_flag(fields, FIELD_POSITION));
    record.rotation_low = select(old.rotation_low, source.rotation_low, has_flag(fields, FIELD_ROTATION));
    record.rotation_high = select(old.rotation_high, source.rotation_high, has_flag(fields, FIELD_ROTATION));
    record.scale = select(old.scale, source.scale, has_flag(fields, FIELD_SCALE));
    record.velocity = select(old.velocity, source.velocity, has_flag(fields, FIELD_VELOCITY));
    record.color = select(old.color, source.color, has_flag(fields, FIELD_COLOR));

    var mask = select(0u, MEMBER_VARIANT_MASK, has_flag(fields, FIELD_VARIANT));
    mask |= select(0u, MEMBER_HIDDEN, has_flag(fields, FIELD_HIDDEN));
    if has_flag(fields, FIELD_PLAYBACK) {
        record.clock = source.clock;
        mask |= MEMBER_PLAYBACK_MASK;
    }
    record.clock.flags = with_bits(old.clock.flags, source.clock.flags, mask);

    // A change to a clip that has just finished must not keep the CPU from hearing of that.
    let is_same_clip = clock_clip(record.clock) == clock_clip(old.clock);
    if has_flag(record.clock.flags, MEMBER_FINISHED) && is_same_clip && !is_finish_reported(old.clock) {
        record.clock.flags |= MEMBER_UNREPORTED;
    }
    return record;
}

fn patched_extras(old_clock: MemberClock, old: MemberExtras, change: MemberPatch) -> MemberExtras {
    let source = change.extras;
    var extras = old;
    if has_flag(change.fields, FIELD_PLAYBACK) {
        extras = source;
    }
    if has_flag(change.fields, FIELD_NEW_FADE) {
        let easing = clock_easing(source.outgoing);
        let shown = clock_to_fade_from(old_clock, old, easing);
        if can_fade_from(shown) {
            extras.outgoing = shown;
        }
    }
    extras.flash = select(old.flash, source.flash, has_flag(change.fields, FIELD_FLASH));
    extras.tag = select(old.tag, source.tag, has_flag(change.fields, FIELD_TAG));
    return extras;
}
