//! MIR files, and the header that makes one a case. `docs/case-files.md` defines the format.

mod foreign;
mod header;
mod pasted;

use std::path::{Path, PathBuf};

use copyproof_mir::{Function, Module, Unreadable, parse_each};
use copyproof_oracle::{Judgement, Verdict};

pub use self::header::Header;
use super::{Checked, Checker, Evidence};
use crate::error::{Error, Result};
use crate::files::{read_text, write_named, write_whole};
use crate::target::{
    Llc, RunLine, Source, TargetChoice, TargetKind, UNNAMED, flag_parts, is_harmless, join_flags,
    run_line, understands,
};

/// The name of a case's LLVM IR as a file of its own.
pub(crate) const PROGRAM: &str = "program.ll";

/// The name of a case's lit test, which is no case itself.
pub(crate) const TEST: &str = "regression.mir";

/// Beside `case.mir` that is the file `name`, and beside any other `CASE.mir` it is `CASE.name`.
pub(crate) fn beside(case: &Path, name: &str) -> PathBuf {
    match case.file_stem().filter(|stem| *stem != "case") {
        Some(_) => case.with_extension(name),
        None => case.with_file_name(name),
    }
}

/// A `.mir` file, with whatever its leading comments say about running it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Where it is, or is to be written.
    pub path: PathBuf,
    /// Its functions.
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
            (Function::new(name), Checked::bare(judgement))
        };
        let (case, unreadable) = Self::read_each(path)?;
        Ok((case, unreadable.into_iter().map(refuse).collect()))
    }

    fn read_each(path: &Path) -> Result<(Self, Vec<Unreadable>)> {
        if path != Path::new("-") && Source::is_named_like_one(path) {
            return Err(Error::Usage(format!(
                "{}: this is not MIR; `copyproof check FILE --pass P` takes source code and LLVM IR",
                path.display()
            )));
        }
        Self::from_text(path, &read_text(path)?)
    }

    pub(crate) fn from_text(path: &Path, saved: &str) -> Result<(Self, Vec<Unreadable>)> {
        let text = &*pasted::unwrap_pasted(saved);
        let foreign = |(line, kind)| Error::on_line(path, line, kind);
        let (module, unreadable) = parse_each(text);
        if module.functions.is_empty() {
            let recognised = foreign::recognise(if text.trim().is_empty() { saved } else { text });
            let first = unreadable.into_iter().next().map(|first| error_in(path, first));
            let nothing = || Error::on_line(path, 1, "the file holds no machine function");
            return Err(recognised.map(foreign).or(first).unwrap_or_else(nothing));
        }
        foreign::recognise_parsed(&module).map(foreign).map_or(Ok(()), Err)?;
        let header =
            header::read(path, text)?.or_else(|| RunLine::find(saved).map(Header::of_run_line));
        Ok((Self { path: path.into(), module, header }, unreadable))
    }

    /// The case that records what `checker` made of the function in `module`.
    pub fn record(path: PathBuf, checker: &Checker, mut module: Module, checked: &Checked) -> Self {
        match checked.respelt.as_deref() {
            Some(respelt) if module.functions.len() == 1 => module = respelt.clone(),
            _ => module.functions.iter_mut().for_each(|function| checker.respell(function)),
        }
        Self { path, module, header: Some(Header::recording(checker, checked)) }
    }

    /// The whole file.
    pub fn text(&self) -> String {
        let comments = self.header.as_ref().map(|header| {
            let version = header.llvm_versions.last().copied();
            let command = run_line(
                header.chain.rows(),
                &header.llc_args,
                version,
                self.module.functions.first(),
            );
            let is_named = header.chain.rows() != [&UNNAMED];
            if is_named { format!("# RUN: {command}\n{header}") } else { header.to_string() }
        });
        format!("{}{}", comments.unwrap_or_default(), self.module)
    }

    /// `ir` under a comment that gives llc the case's flags, so that `check` and `replay` use them too.
    pub(crate) fn with_run_lines(&self, ir: &str) -> String {
        let flags =
            self.header.as_ref().map(|header| join_flags(&header.llc_args)).unwrap_or_default();
        format!("; RUN: llc {flags} -verify-machineinstrs -o - %s\n{ir}")
            .replacen("llc  ", "llc ", 1)
    }

    /// Writes the case's LLVM IR beside it if that is its evidence, and says where.
    pub fn write_program(&self) -> Result<Option<PathBuf>> {
        let header = self.header.as_ref().filter(|own| own.evidence == Some(Evidence::Source));
        let Some(ir) = header.and_then(|own| own.ir.as_ref()) else { return Ok(None) };
        let path = beside(&self.path, PROGRAM);
        write_whole(&path, self.with_run_lines(ir)).map(|()| Some(path))
    }

    /// Replaces the file in one step.
    pub fn write(&self) -> Result<()> {
        write_named(&self.path, self.text())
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
        ensure_harmless(&added, &self.path, header.args_line)?;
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

/// Fails on a flag that a file may not give llc. `args` stand on that line of `path`.
pub(super) fn ensure_harmless(args: &[String], path: &Path, line: usize) -> Result<()> {
    args.iter().find(|arg| !is_harmless(arg)).map_or(Ok(()), |arg| {
        let problem = format!(
            "a file may not give llc the flag `{arg}`; if you trust it, pass it with --llc-arg"
        );
        Err(Error::on_line(path, line, problem))
    })
}

fn error_in(path: &Path, Unreadable { error, .. }: Unreadable) -> Error {
    Error::Text { path: path.into(), position: error.position, message: error.message }
}
