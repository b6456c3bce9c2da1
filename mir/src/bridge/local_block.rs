//! `localstackalloc` gives local objects places in one block, and may then reach one through another.

use rustc_hash::FxHashMap;

use super::{Bridge, Result, flaw};
use crate::{Function, Problem, StackObject, StackRef};

/// The block, which lies anywhere.
#[derive(Debug)]
#[non_exhaustive]
pub struct LocalBlock {
    /// In bytes.
    pub size: u64,
    /// From its lowest address, for each of the original's objects that is in it.
    pub offsets: FxHashMap<StackRef, i64>,
}

/// Fails if two of the objects that start at these offsets have a byte in common.
pub(super) fn check_apart(mut objects: Vec<(i64, &StackObject)>) -> Result {
    objects.retain(|(_, object)| object.size > 0);
    objects.sort_by_key(|(offset, _)| *offset);
    let end = |(offset, object): &(i64, &StackObject)| offset.saturating_add_unsigned(object.size);
    // The furthest so far of the function's own objects, and of the caller's. Only the caller's may overlap.
    let mut furthest: [Option<(i64, &StackObject)>; 2] = [None; 2];
    for next @ (offset, object) in objects {
        let mut rivals = furthest[..2 - usize::from(object.id.is_fixed)].iter().flatten();
        if let Some((_, earlier)) = rivals.find(|own| end(own) > offset) {
            return flaw(Problem::OverlappingObjects([earlier.id, object.id]));
        }
        let own = &mut furthest[usize::from(object.id.is_fixed)];
        *own = own.filter(|own| end(own) > end(&next)).or(Some(next));
    }
    Ok(())
}

pub(super) fn is_aligned(offset: i64, object: &StackObject) -> bool {
    offset.unsigned_abs().is_multiple_of(object.alignment.max(1))
}

impl Bridge<'_> {
    pub(super) fn lay_out_local_block(&mut self) -> Result {
        let has_block = |side: &Function| {
            side.attribute("stack").is_some_and(|own| own.contains("local-offset"))
        };
        let [original, result] = self.sides();
        if has_block(original) || !has_block(result) {
            return Ok(());
        }
        let frame = result.frame();
        let placed: Vec<_> =
            frame.objects.iter().filter_map(|own| Some((own.local_offset?, own))).collect();
        let size = frame.local_frame_size;
        let fits = |(offset, object): &&(i64, &StackObject)| {
            is_aligned(*offset, object)
                && offset.saturating_add_unsigned(object.size) <= 0
                && offset.unsigned_abs() <= size
        };
        if let Some((_, object)) = placed.iter().find(|own| !fits(own)) {
            return flaw(Problem::MisplacedObject(object.id));
        }
        check_apart(placed.clone())?;
        let mut plain = result.clone();
        plain.forget("stack", |key| key == "local-offset");
        let partners = plain.stack_partners(original);
        let offset = |(offset, object): (i64, &StackObject)| {
            Some((*partners.get(&object.id)?, offset.wrapping_add_unsigned(size)))
        };
        let named = |side: &Function| {
            let users = side.instructions().filter(|own| !own.is_debug());
            let users = users.filter(|own| own.operands.iter().any(|own| own.is_stack_object()));
            users.map(|own| own.opcode).collect::<Vec<_>>()
        };
        if named(original) != named(result) {
            let offsets = placed.into_iter().filter_map(offset).collect();
            self.local_block = Some(LocalBlock { size, offsets });
        }
        self.functions[1] = std::borrow::Cow::Owned(plain);
        for side in &mut self.functions {
            side.to_mut().forget("frameInfo", |key| key == "localFrameSize");
        }
        Ok(())
    }
}
