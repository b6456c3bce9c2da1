//! What ten times the size costs, for twelve shapes of function with a right and a wrong result each.

use anyhow::{Result, ensure};

use crate::clock::{COPYPROOF, run};

const SIZES: [usize; 2] = [400, 4000];

/// The least of so many runs counts.
const RUNS: usize = 3;

const LIVE: &str = "liveins: $x0, $x1, $x3";
const ARGUMENTS: &str =
    "bb.0:; liveins: $x0, $x1; %a:gpr64common = COPY $x0; %b:gpr64common = COPY $x1";
const RETURN: &str = "RET_ReallyLR implicit $x0";

/// The original has copies, and a result has forwarded them.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Original,
    Right,
    /// Its middle step reads another register.
    Wrong,
}

#[derive(Clone, Copy)]
struct Writer {
    side: Side,
    size: usize,
}

/// Gives the bodies of a file's functions, with `;` after each line.
type Shape = fn(Writer) -> Vec<String>;

const SHAPES: [(&str, Shape); 12] = [
    ("One block", |own| own.one_block(|_| "$x0 = EORXrs $x0, $x0, 71".into())),
    ("Multiplications", |own| own.one_block(|_| "$x0 = MADDXrrr $x0, $x0, $x1".into())),
    ("Loads and stores", |own| {
        own.one_block(|n| format!("STRXui $x0, $x1, {n}; $x0 = LDRXui $x3, {n}"))
    }),
    ("A line of blocks", |own| own.blocks(|_| String::new())),
    ("Diamonds", |own| own.blocks(|n| format!("TBZX $x0, {}, %bb.{}", 32 + n % 32, 2 * n + 2))),
    ("Rare branches", |own| {
        let compare = |n| format!("dead $xzr = SUBSXri $x0, {}, 0, implicit-def $nzcv", n + 7);
        own.blocks(|n| format!("{}; Bcc 1, %bb.{}, implicit $nzcv", compare(n), 2 * n + 2))
    }),
    ("Nested loops", Writer::nested_loops),
    ("Calls", Writer::calls),
    ("Many functions", |own| {
        (0..own.size).map(|n| format!("bb.0:; {LIVE}; {} {RETURN}", own.step(n))).collect()
    }),
    ("A wide PHI", Writer::wide_phi),
    ("Many live values", Writer::live_values),
    ("A shift register of PHIs", Writer::shift_register),
];

pub(crate) fn table() -> Result<()> {
    println!(
        "\n| Shape | Right | Ten times: time, memory | Wrong | Ten times: time, memory |\n{}|",
        "|---".repeat(5)
    );
    for (name, shape) in SHAPES {
        let cells = |side| -> Result<String> {
            let [small, large] = SIZES.map(|size| cost(shape, Writer { side, size }));
            let (small, [seconds, megabytes]) = (small?, large?);
            let (time, memory) = (seconds / small[0], megabytes / small[1]);
            Ok(format!("{seconds:.2} s, {megabytes:.0} MB | {time:.1}×, {memory:.1}×"))
        };
        println!("| {name} | {} | {} |", cells(Side::Right)?, cells(Side::Wrong)?);
    }
    Ok(())
}

