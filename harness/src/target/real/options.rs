//! Chooses the options of a recorded compiler command that our clang gets.
//!
//! The command is data from anywhere, and clang has options that load code and write files. So only known
//! options are passed on, each in a spelling that holds its value. None of them can take the next word
//! for its value, and so no word is read in one way here and in another by clang.

use std::collections::VecDeque;
use std::path::Path;

use super::dumper::is_aarch64;
use crate::files::read_text;
use crate::target::is_harmless;

/// One option with its value. Only `-Xclang` and `-mllvm` have a second word.
pub(super) type ClangOption = Vec<String>;

/// How deep response files may nest.
const MOST_RESPONSE_FILES: usize = 16;

/// What an option's value is.
#[derive(Clone, Copy)]
enum Value {
    /// It is made absolute, so that it can't continue the option's name.
    Path,
    Text,
}

/// Options whose value is joined or in the next word, and how we spell them. Of two that start alike, the
/// longer comes first.
const WITH_VALUE: [(&str, &str, Value); 17] = [
    ("-I", "-I", Value::Path),
    ("-F", "-F", Value::Path),
    ("-D", "-D", Value::Text),
    ("-U", "-U", Value::Text),
    ("-isystem-after", "-idirafter", Value::Path),
    ("-isystem", "-isystem", Value::Path),
    ("-iquote", "-iquote", Value::Path),
    ("-idirafter", "-idirafter", Value::Path),
    ("-isysroot", "-isysroot", Value::Path),
    ("-imacros", "--imacros=", Value::Text),
    ("-iprefix", "--include-prefix=", Value::Text),
    ("-iwithprefixbefore", "--include-with-prefix-before=", Value::Text),
    ("-iwithprefix", "--include-with-prefix=", Value::Text),
    ("--sysroot=", "--sysroot=", Value::Path),
    ("--sysroot", "--sysroot=", Value::Path),
    ("--std=", "-std=", Value::Text),
    ("--std", "-std=", Value::Text),
];

/// Options without a value that shape the code. Each of `-f` and `-m` also stands for its `no-` form.
const SWITCHES: &str = "-ansi -nostdinc -nostdinc++ -nostdlibinc -pthread -trigraphs -undef \
    -fPIC -fPIE -fpic -fpie -faligned-new -fasm -fassociative-math -fasynchronous-unwind-tables -fblocks \
    -fbuiltin -fchar8_t -fcommon -fcoroutines -fcxx-exceptions -fdata-sections -fdeclspec \
    -fdelete-null-pointer-checks -fdirect-access-external-data -fdollars-in-identifiers -felide-constructors \
    -femulated-tls -fexceptions -ffast-math -ffinite-loops -ffinite-math-only -ffreestanding -ffunction-sections \
    -fglobal-isel -fgnu-keywords -fgnu89-inline -fhonor-infinities -fhonor-nans -finline -finline-functions \
    -fjump-tables -flax-vector-conversions -fmath-errno -fmerge-all-constants -fms-extensions \
    -fomit-frame-pointer -fopenmp -fopenmp-simd -foperator-names -foptimize-sibling-calls -fpermissive -fplt \
    -freciprocal-math -frounding-math -frtti -fsemantic-interposition -fshort-enums -fshort-wchar -fsigned-char \
    -fsigned-zeros -fsized-deallocation -fslp-vectorize -fstack-clash-protection -fstack-protector \
    -fstack-protector-all -fstack-protector-strong -fstrict-aliasing -fstrict-enums -fstrict-overflow \
    -fthreadsafe-statics -ftrapping-math -ftrapv -ftree-vectorize -funroll-loops -funsafe-math-optimizations \
    -funsigned-char -funwind-tables -fuse-cxa-atexit -fvectorize -fvisibility-inlines-hidden -fwrapv \
    -fzero-initialized-in-bss -mbig-endian -mfix-cortex-a53-835769 -mgeneral-regs-only -mimplicit-float \
    -mlittle-endian -momit-leaf-frame-pointer -moutline -moutline-atomics -mred-zone -mspeculative-load-hardening \
    -mstrict-align -munaligned-access";

/// Options that go on with a word or a number, which never names a file.
const SETTINGS: &str = "-O -std= -stdlib= -fconstexpr-depth= -fconstexpr-steps= -fdenormal-fp-math= -ffixed-x \
    -ffp-contract= -ffp-exception-behavior= -ffp-model= -flax-vector-conversions= -fno-builtin- \
    -fpatchable-function-entry= -fsanitize= -fno-sanitize= -fstrict-flex-arrays= -ftemplate-depth= -ftls-model= \
    -ftrivial-auto-var-init= -fvisibility= -fzero-call-used-regs= -mabi= -march= -mbranch-protection= -mcmodel= \
    -mcpu= -mharden-sls= -msign-return-address= -msve-vector-bits= -mtune=";

