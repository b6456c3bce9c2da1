//! NEON's structure loads and stores, and its table lookups. Poison stays in its lane.

use super::{Datum, Machine};
use crate::instruction::Instruction;

impl Machine<'_> {
    /// `name` is such as `ld2lane`, `st1x3` or `tbx4`.
    pub(super) fn neon(
        &mut self,
        name: &str,
        call: &Instruction,
        inputs: &[Datum],
    ) -> Option<Datum> {
        if name.starts_with("tbl") || name.starts_with("tbx") {
            return look_up(name.starts_with("tbx"), inputs);
        }
        let (direction, digit, form) = (name.get(..2)?, name.get(2..3)?, name.get(3..)?);
        let count: usize = form.strip_prefix('x').unwrap_or(digit).parse().ok()?;
        let vector = match direction {
            "ld" => call.ty.member(0)?,
            "st" => &call.operands.first()?.ty,
            _ => return None,
        };
        let (lane_type, lanes, start) =
            (vector.scalar(), vector.count()?, inputs.last()?.bits()? as u64);
        let chosen = match form {
            "lane" => Some(inputs.get(count)?.bits()? as usize),
            _ => None,
        };
        // Where a lane of a member is in memory, unless it is left alone.
        let address = |member: usize, lane: usize| {
            let element = match form {
                "" => lane * count + member,
                "lane" if Some(lane) != chosen => return None,
                "lane" | "r" => member,
                _ => member * lanes + lane,
            };
            Some(start.wrapping_add(lane_type.size() * element as u64))
        };
        let mut members = Vec::new();
        for member in 0..count {
            let given = |lane: usize| inputs.get(member)?.members().get(lane);
            let mut transfer = |lane| match (address(member, lane), direction) {
                (Some(address), "ld") => self.memory.load(lane_type, address),
                (Some(address), _) => {
                    self.memory.store(lane_type, given(lane)?, address).map(|()| Datum::Poison)
                }
                (None, _) => given(lane).cloned(),
            };
            members.push(Datum::Members((0..lanes).map(&mut transfer).collect::<Option<_>>()?));
        }
        Some(Datum::Members(members))
    }
}

/// An index beyond the table gives zero, or with `keeps` the lane of the first input.
fn look_up(keeps: bool, inputs: &[Datum]) -> Option<Datum> {
    let (indices, before) = inputs.split_last()?;
    let table: Vec<_> = before.iter().skip(keeps.into()).flat_map(Datum::members).collect();
    let lane =
        |(lane, index): (usize, &Datum)| match index.bits().map(|own| table.get(own as usize)) {
            None => Some(Datum::Poison),
            Some(Some(found)) => Some((*found).clone()),
            Some(None) if keeps => before.first()?.members().get(lane).cloned(),
            Some(None) => Some(Datum::Bits(0)),
        };
    indices.members().iter().enumerate().map(lane).collect::<Option<_>>().map(Datum::Members)
}
