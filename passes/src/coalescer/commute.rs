//! Removes a copy by tying its source's def to another operand.
//!
//! ```text
//! %a = BSL %a, %b, %c           %b = BIF %b, %c, %a
//! %b = COPY %a           =>
//! use %a                        use %b
//! ```

use copyproof_mir::{Instruction, RegClass, RegOperand, VirtReg};

use super::draft::Mentions;
use super::{Draft, Mechanism, classes};
use crate::analysis::{Phase, Segment, Step};
use crate::{Fault, select};

/// A value that is to move from one register to another.
struct Plan {
    from: VirtReg,
    to: VirtReg,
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
    let (to, from) = (copy.def.virt()?, copy.source.virt()?);
    let segment = *draft.groups.range(copy.from.cells()[0]).at(step.at(Phase::Before))?;
    let def = segment.is_written.then(|| &draft[segment.start.step])?;
    let commuted = tied_to(def, to)?;
    let class = draft.groups[to].class?.intersection(draft.groups[from].class?)?;
    let mut others = draft.groups[to].lanes[0].overlapping(segment.start..segment.end);
    let is_free = others.all(|other| other.start.step == step);
    let is_local = segment.end < draft.slots.end(draft.slots.block(step));
    let is_whole = class.shape == copy.to.shape && class.shape == draft.function.shape(def.reg(0));
    (is_whole && is_local && classes::name(class).is_some()).then_some(())?;
    (is_free || !draft.guards(Fault::CommuteIgnoreLiveOperand)).then_some(())?;
    Some(Plan { from, to, class, segment, commuted })
}

/// The form of `def` that leaves the same result in its input `reg`, if it has one.
fn tied_to(def: &Instruction, reg: VirtReg) -> Option<Instruction> {
    let inputs = select::inputs(def)?;
    let role = inputs.iter().position(|input| input.virt() == Some(reg) && input.reads())?;
    let mut commuted = def.clone();
    select::tie(&mut commuted, inputs, role);
    *commuted.reg_mut(0) = RegOperand::write(reg);
    (def.explicit().len() == def.operands.len() && !def.reg(0).early_clobber).then_some(commuted)
}

fn carry_out(
    draft: &mut Draft,
    Plan { from, to, class, segment, commuted }: Plan,
    readers: &[Step],
) {
    draft[segment.start.step] = commuted;
    for step in readers {
        let reads = draft[*step].regs_mut().filter(|operand| operand.virt() == Some(from));
        reads.for_each(|operand| operand.reg = to.into());
    }
    draft.groups[from].lanes[0].clear(segment.start..segment.end);
    // The list of mentions is out of date for this segment, so it must not move again.
    draft.groups[to].lanes[0].insert(Segment { is_written: false, ..segment });
    draft.groups[to].class = Some(class);
    draft.record(Mechanism::CommuteDef);
}
