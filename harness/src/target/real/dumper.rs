//! Has llc compile one module, and stop on the way.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::dump::{Dump, Heads};
use super::is_bitcode;
use crate::error::{Error, Result};
use crate::files::write_whole;
use crate::target::llc_errors::{has_failed, lacks_name_of_pass};
use crate::target::process::{self, End, Finished, Limits};
use crate::target::tools::version_text;
use crate::target::{Llc, Stamp, flag_parts, is_harmless};

pub(super) const DEFAULT_TRIPLE: &str = "aarch64-linux-gnu";

/// llc gets the time limit of one function again for so many bytes of IR.
const BYTES_PER_TIMEOUT: u64 = 10_000;

pub(crate) fn is_aarch64(triple: &str) -> bool {
    ["aarch64", "arm64"].iter().any(|name| triple.starts_with(name))
}

pub(super) struct Dumper {
    pub(super) llc: Llc,
    pub(super) args: Vec<String>,
    /// llc's machine passes, in order, as `-stop-before` names them. Naming an instance that the
    /// pipeline lacks would silently dump a later stage.
    pub(super) passes: Vec<String>,
    ir: PathBuf,
    /// For MIR: the flag that says where the pipeline starts.
    pub(super) start: Option<String>,
    pub(super) limit: Duration,
    pub(super) keep_in: Option<PathBuf>,
    heads: Heads,
}

impl Dumper {
    /// `shown` names the module in errors.
    pub(super) fn open(
        llc: Llc,
        ir: PathBuf,
        shown: &Path,
        args: Vec<String>,
        timeout: Duration,
    ) -> Result<Self> {
        let bytes = std::fs::read(&ir).map_err(Error::at(shown))?;
        let limit = timeout.saturating_mul(1 + (bytes.len() as u64 / BYTES_PER_TIMEOUT) as u32);
        let mut dumper = Self {
            llc,
            args,
            passes: Vec::new(),
            ir,
            start: None,
            limit,
            keep_in: None,
            heads: Heads::default(),
        };
        let text = match is_bitcode(&bytes) {
            true => dumper.disassemble(shown)?,
            false => String::from_utf8_lossy(&bytes).into(),
        };
        let own_triple = text
            .lines()
            .find_map(|line| line.trim().strip_prefix("target triple")?.split('"').nth(1));
        let triple =
            dumper.value_of("mtriple").or(own_triple).unwrap_or(DEFAULT_TRIPLE).to_string();
        if !is_aarch64(&triple) {
            return Err(Error::Usage(format!(
                "{}: it is for {triple}; compile it for AArch64, or try --llc-arg=-mtriple={DEFAULT_TRIPLE}",
                shown.display()
            )));
        }
        dumper.add_default("mtriple", &triple);
        // A compiler tells its back end so by other means than the module.
        if text.contains("!\"PIC Level\"") {
            dumper.add_default("relocation-model", "pic");
        }
        if dumper.value_of("global-isel").is_some() {
            dumper.add_default("global-isel-abort", "0");
        }
        dumper.passes = dumper.llc.machine_passes(&dumper.args)?;
        Ok(dumper)
    }

    pub(super) fn value_of(&self, name: &str) -> Option<&str> {
        let mut flags = self.args.iter().map(|arg| flag_parts(arg));
        flags.rfind(|(own, _)| *own == name).map(|(_, value)| value.unwrap_or_default())
    }

    fn add_default(&mut self, name: &str, value: &str) {
        if self.value_of(name).is_none() {
            self.args.push(format!("-{name}={value}"));
        }
    }

    /// A hash of all that decides its dumps. `None` if more may, such as a file that a flag names.
    pub(super) fn fingerprint(&self) -> Option<Sha256> {
        let llc = Stamp::with_libraries(&self.llc.path)
            .filter(|_| self.args.iter().all(|arg| is_harmless(arg)))?;
        let (version, mut hasher) = (version_text(&self.llc.path).ok()?.0, Sha256::new());
        std::io::copy(&mut File::open(&self.ir).ok()?, &mut hasher).ok()?;
        Some(hasher.chain_update(format!("{llc:?} {version} {:?} {:?}", self.args, self.start)))
    }

