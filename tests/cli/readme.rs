//! The README's examples do what it says.

use crate::sandbox::{Sandbox, has_llc};

/// Each `console` block is commands after `$ `, each with some of the lines that it prints.
#[test]
fn each_example_prints_the_lines_that_follow_it() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let blocks = include_str!("../../README.md").split("```console").skip(1);
    let examples =
        blocks.flat_map(|block| block.split("```").next().unwrap().split("\n$ ").skip(1));
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for example in examples {
        let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
        // Finding a bug is exit code 1.
        let printed = sandbox.shell(0, &format!("{command}\n[ $? -le 1 ]")).out;
        for line in expected.lines().filter(|line| line.trim() != "...") {
            assert!(printed.contains(line), "`{command}` doesn't print `{line}`:\n{printed}");
        }
        count += 1;
    }
    assert!(count >= 4);
}
