//! Fits a compiler's machine code to the engine. Only calls, returns and backward branches change.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Abi, Bank, Cell, Operation, Unit, UnitSet};

use super::ForeignCode;
use crate::emulate::engine;
use crate::emulate::lower::{Lowered, Site, TRAP, Trap};
use crate::machine::call_results;

const JUMP: u32 = 0x1400_0000;

/// The mask and value that recognise a kind of branch, and the lowest bit and width of its offset.
const BRANCHES: [(u32, u32, u32, u32); 4] = [
    (0xfc00_0000, JUMP, 0, 26),
    (0xff00_0010, 0x5400_0000, 5, 19),
    (0x7e00_0000, 0x3400_0000, 5, 19),
    (0x7e00_0000, 0x3600_0000, 5, 14),
];

pub(super) fn leaves_function(operation: Operation) -> bool {
    matches!(operation, Operation::Call | Operation::TailCall | Operation::Return)
}

pub(super) fn load(foreign: &ForeignCode, abi: &Abi) -> Result<Lowered, String> {
    let (function, mut code) = (foreign.function, foreign.words.clone());
    let cfg = Cfg::of(function);
    let mut exits = function
        .located()
        .filter(|(at, i)| cfg.reachable[at.block] && leaves_function(i.operation()));
    let mismatch = "the machine code's calls and returns are not those of the function";
    let (mut traps, mut ticks) = (Vec::new(), Vec::new());
    for (place, word) in foreign.words.iter().copied().enumerate() {
        let is_relocated = foreign.relocated.contains(&place);
        let Some(operation) = exit_kind(word, is_relocated) else {
            if is_relocated {
                return Err("the machine code takes the address of a symbol".into());
            }
            ticks.extend(count_trips(&mut code, place)?.map(|tick| (tick, Trap::Tick)));
            continue;
        };
        let (at, exit) =
            exits.next().filter(|(_, exit)| exit.operation() == operation).ok_or(mismatch)?;
        let through = Unit::new(Bank::General, (word >> 5 & 31) as u8);
        let site = Site {
            at,
            watched: [through].into_iter().chain(Unit::all()).map(Cell::from).collect(),
        };
        traps.push((
            place,
            match exit.mask().filter(|_| operation == Operation::Call) {
                Some(mask) => Trap::Call {
                    site,
                    mask: mask.clone().into(),
                    results: call_results(function, abi, exit),
                },
                None => Trap::Exit(Some(site)),
            },
        ));
        code[place] = TRAP;
    }
    if exits.next().is_some() || !engine::fits(&code, 0) {
        return Err(mismatch.into());
    }
    traps.append(&mut ticks);
    Ok(Lowered { code, traps: traps.into(), in_slots: false, used: UnitSet::ALL })
}

fn exit_kind(word: u32, is_relocated: bool) -> Option<Operation> {
    match (word & 0xffff_fc1f, word & 0xfc00_0000) {
        (0xd63f_0000, _) | (_, 0x9400_0000) => Some(Operation::Call),
        (0xd65f_0000, _) => Some(Operation::Return),
        (0xd61f_0000, _) => Some(Operation::TailCall),
        (_, JUMP) if is_relocated => Some(Operation::TailCall),
        _ => None,
    }
}

/// If the word at `place` branches backwards, sends it by way of a trap after the code, so that a
/// wrong loop can't run for ever. Returns the trap's place.
fn count_trips(code: &mut Vec<u32>, place: usize) -> Result<Option<usize>, String> {
    let word = code[place];
    let Some((_, _, lowest, width)) =
        BRANCHES.into_iter().find(|(mask, value, ..)| word & mask == *value)
    else {
        return Ok(None);
    };
    let offset = (word << (32 - lowest - width)) as i32 >> (32 - width);
    if offset > 0 {
        return Ok(None);
    }
    let (tick, field) = (code.len(), (1 << width) - 1);
    let detour = (tick - place) as u32;
    if detour > field / 2 {
        return Err("the machine code is too long".into());
    }
    code[place] = word & !(field << lowest) | detour << lowest;
    code.extend([TRAP, JUMP | (offset - detour as i32 - 1) as u32 & 0x3ff_ffff]);
    Ok(Some(tick))
}
