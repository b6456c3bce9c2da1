//! Takes the pass and flags from the llc command in a test from LLVM's tree or a bug report.

use std::ops::Range;

use super::table::EARLY_INTERVALS;
use super::{Chain, flag_parts};

/// Analyses that a test may list among its passes. We add the ones that a pass needs ourselves.
pub(super) const ANALYSES: [&str; 14] = [
    "gc-analysis",
    "regallocscoringpass",
    "livedebugvars",
    "liveregmatrix",
    "livestacks",
    "none",
    "virtregmap",
    "livevars",
    "liveintervals",
    "machine-loops",
    "machinedomtree",
    "slotindexes",
    "machineverifier",
    "verify",
];

/// Flags that say how llc reads and prints, and where it stops, which is for us to say.
const OUR_OWN: [&str; 11] = [
    "o",
    "x",
    "march",
    "simplify-mir",
    "verify-machineinstrs",
    "debug-only",
    "filetype",
    "asm-verbose",
    "aarch64-neon-syntax",
    "show-mc-encoding",
    "print-after-all",
];

/// Flags whose value may be the next word.
const WITH_VALUE: [&str; 20] = [
    "O",
    "p",
    "code-model",
    "frame-pointer",
    "filetype",
    "regalloc",
    "relocation-model",
    "start-after",
    "start-before",
    "o",
    "x",
    "march",
    "mattr",
    "mcpu",
    "mtriple",
    "passes",
    "run-pass",
    "debug-only",
    "stop-after",
    "stop-before",
];

/// A command that runs llc.
struct Command {
    line: usize,
    passes: Vec<String>,
    args: Vec<String>,
    /// The flags that say where the pipeline starts and stops.
    ends: [Option<String>; 2],
}

/// A part of llc's own pipeline, by the flags that name its ends.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(super) start: String,
    stop: Option<String>,
}

impl Span {
    /// That of the first llc command in `text`, with its line and its other flags, if no command names passes.
    pub(crate) fn find(text: &str) -> Option<(Self, usize, Vec<String>)> {
        let all: Vec<_> = commands(text).collect();
        let is_only_way = all.iter().all(|own| own.passes.is_empty());
        all.into_iter().filter(|_| is_only_way).find_map(
            |Command { line, args, ends: [start, stop], .. }| {
                Some((Self { start: start?, stop }, line, args))
            },
        )
    }

    /// Its places among `passes`, which are all that llc has.
    pub(super) fn within(&self, passes: &[String]) -> Result<Range<usize>, String> {
        let place = |flag: &String| {
            let (name, value) = flag_parts(flag);
            let (pass, instance) = value
                .unwrap_or_default()
                .split_once(',')
                .unwrap_or((value.unwrap_or_default(), "0"));
            let mut runs = passes.iter().enumerate().filter(|(_, own)| *own == pass);
            let found = instance.parse().ok().and_then(|instance| runs.nth(instance));
            let found =
                found.ok_or(format!("with these flags, llc has no machine pass for `{flag}`"));
            found.map(|(place, _)| place + usize::from(name.ends_with("after")))
        };
        Ok(place(&self.start)?..self.stop.as_ref().map_or(Ok(passes.len()), place)?)
    }
}

/// What a test says about running it.
pub(crate) struct RunLine {
    pub(crate) line: usize,
    pub(crate) chain: Chain,
    pub(crate) args: Vec<String>,
}

impl RunLine {
    /// From the first llc command in `text` that runs only passes of the model, or else from the first
    /// that runs any.
    pub(crate) fn find(text: &str) -> Option<Self> {
        let all = commands(text).filter_map(|Command { line, mut passes, args, ends }| {
            if let [Some(start), Some(stop)] = &ends
                && let (("start-before", first), ("stop-after", last)) =
                    (flag_parts(start), flag_parts(stop))
                && first == last
            {
                passes.extend(first.and_then(|own| own.split(',').next()).map(String::from));
            }
            Some(Self { line, args, chain: passes.join(",").parse().ok()? })
        });
        all.min_by_key(|found| !found.chain.rows().iter().all(|pass| pass.is_modelled()))
    }
}

/// The flags of the first llc command in the comments of the LLVM IR `text`.
pub(super) fn flags_in_ir(text: &str) -> Vec<String> {
    let comments: Vec<_> = text.lines().filter(|line| line.trim_start().starts_with(';')).collect();
    commands(&comments.join("\n")).next().map(|command| command.args).unwrap_or_default()
}

