//! What is left of the emulator in a build without Unicorn: no function has machine code.

use crate::execute::{Inputs, Trace};
use crate::machine::{Place, Program};
use crate::value::Concrete;

pub(crate) enum Lowered {}

pub(crate) enum HardwareTrace {}

impl Lowered {
    pub(crate) fn of(_: Program) -> Option<Self> {
        None
    }
}

impl HardwareTrace {
    pub(crate) fn value(&self, _: usize, _: Place) -> Option<u128> {
        match *self {}
    }
}

pub(crate) fn emulate<'r>(
    _: Program,
    lowered: &Lowered,
    _: impl IntoIterator<Item = (&'r Inputs, &'r Trace<Concrete>)>,
) -> Result<Vec<HardwareTrace>, String> {
    match *lowered {}
}
