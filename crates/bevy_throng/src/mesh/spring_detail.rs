//! Starts each frame of spring bones, and fades them out with their character's size on screen.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use throng_gpu::Stage;

use super::frame_budget::BudgetFactor;
use super::lod::{
    DetailSettings, FullDetail, LodCameras, choose_spring_weight, pixels_per_model_unit,
};
use crate::character::LoadedModel;
use crate::log_once::LogOnce;
use crate::pose::{GpuStatus, SpringCells, SpringFrame, SpringMotion, Wind};
use crate::schedule::large_batches;
use crate::timing::Timeline;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct SwingingCharacter {
    motion: &'static mut SpringMotion,
    loaded: &'static LoadedModel,
    transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    has_full_detail: Has<FullDetail>,
}

pub(super) fn begin_spring_frame(
    mut characters: Query<SwingingCharacter>,
    cameras: LodCameras,
    settings: Res<DetailSettings>,
    budget: Res<BudgetFactor>,
    cells: Res<SpringCells>,
    wind: Res<Wind>,
    gpu: Res<GpuStatus>,
    time: Res<Time>,
    log: Res<LogOnce>,
    timeline: Res<Timeline>,
) {
    if characters.is_empty() {
        return;
    }
    let _span = timeline.span(Stage::Cull);
    let cameras = cameras.gather();
    let spring_pixels = settings.spring_pixels * budget.factor;
    let frame = SpringFrame {
        seconds: time.delta_secs(),
        wind: wind.0,
        generation: gpu.palette_generation(),
        cells: &cells,
        log: &log,
    };

    let begin_frame = |mut character: SwingingCharacterItem| {
        let Some(model) = &character.loaded.model else {
            return;
        };
        let place = character.transform.affine();
        let size = model.rig().size();
        let weight = if character.has_full_detail {
            1.0
        } else {
            let centre = model.rig().rest_bounds().centre().into();
            let pixels =
                pixels_per_model_unit(&cameras, character.layers, &place, centre, 0.5 * size);
            choose_spring_weight(size * pixels, spring_pixels)
        };
        character.motion.begin_frame(&frame, &place, size, weight);
    };
    let in_parallel = characters.par_iter_mut().batching_strategy(large_batches());
    in_parallel.for_each(begin_frame);
}
