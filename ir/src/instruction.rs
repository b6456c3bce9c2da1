//! Instructions and their operands.

use std::sync::Arc;

use strum::{Display, EnumString};

use crate::types::{Type, mask};

/// Names a parameter, a result or a block within one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Id(pub(crate) u32);

/// As it is printed after `@`, with any quotes.
pub(crate) type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Local(Id),
    /// An integer, or the encoding of a floating-point number.
    Bits(u128),
    /// Of any type. For a pointer it is `null`.
    Zero,
    /// `undef` is read as this too.
    Poison,
    /// So many bytes from the start of a global.
    Address(Name, i64),
    Members(Arc<[Value]>),
    Bytes(Arc<[u8]>),
    /// The metadata that names a register.
    Register(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operand {
    pub(crate) ty: Type,
    pub(crate) value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub(crate) id: Id,
    /// Of its result.
    pub(crate) ty: Type,
    pub(crate) op: Op,
    /// In the order in which they are printed, but an indirect callee comes last.
    pub(crate) operands: Vec<Operand>,
    /// A PHI's predecessors, or a terminator's successors. A switch's default comes first.
    pub(crate) blocks: Vec<Id>,
    pub(crate) flags: Vec<Flag>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Binary(Binary),
    Cast(Cast),
    Compare(Predicate),
    Select,
    Freeze,
    Negate,
    Phi,
    Alloca(Type, u64),
    Load(Access),
    Store(Access),
    /// `atomicrmw`
    Update(Update, Access),
    CompareExchange(Access),
    Fence(Ordering),
    /// `getelementptr`
    Address(Type),
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue(Vec<usize>),
    InsertValue(Vec<usize>),
    /// With successors it is an `invoke`, or for assembly a `callbr`.
    Call(Call),
    /// Always a mere `cleanup`: no stand-in throws.
    LandingPad,
    Resume,
    Branch,
    Switch,
    Return,
    Unreachable,
}

macro_rules! keywords {
    ($($(#[$note:meta])* $name:ident { $($word:ident)* })*) => {$(
        $(#[$note])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub(crate) enum $name { $($word),* }
    )*};
}

keywords! {
    Binary { Add Sub Mul Udiv Sdiv Urem Srem Shl Lshr Ashr And Or Xor Fadd Fsub Fmul Fdiv }
    Cast { Trunc Zext Sext Bitcast Ptrtoint Inttoptr Fpext Fptrunc Sitofp Uitofp Fptosi Fptoui }
    /// The operands' type tells `icmp` from `fcmp`.
    Predicate { Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle Oeq One Ogt Oge Olt Ole Ord Uno Ueq Une }
    Update { Xchg Add Sub And Nand Or Xor Max Min Umax Umin }
    Ordering { Unordered Monotonic Acquire Release AcqRel SeqCst }
    Flag { Nuw Nsw Exact Disjoint Nneg Inbounds Volatile Tail }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) alignment: u64,
    pub(crate) ordering: Option<Ordering>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub(crate) callee: Callee,
    pub(crate) interface: Interface,
    /// How many of the arguments are not variadic, if the callee takes any that are.
    pub(crate) fixed: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Named(Name),
    Indirect,
    /// Both strings are as they are printed between their quotes.
    Assembly {
        text: String,
        constraints: String,
        has_side_effects: bool,
    },
}

/// What a caller and its callee must agree on, besides types. Each string is as it is printed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    pub(crate) convention: String,
    pub(crate) result: String,
    /// The attributes of each parameter. It may end early.
    pub(crate) parameters: Vec<String>,
}

impl Interface {
    pub(crate) fn parameter(&self, index: usize) -> &str {
        self.parameters.get(index).map_or("", String::as_str)
    }

    pub(crate) fn remove_parameter(&mut self, index: usize) {
        if index < self.parameters.len() {
            self.parameters.remove(index);
        }
    }
}

impl Call {
    pub(crate) fn to(name: &str) -> Self {
        Self { callee: Callee::Named(name.into()), interface: Interface::default(), fixed: None }
    }

    pub(crate) fn assembly(text: &str, constraints: &str, has_side_effects: bool) -> Self {
        let (text, constraints) = (text.into(), constraints.into());
        Self { callee: Callee::Assembly { text, constraints, has_side_effects }, ..Self::to("") }
    }

    pub(crate) fn name(&self) -> Option<&Name> {
        if let Callee::Named(name) = &self.callee { Some(name) } else { None }
    }

    /// What follows `llvm.` in the callee's name.
    pub(crate) fn intrinsic(&self) -> Option<&str> {
        self.name()?.strip_prefix("llvm.")
    }

    /// Names the callee after its signature, so that all calls of one name agree on that.
    pub(crate) fn name_by_signature(&mut self, result: &Type, arguments: &[Operand]) {
        let Interface { convention, result: returned, .. } = &self.interface;
        let typed = |ty: &Type, attributes: &str| {
            attributes.chars().filter(char::is_ascii_alphanumeric).collect::<String>()
                + &ty.mangled()
        };
        let fixed = arguments.iter().take(self.fixed.unwrap_or(usize::MAX)).enumerate();
        let fixed = fixed.map(|(index, own)| typed(&own.ty, self.interface.parameter(index)));
        let words = ["ext".into(), convention.replace(' ', ""), typed(result, returned)];
        let words = words.into_iter().chain(fixed).chain(self.fixed.map(|_| "va".into()));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        self.callee = Callee::Named(words.join(".").into());
    }
}

impl Operand {
    /// `number` in each lane of `ty`.
    pub(crate) fn number(ty: &Type, number: i128) -> Self {
        let bits = Value::Bits(number as u128 & mask(ty.scalar().bits()));
        let value =
            ty.count().map_or(bits.clone(), |count| Value::Members(vec![bits; count].into()));
        Self { ty: ty.clone(), value }
    }

    pub(crate) fn zero(ty: &Type) -> Self {
        Self { ty: ty.clone(), value: Value::Zero }
    }

    pub(crate) fn poison(ty: &Type) -> Self {
        Self { ty: ty.clone(), value: Value::Poison }
    }

    pub(crate) fn address(global: &str, offset: u64) -> Self {
        Self { ty: Type::Pointer, value: Value::Address(global.into(), offset as i64) }
    }

    pub(crate) fn register(name: &str) -> Self {
        Self { ty: Type::Metadata, value: Value::Register(name.into()) }
    }

    pub(crate) fn local(&self) -> Option<Id> {
        if let Value::Local(id) = self.value { Some(id) } else { None }
    }
}

impl Value {
    /// Calls `visit` with the name of each global in it.
    pub(crate) fn visit_globals(&self, visit: &mut dyn FnMut(&Name)) {
        match self {
            Self::Address(name, _) => visit(name),
            Self::Members(all) => all.iter().for_each(|member| member.visit_globals(visit)),
            _ => {}
        }
    }
}

impl Instruction {
    pub(crate) fn result(&self) -> Operand {
        Operand { ty: self.ty.clone(), value: Value::Local(self.id) }
    }

    pub(crate) fn call(&self) -> Option<&Call> {
        if let Op::Call(call) = &self.op { Some(call) } else { None }
    }

    /// The object whose lifetime it starts or ends.
    pub(crate) fn marked_object(&self) -> Option<&Operand> {
        self.call()?.intrinsic()?.starts_with("lifetime.").then(|| self.operands.last())?
    }

    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub(crate) fn successors(&self) -> &[Id] {
        if self.op == Op::Phi { &[] } else { &self.blocks }
    }

    pub(crate) fn is_terminator(&self) -> bool {
        matches!(self.op, Op::Return | Op::Resume | Op::Unreachable)
            || !self.successors().is_empty()
    }

    /// Whether it must stay at the top of its block.
    pub(crate) fn is_leading(&self) -> bool {
        matches!(self.op, Op::Phi | Op::LandingPad)
    }

    /// Whether it can go once its result is unused.
    pub(crate) fn is_pure(&self) -> bool {
        use Op::*;
        match &self.op {
            Load(access) => access.ordering.is_none() && !self.has(Flag::Volatile),
            Store(_) | Update(..) | CompareExchange(_) | Fence(_) | Call(_) | LandingPad => false,
            _ => !self.is_terminator(),
        }
    }
}