/// How the options start that change no code, or that say what to make of it. Leaving them out needs no note.
const IDLE: &str = "-W -w -M -L -l -c -S -o -pipe -pedantic -shared -static -rdynamic -Qunused -fdiagnostics \
    -fno-diagnostics -fcolor -fno-color -fansi-escape -fmessage-length -ferror-limit -fmax-errors -flto -fno-lto \
    -ffat-lto -fuse-ld -fdebug-prefix-map -ffile-prefix-map -fmacro-prefix-map -fpch- -fno-pch- -emit-pch";

/// Options that we don't pass on, and whose value is the next word.
const SKIPPED_WITH_VALUE: &str = "-o -MF -MT -MQ -MJ -L -l -B -T -u -z -arch -Xassembler -Xlinker -Xanalyzer \
    --param -load -plugin -add-plugin -iframework -ivfsoverlay -serialize-diagnostics --config";

/// What is made of one command.
#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub(super) kept: Vec<ClangOption>,
    /// Those that may have shaped the code.
    pub(super) dropped: Vec<String>,
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "+,-._".contains(c))
}

impl Options {
    /// `command` starts with the compiler, and runs in `folder`, which is absolute.
    pub(super) fn of(command: Vec<String>, folder: &Path) -> Self {
        let mut options = Self::default();
        let mut programs = command.iter().take_while(|word| !word.starts_with(['-', '@']));
        if programs.any(|word| word.contains("++")) {
            options.keep(["--driver-mode=g++"]);
        }
        let mut words = options.unwrapped(command.into_iter().skip(1).collect(), folder);
        while let Some(word) = words.pop_front() {
            options.read(word, &mut words, folder);
        }
        options
    }

    /// The words, with those of response files, and without what only hands one on to a part of clang.
    fn unwrapped(&mut self, mut words: VecDeque<String>, folder: &Path) -> VecDeque<String> {
        let (mut all, mut files) = (VecDeque::new(), 0);
        while let Some(word) = words.pop_front() {
            if let Some(name) = word.strip_prefix('@') {
                files += 1;
                let path = Some(folder.join(name))
                    .filter(|own| own.is_file() && files <= MOST_RESPONSE_FILES);
                match path.and_then(|own| shlex::split(&read_text(&own).ok()?)) {
                    Some(inner) => inner.into_iter().rev().for_each(|own| words.push_front(own)),
                    None => self.dropped.push(word),
                }
            } else if let Some(list) = word.strip_prefix("-Wp,") {
                all.extend(list.split(',').map(String::from));
            } else if word != "-Xclang" && word != "-Xpreprocessor" {
                all.push_back(word.strip_prefix("-Xclang=").map_or(word.clone(), String::from));
            }
        }
        all
    }

    fn keep<const N: usize>(&mut self, words: [&str; N]) {
        self.kept.push(words.map(String::from).into());
    }

    fn read(&mut self, word: String, rest: &mut VecDeque<String>, folder: &Path) {
        let mut value_of = |name: &str| {
            let joined = word.strip_prefix(name)?;
            Some(if joined.is_empty() {
                rest.pop_front().unwrap_or_default()
            } else {
                joined.into()
            })
        };
        let positive = word.replacen("-fno-", "-f", 1).replacen("-mno-", "-m", 1);
        let is_setting = |name: &str| word.strip_prefix(name).is_some_and(is_plain);
        if !word.starts_with('-') {
            // A source or an object.
        } else if has(SWITCHES, &positive) || SETTINGS.split(' ').any(is_setting) {
            self.keep([&word]);
        } else if let Some(level) = word.strip_prefix("-g").filter(|own| is_debug_level(own)) {
            self.keep([if level == "0" { "-g0" } else { "-g" }]);
        } else if let Some(file) = value_of("-include-pch") {
            // It is for another processor or compiler, but the header that it was made from may lie beside it.
            match folder.join(&file).with_extension("") {
                header if header.is_file() => self.include(&header.to_string_lossy(), folder),
                _ => self.dropped.push(format!("-include-pch {file}")),
            }
        } else if let Some(file) = value_of("-include").or_else(|| value_of("--include=")) {
            self.include(&file, folder);
        } else if let Some(triple) = value_of("--target=").or_else(|| value_of("-target")) {
            if is_aarch64(&triple) && is_plain(&triple) {
                self.keep([&format!("--target={triple}")]);
            }
        } else if let Some(flag) = value_of("-mllvm=").or_else(|| value_of("-mllvm")) {
            match is_harmless(&flag) {
                true => self.keep(["-mllvm", &flag]),
                false => self.dropped.push(format!("-mllvm {flag}")),
            }
        } else if let Some(language) = value_of("-x") {
            // A header that is to be precompiled is source like any other.
            match language.trim_end_matches("-header") {
                own @ ("c" | "c++") => self.keep([&format!("--language={own}")]),
                _ => self.dropped.push(format!("-x {language}")),
            }
        } else if let Some((ours, kind, value)) =
            WITH_VALUE.iter().find_map(|(name, ours, kind)| Some((ours, kind, value_of(name)?)))
        {
            match kind {
                _ if value.is_empty() || value == "-" => self.dropped.push(word),
                Value::Path if !value.starts_with('=') => {
                    self.keep([&format!("{ours}{}", folder.join(value).display())])
                }
                _ => self.keep([&format!("{ours}{value}")]),
            }
        } else {
            let value = has(SKIPPED_WITH_VALUE, &word).then(|| rest.pop_front()).flatten();
            let is_idle = |start: &str| word == start || start.len() > 2 && word.starts_with(start);
            let is_family =
                ["-W", "-M", "-L", "-l", "-o"].iter().any(|start| word.starts_with(start));
            if !IDLE.split(' ').any(is_idle) && (!is_family || word == "-load") {
                self.dropped.push([word].into_iter().chain(value).collect::<Vec<_>>().join(" "));
            }
        }
    }

