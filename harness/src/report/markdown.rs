//! `summary.md`, for a CI job's page. Text from a folder appears only as code.

use super::Overview;
use super::write_up::code;

/// CI services limit a summary's size, and the page has the rest.
const MOST_ROWS: usize = 100;

pub(super) fn summary(overview: &Overview) -> String {
    let findings = overview.findings_by_urgency().into_iter().map(|finding| {
        let [id, reason] = [&finding.id, &finding.reason].map(|text| code(text));
        let (status, verdict) = (overview.status(finding), finding.verdict.to_string());
        let known = finding.known_case.iter().flat_map(|case| {
            let link = case
                .link()
                .zip(case.upstream.as_ref())
                .map(|(link, name)| format!("[{name}]({link})"));
            [code(&case.path.to_string_lossy())].into_iter().chain(link)
        });
        let status = known.fold(String::from(status), |all, own| format!("{all}, {own}"));
        vec![
            id,
            status,
            finding.evidence.name().into(),
            verdict,
            finding.hits.to_string(),
            finding.versions_in_words(),
            reason,
        ]
    });
    let absent = overview.absent.iter().map(|absent| {
        let status = if absent.is_fixed { "fixed" } else { "not seen" };
        vec![code(&absent.path.to_string_lossy()), status.into(), code(&absent.remark)]
    });
    let steps = overview.steps().map(|(name, _, outcome)| vec![code(name), outcome.into()]);
    let mut verdicts = overview.verdict_table();
    let headings = verdicts.remove(0);
    verdicts.iter_mut().for_each(|row| row[0] = code(&row[0]));
    [
        format!("## copyproof: {}\n", overview.headline()),
        Some(overview.tested())
            .filter(|own| !own.is_empty())
            .map(|own| format!("\nTested: {}\n", code(&own)))
            .unwrap_or_default(),
        table(&["Problem"], overview.problems.iter().map(|text| vec![code(text)]).collect()),
        table(&["Step", "Outcome"], steps.collect()),
        table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), verdicts),
        table(
            &["Finding", "Status", "Evidence", "Verdict", "Hits", "LLVM", "Reason"],
            findings.collect(),
        ),
        table(&["Known case", "Status", "Remark"], absent.collect()),
    ]
    .concat()
}

fn table(headings: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = format!("\n| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len()));
    for row in rows.iter().take(MOST_ROWS) {
        // A bar ends a cell even inside code, and so would one whose escape is itself escaped.
        let cells = row.iter().map(|cell| cell.replace("\\|", "\\ |").replace('|', "\\|"));
        text += &format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "));
    }
    if rows.len() > MOST_ROWS {
        text += &format!("\n`index.html` lists {} more.\n", rows.len() - MOST_ROWS);
    }
    text
}
