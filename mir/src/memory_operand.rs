//! What the memory operands after an instruction's `::` say about its accesses.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::name::{numbered, split_name};
use crate::parse::span::Span;
use crate::{Instruction, StackRef};

/// One access, such as `(volatile load (s64) from %stack.0 + 8, align 4)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryOperand<'t> {
    /// Whether it reads memory.
    pub loads: bool,
    /// Whether it writes memory.
    pub stores: bool,
    /// Whether it must happen as it stands.
    pub is_volatile: bool,
    /// Whether the memory never changes, so that LLVM may read it at any time.
    pub is_invariant: bool,
    /// Whether it can't fault, so that LLVM may do it where the program doesn't.
    pub is_dereferenceable: bool,
    /// If it is atomic, its ordering, and for a compare-and-swap also that on failure.
    pub orderings: [Option<AtomicOrdering>; 2],
    /// The quoted name of the threads with which it is atomic, unless that is all of them.
    pub scope: Option<&'t str>,
    /// In bytes, if that is known. For a scalable access, that is for vectors of 128 bits.
    pub size: Option<u64>,
    /// Whether its size is a multiple of the vector length.
    pub is_scalable: bool,
    /// What its address is relative to, if that is known.
    pub base: Option<MemoryBase<'t>>,
    /// In bytes, from the base.
    pub offset: i64,
    /// In bytes, unless it is the size.
    pub alignment: Option<u64>,
    /// Its text before the size, that of the size, and the rest.
    text: [&'t str; 3],
}

/// What an instruction's memory operands tell later passes, which may move it on their word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessPromises {
    /// A hash of what it is said to access. Zero if nothing is said.
    location: u64,
    alignment: u64,
    /// One bit each: invariant, dereferenceable, and for each of [`METADATA`].
    flags: u8,
}

/// What tells accesses apart, or limits their values. llc may number the nodes afresh, so a proof
/// compares only their presence.
const METADATA: [&str; 4] = ["!tbaa", "!alias.scope", "!noalias", "!range"];

impl AccessPromises {
    /// Those of `accesses` together. `rename` gives each stack object the name by which it is compared.
    pub fn of<'t>(
        accesses: impl IntoIterator<Item = MemoryOperand<'t>>,
        rename: impl Fn(StackRef) -> StackRef,
    ) -> Self {
        let mut all = Self::default();
        let (mut hasher, mut is_telling) = (DefaultHasher::new(), false);
        for (number, access) in accesses.into_iter().enumerate() {
            let base = access.base.map(|base| match base {
                MemoryBase::StackObject(object) => MemoryBase::StackObject(rename(object)),
                other => other,
            });
            // llc prints an alignment that is less than the size, where a person may leave it out.
            let beyond_size = access.alignment.filter(|bytes| Some(*bytes) > access.size);
            all.alignment = all.alignment.max(beyond_size.unwrap_or(0));
            let has_metadata = access.text[2].contains('!');
            let metadata = METADATA.map(|name| has_metadata && access.text[2].contains(name));
            let flags =
                [access.is_invariant, access.is_dereferenceable].into_iter().chain(metadata);
            let flags =
                (0..).zip(flags).map(|(bit, is_set): (u8, _)| u8::from(is_set) << bit).sum::<u8>();
            // Each of several operands speaks of its own part of the access, so they must stay as they are.
            (base, access.offset, access.size, (number > 0).then_some((all.flags, flags)))
                .hash(&mut hasher);
            is_telling |= base.is_some() || number > 0 && all.flags | flags != 0;
            all.flags |= flags;
        }
        all.location = if is_telling { hasher.finish() | 1 } else { 0 };
        all
    }

    /// Whether it is invariant, or has metadata that may say what it can't overlap.
    pub(crate) fn has_aliasing(self) -> bool {
        const DEREFERENCEABLE: u8 = 2;
        self.flags & !DEREFERENCEABLE != 0
    }

    /// Whether `result` promises no more than this.
    pub fn cover(self, result: Self) -> bool {
        [0, self.location].contains(&result.location)
            && result.alignment <= self.alignment.max(1)
            && result.flags & !self.flags == 0
    }

    /// Whether the access is said never to fault.
    pub fn is_dereferenceable(self) -> bool {
        self.flags & 2 != 0
    }
}

/// LLVM's orderings, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[expect(missing_docs, reason = "LLVM's language reference defines them")]
pub enum AtomicOrdering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

const ORDERINGS: [(&str, AtomicOrdering); 6] = [
    ("unordered", AtomicOrdering::Unordered),
    ("monotonic", AtomicOrdering::Monotonic),
    ("acquire", AtomicOrdering::Acquire),
    ("release", AtomicOrdering::Release),
    ("acq_rel", AtomicOrdering::AcquireRelease),
    ("seq_cst", AtomicOrdering::SequentiallyConsistent),
];

