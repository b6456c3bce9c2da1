//! Steps that make a program smaller. Each leaves valid IR, which may mean something else or nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::instruction::{Call, Id, Instruction, Interface, Op, Operand, Value};
use crate::program::{Block, Function, Program};
use crate::types::Type;

/// How many earlier values are tried in the place of one.
const SUBSTITUTES: usize = 2;

type Step<'f> = Box<dyn Fn(&mut Function) + 'f>;

impl Program {
    /// Smaller programs, the boldest first.
    pub fn shrunk(&self) -> impl Iterator<Item = Self> {
        let function = &self.function;
        let kinds = [
            cut_runs,
            return_early,
            fold_branches,
            replace_results,
            simplify_calls,
            replace_operands,
            drop_details,
        ];
        let (size, mut seen) = (function.size(), FxHashSet::default());
        kinds.into_iter().flat_map(move |kind| kind(function)).filter_map(move |step| {
            let mut smaller = self.clone();
            step(&mut smaller.function);
            smaller.function.tidy();
            smaller.drop_unused_globals();
            let is_good = smaller.function.size() < size && smaller.function.marks_only_allocas();
            (is_good && seen.insert(smaller.function.clone())).then_some(smaller)
        })
    }
}

fn places(function: &Function) -> impl DoubleEndedIterator<Item = (usize, usize, &Instruction)> {
    let blocks = function.blocks.iter().enumerate();
    blocks.flat_map(|(block, own)| {
        own.instructions.iter().enumerate().map(move |(index, own)| (block, index, own))
    })
}

/// Deletes all the effects, each half of them, each quarter, and so on.
fn cut_runs(function: &Function) -> Vec<Step<'_>> {
    let is_effect =
        |own: &&Instruction| !own.is_pure() && !own.is_terminator() && !own.is_leading();
    let effects: Vec<_> = function.instructions().filter(is_effect).map(|own| own.id).collect();
    let sizes = std::iter::successors(Some(effects.len().max(1)), |size| {
        (*size > 1).then(|| size.div_ceil(2))
    });
    let runs =
        sizes.flat_map(|size| effects.chunks(size).rev().map(<[_]>::to_vec).collect::<Vec<_>>());
    let cut = |run: Vec<Id>| -> Step {
        Box::new(move |function| run.iter().for_each(|id| function.replace_by_parameter(*id)))
    };
    runs.map(cut).collect()
}

/// Returns nothing, or one value as soon as it is there.
fn return_early(function: &Function) -> Vec<Step<'_>> {
    let mut steps: Vec<Step> = vec![Box::new(|function| function.return_only(None))];
    for (block, index, instruction) in places(function).rev() {
        let observed = match &instruction.op {
            Op::Store(_) => instruction.operands.clone(),
            Op::InsertValue(_) => vec![instruction.operands[1].clone()],
            _ if !instruction.is_terminator() && !instruction.is_leading() => {
                vec![instruction.result()]
            }
            _ => Vec::new(),
        };
        let end = index + usize::from(observed == [instruction.result()]);
        for value in observed.into_iter().filter(|own| own.local().is_some()) {
            steps.push(Box::new(move |function| {
                let value = Some(value.clone()).filter(|own| own.ty != Type::Void);
                function.return_only(value.as_ref().map(|own| &own.ty));
                function.blocks[block].instructions.truncate(end);
                function.end(block, Op::Return, value.into_iter().collect(), Vec::new());
            }));
        }
    }
    steps
}

