//! Times the kernel with GPU timestamps, beside one that only writes the same bytes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_benches::{FRAME, Outcome, median_ms};
use throng_core::Model;
use throng_gpu::transfer::Readback;
use throng_gpu::{
    BoneRows, BoneSlot, GpuSpan, GpuTimer, Headless, Outputs, PaletteSlot, PoseList, Stage, Targets,
};

use crate::floor::Floor;
use crate::{Arguments, Figures, Member, WARM_UP_FRAMES};

pub(crate) fn measure(
    crowd: &mut [Member],
    model: &Arc<Model>,
    arguments: &Arguments,
    tracked: Option<usize>,
) -> Outcome<Figures> {
    let mut gpu = Headless::new()?;
    let mut timer = GpuTimer::new(&gpu.device, &gpu.queue);
    if !timer.is_timing() {
        return Err(format!("{} has no timestamps", gpu.adapter).into());
    }
    let binds = model.rig().binds().len();
    // Two, as in the plugin, so that a frame does not find its own last writes in the cache.
    let palettes = [
        gpu.matrix_buffer("throng/palettes/a", crowd.len() * binds)?,
        gpu.matrix_buffer("throng/palettes/b", crowd.len() * binds)?,
    ];
    let bones = gpu.matrix_buffer("throng/tracked_bones", crowd.len())?;
    let (mut list, mut readback, mut spans) = (
        PoseList::default(),
        Readback::new("throng/readback/bones"),
        Vec::new(),
    );
    let floors = palettes
        .each_ref()
        .map(|palettes| Floor::new(&gpu.device, palettes, crowd.len() * binds));
    let mut preparation = Duration::ZERO;

    for frame in 0..(WARM_UP_FRAMES + arguments.frames) as usize {
        let (palettes, floor) = (&palettes[frame % 2], &floors[1 - frame % 2]);
        keep_busy(&gpu, floor, preparation, &spans);
        let started = Instant::now();
        list.clear();
        for (index, (playback, place)) in crowd.iter_mut().enumerate() {
            playback.advance(FRAME);
            playback.drain_notices().for_each(drop);
            let tracked = tracked.map(|joint| (joint, BoneSlot(index as u32)));
            let mut outputs = Outputs::default();
            (outputs.palette, outputs.tracked) = (
                Some(PaletteSlot((index * binds) as u32)),
                tracked.as_slice(),
            );
            playback
                .program(*place)
                .inspect(|program| list.push(model, program, &outputs));
        }
        let mut targets = Targets::new(palettes);
        targets.tracked_bones = Some(&bones);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        gpu.kernel.upload(&mut encoder, &[&list], &targets)?;
        gpu.kernel.dispatch(&mut encoder, &targets, &mut timer);
        if tracked.is_some() {
            timer.copies(&mut encoder, Stage::Readback, |encoder| {
                readback.request(
                    &gpu.device,
                    encoder,
                    &[(&bones, 0..crowd.len() as u64 * BoneRows::BYTES)],
                    (),
                )
            });
        }
        timer.compute_pass(&mut encoder, Stage::Palette, None, |pass| {
            floor.dispatch(pass)
        });
        preparation = started.elapsed();
        finish_frame(&gpu, &mut timer, encoder, frame, &mut spans)?;
        readback.collect(|(), _| {});
    }

    let median = |stage| {
        median_ms(
            spans
                .iter()
                .filter(|span| span.stage == stage)
                .map(|span| span.duration),
        )
    };
    let ms = median(Stage::Evaluate).ok_or("no timestamps came back")?;
    Ok(Figures {
        device: gpu.adapter,
        ms,
        floor_ms: median(Stage::Palette),
        readback_ms: median(Stage::Readback),
        ..Figures::default()
    })
}

fn finish_frame(
    gpu: &Headless,
    timer: &mut GpuTimer,
    mut encoder: wgpu::CommandEncoder,
    frame: usize,
    all: &mut Vec<GpuSpan>,
) -> Outcome {
    timer.end_frame(&mut encoder, frame as u64);
    gpu.finish(encoder)?;
    timer.collect(|frame, spans| {
        all.extend(spans.into_iter().filter(|_| frame >= WARM_UP_FRAMES.into()))
    });
    Ok(())
}

/// A card that idles while the CPU prepares a frame lowers its clock several times over. In a game
/// it would be drawing, so it gets untimed work for about as long.
fn keep_busy(gpu: &Headless, floor: &Floor, time: Duration, spans: &[GpuSpan]) {
    let Some(once) = spans.iter().rfind(|span| span.stage == Stage::Palette) else {
        return;
    };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    (0..time.div_duration_f64(once.duration).min(500.0) as u32)
        .for_each(|_| floor.dispatch(&mut pass));
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
}
