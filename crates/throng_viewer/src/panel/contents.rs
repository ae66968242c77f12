//! What the panel lists, from top to bottom.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng::{Model, Parameter};
use throng_core::backend;

use super::actions::Action;
use super::sliders::Slider;
use super::widgets::{Panel, button, heading, line, slider, warning};
use crate::arguments::Guide;
use crate::characters::{Loaded, MainCharacter, Ready};
use crate::choices::{Choices, Playing};
use crate::files::Files;
use crate::messages::Messages;

const COUNTS: [usize; 5] = [1, 100, 1_000, 10_000, 100_000];
/// With more, the sections below them are likely to be out of the window.
const MAX_CLIPS_IN_VIEW: usize = 30;
const GUIDES: [(&str, Guide); 3] = [
    ("Skeleton", Guide::Skeleton),
    ("Bounds", Guide::Bounds),
    ("Hit shapes", Guide::HitShapes),
];

/// On the line that names the state machine's state.
#[derive(Component)]
pub struct StateLine;

/// It waits while a slider is dragged, since a new slider would not be held.
pub fn is_outdated(
    choices: Res<Choices>,
    files: Res<Files>,
    messages: Res<Messages>,
    backend: Res<DefaultBackend>,
    newly_ready: Query<(), Changed<Ready>>,
    sliders: Query<&Interaction, With<Slider>>,
    mut is_due: Local<bool>,
) -> bool {
    *is_due |= choices.is_changed() || files.is_changed() || messages.is_changed();
    *is_due |= backend.is_changed() || !newly_ready.is_empty();
    let is_dragging = sliders
        .iter()
        .any(|&interaction| interaction == Interaction::Pressed);
    if is_dragging {
        return false;
    }
    std::mem::take(&mut *is_due)
}

pub fn rebuild(
    panel: Single<Entity, With<Panel>>,
    main: Option<Single<&Animator, With<MainCharacter>>>,
    loaded: Loaded,
    choices: Res<Choices>,
    messages: Res<Messages>,
    backend: Res<DefaultBackend>,
    mut commands: Commands,
) {
    let mut panel = commands.entity(*panel);
    panel.despawn_children().with_children(|list| {
        match &loaded.files.character {
            Some(file) => list.spawn(line(file.name())),
            None => list.spawn(line(
                "Drop a .glb, .gltf, .vrm or .fbx file on this window.",
            )),
        };
        for message in messages.iter() {
            list.spawn(warning(message));
        }
        let (Some(asset), Some(animator)) = (loaded.character(), main) else {
            if loaded.files.character.is_some() && messages.iter().next().is_none() {
                list.spawn(line("Loading..."));
            }
            return;
        };
        let mut lister = Lister {
            list,
            asset,
            animator: &animator,
            choices: &choices,
        };
        lister.summary();
        lister.clips();
        lister.crowd(backend.0);
        lister.looks();
        lister.machine(&loaded.files);
        lister.library(&loaded);
    });
}

/// Each method adds one section.
struct Lister<'a, 'w> {
    list: &'a mut ChildSpawnerCommands<'w>,
    asset: &'a CharacterAsset,
    animator: &'a Animator,
    choices: &'a Choices,
}

impl Lister<'_, '_> {
    fn add_button(&mut self, label: impl Into<String>, is_on: bool, action: Action) {
        self.list.spawn(button(label, is_on, action));
    }

    fn add_play_button(&mut self, label: impl Into<String>, playing: Playing) {
        self.add_button(
            label,
            self.choices.playing == playing,
            Action::Play(playing),
        );
    }

    fn summary(&mut self) {
        let rig = self.asset.model().rig();
        let [width, height, depth] = rig.rest_bounds().size().to_array();
        let bones = rig.joints().len();
        self.list.spawn(line(format!(
            "{bones} bones, {width:.2} x {height:.2} x {depth:.2} m"
        )));
    }

    fn clips(&mut self) {
        let Some(model) = self.animator.model() else {
            return;
        };
        let clip_count = model.clips().len();
        let title = match clip_count {
            0 => "No clips",
            1..=MAX_CLIPS_IN_VIEW => "Clips",
            _ => "Clips (scroll down for the other controls)",
        };
        self.list.spawn(heading(title));
        if clip_count == 0 {
            return;
        }

        let label = if self.choices.is_paused {
            "Play"
        } else {
            "Pause"
        };
        self.add_button(label, false, Action::TogglePause);
        self.add_play_button("Rest pose", Playing::RestPose);
        self.list.spawn(slider(Slider::Time));

        let own_count = self.asset.model().clips().len();
        for (index, clip) in model.clips().iter().enumerate() {
            if index == own_count {
                self.list.spawn(heading("Added clips"));
            }
            self.add_play_button(clip.name(), Playing::clip_at(index, model));
        }
    }

