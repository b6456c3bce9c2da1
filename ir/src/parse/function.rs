//! Reads a function's head and its instructions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Definitions;
use super::tokens::{Cursor, END_OF_LINE, Parsed};
use crate::instruction::{
    Access, Call, Callee, Flag, Id, Instruction, Interface, Op, Operand, Value,
};
use crate::program::{Block, Function};
use crate::types::{I1, Type};

/// Attributes of a parameter or a result that change how it is passed, or what may be loaded early.
const PLAIN_ATTRIBUTES: [&str; 5] = ["signext", "zeroext", "inreg", "swiftself", "noalias"];
const TYPED_ATTRIBUTES: [&str; 3] = ["byval", "sret", "elementtype"];

/// Those of a function that change its code and promise nothing. Quoted ones are kept too.
const FUNCTION_ATTRIBUTES: [&str; 4] = ["minsize", "optsize", "nounwind", "uwtable"];

const DROPPED_FLAGS: [&str; 12] = [
    "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "fast", "samesign", "nusw",
    "weak", "notail",
];

/// Calls of these only give hints.
const DROPPED_CALLS: [&str; 3] = ["@llvm.dbg.", "@llvm.experimental.noalias", "@llvm.assume"];

const CONSTANT_WORDS: [&str; 12] = [
    "true",
    "false",
    "null",
    "undef",
    "poison",
    "zeroinitializer",
    "splat",
    "getelementptr",
    "inttoptr",
    "ptrtoint",
    "bitcast",
    "blockaddress",
];

struct Reader<'d> {
    definitions: &'d Definitions<'d>,
    /// By the name without its `%`.
    ids: FxHashMap<String, Id>,
    next_id: u32,
}

impl Definitions<'_> {
    /// `cursor` stands after `define`.
    pub(super) fn function(&self, mut cursor: Cursor) -> Parsed<Function> {
        let mut reader = Reader { definitions: self, ids: FxHashMap::default(), next_id: 0 };
        let mut function = reader.head(&mut cursor)?;
        let unnamed = reader.ids.keys().filter(|name| name.parse::<u32>().is_ok()).count();
        loop {
            cursor.skip_line_ends();
            if cursor.eat("}") {
                break;
            }
            let label = (cursor.ahead(1) == ":").then(|| [cursor.take(), cursor.take()][0].into());
            if let Some(label) = label.or(function.blocks.is_empty().then(|| unnamed.to_string())) {
                function.blocks.push(Block { id: reader.id(&label), instructions: Vec::new() });
            } else if is_dropped(cursor) {
                cursor.skip_line();
            } else if let Some(block) = function.blocks.last_mut() {
                block.instructions.push(reader.instruction(&mut cursor)?);
                cursor.skip_line();
            }
        }
        function.next_id = reader.next_id;
        reader.check_names(&function, &cursor).map(|()| function)
    }
}

fn is_dropped(mut cursor: Cursor) -> bool {
    let mut line = std::iter::from_fn(|| (!cursor.is_at_end_of_line()).then(|| cursor.take()));
    line.any(|word| {
        word.starts_with("#dbg_") || DROPPED_CALLS.iter().any(|own| word.starts_with(own))
    })
}