    /// The driver would look for a precompiled form of `file`, so the compiler proper is told.
    fn include(&mut self, file: &str, folder: &Path) {
        let option = match folder.join(file) {
            path if path.is_file() => vec!["-Xclang".into(), format!("-include{}", path.display())],
            _ => vec![format!("--include={file}")],
        };
        if !self.kept.contains(&option) {
            self.kept.push(option);
        }
    }
}

/// What follows `-g`, in the options that only say how much debug information there is and in which form.
fn is_debug_level(text: &str) -> bool {
    let kind = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
    ["", "gdb", "lldb", "dwarf", "line-tables-only", "split-dwarf", "z"].contains(&kind)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn options(command: &str) -> Options {
        Options::of(shlex::split(command).unwrap(), "/work".as_ref())
    }

    #[test]
    fn only_known_options_are_kept_and_each_holds_its_value() {
        let all = options(
            "ccache g++ -I inc -DA=1 -o a.o -MD -MF a.d -Xclang -load -Xclang x.so -fplugin=x.so -Wall \
             -target x86_64-linux-gnu -O3 @more -c a.c -Wp,-UB,-MD,a.d -iprefix -D -m32 -mllvm -o=x -D",
        );
        let kept =
            ["--driver-mode=g++", "-I/work/inc", "-DA=1", "-O3", "-UB", "--include-prefix=-D"];
        assert_eq!(all.kept.concat(), kept);
        assert_eq!(
            all.dropped,
            ["@more", "-load x.so", "-fplugin=x.so", "-m32", "-mllvm -o=x", "-D"]
        );
    }

    /// Whatever stands before it, clang must take `-DLAST` for an option and the plugin for none.
    #[test]
    fn clang_reads_each_kept_option_as_one() {
        let names =
            WITH_VALUE.iter().map(|own| own.0).chain(["-include", "-x", "-mllvm", "-target"]);
        let values = ["-D", "-fplugin=x.so", "@x", "-after", "before", "=", "''"];
        let pairs =
            names.flat_map(|name| values.map(|value| format!("{name} {value} {name}{value}")));
        let settings = SETTINGS.split(' ').map(|name| format!("{name}1"));
        let all: Vec<_> = pairs.chain(settings).chain([SWITCHES.into()]).collect();
        let kept = options(&format!("cc {}", all.join(" "))).kept;
        let marked =
            (0..).zip(&kept).flat_map(|(n, own)| [own.clone(), vec![format!("-DLAST{n}=1")]]);
        // With these, clang lists each word that it has taken for an input or an option that it doesn't use.
        let mut command = Command::new("clang-22");
        command
            .args(["--target=aarch64-linux-gnu", "-###", "-E", "-xc", "/dev/null"])
            .args(marked.flatten());
        let Ok(output) = command.output() else {
            return assert!(
                std::env::var_os("COPYPROOF_REQUIRE_LLVM").is_none(),
                "clang-22 is missing"
            );
        };
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!said.contains("\"-load\"") && !said.contains("no such file"), "{said}");
        for (number, option) in kept.iter().enumerate() {
            assert!(said.contains(&format!("\"-D\" \"LAST{number}=1\"")), "{option:?}\n{said}");
        }
    }
}