/// Takes one way out of a block, or one way fewer.
fn fold_branches(function: &Function) -> Vec<Step<'_>> {
    let mut steps = Vec::<Step>::new();
    for (block, _, end) in places(function).filter(|(.., own)| own.successors().len() > 1) {
        let is_invoke = end.call().is_some_and(|call| call.name().is_some());
        for &kept in end.blocks.iter().take(if end.call().is_some() { 1 } else { usize::MAX }) {
            steps.push(Box::new(move |function| {
                let last = function.blocks[block].instructions.last_mut().expect("it has an end");
                last.blocks.clear();
                if !is_invoke {
                    function.replace_by_parameter(end.id);
                }
                function.end(block, Op::Branch, Vec::new(), vec![kept]);
            }));
        }
        for case in (1..end.blocks.len()).filter(|_| end.op == Op::Switch) {
            steps.push(Box::new(move |function| {
                let last = function.blocks[block].instructions.last_mut().expect("it has an end");
                last.operands.remove(case);
                last.blocks.remove(case);
            }));
        }
    }
    // A block that only jumps gives its way out to the one before it.
    for (block, own) in function.blocks.iter().enumerate().skip(1) {
        if let ([Instruction { op: Op::Branch, .. }], &[to]) =
            (&own.instructions[..], own.successors())
            && let [from] = function.predecessors(own.id)[..]
            && !function.blocks[from].successors().contains(&to)
            && function.blocks[from].instructions.last().is_some_and(|end| end.call().is_none())
        {
            steps.push(Box::new(move |function| {
                let (old, new) = (function.blocks[block].id, function.blocks[from].id);
                function.rename_predecessor(old, new);
                let edges = &mut function.blocks[from]
                    .instructions
                    .last_mut()
                    .expect("it has an end")
                    .blocks;
                edges.iter_mut().filter(|edge| **edge == old).for_each(|edge| *edge = to);
            }));
        }
    }
    steps
}

/// Puts a parameter, an earlier value or a constant in the place of a result.
fn replace_results(function: &Function) -> Vec<Step<'_>> {
    let mut steps = Vec::<Step>::new();
    let has_result = |own: &Instruction| {
        own.ty != Type::Void && !own.is_terminator() && own.op != Op::LandingPad
    };
    for (block, index, instruction) in places(function).rev().filter(|(.., own)| has_result(own)) {
        steps.push(Box::new(move |function| function.replace_by_parameter(instruction.id)));
        let available = function.available_at(block, index);
        let own = instruction.operands.iter().filter(|own| {
            instruction.op != Op::Phi || own.local().is_none() || available.contains(own)
        });
        let others = own
            .cloned()
            .chain([Operand::zero(&instruction.ty)])
            .filter(|own| own.ty == instruction.ty);
        for other in others {
            steps.push(Box::new(move |function| function.replace(instruction.id, &other.value)));
        }
    }
    steps
}

/// Has a call take or return less, or use the usual convention.
fn simplify_calls(function: &Function) -> Vec<Step<'_>> {
    let mut steps = Vec::<Step>::new();
    for (block, index, instruction) in places(function) {
        let is_plain = |call: &&Call| call.name().is_some() && call.intrinsic().is_none();
        let Some(call) = instruction.call().filter(is_plain) else { continue };
        let is_used = function.operands().any(|own| own.local() == Some(instruction.id));
        let count = instruction.operands.len();
        let dropped = [0..count, 0..0].into_iter().chain((0..count).map(|own| own..own + 1));
        for (dropped, keeps_convention) in
            dropped.flat_map(|own| [(own.clone(), false), (own, true)])
        {
            steps.push(Box::new(move |function| {
                let (own, mut call) =
                    (&mut function.blocks[block].instructions[index], call.clone());
                own.operands.drain(dropped.clone());
                dropped.clone().rev().for_each(|place| call.interface.remove_parameter(place));
                call.fixed =
                    call.fixed.filter(|_| keeps_convention).map(|own| own.min(dropped.start));
                if !keeps_convention {
                    call.interface = Interface::default();
                }
                if !is_used {
                    own.ty = Type::Void;
                    call.interface.result.clear();
                }
                call.name_by_signature(&own.ty, &own.operands);
                own.op = Op::Call(call);
            }));
        }
    }
    steps
}

/// Has one instruction read a constant or an earlier value.
fn replace_operands(function: &Function) -> Vec<Step<'_>> {
    let mut steps = Vec::<Step>::new();
    for (block, index, instruction) in places(function).rev() {
        let available = function.available_at(block, index);
        for (place, operand) in
            instruction.operands.iter().enumerate().filter(|(_, own)| own.local().is_some())
        {
            let is_earlier =
                |own: &&Operand| instruction.op != Op::Phi || function.parameters.contains(own);
            let alike = available
                .iter()
                .take_while(|own| *own != operand)
                .filter(|own| own.ty == operand.ty);
            let others = alike
                .filter(is_earlier)
                .take(SUBSTITUTES)
                .cloned()
                .chain([Operand::zero(&operand.ty)]);
            for other in others {
                steps.push(Box::new(move |function| {
                    let own = &mut function.blocks[block].instructions[index];
                    // A PHI has one value for all the edges from one block.
                    let from = own.blocks.get(place).copied().filter(|_| own.op == Op::Phi);
                    for (at, operand) in own.operands.iter_mut().enumerate() {
                        if at == place || from.is_some() && own.blocks.get(at) == from.as_ref() {
                            *operand = other.clone();
                        }
                    }
                }));
            }
        }
    }
    steps
}

