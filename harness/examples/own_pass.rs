//! Puts a pass of your own under the harness: `cargo run -p copyproof-harness --example own_pass`.

use std::sync::Arc;

use copyproof_harness::mir::{Abi, Function, Instruction, Opcode};
use copyproof_harness::{Campaign, Limit, Pass, PassKind, Result, TargetChoice};

/// Erases `a = COPY b` right after `b = COPY a`. Is that always right?
struct EraseCopiesBack;

impl Pass for EraseCopiesBack {
    fn kind(&self) -> PassKind {
        PassKind::MachineCp
    }

    fn run(&self, function: &mut Function, _: &Abi) {
        let ends =
            |i: &Instruction| (i.opcode == Opcode::COPY).then(|| (i.reg(0).reg, i.reg(1).reg));
        for block in &mut function.blocks {
            block.instructions.dedup_by(|back, forth| {
                ends(forth).is_some_and(|(to, from)| ends(back) == Some((from, to)))
            });
        }
    }
}

fn main() -> Result<()> {
    let mut target = TargetChoice::default();
    target.custom = Some(Arc::new(EraseCopiesBack));
    let mut campaign =
        Campaign::new(target, vec![PassKind::MachineCp.into()], 1, "copyproof-out".into());
    campaign.limit = Limit::Count(2000);
    for finding in campaign.run(&())?.1 {
        println!("{}: {}\n{}", finding.verdict, finding.reason, finding.explanation);
    }
    Ok(())
}
