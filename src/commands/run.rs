use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use copyproof_harness::Case;
use copyproof_harness::mir::{Function, PhysReg};
use copyproof_harness::oracle::{
    Known, ObservedValue, Original, RunOptions, RunReport, Settings, run,
};
use serde_json::json;

use crate::args::FormatArgs;
use crate::output::{Exit, complain, place, say, values};

/// Execute one function in the interpreter and in Unicorn
#[derive(clap::Args)]
pub(crate) struct Run {
    /// `-` is standard input
    input: PathBuf,
    /// Which function, if the file has several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// A register's value on entry, such as x0=0x2a or w1=-1; repeat it for several
    #[arg(long, visible_alias = "reg", value_name = "REG=VALUE", value_delimiter = ',', value_parser = assignment)]
    set: Vec<(PhysReg, u128)>,
    /// Chooses the other registers, memory, and what callees return
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Print each instruction that runs, with what it writes
    #[arg(long)]
    trace: bool,
    /// Stop after this many steps
    #[arg(long, value_name = "N", default_value = "100000")]
    max_steps: usize,
    #[command(flatten)]
    output: FormatArgs,
}

impl Run {
    pub(crate) fn run(self) -> Result<Exit> {
        let (case, name) = (Case::read(&self.input)?, self.input.display());
        let function = match (&self.function, &case.module.functions[..]) {
            (None, [only]) => only,
            (None, all) => {
                bail!("{name}: the file has {} functions; pick one with --function", all.len())
            }
            (Some(wanted), all) => all
                .iter()
                .find(|function| function.name == *wanted)
                .with_context(|| format!("{name}: no function is named `{wanted}`"))?,
        };
        let original = match Original::check(function, Settings::default()) {
            Ok(original) => original,
            Err(refusal) => {
                complain(&format!(
                    "{}: {}: {}",
                    place(&self.input, &refusal),
                    refusal.verdict,
                    refusal.reason
                ));
                return Ok(refusal.verdict.into());
            }
        };
        let live = function.blocks[Function::ENTRY].live_in_units() | original.abi().always_live();
        if let Some((reg, _)) =
            self.set.iter().find(|(reg, _)| function.tracks_liveness && !live.contains(reg.unit(0)))
        {
            bail!(
                "{name}: {reg} is not a live-in of {}, so its value would never be read",
                function.name
            );
        }
        let mut options = RunOptions::default();
        (options.registers, options.seed, options.most_steps, options.trace) =
            (self.set, self.seed, self.max_steps, self.trace);
        let report = run(function, original.abi(), &options);
        if self.output.is_json() {
            print_json(function, &report)
        } else {
            print_text(function, &report)
        }
        Ok(match (&report.conflict, &report.stopped) {
            (Some(_), _) => Exit::Conflict,
            (None, Some(_)) => Exit::Undecided,
            (None, None) => Exit::Success,
        })
    }
}

fn print_text(function: &Function, report: &RunReport) {
    let list = |named: &[(String, Known)]| {
        named.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
    };
    if !report.arguments.is_empty() {
        say(format!("on entry: {}", list(&report.arguments)));
    }
    for (at, written) in &report.steps {
        let results =
            if written.is_empty() { String::new() } else { format!("  ; {}", list(written)) };
        say(format!(
            "  bb.{}: {}{results}",
            function.blocks[at.block].number,
            function.show(&function[*at])
        ));
    }
    for event in &report.events {
        say(format!("{} in bb.{}", event.kind, function.blocks[event.at.block].number));
        for ObservedValue { name, interpreter, unicorn, .. } in &event.values {
            let hardware = unicorn.map(|value| format!(", unicorn {value}")).unwrap_or_default();
            say(format!("  {name}: interpreter {interpreter}{hardware}"));
        }
    }
    report.stopped.iter().for_each(|why| say(format!("the function {why}")));
    report.conflict.iter().for_each(|conflict| say(format!("oracle-conflict: {conflict}")));
}

fn print_json(function: &Function, report: &RunReport) {
    for (at, written) in &report.steps {
        let instruction = function.show(&function[*at]).to_string();
        say(
            json!({"type": "step", "block": function.blocks[at.block].number, "instruction": instruction, "writes": values(written)}),
        );
    }
    for event in &report.events {
        let seen = |value: &ObservedValue| json!({"name": value.name, "interpreter": value.interpreter.to_string(), "unicorn": value.unicorn.map(|value| value.to_string())});
        let seen: Vec<_> = event.values.iter().map(seen).collect();
        say(
            json!({"type": "event", "kind": event.kind, "block": function.blocks[event.at.block].number, "values": seen}),
        );
    }
    say(
        json!({"type": "summary", "function": function.name, "arguments": values(&report.arguments), "stopped": report.stopped, "conflict": report.conflict}),
    );
}

fn assignment(text: &str) -> Result<(PhysReg, u128)> {
    let (name, value) = text.split_once('=').context("write it as REG=VALUE")?;
    let reg = PhysReg::from_name(&name.trim().trim_start_matches('$').to_lowercase())
        .filter(|reg| reg.shape().count == 1 && reg.shape().bits <= 128 && !reg.is_zero());
    let reg =
        reg.with_context(|| format!("`{name}` is not a single register that holds a value"))?;
    let (is_negative, digits) =
        value.trim().strip_prefix('-').map_or((false, value.trim()), |digits| (true, digits));
    let magnitude = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16))?;
    let all = u128::MAX >> (128 - reg.shape().bits);
    ensure!(
        magnitude <= if is_negative { all / 2 + 1 } else { all },
        "{value} does not fit in {reg}"
    );
    Ok((reg, if is_negative { magnitude.wrapping_neg() & all } else { magnitude }))
}
