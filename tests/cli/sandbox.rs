//! A scratch folder to run the binary in, and the LLVM tools that a test may need.

use std::io::Write;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// Holds links to `corpus/` and `tests/`.
pub(crate) struct Sandbox(TempDir);

#[derive(Debug)]
pub(crate) struct Printed {
    pub(crate) out: String,
    pub(crate) errors: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for name in ["corpus", "tests"] {
            let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
            std::os::unix::fs::symlink(ours, sandbox.path(name)).unwrap();
        }
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `copyproof` with `arguments`, split as a shell would, and expects exit code `code`.
    #[track_caller]
    pub(crate) fn run(&self, code: i32, arguments: &str) -> Printed {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("copyproof");
        self.expect(code, command.args(shlex::split(arguments).unwrap()), arguments)
    }

    /// The same for a script, which has `copyproof` on its search path.
    #[track_caller]
    pub(crate) fn shell(&self, code: i32, script: &str) -> Printed {
        let folder = Path::new(env!("CARGO_BIN_EXE_copyproof")).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        self.expect(code, Command::new("sh").args(["-c", script]).env("PATH", path), script)
    }

    #[track_caller]
    fn expect(&self, code: i32, command: &mut Command, shown: &str) -> Printed {
        let output = command
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", self.path(".cache"))
            .output()
            .unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        let end: Vec<_> = out.lines().rev().take(40).collect();
        assert_eq!(output.status.code(), Some(code), "{shown}\n{errors}\nlast first: {end:#?}");
        Printed { out, errors }
    }

    /// The same in JSON. The summary comes last.
    #[track_caller]
    pub(crate) fn json(&self, code: i32, arguments: &str) -> (Vec<Value>, Value) {
        let printed = self.run(code, &format!("{arguments} --format json")).out;
        let mut lines: Vec<Value> =
            printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let summary = lines.pop().unwrap();
        assert_eq!(summary["type"], "summary");
        (lines, summary)
    }
}

/// A function with one block, whose lines `;` parts. They start on line 6.
pub(crate) fn function(name: &str, lines: &str) -> String {
    let body: String = lines.split(';').map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n")
}

/// Of all the versions of LLVM that we know.
pub(crate) fn installed_versions() -> impl Iterator<Item = u32> {
    copyproof_harness::mir::Dialect::VERSIONS.filter(|version| has_llc(*version))
}

pub(crate) fn has_llc(version: u32) -> bool {
    has_program(&format!("llc-{version}"))
}

/// Whether `name` is installed. If not, the test is skipped loudly, or fails in CI.
pub(crate) fn has_program(name: &str) -> bool {
    // csmith leaves a file wherever it runs.
    let folder = Sandbox::new();
    let found =
        std::process::Command::new(name).arg("--version").current_dir(folder.path("")).output();
    if found.is_err() {
        let is_required = std::env::var_os("COPYPROOF_REQUIRE_LLVM").is_some();
        assert!(!is_required, "{name} is not installed");
        // The test runner would swallow `eprintln!`.
        let test = std::thread::current().name().unwrap_or_default().to_string();
        let notice = format!("\n*** SKIPPED on {name}, which is not installed: {test}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    found.is_ok()
}
