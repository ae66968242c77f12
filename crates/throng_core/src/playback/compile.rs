//! Turns playback state into a [`Program`].

use std::sync::Arc;

use glam::Affine3A;

use super::Playback;
use super::entry::Entry;
use super::layer::{Additive, LayerState};
use super::ramp::Ramp;
use crate::model::Model;
use crate::program::{Action, Operand, PoseKind, Program};

/// Which pose of the playback is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum View {
    /// The one to show.
    Whole,
    /// The one that root motion is measured in, which leaves out additive layers.
    Moving,
    /// The same, with every clip at time 0.
    Starting,
}

impl Playback {
    /// Describes this moment's pose, for a character whose own space is at `world_from_character`.
    /// `None` until a model is bound.
    #[inline]
    pub fn program(&self, world_from_character: Affine3A) -> Option<Program<'_>> {
        let mut program = Program::rest(self.model.as_deref()?);
        self.fill(&mut program, world_from_character);
        Some(program)
    }

    /// [`Self::program`] in place, for a rest program of the bound model. A program is large to move.
    #[inline]
    pub(crate) fn fill<'a>(&'a self, program: &mut Program<'a>, world_from_character: Affine3A) {
        let model = program.model;
        program.world_from_model = world_from_character;
        // Most of a crowd plays one clip, and has no need of the walk over layers and fades.
        if let (Some(_), Some(entry)) = (self.sole_clip(), &self.base.current) {
            return push_mix(entry, entry.playhead.phase(), program);
        }
        self.push_ops(program, View::Whole);
        if let Some(extras) = &self.extras {
            if let Some(root) = &extras.root {
                program.world_from_model =
                    world_from_character * root.character_from_model(self, model);
            }
            if !extras.steers.is_empty() {
                let world_from_model = program.world_from_model;
                program.steering.extend(super::steering::compile(
                    &extras.steers,
                    model,
                    world_from_model,
                ));
            }
        }
    }

    pub(super) fn compile<'a>(&'a self, model: &'a Model, view: View) -> Program<'a> {
        let mut program = Program::rest(model);
        self.push_ops(&mut program, view);
        program
    }

    #[inline]
    fn push_ops<'a>(&'a self, program: &mut Program<'a>, view: View) {
        if let Some(ops) = self.graph() {
            return super::graph::compile(ops, program);
        }
        for layer in self.layers() {
            let (weight, mask) = (
                layer.presence.value() * layer.weight(),
                layer.mask_weights(),
            );
            let is_additive = layer.additive().is_some();
            if weight == 0.0 || layer.current.is_none() || (is_additive && view != View::Whole) {
                continue;
            }
            let hides_all_below = weight == 1.0 && mask.is_none() && !is_additive;
            if hides_all_below {
                program.ops.clear();
            } else if program.ops.is_empty() {
                program.push(Operand::Rest);
            }
            layer.push_entries(layer.entries(), program, view);
            if !hides_all_below {
                program.apply(
                    if is_additive {
                        Action::Add
                    } else {
                        Action::Blend
                    },
                    Operand::Top,
                    weight,
                    mask,
                );
            }
        }
    }
}

impl LayerState {
    /// Pushes one pose: the entries, each faded over those before it.
    #[inline]
    fn push_entries<'a>(
        &self,
        entries: impl Iterator<Item = &'a Entry>,
        program: &mut Program<'a>,
        view: View,
    ) {
        for (index, entry) in entries.enumerate() {
            self.push_entry(entry, program, view);
            if index > 0 {
                program.apply(Action::Blend, Operand::Top, entry.fade.value(), None);
            }
        }
    }

    #[inline]
    fn push_entry<'a>(&self, entry: &'a Entry, program: &mut Program<'a>, view: View) {
        if let Some(pose) = &entry.frozen {
            return program.push(Operand::Frozen(pose));
        }
        push_mix(
            entry,
            if view == View::Starting {
                0.0
            } else {
                entry.playhead.phase()
            },
            program,
        );
        let Some((reference, clip)) = self.additive() else {
            return;
        };
        match reference {
            Additive::FirstFrame => push_mix(entry, 0.0, program),
            Additive::RestPose => program.push(Operand::Rest),
            Additive::Clip(_, time) => program.push(Operand::clip(program.model, *clip, *time)),
        }
        program.apply(Action::Subtract, Operand::Top, 1.0, None);
    }

    /// Replaces the two oldest entries with the pose that they make now. However often fades are
    /// interrupted, the program then stays short and the pose does not jump.
    pub(super) fn freeze_oldest(&mut self, model: &Model) {
        let mut program = Program::rest(model);
        self.push_entries(self.fading[..2].iter(), &mut program, View::Whole);
        let kind = match self.additive() {
            Some(_) => PoseKind::Difference,
            None => PoseKind::Absolute,
        };
        let pose = program.freeze(kind);
        drop(program);
        self.fading.remove(0);
        self.fading[0].frozen = Some(Arc::new(pose));
        self.fading[0].fade = Ramp::at(1.0);
    }
}

#[inline]
fn push_mix(entry: &Entry, phase: f64, program: &mut Program) {
    let (model, mut so_far) = (program.model, 0.0);
    for &(clip, weight) in &entry.mix {
        let time = phase * f64::from(model.clips()[clip as usize].duration());
        let action = if so_far == 0.0 {
            Action::Push
        } else {
            Action::Blend
        };
        so_far += weight;
        program.apply(
            action,
            Operand::clip(model, clip as usize, time as f32),
            weight / so_far,
            None,
        );
    }
}
