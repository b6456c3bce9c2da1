//! Prints LLVM IR that every llc from 15 on can read.

use std::collections::BTreeMap;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::instruction::{
    Access, Call, Callee, Flag, Id, Instruction, Op, Operand, Ordering, Value,
};
use crate::program::{Function, Global, Program};
use crate::types::{Type, signed};

/// It comes with libgcc, so a program needs no C++ library.
const PERSONALITY: &str = "__gcc_personality_v0";

/// One module with all of `programs`. Globals and callees of one name are shared.
pub fn module<'p>(programs: impl IntoIterator<Item = &'p Program> + Clone) -> String {
    let globals = programs.clone().into_iter().flat_map(|program| &program.globals);
    text(globals, programs.into_iter().map(|program| &program.function))
}

pub(crate) fn text<'p>(
    globals: impl IntoIterator<Item = &'p Global>,
    functions: impl IntoIterator<Item = &'p Function>,
) -> String {
    let mut text = String::from("target triple = \"aarch64-unknown-linux-gnu\"\n\n");
    let (mut defined, mut declarations) = (FxHashSet::default(), BTreeMap::new());
    for global in globals.into_iter().filter(|global| defined.insert(global.name.clone())) {
        let kind = if global.is_constant { "constant" } else { "global" };
        let initial = Names::default().operand(&global.initial);
        _ = writeln!(
            text,
            "@{} = dso_local {kind} {initial}, align {}",
            global.name, global.alignment
        );
    }
    for function in functions {
        defined.insert(function.name.clone());
        text += &definition(function);
        for instruction in function.instructions() {
            if let Some((name, call)) = instruction.call().and_then(|own| Some((own.name()?, own)))
            {
                declarations.entry(name.clone()).or_insert_with(|| declaration(instruction, call));
            } else if instruction.op == Op::LandingPad {
                declarations.insert(PERSONALITY.into(), format!("i32 @{PERSONALITY}(...)"));
            }
        }
    }
    text.push('\n');
    for (_, declaration) in declarations.iter().filter(|(name, _)| !defined.contains(*name)) {
        _ = writeln!(text, "declare {declaration}");
    }
    text.replace("\n\n\n", "\n\n")
}

/// Those of `parts` that aren't empty, with spaces between.
fn words(parts: &[&str]) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn declaration(instruction: &Instruction, call: &Call) -> String {
    let Call { interface, fixed, .. } = call;
    let arguments = instruction.operands.iter().take(fixed.unwrap_or(usize::MAX)).enumerate();
    let parameters =
        arguments.map(|(index, own)| words(&[&own.ty.to_string(), interface.parameter(index)]));
    let name = call.name().expect("only a name is declared");
    let head = format!("@{name}({})", list(parameters.chain(fixed.map(|_| "...".into()))));
    words(&[&interface.convention, &interface.result, &instruction.ty.to_string(), &head])
}

fn definition(function: &Function) -> String {
    let (names, interface) = (Names::of(function), &function.interface);
    let parameters = function.parameters.iter().enumerate();
    let parameters = parameters.map(|(index, own)| names.argument(own, interface.parameter(index)));
    let parameters = list(parameters.chain(function.is_variadic.then(|| "...".into())));
    let unwinds = function.instructions().any(|own| matches!(own.op, Op::LandingPad | Op::Resume));
    let personality =
        if unwinds { format!("personality ptr @{PERSONALITY}") } else { String::new() };
    let head = words(&[
        &interface.convention,
        &interface.result,
        &format!("{} @{}({parameters})", function.result, function.name),
        &function.attributes.join(" "),
        &personality,
    ]);
    let mut text = format!("\ndefine {head} {{\n");
    for block in &function.blocks {
        if function.blocks.len() > 1 {
            _ = writeln!(text, "{}:", &names.0[&block.id][1..]);
        }
        for instruction in &block.instructions {
            let result = names.0.get(&instruction.id).map(|name| format!("{name} = "));
            _ = writeln!(
                text,
                "  {}{}",
                result.unwrap_or_default(),
                names.instruction(instruction)
            );
        }
    }
    text + "}\n"
}

/// Parameters, blocks and results are each numbered in the order in which they are printed.
#[derive(Default)]
struct Names(FxHashMap<Id, String>);

