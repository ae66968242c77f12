//! Times the CPU evaluator, from playback state to palettes.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use throng_benches::{FRAME, median_ms};
use throng_core::Evaluator;

use crate::{Arguments, Figures, Member, WARM_UP_FRAMES};

pub(crate) fn measure(crowd: &mut [Member], arguments: &Arguments, hand: usize) -> Figures {
    let shares: Vec<_> = crowd
        .chunks_mut(crowd.len().div_ceil(arguments.threads as usize))
        .collect();
    let (threads, barrier) = (shares.len(), &Barrier::new(shares.len()));
    let times: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = shares
            .into_iter()
            .map(|share| scope.spawn(move || run_frames(share, arguments.frames, barrier)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join())
            .collect()
    });
    // A frame lasts from its first thread's start to its last thread's end.
    let frames = (0..arguments.frames as usize).filter_map(|frame| {
        let spans = times.iter().map(|spans| spans[frame]);
        Some(spans.clone().map(|span| span.1).max()? - spans.map(|span| span.0).min()?)
    });
    let queries = (0..50).map(|_| time_queries(crowd, hand));
    Figures {
        device: format!("{threads} CPU threads"),
        ms: median_ms(frames).unwrap_or(f64::NAN),
        query_ns: median_ms(queries).map(|ms| ms * 1e6 / crowd.len() as f64),
        ..Figures::default()
    }
}

fn run_frames(share: &mut [Member], frames: u32, barrier: &Barrier) -> Vec<(Instant, Instant)> {
    let (mut evaluator, mut palettes) = (Evaluator::default(), Vec::new());
    let frame = |_| {
        for (playback, _) in &mut *share {
            playback.advance(FRAME);
            playback.drain_notices().for_each(drop);
        }
        palettes.clear();
        barrier.wait();
        let start = Instant::now();
        for (playback, place) in &*share {
            if let Some(program) = playback.program(*place) {
                evaluator.evaluate(&program).append_palette(&mut palettes);
            }
        }
        black_box(&palettes);
        (start, Instant::now())
    };
    (0..WARM_UP_FRAMES + frames)
        .map(frame)
        .collect::<Vec<_>>()
        .split_off(WARM_UP_FRAMES as usize)
}

fn time_queries(crowd: &[Member], hand: usize) -> Duration {
    let start = Instant::now();
    for (playback, place) in crowd {
        black_box(
            playback
                .program(*place)
                .map(|program| program.world_from_joint(black_box(hand))),
        );
    }
    start.elapsed()
}
