//! Prints verdicts as text or JSON, and adds them up to an exit code.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use copyproof_harness::mir::Function;
use copyproof_harness::oracle::{
    Counterexample, FirstDifference, Judgement, Known, StaleDebugValue, TakenBranch, Verdict,
};
use copyproof_harness::{
    Chain, Checked, Judged, Tally, explanation, relation, stale_variables_warning,
};
use serde_json::{Map, Value, json};

pub(crate) const EXIT_CODES: &str = "Exit codes: 0 proved; 1 a bug in the pass; 2 bad input or usage; 3 unproved or \
unsupported; 4 the oracles disagree. Where several apply, the first of 4, 1, 2, 3.";

/// Exit codes, least urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success,
    Undecided,
    BadInput,
    Failure,
    Conflict,
    /// Tells `git bisect run` that this commit can't be judged.
    SkipCommit,
}

pub(crate) struct Reporter {
    pub(crate) json: bool,
    pub(crate) has_all_warnings: bool,
    allowed: Vec<Verdict>,
    pub(crate) tally: Tally,
    exit: Exit,
}

/// The verdict on one function of a file.
pub(crate) struct Entry<'e> {
    pub(crate) file: &'e Path,
    pub(crate) function: &'e Function,
    pub(crate) chain: Option<&'e Chain>,
    pub(crate) checked: &'e Checked,
}

/// Prints a line. Control characters in it came from a file, and must not reach a terminal.
pub(crate) fn say(line: impl Display) {
    emit(format!("{}\n", harmless(line)));
}

/// Prints `text` as it is, and says whether anybody still reads. If not, the exit code is still
/// worth having.
pub(crate) fn emit(text: impl Display) -> bool {
    let written = std::io::stdout().write_all(text.to_string().as_bytes());
    if let Err(error) = &written
        && error.kind() != ErrorKind::BrokenPipe
    {
        complain(&format!("standard output: {error}"));
        std::process::exit(2);
    }
    written.is_ok()
}

pub(crate) fn remark(line: impl Display) {
    _ = writeln!(std::io::stderr(), "{}", harmless(line));
}

pub(crate) fn complain(error: &dyn Display) {
    remark(format!("error: {error}"));
}

fn harmless(text: impl Display) -> String {
    text.to_string()
        .trim_end_matches('\n')
        .replace(|c: char| c.is_control() && !c.is_ascii_whitespace() || c == '\r', "\u{fffd}")
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved => Self::Success,
            Verdict::Unproved | Verdict::Unsupported => Self::Undecided,
            Verdict::InvalidInput => Self::BadInput,
            Verdict::OracleConflict => Self::Conflict,
            _ => Self::Failure,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::BadInput => 2,
            Exit::Undecided => 3,
            Exit::Conflict => 4,
            Exit::SkipCommit => 125,
        })
    }
}

impl Reporter {
    pub(crate) fn new(json: bool, allowed: Vec<Verdict>) -> Self {
        Self {
            json,
            has_all_warnings: false,
            allowed,
            tally: Tally::default(),
            exit: Exit::Success,
        }
    }

    /// Lets `verdict` raise the exit code to `exit`, unless it is allowed.
    pub(crate) fn weigh(&mut self, verdict: Verdict, exit: Exit) {
        if !self.allowed.contains(&verdict) {
            self.exit = self.exit.max(exit);
        }
    }

    /// Reports a file that can't be used. The other files are still judged.
    pub(crate) fn reject(&mut self, error: &dyn Display) {
        complain(error);
        self.exit = self.exit.max(Exit::BadInput);
    }

    pub(crate) fn has_rejected(&self) -> bool {
        self.exit == Exit::BadInput && self.tally.functions == 0
    }

    pub(crate) fn function(&mut self, entry: &Entry) {
        let verdict = entry.checked.judgement.verdict;
        self.tally.count(entry.function, entry.checked);
        let is_old = entry.checked.is_old();
        self.weigh(verdict, if is_old { Exit::Success } else { verdict.into() });
        if self.json {
            say(entry.to_json(self))
        } else {
            let has_evidence =
                verdict.is_failure() || entry.checked.judgement.first_difference.is_some();
            entry.print(self, "", has_evidence && !is_old)
        }
    }

