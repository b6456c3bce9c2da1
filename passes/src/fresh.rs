//! New virtual registers, in a function whose own may have any numbers.

use copyproof_mir::{Function, RegClass, VirtInfo, VirtReg};

/// Hands out the numbers above those that a function uses.
pub(crate) struct FreshRegisters {
    next: u64,
}

impl FreshRegisters {
    pub(crate) fn of(function: &Function) -> Self {
        let numbers = function.virtuals.iter().filter_map(|info| info.name.parse::<u32>().ok());
        Self { next: numbers.max().map_or(0, |last| u64::from(last) + 1) }
    }

    /// Adds a register of the class of `model`.
    pub(crate) fn like(&mut self, function: &mut Function, model: VirtReg) -> VirtReg {
        let model = function.virtuals[model].clone();
        let reg = function.virtuals.push(model);
        self.number(&mut function.virtuals[reg]);
        reg
    }

    /// Adds a register of `class`, which must be one that has a name.
    pub(crate) fn in_class(&mut self, function: &mut Function, class: RegClass) -> VirtReg {
        let reg = function.add_virtual(class);
        self.number(&mut function.virtuals[reg]);
        reg
    }

    fn number(&mut self, info: &mut VirtInfo) {
        info.name = self.next.to_string().into();
        self.next += 1;
    }
}
