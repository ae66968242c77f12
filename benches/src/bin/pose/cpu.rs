//! Times the CPU evaluator, from playback state to palettes.
//!
//! Each thread poses its own chunk of the crowd. Advancing the clips is not timed.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::time::{Duration, Instant};

use throng_benches::median_ms;
use throng_core::Evaluator;

use crate::arguments::Arguments;
use crate::crowd::{Member, WARM_UP_FRAMES};
use crate::figures::Figures;
use crate::queries::measure_queries;

/// The exit status that Rust gives a program whose main thread panics.
const PANIC_STATUS: i32 = 101;

/// When one thread started and finished posing its chunk, in one frame.
struct Span {
    start: Instant,
    end: Instant,
}

pub(crate) fn measure(
    crowd: &mut [Member],
    arguments: &Arguments,
    queried_joint: usize,
) -> Figures {
    // A small crowd can make fewer chunks than the threads that were asked for.
    let chunk_size = crowd.len().div_ceil(arguments.threads as usize);
    let chunks: Vec<&mut [Member]> = crowd.chunks_mut(chunk_size).collect();
    let thread_count = chunks.len();
    let spans_by_thread = run_threads(chunks, arguments.frames);
    let frame_times =
        (0..arguments.frames as usize).filter_map(|frame| frame_time(&spans_by_thread, frame));

    Figures {
        device: format!("{thread_count} CPU threads"),
        ms: median_ms(frame_times).unwrap_or(f64::NAN),
        ..measure_queries(crowd, queried_joint)
    }
}

/// Runs a thread for each chunk. Returns each thread's span in each timed frame.
fn run_threads(chunks: Vec<&mut [Member]>, frames: u32) -> Vec<Vec<Span>> {
    let barrier = &Barrier::new(chunks.len());
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for chunk in chunks {
            threads.push(scope.spawn(move || run_frames_or_exit(chunk, frames, barrier)));
        }
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a panic ends the process"))
            .collect()
    })
}

/// Ends the process if [`run_frames`] panics. The other threads would otherwise wait for this one
/// at the barrier for ever.
fn run_frames_or_exit(chunk: &mut [Member], frames: u32, barrier: &Barrier) -> Vec<Span> {
    match catch_unwind(AssertUnwindSafe(|| run_frames(chunk, frames, barrier))) {
        Ok(spans) => spans,
        // The panic's message has been printed already.
        Err(_) => std::process::exit(PANIC_STATUS),
    }
}

/// The work of one thread. The barrier makes all threads start each frame's posing together.
fn run_frames(chunk: &mut [Member], frames: u32, barrier: &Barrier) -> Vec<Span> {
    let mut evaluator = Evaluator::default();
    let mut palettes = Vec::new();
    let mut spans = Vec::with_capacity(frames as usize);
    for frame in 0..WARM_UP_FRAMES + frames {
        for member in chunk.iter_mut() {
            member.advance();
        }
        palettes.clear();
        barrier.wait();

        let start = Instant::now();
        for member in chunk.iter_mut() {
            let Some(program) = member.playback.program(member.world_from_model) else {
                continue;
            };
            let pose = match &mut member.springs {
                Some(springs) => {
                    let step = springs.next_step(&member.world_from_model);
                    evaluator.evaluate_with_springs(
                        &program,
                        &springs.rig,
                        &step,
                        &mut springs.cpu_state,
                    )
                }
                None => evaluator.evaluate(&program),
            };
            pose.append_palette(&mut palettes);
        }
        black_box(&palettes);
        let end = Instant::now();

        if frame >= WARM_UP_FRAMES {
            spans.push(Span { start, end });
        }
    }
    spans
}

/// A frame lasts from its first thread's start to its last thread's end.
fn frame_time(spans_by_thread: &[Vec<Span>], frame: usize) -> Option<Duration> {
    let spans = spans_by_thread.iter().map(|spans| &spans[frame]);
    let first_start = spans.clone().map(|span| span.start).min()?;
    let last_end = spans.map(|span| span.end).max()?;
    Some(last_end - first_start)
}