impl Names {
    fn of(function: &Function) -> Self {
        let number = |letter: char, ids: Vec<Id>| {
            ids.into_iter().enumerate().map(move |(number, id)| (id, format!("%{letter}{number}")))
        };
        let results = function.instructions().filter(|own| own.ty != Type::Void);
        let all = number('a', function.parameters.iter().filter_map(Operand::local).collect())
            .chain(number('b', function.blocks.iter().map(|block| block.id).collect()))
            .chain(number('v', results.map(|own| own.id).collect()));
        Self(all.collect())
    }

    fn operand(&self, operand: &Operand) -> String {
        self.argument(operand, "")
    }

    fn argument(&self, Operand { ty, value }: &Operand, attributes: &str) -> String {
        words(&[&ty.to_string(), attributes, &self.value(ty, value)])
    }

    fn value(&self, ty: &Type, value: &Value) -> String {
        match (value, ty) {
            (Value::Local(id), _) => self.0[id].clone(),
            (Value::Zero, Type::Int(_)) => self.value(ty, &Value::Bits(0)),
            (Value::Zero | Value::Bits(0), Type::Float(_)) => "0.0".into(),
            (Value::Zero, Type::Pointer) => "null".into(),
            (Value::Zero, _) => "zeroinitializer".into(),
            (Value::Bits(bits), Type::Int(1)) => (*bits == 1).to_string(),
            (Value::Bits(bits), Type::Int(width)) => signed(*bits, *width).to_string(),
            (Value::Bits(bits), Type::Pointer) => format!("inttoptr (i64 {} to ptr)", *bits as i64),
            (Value::Bits(bits), _) => {
                format!("bitcast (i{} {} to {ty})", ty.bits(), signed(*bits, ty.bits()))
            }
            (Value::Poison, _) => "poison".into(),
            (Value::Address(name, 0), _) => format!("@{name}"),
            (Value::Address(name, bytes), _) => {
                format!("getelementptr (i8, ptr @{name}, i64 {bytes})")
            }
            (Value::Register(name), _) => format!("!{{!\"{name}\"}}"),
            (Value::Bytes(bytes), _) => {
                bytes
                    .iter()
                    .fold("c\"".into(), |text: String, byte| text + &format!("\\{byte:02X}"))
                    + "\""
            }
            (Value::Members(all), _) => {
                let typed = |(ty, value): (&Type, _)| format!("{ty} {}", self.value(ty, value));
                let members = list(ty.members().zip(all.iter()).map(typed));
                match ty {
                    Type::Vector(..) => format!("<{members}>"),
                    Type::Array(..) => format!("[{members}]"),
                    Type::Struct { is_packed: true, .. } => format!("<{{ {members} }}>"),
                    _ => format!("{{ {members} }}"),
                }
            }
        }
    }

