//! FileCheck lines that right results match, and that the wrong one doesn't.
//!
//! They are written as `update_mir_test_checks.py` writes them, with a variable for each virtual register.

use std::collections::HashMap;
use std::fmt::Write;

/// A line of a function's body, in runs that are a virtual register or not.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Line(Vec<(String, bool)>);

/// Each line, and whether it must follow the one before at once.
pub(super) struct Checks(Vec<(Line, bool)>);

/// The lines of the first function's body in what llc has printed.
pub(super) fn body(printed: &str) -> Vec<Line> {
    let lines = printed.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
    lines.take_while(|line| line.starts_with(' ')).map(Line::of).collect()
}

impl Line {
    fn of(text: &str) -> Self {
        let (text, mut runs) = (text.split_whitespace().collect::<Vec<_>>().join(" "), Vec::new());
        let mut rest = &*text;
        while let Some(start) = rest
            .match_indices('%')
            .map(|(at, _)| at)
            .find(|at| rest[at + 1..].starts_with(|c: char| c.is_ascii_digit()))
        {
            let after = rest[start + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
            runs.extend([
                (rest[..start].into(), false),
                (rest[start..rest.len() - after.len()].into(), true),
            ]);
            rest = after;
        }
        runs.push((rest.into(), false));
        Self(runs)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.0.iter().all(|(text, _)| text.is_empty())
    }

    /// `bound` has the register that each variable stands for, and gets the new ones if the line matches.
    fn matches<'l>(&'l self, other: &'l Self, bound: &mut HashMap<&'l str, &'l str>) -> bool {
        let mut all = bound.clone();
        let is_match = self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|((ours, is_register), (theirs, _))| {
                match is_register {
                    true => *all.entry(ours).or_insert(theirs) == theirs,
                    false => ours == theirs,
                }
            });
        if is_match {
            *bound = all;
        }
        is_match
    }

    /// `names` has the registers that have a variable already.
    pub(super) fn pattern(&self, names: &mut Vec<String>) -> String {
        let piece =
            |(text, is_register): &(String, bool)| match names.iter().position(|own| own == text) {
                _ if !is_register => text.replace("{{", "{{[{][{]}}").replace("[[", "{{[[][[]}}"),
                Some(number) => format!("[[R{number}]]"),
                None => {
                    names.push(text.clone());
                    format!("[[R{}:%[0-9]+]]", names.len() - 1)
                }
            };
        if self.is_blank() { "{{  $}}".into() } else { self.0.iter().map(piece).collect() }
    }
}

impl Checks {
    /// As much of the first of `rights` as they all match. Later ones are given up until `wrong` doesn't match.
    pub(super) fn telling_apart(rights: &[Vec<Line>], wrong: Option<&[Line]>) -> Option<Self> {
        let mut all = (1..=rights.len()).rev().map(|count| Self::common_to(&rights[..count]));
        all.find(|checks| wrong.is_none_or(|lines| !checks.accept(lines)))
    }

    fn common_to(rights: &[Vec<Line>]) -> Self {
        let (mut checks, mut has_previous) = (Self(Vec::new()), false);
        for line in &rights[0] {
            let ways = [(true, has_previous), (false, !line.is_blank())];
            has_previous = ways.into_iter().filter(|(_, is_open)| *is_open).any(|(is_next, _)| {
                checks.0.push((line.clone(), is_next));
                let is_shared = rights.iter().all(|lines| checks.accept(lines));
                checks.0.truncate(checks.0.len() - usize::from(!is_shared));
                is_shared
            });
        }
        checks
    }

    /// As FileCheck does, which never goes back on a match.
    fn accept(&self, lines: &[Line]) -> bool {
        let (mut rest, mut bound) = (lines.iter(), HashMap::new());
        self.0.iter().all(|(check, is_next)| {
            rest.by_ref()
                .take(if *is_next { 1 } else { usize::MAX })
                .any(|line| check.matches(line, &mut bound))
        })
    }

    /// For `--match-full-lines`, each line after `lead`.
    pub(super) fn text(&self, lead: &str) -> String {
        let (mut text, mut names) = (String::new(), Vec::new());
        for (line, is_next) in &self.0 {
            let kind = if *is_next { "CHECK-NEXT" } else { "CHECK" };
            writeln!(text, "{lead}{kind}: {}", line.pattern(&mut names))
                .expect("a string takes any text");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<Line> {
        text.split(';').map(Line::of).collect()
    }

    #[test]
    fn checks_keep_what_right_results_share_as_long_as_the_wrong_one_fails() {
        let rights = [lines("bb.0:;%4 = A;B;RET %4"), lines("bb.0:;%7 = A;RET %7")];
        let text =
            |wrong| Checks::telling_apart(&rights, Some(&lines(wrong))).map(|own| own.text(""));
        let loose = "CHECK: bb.0:\nCHECK-NEXT: [[R0:%[0-9]+]] = A\nCHECK: RET [[R0]]\n";
        assert_eq!(text("bb.0:;%4 = A;RET %5").unwrap(), loose);
        assert!(text("bb.0:;%4 = A;C;RET %4").unwrap().contains("CHECK-NEXT: B\nCHECK-NEXT: RET"));
        assert_eq!(text("bb.0:;  %9  = A;B;RET %9"), None);
    }
}
