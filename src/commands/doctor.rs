use copyproof_harness::oracle::{can_run_unicorn, z3_version};
use copyproof_harness::{Llc, PassKind, TargetChoice, installed_clangs};
use serde_json::json;

use crate::args::FormatArgs;
use crate::output::{Exit, say};

/// Flags of llc that switch on more of machine-cp, and that only some versions have.
const OPTIONS: [&str; 2] = ["-mcp-use-is-copy-instr", "-enable-spill-copy-elim"];

/// Say which llc, clang and Z3 were found, and what each enables
#[derive(clap::Args)]
pub(crate) struct Doctor {
    #[command(flatten)]
    output: FormatArgs,
}

impl Doctor {
    pub(crate) fn run(self) -> Exit {
        let names = |passes: Vec<PassKind>| {
            passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", ")
        };
        let built_in = format!("with no LLVM: {}", names(TargetChoice::default().passes()));
        let mut rows = vec![
            ("copyproof".to_string(), Some(env!("CARGO_PKG_VERSION").to_string()), built_in),
            ("z3".into(), Some(z3_version()), "proofs, and the search for counterexamples".into()),
            (
                "unicorn".into(),
                can_run_unicorn().then(|| "linked".into()),
                "a check of each verdict on real machine code".into(),
            ),
        ];
        let llcs: Vec<_> = Llc::installed().collect();
        for llc in &llcs {
            let enables = match llc.probe(&[PassKind::MachineCp], &[]) {
                Ok(()) => {
                    let options = OPTIONS.iter().filter(|option| {
                        llc.probe(&[PassKind::MachineCp], &[option.to_string()]).is_ok()
                    });
                    options.fold(
                        format!("--llc {} for every pass", llc.path.display()),
                        |all, option| format!("{all}, {option}"),
                    )
                }
                Err(error) => format!("nothing: {error}"),
            };
            rows.push((llc.path.display().to_string(), Some(llc.version.to_string()), enables));
        }
        if llcs.is_empty() {
            rows.push((
                "llc".into(),
                None,
                "testing LLVM's own passes; Debian and Ubuntu have it in llvm-N".into(),
            ));
        }
        let (clangs, makes_ir) =
            (installed_clangs(), "checking C and C++ with an llc of this version or later");
        rows.extend(
            clangs
                .iter()
                .map(|(name, version)| (name.clone(), Some(version.to_string()), makes_ir.into())),
        );
        rows.extend(clangs.is_empty().then(|| ("clang".into(), None, makes_ir.into())));

        for (name, version, enables) in &rows {
            match self.output.is_json() {
                true => say(
                    json!({"type": "tool", "name": name, "found": version.is_some(), "version": version, "enables": enables}),
                ),
                false => say(format!(
                    "{name:<10} {:<10} {enables}",
                    version.as_deref().unwrap_or("not found")
                )),
            }
        }
        if self.output.is_json() {
            say(json!({"type": "summary", "tools": rows.len()}));
        }
        Exit::Success
    }
}