/// What an access is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryBase<'t> {
    /// An object of the frame.
    StackObject(StackRef),
    /// A pointer of the LLVM IR, as it is written: `%ir.p`, `@g`, or a constant in backquotes.
    Ir(&'t str),
    /// Memory that only the back end knows: `got`, `constant-pool`, `jump-table` or `stack`.
    Pseudo(&'t str),
}

impl<'t> MemoryOperand<'t> {
    /// Takes what it can from any text, since llc has the last word on what is well-formed.
    fn read(whole: Span<'t>) -> Self {
        let inner = whole.text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let inner = inner.unwrap_or(whole.text).trim();
        let mut operand = Self::default();
        let from_size = operand.read_words(inner);
        let size = match from_size.strip_prefix('(') {
            Some(rest) => rest.find(')').map_or(from_size, |end| &from_size[..end + 2]),
            None => split_name(from_size).0,
        };
        let rest = &from_size[size.len()..];
        operand.text = [&inner[..inner.len() - from_size.len()], size, rest];
        operand.is_scalable = size.contains("vscale");
        operand.size = size.parse().ok().or_else(|| Some(bits_of_type(size)?.div_ceil(8)));
        let items = Span::of(rest).items().unwrap_or_default();
        operand.read_base(items.first().map_or("", |first| first.text));
        let alignment = items.iter().find_map(|item| item.text.strip_prefix("align "));
        operand.alignment = alignment.and_then(|bytes| bytes.trim().parse().ok());
        operand
    }

    /// Reads up to the size, and returns the text from there on.
    fn read_words(&mut self, mut rest: &'t str) -> &'t str {
        loop {
            let (word, after) = split_name(rest);
            match word {
                "load" => self.loads = true,
                "store" => self.stores = true,
                "volatile" => self.is_volatile = true,
                "invariant" => self.is_invariant = true,
                "dereferenceable" => self.is_dereferenceable = true,
                "syncscope" => {
                    let (scope, after) = split_name(after.trim_start_matches([' ', '(']));
                    (self.scope, rest) = (Some(scope), after.trim_start_matches([' ', ')']));
                    continue;
                }
                "" | "unknown-size" => return rest,
                _ if word.starts_with(|c: char| c.is_ascii_digit()) => return rest,
                _ => {
                    let ordering = ORDERINGS.iter().find(|(name, _)| *name == word);
                    let place = usize::from(self.orderings[0].is_some());
                    self.orderings[place] = ordering.map(|(_, ordering)| *ordering);
                }
            }
            rest = after.trim_start();
        }
    }

    /// Reads such as `from %ir.p + 8`.
    fn read_base(&mut self, text: &'t str) {
        let Some((_, mut base)) = text.split_once(' ') else { return };
        for (sign, factor) in [(" + ", 1), (" - ", -1)] {
            if base.as_bytes().contains(&sign.as_bytes()[1])
                && let Some((before, bytes)) = base.rsplit_once(sign)
                && let Ok(bytes) = bytes.trim().parse::<i64>()
            {
                (base, self.offset) = (before, bytes.wrapping_mul(factor));
            }
        }
        self.base = match (base.trim(), StackRef::read(base.trim())) {
            (_, Some((object, _))) => Some(MemoryBase::StackObject(object)),
            ("unknown-address", _) => None,
            (name @ ("got" | "constant-pool" | "jump-table" | "stack"), _) => {
                Some(MemoryBase::Pseudo(name))
            }
            (pointer, _) => Some(MemoryBase::Ir(pointer)),
        };
    }

    /// Each kind of metadata that it has, with the number of its node.
    pub fn tags(&self) -> impl Iterator<Item = (&'static str, u32)> + use<'t> {
        let text = self.text[2];
        METADATA.into_iter().filter_map(move |kind| {
            Some((kind, numbered(text.split_once(kind)?.1.trim_start(), "!")?.0))
        })
    }

    /// Whether it is volatile or atomic.
    pub fn is_ordered(&self) -> bool {
        self.is_volatile || self.orderings[0].is_some()
    }

    /// Whether its type is one such as `i64` or `f32`, where LLVM 22 has only `s64` and `s32`.
    pub(crate) fn has_extended_type(&self) -> bool {
        let mut words = self.text[1].split([' ', '(', '<']);
        self.text[1].starts_with('(') && words.any(|word| word.starts_with(['i', 'f', 'b']))
    }

    /// The same access, with its size given as plainly as it can be.
    pub(crate) fn with_plain_size(&self, may_be_scalable: bool) -> String {
        let size = match self.size.map(|bytes| bytes.saturating_mul(8)) {
            Some(bits) if !self.is_scalable => format!("(s{bits})"),
            Some(bits) if may_be_scalable => format!("(<vscale x 1 x s{bits}>)"),
            _ => "unknown-size".into(),
        };
        format!("({}{size}{})", self.text[0], self.text[2])
    }

    /// The same access, without the pointers and metadata of LLVM IR.
    pub(crate) fn without_ir(&self) -> String {
        let word = match (self.loads, self.stores) {
            (true, true) => "on",
            (true, false) => "from",
            _ => "into",
        };
        let sign = if self.offset < 0 { '-' } else { '+' };
        let offset = (self.offset != 0).then(|| format!(" {sign} {}", self.offset.unsigned_abs()));
        let offset = offset.unwrap_or_default();
        let base = match self.base {
            Some(MemoryBase::StackObject(object)) => format!(" {word} {object}{offset}"),
            Some(MemoryBase::Pseudo(name)) => format!(" {word} {name}{offset}"),
            _ => String::new(),
        };
        let alignment = self.alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default();
        format!("({}{}{base}{alignment})", self.text[0], self.text[1])
    }
}

/// As it was read.
impl fmt::Display for MemoryOperand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({})", self.text.concat())
    }
}

/// The bits of a low-level type such as `(s64)`, `(p0)` or `(<4 x s32>)`.
fn bits_of_type(text: &str) -> Option<u64> {
    let words = text.strip_prefix('(')?.trim_matches(['<', '>', ')']).split(' ');
    words.filter(|word| *word != "x").try_fold(1u64, |bits, factor| {
        let digits = factor.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        bits.checked_mul(match factor {
            "vscale" => 1,
            _ if factor.starts_with('p') => 64,
            _ => numbered(digits, "")?.0.into(),
        })
    })
}

impl Instruction {
    /// The parts of its trailer: metadata such as `debug-location !7`, and the memory operands.
    pub(crate) fn split_trailer(&self) -> (&str, &str) {
        let Some(trailer) = self.trailer.as_deref() else { return ("", "") };
        let start = Span::of(trailer).memory_operands_start().unwrap_or(trailer.len());
        (trailer[..start].trim_end(), trailer.get(start + 2..).unwrap_or_default())
    }

    pub(crate) fn set_trailer(&mut self, metadata: &str, memory_operands: &[String]) {
        let trailer = match memory_operands {
            [] => metadata.into(),
            _ => format!("{metadata} :: {}", memory_operands.join(", ")),
        };
        self.trailer = (!trailer.is_empty()).then(|| trailer.trim_start().into());
    }

    /// False only if it has none. It is much quicker than reading them.
    pub fn may_have_memory_operands(&self) -> bool {
        self.trailer.as_deref().is_some_and(|text| text.contains(':'))
    }

    /// What it says of its accesses. With none, LLVM assumes the worst of a load or store.
    pub fn memory_operands(&self) -> impl Iterator<Item = MemoryOperand<'_>> {
        let list = Some(self.split_trailer().1).filter(|list| !list.is_empty());
        let items = list.and_then(|list| Span::of(list).items().ok());
        items.into_iter().flatten().map(MemoryOperand::read)
    }

    /// The words that make its memory operands volatile or atomic, and their scope.
    pub fn ordering(&self) -> Option<Arc<str>> {
        // Those words stand before the size, and most accesses have only one word there.
        let is_plain = |list: &str| {
            let list = list.trim_start();
            (list.starts_with("(load (") || list.starts_with("(store ("))
                && list.bytes().filter(|byte| *byte == b'(').count() == 2
        };
        if !self.may_have_memory_operands() || is_plain(self.split_trailer().1) {
            return None;
        }
        let (mut words, mut scope) = (Vec::new(), None);
        for operand in self.memory_operands() {
            words.extend(operand.is_volatile.then_some("volatile"));
            words.extend(operand.orderings.iter().flatten().map(|own| ORDERINGS[*own as usize].0));
            scope = scope.or(operand.scope);
        }
        let scope = scope.unwrap_or_default();
        (!words.is_empty()).then(|| format!("{} {scope}", words.join(" ")).into())
    }

    /// `rename` gives each stack object the name by which it is compared.
    pub fn access_promises(&self, rename: impl Fn(StackRef) -> StackRef) -> AccessPromises {
        AccessPromises::of(self.memory_operands(), rename)
    }

    /// Whether a memory operand says `invariant`, and whether one says `dereferenceable`.
    pub fn load_assumptions(&self) -> [bool; 2] {
        self.memory_operands().fold([false; 2], |[invariant, dereferenceable], operand| {
            [invariant | operand.is_invariant, dereferenceable | operand.is_dereferenceable]
        })
    }
}
