//! Reading, printing and verifying MIR text.

mod abi;
mod parse;
mod verify;

/// A file with one function, whose body starts on line 5. `;` parts its lines.
fn file(lines: &str) -> String {
    let indented = lines
        .split(';')
        .map(str::trim)
        .map(|line| format!("  {}{line}\n", if line.starts_with("bb.") { "" } else { "  " }));
    format!("---\nname: f\ntracksRegLiveness: true\nbody: |\n{}...\n", indented.collect::<String>())
}
