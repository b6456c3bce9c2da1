//! One campaign with every default, which ends when it has found its bugs or spent its time.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use copyproof_harness::{Campaign, Case, Finding, Limit, Progress, Tally, TargetChoice};

use crate::evidence::is_same_bug;

pub(crate) struct Hunt {
    pub(crate) pass: &'static str,
    pub(crate) version: u32,
    /// Cases of `corpus/`. The campaign never sees them.
    pub(crate) bugs: &'static [&'static str],
}

/// The bugs that were known before the generator could reach them, on the fewest versions that have them
/// all.
pub(crate) const HUNTS: &[Hunt] = &[
    Hunt {
        pass: "machine-cp",
        version: 16,
        bugs: &[
            "regmask-half-preserved-q",
            "undef-copy-replaces-real-copy",
            "backward-stale-tuple-entry",
            "zext-mov-taken-for-copy",
            "zext-mov-without-implicit-def",
        ],
    },
    Hunt {
        pass: "machine-cp",
        version: 22,
        bugs: &["spill-chain-copy-reuses-source", "spill-chain-wider-def"],
    },
    Hunt { pass: "register-coalescer", version: 16, bugs: &["coalescer-malformed-implicit-def"] },
    Hunt {
        pass: "register-coalescer",
        version: 19,
        bugs: &[
            "coalescer-implicit-def-lane-swap",
            "coalescer-remat-clobbers-neighbour",
            "coalescer-undef-flag-kills-live-lane",
            "coalescer-crash-implicit-def-lanes",
            "coalescer-undef-copy-partial-def",
        ],
    },
    Hunt {
        pass: "peephole-opt",
        version: 19,
        bugs: &[
            "peephole-compare-drops-subreg",
            "peephole-branch-through-truncation",
            "peephole-stale-kill-cbz",
            "branch-on-undef-without-def",
        ],
    },
    Hunt { pass: "phi-node-elimination", version: 22, bugs: &["phi-elim-stale-liveness"] },
    Hunt { pass: "register-coalescer", version: 22, bugs: &["ir-run-misses-verifier-error"] },
    Hunt {
        pass: "greedy",
        version: 17,
        bugs: &["spill-of-low-part-big-endian", "early-clobber-shares-undef-input"],
    },
    Hunt { pass: "regallocfast", version: 20, bugs: &["fast-reload-before-spill"] },
    Hunt {
        pass: "postrapseudos",
        version: 22,
        bugs: &["lowered-copy-ends-own-member", "predicate-pair-copy"],
    },
    Hunt { pass: "early-machinelicm", version: 22, bugs: &["licm-hoists-into-live-flags"] },
    Hunt { pass: "machinelicm", version: 20, bugs: &["licm-hoists-past-scratch-register"] },
    Hunt { pass: "aarch64-mi-peephole-opt", version: 22, bugs: &["orr-removal-drops-subreg"] },
    Hunt { pass: "aarch64-copyelim", version: 22, bugs: &["copyelim-drops-zeroing"] },
];

struct Watch {
    seconds: f64,
    out: tempfile::TempDir,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    wanted: Vec<(&'static str, Case)>,
    /// Each finding's case file, and its text when it was last examined.
    cases: Vec<(PathBuf, String)>,
    /// The time spent on evidence, which is not the campaign's.
    aside: f64,
}

impl Hunt {
    pub(crate) fn name(&self) -> String {
        format!("{}@{}", self.pass, self.version)
    }

    /// Prints each bug with the time at which it was found, and then `all` with the whole time.
    pub(crate) fn run(&self, seed: u64, seconds: u64, feedback: bool, swarm: bool) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus").join(self.pass);
        let read =
            |bug: &&'static str| (*bug, Case::read(&folder.join(format!("{bug}.mir"))).unwrap());
        let watch = Watch {
            seconds: seconds as f64,
            out: tempfile::tempdir().unwrap(),
            state: Mutex::new(State {
                wanted: self.bugs.iter().map(read).collect(),
                ..State::default()
            }),
        };
        let mut target = TargetChoice::default();
        target.llc = Some(format!("llc-{}", self.version).into());
        let mut campaign =
            Campaign::new(target, vec![self.pass.parse().unwrap()], seed, watch.out.path().into());
        // On a busy machine the clock runs ahead of the processor time, which is what ends it.
        campaign.limit = Limit::Time(Duration::from_secs(100 * seconds));
        (campaign.feedback, campaign.swarm) = (feedback, swarm);
        let one_thread =
            rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(256 << 20).build().unwrap();
        one_thread.install(|| campaign.run(&watch)).unwrap();
        watch.end();
    }
}

impl Watch {
    /// Examines each case that is new, or that a better one has replaced.
    fn look(&self) {
        let (start, State { wanted, cases, aside }) =
            (processor_time(), &mut *self.state.lock().unwrap());
        let now = start - *aside;
        for (path, examined) in cases.iter_mut().filter(|_| now <= self.seconds) {
            let case = Case::read(path).unwrap();
            if std::mem::replace(examined, case.text()) != *examined {
                let found = wanted.extract_if(.., |(_, bug)| is_same_bug(bug, &case));
                found.for_each(|(name, _)| println!("{name} {now:.1}"));
            }
        }
        *aside += processor_time() - start;
        if wanted.is_empty() || now > self.seconds {
            self.end();
        }
    }

    fn end(&self) -> ! {
        println!("all {:.1}", processor_time());
        std::fs::remove_dir_all(self.out.path()).unwrap();
        std::process::exit(0)
    }
}

impl Progress for Watch {
    fn advanced(&self, _: &Tally, _: usize) {
        self.look();
    }

    fn found(&self, finding: &Finding) {
        self.state.lock().unwrap().cases.push((finding.path.clone(), String::new()));
        self.look();
    }
}

/// The user and system seconds of this process and of the programs that it has run, or still keeps running.
fn processor_time() -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let threads = std::fs::read_dir("/proc/self/task").expect("this benchmark needs Linux");
    let children: String =
        threads.flatten().map(|thread| read(thread.path().join("children"))).collect();
    let ticks = |id: &str| -> f64 {
        let status = read(Path::new("/proc").join(id).join("stat"));
        let fields = status.rsplit_once(") ").unwrap_or_default().1.split(' ');
        fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum()
    };
    children.split_whitespace().chain(["self"]).map(ticks).sum::<f64>() / TICKS_PER_SECOND
}
