//! How large a function in a user's file may be. Compilers stay far below each limit.

use super::Result;
use super::span::Span;

const MOST_LINES: usize = 250_000;
const MOST_BLOCKS: usize = 50_000;
const MOST_OPERANDS: usize = 10_000;
pub(crate) const MOST_NESTING: usize = 256;
const LONGEST_LINE: usize = 1 << 20;

pub(crate) fn past_limit(limit: usize, what: &str) -> String {
    format!("this is past the limit of {limit} {what}")
}

/// Refuses the lines of a function before anything is built for them.
pub(super) fn check(body: &[Span]) -> Result<()> {
    let (mut lines, mut blocks) = (0, 0);
    for line in body.iter().map(|line| line.trim()).filter(|line| !line.text.starts_with(';')) {
        lines += 1;
        blocks += usize::from(line.text.starts_with("bb."));
        let long = if line.text.len() > MOST_NESTING { line.text } else { "" };
        let is_list = long.starts_with("successors") || long.starts_with("blocks");
        let operands = if is_list { 0 } else { long.matches(',').count() + 1 };
        for (found, limit, what) in [
            (lines, MOST_LINES, "lines of code in a function"),
            (blocks, MOST_BLOCKS, "blocks in a function"),
            (long.len(), LONGEST_LINE, "bytes in a line"),
            (operands, MOST_OPERANDS, "operands in a line"),
            (nesting(long), MOST_NESTING, "nested brackets"),
        ] {
            if found > limit {
                return Err(line.error(past_limit(limit, what)));
            }
        }
    }
    Ok(())
}

fn nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'(' | b'<' => *depth += 1,
            b')' | b'>' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}
