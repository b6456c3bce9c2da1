//! The functions of a campaign on LLVM IR, and the flags that llc gets for each epoch of them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use copyproof_ir::{Generator, Program, parse, self_checking_module};
use rand::Rng;
use rand::seq::IndexedRandom;
use walkdir::WalkDir;

use crate::campaign::Campaign;
use crate::campaign::dice::{dice_for, steady_hash};
use crate::check::Tracer;
use crate::error::{Error, Result};
use crate::target::{Chain, Compiler, Frontend, Llc, PassRef, Source, Unit, flag_parts};

/// How many functions an epoch has. They share their flags, and each run of llc.
pub(crate) const IR_EPOCH: u64 = 250;

/// Each level of optimisation, and how often it is drawn.
const LEVELS: [(Option<&str>, u32); 4] =
    [(None, 9), (Some("-O3"), 8), (Some("-O1"), 2), (Some("-O0"), 1)];

/// Unicorn can run the code for each. They differ in atomics, in moves, and in what is cheap.
const CPUS: [&str; 4] = ["apple-a14", "cortex-a57", "exynos-m5", "neoverse-n1"];

/// One register to name, and then so many that little code spills. Calls need the first nine.
const RESERVED: [&[u8]; 2] = [&[22], &[9, 10, 11, 12, 13, 14, 15, 18, 20, 21, 22, 23, 24, 25, 26]];

/// Larger functions of the user's are left out: they would take most of the time.
const LARGEST_PARENT: usize = 2000;

pub(crate) struct IrSource {
    llc: Llc,
    judged: Vec<PassRef>,
    /// The flags for each level of optimisation that runs one of those, and how often they are drawn.
    levels: Vec<(Vec<String>, u32)>,
    /// The user's functions. They are tried first, and then mutated in place of new ones.
    parents: Vec<Program>,
    compilers: Mutex<HashMap<Vec<String>, Compiler>>,
}

impl IrSource {
    pub(crate) fn open(campaign: &Campaign, warn: &dyn Fn(&str)) -> Result<Self> {
        let lacks_llc =
            || Error::Usage("--source ir needs llc's own pipeline: name one with --llc".into());
        let llc = Llc::open(campaign.target.llc.as_ref().ok_or_else(lacks_llc)?)?;
        let judged = campaign.chains.iter().flat_map(Chain::rows).copied().collect();
        let (levels, parents, compilers) = Default::default();
        let mut source = Self { llc, judged, levels, parents, compilers };
        for (level, weight) in if campaign.varies_options() { &LEVELS[..] } else { &LEVELS[..1] } {
            let mut flags = campaign.target.llc_args.clone();
            flags.extend(level.map(String::from));
            if let [only] = source.judged[..] {
                flags.extend(only.selected_by.map(|(flag, _)| flag.into()));
            }
            if !source.tracer(campaign, flags.clone())?.spans().is_empty() {
                source.levels.push((flags, *weight));
            }
        }
        if source.levels.is_empty() {
            let passes: Vec<_> = campaign.chains.iter().map(Chain::to_string).collect();
            return Err(Error::Usage(format!(
                "with these flags, llc doesn't run {}",
                passes.join(" or ")
            )));
        }
        for path in &campaign.from {
            source.adopt(campaign, path, warn)?;
        }
        if !campaign.from.is_empty() && source.parents.is_empty() {
            return Err(Error::Usage(
                "--from names no function of LLVM IR or C that can be mutated".into(),
            ));
        }
        Ok(source)
    }