    fn instruction(&self, instruction: &Instruction) -> String {
        let Instruction { ty, operands, blocks, flags, .. } = instruction;
        let flags: Vec<_> = flags.iter().map(Flag::to_string).collect();
        let all = || list(operands.iter().map(|operand| self.operand(operand)));
        let bare = |index: usize| self.value(&operands[index].ty, &operands[index].value);
        let pair = || format!("{}, {}", self.operand(&operands[0]), bare(1));
        let label = |id: &Id| format!("label {}", self.0[id]);
        let path =
            |path: &[usize]| format!("{}, {}", all(), list(path.iter().map(usize::to_string)));
        let ordered = |text: String, access: &Access| {
            let ordering = access.ordering.map(|own| own.to_string()).unwrap_or_default();
            format!("{}, align {}", words(&[&text, &ordering]), access.alignment)
        };
        let atomic = |name: &str, access: &Access| {
            words(&[name, if access.ordering.is_some() { "atomic" } else { "" }])
        };
        let (name, rest): (String, String) = match &instruction.op {
            Op::Call(call) => return words(&[&flags.join(" "), &self.call(instruction, call)]),
            Op::Binary(op) => (op.to_string(), pair()),
            Op::Cast(how) => (how.to_string(), format!("{} to {ty}", all())),
            Op::Compare(how) => {
                let is_float = matches!(operands[0].ty.scalar(), Type::Float(_));
                (if is_float { "fcmp" } else { "icmp" }.into(), format!("{how} {}", pair()))
            }
            Op::Select => ("select".into(), all()),
            Op::Freeze => ("freeze".into(), all()),
            Op::Negate => ("fneg".into(), all()),
            Op::Phi => {
                let input = |(index, from)| format!("[ {}, {} ]", bare(index), self.0[from]);
                ("phi".into(), format!("{ty} {}", list(blocks.iter().enumerate().map(input))))
            }
            Op::Alloca(own, alignment) => ("alloca".into(), format!("{own}, align {alignment}")),
            Op::Load(access) => {
                (atomic("load", access), ordered(format!("{ty}, {}", all()), access))
            }
            Op::Store(access) => (atomic("store", access), ordered(all(), access)),
            Op::Update(op, access) => {
                ("atomicrmw".into(), ordered(format!("{op} {}", all()), access))
            }
            Op::CompareExchange(access) => {
                let on_success = access.ordering.unwrap_or(Ordering::SeqCst);
                let ordering = Some(match on_success {
                    Ordering::Release => Ordering::Monotonic,
                    Ordering::AcqRel => Ordering::Acquire,
                    same => same,
                });
                let text = format!("{} {on_success}", all());
                ("cmpxchg".into(), ordered(text, &Access { ordering, ..*access }))
            }
            Op::Fence(ordering) => ("fence".into(), ordering.to_string()),
            Op::Address(source) => ("getelementptr".into(), format!("{source}, {}", all())),
            Op::ExtractElement => ("extractelement".into(), all()),
            Op::InsertElement => ("insertelement".into(), all()),
            Op::Shuffle => ("shufflevector".into(), all()),
            Op::ExtractValue(own) => ("extractvalue".into(), path(own)),
            Op::InsertValue(own) => ("insertvalue".into(), path(own)),
            Op::LandingPad => ("landingpad".into(), format!("{ty} cleanup")),
            Op::Resume => ("resume".into(), all()),
            Op::Branch => {
                let condition = operands.iter().map(|operand| self.operand(operand));
                ("br".into(), list(condition.chain(blocks.iter().map(label))))
            }
            Op::Switch => {
                let cases = operands
                    .iter()
                    .zip(blocks)
                    .map(|(own, to)| list([self.operand(own), label(to)]));
                let cases: Vec<_> = cases.collect();
                ("switch".into(), format!("{} [ {} ]", cases[0], cases[1..].join(" ")))
            }
            Op::Return if operands.is_empty() => ("ret".into(), "void".into()),
            Op::Return => ("ret".into(), all()),
            Op::Unreachable => ("unreachable".into(), String::new()),
        };
        words(&[&name, &flags.join(" "), &rest])
    }

    fn call(&self, instruction: &Instruction, Call { callee, interface, fixed }: &Call) -> String {
        let mut arguments = &instruction.operands[..];
        let callee_text = match callee {
            Callee::Named(name) => format!("@{name}"),
            Callee::Indirect => {
                let (target, rest) = arguments.split_last().expect("the callee is an operand");
                arguments = rest;
                self.value(&target.ty, &target.value)
            }
            Callee::Assembly { text, constraints, has_side_effects } => {
                let effects = if *has_side_effects { "sideeffect" } else { "" };
                words(&["asm", effects, &format!("\"{text}\", \"{constraints}\"")])
            }
        };
        let signature = fixed.map(|count| {
            let types = arguments[..count].iter().map(|own| own.ty.to_string());
            format!("({})", list(types.chain(["...".into()])))
        });
        let passed = arguments.iter().enumerate();
        let passed =
            list(passed.map(|(index, own)| self.argument(own, interface.parameter(index))));
        let labels: Vec<_> =
            instruction.blocks.iter().map(|id| format!("label {}", self.0[id])).collect();
        let (name, edges) = match (callee, &labels[..]) {
            (_, []) => ("call", String::new()),
            (Callee::Assembly { .. }, [next, others @ ..]) => {
                ("callbr", format!("to {next} [{}]", others.join(", ")))
            }
            (_, [next, pad @ ..]) => ("invoke", format!("to {next} unwind {}", pad.concat())),
        };
        words(&[
            name,
            &interface.convention,
            &interface.result,
            &instruction.ty.to_string(),
            &signature.unwrap_or_default(),
            &format!("{callee_text}({passed})"),
            &edges,
        ])
    }
}
