//! One campaign folder, as it is read for a report.

use std::path::{Path, PathBuf};

use crate::campaign::Finding;
use crate::campaign::folder::{Ledger, Manifest, Setup, Stored, ids_in, lost_cases};
use crate::check::{Case, is_mir, replayable_files};
use crate::error::{Error, Result};
use crate::target::join_flags;

#[derive(Debug)]
pub(super) struct FolderView {
    pub(super) path: PathBuf,
    /// `None` for a folder of bare findings, from before there were manifests.
    pub(super) manifest: Option<Manifest>,
    pub(super) ledger: Ledger,
    pub(super) findings: Vec<Stored>,
    pub(super) undecided: Vec<Finding>,
}

impl FolderView {
    /// A file that can't be read is added to `problems`, and costs no other its place.
    pub(super) fn read(path: &Path, problems: &mut Vec<String>) -> Result<Self> {
        std::fs::read_dir(path).map_err(Error::at(path))?;
        let mut note = |error: Error| problems.push(error.to_string());
        let manifest = Manifest::read(path);
        if matches!(manifest, Ok(None)) && !path.join("findings").is_dir() {
            let path = path.display();
            return Err(Error::Usage(format!("{path}: no campaign has written to this folder")));
        }
        let manifest = manifest.map_err(&mut note).ok().flatten();
        let ledger = manifest.as_ref().map(|manifest| Ledger::read(path, manifest.run));
        let ledger = ledger.and_then(|ledger| ledger.map_err(&mut note).ok()).unwrap_or_default();
        let lost = |case: PathBuf| {
            Error::Usage(format!("{}: this finding's case is lost", case.display()))
        };
        lost_cases(path, &ledger).into_iter().map(lost).for_each(&mut note);
        let ids = ids_in(path)?;
        let findings = ids.iter().filter_map(|id| Stored::read(path, id).map_err(&mut note).ok());
        let findings = findings.collect();

        let examples = Some(path.join("undecided")).filter(|folder| folder.is_dir());
        let examples = examples.map_or(Ok(Vec::new()), |folder| replayable_files(&folder))?;
        let example = |file: &PathBuf| {
            Finding::of(&file.file_stem().unwrap_or_default().to_string_lossy(), &Case::read(file)?)
        };
        let examples = examples.iter().filter(|file| is_mir(file));
        let undecided = examples.filter_map(|file| example(file).map_err(&mut note).ok()).collect();
        Ok(Self { path: path.into(), manifest, ledger, findings, undecided })
    }

    pub(super) fn setup(&self) -> Option<&Setup> {
        self.manifest.as_ref().map(|manifest| &manifest.settings)
    }

    /// What it tested, for a reader. `None` if it doesn't say.
    pub(super) fn tested(&self) -> Option<String> {
        let Manifest { settings, llc_path, .. } = self.manifest.as_ref()?;
        let target = match (settings.llc, &settings.exec, &settings.fault) {
            (Some(version), ..) => format!(
                "LLVM {version}{}",
                llc_path.as_ref().map(|path| format!(" ({})", path.display())).unwrap_or_default()
            ),
            (_, Some(command), _) => format!("the command {command}"),
            (.., Some(fault)) => format!("copyproof's built-in pass with the fault {fault}"),
            _ => "copyproof's built-in passes".into(),
        };
        Some(
            settings
                .baseline
                .iter()
                .fold(target, |target, (baseline, _)| format!("{target} against {baseline}")),
        )
    }

    /// The flags that name its target, quoted for a shell. None name the built-in passes.
    pub(super) fn target_flags(&self) -> String {
        let Some(Manifest { settings, llc_path, .. }) = &self.manifest else {
            return String::new();
        };
        let llc = settings.llc.map(|version| {
            llc_path.as_ref().map_or(format!("llc-{version}"), |path| path.display().to_string())
        });
        let flags = [("--llc", &llc), ("--exec", &settings.exec), ("--fault", &settings.fault)];
        let given =
            flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value.clone()?]));
        let own = settings.llc_arg.iter().map(|arg| format!("--llc-arg={arg}"));
        given.flatten().chain(own).map(|word| quote(&word)).collect::<Vec<_>>().join(" ")
    }
}

/// For a shell.
pub(super) fn quote(word: &str) -> String {
    // A slash needs no quotes, though no flag in a case file may have one.
    word.split('/').map(|part| join_flags(&[part.into()])).collect::<Vec<_>>().join("/")
}