/// The seconds and megabytes of `check`, as text or as JSON, whichever takes longer.
fn cost(shape: Shape, result: Writer) -> Result<[f64; 2]> {
    for (file, writer) in [("a.mir", Writer { side: Side::Original, ..result }), ("b.mir", result)]
    {
        let function = |(number, body): (usize, &String)| {
            let body = body.replace("; ", "\n  ");
            format!("---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  {body}\n...\n")
        };
        std::fs::write(file, shape(writer).iter().enumerate().map(function).collect::<String>())?;
    }
    // GNU time counts in hundredths of a second, so the small size runs several times in a row.
    let repeats = SIZES[1] / result.size;
    let mut worst = [0.0; 2];
    for format in ["text", "json"] {
        let mut best = [f64::MAX; 2];
        for _ in 0..RUNS {
            let check = format!(r#""$0" check a.mir b.mir --jobs 1 --format {format};"#);
            let cost = run("sh", &shlex::try_join(["-c", &check.repeat(repeats), COPYPROOF])?)?;
            ensure!(cost.is_success == (result.side == Side::Right), "{}", cost.printed[0]);
            best = [best[0].min(cost.seconds / repeats as f64), best[1].min(cost.megabytes)];
        }
        worst = [best[0].max(worst[0]), best[1].max(worst[1])];
    }
    Ok(worst)
}

impl Writer {
    fn each(self, part: impl Fn(usize) -> String) -> String {
        (0..self.size).map(part).collect()
    }

    /// The lines that step `n` starts with, and the register that it then reads for `right`.
    fn source(self, n: usize, [copy, right, wrong]: [&str; 3]) -> (String, String) {
        let class = if copy.starts_with('%') { ":gpr64common" } else { "" };
        match self.side {
            Side::Original => (format!("{copy}{class} = COPY {right}; "), copy.into()),
            Side::Wrong if n == self.size / 2 => (String::new(), wrong.into()),
            _ => (String::new(), right.into()),
        }
    }

    fn step(self, n: usize) -> String {
        let (copy, source) = self.source(n, ["$x2", "$x1", "$x3"]);
        format!("{copy}$x0 = ADDXrr $x0, {source};")
    }

    fn one_block(self, mix: impl Fn(usize) -> String) -> Vec<String> {
        let steps = self.each(|n| format!("{} {}; ", self.step(n), mix(n)));
        vec![format!("bb.0:; {LIVE}; {steps}{RETURN}")]
    }

    /// `guard` may skip its step.
    fn blocks(self, guard: impl Fn(usize) -> String) -> Vec<String> {
        let steps = self.each(|n| {
            let (step, next) = (self.step(n), 2 * n + 2);
            format!("{}; bb.{}:; {LIVE}; {step} bb.{next}:; {LIVE}; ", guard(n), next - 1)
        });
        vec![format!("bb.0:; {LIVE}; {steps}{RETURN}")]
    }

    fn nested_loops(self) -> Vec<String> {
        let size = self.size;
        let tops = self.each(|n| format!("bb.{}:; {LIVE}; {} ", n + 1, self.step(n)));
        let ends = self.each(|n| {
            format!("bb.{}:; {LIVE}; TBZX $x0, {}, %bb.{}; ", size + n + 1, 32 + n % 32, size - n)
        });
        vec![format!("bb.0:; {LIVE}; {tops}{ends}bb.{}:; {LIVE}; {RETURN}", 2 * size + 1)]
    }

    fn calls(self) -> Vec<String> {
        let call = "BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp, implicit $x0, \
            implicit $x1, implicit-def $x0";
        let calls = self.each(|n| {
            let (copy, source) = self.source(n, ["$x2", "$x19", "$x20"]);
            format!("{copy}$x1 = COPY {source}; {call}; ")
        });
        vec![format!("bb.0:; liveins: $x0, $x19, $x20, $lr; {calls}{RETURN}")]
    }

    fn wide_phi(self) -> Vec<String> {
        let join = self.size + 1;
        let ways = self.each(|n| {
            let (copy, source) = self.source(n, [&format!("%copy{n}"), "%b", "%a"]);
            let sum = format!("%sum{n}:gpr64common = ADDXri {source}, {n}, 0");
            let compare = format!("%test{n}:gpr64 = SUBSXri %a, {n}, 0, implicit-def $nzcv");
            let leave = match n + 1 == self.size {
                true => format!("B %bb.{join}"),
                false => format!("{compare}; Bcc 0, %bb.{join}, implicit $nzcv"),
            };
            format!("bb.{}:; {copy}{sum}; {leave}; ", n + 1)
        });
        let inputs = self.each(|n| format!(", %sum{n}, %bb.{}", n + 1));
        let phi = format!("%all:gpr64 = PHI{}", &inputs[1..]);
        vec![format!("{ARGUMENTS}; {ways}bb.{join}:; {phi}; $x0 = COPY %all; {RETURN}")]
    }

    /// Each is live across as many blocks.
    fn live_values(self) -> Vec<String> {
        let size = self.size;
        let values = self.each(|n| format!("%value{n}:gpr64common = ADDXri %a, {n}, 0; "));
        let blocks =
            self.each(|n| format!("TBZX %a, {}, %bb.{}; bb.{}:; ", 32 + n % 32, n + 2, n + 1));
        let sums = self.each(|n| {
            let (copy, source) =
                self.source(n, [&format!("%copy{n}"), &format!("%value{n}"), "%b"]);
            format!("{copy}%sum{}:gpr64common = ADDXrr %sum{n}, {source}; ", n + 1)
        });
        let end = format!("%sum0:gpr64common = COPY %a; {sums}$x0 = COPY %sum{size}; {RETURN}");
        vec![format!("{ARGUMENTS}; {values}{blocks}%c:gpr64 = COPY %a; bb.{}:; {end}", size + 1)]
    }

    /// One loop, in which each PHI takes the one before.
    fn shift_register(self) -> Vec<String> {
        let phis =
            self.each(|n| format!("%v{}:gpr64common = PHI %a, %bb.0, %v{n}, %bb.1; ", n + 1));
        let [last, other] = [self.size, self.size - 1].map(|n| format!("%v{n}"));
        let (copy, source) = self.source(self.size / 2, ["%copy", &last, &other]);
        let trip = format!("{copy}%v0:gpr64common = ADDXri {source}, 1, 0; TBZX %v0, 33, %bb.1");
        vec![format!("{ARGUMENTS}; bb.1:; {phis}{trip}; bb.2:; $x0 = COPY %v0; {RETURN}")]
    }
}