    fn run(&self, more: &[&str]) -> Result<(Finished, File)> {
        let more = more.iter().map(ToString::to_string).chain(self.start.clone());
        let args: Vec<_> = self.args.iter().cloned().chain(more).collect();
        let mut command =
            self.llc.compiling(&args, if self.start.is_some() { "mir" } else { "ir" });
        command.arg(&self.ir);
        let limits = Limits { output: u64::MAX, ..Limits::only_time(self.limit) };
        process::run_to_file(command, "", limits, Instant::now().checked_add(self.limit))
            .map_err(Error::at(&self.llc.path))
    }

    pub(super) fn disassemble(&self, shown: &Path) -> Result<String> {
        let (finished, file) = self.run(&["-stop-before=pre-isel-intrinsic-lowering"])?;
        if finished.end == End::Code(0) {
            process::read(&file, u64::MAX).map_err(Error::at(std::env::temp_dir()))
        } else {
            Err(self.failure(&finished, shown))
        }
    }

    /// The module at `stop`, such as `-stop-after=machine-cp,1`, or how llc failed to get there.
    pub(super) fn dump(
        &self,
        stop: &str,
        more: &[&str],
        shown: &Path,
    ) -> Result<std::result::Result<Dump, Finished>> {
        let (mut finished, mut file) = self.run(&[&[stop], more].concat())?;
        if let Some(stop) = self.by_neighbour(stop).filter(|_| lacks_name_of_pass(&finished)) {
            (finished, file) = self.run(&[&[&*stop], more].concat())?;
        }
        if has_failed(&finished) {
            return Ok(Err(finished));
        }
        let title = format!("{}: what llc prints with {stop}", shown.display());
        Dump::of(file, title, &self.heads, |text| self.without_own_path(text)).map(Ok)
    }

    /// llc names the module after our temporary copy, which would differ from run to run.
    fn without_own_path(&self, text: &str) -> String {
        text.replacen(&*self.ir.to_string_lossy(), "module", 2)
    }

    /// Saves `dump` as the one at `stop`, if the user wants that.
    pub(super) fn keep(&self, dump: &Dump, stop: &str, shown: &Path) -> Result<()> {
        self.kept(stop, shown)
            .map_or(Ok(()), |path| write_whole(&path, self.without_own_path(&dump.whole_text()?)))
    }

    /// The same place as `stop`, named by the pass on its other side.
    fn by_neighbour(&self, stop: &str) -> Option<String> {
        let (side, (pass, instance)) = (flag_parts(stop).0, flag_parts(stop).1?.split_once(',')?);
        let (place, _) = self
            .passes
            .iter()
            .enumerate()
            .filter(|(_, own)| *own == pass)
            .nth(instance.parse().ok()?)?;
        let (side, place) = if side == "stop-before" {
            ("after", place.checked_sub(1)?)
        } else {
            ("before", place + 1)
        };
        let pass = self.passes.get(place)?;
        Some(format!(
            "-stop-{side}={pass},{}",
            self.passes[..place].iter().filter(|own| *own == pass).count()
        ))
    }

    /// Where that module is kept, if it is. Units of one name in two folders get two names.
    pub(super) fn kept(&self, stop: &str, shown: &Path) -> Option<PathBuf> {
        let unit = shown.to_string_lossy().trim_start_matches(['.', '/']).replace('/', "_");
        let stage = stop.trim_start_matches("-stop-").replace(['=', ','], "-");
        Some(self.keep_in.as_ref()?.join(format!("{unit}.{stage}.mir")))
    }

    /// What llc said, about `shown` and not about our copy of it.
    pub(super) fn failure(&self, finished: &Finished, shown: &Path) -> Error {
        let own_path = self.ir.display().to_string();
        let said =
            finished.errors.lines().find(|line| line.contains("error") || line.contains("ERROR"));
        let said = said.map(|line| {
            line.rsplit_once(&own_path).map_or(format!(": {line}"), |(_, rest)| rest.into())
        });
        let is_own_text = shown.extension().is_none_or(|extension| extension == "ll");
        let (shown, llc, end) = (shown.display(), self.llc.path.display(), finished.end.describe());
        Error::Usage(match said {
            Some(said) if is_own_text => format!("{shown}{said} ({llc} {end})"),
            said => format!("{shown}: {llc} {end} on its LLVM IR{}", said.unwrap_or_default()),
        })
    }
}
