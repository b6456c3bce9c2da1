//! `campaign.json`: which campaign a folder holds.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{read_json, write_json};
use crate::campaign::{Campaign, InputKind, Limit};
use crate::error::{Error, Result};
use crate::target::Chain;

const FILE: &str = "campaign.json";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u64,
    /// Counts the campaigns that the folder has held.
    pub(crate) run: u64,
    /// The findings that earlier campaigns left.
    pub(super) inherited: Vec<String>,
    /// Where llc was. It is only ever shown and compared, never run.
    pub(crate) llc_path: Option<PathBuf>,
    pub(crate) settings: Setup,
}

/// All that a campaign's results depend on. Each field is named after its flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Setup {
    release: String,
    pub(crate) seed: u64,
    pub(crate) shard: (u64, u64),
    pub(crate) pass: Vec<String>,
    pub(crate) count: Option<u64>,
    time: Option<f64>,
    /// The major version.
    pub(crate) llc: Option<u32>,
    /// Tells most builds of one version apart, and is the same on every machine.
    llc_bytes: Option<u64>,
    pub(crate) llc_arg: Vec<String>,
    pub(crate) exec: Option<String>,
    pub(crate) fault: Option<String>,
    /// A hash of the functions.
    from: Option<String>,
    oracles: Vec<String>,
    solver: String,
    after_prologue: Option<bool>,
    pub(crate) feedback: bool,
    swarm: bool,
    vary: bool,
    reduce: bool,
    /// Unless it is MIR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    /// As it was named, and its size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<(String, Option<u64>)>,
}

impl Manifest {
    /// `None` for a folder from before there were manifests.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        match read_json::<Value>(&path)?.as_ref().and_then(|found| found.get("format")) {
            Some(format) if *format != FORMAT => {
                let problem = format!("this release reads campaign format {FORMAT}, not {format}");
                Err(Error::on_line(&path, 1, problem))
            }
            _ => read_json(&path),
        }
    }

    /// Writes the manifest of a campaign that follows `earlier`.
    pub(super) fn begin(
        campaign: &Campaign,
        settings: Setup,
        earlier: Option<Self>,
        inherited: Vec<String>,
    ) -> Result<Self> {
        let run = earlier.map_or(1, |earlier| earlier.run.wrapping_add(1));
        let llc_path = llc_path(campaign).filter(|path| path.to_str().is_some());
        let manifest = Self { format: FORMAT, run, inherited, llc_path, settings };
        write_json(&campaign.out.join(FILE), &manifest)?;
        Ok(manifest)
    }
}

fn llc_path(campaign: &Campaign) -> Option<PathBuf> {
    which::which(campaign.target.llc.as_ref()?).ok()
}

impl Setup {
    /// `from` is a hash of the user's functions.
    pub(crate) fn of(campaign: &Campaign, llc: Option<u32>, from: u64) -> Self {
        let Campaign { target, settings, seed, shard, feedback, swarm, vary, reduce, .. } =
            campaign;
        let (count, time) = match campaign.limit {
            Limit::Count(count) => (Some(count), None),
            Limit::Time(time) => (None, Some(time.as_millis() as f64 / 1000.0)),
        };
        Self {
            release: env!("CARGO_PKG_VERSION").into(),
            seed: *seed,
            shard: *shard,
            pass: campaign.chains.iter().map(Chain::to_string).collect(),
            count,
            time,
            llc,
            llc_bytes: llc_path(campaign).and_then(|path| Some(path.metadata().ok()?.len())),
            llc_arg: target.llc_args.clone(),
            exec: target.exec.clone().or(target.custom.as_ref().map(|pass| format!("{pass:?}"))),
            fault: target.fault.map(|fault| fault.name().into()),
            from: (!campaign.from.is_empty()).then(|| format!("{from:016x}")),
            oracles: settings.oracles.iter().map(|oracle| oracle.name().into()).collect(),
            solver: format!("{:?}", settings.solver),
            after_prologue: settings.abi.after_prologue,
            feedback: *feedback,
            swarm: *swarm,
            vary: *vary,
            reduce: *reduce,
            source: (campaign.input == InputKind::Ir).then(|| "ir".into()),
            baseline: target.baseline.as_ref().map(|path| {
                (
                    path.display().to_string(),
                    which::which(path).ok().and_then(|own| Some(own.metadata().ok()?.len())),
                )
            }),
        }
    }

    /// The same for all the shards of one campaign.
    pub(crate) fn campaign(&self) -> String {
        json!(Self { shard: (0, self.shard.1), ..self.clone() }).to_string()
    }

    /// Such as `seed is 1 there and 2 here`, where `self` is there.
    pub(super) fn differences(&self, here: &Self) -> Option<String> {
        let (there, here) = (json!(self), json!(here));
        let show = |value: &Value| if value.is_null() { "unset".into() } else { value.to_string() };
        let only_here = here.as_object()?.keys().filter(|key| there.get(key).is_none());
        let keys = there.as_object()?.keys().chain(only_here);
        let differing =
            keys.map(|key| (key, &there[key])).filter(|(key, value)| here[key] != **value);
        let phrases: Vec<_> = differing
            .map(|(key, value)| {
                format!("{key} is {} there and {} here", show(value), show(&here[key]))
            })
            .collect();
        (!phrases.is_empty()).then(|| phrases.join(", "))
    }
}
