use std::path::PathBuf;

use anyhow::Result;
use copyproof_harness::{ListedPass, Llc, listed_passes};
use serde_json::json;

use crate::args::FormatArgs;
use crate::output::{Exit, say};

/// List the passes, and whether each is built in, fuzzed and proved
#[derive(clap::Args)]
pub(crate) struct Passes {
    /// List the passes of this llc, also those outside the model
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    #[command(flatten)]
    output: FormatArgs,
}

impl Passes {
    pub(crate) fn run(self) -> Result<Exit> {
        let passes = listed_passes(self.llc.as_deref().map(Llc::open).transpose()?.as_ref())?;
        let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or_default();
        let row = |[name, built_in, fuzzed, proved]: [&str; 4]| {
            say(format!("{name:width$}  {built_in:8}  {fuzzed:6}  {proved}"))
        };
        if !self.output.is_json() {
            row(["pass", "built in", "fuzzed", "proved"]);
        }
        for &ListedPass { name, is_built_in, is_fuzzed, is_proved, .. } in &passes {
            let word = |holds| if holds { "yes" } else { "no" };
            match self.output.is_json() {
                true => say(
                    json!({"type": "pass", "name": name, "built_in": is_built_in, "fuzzed": is_fuzzed, "proved": is_proved}),
                ),
                false => row([name, word(is_built_in), word(is_fuzzed), word(is_proved)]),
            }
        }
        if self.output.is_json() {
            say(json!({"type": "summary", "passes": passes.len()}));
        }
        Ok(Exit::Success)
    }
}