    fn adopt(&mut self, campaign: &Campaign, path: &Path, warn: &dyn Fn(&str)) -> Result<()> {
        std::fs::metadata(path).map_err(Error::at(path))?;
        for entry in WalkDir::new(path)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|own| !own.path().is_dir())
        {
            let sources = Source::all_in(entry.path()).and_then(|all| {
                all.ok_or_else(|| {
                    Error::Usage(format!("{}: it is neither LLVM IR nor C", entry.path().display()))
                })
            });
            let read = |source: &Source| {
                Ok((
                    source.path().to_path_buf(),
                    Unit::open(source, &Frontend::default(), &campaign.target)?.ir()?,
                ))
            };
            for unit in
                sources.map_or_else(|error| vec![Err(error)], |all| all.iter().map(read).collect())
            {
                match unit {
                    Ok((path, text)) => self.adopt_text(&path, &text, warn),
                    Err(error) => warn(&format!("{error}; the file is left out")),
                }
            }
        }
        Ok(())
    }

    fn adopt_text(&mut self, path: &Path, text: &str, warn: &dyn Fn(&str)) {
        let prefix = format!("unit{}.", self.parents.len());
        for function in parse(text) {
            let left_out = |name: &str, why: &str| {
                warn(&format!("{}: {name}: {why}; it is left out", path.display()))
            };
            match function {
                Ok(own) if own.instruction_count() > LARGEST_PARENT => {
                    left_out(own.name(), &format!("it has over {LARGEST_PARENT} instructions"))
                }
                Ok(own) => self.parents.push(own.with_own_globals(&prefix)),
                Err(problem) => left_out(
                    &problem.function,
                    &format!("on line {} of its LLVM IR, {}", problem.line, problem.problem),
                ),
            }
        }
    }

    pub(crate) fn llvm_version(&self) -> u32 {
        self.llc.version
    }

    /// Tells one set of the user's functions from another.
    pub(crate) fn fingerprint(&self) -> u64 {
        steady_hash(copyproof_ir::module(&self.parents))
    }

    pub(crate) fn is_mutant(&self, index: u64) -> bool {
        (1..=index).contains(&(self.parents.len() as u64))
    }

    /// Those of epoch number `round`.
    pub(crate) fn flags(&self, campaign: &Campaign, round: u64) -> Vec<String> {
        let mut dice = dice_for(("ir options", campaign.seed, round));
        let mut flags =
            self.levels.choose_weighted(&mut dice, |own| own.1).expect("there is one").0.clone();
        if !campaign.varies_options() {
            return flags;
        }
        if round % 2 == 1 {
            flags.extend(["-global-isel", "-global-isel-abort=0"].map(String::from));
        }
        flags.extend(
            dice.random_bool(0.5)
                .then(|| format!("-mcpu={}", CPUS.choose(&mut dice).expect("there are some"))),
        );
        let reserved =
            RESERVED[..*[0, 0, 0, 1, 1, 1, 2].choose(&mut dice).expect("there are some")].iter();
        flags.extend(reserved.map(|numbers| format!("-mattr={}", reservations(numbers))));
        // It makes larger functions act as small ones do, so a shrunk one seldom needs it.
        flags.extend(dice.random_bool(0.35).then(|| "-tail-dup-size=12".into()));
        flags
    }

    pub(crate) fn tracer(&self, campaign: &Campaign, flags: Vec<String>) -> Result<Tracer> {
        let compilers = || self.compilers.lock().expect("nothing panics with the lock held");
        let known = compilers().get(&flags).cloned();
        let compiler = known.map_or_else(
            || Compiler::open(self.llc.clone(), flags.clone(), campaign.target.timeout),
            Ok,
        )?;
        compilers().insert(flags, compiler.clone());
        Ok(Tracer { compiler, judged: self.judged.clone(), settings: campaign.settings.clone() })
    }

    /// The baseline with the flags of `tracer`, if it is of the same version. Two versions agree on too little for a
    /// comparison to save any time.
    pub(crate) fn twin_of(&self, campaign: &Campaign, tracer: &Tracer) -> Result<Option<Compiler>> {
        let llc = campaign.target.baseline.as_deref().map(Llc::open).transpose()?;
        let twin = llc.filter(|own| own.version == self.llc.version);
        Ok(twin.and_then(|llc| {
            Compiler::open(llc, tracer.compiler.args.clone(), campaign.target.timeout).ok()
        }))
    }

    /// Function number `index`, for an llc with `flags`.
    pub(crate) fn program(&self, campaign: &Campaign, flags: &[String], index: u64) -> Program {
        let mut generator = Generator::new(self.llc.version);
        (generator.swarm, generator.reserved) = (campaign.swarm, reserved_by(flags));
        match self.parents.get(index as usize) {
            Some(given) => given.clone().named(&format!("f{index}")),
            None => match self.parents.choose(&mut dice_for((campaign.seed, index))) {
                Some(parent) => generator.mutant(parent, campaign.seed, index),
                None => generator.program(campaign.seed, index),
            },
        }
    }
}

fn reservations(numbers: &[u8]) -> String {
    numbers.iter().map(|number| format!("+reserve-x{number}")).collect::<Vec<_>>().join(",")
}

fn reserved_by(flags: &[String]) -> Vec<u8> {
    let lists = flags
        .iter()
        .map(|flag| flag_parts(flag))
        .filter_map(|(name, list)| list.filter(|_| name == "mattr"));
    lists
        .flat_map(|list| list.split(','))
        .filter_map(|own| own.strip_prefix("+reserve-x")?.parse().ok())
        .collect()
}

impl Campaign {
    /// The first `count` functions that it tries with [`InputKind::Ir`](crate::InputKind::Ir), as one module. Its
    /// `main` runs each, prints a checksum of the outputs, and returns 1 if any is wrong.
    pub fn ir_module(&self, count: u64, warn: &dyn Fn(&str)) -> Result<String> {
        let source = IrSource::open(self, warn)?;
        let program = |index| {
            // The functions of one module can't have different flags, but they can have attributes.
            let flags = source.flags(self, index / IR_EPOCH);
            source.program(self, &flags, index).with_features(&reservations(&reserved_by(&flags)))
        };
        Ok(self_checking_module(&(0..count).map(program).collect::<Vec<_>>()))
    }
}
