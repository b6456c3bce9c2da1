//! The names of register classes and of sub-register indices.

use super::Dialect;
use crate::tables::{self, Kind};
use crate::{Function, Operand, Operation, RegClass, RegOperand, Shape, SubReg};

impl Dialect {
    pub(super) fn convert_registers(self, function: &mut Function) {
        for info in &mut function.virtuals {
            if let Some(name) = self.other_class_name(&info.class_name) {
                (info.class_name, info.class) = (name.into(), RegClass::from_name(name));
            }
        }
        let Function { blocks, virtuals, .. } = function;
        let whole = |operand: &RegOperand| match operand.virt() {
            Some(reg) => Some(virtuals[reg].class?.shape),
            None => Some(operand.phys()?.shape()),
        };
        for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            // An index that stands by itself names a part of this operand.
            let place = usize::from(instruction.operation() == Operation::ExtractSubreg);
            let indexed = instruction.operands.get(place).and_then(Operand::reg).and_then(|reg| {
                reg.sub.map_or(whole(reg), |index| index.shape_within(whole(reg)?))
            });
            for operand in &mut instruction.operands {
                let (shape, index) = match operand {
                    Operand::SubReg(index) => (indexed, index),
                    Operand::Reg(reg @ RegOperand { sub: Some(_), .. }) => {
                        (whole(reg), reg.sub.as_mut().expect("the pattern has matched"))
                    }
                    _ => continue,
                };
                *index = shape.and_then(|shape| self.other_index(shape, *index)).unwrap_or(*index);
            }
        }
    }

    /// If this version lacks the class `name`, its largest class that lies within that one.
    pub(super) fn other_class_name(self, name: &str) -> Option<&'static str> {
        let kinds = [Kind::Class, Kind::Subclass];
        if kinds.iter().any(|kind| tables::section(*kind).find(name, self.version).is_some()) {
            return None;
        }
        let wanted = RegClass::from_name(name)?;
        let all = kinds.iter().flat_map(|kind| tables::section(*kind).all());
        let own = all.filter(|fact| fact.holds_in(self.version));
        let own = own.filter_map(|fact| Some((fact.name, RegClass::from_name(fact.name)?)));
        // Failing that, a class with more registers lets the function through, and llc will check
        // each operand.
        let fit = |(name, class): &(&str, RegClass)| match class.is_subclass_of(wanted) {
            true => (0, -(class.size() as i32), name.len()),
            false => (1, class.size() as i32, name.len()),
        };
        let near = own.filter(|(_, own)| own.is_subclass_of(wanted) || wanted.is_subclass_of(*own));
        near.min_by_key(fit).map(|(name, _)| name)
    }

    /// Before LLVM 20, a narrow part of a tuple's later member was named by the way to it, as in
    /// `qsub1_then_dsub`. Now it has the name that it would have in a narrow tuple: `dsub1`.
    fn other_index(self, whole: Shape, index: SubReg) -> Option<SubReg> {
        let (part, first) = (index.shape_within(whole)?, index.members().next()?);
        if part.bits == whole.bits || whole.count == 8 || index.members().eq([0]) {
            return None;
        }
        let other = match self.version {
            20.. => SubReg::newest(whole, part, first),
            _ => SubReg::by_way_of_members(whole, part, first),
        };
        let is_known = |other: &SubReg| !self.lacks(Kind::Index, &other.to_string());
        other.filter(|other| {
            *other != index && other.members().eq(index.members()) && is_known(other)
        })
    }
}
