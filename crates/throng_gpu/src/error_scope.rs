//! Learns at once whether wgpu has objected to a call, without waiting for a future.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

/// Closes a scope, and returns the first error that it caught.
///
/// A browser answers only after the frame is over, so there this always returns `None`.
pub fn caught_error(scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
    match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(error) => error,
        Poll::Pending => None,
    }
}
