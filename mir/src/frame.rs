//! The objects on a function's stack.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::fork::leading_number;
use crate::{Function, Operand, PhysReg};

/// The attribute that lists each kind of object, and how an operand refers to one.
const KINDS: [(&str, &str); 2] = [("stack", "%stack."), ("fixedStack", "%fixed-stack.")];

/// The text of an entry, from its id on.
#[derive(Clone, Copy)]
struct Object<'f>(&'f str);

impl<'f> Object<'f> {
    fn field(self, key: &str) -> Option<&'f str> {
        let mut fields = self.0.split(['\n', ',', '}']);
        fields.find_map(|field| Some(field.trim().strip_prefix(key)?.strip_prefix(':')?.trim()))
    }

    fn extent(self) -> [&'f str; 2] {
        ["offset", "size"].map(|key| self.field(key).unwrap_or("0"))
    }

    fn is_kept_by(self, result: Self) -> bool {
        let kind = |own: Self| ["type", "stack-id"].map(|key| own.field(key).unwrap_or("default"));
        let alignment = |own: Self| own.field("alignment").and_then(leading_number).unwrap_or(1);
        kind(self) == kind(result) && alignment(self) <= alignment(result)
    }
}

impl Function {
    /// `self`, with each stack object numbered as it is in `original`, and without its IR name.
    ///
    /// llc numbers the objects afresh when it reads a file, and turns the fixed ones round. What
    /// has no counterpart of the same size and offset gets a name that `original` lacks.
    pub fn with_stack_names_of(&self, original: &Self) -> Cow<'_, Self> {
        if !self.instructions().flat_map(|i| &i.operands).any(Operand::is_stack_object) {
            return Cow::Borrowed(self);
        }
        let mut names = FxHashMap::default();
        for (key, prefix) in KINDS {
            let mut theirs: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for object in original.objects(key).into_iter().rev() {
                theirs.entry(object.extent()).or_default().extend(leading_number(object.0));
            }
            for object in self.objects(key) {
                let Some(id) = leading_number(object.0) else { continue };
                // Fixed objects at one offset are one piece of memory.
                let partner = theirs
                    .get_mut(&object.extent())
                    .and_then(|ids| if key == "stack" { ids.pop() } else { ids.last().copied() });
                let name =
                    partner.map_or(format!("{prefix}{id}-new"), |id| format!("{prefix}{id}"));
                names.insert((prefix, id), name);
            }
        }
        let mut renamed = self.clone();
        for operand in renamed.instructions_mut().flat_map(|i| &mut i.operands) {
            if let Operand::Text(text) = operand
                && let Some(name) = KINDS.iter().find_map(|(_, prefix)| {
                    names.get(&(*prefix, leading_number(text.strip_prefix(prefix)?)?))
                })
            {
                *text = name.as_str().into();
            }
        }
        Cow::Owned(renamed)
    }

    /// Whether, if it uses any stack object, its objects are of the kinds that `original` has.
    pub(crate) fn keeps_stack_objects_of(&self, original: &Self) -> bool {
        let keeps = |key: &str| {
            let [mut old, mut new] = [original, self].map(|side| side.objects(key));
            if key != "stack" {
                [&mut old, &mut new]
                    .into_iter()
                    .for_each(|all| all.sort_by_key(|one| one.extent()));
            }
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.is_kept_by(new))
        };
        !self.instructions().flat_map(|i| &i.operands).any(Operand::is_stack_object)
            || KINDS.iter().all(|(key, _)| keeps(key))
    }

    /// Whether `$sp` moves while it runs, to make room for objects of any size.
    pub(crate) fn has_dynamic_frame(&self) -> bool {
        self.attribute("stack").is_some_and(|stack| stack.contains("variable-sized"))
    }

    /// Whether neither `$sp` nor `$fp` reaches its objects well, so that LLVM gives them `$x19`.
    pub(crate) fn has_base_pointer(&self) -> bool {
        let number = |key| self.setting(key).and_then(leading_number);
        let is_scalable =
            |object: &Object| object.field("stack-id").is_some_and(|id| id.contains("scalable"));
        self.has_dynamic_frame()
            && (number("maxAlignment") > Some(16)
                || number("localFrameSize") >= Some(256)
                || self.objects("stack").iter().any(is_scalable))
    }

    /// The registers that the prologue saves and the epilogue restores.
    pub(crate) fn saved_registers(&self) -> impl Iterator<Item = PhysReg> {
        let objects = KINDS.iter().flat_map(|(key, _)| self.objects(key));
        let restored = objects.filter(|o| o.field("callee-saved-restored") != Some("false"));
        restored.filter_map(|object| {
            PhysReg::from_name(
                object.field("callee-saved-register")?.trim_matches(['\'', '"', '$']),
            )
        })
    }

    fn objects(&self, key: &str) -> Vec<Object<'_>> {
        let list = self.attribute(key).unwrap_or_default();
        let starts = list.match_indices("id:").filter(|(at, _)| !list[..*at].ends_with("stack-"));
        let starts: Vec<usize> = starts.map(|(at, _)| at).chain([list.len()]).collect();
        starts.windows(2).map(|span| Object(&list[span[0] + "id:".len()..span[1]])).collect()
    }
}
