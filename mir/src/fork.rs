//! The edges that no plain branch shows: indirect jumps, `asm goto` and exceptions.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{
    Bank, Block, BlockId, Function, Instruction, JumpTable, Location, Operand, Operation, Unit,
    UnitSet,
};

/// Where control may go once an instruction has run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fork {
    /// Each with a name that says when it is taken, and that no pass changes. Sorted by name.
    pub ways: Vec<(String, BlockId)>,
    /// Whether it may also go on to the next instruction.
    pub may_continue: bool,
}

fn may_throw(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::Call
        || instruction.is_assembly()
        || instruction.side_effects().is_some_and(|effects| effects.calls)
}

impl Block {
    /// The registers that get new values on the way in: a landing pad's exception and its type.
    pub fn set_by_unwinder(&self) -> UnitSet {
        let numbers = if self.is_landing_pad() { 0..2 } else { 0..0 };
        numbers.map(|number| Unit::new(Bank::General, number)).collect()
    }

    /// Whether it starts a handler of Windows' exceptions, which the runtime calls like a function.
    pub fn is_funclet(&self) -> bool {
        self.has_attribute("ehfunclet-entry")
    }

    /// The place of the call from which a landing pad is reached. Labels enclose it.
    pub fn throwing_call(&self) -> Option<usize> {
        let all = &self.instructions[..self.first_terminator()];
        let enclosed = all.iter().rposition(|instruction| instruction.name() == "EH_LABEL");
        let last_in = |part: &[Instruction]| part.iter().rposition(may_throw);
        last_in(&all[..enclosed.unwrap_or(0)]).or_else(|| last_in(all))
    }

    /// The blocks that its instructions name, apart from PHIs.
    pub(crate) fn named_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.instructions[self.phis().len()..].iter().flat_map(Instruction::named_blocks)
    }

    /// The name by which `blockaddress` refers to it, and whether it may.
    fn way_name(&self) -> String {
        format!("{} {}", self.ir_name(), self.is_address_taken())
    }
}

impl Instruction {
    /// Whether it returns from a funclet to the runtime, which then goes on in the same function.
    pub fn leaves_funclet(&self) -> bool {
        self.is_indirect_jump() && self.name().ends_with("RET")
    }

    fn named_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.operands.iter().filter_map(Operand::block)
    }

    pub(crate) fn is_indirect_jump(&self) -> bool {
        self.operation() == Operation::Jump && self.opcode.side_effects().is_some()
    }
}

impl Function {
    pub(crate) fn has_funclets(&self) -> bool {
        self.blocks.iter().any(Block::is_funclet)
    }

    /// Whether the instruction at `at` has a [`Fork`].
    pub fn forks_at(&self, at: Location) -> bool {
        let (block, instruction) = (&self.blocks[at.block], &self[at]);
        match instruction.operation() {
            Operation::Jump => instruction.is_indirect_jump(),
            Operation::Call | Operation::Unknown => {
                instruction.is_branching_assembly()
                    || may_throw(instruction)
                        && self.landing_pads(at.block).next().is_some()
                        && block.throwing_call() == Some(at.index)
            }
            _ => false,
        }
    }

    /// The ways on from an instruction for which [`Self::forks_at`] holds.
    pub fn fork(&self, at: Location) -> Fork {
        let instruction = &self[at];
        let by_name = |id: BlockId| (self.blocks[id].way_name(), id);
        let mut ways: Vec<_> = if instruction.is_indirect_jump() {
            let mut ways = self.table_entries(at.block);
            let entries: FxHashSet<_> = ways.iter().map(|(_, to)| *to).collect();
            let unlisted =
                self.declared_successors(at.block).filter(|id| Some(*id) != instruction.target());
            ways.extend(instruction.target().map(|id| ("its operand".into(), id)));
            ways.extend(unlisted.filter(|id| !entries.contains(id)).map(by_name));
            ways
        } else if instruction.is_branching_assembly() {
            let labels = (0..).zip(self.assembly_labels(at.block, instruction));
            labels.map(|(number, id)| (format!("label {number}"), id)).collect()
        } else {
            self.landing_pads(at.block).map(|id| ("exception".into(), id)).collect()
        };
        ways.sort_by(|(a, _), (b, _)| a.cmp(b));
        Fork { ways, may_continue: !instruction.is_indirect_jump() }
    }

    /// The successors of `id` that forks lead to.
    pub(crate) fn side_exits(&self, id: BlockId) -> SmallVec<[BlockId; 2]> {
        let block = &self.blocks[id];
        let mut all: SmallVec<_> = self.landing_pads(id).collect();
        for instruction in block.instructions.iter().filter(|i| i.opcode.side_effects().is_some()) {
            if instruction.is_indirect_jump() {
                all.extend(self.declared_successors(id));
            } else if instruction.is_branching_assembly() {
                all.extend(self.assembly_labels(id, instruction));
            }
        }
        all
    }

    /// The successors of `id` as llc reads them. Without a list, those are the blocks that it names, and the
    /// next one unless it ends in a barrier. `-simplify-mir` leaves out every list that says no more.
    pub(crate) fn declared_successors(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        self.listed_or(id, self.blocks[id].named_blocks())
    }

    fn listed_or(
        &self,
        id: BlockId,
        named: impl Iterator<Item = BlockId>,
    ) -> impl Iterator<Item = BlockId> {
        let block = &self.blocks[id];
        let guessed = block.listed_successors.is_none().then(|| {
            let goes_on = id + 1 < self.blocks.len_idx() && !block.ends_in_barrier();
            named.chain(goes_on.then_some(id + 1))
        });
        block
            .listed_successors
            .iter()
            .flatten()
            .map(|(to, _)| *to)
            .chain(guessed.into_iter().flatten())
    }

    /// Each call asks for these, so operands aren't searched. The verifier wants a list where one names a pad.
    fn landing_pads(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        self.listed_or(id, std::iter::empty()).filter(|to| self.blocks[*to].is_landing_pad())
    }

    /// Before LLVM 15, the operands are addresses of blocks and not blocks.
    fn assembly_labels(&self, id: BlockId, assembly: &Instruction) -> Vec<BlockId> {
        let mut labels: Vec<_> = assembly.named_blocks().collect();
        if labels.is_empty() {
            labels.extend(
                self.declared_successors(id).filter(|to| self.blocks[*to].is_address_taken()),
            );
            labels.sort_by_key(|id| self.blocks[*id].way_name());
        }
        labels
    }

    /// The entries of the jump table that `id` jumps through, or else of all that it might.
    fn table_entries(&self, id: BlockId) -> Vec<(String, BlockId)> {
        let block = &self.blocks[id];
        let successors: FxHashMap<u32, BlockId> =
            self.declared_successors(id).map(|to| (self.blocks[to].number, to)).collect();
        let resolve = |table: JumpTable| {
            let entries = table.blocks.iter().map(|number| successors.get(number).copied());
            Some((table.number, entries.collect::<Option<Vec<BlockId>>>()?))
        };
        let mut tables: Vec<_> = self.jump_tables().into_iter().filter_map(resolve).collect();
        // An operand with target flags only takes a table's address, perhaps for another block.
        let is_used = |(number, _): &(u32, _)| {
            let name = Operand::Text(format!("%jump-table.{number}").into());
            block.instructions.iter().any(|instruction| instruction.operands.contains(&name))
        };
        if tables.iter().any(is_used) {
            tables.retain(is_used);
        }
        let entries = tables.into_iter().flat_map(|(table, entries)| {
            (0..).zip(entries).map(move |(entry, id)| (format!("%jump-table.{table}[{entry}]"), id))
        });
        entries.collect()
    }
}
