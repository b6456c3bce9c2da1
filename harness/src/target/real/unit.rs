//! One translation unit, and what llc has made of it before and after each pass.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use copyproof_mir::Position;
use sha2::Sha256;
use tempfile::TempDir;

use super::clang::{Compiled, Job};
use super::dump::Dump;
use super::dumper::{DEFAULT_TRIPLE, Dumper};
use super::places::{Place, Places};
use super::{Frontend, Language, Source, Step, is_bitcode};
use crate::error::{Error, Result};
use crate::files::{decode, read_bytes, read_text};
use crate::target::batch::{Culprit, Diagnosis};
use crate::target::failure::Death;
use crate::target::lit::flags_in_ir;
use crate::target::llc_errors::diagnose;
use crate::target::process::{End, Finished};
use crate::target::table::EARLY_INTERVALS;
use crate::target::{Failure, Llc, PassRef, TargetChoice, flag_parts, is_harmless};

/// A translation unit as LLVM IR, and the llc that compiles it.
pub(crate) struct Unit {
    shown: PathBuf,
    dumper: Dumper,
    /// Which of its own flags were left out, and why.
    pub(crate) note: Option<String>,
    newer_clang: Option<String>,
    /// The places among the dumper's passes of those that llc runs on it.
    span: Range<usize>,
    places: Places,
    /// For each pipeline, the last run that is expected to be judged.
    last: Mutex<BTreeMap<Option<&'static str>, Arc<LastRun>>>,
    _folder: TempDir,
}

/// LLVM's verifier costs more than the passes, and one compilation has it look at them all.
struct LastRun {
    step: Step,
    place: Place,
    /// What it leaves, if the verifier has no objection up to there.
    verified: OnceLock<Option<Arc<Dump>>>,
}

/// How a pass brought llc down, and the function that it was working on if llc tells.
pub(crate) type Crash = (Failure, Option<String>);

/// What LLVM's verifier holds against a function, and that function's name.
pub(crate) type Objection = (Failure, String);

/// What a pass leaves, or how it fails to.
pub(crate) type Left = std::result::Result<(Arc<Dump>, Option<Objection>), Crash>;

impl Unit {
    /// With the llc of `choice`, or else the newest one.
    pub(crate) fn open(
        source: &Source,
        frontend: &Frontend,
        choice: &TargetChoice,
    ) -> Result<Self> {
        let shown = source.path.clone();
        let llc = match &choice.llc {
            Some(path) => Llc::open(path)?,
            None => Llc::find(&[]).ok_or_else(|| {
                Error::Unavailable(format!(
                    "{}: no llc is installed to turn it into MIR; name one with --llc, or a clang with --clang",
                    shown.display()
                ))
            })?,
        };
        let folder = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
        let ir = folder.path().join("module");
        if !source.is_listed() && read_bytes(&shown)?.trim_ascii().is_empty() {
            return Err(Error::on_line(&shown, 1, "the file is empty"));
        }
        let (own_args, note, newer_clang) = match &source.language {
            Language::Ir => {
                let bytes = read_bytes(&shown)?;
                let bytes =
                    if is_bitcode(&bytes) { bytes } else { decode(&shown, &bytes)?.into_bytes() };
                std::fs::write(&ir, &bytes).map_err(Error::at(&ir))?;
                let flags = flags_in_ir(str::from_utf8(&bytes).unwrap_or_default());
                let (harmless, others): (Vec<_>, Vec<_>) =
                    flags.into_iter().partition(|arg| is_harmless(arg));
                (harmless, left_out(&others, "which only --llc-arg may give llc"), None)
            }
            Language::Mir { args, .. } => {
                std::fs::write(&ir, read_text(&shown)?).map_err(Error::at(&ir))?;
                (args.clone(), None, None)
            }
            Language::C { folder, options } => {
                std::fs::metadata(&shown).map_err(Error::at(&shown))?;
                let mut given = choice.llc_args.iter().map(|arg| flag_parts(arg));
                let triple =
                    given.find(|(name, _)| *name == "mtriple").and_then(|(_, value)| value);
                let (folder, triple) = (folder.as_deref(), triple.unwrap_or(DEFAULT_TRIPLE));
                let job =
                    Job { source: &shown, folder, recorded: &options.kept, triple, output: &ir };
                let Compiled { llc_args, dropped_flags, newer_clang } =
                    frontend.compile(&job, &llc)?;
                let notes = [
                    left_out(&dropped_flags, "which clang refuses for AArch64"),
                    left_out(
                        &options.dropped,
                        "which a database may not give clang; --clang-arg may",
                    ),
                ];
                (
                    llc_args,
                    notes.into_iter().flatten().reduce(|a, b| format!("{a}; {b}")),
                    newer_clang,
                )
            }
        };
        // The command line's own take precedence, and `-O2` takes the place of `-O3`.
        let name = |arg: &str| flag_parts(arg).0.trim_end_matches(['0', '1', '2', '3']).to_string();
        let is_open = |arg: &String| choice.llc_args.iter().all(|given| name(given) != name(arg));
        let args =
            own_args.into_iter().filter(is_open).chain(choice.llc_args.iter().cloned()).collect();
        let mut dumper = Dumper::open(llc, ir, &shown, args, choice.timeout)?;
        dumper.keep_in.clone_from(&frontend.keep_dumps);
        let mut span = 0..dumper.passes.len();
        if let Language::Mir { span: own, .. } = &source.language {
            span = own
                .within(&dumper.passes)
                .map_err(|problem| Error::Usage(format!("{}: {problem}", shown.display())))?;
            dumper.start = Some(own.start.clone());
        }
        Ok(Self {
            shown,
            dumper,
            note,
            newer_clang,
            span,
            places: Places::default(),
            last: Mutex::default(),
            _folder: folder,
        })
    }

