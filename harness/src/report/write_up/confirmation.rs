//! Has llc itself lower both functions, and runs that machine code in Unicorn.

use copyproof_mir::analysis::recompute_live_ins;
use copyproof_mir::{
    Abi, Attribute, Bank, Form, Function, Instruction, Module, PhysReg, Unit, verify,
};
use copyproof_oracle::{Counterexample, Deviation, ForeignCode, run_foreign};
use object::{Object, ObjectSection, ObjectSymbol};

use super::markdown::{block, code};
use super::{Bug, Confirmation, lit};
use crate::target::{Llc, defined_in, flag_parts, join_flags, stand_in};

/// The rest of the back end, with nothing that optimises copies or moves instructions.
/// The second has the name that the pass takes after LLVM 22.
const AFTER_ALLOCATION: [&str; 2] =
    ["-O0 -start-after=prologepilog", "-O0 -start-after=prolog-epilog"];

/// A value that has become undefined may survive by luck, so both allocators get a turn.
const BEFORE_ALLOCATION: [&str; 2] = [
    "-O0 -start-before=phi-node-elimination -optimize-regalloc -join-liveintervals=false -enable-misched=false -disable-copyprop",
    "-O0 -start-before=phi-node-elimination",
];

/// The case's flags that say what the code means, and not how to optimise it.
const KEPT_FLAGS: [&str; 5] =
    ["mtriple", "mattr", "mcpu", "frame-pointer", "enable-subreg-liveness"];

struct Lowering<'f> {
    failure: &'f Bug<'f>,
    llc: &'f Llc,
    flags: Vec<String>,
    stack_stand_in: Option<Unit>,
}

/// `None` where no input shows the failure.
pub(super) fn confirm(failure: &Bug, llc: &Llc) -> Option<Confirmation> {
    let counterexample = failure.checked.judgement.counterexample.as_deref()?;
    let pair = [failure.function(), failure.checked.after.as_ref()?];
    let abi = Abi::of(pair[0], &failure.settings.abi);
    let is_virtual = pair[0].instructions().flat_map(Instruction::regs).any(|o| o.virt().is_some());
    let needs_frame = is_virtual || pair[0].uses_stack_objects();
    let names = if llc.version > 22 { 2 } else { 1 };
    let pipelines = if needs_frame { &BEFORE_ALLOCATION } else { &AFTER_ALLOCATION[..names] };
    let mut best: Option<Confirmation> = None;
    for pipeline in pipelines {
        let stack_stand_in = needs_frame.then(|| unused_register(pair, &abi)).flatten();
        let lowering = Lowering::new(failure, llc, pipeline, stack_stand_in);
        let confirmation = lowering.account(lowering.run(pair, &abi, counterexample));
        if confirmation.is_shown == Some(true) {
            return Some(confirmation);
        }
        best = best.filter(|best| best.is_shown >= confirmation.is_shown).or(Some(confirmation));
    }
    best
}

/// A register that llc can reserve, that calls keep, and that neither function names.
fn unused_register(pair: [&Function; 2], abi: &Abi) -> Option<Unit> {
    let operands = || pair.iter().flat_map(|f| f.instructions()).flat_map(Instruction::regs);
    let mut units = (23..=28).rev().map(|number| Unit::new(Bank::General, number));
    units.find(|unit| {
        !abi.reserved.contains(*unit) && operands().all(|o| !o.units().contains(*unit))
    })
}

impl<'f> Lowering<'f> {
    fn new(failure: &'f Bug, llc: &'f Llc, pipeline: &str, stack_stand_in: Option<Unit>) -> Self {
        let mut flags = lit::flags(failure, llc);
        flags.retain(|flag| KEPT_FLAGS.contains(&flag_parts(flag).0));
        flags.extend(stack_stand_in.map(|unit| format!("-mattr=+reserve-x{}", unit.number())));
        flags.extend(pipeline.split(' ').chain(["-filetype=obj"]).map(String::from));
        Self { failure, llc, flags, stack_stand_in }
    }

    fn run(
        &self,
        pair: [&Function; 2],
        abi: &Abi,
        counterexample: &Counterexample,
    ) -> Result<Option<Deviation>, String> {
        run_foreign([&self.lower(pair[0], abi)?, &self.lower(pair[1], abi)?], abi, counterexample)
    }

