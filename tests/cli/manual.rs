//! The commands in the README and the manual do what they say.

use std::path::Path;

use crate::sandbox::{Sandbox, has_llc};

/// How the commands start that don't run here, with what runs them instead.
const ELSEWHERE: [(&str, &str); 7] = [
    ("make ", ".ci/run and ci/commands"),
    ("cargo ", "ci/commands"),
    ("ci/setup ", "ci/commands and the workflows"),
    ("ci/nightly ", "nightly.rs, with a shorter time"),
    ("copyproof/ci/nightly ", "the same"),
    ("CPUS=", "nightly.rs, on a cluster of its own"),
    ("cmake ", "the user, in LLVM's tree"),
];

/// Makes the files that the manual takes the user to have.
const USER_S_FILES: &str = r#"
    echo 'long f(long a, long b) { return a ? b : a * b; }' | tee file.c >file.cpp
    clang-22 --target=aarch64-linux-gnu -O2 -S -emit-llvm file.c -o mine.ll
    tee reported.ll <tests/miscompiled/truncated-branch.ll >module.ll
    mkdir -p build path/to/your .local/share/bash-completion/completions
    ln -s "$(command -v llc-22)" path/to/your/llc
    echo "[{\"directory\": \"$PWD\", \"file\": \"file.c\", \"command\": \"cc -O2 -c file.c\"}]" \
        >build/compile_commands.json
    for n in 1 2 3; do copyproof fuzz --count 60 --seed 1 --shard $n/3 --out shard-$n; done
"#;

fn blocks<'t>(text: &'t str, language: &str) -> Vec<&'t str> {
    let starts = text.split(&format!("```{language}\n")).skip(1).collect::<Vec<_>>();
    starts.into_iter().filter_map(|rest| rest.split("```").next()).collect()
}

/// Each `console` block is commands after `$ `, each with some of the lines that it prints.
#[test]
fn each_example_in_the_readme_prints_the_lines_that_follow_it() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let all = format!("\n{}", blocks(include_str!("../../README.md"), "console").concat());
    let (sandbox, examples) = (Sandbox::new(), all.split("\n$ ").skip(1));
    assert!(examples.clone().count() >= 4);
    for example in examples {
        let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
        // Finding a bug is exit code 1.
        let printed = sandbox.shell(0, &format!("{command}\n[ $? -le 1 ]")).out;
        for line in expected.lines().filter(|line| line.trim() != "...") {
            assert!(printed.contains(line), "`{command}` doesn't print `{line}`:\n{printed}");
        }
    }
}

#[test]
fn each_command_in_the_manual_runs() {
    if ![16, 19, 22].into_iter().all(has_llc) {
        return;
    }
    let (sandbox, mut count) = (Sandbox::new(), 0);
    sandbox.shell(0, &format!("set -e{USER_S_FILES}"));
    for page in Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").read_dir().unwrap() {
        let text = std::fs::read_to_string(page.unwrap().path()).unwrap().replace("\\\n", "");
        let commands = blocks(&text, "sh").into_iter().flat_map(str::lines);
        for command in
            commands.filter(|own| ELSEWHERE.iter().all(|(start, _)| !own.starts_with(start)))
        {
            // A campaign is interrupted, as its user might.
            let limit = if command.contains(" fuzz ") { "timeout -s INT 6" } else { "" };
            let script = format!("export HOME=$PWD\n{limit} {command}\n[ $? -le 1 -o $? -eq 124 ]");
            let errors = sandbox.shell(0, &script).errors;
            assert!(!errors.contains("error"), "{command}\n{errors}");
            count += 1;
        }
    }
    assert!(count >= 10);
}
