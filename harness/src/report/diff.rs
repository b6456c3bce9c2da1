//! An original and its result, as a diff of bounded size.

use std::fmt::{self, Formatter};

use copyproof_mir::{Function, Location};

/// Functions up to this many lines are shown whole, and of others at most as many lines.
const MOST_LINES: usize = 60;

/// How many instructions are shown on each side of a first difference.
const NEIGHBOURS: usize = 6;

/// `focus` is a place in each function. A large pair is shown only around it.
pub(super) fn write_diff(
    f: &mut Formatter,
    pair: [&Function; 2],
    focus: Option<[Location; 2]>,
) -> fmt::Result {
    let is_small =
        pair.iter().all(|side| side.instruction_count() + side.blocks.len() <= MOST_LINES);
    let texts = match focus.filter(|_| !is_small) {
        Some(focus) => [0, 1].map(|side| neighbourhood(pair[side], focus[side])),
        None => pair.map(|side| side.body().to_string()),
    };
    let texts = if is_small || focus.is_some() { texts } else { from_first_change(&texts) };
    if texts[0] == texts[1] {
        return texts[0].lines().try_for_each(|line| writeln!(f, "   {line}"));
    }
    let mut options = diffy::DiffOptions::new();
    options
        .set_context_len(MOST_LINES)
        .set_original_filename("original")
        .set_modified_filename("result");
    let patch = options.create_patch(&texts[0], &texts[1]).to_string();
    // The line numbers of an excerpt would mislead.
    let mut lines = patch.lines().filter(|line| is_small || !line.starts_with("@@"));
    lines.try_for_each(|line| writeln!(f, "  {line}"))
}

fn neighbourhood(function: &Function, at: Location) -> String {
    let block = &function.blocks[at.block];
    let (earlier, later) = block.instructions.split_at(at.index.min(block.instructions.len()));
    let [mut earlier, mut later] =
        [earlier, later].map(|code| code.iter().filter(|own| !own.is_debug()));
    let mut shown: Vec<_> = earlier.by_ref().rev().take(NEIGHBOURS).collect();
    shown.reverse();
    shown.extend(later.by_ref().take(NEIGHBOURS + 1));
    let code: String = shown.iter().map(|own| format!("    {}\n", function.show(own))).collect();
    let [above, below] = [earlier, later].map(|mut rest| rest.next().map_or("", |_| "    ...\n"));
    format!("  bb.{}:\n{above}{code}{below}", block.number)
}

/// Some lines of each text, from just before the first that differs.
fn from_first_change(texts: &[String; 2]) -> [String; 2] {
    let first = texts[0].lines().zip(texts[1].lines()).position(|(old, new)| old != new);
    let skipped = first.unwrap_or(0).saturating_sub(NEIGHBOURS);
    texts.each_ref().map(|text| {
        let mut lines = text.split_inclusive('\n').skip(skipped);
        let shown: String = lines.by_ref().take(MOST_LINES).collect();
        let above = if skipped > 0 { "    ...\n" } else { "" };
        format!("{above}{shown}{}", lines.next().map_or("", |_| "    ...\n"))
    })
}
