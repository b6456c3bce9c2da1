//! A function's frame, and the objects on its stack.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::abi::FramePointer;
use crate::analysis::SpillSlots;
use crate::name::numbered;
use crate::yaml::Node;
use crate::{Function, Operand, ParseError, PhysReg};

/// What `frameInfo`, `fixedStack` and `stack` say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Frame {
    /// The fixed objects and then the others, each in the order of their list.
    pub objects: Vec<StackObject>,
    /// The alignment that its most demanding object needs, in bytes.
    pub max_alignment: u64,
    /// The bytes that its largest call passes on the stack, once LLVM has worked that out.
    pub max_call_frame_size: Option<u64>,
    pub(crate) local_frame_size: u64,
    pub(crate) has_calls: bool,
    /// Whether its address is taken, or a stack map describes it.
    pub(crate) is_inspected: bool,
    pub(crate) has_callee_saved_info: bool,
    /// The numbers of the blocks for the prologue and for the epilogue, unless those are the entry and the exits.
    pub(crate) wrap_points: [Vec<u32>; 2],
    /// The bytes that the prologue takes.
    pub(crate) stack_size: u64,
    pub(crate) frame_pointer: Option<FramePointer>,
    /// The stack protector's object, and that of the function's context.
    special: [Option<StackRef>; 2],
}

/// How an operand names a stack object: `%stack.2`, or `%fixed-stack.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct StackRef {
    /// Whether the caller decides where it is, as for an argument.
    pub is_fixed: bool,
    /// Its `id`.
    pub number: u32,
}

/// One entry of `stack` or `fixedStack`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackObject {
    /// How operands name it.
    pub id: StackRef,
    /// What it is for.
    pub kind: StackObjectKind,
    /// From the stack pointer on entry. It means nothing until the object has been placed.
    pub offset: i64,
    /// In bytes. For a scalable object, that is for vectors of 128 bits.
    pub size: u64,
    /// In bytes.
    pub alignment: u64,
    /// Its `stack-id`, such as `scalable-vector`. `None` for the ordinary stack.
    pub stack_id: Option<String>,
    /// Whether LLVM may assume that nothing ever writes it.
    pub is_immutable: bool,
    /// Whether a pointer of the LLVM IR may reach it, although it is fixed.
    pub is_aliased: bool,
    /// The register that the prologue saves in it and the epilogue restores.
    pub restores: Option<PhysReg>,
    /// Whether the prologue saves a register in it, restored or not.
    pub(crate) is_for_prologue: bool,
    /// Its place in the block of local objects, once that has been laid out.
    pub(crate) local_offset: Option<i64>,
}

/// The `type` of a stack object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StackObjectKind {
    /// A variable or an argument.
    Default,
    /// Room for a register, which no pointer of the program reaches.
    SpillSlot,
    /// An `alloca` whose size is known only when it runs.
    VariableSized,
}

impl StackRef {
    /// Reads the start of `text`, and returns what follows the number, such as an IR name.
    pub(crate) fn read(text: &str) -> Option<(Self, &str)> {
        let of_kind = |is_fixed| {
            let (number, rest) = numbered(text, Self::prefix(is_fixed))?;
            Some((Self { is_fixed, number }, rest))
        };
        of_kind(false).or_else(|| of_kind(true))
    }

    fn prefix(is_fixed: bool) -> &'static str {
        if is_fixed { "%fixed-stack." } else { "%stack." }
    }
}

impl fmt::Display for StackRef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", Self::prefix(self.is_fixed), self.number)
    }
}

impl Operand {
    /// The stack object that it names.
    pub fn stack_object(&self) -> Option<StackRef> {
        let Self::Text(text) = self else { return None };
        Some(StackRef::read(text)?.0)
    }

    /// Whether it names a stack object.
    pub fn is_stack_object(&self) -> bool {
        self.stack_object().is_some()
    }
}

impl StackObject {
    fn read(entry: &Node, is_fixed: bool) -> Result<Self, ParseError> {
        let number = entry.field("id", Node::number)?;
        let number = number.ok_or_else(|| entry.expected("a stack object with an `id`"))?;
        let text = |key| entry.get(key).and_then(Node::text);
        let kind = entry.field("type", |kind| match kind.text() {
            Some("default") => Ok(StackObjectKind::Default),
            Some("spill-slot") => Ok(StackObjectKind::SpillSlot),
            Some("variable-sized") => Ok(StackObjectKind::VariableSized),
            _ => Err(kind.expected("`default`, `spill-slot` or `variable-sized`")),
        })?;
        let is_restored = entry.field("callee-saved-restored", Node::boolean)? != Some(false);
        let saved = text("callee-saved-register").filter(|_| is_restored);
        Ok(Self {
            id: StackRef { is_fixed, number },
            kind: kind.unwrap_or(StackObjectKind::Default),
            offset: entry.field("offset", Node::number)?.unwrap_or(0),
            size: entry.field("size", Node::number)?.unwrap_or(0),
            alignment: entry.field("alignment", Node::number)?.unwrap_or(1),
            stack_id: text("stack-id").filter(|id| *id != "default").map(String::from),
            is_immutable: entry.field("isImmutable", Node::boolean)? == Some(true),
            is_aliased: entry.field("isAliased", Node::boolean)? == Some(true),
            is_for_prologue: text("callee-saved-register").is_some_and(|name| !name.is_empty()),
            local_offset: entry.field("local-offset", Node::number)?,
            restores: saved.and_then(|name| PhysReg::from_name(name.strip_prefix('$')?)),
        })
    }