    /// The passes that llc runs on it after instruction selection, each once.
    pub(crate) fn passes(&self) -> Vec<PassRef> {
        let mut all = Vec::new();
        for Step { pass, instance } in Step::all(&self.dumper.passes) {
            all.extend(
                (self.runs_of(pass).contains(&instance) && !all.contains(&pass)).then_some(pass),
            );
        }
        all
    }

    /// Every run of a pass after instruction selection. Place `n` of the pipeline is before step `n`.
    pub(crate) fn steps(&self) -> Vec<Step> {
        Step::all(&self.dumper.passes)
    }

    /// The module at one place of those `steps`, or how llc fails to get there.
    pub(crate) fn dump_at(
        &self,
        steps: &[Step],
        place: usize,
        verifies: bool,
    ) -> Result<std::result::Result<Arc<Dump>, Crash>> {
        let stop = Step::stop_at(steps, place, self.llc());
        let flags = if verifies { &["-verify-machineinstrs"][..] } else { &[] };
        match self.dumper.dump(&stop, flags, &self.shown)? {
            Ok(dump) => self.dumper.keep(&dump, &stop, &self.shown).map(|()| Ok(dump.into())),
            Err(finished) if place == 0 && !verifies => Err(self.error(&finished)),
            Err(finished) => Ok(Err(self.crash(finished))),
        }
    }

    /// The same for a place that llc is known to get past.
    pub(crate) fn dump_or_error(&self, steps: &[Step], place: usize) -> Result<Arc<Dump>> {
        self.dump_at(steps, place, false)?.map_err(|(failure, _)| {
            let stop = Step::stop_at(steps, place, self.llc());
            Error::Unavailable(format!("{}: with {stop}, {failure}", self.shown.display()))
        })
    }

    /// Says where `at` is, which is a place in that module.
    pub(crate) fn place_in_dump_at(&self, steps: &[Step], place: usize, at: Position) -> String {
        self.describe_place(&Step::stop_at(steps, place, self.llc()), at)
    }

    /// The flags that llc compiles it with.
    pub(crate) fn args(&self) -> &[String] {
        &self.dumper.args
    }

