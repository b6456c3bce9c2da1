//! Modules, functions and blocks.

use std::sync::Arc;

use index_vec::IndexVec;
use smallvec::SmallVec;

use crate::{
    Cell, Declaration, Instruction, Lanes, Operand, Operation, PhysReg, Position, Reg, RegClass,
    RegOperand, Shape, UnitSet, VirtReg,
};

/// The contents of one `.mir` file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The embedded LLVM IR, as it was read.
    pub embedded_ir: Option<Arc<str>>,
    /// In the order of the text.
    pub functions: Vec<Function>,
}

impl Module {
    /// The names of the functions that `ir`, a module's embedded IR, defines. They are sorted, and
    /// keep the escapes that [`unescape_name`](crate::unescape_name) reads.
    pub fn names_defined_in(ir: &str) -> Vec<&str> {
        let definitions = crate::parse::embedded::definitions(ir);
        let mut names: Vec<_> = definitions.map(|own| own.name.trim_matches('"')).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl From<Function> for Module {
    fn from(function: Function) -> Self {
        Self { embedded_ir: None, functions: vec![function] }
    }
}

index_vec::define_index_type! {
    /// A block's place in its function's layout. Its `bb.N` is [`Block::number`].
    pub struct BlockId = u32;
}

/// A machine function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Without quotes or escapes.
    pub name: String,
    /// Whether the blocks' live-in lists are complete.
    pub tracks_liveness: bool,
    /// The other top-level keys, as they were read.
    pub attributes: Vec<Attribute>,
    /// What the embedded IR says of it. It is not printed: the module prints that IR.
    pub declaration: Declaration,
    /// Its virtual registers.
    pub virtuals: IndexVec<VirtReg, VirtInfo>,
    /// In layout order, which decides where a block falls through to.
    pub blocks: IndexVec<BlockId, Block>,
    /// Where it starts in the text that it was read from.
    pub position: Option<Position>,
}

/// A top-level YAML key of a function that is kept as text.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Such as `frameInfo`.
    pub key: String,
    /// Everything after the colon, nested lines included.
    pub value: String,
}

/// What is declared of a virtual register.
#[derive(Clone, Debug)]
pub struct VirtInfo {
    /// What follows the `%`.
    pub name: Arc<str>,
    /// The class as it is written, even if the model lacks it.
    pub class_name: Arc<str>,
    /// `None` for a class outside the model.
    pub class: Option<RegClass>,
}

/// A machine basic block.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The N of `bb.N`.
    pub number: u32,
    /// What stands between `bb.N` and the colon: an IR name and attributes.
    pub label: Option<Arc<str>>,
    /// The `successors:` line with its probabilities. Without one, they follow from the branches.
    pub listed_successors: Option<Vec<(BlockId, Option<u32>)>>,
    /// The physical registers that are live at its top.
    pub live_ins: Vec<PhysReg>,
    /// Live-ins outside the model, as they were read.
    pub other_live_ins: Vec<Arc<str>>,
    /// In order, terminators last.
    pub instructions: Vec<Instruction>,
    /// Where it starts in the text that it was read from.
    pub position: Option<Position>,
}

/// An instruction's place in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The block.
    pub block: BlockId,
    /// The instruction's place in it, from 0.
    pub index: usize,
}

impl Block {
    /// The storage of all its live-ins.
    pub fn live_in_units(&self) -> UnitSet {
        self.live_registers().fold(UnitSet::EMPTY, |all, reg| all | reg.units())
    }

    /// `live_ins`, and the whole of each register of which a lane mask lists a part.
    pub fn live_registers(&self) -> impl Iterator<Item = PhysReg> {
        let masked = self.other_live_ins.iter().filter_map(|text| masked_register(text));
        self.live_ins.iter().copied().chain(masked)
    }

    /// The index of the first branch or return, or the length if there is none.
    pub fn first_terminator(&self) -> usize {
        let ends = |instruction: &Instruction| instruction.operation().is_terminator();
        self.instructions.iter().position(ends).unwrap_or(self.instructions.len())
    }

    /// The PHIs that open it.
    pub fn phis(&self) -> &[Instruction] {
        let is_phi = |instruction: &&Instruction| instruction.operation() == Operation::Phi;
        &self.instructions[..self.instructions.iter().take_while(is_phi).count()]
    }

    /// Whether its last instruction keeps control from reaching its end.
    pub fn ends_in_barrier(&self) -> bool {
        let last = self.instructions.iter().rfind(|instruction| !instruction.is_debug());
        last.is_some_and(|last| last.operation().is_barrier())
    }
}

/// The register of a live-in such as `$q0_q1:0x0000000000000010`.
pub(crate) fn masked_register(live_in: &str) -> Option<PhysReg> {
    PhysReg::from_name(live_in.strip_prefix('$')?.split_once(':')?.0)
}

impl Function {
    /// The first block.
    pub const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

