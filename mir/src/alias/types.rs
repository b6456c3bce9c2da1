//! How LLVM lays out the types of its IR on AArch64.

use super::embedded::{EmbeddedIr, items};

/// A named type may hold another, and so on, but not without end.
const MOST_NESTING: u32 = 16;

pub(super) struct Layout {
    /// The distance between two elements of an array of it.
    pub(super) size: i64,
    alignment: i64,
    pub(super) parts: Parts,
}

pub(super) enum Parts {
    None,
    Elements(Box<Layout>),
    /// Each with its offset.
    Fields(Vec<(i64, Layout)>),
}

impl Layout {
    /// `None` for a type that isn't understood.
    pub(super) fn of(ir: &EmbeddedIr, name: &str) -> Option<Self> {
        Self::nested(ir, name, &mut (MOST_NESTING, 10_000))
    }

    /// `left` limits the depth, and the number of types in all.
    fn nested(ir: &EmbeddedIr, name: &str, left: &mut (u32, u32)) -> Option<Self> {
        *left = (left.0.checked_sub(1)?, left.1.checked_sub(1)?);
        let layout = Self::read(ir, name.trim(), left);
        left.0 += 1;
        layout
    }

    fn read(ir: &EmbeddedIr, name: &str, left: &mut (u32, u32)) -> Option<Self> {
        let scalar = |size| Some(Self { size, alignment: size, parts: Parts::None });
        let mut sequence = |inner: &str| {
            let (count, element) = inner.split_once(" x ")?;
            let element = Self::nested(ir, element, left)?;
            Some((count.parse::<i64>().ok()?.checked_mul(element.size)?, element))
        };
        match name {
            "i1" | "i8" => scalar(1),
            "i16" | "half" | "bfloat" => scalar(2),
            "i32" | "float" => scalar(4),
            "i64" | "double" | "ptr" => scalar(8),
            "i128" | "fp128" => scalar(16),
            _ if name.ends_with('*') => scalar(8),
            _ if name.starts_with('%') => {
                Self::nested(ir, ir.definition(name)?.strip_prefix("type ")?, left)
            }
            _ if name.starts_with('[') => {
                let (size, element) = sequence(name[1..].strip_suffix(']')?)?;
                let alignment = element.alignment;
                Some(Self { size, alignment, parts: Parts::Elements(element.into()) })
            }
            _ if name.starts_with("<{") => Self::of_fields(ir, &name[2..], true, left),
            _ if name.starts_with('{') => Self::of_fields(ir, &name[1..], false, left),
            _ if name.ends_with("i1>") => None,
            _ => match sequence(name.strip_prefix('<')?.strip_suffix('>')?)?.0 {
                size @ (8 | 16) => scalar(size),
                _ => None,
            },
        }
    }

    fn of_fields(
        ir: &EmbeddedIr,
        list: &str,
        is_packed: bool,
        left: &mut (u32, u32),
    ) -> Option<Self> {
        let round_up = |bytes: i64, to: i64| Some(bytes.checked_add(to - 1)? / to * to);
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0, 1);
        for name in items(list) {
            let field = Self::nested(ir, name, left)?;
            let own = if is_packed { 1 } else { field.alignment };
            let offset = round_up(end, own)?;
            (end, alignment) = (offset.checked_add(field.size)?, alignment.max(own));
            fields.push((offset, field));
        }
        Some(Self { size: round_up(end, alignment)?, alignment, parts: Parts::Fields(fields) })
    }
}
