#!/usr/bin/env python3
"""Seed each fuzz target from the project's own fixtures, and run it. Needs cargo-fuzz."""

import argparse
import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ("syntax", "permission", "effects", "answer", "agents")


def seeds(target: str) -> list[str]:
    files = [*ROOT.glob("fixtures/*/*.jsonl"), *ROOT.glob("examples/*/*.jsonl")]
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    commands = [text for case in cases if (text := case.get("input", case).get("command"))]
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
