//! Erases copies whose results nothing reads.

use copyproof_mir::analysis::Footprint;

use super::Mechanism;
use super::body::Body;
use super::context::Context;

/// An erased copy keeps nothing alive, so one walk removes a whole chain.
pub(super) fn erase_unread(body: &mut Body, context: &Context) {
    let mut live = body.boundary.live_out;
    for at in body.indices().rev() {
        let Some(instruction) = body.get(at) else { continue };
        let is_copy = context.as_copy(instruction).is_some();
        if is_copy && !Footprint::of(instruction).defs.intersects(live) {
            context.counts.fire(Mechanism::EraseDead);
            body.erase(at);
        } else {
            live = context.live_before(instruction, live);
        }
    }
}