/// Those on `RUN:` lines first, then those in other comments or in prose.
fn commands(text: &str) -> impl Iterator<Item = Command> {
    let text = if text.contains("llc") { text } else { "" };
    [true, false].into_iter().flat_map(move |on_run_lines| {
        let mut lines = (1..).zip(text.lines());
        std::iter::from_fn(move || {
            let is_wanted = |(_, line): &(usize, &str)| {
                line.contains("llc") && line.contains("RUN:") == on_run_lines
            };
            let (number, first) = lines.find(is_wanted)?;
            let mut command = without_lead(first).to_string();
            while command.ends_with('\\')
                && let Some((_, more)) = lines.next()
            {
                command.pop();
                command = format!("{command} {}", without_lead(more));
            }
            Some(llc_command(number, &command))
        })
        .flatten()
    })
}

fn without_lead(line: &str) -> &str {
    line.split_once("RUN:")
        .map_or(line, |(_, rest)| rest)
        .trim_start_matches(['#', ';', '>', ' '])
        .trim()
}

fn llc_command(line: usize, text: &str) -> Option<Command> {
    // In prose, backquotes may enclose it.
    let text = text.split('`').find(|part| part.contains("llc") && part.contains(" -"))?;
    let is_llc = |word: &String| {
        word.rsplit('/').next().is_some_and(|name| name.trim_start_matches('%').starts_with("llc"))
    };
    let words = shlex::split(text)?.into_iter().skip_while(|word| !is_llc(word)).skip(1);
    let mut words =
        words.take_while(|word| !word.starts_with(['|', '>', ';', '&']) && !word.starts_with("2>"));
    let (mut passes, mut args, mut has_intervals) = (Vec::new(), Vec::new(), false);
    let mut ends = [None, None];
    while let Some(mut word) = words.next() {
        if word.starts_with('-')
            && let (name, None) = flag_parts(&word)
            && WITH_VALUE.contains(&name)
        {
            word = format!("{word}={}", words.next()?);
        }
        match flag_parts(&word) {
            _ if !word.starts_with('-') || word == "-" => {}
            ("start-before" | "start-after", _) => ends[0] = Some(word),
            ("stop-before" | "stop-after", _) => ends[1] = Some(word),
            ("run-pass" | "passes" | "p", Some(names)) => {
                // The new pass manager nests them, as in `function(machine-function(a,b))`.
                let inner = names
                    .split(',')
                    .map(|own| own.rsplit('(').next().unwrap_or(own).trim_end_matches(')'));
                let names = &*inner.collect::<Vec<_>>().join(",");
                let is_pass =
                    |name: &&str| !ANALYSES.contains(name) && !name.starts_with("require<");
                for name in names.split(',') {
                    let is_two_address = name.replace('-', "") == "twoaddressinstruction";
                    args.extend((has_intervals && is_two_address).then(|| EARLY_INTERVALS.into()));
                    has_intervals |= ["liveintervals", "require<live-intervals>"].contains(&name);
                }
                passes.extend(names.split(',').filter(is_pass).map(String::from));
            }
            (name, _) if OUR_OWN.contains(&name) => {}
            _ => args.push(word),
        }
    }
    Some(Command { line, passes, args, ends })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_and_values_are_found_in_any_spelling() {
        for flags in [
            "-p machine-cp -relocation-model pic",
            "--passes='function(machine-function(machine-cp,verify))' -relocation-model=pic",
        ] {
            let found = RunLine::find(&format!("# RUN: llc {flags} -o - %s")).unwrap();
            assert_eq!(
                (found.chain.to_string(), found.args.concat()),
                ("machine-cp".into(), "-relocation-model=pic".into())
            );
        }
    }

    #[test]
    fn the_first_line_with_a_known_pass_counts() {
        let text = "# RUN: llc -run-pass=kcfi %s\n# RUN: llc -mtriple aarch64 -run-pass livevars \\\n\
                    # RUN:   --run-pass=phi-node-elimination -mattr=+sve -o - %s 2>&1 | FileCheck -v %s\n---\n";
        let found = RunLine::find(text).unwrap();
        assert_eq!((found.chain.to_string().as_str(), found.line), ("phi-node-elimination", 2));
        assert_eq!(found.args, ["-mtriple=aarch64", "-mattr=+sve"]);
    }
}
