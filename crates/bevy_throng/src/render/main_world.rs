//! The main world's end of the mailbox. It hands the render world's feedback to the folders that it
//! concerns, and at the end of a frame it gathers their output and sends it.

use bevy::diagnostic::FrameCount;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::utils::Parallel;

use super::feedback::Feedback;
use super::frame::Frame;
use super::mailbox::MainWorldEnd;
use super::stock_skins::StockSkins;
use crate::crowd::{CrowdInbox, MemberBudget, SentCrowds};
use crate::instanced::{InstancedFrame, PointSupport};
use crate::mesh::{Instancing, SkinAllocator, VisibleMeshes};
use crate::pose::{ArrivedBones, BoneSlots, GpuStatus, PoseOutput, ProbeResults, ThreadOutput};
use crate::schedule::{AdvanceSystems, EvaluateSystems, PrepareSystems};
use crate::timing::{ProfileSettings, RenderReports};

pub(super) fn build(app: &mut App, mailbox: MainWorldEnd) {
    app.insert_resource(mailbox);
    app.add_systems(
        PreUpdate,
        receive_feedback.in_set(AdvanceSystems::ReceiveFeedback),
    );
    app.add_systems(
        PostUpdate,
        (
            // With pipelined rendering, the last frame has usually been reported on by now.
            receive_feedback.in_set(PrepareSystems::ReceiveFeedback),
            send_frame.in_set(EvaluateSystems::SendFrame),
        ),
    );
}

fn receive_feedback(
    mailbox: Res<MainWorldEnd>,
    mut allocator: ResMut<SkinAllocator>,
    mut gpu: ResMut<GpuStatus>,
    mut instancing: ResMut<Instancing>,
    mut point_support: ResMut<PointSupport>,
    mut crowd_inbox: ResMut<CrowdInbox>,
    mut member_budget: ResMut<MemberBudget>,
    mut arrived_bones: ResMut<ArrivedBones>,
    mut probe_results: ResMut<ProbeResults>,
    mut reports: ResMut<RenderReports>,
) {
    for feedback in mailbox.take_feedback() {
        match feedback {
            Feedback::PaletteCapacity(capacity) => allocator.set_capacity(capacity),
            Feedback::PalettesLost => gpu.invalidate_palettes(),
            Feedback::KernelFailed(error) => {
                if gpu.has_kernel {
                    error!("Characters are animated on the CPU from now on, because {error}.");
                }
                gpu.has_kernel = false;
                instancing.set_if_neq(Instancing::Unavailable(
                    "the compute pass has failed".into(),
                ));
            }
            Feedback::InstancingFailed(error) => {
                if *instancing == Instancing::Available {
                    *instancing = Instancing::Unavailable(error.to_string());
                }
            }
            Feedback::PointsFailed(reason) => {
                if point_support.set_if_neq(PointSupport::Unavailable) {
                    warn!("Distant characters are drawn as meshes from now on, because {reason}.");
                }
            }
            Feedback::Crowd(reply) => crowd_inbox.0.push(reply),
            Feedback::Culled(counts) => member_budget.follow(&counts),
            Feedback::TrackedBones(bones) => arrived_bones.0 = Some(bones),
            Feedback::ProbeAnswered(result) => probe_results.0.push(result),
            Feedback::Measured(report) => reports.0.push(report),
        }
    }
}

fn send_frame(mailbox: Res<MainWorldEnd>, mut sources: FrameSources, mut gpu: ResMut<GpuStatus>) {
    let mut frame = mailbox.take_spare_frame().unwrap_or_default();
    sources.fill(&mut frame);
    let never_drawn = mailbox.send_frame(frame);
    // Posing believes that the buffers hold that frame's palettes.
    if never_drawn.is_some() {
        gpu.invalidate_palettes();
    }
}

/// Everything that a [`Frame`] is made from.
#[derive(SystemParam)]
struct FrameSources<'w, 's> {
    frame_count: Res<'w, FrameCount>,
    poses: ResMut<'w, PoseOutput>,
    visible_meshes: ResMut<'w, VisibleMeshes>,
    instanced: ResMut<'w, InstancedFrame>,
    crowds: ResMut<'w, SentCrowds>,
    allocator: Res<'w, SkinAllocator>,
    bone_slots: Res<'w, BoneSlots>,
    stock_skins: StockSkins<'w, 's>,
    profile: Res<'w, ProfileSettings>,
}

impl FrameSources<'_, '_> {
    /// Overwrites every field of `frame`.
    fn fill(&mut self, frame: &mut Frame) {
        frame.number = self.frame_count.0;
        swap_with_threads(&mut frame.poses, &mut self.poses.threads);
        frame.probe = self.poses.probe.take();
        std::mem::swap(&mut frame.visible, &mut self.visible_meshes);
        self.instanced.hand_over(&mut frame.instanced);
        frame.crowds = std::mem::take(&mut self.crowds.0);
        frame.palette_slot_end = self.allocator.slot_end();
        frame.bone_slot_end = self.bone_slots.end();
        frame.remaining_stock_skins = self.stock_skins.list_if_many_have_gone();
        frame.profile = *self.profile;
    }
}

/// Moves each thread's output into `outputs`, and gives the thread an old one to clear and reuse.
fn swap_with_threads(outputs: &mut Vec<ThreadOutput>, threads: &mut Parallel<ThreadOutput>) {
    outputs.resize_with(threads.iter_mut().count(), ThreadOutput::default);
    for (output, thread_output) in std::iter::zip(outputs, threads.iter_mut()) {
        std::mem::swap(output, thread_output);
    }
}
