//! The opcode table, sorted by what a step may ask of it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use copyproof_mir::opcode::{Facts, IntegerOp, LogicOp, OperandSpec, Role};
use copyproof_mir::{Opcode, Operation, Shape};

use crate::Config;
use crate::dice::Dice;

/// Drawing a family first keeps the hundreds of loads from crowding out the few selects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Integer,
    /// Sets or reads the flags.
    Conditional,
    /// Reads no register, so it can be rematerialised.
    Constant,
    Vector,
    /// Has a tied operand. These belong to another family too.
    Tied,
    Load,
    Store,
    /// Has a twin that sets the flags, or is one. Sorted by its result alone.
    Testable,
}

type Request = (Family, Option<Shape>);

/// The opcodes of each family that have a data operand of a shape, and with `None` all of them.
static GROUPS: LazyLock<BTreeMap<Request, Vec<Opcode>>> = LazyLock::new(|| {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for opcode in Opcode::all() {
        let facts = opcode.facts();
        let tied = facts.ties().next().map(|_| Family::Tied);
        let specs = facts.operands.iter().filter_map(OperandSpec::reg);
        let shapes = specs.filter(|spec| spec.role == Role::Data).map(|spec| spec.class.shape);
        let result = facts.operands.first().and_then(OperandSpec::reg);
        if let Some(result) = result.filter(|_| is_testable(facts)) {
            groups.entry((Family::Testable, Some(result.class.shape))).or_default().push(opcode);
        }
        for shape in shapes.map(Some).chain([None]) {
            for family in family_of(facts).into_iter().chain(tied) {
                let group = groups.entry((family, shape)).or_default();
                if group.last() != Some(&opcode) {
                    group.push(opcode);
                }
            }
        }
    }
    groups
});

/// An opcode of `family`, for `shape` if there is one.
pub(crate) fn opcode(family: Family, shape: Shape, config: &Config, dice: &mut Dice) -> Opcode {
    let group = [Some(shape), Some(shape.times(1)), None]
        .iter()
        .find_map(|shape| GROUPS.get(&(family, *shape)))
        .expect("every family has opcodes");
    let (before, after) = group.split_at(dice.below(group.len()));
    let mut known = after.iter().chain(before).filter(|o| config.dialect().has_opcode(**o));
    // A few small groups are wholly newer than the oldest LLVM.
    known.next().copied().unwrap_or_else(|| opcode(family, Shape::Q, config, dice))
}

fn is_testable(facts: &Facts) -> bool {
    use IntegerOp::{Arithmetic, Logic, WithCarry};
    matches!(
        facts.operation,
        Operation::Integer(Arithmetic { .. } | WithCarry { .. } | Logic { op: LogicOp::And, .. })
    )
}

fn family_of(facts: &Facts) -> Option<Family> {
    let reads = |spec: &OperandSpec| spec.reg().is_some_and(|spec| !spec.is_def);
    Some(match facts.operation {
        Operation::Memory(op) if op.store => Family::Store,
        Operation::Memory(_) => Family::Load,
        Operation::Integer(_) | Operation::Vector(_) if !facts.operands.iter().any(reads) => {
            Family::Constant
        }
        Operation::Integer(_) if facts.reads_flags() || facts.sets_flags() => Family::Conditional,
        Operation::Integer(_) => Family::Integer,
        Operation::Vector(_) => Family::Vector,
        _ => return None,
    })
}
