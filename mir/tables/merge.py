"""Replaces what a table says of one LLVM version with the output of dump.cpp.

Usage: merge.py TABLE < DUMP. mir/src/tables.rs describes the table's format.
"""

import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

KINDS = ["class", "subclass", "number", "mask", "index", "register", "opcode"]


class Fact(NamedTuple):
    kind: str
    name: str
    detail: str


def read_versions(text: str) -> set[int]:
    """`13-15,17` stands for 13, 14, 15 and 17."""
    runs = [[int(end) for end in run.split("-")] for run in text.split(",")]
    return {version for run in runs for version in range(run[0], run[-1] + 1)}


def show_versions(versions: Iterable[int]) -> str:
    by_run = groupby(enumerate(sorted(versions)), lambda pair: pair[1] - pair[0])
    runs = [[version for _, version in run] for _, run in by_run]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def read_table(text: str) -> defaultdict[Fact, set[int]]:
    table: defaultdict[Fact, set[int]] = defaultdict(set)
    for group in re.split(r"\n(?=\S)", text)[1:]:
        head, names = group.split("\n", 1)
        kind, versions, *detail = head.split(" ")
        for name in names.split():
            table[Fact(kind, name, " ".join(detail))] = read_versions(versions)
    return table


def read_dump(lines: list[str]) -> Iterator[Fact]:
    rows = [line.split() for line in lines]
    classes = {name: members for kind, name, *members in rows if kind == "class"}
    for number, (name, members) in enumerate(classes.items()):
        # TableGen makes up names such as A_with_SUB_in_B and A_and_B, for subsets of A.
        parent = re.split("_with_|_and_", name)[0]
        if parent == name:
            yield Fact("class", name.lower(), " ".join(members))
            yield Fact("number", name, str(number))
        else:
            subset = sum(1 << classes[parent].index(member) for member in members)
            yield Fact("subclass", name.lower(), f"{parent.lower()} {subset:x}")
    for kind, name, *detail in rows:
        is_tuple = kind == "register" and "_" in name.removesuffix("_hi")
        if kind != "class" and not is_tuple:
            yield Fact(kind, name, " ".join(detail))


def show_table(table: dict[Fact, set[int]]) -> str:
    groups: defaultdict[tuple[int, str, str], list[str]] = defaultdict(list)
    for fact, versions in table.items():
        if versions:
            groups[KINDS.index(fact.kind), fact.detail, show_versions(versions)].append(fact.name)
    lines = ["# Written by mir/tables/regenerate."]
    for (kind, detail, shown), names in sorted(groups.items()):
        lines.append(f"{KINDS[kind]} {shown} {detail}".rstrip())
        wrapped = textwrap.wrap(" ".join(sorted(names)), 99, break_long_words=False)
        lines.extend(f" {line}" for line in wrapped)
    return "\n".join(lines) + "\n"


def main() -> None:
    path = Path(sys.argv[1])
    first, *lines = sys.stdin.read().splitlines()
    version, table = int(first), read_table(path.read_text())
    for versions in table.values():
        versions.discard(version)
    for fact in read_dump(lines):
        table[fact].add(version)
    path.write_text(show_table(table))


if __name__ == "__main__":
    main()
