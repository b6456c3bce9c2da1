use copyproof_harness::Fault;
use serde_json::json;

use crate::args::FormatArgs;
use crate::output::{Exit, say};

/// List the faults that can be seeded in the built-in passes
#[derive(clap::Args)]
pub(crate) struct Faults {
    #[command(flatten)]
    output: FormatArgs,
}

impl Faults {
    pub(crate) fn run(self) -> Exit {
        let width = Fault::all().map(|fault| fault.name().len()).max().unwrap_or_default();
        for fault in Fault::all() {
            let (name, pass, description) = (fault.name(), fault.pass(), fault.description());
            match self.output.is_json() {
                true => say(
                    json!({"type": "fault", "name": name, "pass": pass, "description": description}),
                ),
                false => say(format!("{name:width$}  {pass}  {description}")),
            }
        }
        if self.output.is_json() {
            say(json!({"type": "summary", "faults": Fault::all().count()}));
        }
        Exit::Success
    }
}
