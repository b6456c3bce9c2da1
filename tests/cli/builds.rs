//! Real builds, as they are: compilation databases, objects, and debug information.

use serde_json::json;

use crate::background::write_script;
use crate::sandbox::{Sandbox, has_llc};

const CHECK: &str = "--pass machine-cp --llc llc-22";

fn database(sandbox: &Sandbox, commands: &[(&str, &str)]) {
    let entries = commands
        .iter()
        .map(|(file, command)| json!({"directory": ".", "file": file, "command": command}));
    sandbox.write("compile_commands.json", json!(entries.collect::<Vec<_>>()).to_string());
}

#[test]
fn no_spelling_in_a_database_loads_a_plugin_or_writes_a_file() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int f(int a) { return a; }").write("more", "-fplugin=x.so -MF precious");
    for flags in [
        "-iprefix -D -fplugin=x.so",
        "-iprefix -D -MFprecious -MD",
        "@more -MD",
        "-Wp,-MD,precious",
        "-mllvm -info-output-file=precious -mllvm -time-passes",
        "-Xclang -dependency-file -Xclang precious -Xclang -MT -Xclang a",
    ] {
        database(&sandbox, &[("a.c", &format!("cc {flags} -c a.c"))]);
        // clang would fail to load the plugin, which doesn't exist.
        sandbox.write("precious", "mine").run(0, &format!("check compile_commands.json {CHECK}"));
        assert_eq!(sandbox.read("precious"), "mine", "{flags}");
    }
}

#[test]
fn each_flag_of_a_database_takes_effect_or_gets_a_note() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int f(int a) { return a + A + B + C + D; }").write("flags", "-DA=1");
    sandbox
        .write("c.h", "#define C 3")
        .write("pch.h", "#define D 4")
        .write("pch.h.pch", "for another compiler")
        .write("pch.h.c", "");
    let foreign = "-fcf-protection=full -mfpmath=sse -m32 -mabi=ms";
    let command = format!(
        "cc {foreign} @flags -Wp,-DB=2 -Xclang -include -Xclang c.h -Xclang -include-pch -Xclang pch.h.pch -mllvm -enable-misched=false -c a.c"
    );
    let header = "cc -Winvalid-pch -fpch-instantiate-templates -Xclang -emit-pch -Xclang -include -Xclang pch.h -x c-header -o pch.h.pch -c pch.h.c";
    database(&sandbox, &[("pch.h.c", header), ("a.c", &command)]);
    let printed = sandbox.run(0, &format!("check compile_commands.json {CHECK}"));
    foreign
        .split(' ')
        .for_each(|flag| assert!(printed.errors.contains(flag), "{flag}: {printed:?}"));
    assert!(!printed.errors.contains("misched"), "{printed:?}");
}

#[test]
fn a_file_is_known_by_its_contents_or_its_extension_in_any_case() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    for name in ["a.c", "B.Cpp", "c.rs"] {
        sandbox.write(name, "int f(int a) { return a; }");
    }
    sandbox.shell(0, "clang-22 --target=aarch64-linux-gnu -O2 -flto -c a.c && clang-22 --target=aarch64-linux-gnu -O2 -S -emit-llvm a.c -o A.LL");
    ["a.o", "A.LL", "B.Cpp"]
        .iter()
        .for_each(|name| _ = sandbox.run(0, &format!("check {name} {CHECK}")));
    assert!(sandbox.run(2, &format!("check c.rs {CHECK}")).errors.contains("rustc --target"));
}

#[test]
fn warnings_about_debug_values_are_summed_up_by_variable() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "long f(long first, long second) { return first + second; }");
    write_script(&sandbox, "pass", r"sed 's/DBG_VALUE $x[01],/DBG_VALUE $x5,/'");
    let check = "check a.c --cflags=-g --clang clang-22 --pass machine-cp --exec ./pass";
    let summed = sandbox.run(0, check).out;
    assert!(
        summed.contains("their variables' values (`first`, `second`)")
            && !summed.contains("DBG_VALUE"),
        "{summed}"
    );
    assert!(
        sandbox
            .run(0, &format!("{check} --all-warnings"))
            .out
            .contains("`second`: in the result, $x5")
    );
}

#[test]
fn a_campaign_s_cases_replay_whatever_flags_it_had() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, from) =
        (Sandbox::new(), "--from corpus/machine-cp/post-index-by-zero-register.mir");
    sandbox.run(1, &format!("fuzz {CHECK} {from} --count 1 --llc-arg=-function-sections --llc-arg=-aarch64-enable-copyelim=false --out out"));
    assert_eq!(sandbox.json(0, "replay out").1["verdicts"], json!({"miscompiled": 1}));
}
