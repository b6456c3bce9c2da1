//! What is left of the linker in a build without Unicorn: no program can be run.

pub(super) enum Linked {}

impl Linked {
    pub(super) fn of(_: &[u8]) -> Option<Self> {
        None
    }

    pub(super) fn address_of(&self, _: &str) -> Option<u64> {
        match *self {}
    }

    pub(super) fn run(&mut self, _: &[(&str, Vec<u8>)], _: u8) -> Option<u32> {
        match *self {}
    }

    pub(super) fn read(&self, _: &str, _: usize, _: usize) -> Option<Vec<u8>> {
        match *self {}
    }
}
