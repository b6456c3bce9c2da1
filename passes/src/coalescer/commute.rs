//! Removes a copy by tying its source's def to another operand.
//!
//! ```text
//! %a = BSL %a, %b, %c           %b = BIF %b, %c, %a
//! %b = COPY %a           =>
//! use %a                        use %b
//! ```

use copyproof_mir::{Cell, Instruction, RegClass, RegOperand, VirtReg};

use super::draft::Mentions;
use super::{Draft, Mechanism, classes};
use crate::analysis::{CopyLike, Phase, Segment, Step};
use crate::{Fault, select};

/// A value that is to move from all of one register to a lane of another.
struct Plan {
    from: VirtReg,
    to: Cell,
    /// What the register of `to` needs for that.
    class: RegClass,
    segment: Segment,
    commuted: Instruction,
}

pub(super) fn sweep(draft: &mut Draft) {
    let mut mentions: Option<Mentions> = None;
    for step in draft.copies() {
        let Some(plan) = plan(draft, step) else { continue };
        let all = &mentions.get_or_insert_with(|| draft.mentions())[plan.from];
        let after = |step: Step| all.partition_point(|mention| *mention <= step);
        let readers = &all[after(plan.segment.start.step)..after(plan.segment.end.step)];
        // A reader that also writes the register may need the old value in place.
        let writes = |step: &Step| draft[*step].defs().any(|def| def.virt() == Some(plan.from));
        if !readers.iter().any(writes) {
            carry_out(draft, plan, readers);
            draft.erase(step);
        }
    }
}

fn plan(draft: &Draft, step: Step) -> Option<Plan> {
    let copy = draft.copy_at(step)?;
    let (from, to) = (copy.source.virt()?, copy.to.cells()[0]);
    let segment = *draft.groups.range(copy.from.cells()[0]).at(step.at(Phase::Before))?;
    let def = segment.is_written.then(|| &draft[segment.start.step])?;
    let commuted = tied_to_destination(draft, def, &copy)?;

    let (reg, member) = to.member_of()?;
    let own = draft.groups[from].class.filter(|class| class.shape == copy.to.shape)?;
    let class = classes::constrain(draft.groups[reg].class?, member, own)?;
    let mut others = draft.groups.range(to).overlapping(segment.start..segment.end);
    let is_free = others.all(|other| other.start.step == step)
        || !draft.guards(Fault::CommuteIgnoreLiveOperand);
    let is_local = segment.end < draft.slots.end(draft.slots.block(step));
    let plan = Plan { from, to, class, segment, commuted };
    (is_free && is_local && classes::name(class).is_some()).then_some(plan)
}

/// The form of `def` that leaves its result where `copy` would put it, if that is an input.
fn tied_to_destination(draft: &Draft, def: &Instruction, copy: &CopyLike) -> Option<Instruction> {
    let is_plain = def.explicit().len() == def.operands.len();
    let inputs = select::inputs(def).filter(|_| is_plain && !def.reg(0).early_clobber)?;
    let is_destination =
        |input: &RegOperand| input.reads() && draft.function.try_lanes(input) == Some(copy.to);
    let role = inputs.iter().position(is_destination)?;
    let mut commuted = def.clone();
    select::tie(&mut commuted, inputs, role);
    *commuted.reg_mut(0) = RegOperand { is_def: true, ..inputs[role] };
    Some(commuted)
}

fn carry_out(draft: &mut Draft, plan: Plan, readers: &[Step]) {
    let Plan { from, to, class, segment, commuted } = plan;
    let (reg, member) = to.member_of().expect("the plan is for a virtual register");
    draft[segment.start.step] = commuted;
    for &step in readers {
        for index in draft.operands_naming(step, from) {
            let old = *draft[step].reg(index);
            let sub = classes::index_of_part(class.shape, draft.function.shape(&old), member);
            *draft[step].reg_mut(index) = RegOperand { reg: reg.into(), sub, ..old };
        }
    }
    draft.groups[from].lanes[0].clear(segment.start..segment.end);
    // The list of mentions is out of date for this segment, so it must not move again.
    draft.groups.range_mut(to).insert(Segment { is_written: false, ..segment });
    draft.groups[reg].class = Some(class);
    draft.record(Mechanism::CommuteDef);
}
