//! Functions, and the globals that they name.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::instruction::{Id, Instruction, Interface, Name, Operand, Value};
use crate::types::Type;

/// One function with the globals that it names. What it calls is only declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub(crate) globals: Vec<Global>,
    pub(crate) function: Function,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Global {
    pub(crate) name: Name,
    pub(crate) initial: Operand,
    pub(crate) alignment: u64,
    pub(crate) is_constant: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) result: Type,
    pub(crate) parameters: Vec<Operand>,
    pub(crate) is_variadic: bool,
    pub(crate) interface: Interface,
    /// Each as it is printed. None makes a promise that an input could break.
    pub(crate) attributes: Vec<String>,
    pub(crate) blocks: Vec<Block>,
    /// The first that is unused.
    pub(crate) next_id: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Block {
    pub(crate) id: Id,
    pub(crate) instructions: Vec<Instruction>,
}

impl Program {
    /// That of its function, as it is printed after `@`.
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// The same program, but its function has this name, which needs no quotes.
    pub fn named(mut self, name: &str) -> Self {
        self.function.name = name.into();
        self
    }

    /// The same program for a processor that also has `features`, such as `+lse,+reserve-x18`.
    pub fn with_features(mut self, features: &str) -> Self {
        const KEY: &str = "\"target-features\"=\"";
        match self.function.attributes.iter_mut().find(|own| own.starts_with(KEY)) {
            _ if features.is_empty() => {}
            Some(own) => own.insert_str(KEY.len(), &format!("{features},")),
            None => self.function.attributes.push(format!("{KEY}{features}\"")),
        }
        self
    }

    /// How many instructions its function has.
    pub fn instruction_count(&self) -> usize {
        self.function.instructions().count()
    }

    /// The same program, but the name of each global starts with `prefix`.
    pub fn with_own_globals(&self, prefix: &str) -> Self {
        fn rename(value: &mut Value, new_name: &dyn Fn(&Name) -> Option<Name>) {
            match value {
                Value::Address(name, _) => *name = new_name(name).unwrap_or(name.clone()),
                Value::Members(all) => {
                    Arc::make_mut(all).iter_mut().for_each(|own| rename(own, new_name))
                }
                _ => {}
            }
        }
        let new_name = |name: &Name| {
            let place = self.globals.iter().position(|global| global.name == *name)?;
            let own = if name.starts_with('"') { &place.to_string() } else { &**name };
            Some(format!("{prefix}{own}").into())
        };
        let mut own = self.clone();
        for global in &mut own.globals {
            global.name = new_name(&global.name).expect("it is one of them");
            rename(&mut global.initial.value, &new_name);
        }
        let operands = own.function.instructions_mut().flat_map(|each| &mut each.operands);
        operands.for_each(|operand| rename(&mut operand.value, &new_name));
        own
    }

    /// Drops the globals that nothing leads to.
    pub(crate) fn drop_unused_globals(&mut self) {
        let (mut used, mut pending) = (FxHashSet::default(), Vec::new());
        for operand in self.function.operands() {
            operand.value.visit_globals(&mut |name| pending.push(name.clone()));
        }
        while let Some(name) = pending.pop() {
            let global = self.globals.iter().find(|own| own.name == name);
            if let Some(global) = global.filter(|_| used.insert(name.clone())) {
                global.initial.value.visit_globals(&mut |name| pending.push(name.clone()));
            }
        }
        self.globals.retain(|global| used.contains(&global.name));
    }
}

impl Global {
    /// One that starts as zero.
    pub(crate) fn variable(name: &str, ty: &Type) -> Self {
        Self { name: name.into(), initial: Operand::zero(ty), alignment: 16, is_constant: false }
    }
}

impl Function {
    /// It has no block yet.
    pub(crate) fn new(name: &str, result: Type) -> Self {
        Self {
            name: name.into(),
            result,
            parameters: Vec::new(),
            is_variadic: false,
            interface: Interface::default(),
            attributes: Vec::new(),
            blocks: Vec::new(),
            next_id: 0,
        }
    }

    pub(crate) fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        Id(self.next_id - 1)
    }

    pub(crate) fn add_parameter(&mut self, ty: Type, attributes: &str) -> Operand {
        let parameter = Operand { ty, value: Value::Local(self.fresh_id()) };
        self.interface.parameters.resize(self.parameters.len(), String::new());
        self.interface.parameters.push(attributes.into());
        self.parameters.push(parameter.clone());
        parameter
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub(crate) fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.instructions().flat_map(|instruction| &instruction.operands)
    }

    pub(crate) fn place_of(&self, block: Id) -> usize {
        self.blocks.iter().position(|own| own.id == block).expect("each successor is a block")
    }

    /// Whether `alloca` is dead until a marker says otherwise.
    pub(crate) fn starts_lifetime_of(&self, alloca: &Instruction) -> bool {
        self.instructions().any(|own| own.marked_object() == Some(&alloca.result()))
    }

    /// The registers that it reads or writes by name.
    pub(crate) fn named_registers(&self) -> Vec<Name> {
        let named = self.operands().filter_map(|operand| match &operand.value {
            Value::Register(name) => Some(name.clone()),
            _ => None,
        });
        let mut named: Vec<_> = named.collect();
        named.sort_unstable();
        named.dedup();
        named
    }

    /// The parameters and the values that are sure to have been computed before this place.
    pub(crate) fn available_at(&self, block: usize, index: usize) -> Vec<Operand> {
        let entry = self.blocks[0].instructions.iter().filter(|_| block > 0);
        let earlier = entry.chain(&self.blocks[block].instructions[..index]);
        let results = earlier.filter(|own| own.ty != Type::Void && !own.is_terminator());
        self.parameters.iter().cloned().chain(results.map(Instruction::result)).collect()
    }
}

impl Block {
    pub(crate) fn successors(&self) -> &[Id] {
        self.instructions.last().map_or(&[], Instruction::successors)
    }

    /// Where its PHIs and its landing pad end.
    pub(crate) fn first_free(&self) -> usize {
        self.instructions.iter().take_while(|own| own.is_leading()).count()
    }
}