impl Reader<'_> {
    fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        Id(self.next_id - 1)
    }

    fn id(&mut self, name: &str) -> Id {
        self.ids.get(name).copied().unwrap_or_else(|| {
            let id = self.fresh_id();
            self.ids.insert(name.into(), id);
            id
        })
    }

    fn local(&mut self, cursor: &mut Cursor) -> Parsed<Id> {
        let word = cursor.take();
        word.strip_prefix('%').map_or_else(|| cursor.refuse(word), |name| Ok(self.id(name)))
    }

    /// Each value that is read must be computed, each successor be a block, and each block end.
    fn check_names(&self, function: &Function, cursor: &Cursor) -> Parsed<()> {
        let blocks: FxHashSet<_> = function.blocks.iter().map(|block| block.id).collect();
        let results = function.instructions().filter(|own| own.ty != Type::Void).map(|own| own.id);
        let values: FxHashSet<_> =
            results.chain(function.parameters.iter().filter_map(Operand::local)).collect();
        let read = function.operands().filter_map(Operand::local).filter(|id| !values.contains(id));
        let named = function.instructions().flat_map(|own| &own.blocks).copied();
        let ends =
            |block: &&Block| block.instructions.last().is_some_and(Instruction::is_terminator);
        let open = function.blocks.iter().filter(|block| !ends(block)).map(|block| block.id);
        let unknown = read.chain(named.filter(|id| !blocks.contains(id))).chain(open).next();
        match self.ids.iter().find(|(_, id)| Some(**id) == unknown) {
            Some((name, _)) => cursor.refuse(&format!("%{name}")),
            None if blocks.is_empty() => cursor.refuse("}"),
            None => Ok(()),
        }
    }

    fn head(&mut self, cursor: &mut Cursor) -> Parsed<Function> {
        let mut interface = self.interface(cursor)?;
        let result = self.definitions.ty(cursor)?;
        let word = cursor.take();
        let name = word.strip_prefix('@').map_or_else(|| cursor.refuse(word), Ok)?;
        let mut function = Function::new(name, result);
        cursor.expect("(")?;
        cursor.list(")", |cursor| {
            if cursor.eat("...") {
                function.is_variadic = true;
                return Ok(());
            }
            let ty = self.definitions.ty(cursor)?;
            interface.parameters.push(self.attributes(cursor)?);
            let value = Value::Local(self.local(cursor)?);
            function.parameters.push(Operand { ty, value });
            Ok(())
        })?;
        function.interface = interface;
        while !cursor.is_at_end_of_line() {
            match cursor.peek() {
                group if group.starts_with('#') => {
                    let mut members = self.definitions.look_up(cursor.take(), cursor)?;
                    while !members.is_at_end_of_line() {
                        function.attributes.extend(function_attribute(&mut members));
                    }
                }
                "section" | "partition" | "gc" => _ = [cursor.take(), cursor.take()],
                _ => function.attributes.extend(function_attribute(cursor)),
            }
        }
        Ok(function)
    }

    /// All that stands before the type of a result.
    fn interface(&self, cursor: &mut Cursor) -> Parsed<Interface> {
        let mut interface = Interface::default();
        while !Definitions::starts_type(cursor.peek()) && !cursor.is_at_end_of_line() {
            match cursor.take() {
                word @ ("signext" | "zeroext") => interface.result = word.into(),
                word if word.ends_with("cc") || word.ends_with("_pcs") => {
                    interface.convention = word.into()
                }
                _ => cursor.skip_parentheses(),
            }
        }
        Ok(interface)
    }

    /// Those that stand between the type of a parameter and its value.
    fn attributes(&self, cursor: &mut Cursor) -> Parsed<String> {
        let mut kept = Vec::new();
        let is_attribute = |word: &str| {
            word.bytes().all(|own| own.is_ascii_lowercase() || own == b'_')
                && !word.is_empty()
                && !CONSTANT_WORDS.contains(&word)
        };
        while is_attribute(cursor.peek()) {
            match cursor.take() {
                word if PLAIN_ATTRIBUTES.contains(&word) => kept.push(word.into()),
                word if TYPED_ATTRIBUTES.contains(&word) && cursor.eat("(") => {
                    kept.push(format!("{word}({})", self.definitions.ty(cursor)?));
                    cursor.expect(")")?;
                }
                "align" => kept.push(format!("align {}", cursor.parse::<u64>()?)),
                word @ ("dereferenceable" | "alignstack") if cursor.eat("(") => {
                    kept.push(format!("{word}({})", cursor.parse::<u32>()?));
                    cursor.expect(")")?;
                }
                word @ "swifterror" => return cursor.refuse(word),
                _ => cursor.skip_parentheses(),
            }
        }
        Ok(kept.join(" "))
    }

    fn value(&mut self, cursor: &mut Cursor, ty: Type) -> Parsed<Operand> {
        let value = match cursor.peek().starts_with('%') {
            true => Value::Local(self.local(cursor)?),
            false => self.definitions.constant(cursor, &ty)?,
        };
        Ok(Operand { ty, value })
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Parsed<Operand> {
        let ty = self.definitions.ty(cursor)?;
        self.value(cursor, ty)
    }

    /// At least `least` operands, and as many more as follow.
    fn operands(&mut self, cursor: &mut Cursor, least: usize) -> Parsed<Vec<Operand>> {
        let mut all = vec![self.operand(cursor)?];
        while all.len() < least || cursor.peek() == "," && Definitions::starts_type(cursor.ahead(1))
        {
            cursor.expect(",")?;
            all.push(self.operand(cursor)?);
        }
        Ok(all)
    }

    /// Two operands of which only the first has its type.
    fn pair(&mut self, cursor: &mut Cursor) -> Parsed<Vec<Operand>> {
        let first = self.operand(cursor)?;
        cursor.expect(",")?;
        Ok(vec![first.clone(), self.value(cursor, first.ty)?])
    }

    fn label(&mut self, cursor: &mut Cursor) -> Parsed<Id> {
        cursor.expect("label").and_then(|()| self.local(cursor))
    }

    fn instruction(&mut self, cursor: &mut Cursor) -> Parsed<Instruction> {
        let is_named = cursor.ahead(1) == "=";
        let id = if is_named { self.local(cursor)? } else { self.fresh_id() };
        cursor.eat("=");
        let mut flags = read_flags(cursor);
        let word = cursor.take();
        cursor.eat("atomic");
        flags.extend(read_flags(cursor));
        let (ty, op, operands, blocks) = (Type::Void, Op::Unreachable, Vec::new(), Vec::new());
        let mut own = Instruction { id, ty, op, operands, blocks, flags };
        match word {
            "call" | "invoke" | "callbr" => self.call(cursor, word, &mut own)?,
            "phi" | "br" | "switch" | "ret" | "resume" | "unreachable" | "landingpad" => {
                self.control(cursor, word, &mut own)?
            }
            _ => (own.op, own.ty) = self.operation(cursor, word, &mut own.operands)?,
        }
        if matches!(own.op, Op::Address(_)) {
            own.flags.retain(|flag| *flag == Flag::Inbounds);
        }
        Ok(own)
    }

    /// Reads an instruction that names no block, and gives the type of its result.
    fn operation(
        &mut self,
        cursor: &mut Cursor,
        word: &str,
        operands: &mut Vec<Operand>,
    ) -> Parsed<(Op, Type)> {
        let source = match word {
            "load" | "getelementptr" | "alloca" => self.definitions.ty(cursor)?,
            _ => Type::Void,
        };
        let (predicate, update) = match word {
            "icmp" | "fcmp" => (Some(cursor.parse()?), None),
            "atomicrmw" => (None, Some(cursor.parse()?)),
            _ => (None, None),
        };
        let (binary, cast) = (word.parse().ok(), word.parse().ok());
        *operands = match word {
            _ if binary.is_some() || predicate.is_some() => self.pair(cursor)?,
            "alloca" if cursor.peek() == "," && Definitions::starts_type(cursor.ahead(1)) => {
                return cursor.refuse(word);
            }
            "alloca" => return Ok((Op::Alloca(source, access(cursor)?.alignment), Type::Pointer)),
            "fence" => return Ok((Op::Fence(cursor.parse()?), Type::Void)),
            "load" | "getelementptr" => {
                cursor.expect(",").and_then(|()| self.operands(cursor, 1))?
            }
            "freeze" | "fneg" | "extractvalue" => self.operands(cursor, 1)?,
            "store" | "atomicrmw" | "extractelement" | "insertvalue" => self.operands(cursor, 2)?,
            "select" | "cmpxchg" | "insertelement" | "shufflevector" => self.operands(cursor, 3)?,
            _ if cast.is_some() => self.operands(cursor, 1)?,
            _ => return cursor.refuse(word),
        };
        let (first, last) = (operands[0].ty.clone(), operands[operands.len() - 1].ty.clone());
        let path = |cursor: &mut Cursor| -> Vec<usize> {
            std::iter::from_fn(|| cursor.eat(",").then(|| cursor.maybe())?).collect()
        };
        Ok(match (word, binary, cast, predicate, update) {
            (_, Some(op), ..) => (Op::Binary(op), first),
            (_, _, Some(how), ..) => {
                (Op::Cast(how), cursor.expect("to").and_then(|()| self.definitions.ty(cursor))?)
            }
            (.., Some(how), _) => (Op::Compare(how), first.with_scalar(I1)),
            (.., Some(op)) => (Op::Update(op, access(cursor)?), last),
            ("load", ..) => (Op::Load(access(cursor)?), source),
            ("store", ..) => (Op::Store(access(cursor)?), Type::Void),
            ("cmpxchg", ..) => (Op::CompareExchange(access(cursor)?), Type::of_fields([last, I1])),
            ("getelementptr", ..) if operands.iter().all(|own| own.ty.count().is_none()) => {
                (Op::Address(source), Type::Pointer)
            }
            ("freeze", ..) => (Op::Freeze, first),
            ("fneg", ..) => (Op::Negate, first),
            ("select", ..) => (Op::Select, last),
            ("extractelement", ..) => (Op::ExtractElement, first.scalar().clone()),
            ("insertelement", ..) => (Op::InsertElement, first),
            ("shufflevector", ..) => (Op::Shuffle, last.with_scalar(first.scalar().clone())),
            ("insertvalue", ..) => (Op::InsertValue(path(cursor)), first),
            ("extractvalue", ..) => {
                let path = path(cursor);
                match path.iter().try_fold(&first, |ty, index| ty.member(*index)) {
                    Some(ty) => (Op::ExtractValue(path), ty.clone()),
                    None => return cursor.refuse(word),
                }
            }
            _ => return cursor.refuse(word),
        })
    }

    fn control(&mut self, cursor: &mut Cursor, word: &str, own: &mut Instruction) -> Parsed<()> {
        own.op = match word {
            "phi" => {
                own.ty = self.definitions.ty(cursor)?;
                while cursor.eat("[") {
                    own.operands.push(self.value(cursor, own.ty.clone())?);
                    cursor.expect(",")?;
                    own.blocks.push(self.local(cursor)?);
                    cursor.expect("]")?;
                    cursor.eat(",");
                }
                Op::Phi
            }
            "br" => {
                if cursor.peek() != "label" {
                    own.operands.push(self.operand(cursor)?);
                    cursor.expect(",")?;
                    own.blocks.push(self.label(cursor)?);
                    cursor.expect(",")?;
                }
                own.blocks.push(self.label(cursor)?);
                Op::Branch
            }
            "switch" => {
                while !cursor.eat("]") {
                    own.operands.push(self.operand(cursor)?);
                    cursor.expect(",")?;
                    own.blocks.push(self.label(cursor)?);
                    cursor.eat("[");
                    cursor.skip_line_ends();
                }
                Op::Switch
            }
            "landingpad" => {
                own.ty = self.definitions.ty(cursor)?;
                while cursor.peek() == END_OF_LINE
                    && matches!(cursor.ahead(1), "cleanup" | "catch" | "filter")
                {
                    cursor.take();
                    while !cursor.is_at_end_of_line() {
                        cursor.take();
                    }
                }
                Op::LandingPad
            }
            "unreachable" => Op::Unreachable,
            "ret" if cursor.eat("void") => Op::Return,
            _ => {
                own.operands.push(self.operand(cursor)?);
                if word == "ret" { Op::Return } else { Op::Resume }
            }
        };
        Ok(())
    }

    fn call(&mut self, cursor: &mut Cursor, word: &str, own: &mut Instruction) -> Parsed<()> {
        let mut interface = self.interface(cursor)?;
        own.ty = self.definitions.ty(cursor)?;
        let mut fixed = None;
        if cursor.eat("(") {
            let is_dots = |cursor: &mut Cursor| {
                Ok(cursor.eat("...") || self.definitions.ty(cursor).map(|_| false)?)
            };
            fixed = cursor.list(")", is_dots)?.iter().position(|is_dots| *is_dots);
        }
        let mut target = None;
        let callee = match cursor.peek() {
            "asm" => assembly(cursor)?,
            name if name.starts_with('@') => Callee::Named(cursor.take()[1..].into()),
            _ => {
                target = Some(self.value(cursor, Type::Pointer)?);
                Callee::Indirect
            }
        };
        cursor.expect("(")?;
        own.operands = cursor.list(")", |cursor| {
            let ty = self.definitions.ty(cursor)?;
            interface.parameters.push(self.attributes(cursor)?);
            self.value(cursor, ty)
        })?;
        if fixed > Some(own.operands.len()) {
            return cursor.refuse(")");
        }
        own.operands.extend(target);
        own.op = Op::Call(Call { callee, interface, fixed });
        if word != "call" {
            while !matches!(cursor.take(), "to" | "") {}
            own.blocks.push(self.label(cursor)?);
            match cursor.take() {
                "unwind" => own.blocks.push(self.label(cursor)?),
                _ => own.blocks.extend(cursor.list("]", |cursor| self.label(cursor))?),
            }
        }
        Ok(())
    }
}

