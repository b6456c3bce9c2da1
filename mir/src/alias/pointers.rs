//! Follows the pointers of a function's IR back to the objects that they point into.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{Call, has_word};
use super::embedded::{EmbeddedIr, items, local_names, without_comment};
use super::escapes::{captured, is_debug};
use super::types::{Layout, Parts};
use super::{Aliasing, are_disjoint};
use crate::Function;
use crate::name::split_name;

/// How many values are looked at for one pointer.
const MOST_STEPS: usize = 64;

/// Each value goes by its text, such as `%p` or `@g`.
pub(super) struct Pointers<'t> {
    ir: &'t EmbeddedIr,
    /// The type and the attributes of each argument.
    arguments: FxHashMap<&'t str, &'t str>,
    /// What follows the `=` of each instruction.
    instructions: FxHashMap<&'t str, &'t str>,
    body: Vec<&'t str>,
    captured: OnceCell<FxHashSet<&'t str>>,
    /// By the text of a memory operand's base.
    known: RefCell<FxHashMap<&'t str, Rc<Pointer<'t>>>>,
}

struct Pointer<'t> {
    sum: Sum<'t>,
    /// All that it may point into. `None` if they are too many.
    objects: Option<BTreeSet<(&'t str, Origin)>>,
}

/// A pointer, plus multiples of some integers, plus a constant. It wraps around.
#[derive(Default)]
struct Sum<'t> {
    base: &'t str,
    multiples: BTreeMap<&'t str, i64>,
    constant: i64,
    /// Whether the pointer may be outside the object that the sum is in.
    may_leave: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// An `alloca`, or a `noalias` argument or result. No argument points into it.
    Local,
    Global,
    Argument,
    /// It is loaded or returned, and so may point into whatever has escaped.
    Escaped,
    Unknown,
}

/// The value of an operand that starts with its type.
fn value(operand: &str) -> &str {
    let start = match operand.strip_suffix('"') {
        _ if operand.ends_with(')') => operand.find(' ').map(|space| space + 1),
        Some(open) => open.rfind('"').and_then(|quote| quote.checked_sub(1)),
        None => operand.rfind(' ').map(|space| space + 1),
    };
    operand.get(start.unwrap_or(0)..).unwrap_or(operand)
}

/// The type with which a global's definition goes on to its value.
fn leading_type(text: &str) -> &str {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from("[{<".contains(c)) - i32::from("]}>".contains(c));
        c == ' ' && depth == 0
    };
    text.find(is_end).map_or(text, |end| &text[..end])
}

/// Without the words such as `inbounds` or `nsw` that may stand before the first type.
fn without_flags(mut rest: &str) -> &str {
    while let Some(("inbounds" | "nuw" | "nsw" | "nusw" | "disjoint", after)) = rest.split_once(' ')
    {
        rest = after;
    }
    rest
}

impl<'t> Pointers<'t> {
    pub(super) fn of(function: &'t Function) -> Option<Self> {
        let declaration = &function.declaration;
        let ir = declaration.ir.as_deref().filter(|_| !declaration.has_short_pointers())?;
        let mut lines = ir.function(&function.name)?.lines().map(|own| without_comment(own).trim());
        let list = split_name(lines.next()?.split_once('@')?.1).1.strip_prefix('(')?;
        let body: Vec<_> = lines.collect();
        Some(Self {
            ir,
            arguments: items(list).into_iter().map(|own| (value(own), own)).collect(),
            instructions: body.iter().filter_map(|line| line.split_once(" = ")).collect(),
            body,
            captured: OnceCell::new(),
            known: RefCell::default(),
        })
    }