    /// A function with no blocks, which tracks liveness.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            tracks_liveness: true,
            attributes: Vec::new(),
            declaration: Declaration::default(),
            virtuals: IndexVec::new(),
            blocks: IndexVec::new(),
            position: None,
        }
    }

    /// Appends an empty block, numbered by its place.
    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block { number: self.blocks.len() as u32, ..Block::default() })
    }

    /// Adds a virtual register, numbered by its place. `class` must be one that has a name.
    pub fn add_virtual(&mut self, class: RegClass) -> VirtReg {
        let class_name = class.name().expect("new registers take named classes").into();
        let name = self.virtuals.len().to_string().into();
        self.virtuals.push(VirtInfo { name, class_name, class: Some(class) })
    }

    /// In layout order.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// In layout order.
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// Each instruction with its place.
    pub fn located(&self) -> impl Iterator<Item = (Location, &Instruction)> {
        self.blocks.iter_enumerated().flat_map(|(block, contents)| {
            let instructions = contents.instructions.iter().enumerate();
            instructions.map(move |(index, instruction)| (Location { block, index }, instruction))
        })
    }

    /// Debug instructions included.
    pub fn instruction_count(&self) -> usize {
        self.blocks.iter().map(|block| block.instructions.len()).sum()
    }

    /// The block that control reaches by running off the end of `id`, if it can.
    pub fn fallthrough(&self, id: BlockId) -> Option<BlockId> {
        let block = &self.blocks[id];
        let next = id + 1;
        let listed = |list: &Vec<(BlockId, _)>| list.iter().any(|(target, _)| *target == next);
        let reached = next < self.blocks.len_idx()
            && !block.ends_in_barrier()
            && !self.blocks[next].is_landing_pad();
        (reached && block.listed_successors.as_ref().is_none_or(listed)).then_some(next)
    }

    /// The blocks that the end of `id` and its branches lead to. One may come twice.
    pub(crate) fn plain_successors(&self, id: BlockId) -> impl Iterator<Item = BlockId> {
        let last = self.blocks[id].instructions.iter().rev();
        let branches = last.take_while(|i| i.is_debug() || i.operation().is_terminator());
        self.fallthrough(id).into_iter().chain(branches.filter_map(Instruction::target))
    }

    /// The blocks that the branches and forks of `id` and its end lead to, each once.
    pub fn successors(&self, id: BlockId) -> SmallVec<[BlockId; 2]> {
        let mut all: SmallVec<[BlockId; 2]> =
            self.plain_successors(id).chain(self.side_exits(id)).collect();
        if let [first, second] = all[..] {
            all.truncate(if first == second { 1 } else { 2 });
        } else if all.len() > 2 {
            let mut seen = rustc_hash::FxHashSet::default();
            all.retain(|target| seen.insert(*target));
        }
        all.reverse();
        all
    }

    /// The lanes that `operand` names. `None` if its class is outside the model, or lacks the
    /// sub-register.
    #[inline(always)]
    pub fn try_lanes(&self, operand: &RegOperand) -> Option<Lanes> {
        match operand.reg {
            Reg::Phys(reg) if reg.shape().count == 1 && operand.sub.is_none() => {
                Some(Lanes::each(reg.shape(), |_| reg.unit(0).into()))
            }
            _ => self.compound_lanes(operand),
        }
    }

    fn compound_lanes(&self, operand: &RegOperand) -> Option<Lanes> {
        let whole = match operand.reg {
            Reg::Phys(reg) => reg.lanes(),
            Reg::Virt(reg) => {
                Lanes::each(self.virtuals[reg].class?.shape, |member| Cell::of_virtual(reg, member))
            }
        };
        operand.sub.map_or(Some(whole), |index| whole.part(index))
    }

    /// The lanes that `operand` names, in a function that the verifier found executable.
    #[inline]
    pub fn lanes(&self, operand: &RegOperand) -> Lanes {
        self.try_lanes(operand).expect("verified operands have lanes")
    }

    /// The lanes of all of `reg`, in a function that the verifier found executable.
    pub fn whole_lanes(&self, reg: Reg) -> Lanes {
        self.lanes(&RegOperand::read(reg))
    }

    /// The bank and size of what `operand` names, after its sub-register index.
    pub fn shape(&self, operand: &RegOperand) -> Shape {
        self.lanes(operand).shape
    }

    /// Whether any operand is one of SVE's vectors or predicates.
    pub fn uses_scalable_registers(&self) -> bool {
        let classes = self.virtuals.iter().filter_map(|info| Some(info.class?.shape));
        let physical = self.instructions().flat_map(Instruction::regs).filter_map(RegOperand::phys);
        classes.chain(physical.map(PhysReg::shape)).any(Shape::is_scalable)
    }

    /// The text of the top-level `key`. [`Self::property`] and [`Self::frame`] read it.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|own| own.key == key).map(|own| own.value.trim())
    }

    /// Keeps the blocks in `order`, in that order. Nothing kept may refer to a block left out.
    pub fn reorder_blocks(&mut self, order: &[BlockId]) {
        let mut new_ids = IndexVec::<BlockId, _>::from_vec(vec![None; self.blocks.len()]);
        for (place, old) in order.iter().enumerate() {
            new_ids[*old] = Some(BlockId::new(place));
        }
        let rename = |id: &mut BlockId| *id = new_ids[*id].expect("kept blocks name kept blocks");
        self.blocks = order.iter().map(|old| std::mem::take(&mut self.blocks[*old])).collect();
        for block in &mut self.blocks {
            block.listed_successors.iter_mut().flatten().for_each(|(id, _)| rename(id));
            for operand in block.instructions.iter_mut().flat_map(|i| &mut i.operands) {
                if let Operand::Block(id) = operand {
                    rename(id);
                }
            }
        }
    }
}

impl std::ops::Index<Location> for Function {
    type Output = Instruction;
    fn index(&self, at: Location) -> &Instruction {
        &self.blocks[at.block].instructions[at.index]
    }
}

impl std::ops::IndexMut<Location> for Function {
    fn index_mut(&mut self, at: Location) -> &mut Instruction {
        &mut self.blocks[at.block].instructions[at.index]
    }
}