fn read_flags(cursor: &mut Cursor) -> Vec<Flag> {
    let mut flags = Vec::new();
    loop {
        match cursor.maybe() {
            Some(flag) => flags.push(flag),
            None if DROPPED_FLAGS.contains(&cursor.peek()) => _ = cursor.take(),
            None => return flags,
        }
    }
}

fn access(cursor: &mut Cursor) -> Parsed<Access> {
    let ordering = cursor.maybe();
    while !cursor.eat("align") {
        if cursor.is_at_end_of_line() {
            // LLVM always prints one. To promise the least is never wrong.
            return Ok(Access { alignment: if ordering.is_some() { 16 } else { 1 }, ordering });
        }
        cursor.take();
    }
    Ok(Access { alignment: cursor.parse::<std::num::NonZero<u64>>()?.get(), ordering })
}

fn assembly(cursor: &mut Cursor) -> Parsed<Callee> {
    cursor.take();
    let has_side_effects = cursor.eat("sideeffect");
    let mut string = || {
        let word = cursor.take();
        let inner = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        cursor.eat(",");
        inner.map_or_else(|| cursor.refuse(word), |inner| Ok(String::from(inner)))
    };
    Ok(Callee::Assembly { text: string()?, constraints: string()?, has_side_effects })
}

/// Takes one word, or a quoted key with its value.
fn function_attribute(cursor: &mut Cursor) -> Option<String> {
    match cursor.take() {
        key if key.starts_with('"') && cursor.eat("=") => Some(format!("{key}={}", cursor.take())),
        word => (word.starts_with('"') || FUNCTION_ATTRIBUTES.contains(&word)).then(|| word.into()),
    }
}
