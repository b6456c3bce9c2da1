#!/usr/bin/env python3
"""Prints Rust that compiles only as long as today's public API is still there.

    ci/pin-api.py [CHECKOUT] >tests/released/api.rs

Run it for each release. Every public item is named with its type, each exhaustive type is taken
apart whole, and each trait that a type has is asked for.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CRATES = ["mir", "passes", "generate", "oracle", "harness"]
AUTO_TRAITS = {"Send", "Sync"}
# Traits that no user can name, or that come with another.
UNNAMEABLE = {"StructuralPartialEq", "TrivialClone", "Deserialize"}


def documents(checkout: Path) -> list[Json]:
    """What rustdoc knows of each crate."""
    flags = {"RUSTDOCFLAGS": "-Zunstable-options --output-format json", "RUSTC_BOOTSTRAP": "1"}
    packages = [f"--package=copyproof-{crate}" for crate in CRATES]
    command = ["cargo", "doc", "--no-deps", "--quiet", *packages]
    subprocess.run(command, cwd=checkout, env=os.environ | flags, check=True)
    return [json.loads((checkout / f"target/doc/copyproof_{c}.json").read_text()) for c in CRATES]


def kind_of(tagged: Json) -> tuple[str, Any]:
    return next(iter(tagged.items()))


def is_open(item: Json) -> bool:
    return "non_exhaustive" in str(item["attrs"])


class Crate:
    """One crate's items. `public` maps where any of ours is defined to how users name it."""

    def __init__(self, document: Json, public: dict[str, str]) -> None:
        self.document, self.public, self.own = document, public, ""
        root = self.item(document["root"])
        self.items = list(self.walk(root, root["name"]))
        for path, item in self.items:
            public.setdefault(self.definition(item["id"]), path)

    def item(self, number: int) -> Json:
        found: Json = self.document["index"][str(number)]
        return found

    def definition(self, number: int) -> str:
        return "::".join(self.document["paths"][str(number)]["path"])

    def walk(self, module: Json, prefix: str) -> Iterator[tuple[str, Json]]:
        for item in map(self.item, module["inner"]["module"]["items"]):
            name, use = item["name"], item["inner"].get("use")
            if use and str(use["id"]) not in self.document["index"]:
                continue
            if use:
                name, item = use["name"], self.item(use["id"])
            if "module" in item["inner"]:
                yield from self.walk(item, prefix if use and use["is_glob"] else f"{prefix}::{name}")
            elif item["crate_id"] == 0:
                yield f"{prefix}::{name}", item

    def path(self, path: Json) -> str:
        parts = self.definition(path["id"]).split("::")
        is_std = parts[0] in ("core", "alloc", "std")
        foreign = ["std", parts[1], parts[-1]] if is_std else [parts[0], parts[-1]]
        name = self.public.get("::".join(parts), "::".join(foreign))
        if not path["args"]:
            return name
        kind, args = kind_of(path["args"])
        if kind == "parenthesized":
            return f"{name}({self.types(args['inputs'])}){self.output(args)}"
        given = [arg.get("lifetime") or self.type(arg["type"]) for arg in args["args"]]
        for each in args["constraints"]:
            given.append(f"{each['name']} = {self.type(each['binding']['equality']['type'])}")
        return f"{name}<{', '.join(given)}>"

    def types(self, types: list[Json]) -> str:
        return "".join(f"{self.type(each)}, " for each in types)

    def output(self, signature: Json) -> str:
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def bound(self, bound: Json) -> str:
        kind, inner = kind_of(bound)
        if kind == "use":
            return f"use<{', '.join(kind_of(each)[1] for each in inner)}>"
        return self.path(inner["trait"]) if kind == "trait_bound" else str(inner)

    def type(self, given: Json) -> str:
        kind, inner = kind_of(given)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "generic" | "primitive":
                return self.own if inner == "Self" else str(inner)
            case "tuple":
                return f"({self.types(inner)})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                lead = f"&{inner['lifetime'] or ''} {'mut ' * inner['is_mutable']}"
                return lead + self.type(inner["type"])
            case "impl_trait":
                return "impl " + " + ".join(map(self.bound, inner))
            case "dyn_trait":
                return "dyn " + " + ".join(self.path(each["trait"]) for each in inner["traits"])
        raise SystemExit(f"error: a type of the kind {kind} can't be printed")

    def parameters(self, *generics: Json) -> str:
        named = [each for one in generics for each in one["params"] if " " not in each["name"]]
        bounds = (each["kind"].get("type", {}).get("bounds", []) for each in named)
        listed = (f"{p['name']}: {' + '.join(map(self.bound, b))}" for p, b in zip(named, bounds))
        return f"<{', '.join(listed)}>"

    def function(self, path: str, function: Json, *outer: Json) -> str:
        inputs = function["sig"]["inputs"]
        declared = [f"a{n}: {self.type(each[1])}" for n, each in enumerate(inputs)]
        generics = self.parameters(*outer, function["generics"])
        # Where the result borrows from `self`, a plain function has to say so.
        if inputs and inputs[0][0] == "self" and declared[0].startswith("a0: & "):
            declared[0] = declared[0].replace("& ", "&'own ", 1)
            output = self.output(function["sig"]).replace("& ", "&'own ").replace("'_", "'own")
            generics = generics.replace("<", "<'own, ", 1)
        else:
            output = self.output(function["sig"])
        call = f"{path}({', '.join(f'a{n}' for n in range(len(inputs)))})"
        const = "const " * function["header"]["is_const"]
        return f"{const}fn {{}}{generics}({', '.join(declared)}){output} {{ {call} }}"

    def pattern(self, path: str, item: Json, shape: str | Json) -> tuple[str, str]:
        """A pattern for a struct or a variant, and statements that check its fields' types."""
        kind, inner = ("plain", {"fields": []}) if isinstance(shape, str) else kind_of(shape)
        numbers = inner if kind == "tuple" else inner["fields"]
        fields = [self.item(number) for number in numbers if number is not None]
        is_whole = None not in numbers and (kind == "tuple" or not inner.get("has_stripped_fields"))
        listed = "".join(f"{field['name']}: f{n}, " for n, field in enumerate(fields))
        types = (self.type(field["inner"]["struct_field"]) for field in fields)
        checks = "".join(f"let _: {each} = f{n};" for n, each in enumerate(types))
        return f"{path} {{ {listed}{'' if is_whole and not is_open(item) else '..'} }}", checks

    def data(self, path: str, item: Json) -> Iterator[str]:
        kind, inner = kind_of(item["inner"])
        lifetimes = [each["name"] for each in inner["generics"]["params"]]
        self.own = f"{path}<{', '.join(lifetimes)}>"
        variants = [self.item(number) for number in inner.get("variants", [])]
        shapes = [each["inner"]["variant"]["kind"] for each in variants]
        arms = [self.pattern(f"{path}::{v['name']}", v, s) for v, s in zip(variants, shapes)]
        if kind == "struct":
            arms = [self.pattern(path, item, inner["kind"])]
        elif is_open(item):
            arms.append(("_", ""))
        body = "".join(f"{pattern} => {{ {checks} }}" for pattern, checks in arms)
        yield f"fn {{}}<{', '.join(lifetimes)}>(a: {self.own}) {{ match a {{ {body} }} }}"
        if variants and all(shape == "plain" for shape in shapes):
            last = f"{path}::{variants[-1]['name']}"
            yield f"const _: () = assert!({last} as usize == {len(variants) - 1});"
        traits = set()
        for block in (self.item(number)["inner"]["impl"] for number in inner["impls"]):
            trait = block["trait"]
            if not trait:
                self.own = self.type(block["for"])
                for member in map(self.item, block["items"]):
                    yield from self.pins(f"{path}::{member['name']}", member, block["generics"])
            elif (
                block["for"].get("resolved_path", {}).get("id") == item["id"]
                and not (block["blanket_impl"] or block["is_negative"])
                and (not block["is_synthetic"] or trait["path"] in AUTO_TRAITS)
                and not any(name in trait["path"] for name in UNNAMEABLE)
                and not (block["generics"]["params"] and trait["args"])
            ):
                traits.add(self.path(trait).replace("serde_core", "serde"))
        if traits:
            own = f"{path}<{', '.join(lifetimes)}>"
            bounds = " + ".join(sorted(traits))
            yield f"fn {{}}<{', '.join(lifetimes)}>(a: {own}) -> impl {bounds} {{ a }}"

    def trait(self, path: str, trait: Json) -> Iterator[str]:
        self.own, methods = "Self", ""
        for member in map(self.item, trait["items"]):
            signature = member["inner"]["function"]["sig"]
            others = "".join(f", _: {self.type(each[1])}" for each in signature["inputs"][1:])
            if not member["inner"]["function"]["has_body"]:
                head = f"fn {member['name']}(&self{others}){self.output(signature)}"
                methods += f"{head} {{ unreachable!() }}"
        yield f"fn {{}}() -> Box<dyn {path}> {{ struct A; impl {path} for A {{ {methods} }} Box::new(A) }}"

    def pins(self, path: str, item: Json, *outer: Json) -> Iterator[str]:
        kind, inner = kind_of(item["inner"])
        match kind:
            case "function":
                yield self.function(path, inner, *outer)
            case "constant" | "assoc_const":
                yield f"const _: {self.type(inner['type'])} = {path};"
            case "struct" | "enum":
                yield from self.data(path, item)
            case "trait":
                yield from self.trait(path, inner)
            case _:
                yield f"use {path} as _;"


def main() -> None:
    public: dict[str, str] = {}
    crates = [Crate(each, public) for each in documents(Path(sys.argv[1] if sys.argv[1:] else "."))]
    print("//! The released API, as `ci/pin-api.py` prints it. It only has to compile.\n")
    print("#![allow(unused, refining_impl_trait, mismatched_lifetime_syntaxes, clippy::all)]\n")
    pins = (pin for crate in crates for each in crate.items for pin in crate.pins(*each))
    for number, pin in enumerate(pins):
        print(pin.replace("fn {}", f"fn p{number}", 1))


if __name__ == "__main__":
    main()
