//! Runs a whole program that has been linked into one block of memory.

use unicorn_engine::{Arch, Arm64CpuModel, Mode, Prot, RegisterARM64, Unicorn, uc_error};

const PAGE: u64 = 4096;
const STACK: std::ops::Range<u64> = 0x7f00_0000..0x7f04_0000;

/// Where the entry point returns to.
const END: u64 = STACK.start;

/// A run that takes more instructions counts as endless.
const MOST_INSTRUCTIONS: usize = 5_000_000;

/// A program's memory, and a processor with every feature that Unicorn has.
pub struct Image(Unicorn<'static, ()>);

impl Image {
    /// Where the memory starts.
    pub const BASE: u64 = 0x40_0000;

    /// `None` if Unicorn can't be set up.
    pub fn new(memory: &[u8]) -> Option<Self> {
        let set_up = || {
            let mut cpu = Unicorn::new(Arch::ARM64, Mode::ARM)?;
            cpu.ctl_set_cpu_model(Arm64CpuModel::MAX as i32)?;
            cpu.mem_map(Self::BASE, (memory.len() as u64).next_multiple_of(PAGE), Prot::ALL)?;
            cpu.mem_map(STACK.start, STACK.end - STACK.start, Prot::ALL)?;
            cpu.mem_write(Self::BASE, memory)?;
            // Switch on the vector unit.
            cpu.reg_write(RegisterARM64::CPACR_EL1, 3 << 20).map(|()| Self(cpu))
        };
        crate::can_run_unicorn().then(set_up)?.ok()
    }

    /// `None` outside the memory. Code must not be changed.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.0.mem_write(address, bytes).ok()
    }

    /// `None` outside the memory.
    pub fn read(&self, address: u64, count: usize) -> Option<Vec<u8>> {
        self.0.mem_read_as_vec(address, count).ok()
    }

    /// Calls the function at `entry`, with `garbage` in every byte of the registers and of the top of the
    /// stack. Returns `$w0`, or `None` if it faults or doesn't end.
    pub fn call(&mut self, entry: u64, garbage: u8) -> Option<u32> {
        let cpu = &mut self.0;
        let mut run = || -> Result<_, uc_error> {
            cpu.mem_write(STACK.end - 4 * PAGE, &[garbage; 4 * PAGE as usize])?;
            for number in 0..29 {
                cpu.reg_write(
                    i32::from(RegisterARM64::X0) + number,
                    u64::from_le_bytes([garbage; 8]),
                )?;
            }
            for number in 0..32 {
                cpu.reg_write_long(i32::from(RegisterARM64::Q0) + number, &[garbage; 16])?;
            }
            cpu.reg_write(RegisterARM64::SP, STACK.end)?;
            cpu.reg_write(RegisterARM64::LR, END)?;
            cpu.emu_start(entry, END, 0, MOST_INSTRUCTIONS)?;
            Ok((cpu.pc_read()? == END).then_some(cpu.reg_read(RegisterARM64::X0)? as u32))
        };
        run().ok()?
    }
}