    /// Whether its size is a multiple of the vector length.
    pub fn is_scalable(&self) -> bool {
        self.stack_id.as_ref().is_some_and(|id| id.starts_with("scalable"))
    }

    /// What llc keeps when it numbers the objects afresh.
    fn extent(&self) -> (bool, i64, u64) {
        (self.id.is_fixed, self.offset, self.size)
    }

    fn is_kept_by(&self, result: &Self) -> bool {
        let Self { id, alignment, is_immutable, is_aliased, .. } = *self;
        *self == Self { id, alignment, is_immutable, is_aliased, ..result.clone() }
            && alignment <= result.alignment
            && is_immutable >= result.is_immutable
            && is_aliased <= result.is_aliased
    }
}

impl Frame {
    /// From the values of `frameInfo`, `fixedStack` and `stack`.
    pub(crate) fn read([info, fixed, others]: [Option<&Node>; 3]) -> Result<Self, ParseError> {
        let mut frame = Self::default();
        for (list, is_fixed) in [(fixed, true), (others, false)] {
            for entry in list.map_or(&[][..], Node::items) {
                frame.objects.push(StackObject::read(entry, is_fixed)?);
            }
        }
        let Some(info) = info else { return Ok(frame) };
        let is_set = |key| Ok::<_, ParseError>(info.field(key, Node::boolean)? == Some(true));
        let policy = info.get("framePointerPolicy").and_then(Node::text);
        Ok(Self {
            max_alignment: info.field("maxAlignment", Node::number)?.unwrap_or(0),
            max_call_frame_size: info
                .field("maxCallFrameSize", Node::number)?
                .filter(|size| *size != u64::from(u32::MAX)),
            local_frame_size: info.field("localFrameSize", Node::number)?.unwrap_or(0),
            has_calls: is_set("hasCalls")?,
            is_inspected: is_set("isFrameAddressTaken")?
                | is_set("hasStackMap")?
                | is_set("hasPatchPoint")?,
            has_callee_saved_info: is_set("isCalleeSavedInfoValid")?,
            wrap_points: ["savePoint", "restorePoint"].map(|key| {
                // Since LLVM 22, each is a list.
                let listed = info.get(key).into_iter().flat_map(Node::items);
                let points = listed.filter_map(|own| own.get("point")).chain(info.get(key));
                points.filter_map(|own| Some(numbered(own.text()?, "%bb.")?.0)).collect()
            }),
            stack_size: info.field("stackSize", Node::number)?.unwrap_or(0),
            special: ["stackProtector", "functionContext"]
                .map(|key| Some(StackRef::read(info.get(key)?.text()?)?.0)),
            frame_pointer: policy.map(FramePointer::from_name),
            ..frame
        })
    }

    pub(crate) fn is_shrink_wrapped(&self) -> bool {
        !self.wrap_points[0].is_empty()
    }

    /// Whether `$sp` moves while the function runs, to make room for objects of any size.
    pub(crate) fn is_dynamic(&self) -> bool {
        self.objects.iter().any(|object| object.kind == StackObjectKind::VariableSized)
    }

    /// Whether it needs more alignment than the stack has, and so a frame pointer.
    pub(crate) fn is_realigned(&self) -> bool {
        self.max_alignment > 16
            || self.objects.iter().any(|own| !own.id.is_fixed && own.alignment > 16)
    }

    /// Whether neither `$sp` nor `$fp` reaches its objects well, so that LLVM gives them `$x19`.
    pub(crate) fn has_base_pointer(&self, function: &Function) -> bool {
        (self.is_dynamic() || function.has_funclets())
            && (self.is_realigned()
                || self.local_frame_size >= 256
                || self.objects.iter().any(StackObject::is_scalable))
    }
}

impl Function {
    pub(crate) const FRAME_KEYS: [&str; 3] = ["frameInfo", "fixedStack", "stack"];

    /// Reads its frame from its attributes. The parser has refused those that make no sense; for
    /// any that are put in later, the frame is empty.
    pub fn frame(&self) -> Frame {
        /// Judging a pair asks for the same two frames many times, and YAML is slow to read.
        const REMEMBERED: usize = 4;
        thread_local! {
            static LATEST: RefCell<VecDeque<([Option<String>; 3], Frame)>> = const { RefCell::new(VecDeque::new()) };
        }
        let texts = Self::FRAME_KEYS
            .map(|key| self.attributes.iter().find(|own| own.key == key).map(|own| &own.value));
        LATEST.with_borrow_mut(|latest| {
            if let Some((_, frame)) =
                latest.iter().find(|(own, _)| own.each_ref().map(Option::as_ref) == texts)
            {
                return frame.clone();
            }
            let trees = Self::FRAME_KEYS.map(|key| self.tree(key));
            let frame = Frame::read(trees.each_ref().map(Option::as_ref)).unwrap_or_default();
            latest.truncate(REMEMBERED - 1);
            latest.push_front((texts.map(Option::<&String>::cloned), frame.clone()));
            frame
        })
    }

