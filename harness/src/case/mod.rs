//! MIR files, and the header that makes one a case. `docs/case-files.md` defines the format.

mod flags;
mod foreign;
mod header;
mod lit;
mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use copyproof_mir::{Function, Module, Unreadable, parse_each};
use copyproof_oracle::{Judgement, Verdict};

pub(crate) use self::flags::{flag_parts, is_harmless, join_flags};
pub use self::header::{Header, TargetKind};
pub(crate) use self::lit::flags_in_ir;
pub(crate) use self::text::{decode, read_bytes, read_text, standard_input};
use crate::target::{Llc, run_line, understands};
use crate::{Checked, Checker, Error, Result, TargetChoice};

/// A `.mir` file, with whatever its leading comments say about running it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    pub path: PathBuf,
    pub module: Module,
    /// From our own header, or else from a lit `RUN:` line or another llc command in the file.
    pub header: Option<Header>,
}

impl Case {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (case, unreadable) = Self::read_each(path)?;
        unreadable.into_iter().next().map_or(Ok(case), |first| Err(error_in(path, first)))
    }

    /// The same, but as long as some function can be read, each of the others is only set aside:
    /// as an empty function of its name, with the verdict `invalid-input`.
    pub fn read_partly(path: &Path) -> Result<(Self, Vec<(Function, Checked)>)> {
        let refuse = |Unreadable { name, error, .. }| {
            let mut judgement = Judgement::new(Verdict::InvalidInput, error.message);
            judgement.position = Some(error.position);
            (Function::new(name), Checked::new(judgement, None, None))
        };
        let (case, unreadable) = Self::read_each(path)?;
        Ok((case, unreadable.into_iter().map(refuse).collect()))
    }

    fn read_each(path: &Path) -> Result<(Self, Vec<Unreadable>)> {
        if path != Path::new("-") && crate::Source::is_named_like_one(path) {
            return Err(Error::Usage(format!(
                "{}: this is not MIR; `copyproof check FILE --pass P` takes source code and LLVM IR",
                path.display()
            )));
        }
        Self::from_text(path, &read_text(path)?)
    }

    pub(crate) fn from_text(path: &Path, saved: &str) -> Result<(Self, Vec<Unreadable>)> {
        let text = &*text::unwrap_pasted(saved);
        let foreign = |(line, kind)| Error::on_line(path, line, kind);
        let (module, unreadable) = parse_each(text);
        if module.functions.is_empty() {
            let recognised = foreign::recognise(if text.trim().is_empty() { saved } else { text });
            let first = unreadable.into_iter().next().map(|first| error_in(path, first));
            let nothing = || Error::on_line(path, 1, "the file holds no machine function");
            return Err(recognised.map(foreign).or(first).unwrap_or_else(nothing));
        }
        foreign::recognise_parsed(&module).map(foreign).map_or(Ok(()), Err)?;
        let header = header::read(path, text)?.or_else(|| lit::read(saved));
        Ok((Self { path: path.into(), module, header }, unreadable))
    }

    /// The case that records what `checker` made of `function`.
    pub fn record(path: PathBuf, checker: &Checker, module: Module, checked: &Checked) -> Self {
        let result = checked.after.clone().map(Module::from);
        let (expect, reason) = (checked.judgement.verdict, checked.judgement.reason.clone());
        let after_prologue = checker.settings.abi.after_prologue;
        Self {
            path,
            module,
            header: Some(Header {
                expect,
                reason,
                result,
                after_prologue,
                ..checker.target.header(&checker.chain)
            }),
        }
    }

    pub fn text(&self) -> String {
        let comments = self.header.as_ref().map(|header| {
            let version = header.llvm_versions.last().copied();
            let command = run_line(
                header.chain.passes(),
                &header.llc_args,
                version,
                self.module.functions.first(),
            );
            format!("# RUN: {command}\n{header}")
        });
        format!("{}{}", comments.unwrap_or_default(), self.module)
    }

    pub fn write(&self) -> Result<()> {
        write_whole(&self.path, &self.text())
    }

    /// The stored result for `function`.
    pub(crate) fn result_of(&self, function: &Function) -> Option<&Function> {
        self.header
            .as_ref()?
            .result
            .as_ref()?
            .functions
            .iter()
            .find(|result| result.name == function.name)
    }

    /// `choice` with the header's flags and fault added. The command line's own take precedence.
    pub fn with_flags(&self, choice: &TargetChoice) -> Result<TargetChoice> {
        let mut choice = choice.clone();
        let Some(header) = &self.header else { return Ok(choice) };
        let is_builtin = choice.llc.is_none() && choice.exec.is_none();
        choice.fault = choice.fault.or(header.fault.filter(|_| is_builtin));
        let is_new = |arg: &&String| {
            choice.llc_args.iter().all(|given| flag_parts(given).0 != flag_parts(arg).0)
        };
        let added: Vec<String> = header
            .llc_args
            .iter()
            .filter(is_new)
            .filter(|arg| !is_builtin || understands(arg))
            .cloned()
            .collect();
        if let Some(arg) = added.iter().find(|arg| !is_harmless(arg)) {
            let problem = format!(
                "a file may not give llc the flag `{arg}`; if you trust it, pass it with --llc-arg"
            );
            return Err(Error::on_line(&self.path, header.args_line, problem));
        }
        choice.llc_args.extend(added);
        Ok(choice)
    }

    /// The same, and with the header's kind of target unless `choice` names one.
    pub fn with_target(&self, choice: &TargetChoice) -> Result<TargetChoice> {
        let mut choice = choice.clone();
        match self.header.as_ref().filter(|_| !choice.is_explicit()) {
            Some(Header { target: TargetKind::Llc, llvm_versions, .. }) => {
                let wanted: Vec<_> =
                    llvm_versions.iter().map(|version| format!("llc-{version}")).collect();
                let wanted = if wanted.is_empty() { "an llc".into() } else { wanted.join(" or ") };
                let missing = || {
                    Error::Unavailable(format!(
                        "the case needs {wanted}, which is not installed; name another with --llc"
                    ))
                };
                choice.llc = Some(Llc::find(llvm_versions).ok_or_else(missing)?.path);
            }
            Some(Header { target: TargetKind::Exec, .. }) => {
                return Err(Error::Unavailable(
                    "the case was found with a command of your own; name it with --exec".into(),
                ));
            }
            _ => {}
        }
        self.with_flags(&choice)
    }
}

fn error_in(path: &Path, Unreadable { error, .. }: Unreadable) -> Error {
    Error::Text { path: path.into(), position: error.position, message: error.message }
}

/// Replaces the file at `path` in one step, so that a reader never sees half of it.
pub(crate) fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        // Replacing a device or a link would destroy it.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, text);
        }
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        std::fs::create_dir_all(folder)?;
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::at(path))
}