    /// Those about debug values come last, and as one unless all are wanted.
    fn warnings(&self, checked: &Checked) -> Vec<String> {
        let stale = checked.judgement.stale_debug_values.iter().zip(&checked.stale_variables);
        let named = |(stale, name): (&StaleDebugValue, &Option<String>)| match name {
            Some(name) => format!("`{name}`: {}", stale.warning),
            None => stale.warning.clone(),
        };
        let stale: Vec<_> = match self.has_all_warnings || stale.len() == 1 {
            true => stale.map(named).collect(),
            false => summed_up(&checked.stale_variables).into_iter().collect(),
        };
        checked.other_warnings().cloned().chain(stale).collect()
    }

    /// Says that a run which judged nothing is no success.
    pub(crate) fn nothing_was_checked(&mut self, why: &str) {
        remark(format!("no function was judged: {why}"));
        self.exit = self.exit.max(Exit::Undecided);
    }

    pub(crate) fn judged(
        &mut self,
        Judged { file, function, chain, checked, is_readable, .. }: Judged,
    ) {
        let entry = Entry { file, function, chain, checked };
        if is_readable { self.function(&entry) } else { self.unreadable(&entry) }
    }

    /// Reports a function whose text can't be read. The file's other functions are still judged.
    pub(crate) fn unreadable(&mut self, entry: &Entry) {
        let judgement = &entry.checked.judgement;
        self.reject(&format!("{}: {}", place(entry.file, judgement), judgement.reason));
        self.tally.count(entry.function, entry.checked);
        if self.json {
            say(entry.to_json(self));
        }
    }

    /// Prints the summary, with `extra` fields if it is JSON.
    pub(crate) fn finish(self, extra: Value) -> Exit {
        let Tally { functions, changed, instructions, audited, verdicts, .. } = &self.tally;
        if self.json {
            let verdicts: Map<_, _> = verdicts
                .iter()
                .map(|(verdict, count)| (verdict.to_string(), json!(count)))
                .collect();
            let summary = json!({"type": "summary", "functions": functions, "changed": changed, "instructions": instructions, "verdicts": verdicts, "audited": audited});
            say(joined(summary, extra));
        } else if *functions > 0 {
            say(format!(
                "{}, {changed} changed: {}",
                counted(*functions, "function"),
                verdict_counts(&self.tally)
            ));
        }
        self.exit
    }
}

