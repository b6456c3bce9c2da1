//! The ways in which a target can fail on a function, apart from giving a wrong result.

use std::fmt;
use std::time::Duration;

use copyproof_oracle::{Cause, Judgement, Verdict};

use super::process::End;

/// Each `String` holds a program's own words, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// llc's parser refused the original.
    Unloadable(String),
    /// llc's parser refused the embedded IR.
    UnloadableIr(String),
    /// LLVM's verifier refused the original.
    OriginalRejected(String),
    /// The built-in passes don't take a function with this feature.
    Declined(&'static str),
    /// An allocator says that no choice of registers meets the function's constraints.
    OutOfRegisters,
    /// LLVM's verifier refused the result.
    ResultRejected(String),
    /// Our parser refused the result, with this message.
    NotMir(String),
    /// The output lacks the function.
    NoResult,
    /// The output lacks several of the functions of a batch.
    NoResults,
    Died(Death),
    Panicked(String),
    /// It was still running at this limit.
    Hung(Duration),
    /// Its batch seemed to hang, and the deadline came before one function could be blamed.
    Overdue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Death {
    pub(super) is_llc: bool,
    pub(super) end: End,
    /// Its assertion, or else what it said first. It may be empty.
    pub(super) words: String,
    /// What a sanitizer reports. Other builds show the same bug without it.
    pub(super) sanitizer: Option<String>,
}

impl Failure {
    pub(crate) fn verdict(&self) -> Verdict {
        use Failure::*;
        match self {
            Unloadable(_) | UnloadableIr(_) | OriginalRejected(_) => Verdict::InvalidInput,
            Declined(_) | OutOfRegisters => Verdict::Unsupported,
            ResultRejected(_) | NotMir(_) | NoResult | NoResults => Verdict::InvalidOutput,
            Died(_) | Panicked(_) => Verdict::Crashed,
            Hung(_) => Verdict::Hung,
            Overdue => Verdict::Unproved,
        }
    }

    /// Case files store these names, and the ids of findings rest on them.
    pub(crate) fn cause(&self) -> Cause {
        let (name, words) = match self {
            Self::Unloadable(words) => ("unloadable", &**words),
            Self::UnloadableIr(words) => ("unloadable-ir", &**words),
            Self::OriginalRejected(words) => ("original-rejected", &**words),
            Self::Declined(feature) => ("declined", *feature),
            Self::OutOfRegisters => ("out-of-registers", ""),
            Self::ResultRejected(words) => ("result-rejected", &**words),
            Self::NotMir(_) => ("not-mir", ""),
            Self::NoResult => ("no-result-printed", ""),
            Self::NoResults => ("no-results-printed", ""),
            Self::Died(death) => (death.name(), &*death.words),
            Self::Panicked(words) => ("pass-panicked", &**words),
            Self::Hung(_) | Self::Overdue => ("hung", ""),
        };
        Cause::Target { name, words: words.into() }
    }

    pub(crate) fn judgement(&self) -> Judgement {
        Judgement::because(self.verdict(), self.cause(), self.to_string())
    }
}

impl Death {
    fn name(&self) -> &'static str {
        let names = match self.end {
            End::Code(_) => ["command-exited", "llc-exited"],
            End::ABORTED => ["command-aborted", "llc-aborted"],
            End::SEGFAULT => ["command-segfault", "llc-segfault"],
            End::Signal(_) => ["command-signal", "llc-signal"],
            End::TimedOut => ["command-stopped", "llc-stopped"],
            End::Flooded(_) => ["command-flooded", "llc-flooded"],
            End::OutOfMemory(_) => ["command-out-of-memory", "llc-out-of-memory"],
        };
        names[usize::from(self.is_llc)]
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unloadable(words) => write!(f, "llc cannot load it: {words}"),
            Self::UnloadableIr(words) => write!(f, "llc cannot load its LLVM IR: {words}"),
            Self::OriginalRejected(words) => {
                write!(f, "LLVM's verifier rejects the original: {words}")
            }
            Self::Declined(feature) => {
                write!(f, "the built-in passes don't take {feature}; an llc does")
            }
            Self::OutOfRegisters => f.write_str("llc has too few registers for it"),
            Self::ResultRejected(words) => write!(f, "LLVM's verifier rejects the result: {words}"),
            Self::NotMir(message) => write!(f, "the result is not MIR: {message}"),
            Self::NoResult => f.write_str("the output has no function of this name"),
            Self::NoResults => f.write_str("the output lacks several functions"),
            Self::Died(Death { is_llc, end, words, sanitizer }) => {
                write!(f, "{} {}", if *is_llc { "llc" } else { "the command" }, end.describe())?;
                let mut details =
                    [words].into_iter().chain(sanitizer).filter(|own| !own.is_empty());
                details.try_for_each(|detail| write!(f, ": {detail}"))
            }
            Self::Panicked(words) => write!(f, "the pass panicked: {words}"),
            Self::Overdue => f.write_str("the pass seemed to hang on this function or a later one, and the time ran out before that was settled"),
            Self::Hung(limit) => {
                let rounded = Duration::from_millis(limit.as_millis() as u64);
                write!(f, "the pass was still running after {rounded:?}")
            }
        }
    }
}