/// Drops unused parameters, attributes and flags.
fn drop_details(function: &Function) -> Vec<Step<'_>> {
    let mut steps: Vec<Step> = vec![
        Box::new(|function| function.interface = Interface::default()),
        Box::new(|function| function.interface.convention.clear()),
        Box::new(|function| function.attributes.clear()),
        Box::new(|function| function.instructions_mut().for_each(|own| own.flags.clear())),
        Box::new(|function| function.drop_unused_parameters(|_| true)),
    ];
    for place in 0..function.parameters.len() {
        steps.push(Box::new(move |function| function.drop_unused_parameters(|own| own == place)));
    }
    for place in 0..function.attributes.len() {
        steps.push(Box::new(move |function| _ = function.attributes.remove(place)));
    }
    for (block, index, _) in places(function).filter(|(.., own)| !own.flags.is_empty()) {
        steps.push(Box::new(move |function| {
            function.blocks[block].instructions[index].flags.clear()
        }));
    }
    steps
}

impl Function {
    /// Falls with each step that is taken, so that shrinking ends.
    fn size(&self) -> [usize; 4] {
        let interface = |own: &Interface| {
            own.convention.len() + own.result.len() + own.parameters.concat().len()
        };
        let details = |own: &Instruction| {
            own.flags.len()
                + own.call().map_or(0, |call| interface(&call.interface))
                + usize::from(own.ty != Type::Void)
        };
        let results = self.instructions().map(|own| own.id);
        let order: FxHashMap<_, _> =
            self.parameters.iter().filter_map(Operand::local).chain(results).zip(1..).collect();
        [
            self.instructions().count() + self.blocks.len(),
            self.operands().count(),
            self.parameters.len()
                + self.attributes.len()
                + interface(&self.interface)
                + self.instructions().map(details).sum::<usize>(),
            self.operands().filter_map(|own| order.get(&own.local()?)).sum(),
        ]
    }

    fn marks_only_allocas(&self) -> bool {
        let is_alloca = |object: &Operand| {
            self.instructions()
                .any(|own| matches!(own.op, Op::Alloca(..)) && Some(own.id) == object.local())
        };
        self.instructions().filter_map(Instruction::marked_object).all(is_alloca)
    }

    fn end(&mut self, block: usize, op: Op, operands: Vec<Operand>, blocks: Vec<Id>) {
        let id = self.fresh_id();
        let end = Instruction { id, ty: Type::Void, op, operands, blocks, flags: Vec::new() };
        self.blocks[block].instructions.push(end);
    }

    /// Has every return give a zero of this type, or nothing.
    fn return_only(&mut self, ty: Option<&Type>) {
        self.result = ty.cloned().unwrap_or(Type::Void);
        self.interface.result.clear();
        // A function with one of these must return nothing.
        self.interface
            .parameters
            .iter_mut()
            .filter(|own| own.contains("sret"))
            .for_each(String::clear);
        for end in self.instructions_mut().filter(|own| own.op == Op::Return) {
            end.operands = ty.map(Operand::zero).into_iter().collect();
        }
    }

    /// Deletes instruction `id`. Its readers get `value`.
    fn replace(&mut self, id: Id, value: &Value) {
        self.blocks.iter_mut().for_each(|block| block.instructions.retain(|own| own.id != id));
        let operands = self.instructions_mut().flat_map(|own| &mut own.operands);
        operands.filter(|own| own.local() == Some(id)).for_each(|own| own.value = value.clone());
    }

