//! Takes the pass and flags from the `RUN:` line of a test from LLVM's tree or a bug report.

use super::flag_parts;
use super::header::{Header, leading_comments};

/// Analyses that a test may list among its passes. We add the ones that a pass needs ourselves.
const ANALYSES: [&str; 7] = [
    "livevars",
    "liveintervals",
    "machine-loops",
    "machinedomtree",
    "slotindexes",
    "machineverifier",
    "verify",
];

/// Flags that say how llc reads and prints, which is for us to say.
const OUR_OWN: [&str; 7] =
    ["o", "x", "march", "simplify-mir", "verify-machineinstrs", "debug-only", "filetype"];

/// Flags whose value may be the next word.
const WITH_VALUE: [&str; 9] =
    ["o", "x", "march", "mattr", "mcpu", "mtriple", "passes", "run-pass", "debug-only"];

/// From the first `RUN:` line that has llc run only passes that we know.
pub(super) fn read(text: &str) -> Option<Header> {
    let mut lines = leading_comments(text)
        .filter_map(|(number, line)| Some((number, line.split_once("RUN:")?.1.trim())));
    while let Some((args_line, first)) = lines.next() {
        let mut command = first.to_string();
        while command.ends_with('\\')
            && let Some((_, more)) = lines.next()
        {
            command.pop();
            command = format!("{command} {more}");
        }
        if let Some(header) = llc_command(&command) {
            return Some(Header { args_line, ..header });
        }
    }
    None
}

fn llc_command(command: &str) -> Option<Header> {
    let words = shlex::split(command)?.into_iter().skip_while(|word| !word.contains("llc")).skip(1);
    let mut words =
        words.take_while(|word| !word.starts_with(['|', '>', ';', '&']) && !word.starts_with("2>"));
    let (mut passes, mut llc_args) = (Vec::new(), Vec::new());
    while let Some(mut word) = words.next() {
        if word.starts_with('-')
            && let (name, None) = flag_parts(&word)
            && WITH_VALUE.contains(&name)
        {
            word = format!("{word}={}", words.next()?);
        }
        match flag_parts(&word) {
            _ if !word.starts_with('-') || word == "-" => {}
            ("run-pass" | "passes", Some(names)) => {
                passes.extend(
                    names
                        .split(',')
                        .filter(|name| !ANALYSES.contains(name) && !name.starts_with("require<"))
                        .map(String::from),
                );
            }
            (name, _) if OUR_OWN.contains(&name) => {}
            _ => llc_args.push(word),
        }
    }
    Some(Header { llc_args, ..Header::new(passes.join(",").parse().ok()?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_with_a_known_pass_counts() {
        let text = "# RUN: llc -run-pass=greedy %s\n# RUN: llc -mtriple aarch64 -run-pass livevars \\\n\
                    # RUN:   --run-pass=phi-node-elimination -mattr=+sve -o - %s 2>&1 | FileCheck -v %s\n---\n";
        let header = read(text).unwrap();
        assert_eq!(
            (header.chain.to_string().as_str(), header.args_line),
            ("phi-node-elimination", 2)
        );
        assert_eq!(header.llc_args, ["-mtriple=aarch64", "-mattr=+sve"]);
    }
}
