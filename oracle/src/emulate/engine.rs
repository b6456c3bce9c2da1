//! One Unicorn engine for each thread, with memory at every address and a stand-in callee.

use std::cell::RefCell;
use std::sync::Arc;

use copyproof_mir::{Bank, Cell, Location, RegMask, Unit, UnitSet};
use rustc_hash::FxHashSet;
use unicorn_engine::{Arch, HookType, Mode, Prot, RegisterARM64, Unicorn, uc_error};

use super::lower::{Lowered, Site, Trap};
use super::slots::{self, SLOT_BYTES};
use crate::execute::{Inputs, Memory, Trace};
use crate::machine::Place;
use crate::value::{Concrete, low_mask};

/// Code and slots lie where no input is likely to point. All other addresses are data.
const CODE: u64 = 0x5a3c_96e1_0000_0000;
const REGION_BYTES: u64 = 16 << 20;
pub(super) const SLOTS: u64 = CODE + REGION_BYTES;

/// An engine's translation buffer only grows, so it is replaced after this many words of code.
const WORDS_PER_ENGINE: usize = 100_000;

/// Something that the running code did.
pub(super) enum Signal {
    Byte { address: u64, value: u8 },
    Stop { at: Location, registers: Vec<(Cell, u128)> },
}

pub(super) struct Engine {
    unicorn: Unicorn<'static, Host>,
    words_loaded: usize,
}

/// The world outside the running code.
#[derive(Default)]
struct Host {
    traps: Arc<[(usize, Trap)]>,
    in_slots: bool,
    used: UnitSet,
    /// The address of the code.
    start: u64,
    inputs: Inputs,
    ticks_left: usize,
    memory: Memory,
    /// The bytes that stay as they were on entry.
    constants: FxHashSet<u64>,
    /// The address of each stack object that the code will ask for, last first.
    objects: Vec<u64>,
    signals: Vec<Signal>,
    fault: Option<String>,
}

type Cpu<'a> = Unicorn<'a, Host>;

thread_local! {
    static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) };
}

pub(super) fn fits(code: &[u32], slot_bytes: usize) -> bool {
    size_of_val(code).max(slot_bytes) < REGION_BYTES as usize
}

/// Whether an access at `address` may reach the code or the slots, and so can't be emulated.
pub(super) fn is_near_own_memory(address: u64) -> bool {
    const LARGEST_ACCESS: u64 = 64;
    (CODE - LARGEST_ACCESS..SLOTS + REGION_BYTES).contains(&address)
}

/// Loads `lowered` into this thread's engine, and calls `work` with it.
pub(super) fn with_code<R>(
    lowered: &Lowered,
    work: impl FnOnce(&mut Engine) -> R,
) -> Result<R, String> {
    let failed = |error| format!("Unicorn could not be set up: {error:?}");
    let has_room = |engine: &Engine| engine.words_loaded + lowered.code.len() < WORDS_PER_ENGINE;
    let reusable = ENGINE.take().filter(has_room);
    let mut engine = reusable.map_or_else(Engine::new, Ok).map_err(failed)?;
    engine.load(lowered).map_err(failed)?;
    let result = work(&mut engine);
    ENGINE.set(Some(engine));
    Ok(result)
}

impl Engine {
    fn new() -> Result<Self, uc_error> {
        if !crate::can_run_unicorn() {
            return Err(uc_error::NOMEM);
        }
        let mut unicorn = Unicorn::new_with_data(Arch::ARM64, Mode::ARM, Host::default())?;
        // To load code into a region that is read-only, Unicorn would map it anew twice.
        unicorn.mem_map(CODE, REGION_BYTES, Prot::ALL)?;
        unicorn.mem_map(SLOTS, REGION_BYTES, Prot::READ | Prot::WRITE)?;
        let above = SLOTS + REGION_BYTES;
        for (start, size) in [(0, CODE), (above, above.wrapping_neg())] {
            let read = move |cpu: &mut Cpu, offset, size| cpu.get_data().read(start + offset, size);
            let write = move |cpu: &mut Cpu, offset, size, value| {
                cpu.get_data_mut().write(start + offset, size, value)
            };
            unicorn.mmio_map(start, size, Some(read), Some(write))?;
        }
        // This never fires. With any hook on the code, Unicorn doesn't search its whole TLB after each translation.
        unicorn.add_mem_hook(HookType::MEM_FETCH_PROT, CODE, SLOTS - 1, |_, _, _, _, _| false)?;
        // Only a trap ends a run. An address to stop at would be looked up after each one.
        unicorn.ctl_exits_enable()?;
        // Switch on the vector unit.
        unicorn.reg_write(RegisterARM64::CPACR_EL1, 3 << 20)?;
        unicorn.add_intr_hook(|cpu, _| {
            let goes_on = handle_trap(cpu).unwrap_or_else(|fault| {
                cpu.get_data_mut().fault = Some(format!("{fault:?}"));
                false
            });
            if !goes_on && let Err(fault) = cpu.emu_stop() {
                cpu.get_data_mut().fault = Some(format!("{fault:?}"));
            }
        })?;
        Ok(Self { unicorn, words_loaded: 0 })
    }

