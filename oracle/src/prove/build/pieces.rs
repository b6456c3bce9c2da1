//! Notes plain loads and stores piece by piece, where they may have changed places.

use copyproof_mir::Unit;

use super::{Builder, Stretch};
use crate::machine::{Effect, EffectKind, Input, Place, State, UndefAliases};
use crate::prove::graph::{Access, Node, NodeId};
use crate::prove::schedule::Piece;
use crate::semantics::Computation;

impl Builder<'_> {
    /// The node for what the instruction at hand finds in memory. After a store of its stretch, only this
    /// side's reads before the next store are known to find the same.
    pub(super) fn read(&mut self, address: NodeId, offset: u8, bytes: u8) -> NodeId {
        let access = Access { version: self.version_read(), serial: 0, offset, bytes };
        if !self.stretch.has_stores || self.program.is_constant_load(self.at) {
            return self.add(Node::Load(access, address), access.version);
        }
        // An opaque load has no address that would tell its read from another's.
        self.serials += u32::from(bytes == 0);
        let serial = 2 * self.serials + self.side as u32;
        self.add(Node::Load(Access { serial, ..access }, address), self.now())
    }

    /// The value of the next piece, if that is a load of the original that gets it from a store.
    pub(super) fn forwarded(&mut self) -> Option<NodeId> {
        let (all, pieces) = (self.reorders.filter(|_| self.side == 0)?, &self.behaviour.pieces);
        let &(store, skipped) = all.get(&(self.segment, pieces.len()))?;
        let stored = Input { word: pieces[store].data?, bits: 8 * pieces[store].bytes };
        let shift = Computation::shift(-8 * skipped as i8);
        Some(if skipped == 0 {
            stored.word
        } else {
            self.graph.compute(shift, &[stored], UndefAliases::NONE)
        })
    }

    pub(super) fn note_piece(
        &mut self,
        start: NodeId,
        offset: u8,
        bytes: u8,
        data: Option<NodeId>,
    ) {
        if self.reorders.is_some() {
            let (at, stretch, address) =
                (self.at, self.stretch.number, self.graph.offset(start, offset.into()));
            let stack_pointer = self.program.stack_pointer_for(self, at);
            self.behaviour.pieces.push(Piece {
                at,
                stretch,
                address,
                bytes,
                stack_pointer,
                data,
                store: None,
            });
        }
    }

    pub(super) fn note_store(&mut self, store: &Effect<NodeId>) {
        let word = |place| store.observation(place).map(|own| own.word);
        let (&EffectKind::Store { count, bytes, aliases, .. }, Some(start), Some(stack_pointer)) =
            (&store.kind, word(Place::Address), word(Place::Unit(Unit::SP)))
        else {
            unreachable!("a store has an address");
        };
        for number in 0..count {
            let address = self.graph.offset(start, (number * bytes).into());
            let (at, stretch, data) = (store.at, self.stretch.number, word(Place::Piece(number)));
            self.behaviour.pieces.push(Piece {
                at,
                stretch,
                address,
                bytes,
                stack_pointer,
                data,
                store: Some(aliases),
            });
        }
        self.stretch.has_stores = true;
        self.serials += 1;
    }

    /// By now both sides have made the same stores, and so have the same memory again.
    pub(super) fn end_stretch(&mut self) {
        if self.stretch.has_stores {
            self.events += 1;
            self.change(State::Memory);
        }
        self.stretch = Stretch { number: self.stretch.number + 1, has_stores: false };
    }
}