    fn replace_by_parameter(&mut self, id: Id) {
        let read = self.operands().find(|own| own.local() == Some(id)).map(|own| own.ty.clone());
        let value = read.map_or(Value::Zero, |ty| self.add_parameter(ty, "").value);
        self.replace(id, &value);
    }

    fn drop_unused_parameters(&mut self, is_chosen: impl Fn(usize) -> bool) {
        for place in (0..self.parameters.len()).rev().filter(|place| is_chosen(*place)) {
            if self.operands().all(|own| *own != self.parameters[place]) {
                self.parameters.remove(place);
                self.interface.remove_parameter(place);
            }
        }
    }

    /// The place of the block that each edge to `block` comes from.
    fn predecessors(&self, block: Id) -> Vec<usize> {
        let edges = self
            .blocks
            .iter()
            .enumerate()
            .flat_map(|(from, own)| own.successors().iter().map(move |to| (from, *to)));
        edges.filter(|(_, to)| *to == block).map(|(from, _)| from).collect()
    }

    /// Tells the PHIs that what came from block `old` now comes from `new`.
    fn rename_predecessor(&mut self, old: Id, new: Id) {
        let phis = self.instructions_mut().filter(|own| own.op == Op::Phi);
        phis.flat_map(|phi| &mut phi.blocks)
            .filter(|from| **from == old)
            .for_each(|from| *from = new);
    }

    /// Mends what a step has left, and removes what that has made pointless.
    fn tidy(&mut self) {
        self.drop_unreachable_blocks();
        self.fit_phis_to_edges();
        while self.merge_two_blocks() {}
        self.drop_unused_results();
    }

    fn drop_unreachable_blocks(&mut self) {
        let (mut reached, mut pending) = (FxHashSet::default(), vec![self.blocks[0].id]);
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.blocks[self.place_of(id)].successors());
            }
        }
        self.blocks.retain(|block| reached.contains(&block.id));
    }

    fn fit_phis_to_edges(&mut self) {
        for place in 0..self.blocks.len() {
            let edges = self.predecessors(self.blocks[place].id);
            let edges: Vec<_> = edges.into_iter().map(|from| self.blocks[from].id).collect();
            for phi in self.blocks[place].instructions.iter_mut().filter(|own| own.op == Op::Phi) {
                let input = |from: &Id| {
                    let known = phi.blocks.iter().position(|own| own == from);
                    known.map_or(Operand::zero(&phi.ty), |edge| phi.operands[edge].clone())
                };
                (phi.operands, phi.blocks) = (edges.iter().map(input).collect(), edges.clone());
            }
        }
    }

    /// Appends a block to the one that alone leads to it. Says whether there was such a pair.
    fn merge_two_blocks(&mut self) -> bool {
        let is_jump = |block: &Block| {
            block
                .instructions
                .last()
                .is_some_and(|end| end.op == Op::Branch && end.operands.is_empty())
        };
        let pair = (1..self.blocks.len()).find_map(|place| {
            match self.predecessors(self.blocks[place].id)[..] {
                [from] if from != place && is_jump(&self.blocks[from]) => Some((from, place)),
                _ => None,
            }
        });
        let Some((from, place)) = pair else { return false };
        while let Some(phi) =
            self.blocks[place].instructions.first().filter(|own| own.op == Op::Phi)
        {
            self.replace(phi.id, &phi.operands[0].value.clone());
        }
        self.rename_predecessor(self.blocks[place].id, self.blocks[from].id);
        let moved = std::mem::take(&mut self.blocks[place].instructions);
        self.blocks[from].instructions.pop();
        self.blocks[from].instructions.extend(moved);
        self.blocks.remove(place);
        true
    }

    fn drop_unused_results(&mut self) {
        let by_id: FxHashMap<_, _> = self.instructions().map(|own| (own.id, own)).collect();
        let mut pending: Vec<_> =
            self.instructions().filter(|own| !own.is_pure()).map(|own| own.id).collect();
        let mut needed = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if let Some(instruction) = by_id.get(&id).filter(|_| needed.insert(id)) {
                pending.extend(instruction.operands.iter().filter_map(Operand::local));
            }
        }
        self.blocks
            .iter_mut()
            .for_each(|block| block.instructions.retain(|own| needed.contains(&own.id)));
    }
}