    fn load(&mut self, lowered: &Lowered) -> Result<(), uc_error> {
        let bytes: Vec<u8> = lowered.code.iter().flat_map(|word| word.to_le_bytes()).collect();
        // At an address that has been used, the translation of an earlier function would run.
        let start = CODE + 4 * self.words_loaded as u64;
        self.unicorn.mem_write(start, &bytes)?;
        self.words_loaded += lowered.code.len();
        let host = self.unicorn.get_data_mut();
        (host.traps, host.in_slots) = (lowered.traps.clone(), lowered.in_slots);
        (host.used, host.start) = (lowered.used, start);
        Ok(())
    }

    /// Runs the loaded code for at most `ticks` trips of its loops, with memory laid out as in `trace`.
    /// Returns what it did, and why it stopped if that was a fault.
    pub(super) fn run(
        &mut self,
        inputs: &Inputs,
        trace: &Trace<Concrete>,
        ticks: usize,
    ) -> (Vec<Signal>, Option<String>) {
        let host = self.unicorn.get_data_mut();
        (host.inputs, host.ticks_left) = (inputs.clone(), ticks);
        (host.constants, host.objects) =
            (trace.constant_bytes(), trace.objects.iter().rev().copied().collect());
        host.memory.reset();
        host.signals.reserve(64);
        let outcome = self.start(inputs);
        let host = self.unicorn.get_data_mut();
        let fault = host.fault.take().or(outcome.err().map(|fault| format!("{fault:?}")));
        (std::mem::take(&mut host.signals), fault)
    }

    fn start(&mut self, inputs: &Inputs) -> Result<(), uc_error> {
        let Host { used, start, .. } = *self.unicorn.get_data();
        for unit in used.iter() {
            write_cell(&mut self.unicorn, unit.into(), inputs.argument(unit))?;
        }
        if self.unicorn.get_data().in_slots {
            self.unicorn.reg_write(register_id(slots::BASE.unit(0)), SLOTS)?;
        }
        self.unicorn.emu_start(start, 0, 0, 0)
    }
}

impl Host {
    fn read(&self, start: u64, size: usize) -> u64 {
        let read = |memory: &Memory| {
            (memory.read(&self.inputs, start, size as u8)[0] as u64).to_le_bytes()
        };
        let mut bytes = read(&self.memory);
        for offset in
            (0..size).filter(|offset| self.constants.contains(&start.wrapping_add(*offset as u64)))
        {
            bytes[offset] = read(&Memory::default())[offset];
        }
        u64::from_le_bytes(bytes)
    }

    fn write(&mut self, start: u64, size: usize, bytes: u64) {
        self.memory.write(&self.inputs, start, size as u8, [bytes.into(), 0]);
        for (offset, value) in (0..size as u64).zip(bytes.to_le_bytes()) {
            self.signals.push(Signal::Byte { address: start.wrapping_add(offset), value });
        }
    }
}

