//! The cost of judging one large function of compiled C, and one ten times as large:
//! `cargo bench --bench real_scaling`. Each pair is read and judged in a process of its own.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use copyproof_harness::oracle::{Settings, Verdict, judge};
use copyproof_harness::{Case, Chain, Frontend, Llc, Pipeline, Source, TargetChoice};

/// So many statements make about 4,000 instructions in 600 blocks.
const STATEMENTS: usize = 150;

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, flag, before, after] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--pair"
    {
        let paths = [before, after].map(Clone::clone);
        let worker = std::thread::Builder::new().stack_size(256 << 20);
        return worker
            .spawn(move || measure(&paths))?
            .join()
            .map_err(|_| "the oracles panicked".into());
    }
    let (folder, mut choice) = (tempfile::tempdir()?, TargetChoice::default());
    choice.llc = Some(Llc::installed().next().ok_or("no llc is installed")?.path);
    choice.timeout = Duration::from_secs(600);
    let [small, large] =
        [STATEMENTS, 10 * STATEMENTS].map(|size| costs(folder.path(), size, &choice));
    println!(
        "| Pass | Instructions | Blocks | Seconds | MB | Ten times the size: time | Memory |\n|---|---|---|---|---|---|---|"
    );
    for ((pass, [size, blocks, seconds, memory]), (_, large)) in small?.into_iter().zip(large?) {
        let ratios = format!("{:.1}× | {:.1}×", large[2] / seconds, large[3] / memory);
        println!("| `{pass}` | {size} | {blocks} | {seconds:.2} | {memory:.0} | {ratios} |");
    }
    Ok(())
}

/// Branches, short loops and calls on a dozen variables that stay live throughout.
fn program(statements: usize) -> Result<String, Box<dyn Error>> {
    let mut text =
        String::from("long g(long); long f(long *p, double *q) { long v[12]; double d = *q;\n");
    (0..12).try_for_each(|n| writeln!(text, "v[{n}] = p[{n}];"))?;
    for n in 0..statements {
        let [a, b, c] = [n, n * 5 + 1, n * 7 + 3].map(|index| format!("v[{}]", index % 12));
        writeln!(text, "if ({a} > {b} + {n}) {{ {c} = g({a}) ^ {b}; d = d * {n}.5 + q[{n}]; }}")?;
        writeln!(
            text,
            "else do {{ long old = {a}; {a} = {b} + p[old]; {b} = old; }} while ({a} & 8);"
        )?;
    }
    (0..12).try_for_each(|n| writeln!(text, "p[{n}] = v[{n}];"))?;
    Ok(text + "return d; }\n")
}

type Costs = Vec<(Chain, [f64; 4])>;

fn costs(folder: &Path, statements: usize, choice: &TargetChoice) -> Result<Costs, Box<dyn Error>> {
    let [source, before, after] =
        ["large.c", "before.mir", "after.mir"].map(|name| folder.join(name));
    std::fs::write(&source, program(statements)?)?;
    let mut frontend = Frontend::default();
    frontend.flags.push("-O1".into());
    let pipeline =
        Pipeline::open(&Source::all_in(&source)?.ok_or("C is source")?[0], &frontend, choice)?;
    let mut all = Vec::new();
    for chain in choice.passes().into_iter().map(Chain::from) {
        let (module, mut verdicts) =
            pipeline.check(&pipeline.stages(&chain)[0], &Settings::default(), None)?;
        let (original, result) =
            (&module.functions[0], verdicts.remove(0).after.ok_or("llc failed")?);
        std::fs::write(&before, original.to_string())?;
        std::fs::write(&after, result.to_string())?;
        let output = Command::new(std::env::current_exe()?)
            .arg("--pair")
            .args([&before, &after])
            .output()?;
        let printed = String::from_utf8(output.stdout)?;
        let (seconds, memory) = printed
            .trim()
            .split_once(' ')
            .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let sizes = [original.instruction_count(), original.blocks.len()].map(|size| size as f64);
        all.push((chain, [sizes[0], sizes[1], seconds.parse()?, memory.parse()?]));
    }
    Ok(all)
}

/// Prints the least time of three runs, and the peak memory in megabytes.
fn measure(paths: &[String; 2]) {
    let run = |_| {
        let start = Instant::now();
        let [before, after] =
            paths.each_ref().map(|path| Case::read(path.as_ref()).expect("we wrote it").module);
        let judgement = judge(&before.functions[0], &after.functions[0], &Settings::default());
        assert_eq!(judgement.verdict, Verdict::Proved, "{}", judgement.reason);
        start.elapsed()
    };
    let seconds = (0..3).map(run).min().unwrap_or_default().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").expect("this runs on Linux");
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok()
    });
    println!("{seconds} {}", peak.expect("Linux reports the peak") / 1024.0);
}
