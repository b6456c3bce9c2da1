//! Lays out the chart of findings over time.

use super::Overview;

const LEFT: f64 = 40.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 180.0;

/// In the coordinates of the page's SVG.
pub(super) struct Chart {
    pub(super) line: String,
    pub(super) points: Vec<Point>,
    pub(super) times: Vec<(i32, String)>,
    pub(super) counts: Vec<(i32, usize)>,
}

pub(super) struct Point {
    pub(super) x: i32,
    pub(super) y: i32,
    pub(super) status: &'static str,
    pub(super) title: String,
}

impl Chart {
    /// `None` if no campaign has kept its time. Campaigns are drawn as if they began together.
    pub(super) fn of(overview: &Overview) -> Option<Self> {
        let mut findings: Vec<_> = overview.summary.findings.iter().collect();
        findings.sort_by(|a, b| a.found_after.total_cmp(&b.found_after));
        let ends = overview.sources.iter().map(|source| source.ledger.elapsed().as_secs_f64());
        let end = ends.chain(findings.last().map(|last| last.found_after)).fold(0.0, f64::max);
        let most = findings.len().next_multiple_of(4).max(4);
        let x = |seconds: f64| (LEFT + (RIGHT - LEFT) * seconds / end) as i32;
        let y = |count: usize| (BOTTOM - (BOTTOM - TOP) * count as f64 / most as f64) as i32;
        let points: Vec<_> = (1..)
            .zip(findings)
            .map(|(count, finding)| Point {
                x: x(finding.found_after),
                y: y(count),
                status: overview.status(finding),
                title: format!("{} after {}", finding.id, time(finding.found_after)),
            })
            .collect();
        let steps: String = points.iter().map(|at| format!("H{}V{}", at.x, at.y)).collect();
        let quarters = (0..=4).map(|quarter| end * f64::from(quarter) / 4.0);
        (end > 0.0).then(|| Self {
            line: format!("M{LEFT} {BOTTOM}{steps}H{RIGHT}"),
            points,
            times: quarters.map(|seconds| (x(seconds), time(seconds))).collect(),
            counts: (0..=most).step_by(most / 4).map(|count| (y(count), count)).collect(),
        })
    }
}

pub(super) fn time(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
