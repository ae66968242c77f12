//! Medians of timings, which a rare slow frame does not move.

use std::time::Duration;

/// The middle value, or the mean of the middle two. `None` if there are no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    if values.is_empty() {
        return None;
    }
    values.sort_by(f64::total_cmp);
    let lower_middle = values[(values.len() - 1) / 2];
    let upper_middle = values[values.len() / 2];
    Some((lower_middle + upper_middle) * 0.5)
}

/// The median of some times, in milliseconds.
pub fn median_ms(times: impl IntoIterator<Item = Duration>) -> Option<f64> {
    median(times.into_iter().map(milliseconds))
}

/// A time in milliseconds, with its fraction.
pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