    fn lower<'c>(&self, function: &'c Function, abi: &Abi) -> Result<ForeignCode<'c>, String> {
        let mut given = function.clone();
        // llc won't load a result whose liveness is wrong, and correcting that changes no value.
        if !verify(function, abi, Form::Any).is_empty() {
            given
                .instructions_mut()
                .flat_map(Instruction::regs_mut)
                .for_each(|o| o.ends_value = false);
            recompute_live_ins(&mut given, abi);
        }
        // The frame that llc builds would otherwise lie where the function keeps its own data.
        for operand in given.instructions_mut().flat_map(Instruction::regs_mut) {
            if let (Some(reg), Some(unit)) = (operand.phys(), self.stack_stand_in)
                && reg.unit(0) == Unit::SP
                && !operand.implicit
            {
                operand.reg = PhysReg::new(reg.shape(), unit.number()).into();
            }
        }
        // An epilogue would put back the caller's value in a register that the case returns.
        const SAVED: &str = "calleeSavedRegisters";
        if self.stack_stand_in.is_some() && given.attribute(SAVED).is_none() {
            given
                .attributes
                .push(Attribute { key: SAVED.into(), value: " [ '$lr', '$fp' ]".into() });
        }
        let embedded_ir = self.failure.module.embedded_ir.clone();
        // llc crashes on a function that the IR defines and that has no blocks.
        let others = defined_in(embedded_ir.as_deref());
        let others =
            others.iter().filter(|name| **name != function.name).map(|name| stand_in(name));
        let functions = [given].into_iter().chain(others).collect();
        let module = Module { embedded_ir, functions };
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let path = folder.path().join("code.o");
        let output = ["-function-sections".into(), format!("-o={}", path.display())];
        self.failure.run_llc(
            self.llc,
            &[&self.flags[..], &output].concat(),
            &module,
            self.failure.time_left(),
        )?;
        let bytes = std::fs::read(&path).map_err(|error| error.to_string())?;

        let unreadable = |error| format!("llc's object can't be read: {error}");
        let file = object::File::parse(&*bytes).map_err(unreadable)?;
        // Mach-O puts an underscore before each name, and all functions in one section.
        let names = [function.name.clone(), format!("_{}", function.name)];
        let absent = "llc's object has no code for the function";
        let symbol = names.iter().find_map(|name| file.symbol_by_name(name)).ok_or(absent)?;
        let index = symbol.section_index().ok_or(absent)?;
        let section = file.section_by_index(index).map_err(unreadable)?;
        let later = file.symbols().filter(|other| {
            other.section_index() == Some(index)
                && other.is_global()
                && other.address() > symbol.address()
        });
        let end =
            later.map(|other| other.address() - section.address()).min().unwrap_or(section.size());
        let start = symbol.address() - section.address();
        let code = section.data().map_err(unreadable)?.get(start as usize..end as usize);
        let (words, _) = code.ok_or(absent)?.as_chunks();
        let relocated = section.relocations().filter(|(offset, _)| (start..end).contains(offset));
        Ok(ForeignCode {
            function,
            words: words.iter().copied().map(u32::from_le_bytes).collect(),
            relocated: relocated.map(|(offset, _)| (offset - start) as usize / 4).collect(),
            stack_stand_in: self.stack_stand_in,
        })
    }

    fn account(&self, outcome: Result<Option<Deviation>, String>) -> Confirmation {
        let finding = match &outcome {
            Ok(Some(Deviation { place, values: Some([expected, actual]), .. })) => format!(
                "**The wrong value shows there too.** The original's code has `{expected}` in {}, and the result's has `{actual}`.",
                code(place)
            ),
            Ok(Some(Deviation { place, .. })) => format!(
                "**The difference shows there too.** The original's code reaches {}, and the result's does not.",
                code(place)
            ),
            Ok(None) => "**The wrong value does not show there.** The result no longer guarantees the right \
                         value, but this lowering happens to leave it in place."
                .into(),
            Err(problem) => format!("**This settles nothing:** {}.", code(problem)),
        };
        let mut operands = self.failure.function().instructions().flat_map(Instruction::regs);
        let names_stack = operands.any(|o| !o.implicit && o.units().contains(Unit::SP));
        let renamed = self.stack_stand_in.filter(|_| names_stack).map(|unit| {
            format!(
                " Both have `{}` in place of `$sp`, to keep their data apart from llc's frame.",
                unit.whole()
            )
        });
        let account = format!(
            "The same llc lowered the original and the result, and Unicorn ran both on that input.{}\n\n{}\n{finding}",
            renamed.unwrap_or_default(),
            block("sh", &format!("llc {}", join_flags(&self.flags))),
        );
        Confirmation { is_shown: outcome.ok().map(|deviation| deviation.is_some()), account }
    }
}
