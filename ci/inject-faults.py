#!/usr/bin/env python3
"""Measures how often `--pass pipeline` names the pass that has made a mistake.

    ci/inject-faults.py COUNT VERSION MODULE.ll...

Each trial takes one function out of a module, and has llc stop after a random pass. One operand of
that dump is changed. A script then stands in for llc, and goes on from the changed dump whenever it
is asked for a later one. COPYPROOF names the binary.
"""

import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

COPYPROOF = os.environ.get("COPYPROOF", str(Path(__file__).parent.parent / "target/release/copyproof"))
FLAGS = ["-O2", "-relocation-model=pic", "-simplify-mir"]

# Our names for the passes that llc calls something else.
OUR_NAMES = {"prologepilog": "prolog-epilog", "virtregrewriter": "greedy", "post-ra-pseudos": "postrapseudos"}

# Most instructions have no operand with a likely substitute.
ATTEMPTS = 20

# A pass of llc, and how many times it has run before.
Step = tuple[str, int]


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)


def steps_of(llc: str, module: Path) -> list[Step]:
    listing = run(llc, *FLAGS, "-debug-pass=Arguments", module, "-o", os.devnull).stderr
    names = re.findall(r" -(\S+)", listing)
    steps = [(name, names[:place].count(name)) for place, name in enumerate(names)]
    return steps[names.index("finalize-isel") + 1 :]


def with_wrong_operand(dump: str, dice: random.Random) -> str | None:
    """Has one instruction read another register that is near, or gives it another offset."""
    lines = dump.split("\n")
    start = next(place for place, line in enumerate(lines) if line.startswith("body:"))
    code = [
        place for place in range(start, len(lines)) if re.match(r"    (.* = )?([a-z-]+ )*[A-Z]", lines[place])
    ]
    code = [
        place for place in code if not re.search("DBG_|CFI_|ADJCALL|LIFETIME|INLINEASM|PHI", lines[place])
    ]
    if not code:
        return None
    place = dice.choice(code)
    line = lines[place]
    first, last = line.find(" = ") + 1, len(re.split(r"implicit| :: |debug-", line)[0])
    operands = [
        own for own in re.finditer(r"\$[wxdqs]\d+\b|%\d+\b|(?<=, )\d+\b", line) if first < own.start() < last
    ]
    if not operands:
        return None
    old = dice.choice(operands)
    if old[0].isdigit():
        others = [str(int(old[0]) + 1)] if re.search(r"(ADD|SUB)S?[WX]ri|(LD|ST)R\w+ui", line) else []
        others = others if old is next(own for own in operands if own[0].isdigit()) else []
    else:
        classes = dict(re.findall(r"(%\d+):(\w+)", dump))
        block = max(own for own in range(start, place) if lines[own].startswith("  bb."))
        near = re.findall(r"(\$[wxdqs]\d+|%\d+)\S* = ", "\n".join(lines[max(block, place - 6) : place]))
        others = [
            own
            for own in near
            if own != old[0] and classes.get(own, own[:2]) == classes.get(old[0], old[0][:2])
        ]
    if not others:
        return None
    lines[place] = line[: old.start()] + dice.choice(others) + line[old.end() :]
    # The mistake is in a value, and not in liveness flags.
    body = [re.sub(r"\b(killed|dead) (?!\$nzcv)", "", line) for line in lines[start:]]
    return "\n".join(lines[:start] + body)


def bare(dump: str) -> list[str]:
    return re.sub(r"\b(killed|dead|renamable) ", "", dump).split("\n")


def stand_in(llc: str, mutant: Path, steps: list[Step]) -> str:
    """The script for a mistake after the first of these steps."""
    stops = [f"-stop-after={name},{instance}" for name, instance in steps]
    resume = shlex.join([llc, *FLAGS, str(mutant), "-o", "-"])
    return f"""#!/bin/sh
case "$*" in *-verify-machineinstrs*) verify=-verify-machineinstrs ;; *) verify= ;; esac
for word; do
    case $word in
    {stops[0]}) exec {resume} -run-pass=none $verify ;;
    {"|".join(stops[1:])}) exec {resume} {stops[0].replace("stop", "start")} "$word" $verify ;;
    esac
done
exec {llc} "$@"
"""


def trial(
    version: str, functions: list[tuple[Path, str]], known: str, dice: random.Random, folder: Path
) -> str | None:
    """What came of one mistake, or None if none could be made."""
    llc, alone, mutant, script = f"llc-{version}", folder / "alone.ll", folder / "mutant.mir", folder / "llc"
    module, function = dice.choice(functions)
    run(f"llvm-extract-{version}", "-S", f"--func={function}", module, "-o", alone).check_returncode()
    steps = steps_of(llc, alone)
    fitting = [
        own for own in steps[:-1] if own[0] != "greedy" and OUR_NAMES.get(own[0], own[0]) in known.split()
    ]
    name, instance = step = dice.choice(fitting)
    dump = run(llc, *FLAGS, f"-stop-after={name},{instance}", alone, "-o", "-").stdout
    text = next(filter(None, (with_wrong_operand(dump, dice) for _ in range(ATTEMPTS))), None)
    if text is None:
        return None
    mutant.write_text(text)
    if run(llc, *FLAGS, f"-start-after={name},{instance}", mutant, "-o", os.devnull).returncode != 0:
        return None
    script.write_text(stand_in(llc, mutant, steps[steps.index(step) :]))
    script.chmod(0o755)
    checked = run(COPYPROOF, "check", alone, "--pass", "pipeline", "--llc", script, "--format", "json")
    line = json.loads(checked.stdout.splitlines()[0])
    if line["verdict"] == "proved":
        edits = [(old, new) for old, new in zip(bare(dump), bare(text), strict=True) if old != new]
        print(f"{module}: {function} after {name}: proved: {edits}", file=sys.stderr)
        return "`proved`"
    if line["stage"] != OUR_NAMES.get(name, name):
        print(
            f"{module}: {function} after {name}: {line['verdict']} in {line['stage']}: {line['reason']}",
            file=sys.stderr,
        )
        return "Another pass is named"
    return f"The right pass is named, as `{line['verdict']}`"


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    count, version, modules = int(sys.argv[1]), sys.argv[2], [Path(own) for own in sys.argv[3:]]
    known, dice = run(COPYPROOF, "passes").stdout, random.Random(1)
    functions = [
        (own, name)
        for own in modules
        for name in re.findall(r"^define .*?@([\w.]+)\(", own.read_text(), re.M)
    ]
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        while outcomes.total() < count:
            outcomes.update(filter(None, [trial(version, functions, known, dice, Path(folder))]))
    print("| Outcome | Functions |\n|---|---|")
    for outcome, number in sorted(outcomes.items()):
        print(f"| {outcome} | {number} |")


if __name__ == "__main__":
    main()
