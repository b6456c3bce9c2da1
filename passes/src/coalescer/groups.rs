//! Virtual registers that are to become one, each at its own offset.

use copyproof_mir::{Cell, Function, RegClass, RegOperand, SubReg, VirtReg};
use index_vec::IndexVec;
use smallvec::{SmallVec, smallvec};

use crate::analysis::LiveRange;

pub(super) struct Groups {
    places: IndexVec<VirtReg, GroupLane>,
    /// Indexed by leader. The entries of other registers are empty.
    groups: IndexVec<VirtReg, Group>,
}

/// A lane of the group that `leader` will name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct GroupLane {
    pub(super) leader: VirtReg,
    pub(super) lane: u8,
}

#[derive(Default)]
pub(super) struct Group {
    /// `None` for a register that must keep its class and shape.
    pub(super) class: Option<RegClass>,
    pub(super) lanes: SmallVec<[LiveRange; 1]>,
    members: SmallVec<[VirtReg; 2]>,
}

/// How two groups lie in the register that holds both.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) class: RegClass,
    /// The first lane of each, the group with more in it first.
    pub(super) sides: [GroupLane; 2],
}

impl Group {
    /// What it costs to move this group into another.
    pub(super) fn weight(&self) -> usize {
        self.members.len() + self.lanes.iter().map(|lane| lane.segments().len()).sum::<usize>()
    }
}

impl Groups {
    /// One group for each register, with empty ranges.
    pub(super) fn singletons(function: &Function) -> Self {
        let places =
            function.virtuals.indices().map(|leader| GroupLane { leader, lane: 0 }).collect();
        let mut groups = IndexVec::with_capacity(function.virtuals.len());
        for (reg, info) in function.virtuals.iter_enumerated() {
            let count = info.class.map_or(0, |class| class.shape.count);
            let lanes = (0..count).map(|_| LiveRange::default()).collect();
            groups.push(Group { class: info.class, lanes, members: smallvec![reg] });
        }
        let operands = function.instructions().flat_map(|instruction| instruction.regs());
        for reg in operands.filter(|o| o.sub.is_some_and(has_gap)).filter_map(RegOperand::virt) {
            let group: &mut Group = &mut groups[reg];
            group.class = None;
        }
        Self { places, groups }
    }

    /// Where the first member of `reg` lies.
    pub(super) fn place_of(&self, reg: VirtReg) -> GroupLane {
        self.places[reg]
    }

    /// Where virtual `cell` lies.
    pub(super) fn place(&self, cell: Cell) -> GroupLane {
        let (reg, member) = cell.member_of().expect("groups hold virtual registers");
        let GroupLane { leader, lane } = self.places[reg];
        GroupLane { leader, lane: lane + member }
    }

    pub(super) fn range(&self, cell: Cell) -> &LiveRange {
        let GroupLane { leader, lane } = self.place(cell);
        &self.groups[leader].lanes[usize::from(lane)]
    }

    pub(super) fn range_mut(&mut self, cell: Cell) -> &mut LiveRange {
        let GroupLane { leader, lane } = self.place(cell);
        &mut self.groups[leader].lanes[usize::from(lane)]
    }

    pub(super) fn merge(&mut self, Layout { class, sides: [kept, absorbed] }: Layout) {
        let mut group = std::mem::take(&mut self.groups[kept.leader]);
        let other = std::mem::take(&mut self.groups[absorbed.leader]);
        // A group shifts only when it grows, which happens at most three times.
        if kept.lane > 0 {
            group.members.iter().for_each(|reg| self.places[*reg].lane += kept.lane);
            group.lanes.insert_many(0, (0..kept.lane).map(|_| LiveRange::default()));
        }
        group.lanes.resize_with(class.shape.count.into(), LiveRange::default);
        for (lane, range) in group.lanes[absorbed.lane.into()..].iter_mut().zip(&other.lanes) {
            range.segments().for_each(|segment| lane.insert(*segment));
        }
        for reg in other.members {
            let lane = self.places[reg].lane + absorbed.lane;
            self.places[reg] = GroupLane { leader: kept.leader, lane };
            group.members.push(reg);
        }
        self.groups[kept.leader] = Group { class: Some(class), ..group };
    }
}

/// An index that skips a member has no counterpart at other offsets.
fn has_gap(index: SubReg) -> bool {
    index.members().zip(index.members().skip(1)).any(|(member, next)| next != member + 1)
}

impl std::ops::Index<VirtReg> for Groups {
    type Output = Group;
    fn index(&self, leader: VirtReg) -> &Group {
        &self.groups[leader]
    }
}

impl std::ops::IndexMut<VirtReg> for Groups {
    fn index_mut(&mut self, leader: VirtReg) -> &mut Group {
        &mut self.groups[leader]
    }
}
