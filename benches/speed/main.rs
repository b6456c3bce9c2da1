//! copyproof and its peers, side by side in processor time: `cargo bench --bench speed [-- ROW...]`.
//!
//! The rows are `built-in`, `llc`, `check`, `real-code`, `pipeline`, `reduce`, `jobs`, `libfuzzer`, `sizes`
//! and `shapes`.

mod campaigns;
mod clock;
mod files;
mod peer;
mod shapes;
mod sizes;

use anyhow::Result;

fn main() -> Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|a| !a.starts_with("--")).collect();
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(folder.path())?;
    type Rows = fn() -> Result<()>;
    let all: [(&str, Rows); 10] = [
        ("built-in", campaigns::built_in),
        ("llc", campaigns::llc),
        ("check", files::check),
        ("real-code", files::real_code),
        ("pipeline", files::pipeline),
        ("reduce", files::reduce),
        ("jobs", campaigns::jobs),
        ("libfuzzer", campaigns::libfuzzer),
        ("sizes", sizes::table),
        ("shapes", shapes::table),
    ];
    println!("| Work | copyproof | Peer | Ratio |\n|---|---|---|---|");
    for (name, rows) in all {
        if (wanted.is_empty() || wanted.iter().any(|own| own == name))
            && let Err(error) = rows()
        {
            println!("| {name} | not measured: {error:#} | | | |");
        }
    }
    Ok(())
}