    /// Its LLVM IR as llc prints that.
    pub(crate) fn ir(&self) -> Result<String> {
        let printed = self.dumper.disassemble(&self.shown)?;
        let lines = printed.lines().skip(1).take_while(|line| *line != "...");
        Ok(lines.map(|line| line.strip_prefix("  ").unwrap_or(line)).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) fn llc(&self) -> &Llc {
        &self.dumper.llc
    }

    /// The numbers of the runs of `pass` that it goes through.
    pub(crate) fn runs_of(&self, pass: PassRef) -> Range<usize> {
        let before = |place| self.count(pass, &self.dumper.passes[..place]);
        before(self.span.start)..before(self.span.end)
    }

    /// Whether run number `instance` of `pass` comes after the prologue is made. `None` if that pass
    /// has a name that we don't know.
    pub(crate) fn is_after_prologue(&self, pass: PassRef, instance: usize) -> Option<bool> {
        let passes = &self.dumper.passes;
        // It gains a hyphen after LLVM 22.
        let prologue = passes.iter().position(|name| name.replace('-', "") == "prologepilog")?;
        Some(instance >= self.count(pass, &passes[..=prologue]))
    }

    fn count(&self, pass: PassRef, among: &[String]) -> usize {
        let own = pass.llc_name(self.dumper.llc.version);
        let name = self.selection(pass).map_or(own, |(_, replaced)| replaced);
        among.iter().filter(|own| *own == name).count()
    }

    /// The flag that puts `pass` into the pipeline, unless the user has chosen, and what it replaces.
    fn selection(&self, pass: PassRef) -> Option<(&'static str, &'static str)> {
        pass.selected_by.filter(|(flag, _)| self.dumper.value_of(flag_parts(flag).0).is_none())
    }

    /// See [`Dumper::fingerprint`]. There is none where the dumps themselves are wanted.
    pub(crate) fn fingerprint(&self) -> Option<Sha256> {
        self.dumper.keep_in.is_none().then(|| self.dumper.fingerprint())?
    }

    /// Where run number `instance` of `pass` starts, and where it ends.
    fn places_of(&self, pass: PassRef, instance: usize) -> [Place; 2] {
        let (passes, version) = (&self.dumper.passes, self.dumper.llc.version);
        let start = (0..passes.len())
            .find(|place| self.count(pass, &passes[..=*place]) > instance)
            .unwrap_or(passes.len());
        let rewritten = passes[start..].iter().position(|own| own == pass.last_llc_name(version));
        let selection = self.selection(pass).map(|(flag, _)| flag);
        let is_analysed = pass.needs_live_variables_first()
            || self.dumper.value_of(flag_parts(EARLY_INTERVALS).0).is_some();
        [
            Place { selection, passes: start, is_analysed },
            Place { selection, passes: start + rewritten.unwrap_or(0) + 1, is_analysed: false },
        ]
    }

    /// Says that both sides of `step` will be asked for, so that it shares their dumps and its verifier with others.
    pub(crate) fn expect(&self, step: Step) {
        let [start, place] = self.places_of(step.pass, step.instance);
        [start, place].into_iter().for_each(|own| self.places.expect(own));
        let mut last = self.last.lock().expect("nothing panics with the lock held");
        if last.get(&place.selection).is_none_or(|own| own.place < place) {
            last.insert(place.selection, LastRun { step, place, verified: OnceLock::new() }.into());
        }
    }

    /// Runs the verifier over all that is expected. It takes longest, and so is best begun first.
    pub(crate) fn verify(&self) {
        let all = self.last.lock().expect("nothing panics with the lock held").clone();
        all.values().for_each(|last| _ = self.verified(last));
    }

    fn verified(&self, last: &LastRun) -> Option<Arc<Dump>> {
        let Step { pass, instance } = last.step;
        let dump = || self.dump(pass, &self.stop_after(pass, instance), true).ok()?.ok();
        last.verified.get_or_init(dump).clone()
    }

    fn dump(
        &self,
        pass: PassRef,
        stop: &str,
        verifies: bool,
    ) -> Result<std::result::Result<Arc<Dump>, Finished>> {
        let flags = [
            self.selection(pass).map(|(flag, _)| flag),
            verifies.then_some("-verify-machineinstrs"),
        ];
        let flags: Vec<_> = flags.into_iter().flatten().collect();
        Ok(self.dumper.dump(stop, &flags, &self.shown)?.map(Arc::new))
    }

    /// The same without the verifier, unless it has been made for the pass on the other side of `place`.
    fn shared_dump(
        &self,
        pass: PassRef,
        place: Place,
        stop: &str,
    ) -> Result<std::result::Result<Arc<Dump>, Finished>> {
        match self.places.get(place, || self.dump(pass, stop, false).map_err(Err)?.map_err(Ok)) {
            Ok(dump) => Ok(Ok(dump)),
            Err(failure) => failure.map(Err),
        }
    }

    fn stop_after(&self, pass: PassRef, instance: usize) -> String {
        format!("-stop-after={},{instance}", pass.last_llc_name(self.dumper.llc.version))
    }

    fn stop_before(&self, pass: PassRef, instance: usize) -> String {
        format!("-stop-before={},{instance}", pass.llc_name(self.dumper.llc.version))
    }

    /// Says where `at` is, which is a place in [`Self::before`].
    pub(crate) fn place_in_dump(&self, pass: PassRef, instance: usize, at: Position) -> String {
        self.describe_place(&self.stop_before(pass, instance), at)
    }

    fn describe_place(&self, stop: &str, Position { line, column }: Position) -> String {
        match self.dumper.kept(stop, &self.shown) {
            Some(path) => format!("{}:{line}:{column}", path.display()),
            None => format!("line {line} of what llc prints with {stop}, which --keep-dumps saves"),
        }
    }

    /// What run number `instance` of `pass` gets.
    pub(crate) fn before(&self, pass: PassRef, instance: usize) -> Result<Arc<Dump>> {
        let stop = self.stop_before(pass, instance);
        let dump = self.shared_dump(pass, self.places_of(pass, instance)[0], &stop)?;
        let dump = dump.map_err(|finished| self.error(&finished))?;
        self.dumper.keep(&dump, &stop, &self.shown).map(|()| dump)
    }

    /// What it leaves, and the first objection of LLVM's verifier up to there.
    pub(crate) fn after(&self, pass: PassRef, instance: usize) -> Result<Left> {
        let (stop, [_, place]) = (self.stop_after(pass, instance), self.places_of(pass, instance));
        let last = self
            .last
            .lock()
            .expect("nothing panics with the lock held")
            .get(&place.selection)
            .cloned();
        let left = match last {
            Some(last) if last.place == place => self.verified(&last).map(|dump| Ok((dump, None))),
            Some(last) if last.place > place => match self.shared_dump(pass, place, &stop)? {
                Ok(dump) => self.verified(&last).map(|_| Ok((dump, None))),
                Err(finished) => Some(Err(self.crash(finished))),
            },
            _ => None,
        };
        let left = left.map_or_else(|| self.after_own_verifier(pass, instance), Ok)?;
        left.iter().try_for_each(|(dump, _)| self.dumper.keep(dump, &stop, &self.shown))?;
        Ok(left)
    }

    fn after_own_verifier(&self, pass: PassRef, instance: usize) -> Result<Left> {
        let stop = self.stop_after(pass, instance);
        let crash = match self.dump(pass, &stop, true)? {
            Ok(module) => return Ok(Ok((module, None))),
            Err(finished) => self.crash(finished),
        };
        let (Failure::ResultRejected(words) | Failure::OriginalRejected(words), Some(function)) =
            crash
        else {
            return Ok(self
                .dump(pass, &stop, false)?
                .map(|module| (module, None))
                .map_err(|own| self.crash(own)));
        };
        let earlier = self.dump(pass, &self.stop_before(pass, instance), true)?.err();
        let is_earlier = earlier.is_some_and(|own| self.crash(own).1.as_ref() == Some(&function));
        let failure = if is_earlier {
            Failure::OriginalRejected(words)
        } else {
            Failure::ResultRejected(words)
        };
        let module = self.dump(pass, &stop, false)?.map_err(|own| self.crash(own));
        Ok(module.map(|module| (module, Some((failure, function)))))
    }

    /// For a failure that comes before any pass is to blame.
    fn error(&self, finished: &Finished) -> Error {
        let (error, version) = (self.dumper.failure(finished, &self.shown), self.llc().version);
        match &self.newer_clang {
            Some(clang) => Error::Unavailable(format!(
                "{error}; {clang} may be too new for it: install clang-{version}"
            )),
            None => error,
        }
    }

    fn crash(&self, finished: Finished) -> Crash {
        let Diagnosis { failure, culprit } = diagnose(&finished);
        let name = if let Some(Culprit::Named(name)) = culprit { Some(name) } else { None };
        match failure {
            _ if finished.end == End::TimedOut => (Failure::Hung(self.dumper.limit), name),
            // llc had read the module, so this is an error from the pass.
            Failure::Unloadable(words) => {
                let death = Death { is_llc: true, end: finished.end, words, sanitizer: None };
                (Failure::Died(death), name)
            }
            failure => (failure, name),
        }
    }
}

fn left_out(flags: &[String], why: &str) -> Option<String> {
    (!flags.is_empty()).then(|| format!("left out {}, {why}", flags.join(" ")))
}