    /// For the bases of two memory operands, with the offset and the size of each if those are known.
    pub(super) fn between(
        &self,
        bases: [&'t str; 2],
        extents: Option<[(i64, u64); 2]>,
    ) -> Aliasing {
        let [ours, theirs] = bases.map(|base| self.pointer(base));
        if ours.sum.base == theirs.sum.base {
            return match extents.is_some_and(|own| ours.sum.is_apart_from(&theirs.sum, own)) {
                true => Aliasing::Apart,
                false if ours.sum.multiples == theirs.sum.multiples => Aliasing::MayMeet,
                false => Aliasing::Unknown,
            };
        }
        let sides = [(&ours, 0), (&theirs, 1)].map(|(own, side)| Some((&own.sum, extents?[side])));
        if let [Some(a), Some(b)] = sides
            && (self.lies_beyond(a, b) || self.lies_beyond(b, a))
        {
            return Aliasing::Apart;
        }
        let Some((ours, theirs)) = ours.objects.as_ref().zip(theirs.objects.as_ref()) else {
            return Aliasing::Unknown;
        };
        let of_objects = |(a, b): (&(&'t str, Origin), &(&'t str, Origin))| {
            use Origin::{Argument, Escaped, Global, Local};
            match (a.1.min(b.1), a.1.max(b.1)) {
                _ if a.0 == b.0 => Aliasing::Unknown,
                (Local, Local | Global | Argument) | (Global, Global) => Aliasing::Apart,
                _ if self.stays_local(a) || self.stays_local(b) => Aliasing::Apart,
                _ if extents.is_some_and(|[(_, x), (_, y)]| {
                    self.is_smaller(a.0, y) || self.is_smaller(b.0, x)
                }) =>
                {
                    Aliasing::Apart
                }
                (Argument | Escaped, Argument | Escaped) => Aliasing::MayMeet,
                _ => Aliasing::Unknown,
            }
        };
        let pairs = ours.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
        // LLVM may see that two PHIs never choose the objects that may meet together.
        let mixed = |a, b| if a == b { a } else { Aliasing::Unknown };
        pairs.map(of_objects).reduce(mixed).unwrap_or(Aliasing::Unknown)
    }

    /// Whether only the pointers that are seen to come from this object can point into it.
    fn stays_local(&self, &(name, origin): &(&str, Origin)) -> bool {
        origin == Origin::Local
            && !self.captured.get_or_init(|| captured(self.ir, &self.body)).contains(name)
    }

    /// Whether the object `name` has no room for an access of so many bytes.
    fn is_smaller(&self, name: &'t str, bytes: u64) -> bool {
        self.size(name).is_some_and(|size| size < bytes)
    }

    /// The size of an object, with the padding up to its alignment, which a load may read.
    fn size(&self, name: &'t str) -> Option<u64> {
        let text = match self.instructions.get(name) {
            Some(text) => text.strip_prefix("alloca ").filter(|rest| items(rest).len() == 2)?,
            None => {
                let text =
                    self.ir.definition(name).filter(|_| self.origin(name) == Origin::Global)?;
                let (lead, rest) =
                    text.split_once("global ").or_else(|| text.split_once("constant "))?;
                // Another module may have a larger one.
                let is_open = |word: &str| {
                    ["extern", "weak", "linkonce", "common", "appending"]
                        .iter()
                        .any(|own| word.starts_with(own))
                };
                Some(rest).filter(|_| !lead.split(' ').any(is_open))?
            }
        };
        let parts = items(text);
        let alignment =
            parts.iter().find_map(|own| own.strip_prefix("align ")?.parse::<u64>().ok())?;
        u64::try_from(Layout::of(self.ir, leading_type(parts.first()?))?.size)
            .ok()?
            .checked_next_multiple_of(alignment)
    }

    /// Whether an access to the start of an object ends before the other one can begin, which is so far into
    /// whatever object it is in.
    fn lies_beyond(
        &self,
        (far, (offset, _)): (&Sum, (i64, u64)),
        (near, (start, bytes)): (&Sum<'t>, (i64, u64)),
    ) -> bool {
        let [least, end] = [(far.constant, offset), (near.constant, start)]
            .map(|(a, b)| i128::from(a) + i128::from(b));
        self.is_variable(near.base)
            && !far.may_leave
            && far.multiples.is_empty()
            && near.multiples.is_empty()
            && least >= end + i128::from(bytes)
    }

    /// Each local name of the body, in order, apart from those in `alloca`s and debug records.
    pub(super) fn names(&self) -> impl Iterator<Item = &'t str> {
        let lines = self.body.iter().filter(|line| !is_debug(line) && !line.contains(" = alloca "));
        lines.flat_map(|line| local_names(line))
    }

    /// Whether `base` points only into what arguments do, or into globals.
    pub(super) fn is_foreign(&self, base: &'t str) -> bool {
        let is_foreign = |(name, origin): &(&str, Origin)| {
            *origin == Origin::Global
                || self.arguments.get(name).is_some_and(|own| !has_word(own, "byval"))
        };
        self.pointer(base).objects.as_ref().is_some_and(|all| all.iter().all(is_foreign))
    }

    pub(super) fn may_point_into(&self, base: &'t str, allocas: &BTreeSet<&str>) -> bool {
        let may_be =
            |(name, origin): &(&str, Origin)| allocas.contains(name) || *origin >= Origin::Escaped;
        self.pointer(base).objects.as_ref().is_none_or(|all| all.iter().any(may_be))
    }

    pub(super) fn is_in_variable(&self, base: &'t str) -> bool {
        self.pointer(base)
            .objects
            .as_ref()
            .is_some_and(|all| all.iter().all(|(name, _)| self.is_variable(name)))
    }

    /// Whether it is an `alloca` or a global.
    fn is_variable(&self, name: &str) -> bool {
        self.origin(name) == Origin::Global
            || self.instructions.get(name).is_some_and(|own| own.starts_with("alloca "))
    }

    pub(super) fn is_variadic(&self) -> bool {
        self.arguments.contains_key("...")
    }

    pub(super) fn allocas(&self) -> Vec<&'t str> {
        let all = self.instructions.iter().filter(|(_, text)| text.starts_with("alloca "));
        let mut names: Vec<_> = all.map(|(name, _)| *name).collect();
        // All are parts of one text.
        names.sort_unstable_by_key(|name| name.as_ptr());
        names
    }

