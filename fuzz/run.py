#!/usr/bin/env python3
"""Seed each fuzz target from the project's own fixtures, and run it. Needs cargo-fuzz."""

import argparse
import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ("syntax", "permission", "effects", "answer", "agents", "scripts", "programs", "stored")
# One for each kind of file in the target `scripts`, in its order.
SCRIPTS = (
    'set -e\ncd "$(dirname "$0")"\ncase $1 in build) rm -rf "${OUT:-dist}";; esac\n',
    "import os, shutil\nfor d in ['a', 'b']:\n    shutil.rmtree(d)\nos.system(f'ls {d}')\n",
    (
        "X ?= $(wildcard src/*)\ninclude a.mk\nifeq ($(X),1)\nY := $(patsubst %.c,%.o,$(foreach f,$X,$f))\nendif\n"
        "define F\nrm $(1)\nendef\nall: build a.o\nbuild:\n\t@$(call F,$@) \\\n\t $(shell pwd)\n%.o: %.c\n\t$(MAKE) $<\n"
    ),
    '{"workspaces": ["src/*"], "scripts": {"prebuild": "rm -rf dist", "build": "npm run test", "test": "ls"}}',
    (
        "set shell := ['sh', '-c']\nx := 'a' + `pwd`\nalias b := build\ndefault: (build x)\n"
        "[private]\nbuild a='b' *c:\n  @rm {{ if a == x { a / x } else { env('A', a) } }}\n"
    ),
    (
        "version: '3'\nvars: {A: a}\ntasks:\n  default: [ls]\n  build:\n    deps: [default]\n    dir: src\n"
        "    cmds:\n      - rm {{.A}}\n      - task: default\n      - |\n        ls\n"
    ),
    "[env]\nA = 'a'\n[tasks]\na = 'ls'\n[tasks.build]\ndepends = ['a']\nrun = ['rm {{config_root}}/$A']\n",
    '{"scripts": {"build": ["@test", "@php a.php", "rm a"], "test": "ls"}}',
    "begin; /* a */ do $x$ begin drop table a; end $x$;\n\\i a.sql\nupdate a set b = (select 'c''d');\n",
    '[alias]\n\tbuild = "!f() { rm $1; }; f"\n[remote "origin"]\n\turl = a:b\n[include]\n\tpath = config\n',
)


def seeds(target: str) -> list[str]:
    files = [*ROOT.glob("fixtures/*/*.jsonl"), *ROOT.glob("examples/*/*.jsonl")]
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    commands = [text for case in cases if (text := case.get("input", case).get("command"))]
    if target == "scripts":
        return [f"{kind}{text}" for kind, text in enumerate(SCRIPTS)] + [f"0{text}" for text in commands[::20]]
    if target == "programs":
        catalog = ROOT.glob("src/catalog/programs/*")
        entries = [entry for file in catalog for entry in file.read_text().split("[[program]]")[1:]]
        renamed = [re.sub(r"\n(name|of) = (\[[^\]]*\]|.*)", "", entry) for entry in entries]
        return [f"own -r -o a b c\n[[program]]\nname = 'own'{entry}" for entry in renamed]
    if target == "stored":
        return [file.read_text() for file in ROOT.glob("fixtures/stored/**/*.json*")]
    if target == "agents":
        return [file.read_text() for file in ROOT.glob("fixtures/agents/*/*.json")]
    if target == "permission":
        policies = [file.read_text() for file in (*ROOT.glob("src/policy/packs/*"), *ROOT.glob("examples/**/*.toml"))]
        patterns = sorted(set(re.findall(r'"(\w+\([^"]*\))"', "".join(policies))))
        rules = ["[[rule]]" + rule for policy in policies for rule in policy.split("[[rule]]")[1:]]
        return [f"{pattern}\n{command}" for pattern, command in zip(patterns, commands)] + rules
    events = [file.read_text() for file in ROOT.glob("fixtures/events/*.json")] if target == "answer" else []
    return commands + events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    args = parser.parse_args()
    for target in args.targets:
        corpus = ROOT / "fuzz/corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(seeds(target)):
            (corpus / f"seed-{number}").write_text(text)
        # With no unsafe code there is nothing for a sanitizer to find, and without one stable Rust will do.
        command = ["cargo", "fuzz", "run", "--sanitizer", "none", target, "--"]
        options = [f"-max_total_time={args.seconds}", "-timeout=5", "-rss_limit_mb=1024", "-max_len=2048"]
        subprocess.run([*command, *options], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