/// Acts on the `svc` that has just run, and says whether the code should go on.
fn handle_trap(cpu: &mut Cpu) -> Result<bool, uc_error> {
    let place = (cpu.pc_read()?.wrapping_sub(cpu.get_data().start + 4) / 4) as usize;
    let traps = cpu.get_data().traps.clone();
    let index =
        traps.binary_search_by_key(&place, |(place, _)| *place).map_err(|_| uc_error::EXCEPTION)?;
    match &traps[index].1 {
        Trap::Tick => {
            let ticks_left = &mut cpu.get_data_mut().ticks_left;
            Ok(std::mem::replace(ticks_left, ticks_left.saturating_sub(1)) > 0)
        }
        Trap::Address => match cpu.get_data_mut().objects.pop() {
            Some(address) => {
                cpu.reg_write(register_id(slots::OBJECT.unit(0)), address).map(|()| true)
            }
            None => Ok(false),
        },
        Trap::Exit(site) => site.iter().try_for_each(|site| record(cpu, site)).map(|()| false),
        Trap::Marker(site) => record(cpu, site).map(|()| true),
        Trap::Call { site, mask, results } => {
            record(cpu, site)?;
            stand_in_callee(cpu, mask, results).map(|()| true)
        }
    }
}

fn record(cpu: &mut Cpu, site: &Site) -> Result<(), uc_error> {
    let registers = site.watched.iter().map(|cell| Ok((*cell, read_cell(cpu, *cell)?)));
    let signal =
        Signal::Stop { at: site.at, registers: registers.collect::<Result<_, uc_error>>()? };
    cpu.get_data_mut().signals.push(signal);
    Ok(())
}

/// Destroys all of memory and every bit that `mask` lets it, and leaves its results.
fn stand_in_callee(
    cpu: &mut Cpu,
    mask: &RegMask,
    results: &[(Place, Cell, u8)],
) -> Result<(), uc_error> {
    let host = cpu.get_data_mut();
    host.memory.call();
    let changed = mask.changed() & host.used;
    let fresh = |cpu: &Cpu, place| cpu.get_data().inputs.result(cpu.get_data().memory.calls, place);
    for unit in changed.iter() {
        let mut value = fresh(cpu, Place::Unit(unit));
        if mask.kept_bits(unit) > 0 {
            value ^= (value ^ read_cell(cpu, unit.into())?) & low_mask(mask.kept_bits(unit));
        }
        write_cell(cpu, unit.into(), value)?;
    }
    results.iter().try_for_each(|(place, cell, _)| write_cell(cpu, *cell, fresh(cpu, *place)))
}

/// The hardware register that holds `cell`, unless it lives in a slot.
fn home(cpu: &Cpu, cell: Cell) -> Option<Unit> {
    cell.unit().filter(|unit| *unit == Unit::NZCV || !cpu.get_data().in_slots)
}

fn slot_address(cell: Cell) -> u64 {
    SLOTS + (cell.index() * SLOT_BYTES) as u64
}

fn read_cell(cpu: &Cpu, cell: Cell) -> Result<u128, uc_error> {
    let mut bytes = [0; SLOT_BYTES];
    match home(cpu, cell) {
        None => cpu.mem_read(slot_address(cell), &mut bytes)?,
        Some(Unit::NZCV) => return Ok((cpu.reg_read(RegisterARM64::NZCV)? >> 28 & 15).into()),
        Some(unit) if unit.bank() == Bank::General => {
            return Ok(cpu.reg_read(register_id(unit))?.into());
        }
        Some(unit) => bytes.copy_from_slice(&cpu.reg_read_long(register_id(unit))?),
    }
    Ok(u128::from_le_bytes(bytes))
}

fn write_cell(cpu: &mut Cpu, cell: Cell, value: u128) -> Result<(), uc_error> {
    match home(cpu, cell) {
        _ if cell == Unit::ZERO.into() => Ok(()),
        None => cpu.mem_write(slot_address(cell), &value.to_le_bytes()),
        Some(Unit::NZCV) => cpu.reg_write(RegisterARM64::NZCV, (value as u64 & 15) << 28),
        Some(unit) if unit.bank() == Bank::General => {
            cpu.reg_write(register_id(unit), value as u64)
        }
        Some(unit) => cpu.reg_write_long(register_id(unit), &value.to_le_bytes()),
    }
}

fn register_id(unit: Unit) -> i32 {
    match unit {
        Unit::FP => RegisterARM64::X29.into(),
        Unit::LR => RegisterARM64::X30.into(),
        Unit::ZERO => RegisterARM64::XZR.into(),
        Unit::SP => RegisterARM64::SP.into(),
        _ if unit.bank() == Bank::General => {
            i32::from(RegisterARM64::X0) + i32::from(unit.number())
        }
        _ => i32::from(RegisterARM64::Q0) + i32::from(unit.number()),
    }
}
