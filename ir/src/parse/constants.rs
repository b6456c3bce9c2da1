//! Reads types and constants.

use super::Definitions;
use super::tokens::{Cursor, Parsed};
use crate::instruction::Value;
use crate::types::{Type, mask, signed};

const DEEPEST: usize = 64;
const MOST_LANES: usize = 256;

impl Definitions<'_> {
    fn nested<T>(
        &self,
        cursor: &mut Cursor,
        read: impl FnOnce(&mut Cursor) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth.get() > DEEPEST {
            return cursor.refuse(cursor.peek());
        }
        self.depth.set(self.depth.get() + 1);
        let outcome = read(cursor);
        self.depth.set(self.depth.get() - 1);
        outcome
    }

    /// Whether a type starts with `word`.
    pub(super) fn starts_type(word: &str) -> bool {
        let is_integer = word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
        let simple =
            ["void", "half", "bfloat", "float", "double", "fp128", "ptr", "metadata", "token"];
        is_integer || simple.contains(&word) || word.starts_with(['%', '<', '[', '{'])
    }

    /// A named type is read as what it stands for.
    pub(super) fn ty(&self, cursor: &mut Cursor) -> Parsed<Type> {
        self.nested(cursor, |cursor| {
            let word = cursor.take();
            let sequence = |cursor: &mut Cursor, end| {
                let count: usize = cursor.parse()?;
                cursor.expect("x")?;
                let member = self.ty(cursor)?;
                cursor.expect(end).map(|()| (count, member))
            };
            Ok(match word {
                "void" => Type::Void,
                "half" => Type::Float(16),
                "float" => Type::Float(32),
                "double" => Type::Float(64),
                "ptr" => Type::Pointer,
                "metadata" => Type::Metadata,
                "{" => Type::of_fields(cursor.list("}", |cursor| self.ty(cursor))?),
                "<" if cursor.eat("{") => {
                    let fields = cursor.list("}", |cursor| self.ty(cursor))?.into();
                    cursor.expect(">").map(|()| Type::Struct { fields, is_packed: true })?
                }
                "<" => match sequence(cursor, ">")? {
                    (count @ 1..=MOST_LANES, lane) if lane.count().is_none() && lane.bits() > 0 => {
                        lane.times(count)
                    }
                    _ => return cursor.refuse(word),
                },
                "[" => sequence(cursor, "]").map(|(count, own)| Type::Array(count, own.into()))?,
                _ if word.starts_with('%') => {
                    let mut definition = self.look_up(word, cursor)?;
                    definition.expect("type")?;
                    self.ty(&mut definition)?
                }
                _ => match word.strip_prefix('i').and_then(|bits| bits.parse().ok()) {
                    Some(bits @ 1..=128) => Type::Int(bits),
                    _ => return cursor.refuse(word),
                },
            })
        })
    }

    fn typed_constant(&self, cursor: &mut Cursor) -> Parsed<(Type, Value)> {
        let ty = self.ty(cursor)?;
        self.constant(cursor, &ty).map(|value| (ty, value))
    }

    pub(super) fn constant(&self, cursor: &mut Cursor, ty: &Type) -> Parsed<Value> {
        self.nested(cursor, |cursor| {
            let word = cursor.take();
            let members = |cursor: &mut Cursor, end| {
                let all = cursor.list(end, |cursor| Ok(self.typed_constant(cursor)?.1))?;
                match Some(all.len()) == ty.count() {
                    true => Ok(Value::Members(all.into())),
                    false => cursor.refuse(word),
                }
            };
            Ok(match (word, ty) {
                ("zeroinitializer" | "null", _) => Value::Zero,
                ("undef" | "poison", _) => Value::Poison,
                ("true" | "false", _) => Value::Bits((word == "true").into()),
                ("<", _) if cursor.eat("{") => {
                    members(cursor, "}").and_then(|all| cursor.expect(">").map(|()| all))?
                }
                ("<", _) => members(cursor, ">")?,
                ("[", _) => members(cursor, "]")?,
                ("{", _) => members(cursor, "}")?,
                ("splat", Type::Vector(count, _)) => {
                    cursor.expect("(")?;
                    let (_, lane) = self.typed_constant(cursor)?;
                    cursor.expect(")").map(|()| Value::Members(vec![lane; *count].into()))?
                }
                ("inttoptr" | "bitcast", Type::Pointer | Type::Float(_)) => {
                    cursor.expect("(")?;
                    let (_, bits @ Value::Bits(_)) = self.typed_constant(cursor)? else {
                        return cursor.refuse(word);
                    };
                    cursor.expect("to")?;
                    self.ty(cursor)?;
                    cursor.expect(")").map(|()| bits)?
                }
                ("getelementptr", Type::Pointer) => self.address(cursor)?,
                (_, Type::Metadata) => self.register(word, cursor)?,
                _ if word.starts_with('@') => Value::Address(word[1..].into(), 0),
                _ => match literal(word, ty) {
                    Some(value) => value,
                    None => return cursor.refuse(word),
                },
            })
        })
    }

    fn address(&self, cursor: &mut Cursor) -> Parsed<Value> {
        while matches!(cursor.peek(), "inbounds" | "nuw" | "nusw" | "inrange") {
            if cursor.take() == "inrange" {
                cursor.skip_parentheses();
            }
        }
        cursor.expect("(")?;
        let source = Type::Array(0, self.ty(cursor)?.into());
        cursor.expect(",")?;
        let operands = cursor.list(")", |cursor| self.typed_constant(cursor))?;
        let Some(((_, Value::Address(name, start)), indices)) = operands.split_first() else {
            return cursor.refuse("getelementptr");
        };
        let step = |(ty, offset): (&'_ Type, i64), (own, index): &(Type, Value)| {
            let Value::Bits(index) = index else { return None };
            let index = signed(*index, own.bits().max(1)) as usize;
            Some((ty.member(index)?.clone(), offset.wrapping_add(ty.offset(index) as i64)))
        };
        match indices.iter().try_fold((source, *start), |(ty, at), index| step((&ty, at), index)) {
            Some((_, offset)) => Ok(Value::Address(name.clone(), offset)),
            None => cursor.refuse("getelementptr"),
        }
    }

    /// The only metadata that an instruction can't do without, as in `!{!"x18"}`.
    fn register(&self, word: &str, cursor: &mut Cursor) -> Parsed<Value> {
        let read = |node: &mut Cursor| {
            node.expect("{")?;
            let text = node.take();
            match text.strip_prefix("!\"").and_then(|rest| rest.strip_suffix('"')) {
                Some(name) => node.expect("}").map(|()| Value::Register(name.into())),
                None => node.refuse(text),
            }
        };
        if word == "!" {
            return read(cursor);
        }
        let mut node = self.look_up(word, cursor)?;
        node.expect("!").and_then(|()| read(&mut node))
    }
}

fn literal(word: &str, ty: &Type) -> Option<Value> {
    let hexadecimal = |prefix| u64::from_str_radix(word.strip_prefix(prefix)?, 16).ok();
    let number = || hexadecimal("0x").map(f64::from_bits).or_else(|| word.parse().ok());
    Some(Value::Bits(match ty {
        Type::Int(bits) => word.parse::<i128>().ok()? as u128 & mask(*bits),
        Type::Float(_) if word.starts_with("f0x") => hexadecimal("f0x")?.into(),
        Type::Float(16) => hexadecimal("0xH").or((word == "0.0").then_some(0))?.into(),
        Type::Float(32) => (number()? as f32).to_bits().into(),
        Type::Float(_) => number()?.to_bits().into(),
        _ => {
            let bytes = unescape(word.strip_prefix("c\"")?.strip_suffix('"')?)?;
            return (Some(bytes.len()) == ty.count()).then(|| Value::Bytes(bytes.into()));
        }
    }))
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = match escaped.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(escaped.get(..2)?, 16).ok()?, 2),
        };
        bytes.push(byte);
        rest = &escaped[length..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}