    fn pointer(&self, base: &'t str) -> Rc<Pointer<'t>> {
        let read = || {
            let name = match base.strip_prefix("%ir.") {
                Some(name) => {
                    let name = format!("%{name}");
                    let all = [&self.instructions, &self.arguments];
                    all.iter().find_map(|own| own.get_key_value(&*name)).map_or(base, |own| own.0)
                }
                None => value(base.trim_matches('`')),
            };
            Rc::new(Pointer { sum: self.sum(name), objects: self.objects(name) })
        };
        self.known.borrow_mut().entry(base).or_insert_with(read).clone()
    }

    /// The opcode and the operands of an instruction or a constant expression.
    fn operation(&self, name: &'t str) -> Option<(&'t str, Vec<&'t str>)> {
        let text = self.instructions.get(name).copied();
        let (opcode, rest) = text.unwrap_or(name).split_once(' ')?;
        let rest = without_flags(rest);
        let mut operands = items(if text.is_some() { rest } else { rest.strip_prefix('(')? });
        operands.retain(|own| !own.starts_with('!'));
        Some((opcode, operands))
    }

    fn sum(&self, name: &'t str) -> Sum<'t> {
        let mut sum = Sum { base: name, ..Sum::default() };
        for _ in 0..MOST_STEPS {
            let Some(("getelementptr", operands)) = self.operation(sum.base) else { break };
            let Some((base, steps)) = self.steps(&operands) else { break };
            let text = self.instructions.get(sum.base).unwrap_or(&sum.base);
            sum.may_leave |= !text.starts_with("getelementptr inbounds ");
            sum.base = base;
            steps.into_iter().for_each(|(index, scale)| self.add(&mut sum, index, scale));
        }
        sum.multiples.retain(|_, scale| *scale != 0);
        sum
    }

    /// The pointer that a `getelementptr` starts from, and each operand that it adds a multiple of.
    fn steps(&self, operands: &[&'t str]) -> Option<(&'t str, Vec<(&'t str, i64)>)> {
        let [element, pointer, first, indices @ ..] = operands else { return None };
        let whole = Layout::of(self.ir, element)?;
        let (mut layout, mut steps) = (&whole, vec![(*first, whole.size)]);
        for index in indices {
            match &layout.parts {
                Parts::None => return None,
                Parts::Elements(element) => {
                    steps.push((index, element.size));
                    layout = element;
                }
                Parts::Fields(fields) => {
                    let (offset, field) = fields.get(value(index).parse::<usize>().ok()?)?;
                    steps.push(("i64 1", *offset));
                    layout = field;
                }
            }
        }
        Some((value(pointer), steps))
    }

    /// Adds `scale` times `operand`. It looks through arithmetic with a constant where that wraps as addresses do.
    fn add(&self, sum: &mut Sum<'t>, operand: &'t str, mut scale: i64) {
        let (mut name, is_wide) = (value(operand), operand.starts_with("i64 "));
        for _ in 0..MOST_STEPS {
            let Some((opcode, operands)) = self.operation(name).filter(|_| is_wide) else { break };
            let Some(Ok(number)) = operands.get(1).map(|own| own.parse::<i64>()) else { break };
            let is_sum = opcode == "add"
                || self.instructions.get(name).is_some_and(|own| own.starts_with("or disjoint "));
            match opcode {
                _ if is_sum => sum.constant = sum.constant.wrapping_add(number.wrapping_mul(scale)),
                "mul" => scale = scale.wrapping_mul(number),
                "shl" if (0..64).contains(&number) => scale <<= number,
                _ => break,
            }
            name = value(operands[0]);
        }
        let (total, factor) = match name.parse::<i64>() {
            Ok(number) => {
                // A narrower index is extended with its sign.
                let bits = operand
                    .split(' ')
                    .next()
                    .and_then(|own| own.strip_prefix('i')?.parse::<u32>().ok());
                let spare = 64 - bits.unwrap_or(64).clamp(1, 64);
                (&mut sum.constant, number << spare >> spare)
            }
            Err(_) => (sum.multiples.entry(name).or_default(), 1),
        };
        *total = total.wrapping_add(factor.wrapping_mul(scale));
    }

    fn objects(&self, name: &'t str) -> Option<BTreeSet<(&'t str, Origin)>> {
        let (mut objects, mut seen, mut pending) = (BTreeSet::new(), BTreeSet::new(), vec![name]);
        while let Some(name) = pending.pop() {
            if !seen.insert(name) {
                continue;
            } else if seen.len() > MOST_STEPS {
                return None;
            }
            match self.operation(name) {
                Some(("getelementptr", operands)) => pending.push(value(operands.get(1)?)),
                Some(("select", operands)) => {
                    pending.extend(operands.get(1..3)?.iter().copied().map(value))
                }
                Some(("bitcast", operands)) => {
                    pending.push(value(operands.first()?.split_once(" to ")?.0))
                }
                Some(("phi", operands)) => {
                    for pair in operands {
                        pending.push(items(pair.split_once('[')?.1).first()?);
                    }
                }
                _ => {
                    let call = self.instructions.get(name).and_then(|own| Call::read(self.ir, own));
                    let name = call.and_then(|own| own.thread_local()).map_or(name, value);
                    objects.insert((name, self.origin(name)));
                }
            }
        }
        Some(objects)
    }

    fn origin(&self, name: &str) -> Origin {
        if let Some(argument) = self.arguments.get(name) {
            let is_own = has_word(argument, "noalias") || has_word(argument, "byval");
            return if is_own { Origin::Local } else { Origin::Argument };
        }
        let Some(text) = self.instructions.get(name) else {
            let lead = self.ir.definition(name).filter(|_| name.starts_with('@'));
            let kind = |word: &&str| matches!(*word, "global" | "constant" | "alias" | "ifunc");
            return match lead.and_then(|own| own.split(' ').find(kind)) {
                Some("global" | "constant") => Origin::Global,
                _ => Origin::Unknown,
            };
        };
        match text.split(' ').next() {
            Some("alloca") => Origin::Local,
            Some("load") => Origin::Escaped,
            _ if Call::read(self.ir, text).is_some_and(|own| own.returns_new_object()) => {
                Origin::Local
            }
            _ => Origin::Unknown,
        }
    }
}

impl Sum<'_> {
    /// Both have one base. The integers that they don't share may be anything, so only the distance
    /// modulo a power of two is known.
    fn is_apart_from(&self, other: &Self, [(a, a_bytes), (b, b_bytes)]: [(i64, u64); 2]) -> bool {
        let scale = |sum: &Self, name| sum.multiples.get(name).copied().unwrap_or(0);
        let names = self.multiples.keys().chain(other.multiples.keys());
        let steps =
            names.fold(0, |all, name| all | scale(self, name).wrapping_sub(scale(other, name)));
        let (a, b) = (a.wrapping_add(self.constant), b.wrapping_add(other.constant));
        let low_bits = (steps & steps.wrapping_neg()).wrapping_sub(1);
        are_disjoint([(a, a_bytes), (b, b_bytes)])
            && (b.wrapping_sub(a) & low_bits) as u64 >= a_bytes
            && (a.wrapping_sub(b) & low_bits) as u64 >= b_bytes
    }
}