impl Entry<'_> {
    /// With `lead` before the verdict.
    pub(crate) fn print(&self, reporter: &Reporter, lead: &str, with_evidence: bool) {
        let judgement = &self.checked.judgement;
        let instance =
            self.checked.instance.filter(|_| !self.chain.is_some_and(Chain::is_pipeline));
        let instance = instance.map(|n| format!(", instance {n}")).unwrap_or_default();
        let pass = self.chain.map(|chain| format!(" ({chain}{instance})")).unwrap_or_default();
        let reason = if judgement.reason.is_empty() {
            String::new()
        } else {
            format!(": {}", judgement.reason)
        };
        let age = if self.checked.is_old() { "old: " } else { "" };
        say(format!(
            "{}: {}{pass}: {lead}{age}{}{reason}",
            place(self.file, judgement),
            self.function.name,
            judgement.verdict
        ));
        if let Some(instruction) =
            judgement.instruction.as_ref().filter(|text| !reason.contains(*text))
        {
            say(format!("  at           {instruction}"));
        }
        self.checked.baseline.iter().for_each(|verdict| say(format!("  baseline     {verdict}")));
        let deciding = self.checked.stage().zip(self.checked.instance);
        for own in
            self.checked.open_stages.iter().filter(|own| Some((own.pass, own.instance)) != deciding)
        {
            say(format!("  also         {} in {}: {}", own.verdict, own.pass, own.reason));
        }
        self.checked.in_dump.iter().for_each(|place| say(format!("  in the dump  {place}")));
        if let Some(first) = &judgement.first_difference {
            let source = first.source.as_ref().map(|line| format!(", from {line}"));
            say(format!("  first differs in bb.{}{}", first.block, source.unwrap_or_default()));
            say(format!("    original   {}\n    result     {}", first.before, first.after));
        }
        reporter
            .warnings(self.checked)
            .iter()
            .for_each(|warning| say(format!("  warning: {warning}")));
        if !judgement.relation.is_empty() {
            say(relation(&judgement.relation));
        }
        if with_evidence {
            say(explanation(self.function, self.checked));
        }
    }

    pub(crate) fn to_json(&self, reporter: &Reporter) -> Value {
        let judgement = &self.checked.judgement;
        let oracles: Vec<_> = judgement.confirmed_by.iter().map(|oracle| oracle.name()).collect();
        let mut line = json!({
            "type": "function",
            "file": self.file.to_string_lossy(),
            "function": self.function.name,
            "pass": self.chain.map(Chain::to_string),
            "verdict": judgement.verdict.name(),
            "changed": self.checked.changed,
            "reason": judgement.reason,
            "confirmed_by": oracles,
            "warnings": reporter.warnings(self.checked),
        });
        let blocks = judgement
            .relation
            .iter()
            .map(|block| json!({"blocks": block.blocks, "registers": block.pairs}));
        let open_stages = self.checked.open_stages.iter().map(|own| {
            json!({"pass": own.pass, "instance": own.instance, "verdict": own.verdict.name(), "reason": own.reason})
        });
        let optional = [
            ("stage", self.checked.stage().map(|name| json!(name))),
            ("open_stages", (!self.checked.open_stages.is_empty()).then(|| open_stages.collect())),
            ("baseline", self.checked.baseline.map(|verdict| json!(verdict.name()))),
            ("instance", self.checked.instance.map(|instance| json!(instance))),
            ("block", judgement.block.map(|number| json!(number))),
            ("instruction", judgement.instruction.as_ref().map(|text| json!(text))),
            ("line", judgement.position.map(|at| json!(at.line))),
            ("column", judgement.position.map(|at| json!(at.column))),
            ("in_dump", self.checked.in_dump.as_ref().map(|place| json!(place))),
            ("first_difference", judgement.first_difference.as_deref().map(first_difference)),
            ("counterexample", judgement.counterexample.as_deref().map(counterexample)),
            ("relation", (!judgement.relation.is_empty()).then(|| blocks.collect())),
        ];
        optional
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
            .for_each(|(key, value)| line[key] = value);
        line
    }
}

fn first_difference(first: &FirstDifference) -> Value {
    let mut fields = json!({"block": first.block, "before": first.before, "after": first.after});
    first.source.iter().for_each(|line| fields["source"] = json!(line));
    fields
}

fn counterexample(found: &Counterexample) -> Value {
    let pair = |values: &[Known; 2]| json!({"original": values[0].to_string(), "result": values[1].to_string()});
    let value = found.value.as_ref().map(|value| {
        json!({"name": value.name, "bits": format!("{:#x}", value.lost_bits), "interpreter": pair(&value.interpreter), "unicorn": value.unicorn.as_ref().map(pair)})
    });
    let branch = |own: &TakenBranch| json!({"block": own.block, "instruction": own.instruction, "values": values(&own.values), "next_block": own.next_block});
    let branches = found
        .branches
        .as_ref()
        .map(|[ours, theirs]| json!({"original": branch(ours), "result": branch(theirs)}));
    json!({"inputs": values(&found.inputs), "value": value, "branches": branches})
}

/// One warning for the stale debug values of `variables`, if there are any.
pub(crate) fn summed_up(variables: &[Option<String>]) -> Option<String> {
    stale_variables_warning(variables)
        .map(|warning| format!("{warning}; --all-warnings lists them"))
}

/// The file, with the line and column of a flaw in it.
pub(crate) fn place(file: &Path, judgement: &Judgement) -> String {
    let position = judgement.position.map(|at| format!(":{}:{}", at.line, at.column));
    format!("{}{}", file.display(), position.unwrap_or_default())
}

pub(crate) fn values(named: &[(String, Known)]) -> Value {
    named.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}

/// The fields of two objects.
pub(crate) fn joined(mut object: Value, extra: Value) -> Value {
    extra.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}

pub(crate) fn verdict_counts(tally: &Tally) -> String {
    tally
        .verdicts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
