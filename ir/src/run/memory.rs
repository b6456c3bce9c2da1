//! Objects that lie far apart, so that no stray address reaches another.

use super::Datum;
use crate::instruction::{Name, Value};
use crate::program::Global;
use crate::types::Type;

const LARGEST: u64 = 1 << 20;

pub(crate) struct Memory {
    objects: Vec<Object>,
    /// Decides every address.
    layout: u64,
    /// How many objects there have been. No address is used twice.
    made: u64,
}

struct Object {
    name: Option<Name>,
    start: u64,
    bytes: Vec<Option<u8>>,
    is_constant: bool,
    /// Not after its `lifetime.end`.
    is_alive: bool,
}

impl Memory {
    /// Each `layout` gives other addresses, down to the lowest bit that an object's alignment leaves open.
    pub(crate) fn new(globals: &[Global], layout: u64) -> Option<Self> {
        let mut memory = Self { objects: Vec::new(), layout, made: 0 };
        for global in globals {
            memory.allocate(global.initial.ty.size(), global.alignment)?;
            memory.objects.last_mut()?.name = Some(global.name.clone());
        }
        for (index, Global { initial, is_constant, .. }) in globals.iter().enumerate() {
            let bytes = match initial.value {
                Value::Zero => vec![Some(0); memory.objects[index].bytes.len()],
                _ => Datum::of(&initial.ty, &initial.value, &|name| memory.address_of(name))?
                    .to_bytes(&initial.ty)?,
            };
            memory.write(memory.objects[index].start, &bytes)?;
            memory.objects[index].is_constant = *is_constant;
        }
        Some(memory)
    }

    pub(super) fn allocate(&mut self, size: u64, alignment: u64) -> Option<u64> {
        self.made += 1;
        let scattered = (self.made + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33;
        // Two layouts differ in every one of these bits, and in the order of the objects.
        let start = (self.made << 32 | scattered)
            ^ if self.layout == 0 { 0 } else { (1 << 47) - 1 - (1 << 31) };
        let start = start / alignment.max(1) * alignment.max(1);
        let bytes = (size <= LARGEST).then(|| vec![None; size as usize])?;
        self.objects.push(Object { name: None, start, bytes, is_constant: false, is_alive: true });
        Some(start)
    }

    pub(super) fn len(&self) -> usize {
        self.objects.len()
    }

    /// Frees all but the first `count` objects.
    pub(super) fn truncate(&mut self, count: usize) {
        self.objects.truncate(count);
    }

    fn named(&self, name: &str) -> Option<&Object> {
        self.objects.iter().find(|object| object.name.as_deref() == Some(name))
    }

    pub(super) fn address_of(&self, global: &str) -> Option<u64> {
        Some(self.named(global)?.start)
    }

    pub(crate) fn contents(&self, global: &str) -> &[Option<u8>] {
        self.named(global).map_or(&[], |object| &object.bytes)
    }

    /// The object that `address` is in or just after, and the offset in it.
    fn find(&self, address: u64) -> Option<(usize, usize)> {
        self.objects.iter().enumerate().find_map(|(index, object)| {
            let offset = usize::try_from(address.checked_sub(object.start)?).ok()?;
            (offset <= object.bytes.len()).then_some((index, offset))
        })
    }

    pub(super) fn are_in_one_object(&self, base: u64, derived: i128) -> bool {
        let object = |address| Some(self.find(address)?.0);
        let other = u64::try_from(derived).ok();
        other == Some(base) || object(base).is_some() && object(base) == other.and_then(object)
    }

    /// From `address` to the end of its object.
    pub(super) fn read(&self, address: u64) -> Option<&[Option<u8>]> {
        let (index, offset) = self.find(address)?;
        self.objects[index].is_alive.then(|| &self.objects[index].bytes[offset..])
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[Option<u8>]) -> Option<()> {
        let (index, offset) = self.find(address)?;
        let object = Some(&mut self.objects[index])
            .filter(|object| object.is_alive && !object.is_constant)?;
        object.bytes.get_mut(offset..offset + bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    /// Starts or ends the lifetime of the object at `address`. Either way it loses its contents.
    pub(super) fn set_alive(&mut self, address: u64, is_alive: bool) -> Option<()> {
        let (index, _) = self.find(address)?;
        self.objects[index].bytes.fill(None);
        self.objects[index].is_alive = is_alive;
        Some(())
    }

    pub(super) fn load(&self, ty: &Type, address: u64) -> Option<Datum> {
        Datum::from_bytes(ty, self.read(address)?)
    }

    pub(super) fn store(&mut self, ty: &Type, value: &Datum, address: u64) -> Option<()> {
        self.write(address, &value.to_bytes(ty)?)
    }
}