    fn looks(&mut self) {
        self.list.spawn(heading("Show"));
        for (label, guide) in GUIDES {
            self.add_button(
                label,
                self.choices.guides.contains(&guide),
                Action::ToggleGuide(guide),
            );
        }

        self.list.spawn(heading("Parts"));
        for name in self.asset.part_names() {
            let is_shown = !self.choices.hidden_parts.contains(name);
            self.add_button(name, is_shown, Action::TogglePart(name.into()));
        }

        if self.choices.count == 1 {
            self.list.spawn(heading("Levels of detail, by triangles"));
            for (level, triangles) in self.asset.triangles().enumerate() {
                self.add_button(
                    triangles.to_string(),
                    level == self.choices.level,
                    Action::SetLevel(level),
                );
            }
        }
    }

    fn crowd(&mut self, backend: AnimationBackend) {
        self.list.spawn(heading("Crowd"));
        for count in COUNTS {
            self.add_button(
                count.to_string(),
                count == self.choices.count,
                Action::SetCount(count),
            );
        }
        let label = match backend {
            AnimationBackend::Gpu => "Switch to the CPU",
            _ => "Switch to the GPU",
        };
        self.add_button(label, false, Action::ToggleBackend);
    }

    fn machine(&mut self, files: &Files) {
        self.list.spawn(heading("State machine"));
        let Some(file) = &files.machine else {
            self.list.spawn(line("Drop a .machine.ron file to run it."));
            return;
        };
        self.add_play_button(file.name(), Playing::Machine);
        let Some((_layer, machine)) = self.animator.machines().next() else {
            return;
        };
        self.list.spawn((StateLine, line("")));
        for (name, start_value) in machine.parameters() {
            let set_to = |value: Parameter| Action::SetParameter(name.into(), value);
            match self.animator.parameter(name).unwrap_or(start_value) {
                Parameter::Bool(is_set) => {
                    self.add_button(name, is_set, set_to(Parameter::Bool(!is_set)));
                }
                Parameter::Trigger(_) => {
                    self.add_button(name, false, set_to(Parameter::Trigger(true)));
                }
                _ => {
                    let number = Slider::for_parameter(machine, name);
                    self.list.spawn(slider(number));
                }
            }
        }
    }

    fn library(&mut self, loaded: &Loaded) {
        let choices = self.choices;
        self.list.spawn(heading("Clips from another file"));
        let label = if choices.awaits_clips {
            "Now drop the file"
        } else {
            "Add from a file"
        };
        self.add_button(label, choices.awaits_clips, Action::AwaitClips);
        let Some(file) = &loaded.files.clips else {
            return;
        };
        self.add_button(format!("Close {}", file.name()), false, Action::CloseClips);
        self.add_button(
            "Retarget",
            choices.borrowing.retargets,
            Action::ToggleRetargeting,
        );
        self.add_button("Mirror", choices.borrowing.mirrors, Action::ToggleMirroring);
        self.add_button("Bone map", choices.shows_bone_map, Action::ToggleBoneMap);
        if let Some(library) = loaded.library().filter(|_| choices.shows_bone_map) {
            self.bone_map(library.model());
        }
    }

    fn bone_map(&mut self, library: &Model) {
        let model = self.asset.model();
        let options = self.choices.borrowing.options_for(library);
        // If the files cannot be matched, the messages say why.
        let followed = backend::followed_joints(model, library, &options).unwrap_or_default();
        let mut rows = Vec::new();
        for (joint, source) in model.rig().joints().iter().zip(followed) {
            let source_name =
                source.map_or("(at rest)", |source| &library.rig().joints()[source].name);
            rows.push(format!("{} <- {source_name}", joint.name));
        }
        self.list.spawn(line(rows.join("\n")));
    }
}

pub fn show_status(
    main: Single<&Animator, With<MainCharacter>>,
    mut line: Single<&mut Text, With<StateLine>>,
) {
    let state = main.state().unwrap_or_default();
    line.set_if_neq(Text(format!("State: {state}")));
}
