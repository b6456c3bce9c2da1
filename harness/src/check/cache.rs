//! Remembers the stages of real code that have been proved, so that a second run redoes only what has changed.
//!
//! An entry's name is a hash of all that decides its verdicts. Only a stage that is proved whole has one.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use copyproof_mir::{BlockId, Function, Location, Module};
use copyproof_oracle::{Judgement, Oracle, Settings, StaleDebugValue, Verdict};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Checked, Stage};
use crate::files::write_whole;
use crate::target::Stamp;

/// An entry is removed so long after it was written.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

const EXTENSION: &str = "proved";

/// The entries for one unit, one llc and one way of judging.
pub(super) struct Cache {
    folder: PathBuf,
    hasher: Sha256,
}

/// All that is printed of a function that is proved.
#[derive(Serialize, Deserialize)]
struct Proof {
    function: String,
    instructions: usize,
    changed: bool,
    audited: bool,
    confirmed_by: Vec<String>,
    warnings: Vec<String>,
    stale: Vec<Stale>,
}

#[derive(Serialize, Deserialize)]
struct Stale {
    block: u32,
    index: usize,
    warning: String,
    variable: Option<String>,
}

impl Cache {
    /// `unit` is the hash of what llc is and gets. `None` if it can't be told which copyproof this is.
    pub(super) fn open(
        folder: &Path,
        unit: Sha256,
        settings: &Settings,
        only: Option<&str>,
    ) -> Option<Self> {
        let own = (Stamp::of_file(&std::env::current_exe().ok()?)?, copyproof_oracle::z3_version());
        Some(Self {
            folder: folder.into(),
            hasher: unit.chain_update(format!("{own:?} {settings:?} {only:?}")),
        })
    }

    fn path(&self, Stage { chain, instance }: &Stage) -> PathBuf {
        let hash = self.hasher.clone().chain_update(format!("{chain} {instance}")).finalize();
        self.folder.join(format!("{hash:x}.{EXTENSION}"))
    }

    /// Each function has only its name. An entry that can't be read is as good as none.
    pub(super) fn get(&self, stage: &Stage) -> Option<(Module, Vec<Checked>)> {
        let proofs: Vec<Proof> =
            serde_json::from_slice(&std::fs::read(self.path(stage)).ok()?).ok()?;
        let (functions, verdicts) = proofs.into_iter().map(|own| own.restore(stage)).unzip();
        Some((Module { embedded_ir: None, functions }, verdicts))
    }

    /// A folder that can't be written only costs time.
    pub(super) fn put(&self, stage: &Stage, module: &Module, verdicts: &[Checked]) {
        static SWEPT: Once = Once::new();
        SWEPT.call_once(|| self.sweep());
        let proofs: Option<Vec<_>> = module.functions.iter().zip(verdicts).map(Proof::of).collect();
        if let Some(text) =
            proofs.filter(|all| !all.is_empty()).and_then(|all| serde_json::to_vec(&all).ok())
        {
            _ = write_whole(&self.path(stage), text);
        }
    }

    fn sweep(&self) {
        let is_old = |path: &PathBuf| {
            let age = path.metadata().ok().and_then(|own| own.modified().ok()?.elapsed().ok());
            path.extension().is_some_and(|own| own == EXTENSION) && age > Some(LIFETIME)
        };
        let paths =
            std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|own| own.path());
        paths.filter(is_old).for_each(|path| _ = std::fs::remove_file(path));
    }
}

impl Proof {
    fn of((function, checked): (&Function, &Checked)) -> Option<Self> {
        let judgement = Some(&checked.judgement)
            .filter(|own| own.verdict == Verdict::Proved && own.relation.is_empty())?;
        let stale = |(own, variable): (&StaleDebugValue, &Option<String>)| Stale {
            block: own.location.block.raw(),
            index: own.location.index,
            warning: own.warning.clone(),
            variable: variable.clone(),
        };
        Some(Self {
            function: function.name.clone(),
            instructions: checked.instruction_count(function),
            changed: checked.changed,
            audited: judgement.audited,
            confirmed_by: judgement
                .confirmed_by
                .iter()
                .map(|oracle| oracle.name().into())
                .collect(),
            warnings: judgement.warnings.clone(),
            stale: judgement
                .stale_debug_values
                .iter()
                .zip(&checked.stale_variables)
                .map(stale)
                .collect(),
        })
    }

    fn restore(self, stage: &Stage) -> (Function, Checked) {
        let mut checked = Checked::bare(Judgement::new(Verdict::Proved, ""));
        (checked.changed, checked.instance, checked.size) =
            (self.changed, Some(stage.instance), Some(self.instructions));
        let judgement = &mut checked.judgement;
        (judgement.audited, judgement.warnings) = (self.audited, self.warnings);
        let oracle = |name: &String| Oracle::ALL.into_iter().find(|own| own.name() == name);
        judgement.confirmed_by = self.confirmed_by.iter().filter_map(oracle).collect();
        for Stale { block, index, warning, variable } in self.stale {
            let location = Location { block: BlockId::from_raw(block), index };
            judgement.stale_debug_values.push(StaleDebugValue::new(location, warning));
            checked.stale_variables.push(variable);
        }
        (Function::new(self.function), checked)
    }
}