    /// Drops the blocks that shrink-wrapping has chosen for the prologue and the epilogue.
    pub fn forget_shrink_wrapping(&mut self) {
        for info in self.attributes.iter_mut().filter(|own| own.key == "frameInfo") {
            info.retain_entries(|key, _| key != "savePoint" && key != "restorePoint");
        }
    }

    /// Drops its stack objects, and what the frame says of them. Operands are left to the caller.
    pub fn forget_stack_objects(&mut self) {
        self.attributes.retain(|own| !Self::FRAME_KEYS[1..].contains(&&*own.key));
        for info in self.attributes.iter_mut().filter(|own| own.key == "frameInfo") {
            info.retain_entries(|_, value| value.text().and_then(StackRef::read).is_none());
        }
    }

    /// Whether both list their stack objects in the very same words.
    pub fn has_stack_objects_of(&self, other: &Self) -> bool {
        let listed =
            |side: &Self, key| side.attribute(key).filter(|list| *list != "[]").map(str::to_owned);
        Self::FRAME_KEYS[1..].iter().all(|key| listed(self, key) == listed(other, key))
    }

    /// Whether an operand names a stack object.
    pub fn uses_stack_objects(&self) -> bool {
        self.instructions().flat_map(|i| &i.operands).any(Operand::is_stack_object)
    }

    /// For each of its objects, the one of `original` that it stands for.
    ///
    /// llc numbers the objects afresh when it reads a file, and turns the fixed ones round. So they
    /// are matched by size, offset and order. Spill slots that no operand needs a name for have no part.
    pub fn stack_partners(&self, original: &Self) -> FxHashMap<StackRef, StackRef> {
        let mut theirs: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for object in original.shared_objects().iter().rev() {
            theirs.entry(object.extent()).or_default().push(object.id);
        }
        let pair = |object: StackObject| {
            let ids = theirs.get_mut(&object.extent())?;
            // Fixed objects at one offset are one piece of memory.
            Some((object.id, if object.id.is_fixed { ids.last().copied() } else { ids.pop() }?))
        };
        self.shared_objects().into_iter().filter_map(pair).collect()
    }

    /// All but the private slots that have yet to be placed, which come and go as registers do.
    fn shared_objects(&self) -> Vec<StackObject> {
        let (mut frame, slots) = (self.frame(), SpillSlots::of(self));
        let is_placed =
            frame.has_callee_saved_info || slots.accesses().any(|(_, own)| own.is_placed);
        frame.objects.retain(|object| is_placed || !slots.contains(object.id));
        frame.objects
    }

    /// `self`, with each stack object numbered as it is in `original`, and without its IR name. What
    /// has no [partner](Self::stack_partners) gets a name that `original` lacks.
    pub fn with_stack_names_of(&self, original: &Self) -> Cow<'_, Self> {
        if !self.uses_stack_objects() {
            return Cow::Borrowed(self);
        }
        let (partners, mut renamed) = (self.stack_partners(original), self.clone());
        for operand in renamed.instructions_mut().flat_map(|i| &mut i.operands) {
            if let Some(id) = operand.stack_object() {
                let name = partners.get(&id).map_or(format!("{id}-new"), StackRef::to_string);
                *operand = Operand::Text(name.into());
            }
        }
        Cow::Owned(renamed)
    }

    /// Whether its stack objects differ from those of `original`, and some spill slot among them isn't
    /// [private](SpillSlots). What a program can observe of such a slot is outside the model.
    pub fn has_new_shared_slot(&self, original: &Self) -> bool {
        !self.has_stack_objects_of(original) && !self.keeps_stack_objects_of(original) && {
            let count = |side: &Self| {
                let objects = side.shared_objects();
                objects.iter().filter(|own| own.kind == StackObjectKind::SpillSlot).count()
            };
            count(self) > 0 && count(self) != count(original)
        }
    }

    /// Whether its objects are those of `original`, and promise no more.
    pub(crate) fn keeps_stack_objects_of(&self, original: &Self) -> bool {
        let names_object =
            |side: &Self| side.attribute("frameInfo").is_some_and(|info| info.contains("stack."));
        if self.has_stack_objects_of(original) && !names_object(self) && !names_object(original) {
            return true;
        }
        let [old, new] = [original, self].map(|side| {
            let mut objects = side.shared_objects();
            objects.sort_by_key(|own| own.id.is_fixed.then(|| (own.extent(), own.is_immutable)));
            objects
        });
        let is_kept = |(old, new): (&StackObject, &StackObject)| {
            old.id.is_fixed == new.id.is_fixed && old.is_kept_by(new)
        };
        let partners = self.stack_partners(original);
        let special = self.frame().special.map(|id| partners.get(&id?).copied());
        old.len() == new.len()
            && old.iter().zip(&new).all(is_kept)
            && special == original.frame().special
    }
}
