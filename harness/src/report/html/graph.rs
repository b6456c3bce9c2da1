//! Lays out a control-flow graph: blocks in the order of the text, with jumps forward arching to
//! the right and loops to the left.

use copyproof_mir::Function;

const ROW: usize = 44;
const HALF_WIDTH: usize = 28;
const HALF_HEIGHT: usize = 11;
const WIDEST_ARCH: usize = 90;
const CENTRE: usize = HALF_WIDTH + WIDEST_ARCH;

/// In the coordinates of its SVG, which is twice [`CENTRE`] wide.
pub(super) struct Graph {
    pub(super) title: &'static str,
    pub(super) height: usize,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<String>,
}

pub(super) struct Node {
    pub(super) y: usize,
    pub(super) name: String,
    pub(super) is_guilty: bool,
}

impl Graph {
    /// Marks the block whose number is `guilty`.
    pub(super) fn of(title: &'static str, function: &Function, guilty: Option<u32>) -> Self {
        let node = |(row, block): (usize, &copyproof_mir::Block)| {
            let (name, is_guilty) = (format!("bb.{}", block.number), guilty == Some(block.number));
            Node { y: middle(row), name, is_guilty }
        };
        let edges = function.blocks.indices().flat_map(|from| {
            function.successors(from).into_iter().map(move |to| edge(from.index(), to.index()))
        });
        Self {
            title,
            height: ROW * function.blocks.len(),
            nodes: function.blocks.iter().enumerate().map(node).collect(),
            edges: edges.collect(),
        }
    }
}

fn middle(row: usize) -> usize {
    ROW * row + ROW / 2
}

fn edge(from: usize, to: usize) -> String {
    if to == from + 1 {
        return format!("M{CENTRE} {}V{}", middle(from) + HALF_HEIGHT, middle(to) - HALF_HEIGHT);
    }
    let arch = (24 + 12 * from.abs_diff(to)).min(WIDEST_ARCH);
    let (side, apex) = match to > from {
        true => (CENTRE + HALF_WIDTH, CENTRE + HALF_WIDTH + arch),
        false => (CENTRE - HALF_WIDTH, CENTRE - HALF_WIDTH - arch),
    };
    let (start, end) = (middle(from) + 6, middle(to) - 6);
    format!("M{side} {start}C{apex} {start} {apex} {end} {side} {end}")
}
