//! What a running program has used, as far as Linux's `/proc` tells, and what we may use ourselves.

use std::process::Child;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

/// Leaves Unicorn out if a limit such as `ulimit -v` has no room for it on so many threads. The result is then
/// the bytes that it would take.
pub fn fit_address_space(threads: usize) -> Option<u64> {
    // A thread has up to two engines of 1 GiB, and its stack and heap. The allocator reserves 1 GiB at a time.
    let needed = ((5 << 29) * threads as u64) + (2 << 30);
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    let is_tight =
        copyproof_oracle::HAS_UNICORN && limits.into_iter().flatten().any(|limit| limit < needed);
    is_tight.then(copyproof_oracle::leave_unicorn_out).map(|()| needed)
}

/// `None` if it is waiting for anything but a processor, or the system doesn't tell.
pub(super) fn processor_time_if_runnable(child: &Child) -> Option<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.strip_prefix("R ")?.split(' ').skip(10);
    let mut ticks = || fields.next()?.parse::<u32>().ok();
    Some(TICK * ticks()? + TICK * ticks()?)
}

/// The bytes that `child` and its descendants hold, apart from the files that they map.
///
/// A limit on address space would be simpler, but no sanitizer build of llc starts under one.
pub(super) fn memory(child: &Child) -> u64 {
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let (mut pending, mut pages) = (vec![child.id()], 0);
    while let Some(id) = pending.pop() {
        let sizes = read(format!("/proc/{id}/statm"));
        let size = |place| sizes.split(' ').nth(place).and_then(|n| n.parse().ok()).unwrap_or(0u64);
        pages += size(1).saturating_sub(size(2));
        let children = read(format!("/proc/{id}/task/{id}/children"));
        pending.extend(children.split_whitespace().filter_map(|id| id.parse::<u32>().ok()));
    }
    pages * rustix::param::page_size() as u64
}
